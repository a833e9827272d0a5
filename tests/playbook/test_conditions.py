"""Conditions and their helpers, judged in one real page."""

import pytest
import pytest_asyncio

from probar_tui.actions.checks import Check
from probar_tui.actions.variables import Variables
from probar_tui.config.browsers import Viewport
from probar_tui.playbook.code import BadCode, Compiler
from probar_tui.runner import tracker
from probar_tui.runner.deadline import Deadline
from probar_tui.runner.monitor import Monitor
from tests.playbook.harness import assert_passed, book_in, edge, failure, holds, in_browser, machine, page, steps

HTML = """<p id=title> Hello   <b>world</b> </p> <input id=field value=typed> <button id=off disabled></button>
<p id=hidden hidden>x</p> <p id=ghost style="visibility: hidden">x</p> <li>1</li><li>2</li> <a id=link href=/next>a</a>
<div id=host></div> <p id=clock>0</p> <button id=aria aria-disabled=true></button>"""
SCRIPT = """
host.attachShadow({mode: "open"}).innerHTML = "<i id=inner>deep</i>";
setInterval(() => clock.textContent++, 5);
window.app = {items: [1, 2], tags: new Set(["a"]), none: null, later: async (value) => value, own: {len: () => 7}};
window.is_ready = () => false;
window.kept = new WebAssembly.Memory({initial: 16});
kept.grow(16);
"""
FUNCTIONS = {
    "yes": "true",
    "no": "false",
    "two": "app.items.len()",
    "slow_no": "app.later(false)",
    "slow_list": "app.later([1, 2, 3])",
    "at_least": "(count) => app.items.length >= count",
    "slow_sum": "async (a, b) => (await app.later(a)) + b",
    "nested": "at_least(two) && !no",
    "forever": "forever()",
}
VARIABLES = {"name": "world", "count": 2, "code": "'); window.ran = true; ('", "tick": "`+(window.ran = true)+`"}

