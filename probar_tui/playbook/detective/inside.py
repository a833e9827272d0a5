"""The actions of a spec that work in the page."""

import asyncio
import io
import json
import math
from dataclasses import dataclass, field, fields
from typing import Annotated, Any

from PIL import Image, ImageChops

from probar_tui.browser.failure import PageFailure
from probar_tui.browser.hands import Button
from probar_tui.core.fields import Milliseconds, Read, Shape, Text, Texts, short_for
from probar_tui.core.text import nearest
from probar_tui.core.units import format_ms, parse_ms
from probar_tui.playbook.detective.deed import Addressed, Deed, Fraction, Kept, Outputs, limited
from probar_tui.playbook.detective.values import checked_pattern, expect_in, with_variables
from probar_tui.playbook.scene import Scene
from probar_tui.playbook.variables import as_text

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
        given = {one.name: getattr(self, one.name) for one in fields(Criteria)}
        return {name: value for name, value in given.items() if value not in (None, (), {})}

    async def found(self, scene: Scene, limit_ms: float = FIND_MS) -> tuple[str, Outputs]:
        """Its selector for `Hands`, once it is in the document, and what the step's outputs say of it."""
        selector = f"find={json.dumps(self.criteria(), ensure_ascii=False)}"
        try:
            async with scene.deadline.within((limit_ms or FIND_MS) / 1000):
                facts = await scene.tab.hands.ask(selector, _FACTS)
        except TimeoutError:
            wanted = " and ".join(
                f"{name} {json.dumps(one, ensure_ascii=False)}" for name, one in self.criteria().items()
            )
            message = f"Timed out after {format_ms(limit_ms)}: nothing matches {wanted.removeprefix('identifier ')}."
            raise PageFailure(message, await self._closest(scene)) from None
        scene.selector = selector
        return selector, {"element": facts}

    async def _closest(self, scene: Scene) -> str:
        word = self.identifier or self.selector or self.elementText or self.elementAria or f"#{self.elementId}"
        texts = await scene.tab.evaluate("(document.body?.innerText ?? '').split(/\\s*[\\n\\t]\\s*/, 2000)")
        close = nearest(word, [*await scene.monitor.selectors(), *texts], most=3)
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
class GoTo(Addressed, Deed):
    timeout: Milliseconds = 30_000
    waitUntil: Readiness = Readiness()

    def limit_ms(self) -> float:
        return self.timeout

    async def do(self, scene: Scene) -> Outputs:
        tab, until = scene.tab, self.waitUntil
        await tab.goto(self.address(scene))
        await tab.loaded()
        limit_ms = scene.deadline.left_s * 950  # Just inside the step's own, so as to say what was awaited.
        if until.find:
            await until.find.found(scene, limit_ms)
        async with limited(scene, scene.deadline.left_s * 950, "the page to go quiet; see waitUntil"):
            waits = [tab.network_idle(until.networkIdleTime / 1000)] if until.networkIdleTime else []
            await asyncio.gather(*waits, scene.monitor.run(_DOM_IDLE % until.domIdleTime))
        return {}


@dataclass(frozen=True, kw_only=True)
class Press(Shape):
    button: Button = "left"
    duration: Milliseconds = 0


@dataclass(frozen=True, kw_only=True)
class Click(Target, Press, Deed):
    async def do(self, scene: Scene) -> Outputs:
        selector, outputs = await self.found(scene)
        await scene.tab.hands.click(selector, button=self.button, hold_ms=self.duration)
        return outputs


@dataclass(frozen=True, kw_only=True)
class Keys(Shape):
    keys: Texts
    inputDelay: Milliseconds = 0

    def __post_init__(self) -> None:
        for key in _NO_SUCH_KEY.intersection(self.keys):
            raise ValueError(f"the key {key} is not supported")

    async def enter(self, scene: Scene) -> None:
        """A modifier stays down to the end, or to `$NULL$`."""
        hands, held = scene.tab.hands, list[str]()
        for text in self.keys:
            name = text[1:-1] if text[:1] == text[-1:] == "$" else ""
            if name == "NULL" or name in _MODIFIERS:
                held = [*held, _MODIFIERS[name]] if name in _MODIFIERS else []
            elif name in _KEYS or held:
                for key in [_KEYS[name]] if name in _KEYS else text.upper() if held == ["Shift"] else text:
                    await hands.press("+".join([*held, key]), self.inputDelay)
            else:
                await hands.type(text, self.inputDelay)


