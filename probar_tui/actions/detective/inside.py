"""The actions of a spec that work in the page."""

import asyncio
import io
import json
import math
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Annotated, Any

from PIL import Image, ImageChops

from probar_tui.actions.context import ActionContext
from probar_tui.actions.detective.base import Addressed, DetectiveAction, Fraction, Kept, Outputs, limited
from probar_tui.actions.detective.values import checked_pattern, contains, with_variables
from probar_tui.actions.output import text_missing
from probar_tui.browser.failure import PageFailure
from probar_tui.browser.input import Button
from probar_tui.config.fields import Milliseconds, Read, Shape, Text, Texts, short_for
from probar_tui.core.text import nearest
from probar_tui.core.units import format_ms, parse_ms
from probar_tui.core.variables import as_text

FIND_MS = 5000
_SLACK_MS = 30_000
_SHADE = 16
_MODIFIERS = {"CTRL": "ControlOrMeta", "CONTROL": "Control", "SHIFT": "Shift", "ALT": "Alt", "COMMAND": "Meta"}
_NAMED = "BACKSPACE TAB ENTER PAUSE ESCAPE SPACE PAGE_UP PAGE_DOWN END HOME INSERT DELETE SEMICOLON"
_KEYS = {
    **{name: name.title().replace("_", "") for name in _NAMED.split()},
    **{f"ARROW_{way.upper()}": f"Arrow{way}" for way in ("Left", "Up", "Right", "Down")},
    **{f"NUMPAD_{digit}": str(digit) for digit in range(10)},
    **{f"F{number}": f"F{number}" for number in range(1, 13)},
    "RETURN": "Enter",
    "EQUALS": "=",
    "MULTIPLY": "NumpadMultiply",
    "ADD": "NumpadAdd",
    "DIVIDE": "NumpadDivide",
    "SUBTRACT": "NumpadSubtract",
    "SUBSTRACT": "NumpadSubtract",
    "DECIMAL": ".",
    "SEPARATOR": ",",
}
_NO_SUCH_KEY = {"$CANCEL$", "$HELP$", "$CLEAR$", "$ZANKAKU_HANDKAKU$"}
_DOM_IDLE = """new Promise((done) => {
  const wait = () => setTimeout(() => done(observer.disconnect()), %f);
  let timer = wait();
  const observer = new MutationObserver(() => { clearTimeout(timer); timer = wait(); });
  observer.observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
})"""
_FACTS = """(element) => {
  const {x, y, width, height} = element.getBoundingClientRect();
  const displayed = width > 0 && height > 0, enabled = !element.matches(":disabled");
  return {
    text: (element.innerText ?? element.textContent).trim(), html: element.outerHTML, tag: element.localName,
    value: element.value ?? null, location: {x: x + scrollX, y: y + scrollY}, size: {width, height},
    displayed, enabled, clickable: displayed && enabled, selected: Boolean(element.checked || element.selected),
  };
}"""


@dataclass(frozen=True, kw_only=True)
class Criteria(Shape):
    """`page/finder.js` reads these."""

    identifier: Text | None = None
    """The short form: a selector, a text, an accessible name, an id or a test id."""
    selector: Text | None = None
    elementText: Text | None = None
    elementId: Text | None = None
    elementTestId: Text | None = None
    elementClass: Texts = ()
    elementAttribute: dict[str, bool | Text] = field(default_factory=dict)
    elementAria: Text | None = None

    def criteria(self) -> dict[str, Any]:
        given = {field.name: getattr(self, field.name) for field in fields(Criteria)}
        return {name: value for name, value in given.items() if value not in (None, (), {})}

    async def found(self, context: ActionContext, limit_ms: float = FIND_MS) -> tuple[str, Outputs]:
        """Its selector for `Input`, once it is in the document, and what the step's outputs say of it."""
        selector = f"find={json.dumps(self.criteria(), ensure_ascii=False)}"
        limit_ms = limit_ms or FIND_MS
        try:
            async with context.deadline.within(limit_ms / 1000):
                facts = await context.tab.input.ask(selector, _FACTS)
        except TimeoutError:
            wanted = " and ".join(
                f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in self.criteria().items()
            )
            message = f"Timed out after {format_ms(limit_ms)}: nothing matches {wanted.removeprefix('identifier ')}."
            raise PageFailure(message, await self._closest(context)) from None
        context.selector = selector
        return selector, {"element": facts}

    async def _closest(self, context: ActionContext) -> str:
        word = self.identifier or self.selector or self.elementText or self.elementAria or f"#{self.elementId}"
        texts = await context.tab.evaluate("(document.body?.innerText ?? '').split(/\\s*[\\n\\t]\\s*/, 2000)")
        close = nearest(word, [*await context.monitor.selectors(), *texts], most=3)
        return f"Closest on the page: {', '.join(close)}." if close else ""


