"""`probar explore` on each toolchain's output. The benchmark has all twelve apps."""

import pytest

from tests.real.defects import DEFECTS, build

pytestmark = pytest.mark.timeout(300)


@pytest.mark.parametrize("name", ["shelf.c", "coupon.rs", "console.go"])
def test_a_value_that_only_the_module_knows_is_found(probar, tmp_path, name):
    done = probar(build(tmp_path, name), "explore", "--seed", "1", "--max-actions", "600", "--format", "json")
    assert [finding["actions"] for finding in done.json["findings"]] == [DEFECTS[name].shortest], done.text
