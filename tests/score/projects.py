"""Small projects for the score."""

import io
import json

from PIL import Image, ImageDraw

from tests.playbook.harness import as_yaml, edge, machine, page

PAGE = page(start="go('busy')", stop="go('idle')", body="<label>Name <input id=who></label>")
README = """# Tests
Run them with `probar test` from the top folder. The start button is covered because a double click once began two
jobs, and every later release has to keep that from coming back."""


def picture(width=1280, height=720, shade=250, mark=0):
    image = Image.new("RGB", (width, height), (shade,) * 3)
    if mark is not None:
        ImageDraw.Draw(image).rectangle((mark, 0, mark + 20, 20), "red")
    image.save(out := io.BytesIO(), "PNG")
    return out.getvalue()


def book(invariant="text('#out') === '0'", **more):
    states = {"idle": [invariant], "busy": {"final_state": True}}
    return as_yaml(machine(edge("start: idle > busy"), states=states, **more))


def scored(probar, *flags):
    done = probar("score", "--format", "json", *flags)
    data = json.loads(done.out)
    criteria = {one["name"]: one for category in data["categories"] for one in category["criteria"]}
    data["points"] = {name: one["points_earned"] for name, one in criteria.items() if one["points_earned"]}
    data["backed"] = {name: one["verified"] for name, one in criteria.items() if one["verified"]}
    return data | {"criteria": criteria, "code": done.code, "err": done.err}
