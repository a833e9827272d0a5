"""page/modules.js, in a real browser."""

import pytest

from probar_tui.config.browsers import Viewport
from probar_tui.page import module_hook
from tests.modules import growing

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_every_way_to_make_an_instance_is_heard_once(browser):
    tab = await browser.new_tab(Viewport())
    heard = await tab.evaluate(f"""(async () => {{
        {module_hook()}
        {module_hook()}
        const heard = {{module: 0, memory: 0, instance: 0}};
        const counters = Object.keys(heard).map((name) => [name, () => heard[name]++]);
        globalThis[Symbol.for("probar.modules")].subscribe(Object.fromEntries(counters));
        const bytes = new Uint8Array({list(growing())});
        const response = () => new Response(bytes, {{headers: {{"content-type": "application/wasm"}}}});
        await WebAssembly.instantiate(bytes);
        await WebAssembly.instantiateStreaming(response());
        await WebAssembly.instantiate(await WebAssembly.compileStreaming(response()));
        class Own extends WebAssembly.Instance {{}}
        const isOwn = new Own(new WebAssembly.Module(bytes)) instanceof Own;
        new WebAssembly.Memory({{initial: 1}});
        return {{...heard, isOwn}};
    }})()""")
    await tab.close()
    assert heard == {"module": 4, "memory": 5, "instance": 4, "isOwn": True}
