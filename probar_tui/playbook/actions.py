"""The actions that a playbook performs in the page. Each is a dataclass: its fields are its keys."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Annotated, Any, ClassVar, Literal

from pydantic import PositiveInt

from probar_tui.browser.hands import Button, Point
from probar_tui.core.fields import Milliseconds, OptionalSelector, Read, Selector, Shape, Text, Texts, lowered
from probar_tui.core.storage import write_atomically
from probar_tui.playbook.results import Check
from probar_tui.playbook.scene import CheckFailure, Scene


@dataclass(frozen=True, kw_only=True)
class Action(Shape, ABC):
    needs_touch: ClassVar[bool] = False
    in_page: ClassVar[bool] = True

    type: str
    description: Text = ""
    ignore_errors: bool = False
    """Carry on if this action fails."""

    @abstractmethod
    async def perform(self, scene: Scene) -> None:
        """Raises `PageFailure` to fail the step. It needs no timeout: the step's deadline cancels it."""

    def expressions(self) -> Iterator[str]:
        """The JavaScript expressions in it, to be checked before the run."""
        return iter(())

    def parameters(self) -> dict[str, Any]:
        """The keys that the playbook gave."""
        return {key: value for key, value in given_keys(self).items() if key not in ("type", "description")}


def given_keys(shape: Any) -> dict[str, Any]:
    """Those whose value is not the default."""
    values = {one.name: getattr(shape, one.name) for one in fields(shape)}
    defaults = {
        one.name: one.default if one.default_factory is MISSING else one.default_factory() for one in fields(shape)
    }
    changed = {key: value for key, value in values.items() if value != defaults[key]}
    return {key: given_keys(value) if is_dataclass(value) else value for key, value in changed.items()}


@dataclass(frozen=True, kw_only=True)
class Gesture(Action):
    selector: Selector
    at: Point | None = None
    """[x, y] in pixels from the element's top left corner. Without it, the centre."""


@dataclass(frozen=True, kw_only=True)
class Click(Gesture):
    type: Literal["click"]
    button: Button = "left"
    count: PositiveInt = 1

    async def perform(self, scene: Scene) -> None:
        await scene.tab.hands.click(scene.element(self.selector), self.at, self.button, self.count)


@dataclass(frozen=True, kw_only=True)
class Hover(Gesture):
    type: Literal["hover"]

    async def perform(self, scene: Scene) -> None:
        await scene.tab.hands.hover(scene.element(self.selector), self.at)


@dataclass(frozen=True, kw_only=True)
class Tap(Gesture):
    needs_touch = True
    type: Literal["tap"]

    async def perform(self, scene: Scene) -> None:
        await scene.tab.hands.tap(scene.element(self.selector), self.at)


@dataclass(frozen=True, kw_only=True)
class Drag(Gesture):
    type: Literal["drag"]
    to: Text | None = None
    """The selector of the element to drop it on."""
    by: Point | None = None
    """[right, down] in pixels."""

    def __post_init__(self) -> None:
        if (self.to is None) == (self.by is None):
            raise ValueError("a drag needs either 'to' (a selector) or 'by' ([right, down])")

    async def perform(self, scene: Scene) -> None:
        hands = scene.tab.hands
        if self.by:
            await hands.drag_by(scene.element(self.selector), self.at, self.by)
        elif self.to:
            await hands.wait_for(target := scene.element(self.to), "visible")
            await hands.drag_to(scene.element(self.selector), self.at, target)


@dataclass(frozen=True, kw_only=True)
class Swipe(Gesture):
    needs_touch = True
    type: Literal["swipe"]
    direction: Annotated[Literal["left", "right", "up", "down"], Read(lowered)]
    distance: float = 150
    """In pixels."""

    async def perform(self, scene: Scene) -> None:
        right, down = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}[self.direction]
        by = (right * self.distance, down * self.distance)
        await scene.tab.hands.swipe(scene.element(self.selector), self.at, by)


@dataclass(frozen=True, kw_only=True)
class Type(Action):
    type: Literal["type"]
    selector: OptionalSelector = None
    """The field whose value is replaced. Without it, keys go to whatever has the focus."""
    text: Text
    delay_ms: Milliseconds | None = None
    """Type key by key, this far apart."""

    async def perform(self, scene: Scene) -> None:
        hands, text = scene.tab.hands, scene.variables.expand(self.text)
        if self.selector:
            selector, at_once = scene.element(self.selector), self.delay_ms is None
            if await hands.fill(selector, text if at_once else "") and at_once:
                return
            await hands.focus(selector)
        await hands.type(text, self.delay_ms or 0)


@dataclass(frozen=True, kw_only=True)
class Press(Action):
    type: Literal["press"]
    selector: OptionalSelector = None
    key: Text
    """Such as Enter, ArrowLeft or Control+z."""
    hold_ms: Milliseconds = 0

    async def perform(self, scene: Scene) -> None:
        await scene.tab.hands.focus(self.selector and scene.element(self.selector))
        await scene.tab.hands.press(scene.variables.expand(self.key), self.hold_ms)