@dataclass(frozen=True, kw_only=True)
class Type(Keys, Criteria, Deed):
    def limit_ms(self) -> float:
        return _SLACK_MS + self.inputDelay * sum(map(len, self.keys))

    async def do(self, scene: Scene) -> Outputs:
        selector, outputs = await self.found(scene) if self.criteria() else (None, {})
        await scene.tab.hands.focus(selector)
        await self.enter(scene)
        return outputs


def _press(value: object) -> object:
    if isinstance(value, str):
        return {"button": value}
    return {} if value is True else None if value is False else value


@dataclass(frozen=True, kw_only=True)
class Find(Target, Deed):
    timeout: Milliseconds = FIND_MS
    moveTo: bool = False
    click: Annotated[Press | None, Read(_press)] = None
    type: Annotated[Keys | None, short_for("keys")] = None

    def limit_ms(self) -> float:
        return self.timeout + _SLACK_MS + (self.type.inputDelay * sum(map(len, self.type.keys)) if self.type else 0)

    async def do(self, scene: Scene) -> Outputs:
        (selector, outputs), hands = await self.found(scene, self.timeout), scene.tab.hands
        if self.moveTo:
            await hands.hover(selector)
        if self.click:
            await hands.click(selector, button=self.click.button, hold_ms=self.click.duration)
        if self.type:
            await hands.focus(None if self.click else selector)
            await self.type.enter(scene)
        return outputs


@dataclass(frozen=True, kw_only=True)
class Wait(Deed):
    in_page = False
    ms: Text

    def __post_init__(self) -> None:
        if not self.ms.startswith("$"):
            parse_ms(self.ms)

    def limit_ms(self) -> float:
        return math.inf

    async def do(self, scene: Scene) -> Outputs:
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
    before, after = (Image.open(io.BytesIO(one)).convert("RGB") for one in (old, new))
    if before.size != after.size:
        return 1
    return sum(ImageChops.difference(before, after).convert("L").histogram()[_SHADE:]) / math.prod(after.size)


@dataclass(frozen=True, kw_only=True)
class Screenshot(Kept, Deed):
    maxVariation: Fraction = 0.05
    crop: Annotated[Crop | None, short_for("identifier")] = None

    def __post_init__(self) -> None:
        if "://" in (self.path or ""):
            raise ValueError("an address as the screenshot's path is not supported")

    async def do(self, scene: Scene) -> Outputs:
        area = None
        if self.crop:
            (_, outputs), pad = await self.crop.found(scene), self.crop.padding
            box = outputs["element"]["location"] | outputs["element"]["size"]
            width, height = box["width"] + pad.left + pad.right, box["height"] + pad.top + pad.bottom
            area = (box["x"] - pad.left, box["y"] - pad.top, width, height)
        self.keep(scene, await scene.tab.screenshot(area=area), _pixel_variation)
        return {"screenshotPath": str(scene.own_folder / self.directory / (self.path or ""))}


@dataclass(frozen=True, kw_only=True)
class RunBrowserScript(Kept, Deed):
    script: Text
    args: list[Any] = field(default_factory=list)
    output: Annotated[Text | None, Read(checked_pattern)] = None
    timeout: Milliseconds = 60_000

    def limit_ms(self) -> float:
        return self.timeout

    def source(self, body: str) -> str:
        arguments = json.dumps(self.args).replace("$", r"\u0024")  # The compiler would take ${name} for a variable.
        return f"(async function () {{{body}\n}}).apply(window, {arguments})"

    async def do(self, scene: Scene) -> Outputs:
        result = await scene.monitor.run(self.source(with_variables(self.script, scene.variables, as_references=True)))
        expect_in("script's result", as_text(result), self.output, scene.variables)
        self.keep(scene, as_text(result).encode(errors="replace"))
        return {"result": result}
