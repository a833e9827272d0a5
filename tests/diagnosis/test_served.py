import gc

from probar_tui.config.settings import Settings
from probar_tui.core.events import Bus
from probar_tui.diagnosis.served import Served
from probar_tui.files.access import Access
from probar_tui.files.index import FileIndex
from probar_tui.files.mime import WASM
from probar_tui.server.events import RequestServed


def test_reloads_do_not_each_keep_a_copy_of_the_file_index(tmp_path):
    def copies():
        return sum(type(one) is FileIndex for one in gc.get_objects())

    bus, browser = Bus(), {"User-Agent": "Mozilla/5.0"}
    served, before = Served(Access(tmp_path, Settings()), FileIndex(), bus), copies()
    for reloads in range(1, 51):
        bus.publish(RequestServed("GET", "/a.wasm", 200, 8, WASM, 1, "a.wasm", request_headers=browser))
        assert len(served.since(0)) == reloads
    assert copies() <= before + 1
