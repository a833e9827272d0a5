"""A W3C WebDriver session, and real mouse and key input through it."""

import asyncio
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import httpx

from probar_tui.browser.failure import BrowserDied, DocumentChanged, PageFailure, Unresponsive, cannot
from probar_tui.browser.input import MOVES, Button, Point, WhileHeld, keys_in
from probar_tui.browser.selector_engine import QUERY
from probar_tui.browser.tab import Tab
from probar_tui.page import script

COMMAND_S = 20
"""Its web process may hang, and then a command is never answered."""
POLL_S = 0.025
_BUTTONS = ("left", "middle", "right")
_NAMES = (
    "Unidentified Cancel Help Backspace Tab Clear Return Enter Shift Control Alt Pause Escape Space PageUp PageDown End"
    " Home ArrowLeft ArrowUp ArrowRight ArrowDown Insert Delete"
)
_KEYS = {name: chr(0xE000 + place) for place, name in enumerate(_NAMES.split())}
_KEYS |= {f"F{n}": chr(0xE030 + n) for n in range(1, 13)} | {"Meta": "\ue03d", "ControlOrMeta": _KEYS["Control"]}
_KEYS |= {"Enter": _KEYS["Return"], "\n": _KEYS["Return"], "Space": " "}
_FILL = """(field, text) => {
  if (!field.matches("input, textarea") && !field.isContentEditable) return false;
  field.focus();
  if (/^(color|date|time|month|range|week)/.test(field.type)) {
    field.value = text;
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, {bubbles: true}));
  } else {
    field.select ? field.select() : getSelection().selectAllChildren(field);
    document.execCommand(text ? "insertText" : "delete", false, text);
  }
  return true;
}"""
_SELECT = """(list, wanted) => {
  const chosen = [...list.options].filter((one) => wanted.includes(one.value) || wanted.includes(one.label));
  if (chosen.length < wanted.length) return false;
  for (const option of list.options) option.selected = chosen.includes(option);
  for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, {bubbles: true}));
  return true;
}"""
_OUT_OF_FRAMES = """([x, y]) => {
  for (let view = window; view.frameElement; view = view.parent) {
    const frame = view.frameElement;
    frame.scrollIntoViewIfNeeded();
    x += frame.getBoundingClientRect().x + frame.clientLeft;
    y += frame.getBoundingClientRect().y + frame.clientTop;
  }
  return [x, y];
}"""


class Session:
    def __init__(self, client: httpx.AsyncClient, name: str) -> None:
        self._client, self._name = client, name

    async def command(self, path: str, body: object = None, method: str = "") -> Any:
        url = f"/session/{self._name}/{path}".rstrip("/")
        try:
            reply = await self._client.request(
                method or ("GET" if body is None else "POST"), url, json=body, timeout=COMMAND_S
            )
            value = reply.json()["value"]
        except httpx.TimeoutException:
            raise Unresponsive("WebKit has stopped responding.", "Its web process may have hung; run again.") from None
        except (httpx.HTTPError, ValueError, RuntimeError):
            raise BrowserDied from None
        if reply.is_error:
            raise PageFailure(f"WebKit: {value.get('message') or value.get('error')}")
        return value


