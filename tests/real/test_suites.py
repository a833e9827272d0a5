"""Each large app has a suite that uses selectors by role, frames, downloads, mocks, cases and shared storage."""

import pytest

pytestmark = pytest.mark.timeout(400)


@pytest.mark.parametrize(("name", "runs"), [("jupyterlite", 1), ("perspective", 2), ("pglite", 3), ("vips", 2)])
def test_its_suite_passes(app, probar, name, runs):
    folder = app(name)
    done = probar(folder, "test", "--tag", "suite", "--workers", "2", "--format", "json", "--report", "report.html")
    assert done.code == 0 and len(done.json["runs"]) == runs, done.text
    assert (folder / "report.html").read_text().count("<img") >= 2 * runs
