"""Large apps, and a game with WebGL and sound, replay as they were recorded, and not after a planted change."""

import shutil

import pytest

from tests.real.toolchains import APPS, build_arcade

pytestmark = pytest.mark.timeout(600)

RECORDING = "a.probar-recording"
# None of the large apps draws on a canvas or can be rebuilt here, so each is given a picture and a module that traps.
EXTRAS = """<canvas id=planted width=8 height=8 style="position: fixed"></canvas><script>
planted.getContext("2d").fillRect(0, 0, 4, 4);
const traps = () => new WebAssembly.Instance(new WebAssembly.Module(
  Uint8Array.of(0,97,115,109,1,0,0,0,1,4,1,96,0,0,3,2,1,0,8,1,0,10,5,1,3,0,0,11)));
/* no trap */</script>"""
VALUES = {
    "perspective": ("main.js", "Rain: day", "Rain: day + 1", '"1", and was "0"'),
    "pglite": ("main.js", "default values", "select generate_series(1, 2)", '"2 trees", and was "1 trees"'),
    "vips": ("main.js", "${small.height}", "${small.height + 1}", "100 by 51"),
    "jupyterlite": (
        "repl/index.html",
        "/* no trap */",
        "history.replaceState(0, '', location.href.replace('20', '21'))",
        "2097152",
    ),
}


def record(probar, folder):
    done = probar(folder, "record", "--playbook", "playbooks/journey.yaml", "--output", RECORDING)
    assert done.code == 0, done.text
    done = probar(folder, "replay", RECORDING, "--format", "json")
    assert done.code == 0 and {"page", "canvas", "errors"} <= set(done.json["compared"]), done.text
    return done.json


def divergence(probar, folder):
    done = probar(folder, "replay", RECORDING, "--format", "json", "--timeout", "10s")
    assert done.code == 1, done.text
    return done.json["divergence"]["what"]


@pytest.mark.parametrize("name", VALUES)
def test_a_large_app(app, probar, name):
    folder = app(name)
    page = "repl/index.html" if name == "jupyterlite" else "index.html"
    (folder / page).write_text((folder / page).read_text() + EXTRAS)
    record(probar, folder)
    for file, old, new, words in (
        VALUES[name],
        (page, "4, 4)", "4, 5)", "the pixels of #planted"),
        (page, "/* no trap */", "traps()", "unreachable"),
    ):
        text = (folder / file).read_text()
        (folder / file).write_text(text.replace(old, new))
        assert words in divergence(probar, folder)
        (folder / file).write_text(text)


def test_a_game_with_webgl_and_sound(probar, tmp_path):
    folder = shutil.copytree(APPS / "arcade", tmp_path / "arcade")
    build_arcade(folder)
    result = record(probar, folder)
    assert result["followed"] == "tape" and "memory" in result["compared"]
    # Nothing is unstable. A checkpoint covers only a window of a memory, and the report says so.
    assert {piece["what"] for piece in result["left_out"]} <= {"parts of WebAssembly memory 1"}
    for flag, words in (
        ("-DPOINTS=11", '"11 points", and was "10 points"'),
        ('-DGREEN="0.7"', "the pixels of #view"),
        ("-DTRAPS", "unreachable"),
    ):
        build_arcade(folder, flag)
        assert words in divergence(probar, folder)
