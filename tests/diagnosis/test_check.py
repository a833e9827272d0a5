"""Every cause is planted, and named in real Chromium. Several pages are open at once, since they mostly wait."""

import asyncio
import json
import socket
import subprocess
from contextlib import asynccontextmanager

import pytest
import pytest_asyncio
from aiohttp import web
from aiohttp.test_utils import TestServer

from probar_tui.config.project import open_folder
from probar_tui.diagnosis import boot
from probar_tui.jobs import environment
from probar_tui.jobs.check import booted
from tests.diagnosis.plants import BOOT, BUFFER, PLANTS, RUST_TIME, SOUND, TEST, TRAPPING, site
from tests.helpers import DEMO, PROBAR, write
from tests.modules import padded, passing_on, using_v128

pytestmark = pytest.mark.asyncio(loop_scope="session")
ELSEWHERE = ("missing", "html", "cut", "import", "glue", "no worker", "trap in worker", "plain", "module worker")


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def check(browser, tmp_path_factory):
    @asynccontextmanager
    async def the_same_browser(*_, **__):
        yield browser

    async def check(files, settings=None, *, by_another_server=False):
        project = open_folder(write(tmp_path_factory.mktemp("site"), files), settings)
        app = web.Application()
        app.router.add_static("/", project.root)
        async with TestServer(app) as other:
            url = str(other.make_url("/index.html")) if by_another_server else None
            async with booted(project, url) as (result, _, tab):
                await tab.close()
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(environment, "launched", the_same_browser)
        yield check


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def verdicts(check):
    cases = {name: plant[2:] for name, plant in PLANTS.items()} | {name: (files,) for name, files in SOUND.items()}
    few = asyncio.Semaphore(4)

    async def one(name, elsewhere):
        async with few:
            return (name, elsewhere), await check(*cases[name], by_another_server=elsewhere)

    wanted = [*((name, False) for name in cases), *((name, True) for name in ELSEWHERE)]
    return dict(await asyncio.gather(*(one(*key) for key in wanted)))


def both_ways(names):
    return [*((name, False) for name in names), *((name, True) for name in names if name in ELSEWHERE)]


@pytest.mark.timeout(400)
@pytest.mark.parametrize(("name", "elsewhere"), both_ways(PLANTS))
async def test_a_planted_cause_is_named_and_nothing_else(verdicts, name, elsewhere):
    (code, words, *_), result = PLANTS[name], verdicts[name, elsewhere]
    assert not result.passed and [one.code for one in result.problems] == [code], result
    assert words in f"{result.problems[0].problem.message} {result.problems[0].problem.hint}"


@pytest.mark.timeout(400)
@pytest.mark.parametrize(("name", "elsewhere"), both_ways(SOUND))
async def test_an_app_that_works_passes(verdicts, name, elsewhere):
    assert verdicts[name, elsewhere].passed, verdicts[name, elsewhere]


async def test_what_an_app_does_without_is_a_warning(verdicts):
    assert [one.code for one in verdicts["optional script", False].warnings] == ["script-missing"] * 2
    assert [one.code for one in verdicts["tries eval", False].warnings] == ["blocked-by-csp"] * 2


async def test_a_resource_that_isolation_blocks(check):
    async def picture(_request):
        return web.Response(text="", content_type="text/javascript")

    app = web.Application()
    app.router.add_get("/lib.js", picture)
    async with TestServer(app) as cdn:
        files = site(head=f"<script src={cdn.make_url('/lib.js')}></script>")
        (found,) = (await check(files)).problems
        assert found.code == "blocked-by-coep" and "/lib.js" in found.problem.message
        assert (await check(files, {"isolation": "credentialless"})).passed


@pytest.mark.parametrize(
    ("files", "settings", "code"),
    [
        (site(""), {}, "no-module"),
        (site(TEST), {}, "no-module"),
        ({"a.html": "", "b.html": ""}, {}, "no-page"),
        (site(BOOT + "for (;;);"), {"timeout_ms": 3000}, "page-hangs"),
    ],
)
async def test_nothing_passes_that_was_not_seen_to_start(check, monkeypatch, files, settings, code):
    monkeypatch.setattr(boot, "IDLE_S", 1)
    result = await check(files, settings)
    assert not result.passed and [one.code for one in result.problems] == [code]


async def test_a_slow_download_is_waited_for_up_to_the_timeout(check, monkeypatch):
    from probar_tui.config.settings import Fault

    monkeypatch.setattr(boot, "IDLE_S", 1)
    assert (await check(site(), {"faults": (Fault(path="*.wasm", delay_ms=2000),)})).passed
    stuck = await check(site(), {"faults": (Fault(path="*.wasm", delay_ms=60_000),), "timeout_ms": 2000})
    assert [one.code for one in stuck.problems] == ["timeout"]


def probar(*arguments, cwd=None):
    done = subprocess.run([*PROBAR, *arguments], capture_output=True, text=True, cwd=cwd, timeout=100)
    assert "Traceback" not in done.stderr
    return done


