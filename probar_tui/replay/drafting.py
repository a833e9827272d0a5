"""Turns a recording into the draft of a playbook: each thing that was done, and then the texts that it changed."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from probar_tui.replay.recording import Document, Recording

Action = dict[str, Any]

DRAG_PIXELS = 5
HELD_MS = 200
MOST_CHECKS = 3
LOADED = {"name": "load", "actions": [{"type": "wait", "condition": "document.readyState === 'complete'"}]}
_MODIFIERS = {"ctrlKey": "Control", "altKey": "Alt", "metaKey": "Meta", "shiftKey": "Shift"}
_EDITS = ("Backspace", "Delete", "Unidentified", "Dead", "Process")


def omissions(recording: Recording) -> list[str]:
    """What was done in the recording, and is not in its draft."""
    events = [data for document in recording.documents() for _, _, data in document.deliveries("input")]
    actions = [kept["action"] for mark in recording.marks for kept in mark.actions]
    found = {
        "uploads": any(event.get("files") for event in events),
        "the wheel": any(event.get("type") == "wheel" for event in events),
        "actions in frames and other windows": any(
            action.get("frame") or action.get("window", "main") != "main" for action in actions
        ),
        "all after the first fresh page": len(recording.visits) > 1,
    }
    return [what for what, is_there in found.items() if is_there]


def draft(recording: Recording) -> dict[str, Any]:
    """Its assertions are guesses, to be tried: a text that is a time or a random number will not come again."""
    steps: list[dict[str, Any]] = []
    first = None
    for visit in recording.visits[:1]:
        followed = False
        for document in visit:
            url = (
                "/" + document.url.removeprefix(recording.base)
                if document.url.startswith(recording.base)
                else document.url
            )
            found = list(_user_actions(document))
            opening = [{"type": "navigate", "url": url}] if first is not None and not followed else []
            has_module = any(isinstance(item, tuple) and item[1].startswith("instantiate") for item in document.items)
            early = any(
                isinstance(item, tuple) and item[1].startswith("instantiate")
                for item in document.items[: found[0][0] if found else None]
            )
            if early or (has_module and not found):
                opening.append({"type": "wait", "condition": "wasm_instances() > 0"})
            first, starts = first or url, [place for place, _ in found]
            for (start, action), end in zip([(0, None), *found], [*starts, len(document.items)], strict=True):
                actions = [*([action] if action else opening), *_checks(document, start, end)]
                name = (
                    " ".join(str(action[key]) for key in ("type", "key", "selector") if key in action)
                    if action
                    else f"load {url}"
                )
                if actions:
                    steps.append({"name": name, "actions": actions})
            followed = bool(found) and document.time_ms() - document.time_ms(starts[-1] + 1) < 1000
    return {
        "version": "1.0",
        "name": recording.name or "Recorded",
        "url": first or "/",
        **({"functions": recording.functions} if recording.functions and "script" in str(steps) else {}),
        "playbook": {"steps": steps or [LOADED]},
    }


def _checks(document: Document, start: int, end: int) -> list[Action]:
    """On the texts that have changed. Elements with an id come first, and then those with the shortest path."""
    pieces: dict[str, Any] = {}
    for place, _, changes in document.deliveries("checkpoint"):
        if start <= place < end:
            pieces |= changes
    texts = {}
    for name, text in pieces.items():
        if name[0] == "#" and text and text[0] == '"':  # As version 1 has them.
            texts[name] = text[1:-1]
        elif re.match("text (#|body )", name) and text and "… #" not in text and " >>> body" not in name:
            texts[name.removeprefix("text ").replace(" >>> ", " ")] = text
    said = sorted(
        ((name, text) for name, text in texts.items() if text and "${" not in text), key=lambda pair: pair[0].count(" ")
    )
    quoted = [[json.dumps(part, ensure_ascii=False) for part in pair] for pair in said]
    return [{"type": "assert", "condition": f"text({name}) === {text}"} for name, text in quoted[:MOST_CHECKS]]


def _user_actions(document: Document) -> Iterator[tuple[int, Action]]:
    """Each with its place on the tape."""
    found: list[tuple[int, Action]] = []
    down: tuple[int, dict[str, Any]] | None = None
    dragged = ""
    held: dict[str, tuple[float, Action]] = {}
    events = sorted([*document.deliveries("input"), *document.deliveries("script")], key=lambda delivery: delivery[0])
    for place, at_ms, data in events:
        kind, selector = data.get("type"), str(data.get("on", "")).replace(" >>> ", " ")
        last = found[-1][1] if found else {}
        if "code" in data and kind is None:
            found.append((place, {"type": "script", "code": data["code"]}))
        elif kind == "pointerdown":
            down = place, data
        elif kind in ("pointerup", "pointercancel") and down:
            if down[1].get("tag") not in ("select", "option", "html"):
                found.append((down[0], _gesture(down[1], data)))
            down = None
        elif kind == "dragstart":
            dragged = selector
        elif kind == "drop" and dragged:
            if last.get("type") == "click":  # The press that began it.
                place = found.pop()[0]
            found.append((place, {"type": "drag", "selector": dragged, "to": selector}))
            dragged, down = "", None
        elif kind == "keydown" and not data.get("repeat") and data.get("key") not in _MODIFIERS.values():
            keys = [name for field, name in _MODIFIERS.items() if data.get(field)] + [
                data.get("key", "").replace(" ", "Space")
            ]
            found.append((place, action := {"type": "press", "key": "+".join(keys)}))
            held[data.get("code", "")] = at_ms, action
        elif kind == "keyup" and (pressed := held.pop(data.get("code", ""), None)) and at_ms - pressed[0] > HELD_MS:
            pressed[1]["hold_ms"] = round(at_ms - pressed[0])
        elif kind == "input" and ("value" in data or "chosen" in data):
            # The key that made this edit, and the edits just before it, are all one action.
            if last.get("type") == "press" and (
                re.fullmatch(r"(.*\+)?(.|Space)", last["key"]) or last["key"] in _EDITS
            ):
                place = found.pop()[0]
            if (
                found
                and found[-1][1].get("selector") == selector
                and found[-1][1]["type"] in ("type", "select", "click", "drag")
            ):
                place = found.pop()[0]
            chosen = {"type": "select", "selector": selector, "value": data.get("chosen")}
            found.append(
                (
                    place,
                    chosen
                    if "chosen" in data
                    else {"type": "type", "selector": selector, "text": str(data["value"]).replace("${secret:", "${")},
                )
            )
    return iter(found)


def _gesture(down: dict[str, Any], up: dict[str, Any]) -> Action:
    right, below = (round(up.get(axis, 0) - down.get(axis, 0)) for axis in ("clientX", "clientY"))
    action: Action = {
        "type": "tap" if down.get("pointerType") == "touch" else "click",
        "selector": down["on"].replace(" >>> ", " "),
    }
    if action["type"] == "click" and (modifiers := [name for field, name in _MODIFIERS.items() if down.get(field)]):
        action["modifiers"] = modifiers
    is_drag = math.hypot(right, below) > DRAG_PIXELS and up["type"] == "pointerup"
    if is_drag or down.get("tag") == "canvas":
        action["at"] = down.get("at")
    if is_drag and action["type"] == "tap":
        direction = ("left", "right")[right > 0] if abs(right) > abs(below) else ("up", "down")[below > 0]
        action |= {"type": "swipe", "direction": direction, "distance": max(abs(right), abs(below))}
    elif is_drag:
        action |= {"type": "drag", "by": [right, below]}
    elif down.get("button"):
        action["button"] = "right" if down["button"] == 2 else "middle"
    return action
