"""`probar explore` on each toolchain's output. The benchmark has all twelve apps."""

import pytest

from tests.helpers import write
from tests.playbook.harness import page
from tests.real.defects import DEFECTS, build

pytestmark = pytest.mark.timeout(300)


@pytest.mark.parametrize("name", ["shelf.c", "coupon.rs", "console.go"])
def test_a_value_that_only_the_module_knows_is_found(probar, tmp_path, name):
    done = probar(build(tmp_path, name), "explore", "--seed", "1", "--max-actions", "600", "--format", "json")
    assert [finding["actions"] for finding in done.json["findings"]] == [DEFECTS[name].shortest], done.text


def test_a_race_with_a_slow_xml_http_request_is_found(probar, tmp_path):
    ask = "window.mail = {}; const r = new XMLHttpRequest(); r.open('GET', 'a.txt'); r.onload = () => mail.x; r.send()"
    write(tmp_path, {"index.html": page(read=ask, shut="window.mail = null"), "a.txt": "a"})
    done = probar(tmp_path, "explore", "--seed", "1", "--max-actions", "1500", "--format", "json")
    assert [finding["actions"] <= 4 for finding in done.json["findings"]] == [True], done.text
