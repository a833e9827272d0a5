"""The file: its tests and their steps, and each test as a playbook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from probar_tui.browser.failure import PageFailure
from probar_tui.core.errors import InputError, Problem
from probar_tui.core.fields import Read, Shape, Text, short_for
from probar_tui.core.validation import MAX_PROBLEMS, validate
from probar_tui.core.yamlfile import Document, Keys
from probar_tui.playbook.actions import Action, given_keys
from probar_tui.playbook.code import BadCode, Compiler
from probar_tui.playbook.detective import inside, outside
from probar_tui.playbook.detective.deed import Deed
from probar_tui.playbook.detective.values import evaluate, expression, filled
from probar_tui.playbook.model import Playbook, Script, ScriptedStep
from probar_tui.playbook.scene import Scene

Expressions = dict[str, Annotated[Text, Read(expression)]]


def _or_switch(key: str, on: dict[str, Any], off: dict[str, Any] | None = None) -> Read:
    return Read(lambda value: on if value is True else off if value is False else short_for(key).function(value))


def _off(value: object) -> object:
    if value is not False:
        raise ValueError("only false is supported")
    return value


Off = Annotated[bool, Read(_off)]


@dataclass(frozen=True, kw_only=True)
class Step(Shape):
    stepId: Text = ""
    description: Text = ""
    breakpoint: bool = False
    unsafe: Off = False
    variables: Expressions = field(default_factory=dict)
    outputs: Expressions = field(default_factory=dict)
    goTo: Annotated[inside.GoTo | None, short_for("url")] = None
    find: Annotated[inside.Find | None, short_for("identifier")] = None
    click: Annotated[inside.Click | None, _or_switch("identifier", {"selector": ":focus"})] = None
    type: Annotated[inside.Type | None, short_for("keys")] = None
    wait: Annotated[inside.Wait | None, _or_switch("ms", {"ms": 5000}, {"ms": 0})] = None
    screenshot: Annotated[inside.Screenshot | None, _or_switch("path", {})] = None
    runBrowserScript: Annotated[inside.RunBrowserScript | None, short_for("script")] = None
    checkLink: Annotated[outside.CheckLink | None, short_for("url")] = None
    httpRequest: Annotated[outside.HttpRequest | None, short_for("url")] = None
    loadVariables: Annotated[outside.LoadVariables | None, short_for("path")] = None
    runShell: Annotated[outside.RunShell | None, short_for("command")] = None

    def deeds(self) -> list[tuple[str, Deed]]:
        return [(one.name, deed) for one in fields(self) if isinstance(deed := getattr(self, one.name), Deed)]


@dataclass(frozen=True, kw_only=True)
class Test(Shape):
    testId: Text = ""
    description: Text = ""
    contentPath: Text = ""
    detectSteps: bool = False
    """Steps are only ever detected in a document's prose, and a spec has none."""
    steps: tuple[Step, ...]


@dataclass(frozen=True, kw_only=True)
class Spec(Shape):
    schema_: Annotated[Text, Field(alias="$schema")] = ""
    specId: Text = ""
    description: Text = ""
    specPath: Text = ""
    contentPath: Text = ""
    tests: tuple[Test, ...]


@dataclass(frozen=True, kw_only=True)
class InPage(Action):
    deed: Deed
    step: Step

    def parameters(self) -> dict[str, Any]:
        return given_keys(self.deed)

    async def perform(self, scene: Scene) -> None:
        variables = scene.variables
        try:
            outputs = await filled(self.deed, variables).do(scene)
        except (ValueError, OSError, BadCode) as error:  # A variable gave a bad value, or a file cannot be read.
            if isinstance(error, TimeoutError):
                raise
            raise PageFailure(f"{self.type} cannot go on: {error}.") from error
        outputs |= {name: evaluate(text, outputs, variables) for name, text in self.step.outputs.items()}
        for name, text in self.step.variables.items():
            variables.set(name, evaluate(text, outputs, variables))


@dataclass(frozen=True, kw_only=True)
class OutOfPage(InPage):
    in_page = False


class Case(NamedTuple):
    name: str
    playbook: Playbook
    keys: Keys


def cases(document: Document) -> list[Case]:
    """Raises `InputError`, with every key that probar does not support."""
    spec, unknown = validate(Spec, document.data, document.locate, unknown="The key '{}' is not supported.")
    if problems := unknown or list(_flaws(spec, document)):
        raise InputError.of(problems[:MAX_PROBLEMS])
    found: dict[str, Case] = {}
    for index, test in enumerate(spec.tests):
        name = test.testId or test.description or f"{spec.specId or document.path.stem} {index + 1}"
        name = f"{name} ({index + 1})" if name in found else name
        steps = tuple(_scripted(step, number) for number, step in enumerate(test.steps, 1))
        playbook = Playbook(name=name, description=test.description, playbook=Script(steps=steps))
        found[name] = Case(name, playbook, ("tests", index))
    return list(found.values())


def _flaws(spec: Spec, document: Document) -> Iterator[Problem]:
    for index, test in enumerate(spec.tests):
        if not test.steps:
            yield Problem("This test has no steps.", "Add one, or remove it.", document.locate(("tests", index)))
        for place, step in enumerate(test.steps):
            where = document.locate(("tests", index, "steps", place))
            if len(step.deeds()) != 1:
                named = " and ".join(name for name, _ in step.deeds()) or "no action"
                yield Problem(f"This step has {named}.", "Give each step one action.", where)
            try:
                if step.runBrowserScript:
                    Compiler({}).expression(step.runBrowserScript.source(step.runBrowserScript.script))
            except BadCode as error:
                yield Problem(f"This is not JavaScript: {error}.", "Correct the script.", where)


def _scripted(step: Step, number: int) -> ScriptedStep:
    ((kind, deed),) = step.deeds()
    name = step.stepId or f"{number}. {kind}"
    if isinstance(deed, inside.Screenshot) and deed.path is None:
        deed = replace(deed, path=re.sub(r"\W+", "-", name) + ".png")
    action: Any = (InPage if deed.in_page else OutOfPage)(type=kind, deed=deed, step=step)
    return ScriptedStep(
        name=name,
        description=step.description,
        actions=(action,),
        timeout_ms=deed.limit_ms(),
        breakpoint=step.breakpoint,
    )