async def test_the_command_on_the_demo_and_on_a_named_page(chrome, tmp_path):
    done = probar("check", DEMO, "--format", "json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["passed"], result["problems"]) == (0, True, [])
    assert result["modules"] == [{"name": "fractal.wasm", "worker": None}] and result["isolated"]
    files = PLANTS["lfs"][2]
    write(tmp_path, {**files, "index.html": "", "my game.html": files["index.html"]})
    done = probar("check", tmp_path / "my game.html")
    assert done.returncode == 1 and "Git LFS pointer" in done.stdout.splitlines()[0]


async def test_the_command_with_no_server_or_a_failing_build(chrome, tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert probar("check", "--url", f"http://127.0.0.1:{silent.getsockname()[1]}").returncode == 3
    done = probar("check", "--build", "echo no such crate; false", "--format", "json", cwd=tmp_path)
    assert done.returncode == 1 and json.loads(done.stdout)["problems"] == [
        {
            "code": "build-failed",
            "message": "The build exited with 1: echo no such crate; false",
            "hint": "no such crate",
            "frames": [],
            "excerpt": [],
            "stack_notes": [],
        }
    ]


@pytest.mark.parametrize("app", ["plain", "module worker"])
async def test_init_writes_what_test_then_passes_and_a_broken_build_fails(chrome, tmp_path, app):
    files = {f"dist/{name.replace('index', 'game')}": text for name, text in SOUND[app].items()}
    write(tmp_path, {**files, "Cargo.toml": '[dependencies]\nwasm-bindgen = "0.2"'})
    assert probar("init", "dist", cwd=tmp_path).returncode == 0
    config = (tmp_path / "probar.yaml").read_text()
    assert 'root: "dist"' in config and 'entry: "game.html"' in config and "# build: wasm-pack" in config
    assert probar("test", cwd=tmp_path).returncode == 0
    write(tmp_path, {"dist/app.js": "", "probar.yaml": f"{config}timeout_ms: 3s", "playbooks/mine.txt": ""})
    assert probar("test", cwd=tmp_path).returncode == 1


async def test_init_keeps_a_users_files_and_writes_none_for_a_blank_page(chrome, tmp_path):
    code = BOOT + "out.textContent = 'OK ' + Math.random()"
    write(tmp_path / "good", {**site(code, head="<p id=out>it's ${loading}</p>"), "probar.yaml": "# mine"})
    assert "Kept your" in probar("init", tmp_path / "good").stdout
    assert (tmp_path / "good/probar.yaml").read_text() == "# mine"
    assert "#out has been filled in" in (tmp_path / "good/playbooks/boot.yaml").read_text()
    done = probar("init", write(tmp_path / "bad", PLANTS["missing"][2]))
    assert done.returncode == 1 and "is missing" in done.stdout and not (tmp_path / "bad/probar.yaml").exists()


async def test_init_finds_the_click_that_loads_the_module(chrome, tmp_path):
    buttons = "<button onclick='throw 1'>Delete all</button><button>Mute</button><button id=go>Play</button>"
    done = probar("init", write(tmp_path, site(f"go.onclick = async () => {{ {BOOT} }}", head=buttons)))
    assert done.returncode == 0, done.stdout
    assert """{type: click, selector: 'role=button[name="Play"]'}""" in (tmp_path / "playbooks/boot.yaml").read_text()


async def test_doctor_starts_the_browser_and_names_what_is_wrong(chrome, tmp_path, monkeypatch):
    def statuses(done):
        return {one["name"]: one["status"] for one in json.loads(done.stdout)["checks"]}

    done = probar("doctor", "--format", "json", cwd=write(tmp_path, {"probar.yaml": "build: no-such-tool build"}))
    assert done.returncode == 0 and statuses(done).items() >= {"browser": "ok", "build": "warning"}.items()
    monkeypatch.setenv("PROBAR_CHROME", "false")
    done = probar("doctor", "--format", "json", cwd=write(tmp_path, {"probar.yaml": "port: many"}))
    assert done.returncode == 3 and statuses(done).items() >= {"browser": "missing", "settings": "missing"}.items()


async def test_allowed_errors_are_counted_and_take_their_trap_with_them(check):
    code = RUST_TIME + "reportError(Error('bang 1')); reportError(Error('bang 2'));" + BOOT
    result = await check(site(code, TRAPPING), {"allow_errors": ("/bang \\d/", "time not implemented")})
    assert result.passed and result.allowed_errors == {"/bang \\d/": 2, "time not implemented": 1}, result


async def test_the_profiler_keeps_what_only_a_modules_own_function_can_do(check):
    code = """const load = async (...args) => (await WebAssembly.instantiateStreaming(...args)).instance.exports;
        const lib = await load(fetch('lib.wasm')), app = await load(fetch('app.wasm'), {lib});
        app.run(); lib.take(app.run); await WebAssembly.promising(app.run)();
        const table = new WebAssembly.Table({element: 'anyfunc', initial: 1}, app.run);
        if (table.get(0) !== app.run) throw Error('another function');"""
    result = await check({**site(code, using_v128()), "lib.wasm": passing_on()}, {"memory_profile": True})
    assert result.passed and result.memory, result


async def test_strict_dynamic_admits_the_client(check):
    policy = {"Content-Security-Policy": "script-src 'nonce-a' 'strict-dynamic' 'wasm-unsafe-eval'"}
    files = {**site(), "index.html": "<!doctype html><script nonce=a type=module src=app.js></script>"}
    assert (await check(files, {"headers": policy})).passed


async def test_a_popup_that_isolation_cuts_off_is_a_warning(check):
    async with TestServer(web.Application()) as provider:
        result = await check(site(BOOT + f"open('{provider.make_url('/login')}', 'login', 'popup')"))
    assert result.passed and [one.code for one in result.warnings] == ["popup-cut-off"]


async def test_webgpu_has_an_adapter(check):
    assert (await check(site(BOOT + "await (await navigator.gpu.requestAdapter()).requestDevice()"))).passed


async def test_a_large_module_of_another_server_is_read_only_to_explain_a_failure(check):
    assert (await check(site(BUFFER % "{}", padded(40 * 2**20)), by_another_server=True)).passed
    (found,) = (await check(site(wasm=padded(3 * 2**20)[:-1]), by_another_server=True)).problems
    assert found.code == "module-cut-short" and "lacks 1 " in found.problem.message
