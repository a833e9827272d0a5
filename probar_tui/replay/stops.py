"""Where a replay can pause: after each step of a playbook, or after each thing that a person did."""

from collections.abc import Iterator

from probar_tui.replay.recording import Document, Mark, Place, Recording

MOST = 2000


def stops_in(recording: Recording) -> list[Mark]:
    stops = list(recording.marks) or [
        Mark(Place(visit, number, item), name, "passed")
        for visit, documents in enumerate(recording.visits)
        for number, document in enumerate(documents)
        for item, name in _user_actions(document)
    ]
    stops = stops[:: 1 + len(stops) // MOST]
    for visit, documents in enumerate(recording.visits):
        end = Place(visit, len(documents) - 1, len(documents[-1].items)) if documents else None
        if end and not any(stop.place >= end for stop in stops if stop.place.visit == visit):
            stops.append(Mark(end, "to the end", "passed"))
    return sorted(stops, key=lambda stop: stop.place)


def _user_actions(document: Document) -> Iterator[tuple[int, str]]:
    """An action's stop is just before the next action begins, so that its effects can be seen."""
    name: str | None = f"open {document.url}"
    for item, _, data in document.deliveries("input"):
        kind, target = data.get("type"), data.get("on")
        types_on = kind == "keydown" and (data.get("repeat") or name == f"type in {target}")
        if name and kind in ("pointerdown", "keydown") and not types_on:
            yield item, name
            name = None
        if kind in ("pointerup", "click"):
            name = f"click {target}"
        elif kind == "keydown" and name is None:
            name = f"press {data.get('key')}"
        elif kind == "input":
            name = f"type in {target}"
    if name:
        yield len(document.items), name