class WebDriverInput:
    """`Input` through WebDriver's actions."""

    def __init__(self, session: Session, tab: Tab) -> None:
        self._session, self._evaluate, self._need_selectors = session, tab.evaluate, tab.need_selectors

    async def wait_for(self, selector: str, state: Literal["visible", "hidden"]) -> None:
        await self._until(f"Boolean(found.first({json.dumps(selector)})) === {json.dumps(state == 'visible')}")

    async def ask(self, selector: str, function: str) -> Any:
        await self._until(f"found.all({json.dumps(selector)}).length")
        return await self._ask(f"({function})(found.all({json.dumps(selector)})[0])")

    async def click(
        self, selector: str, at: Point | None = None, button: Button = "left", clicks: int = 1, hold_ms: float = 0
    ) -> None:
        number = _BUTTONS.index(button)
        press = [{"type": "pointerDown", "button": number}, _pause(hold_ms), {"type": "pointerUp", "button": number}]
        await self._act("pointer", [_move(await self._aim(selector, at)), *press * clicks])

    async def hover(self, selector: str, at: Point | None = None) -> None:
        await self._act("pointer", [_move(await self._aim(selector, at))])

    async def tap(self, selector: str, at: Point | None = None) -> None:
        raise cannot("WebKitGTK", "send touches")

    async def swipe(self, selector: str, at: Point | None, by: Point) -> None:
        raise cannot("WebKitGTK", "swipe")

    async def upload(self, selector: str, files: Sequence[Path]) -> None:
        raise cannot("WebKitGTK", "upload files")

    async def focus(self, selector: str | None) -> None:
        if selector:
            await self.wait_for(selector, "visible")
            await self._ask(f"found.first({json.dumps(selector)}).focus()")

    async def fill(self, selector: str, text: str) -> bool:
        await self._until(f"found.first({json.dumps(selector)})?.matches(':not(:disabled, [readonly])')")
        return bool(await self._ask(f"({_FILL})(found.first({json.dumps(selector)}), {json.dumps(text)})"))

    async def type(self, text: str, delay_ms: float = 0) -> None:
        await self._act(
            "key", [step for char in text for step in (*_strokes([_KEYS.get(char, char)]), _pause(delay_ms))]
        )

    async def press(self, key: str, while_held: WhileHeld | None = None) -> None:
        keys = list(map(_key_value, keys_in(key) or [key]))
        if while_held is None:
            await self._act("key", _strokes(keys))
            return
        await self._act("key", _strokes(keys)[: len(keys)])
        await while_held()
        await self._act("key", _strokes(keys)[len(keys) :])

    async def mouse(
        self, at: Point, *, press: Button | None = None, release: Button | None = None, wheel: Point | None = None
    ) -> None:
        changes = [("pointerDown", press), ("pointerUp", release)]
        steps = [{"type": kind, "button": _BUTTONS.index(button)} for kind, button in changes if button]
        await self._act("pointer", [_move(at), *steps])
        if wheel:
            turn = {"x": at[0], "y": at[1], "deltaX": wheel[0], "deltaY": wheel[1]}
            await self._act("wheel", [{"type": "scroll"} | {name: round(value) for name, value in turn.items()}])

    async def key(self, key: str, *, down: bool) -> None:
        await self._act("key", [{"type": "keyDown" if down else "keyUp", "value": _key_value(key)}])

    async def scroll(self, selector: str | None, by: Point | None) -> None:
        if selector:
            await self.wait_for(selector, "visible")
            await self._ask(f"found.first({json.dumps(selector)}).scrollIntoViewIfNeeded()")
        if by:
            x, y = await (
                self._aim(selector, None) if selector else self._on_screen("[innerWidth / 2, innerHeight / 2]")
            )
            await self.mouse((x, y), wheel=by)

    async def select(self, selector: str, choices: Sequence[str]) -> None:
        await self.wait_for(selector, "visible")
        await self._until(f"({_SELECT})(found.first({json.dumps(selector)}), {json.dumps(list(choices))})")

    async def drag_to(self, selector: str, at: Point | None, target: str) -> None:
        (x, y), end = await self._aim(selector, at), await self._aim(target, None)
        await self.drag_by(selector, at, (end[0] - x, end[1] - y))

    async def drag_by(self, selector: str, at: Point | None, by: Point) -> None:
        x, y = await self._aim(selector, at)
        moves = [_move((x + by[0] * move / MOVES, y + by[1] * move / MOVES)) for move in range(MOVES + 1)]
        await self._act(
            "pointer", [moves[0], {"type": "pointerDown", "button": 0}, *moves[1:], {"type": "pointerUp", "button": 0}]
        )

    async def obstacle(self, selector: str) -> str | None:
        found = await self._ask(f"found.aim({json.dumps(selector)})")
        return found and (found["obstacle"] or "is there, but did not take the action")

    async def _aim(self, selector: str, at: Point | None) -> Point:
        x, y = await self._until(
            f"((aim) => aim && !aim.obstacle && aim.point)(found.aim({json.dumps(selector)}, {json.dumps(at)}))"
        )
        return await self._on_screen(f"[{x}, {y}]")

    async def _on_screen(self, point: str) -> Point:
        x, y = await self._evaluate(f"({_OUT_OF_FRAMES})({point})")
        return x, y

    async def _ask(self, expression: str) -> Any:
        await self._need_selectors()
        return await self._evaluate(f"((found) => {expression})(({script('locate')})({QUERY}))")

    async def _until(self, expression: str) -> Any:
        while True:
            try:
                if value := await self._ask(expression):
                    return value
            except DocumentChanged:
                pass
            await asyncio.sleep(POLL_S)

    async def _act(self, kind: str, steps: list[dict[str, Any]]) -> None:
        steps = [step for step in steps if step != _pause(0)]
        await self._session.command("actions", {"actions": [{"type": kind, "id": kind, "actions": steps}]})


def _key_value(name: str) -> str:
    value = _KEYS.get(name) or (name[-1].lower() if name.startswith(("Key", "Digit")) else name)
    if len(value) != 1:
        raise cannot("WebKitGTK", f"press '{name}'")
    return value


def _pause(ms: float) -> dict[str, Any]:
    return {"type": "pause", "duration": round(ms)}


def _move(point: Point) -> dict[str, Any]:
    return {"type": "pointerMove", "x": round(point[0]), "y": round(point[1]), "duration": 0}


def _strokes(keys: list[str]) -> list[dict[str, Any]]:
    return [
        *({"type": "keyDown", "value": key} for key in keys),
        *({"type": "keyUp", "value": key} for key in keys[::-1]),
    ]