# Each condition that holds, beside a near twin that must not.
TWINS = [
    ("$('#title').id === 'title'", "$('#nope')"),
    ("$$('li').length === 2", "$$('#nope').length"),
    ("has_element('#hidden')", "has_element('#nope')"),
    ("has_element('#inner')", "has_element('body > #inner')"),
    ("element_visible('#title')", "element_visible('#hidden') || element_visible('#ghost') || element_visible('#x')"),
    ("element_enabled('#field')", "element_enabled('#off') || element_enabled('#aria')"),
    ("element_count('li') === 2", "element_count('li') === 3"),
    ("text('#title') === 'Hello world'", "text('#title') === 'Hello'"),
    ("text('#field') === 'typed'", "text('#field') === ''"),
    ("attribute('#link', 'href') === '/next'", "attribute('#link', 'title').is_some()"),
    ("peak_memory_mb() === 2", "peak_memory_mb() < 2"),
    ("text_changes_within('#clock', 20000)", "text_changes_within('#title', 20)"),
    ("within(20000, () => text('#clock') > 1)", "within(20, () => slow_no())"),
    ("app.items.len() === 2 && app.tags.len() === 1 && 'abc'.len() === 3", "({a: 1}).len() === 0"),
    ("[].is_empty()", "app.tags.is_empty()"),
    ("app.items.contains(2) && app.tags.contains('a')", "text('#title').contains('bye')"),
    ("'abc'.starts_with('a') && 'abc'.ends_with('c')", "'abc'.starts_with('c') || 'abc'.ends_with('a')"),
    ("(0).is_some() && app.none.is_none() && app.absent.is_none()", "app.none.is_some()"),
    ("app.own.len() === 7 && document.body.contains($('#title'))", "app.none?.len() === 0"),
    ("[app.items].every((one) => one.len() === 2)", "[app.items].some((one) => one.contains(9))"),
    ("app.later(true)", "app.later(false)"),
    ("!app.later(false)", "app.later(false) && true"),
    ("await app.later(2) === 2", "app.later(1) === 2 || app.later(0)"),
    ("app.later(0) ? false : true", "slow_no() ? true : false"),
    ("slow_list().len() === 3 && slow_list().length === 3", "slow_list.contains(4)"),
    ("slow_list().then((list) => list.length === 3)", "slow_sum(1, 2) + 1 !== 4"),
    ("yes && yes()", "no"),
    ("!no && !slow_no", "yes && slow_no"),
    ("two === 2 && ({two}).two === 2", "two !== 2"),
    ("at_least(2) && nested", "at_least(3)"),
    ("[5].some((two) => two === 5)", "[5].some((one) => no)"),
    ("typeof nowhere === 'undefined'; ", "false // true"),
    ("${name} === 'world' && ${count} === 2", "${count} === '2'"),
    ("""text('#title') === 'Hello ${name}' && "${name}!" === `${name}!`""", "'${name}' === 'name'"),
    ("'${code}'.len() === 25 && `${tick}`.len() === 23 && ${code}.len() === 25", "window.ran"),
    ("[1].every((n) => `${n}` === '1')", "'len' in [] || 'contains' in String.prototype || 'is_some' in {}"),
]
ERRORS = [
    ("!nowhere()", "ReferenceError: nowhere is not defined"),
    ("text('#nope') !== 'Error'", "nothing matches '#nope'"),
    ("!element_enabled('#nope')", "nothing matches '#nope'"),
    ("!has_element('##')", "while parsing css selector"),
    ("!Promise.reject(new Error('refused'))", "refused"),
    ("is_ready", "is a function: call it"),
    ("is_ready && true", "is_ready is a function"),
    ("at_least !== 0", "at_least is a function"),
    ("app.later", "is a function: call it"),
    ("app.none.len() === 0", ".len() of null"),
    ("(5).len() === 0", "5 has no length"),
    ("$('#title').is_empty()", "has no length"),
    ("${unset} !== 1", "${unset} is not set"),
    ("forever", "Maximum call stack"),
]


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def judge(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conditions")
    book = book_in(folder, machine("a: idle > idle", top={"functions": FUNCTIONS}))
    (folder / "index.html").write_text(page(SCRIPT, body=HTML))
    tab, variables = await browser.new_tab(Viewport()), Variables()
    for name, value in VARIABLES.items():
        variables.set(name, value)
    monitor = Monitor(tab, book, variables, Deadline())
    await monitor.install()
    await tab.goto((folder / "index.html").as_uri())
    await tab.loaded()

    async def verdict(condition):
        return (await monitor.judge([Check(condition)]))[0]

    yield verdict
    await tab.close()


@in_browser
@pytest.mark.parametrize(("true", "false"), TWINS)
async def test_holds_and_its_twin_does_not(judge, true, false):
    assert (await judge(true)).holds, await judge(true)
    verdict = await judge(false)
    assert (verdict.holds, verdict.error) == (False, "")


@in_browser
@pytest.mark.parametrize(("condition", "error"), ERRORS)
async def test_a_slip_is_an_error_and_never_a_pass(judge, condition, error):
    verdict = await judge(condition)
    assert not verdict.holds
    assert error in verdict.error


@in_browser
async def test_a_failed_comparison_shows_both_sides(judge):
    assert (await judge("text('#field') === ${name}")).notes == ("text('#field') → \"typed\"", '${name} → "world"')
    assert (await judge("slow_sum(1, 2) < two")).notes == ("slow_sum(1, 2) → 3", "two → 2")


@pytest.mark.parametrize(
    "source",
    ["a ==", "a) || (b", "a); (b", "", "// only", "x${name}", "/${name}/.test(a)", "(" * 200 + "1" + ")" * 200],
)
def test_what_is_no_expression_is_refused(source):
    with pytest.raises(BadCode):
        Compiler({}).expression(source)


@in_browser
@pytest.mark.parametrize("observe", ["document.body.dataset.state", None])
async def test_all_missing_names_are_listed_at_once(site, monkeypatch, observe):
    monkeypatch.setattr(tracker, "UNDEFINED_WAIT_S", 0)
    playbook = machine(
        edge("go: idle > busy", guard="allowed()"),
        states={"idle": ["can_start()"], "busy": ["[1].every(n => progress(n))", "broken && say && Math"]},
        observe=observe,
        top={"functions": {"broken": "$('#nope').value + helper()"}},
    )
    message = failure(await site.play(playbook, page()))
    assert "can_start is not defined" in message
    assert message.endswith("as globals in the page: allowed, can_start, helper, progress.")


@in_browser
async def test_a_strict_content_security_policy_is_no_obstacle(site):
    policy = "default-src 'none'; script-src 'self'; require-trusted-types-for 'script'"
    html = (
        f'<meta http-equiv=Content-Security-Policy content="{policy}"><body data-state=idle><script src=a.js></script>'
    )
    start = edge("start: idle > busy", actions=[{"type": "script", "code": "begin()", "var": "said"}])
    playbook = machine(start, states={"busy": ["blocked && is(1)"]}, top={"functions": {"is": "n => n === 1"}})
    app = "try { eval('1') } catch { var blocked = true }; function begin() { document.body.dataset.state = 'busy' }"
    assert_passed(await site.play(playbook, html, {"a.js": app}))


@in_browser
async def test_await_before_a_bracket_is_no_call(site):
    condition = "(await (await fetch('a.json')).json()).said === 'await (x)' && await (async () => await (1))()"
    assert_passed(await site.play(steps(holds(condition)), page(), {"a.json": '{"said": "await (x)"}'}))