@dataclass(frozen=True, kw_only=True)
class Target(Criteria):
    def __post_init__(self) -> None:
        if not self.criteria():
            raise ValueError("it names no element; give selector, elementText or another element key")


@dataclass(frozen=True, kw_only=True)
class Readiness(Shape):
    networkIdleTime: Annotated[Milliseconds, Read(lambda value: value or 0)] = 500
    domIdleTime: Annotated[Milliseconds, Read(lambda value: value or 0)] = 1000
    find: Target | None = None


@dataclass(frozen=True, kw_only=True)
class GoTo(Addressed, DetectiveAction):
    timeout: Milliseconds = 30_000
    waitUntil: Readiness = Readiness()

    def limit_ms(self) -> float:
        return self.timeout

    async def do(self, context: ActionContext) -> Outputs:
        tab, until = context.tab, self.waitUntil
        await tab.goto(self.address(context))
        await tab.loaded()
        limit_ms = context.deadline.left_s * 950  # Just inside the step's own, so as to say what was awaited.
        if until.find:
            await until.find.found(context, limit_ms)
        async with limited(context, context.deadline.left_s * 950, "the page to go quiet; see waitUntil"):
            waits = [tab.network_idle(until.networkIdleTime / 1000)] if until.networkIdleTime else []
            await asyncio.gather(*waits, context.monitor.run(_DOM_IDLE % until.domIdleTime))
        return {}


@dataclass(frozen=True, kw_only=True)
class Press(Shape):
    button: Button = "left"
    duration: Milliseconds = 0


@dataclass(frozen=True, kw_only=True)
class Click(Target, Press, DetectiveAction):
    async def do(self, context: ActionContext) -> Outputs:
        selector, outputs = await self.found(context)
        await context.tab.input.click(selector, button=self.button, hold_ms=self.duration)
        return outputs


@dataclass(frozen=True, kw_only=True)
class Keys(Shape):
    keys: Texts
    inputDelay: Milliseconds = 0

    def __post_init__(self) -> None:
        for key in _NO_SUCH_KEY.intersection(self.keys):
            raise ValueError(f"the key {key} is not supported")

    async def enter(self, context: ActionContext) -> None:
        """A modifier stays down to the end, or to `$NULL$`."""
        tab_input, held = context.tab.input, list[str]()
        for text in self.keys:
            name = text[1:-1] if text[:1] == text[-1:] == "$" else ""
            if name == "NULL" or name in _MODIFIERS:
                held = [*held, _MODIFIERS[name]] if name in _MODIFIERS else []
            elif name in _KEYS or held:
                for key in [_KEYS[name]] if name in _KEYS else text.upper() if held == ["Shift"] else text:
                    await tab_input.press("+".join([*held, key]), partial(asyncio.sleep, self.inputDelay / 1000))
            else:
                await tab_input.type(text, self.inputDelay)


@dataclass(frozen=True, kw_only=True)
class Type(Keys, Criteria, DetectiveAction):
    def limit_ms(self) -> float:
        return _SLACK_MS + self.inputDelay * sum(map(len, self.keys))

    async def do(self, context: ActionContext) -> Outputs:
        selector, outputs = await self.found(context) if self.criteria() else (None, {})
        await context.tab.input.focus(selector)
        await self.enter(context)
        return outputs


