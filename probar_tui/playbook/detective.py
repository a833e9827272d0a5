"""Reads a Doc Detective v3 spec. Each test becomes a playbook with steps and no machine."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from probar_tui.actions.detective import inside, outside
from probar_tui.actions.detective.base import DetectiveAction
from probar_tui.actions.detective.step import InPage, OutOfPage
from probar_tui.actions.detective.values import expression
from probar_tui.config.fields import Read, Shape, Text, short_for
from probar_tui.config.validation import MAX_PROBLEMS, validate
from probar_tui.config.yamlfile import Document, Keys
from probar_tui.core.errors import InputError, Problem
from probar_tui.playbook.code import BadCode, Compiler
from probar_tui.playbook.model import Playbook, Script, ScriptedStep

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

    def actions(self) -> list[tuple[str, DetectiveAction]]:
        return [
            (field.name, action)
            for field in fields(self)
            if isinstance(action := getattr(self, field.name), DetectiveAction)
        ]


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


class Case(NamedTuple):
    name: str
    playbook: Playbook
    keys: Keys


def cases(document: Document) -> list[Case]:
    """Raises `InputError`, with every key that probar does not support."""
    spec, unknown = validate(Spec, document.data, document.locate, unknown="The key '{}' is not supported.")
    problems: Sequence[Problem] = unknown or list[Problem](_problems(spec, document))
    if problems:
        raise InputError.of(problems[:MAX_PROBLEMS])
    found: dict[str, Case] = {}
    for index, test in enumerate(spec.tests):
        name = test.testId or test.description or f"{spec.specId or document.path.stem} {index + 1}"
        name = f"{name} ({index + 1})" if name in found else name
        steps = tuple(_scripted(step, number) for number, step in enumerate(test.steps, 1))
        playbook = Playbook(name=name, description=test.description, playbook=Script(steps=steps))
        found[name] = Case(name, playbook, ("tests", index))
    return list(found.values())


def _problems(spec: Spec, document: Document) -> Iterator[Problem]:
    for index, test in enumerate(spec.tests):
        if not test.steps:
            yield Problem("This test has no steps.", "Add one, or remove it.", document.locate(("tests", index)))
        for place, step in enumerate(test.steps):
            where = document.locate(("tests", index, "steps", place))
            if len(step.actions()) != 1:
                named = " and ".join(name for name, _ in step.actions()) or "no action"
                yield Problem(f"This step has {named}.", "Give each step one action.", where)
            try:
                if step.runBrowserScript:
                    Compiler({}).expression(step.runBrowserScript.source(step.runBrowserScript.script))
            except BadCode as error:
                yield Problem(f"This is not JavaScript: {error}.", "Correct the script.", where)


def _scripted(step: Step, number: int) -> ScriptedStep:
    ((kind, action),) = step.actions()
    name = step.stepId or f"{number}. {kind}"
    if isinstance(action, inside.Screenshot) and action.path is None:
        action = replace(action, path=re.sub(r"\W+", "-", name) + ".png")
    wrapper = InPage if action.in_page else OutOfPage
    wrapped: Any = wrapper(type=kind, action=action, outputs=step.outputs, variables=step.variables)
    return ScriptedStep(
        name=name,
        description=step.description,
        actions=(wrapped,),
        timeout_ms=action.limit_ms(),
        breakpoint=step.breakpoint,
    )