@dataclass(frozen=True, kw_only=True)
class Select(Action):
    type: Literal["select"]
    selector: Selector
    value: Texts
    """The options' values or labels."""

    async def perform(self, scene: Scene) -> None:
        await scene.tab.hands.select(scene.element(self.selector), [scene.variables.expand(one) for one in self.value])


@dataclass(frozen=True, kw_only=True)
class Upload(Action):
    type: Literal["upload"]
    selector: Selector
    path: Texts

    async def perform(self, scene: Scene) -> None:
        files = [scene.existing_file(name) for name in self.path]
        await scene.tab.hands.upload(scene.element(self.selector), files)


@dataclass(frozen=True, kw_only=True)
class Navigate(Action):
    type: Literal["navigate"]
    url: Text

    async def perform(self, scene: Scene) -> None:
        await scene.tab.goto(scene.address(self.url))
        await scene.tab.loaded()


@dataclass(frozen=True, kw_only=True)
class Script(Action):
    type: Literal["script"]
    code: Text
    """An expression, or statements that may await and return."""
    var: Text | None = None
    """The variable that keeps the result."""

    async def perform(self, scene: Scene) -> None:
        value = await scene.monitor.run(self.code)
        if self.var:
            scene.variables.set(self.var, value)


@dataclass(frozen=True, kw_only=True)
class Screenshot(Action):
    type: Literal["screenshot"]
    name: Text = "screenshot"
    """Kept as NAME.png with the run's other output, under .probar/."""
    path: Text | None = None
    selector: OptionalSelector = None

    async def perform(self, scene: Scene) -> None:
        name = re.sub(r"[^\w.-]+", "-", scene.variables.expand(self.name)).removesuffix(".png")
        path = scene.folder / scene.variables.expand(self.path) if self.path else scene.output_folder / f"{name}.png"
        selector = self.selector and scene.element(self.selector)
        jpeg = path.suffix.lower() in (".jpg", ".jpeg")
        write_atomically(path, await scene.tab.screenshot(jpeg=jpeg, selector=selector))


@dataclass(frozen=True, kw_only=True)
class Assert(Action):
    type: Literal["assert"]
    condition: Text

    def expressions(self) -> Iterator[str]:
        yield self.condition

    async def perform(self, scene: Scene) -> None:
        verdicts = await scene.monitor.expect([Check(self.condition, self.description)])
        if verdicts[0].fails:
            raise CheckFailure(f"An assertion does not hold: {self.description or self.condition}", verdicts)


@dataclass(frozen=True, kw_only=True)
class Until(Shape):
    type: Annotated[Literal["visible", "hidden", "duration", "network_idle", "condition"], Read(lowered)]
    selector: OptionalSelector = None
    ms: Milliseconds | None = None
    expression: Text | None = None

    def __post_init__(self) -> None:
        needed = {"visible": "selector", "hidden": "selector", "duration": "ms", "condition": "expression"}
        if self.type in needed and getattr(self, needed[self.type]) is None:
            raise ValueError(f"a wait for '{self.type}' needs '{needed[self.type]}'")


def _until(value: object) -> object:
    return value if isinstance(value, dict | None) else {"type": "condition", "expression": value}


@dataclass(frozen=True, kw_only=True)
class Wait(Action):
    type: Literal["wait"]
    selector: OptionalSelector = None
    """Wait until this is visible."""
    condition: Annotated[Until | None, Read(_until, str | Until)] = None
    ms: Milliseconds | None = None

    def __post_init__(self) -> None:
        if self.selector is None and self.condition is None and self.ms is None:
            raise ValueError("a wait needs 'selector', 'condition' or 'ms'")

    @property
    def pause_ms(self) -> float:
        return (self.ms or 0) + (self.condition.ms or 0 if self.condition and self.condition.type == "duration" else 0)

    def expressions(self) -> Iterator[str]:
        if self.condition and self.condition.expression:
            yield self.condition.expression

    async def perform(self, scene: Scene) -> None:
        if self.selector:
            await scene.tab.hands.wait_for(scene.element(self.selector), "visible")
        match self.condition:
            case Until(type="visible" | "hidden" as state, selector=str(selector)):
                await scene.tab.hands.wait_for(scene.element(selector), state)
            case Until(type="duration", ms=float(ms)):
                await asyncio.sleep(ms / 1000)
            case Until(type="network_idle"):
                await scene.tab.network_idle()
            case Until(expression=str(expression)):
                await scene.monitor.wait_for([Check(expression, self.description)])
        if self.ms:
            await asyncio.sleep(self.ms / 1000)


Answer = Annotated[Literal["granted", "denied"], Read(lowered)]


@dataclass(frozen=True, kw_only=True)
class Permissions(Action):
    type: Literal["permissions"]
    microphone: Answer | None = None
    camera: Answer | None = None

    def __post_init__(self) -> None:
        if not (self.microphone or self.camera):
            raise ValueError("it changes nothing; give 'microphone' or 'camera'")

    async def perform(self, scene: Scene) -> None:
        answers = dict.fromkeys(scene.tab.granted, "granted") | self.parameters()
        await scene.tab.grant({device for device, answer in answers.items() if answer == "granted"})