def _press(value: object) -> object:
    if isinstance(value, str):
        return {"button": value}
    return {} if value is True else None if value is False else value


@dataclass(frozen=True, kw_only=True)
class Find(Target, DetectiveAction):
    timeout: Milliseconds = FIND_MS
    moveTo: bool = False
    click: Annotated[Press | None, Read(_press)] = None
    type: Annotated[Keys | None, short_for("keys")] = None

    def limit_ms(self) -> float:
        return self.timeout + _SLACK_MS + (self.type.inputDelay * sum(map(len, self.type.keys)) if self.type else 0)

    async def do(self, context: ActionContext) -> Outputs:
        (selector, outputs), tab_input = await self.found(context, self.timeout), context.tab.input
        if self.moveTo:
            await tab_input.hover(selector)
        if self.click:
            await tab_input.click(selector, button=self.click.button, hold_ms=self.click.duration)
        if self.type:
            await tab_input.focus(None if self.click else selector)
            await self.type.enter(context)
        return outputs


@dataclass(frozen=True, kw_only=True)
class Wait(DetectiveAction):
    in_page = False
    ms: Text

    def __post_init__(self) -> None:
        if not self.ms.startswith("$"):
            parse_ms(self.ms)

    def limit_ms(self) -> float:
        return math.inf

    async def do(self, context: ActionContext) -> Outputs:
        await asyncio.sleep(parse_ms(self.ms) / 1000)
        return {}


def _sides(value: object) -> object:
    return value if isinstance(value, dict) else dict.fromkeys(("top", "right", "bottom", "left"), value)


@dataclass(frozen=True, kw_only=True)
class Padding(Shape):
    top: float = 0
    right: float = 0
    bottom: float = 0
    left: float = 0


@dataclass(frozen=True, kw_only=True)
class Crop(Target):
    padding: Annotated[Padding, Read(_sides)] = Padding()


def _pixel_variation(old: bytes, new: bytes) -> float:
    before, after = (Image.open(io.BytesIO(picture)).convert("RGB") for picture in (old, new))
    if before.size != after.size:
        return 1
    return sum(ImageChops.difference(before, after).convert("L").histogram()[_SHADE:]) / math.prod(after.size)


@dataclass(frozen=True, kw_only=True)
class Screenshot(Kept, DetectiveAction):
    maxVariation: Fraction = 0.05
    crop: Annotated[Crop | None, short_for("identifier")] = None

    def __post_init__(self) -> None:
        if "://" in (self.path or ""):
            raise ValueError("an address as the screenshot's path is not supported")

    async def do(self, context: ActionContext) -> Outputs:
        area = None
        if self.crop:
            (_, outputs), pad = await self.crop.found(context), self.crop.padding
            box = outputs["element"]["location"] | outputs["element"]["size"]
            width, height = box["width"] + pad.left + pad.right, box["height"] + pad.top + pad.bottom
            area = (box["x"] - pad.left, box["y"] - pad.top, width, height)
        self.keep(context, await context.tab.screenshot(area=area), _pixel_variation)
        return {"screenshotPath": str(context.own_folder / self.directory / (self.path or ""))}


@dataclass(frozen=True, kw_only=True)
class RunBrowserScript(Kept, DetectiveAction):
    script: Text
    args: list[Any] = field(default_factory=list)
    output: Annotated[Text | None, Read(checked_pattern)] = None
    timeout: Milliseconds = 60_000

    def limit_ms(self) -> float:
        return self.timeout

    def source(self, body: str) -> str:
        arguments = json.dumps(self.args).replace("$", r"\u0024")  # The compiler would take ${name} for a variable.
        return f"(async function () {{{body}\n}}).apply(window, {arguments})"

    async def do(self, context: ActionContext) -> Outputs:
        result = await context.monitor.run(
            self.source(with_variables(self.script, context.variables, as_references=True))
        )
        text = as_text(result)
        if self.output is not None and not contains(text, self.output):
            raise text_missing(context, "script's result", text, self.output)
        self.keep(context, text.encode(errors="replace"))
        return {"result": result}
