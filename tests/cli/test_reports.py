"""Shards, `probar merge`, and the HTML report in a real browser."""

import json
import os
import shutil
import subprocess

import pytest

from tests.cli.suites import PASSES, by_name, suite
from tests.conftest import LOOPBACK_ONLY
from tests.helpers import PROBAR, write
from tests.playbook.harness import holds, page, script, steps

MARKUP = "<img src=x onerror=alert(1)></pre></details><script>alert(2)</script>"
SECRET = "hunter2-hunter2"


@pytest.fixture(scope="module")
def shards(chrome, tmp_path_factory):
    """Two shards' results, away from the project that they came from."""
    talk = script(
        f"console.log({MARKUP!r}, ${{API_TOKEN}}); await fetch('/none?key=' + ${{API_TOKEN}}); say({MARKUP!r})"
    )
    looks = steps({"type": "snapshot", "name": "page"})
    project = suite(
        tmp_path_factory.mktemp("project"), a=steps(talk, holds("true")) | {"name": MARKUP}, b=looks, c=PASSES
    )
    environment = os.environ | {"API_TOKEN": SECRET, "PROBAR_CHROME_ARGS": f"'{LOOPBACK_ONLY}'"}
    results = tmp_path_factory.mktemp("results")

    def test(*flags):
        return subprocess.run(
            [*PROBAR, "test", *flags], cwd=project, env=environment, capture_output=True, check=False
        ).returncode

    assert test("playbooks/b.yaml", "--update-snapshots") == 0
    write(project, {"index.html": page(body="<h1>New</h1>")})
    codes = [
        test("--shard", f"{n}/2", "--report", results / f"{n}.json", "--report", results / f"{n}.html") for n in (1, 2)
    ]
    assert codes == [0, 1]
    shutil.rmtree(project)
    return results


def test_merge_joins_the_shards_and_fails_as_they_do(probar, shards):
    done = probar("merge", shards / "2.json", shards / "1.json", "--format", "json")
    assert done.code == 1 and by_name(json.loads(done.out)) == {MARKUP: "passed", "b": "failed", "c": "passed"}
    assert "playbooks/b.yaml:3" in done.err and "probar test playbooks/b.yaml" in done.err


def test_merge_passes_only_with_every_shard(probar, shards, tmp_path):
    done = probar("merge", shards / "1.json", "--report", "r.xml")
    assert (
        done.code == 1
        and "There is no result of shard 2/2" in done.err
        and "<failure" in (tmp_path / "r.xml").read_text()
    )
    other = json.loads((shards / "1.json").read_text())
    write(tmp_path, {"2.json": json.dumps(other | {"runs": [], "suite": other["suite"] | {"shard": 2}})})
    assert probar("merge", shards / "1.json", "2.json").code == 0
    write(tmp_path, {"2.json": '{"passed": false, "runs": [], "error": {"message": "The build failed.", "hint": ""}}'})
    done = probar("merge", shards / "1.json", "2.json")
    assert done.code == 1 and "2.json: The build failed." in done.err


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda result: result["suite"].update(id="other", shard=2), "of another suite"),
        (lambda result: result["suite"].update(shards=3, shard=2), "one of 3 shards"),
        (lambda result: None, "This is shard 1/2, and so is"),
        (lambda result: result.pop("suite"), "does not say which suite"),
        (lambda result: result.pop("runs"), "not a result of `probar test`"),
        (lambda result: result["runs"][0].update(steps=7), "x.json"),
        (lambda result: result.update(format_version=2), "newer format"),
    ],
)
def test_merge_refuses_what_does_not_belong(probar, shards, tmp_path, change, said):
    change(result := json.loads((shards / "1.json").read_text()))
    done = probar("merge", shards / "1.json", write(tmp_path, {"x.json": json.dumps(result)}) / "x.json")
    assert done.code == 2 and said in done.err


def test_an_edited_playbook_makes_another_suite(probar, tmp_path):
    def suite_id(text):
        write(suite(tmp_path), {"playbooks/a.yaml": text})
        return json.loads(probar("test", "--shard", "2/2", "--format", "json").out)["suite"]["id"]

    text = b"playbook:\n  steps: [{actions: [{type: reload}]}]\n"
    assert (
        suite_id(text)
        == suite_id(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
        != suite_id(text.replace(b"reload", b"back"))
    )


@pytest.fixture
def report(probar, shards, tmp_path):
    probar("merge", shards / "1.json", shards / "2.json", "--report", "report.html")
    return tmp_path / "report.html"


async def test_the_report_works_offline_by_keyboard_in_both_themes(report, shards, users_browser):
    assert not any(SECRET in path.read_text() for path in (report, *shards.iterdir()))
    tab, happened = await users_browser.new_page(offline=True, color_scheme="dark"), []
    tab.on("dialog", lambda dialog: happened.append(dialog))
    tab.on(
        "request", lambda request: happened.append(request) if not request.url.startswith(("file:", "data:")) else None
    )
    await tab.goto(report.as_uri())
    runs = tab.locator(".run")
    assert await tab.locator(".run[open] figcaption").all_inner_texts() == ["Baseline", "Actual", "Difference"]

    async def background():
        return await tab.evaluate("getComputedStyle(document.body).backgroundColor")

    dark = await background()
    for key in ("Tab", "ArrowLeft", "Tab", "ArrowRight", "Tab", "Enter"):  # Show the passed, go light, open the first.
        await tab.keyboard.press(key)
    assert await background() != dark and await runs.filter(visible=True).count() == 2
    opened = tab.locator(".run[open]").filter(visible=True)
    assert await opened.locator("h2").inner_text() == MARKUP
    for _ in range(2):
        await tab.keyboard.press("Tab")
    await tab.wait_for_function(
        "() => document.activeElement.naturalWidth === 1280 && document.activeElement.width > 900"
    )
    for key in ("Tab", "Enter", "Tab", "Enter"):
        await tab.keyboard.press(key)
    text = await opened.inner_text()
    assert f"{MARKUP} ••••••" in text and "/none?key=••••••" in text and "Requests: 2, 1 failed" in text
    assert not happened and not await tab.locator("script").count()
