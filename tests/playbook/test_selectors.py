"""One selector language: what `validate --static` refuses, and that actions and conditions agree in every browser."""

import json
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probar_tui.actions.variables import Variables
from probar_tui.browser.outline import outline_of
from probar_tui.config.browsers import BrowserConfig, Viewport
from probar_tui.config.project import open_folder
from probar_tui.config.selectors import BadSelector, check_selector, parts_of
from probar_tui.core.errors import InputError
from probar_tui.jobs.environment import open_environment
from tests.playbook.harness import Site, assert_passed, book_in, failure, in_browser, steps

APP = """<!doctype html><meta charset=utf-8><link rel=icon href="data:,"><h1>Notes</h1>
<button hidden>Save</button><button data-is=save>Save</button><button data-is=all>Save all</button>
<label>Width <input data-is=width></label><span id=h>It's "high"</span><input data-is=height aria-labelledby=h>
<ul><li>one <button data-is=one aria-label=Remove>x</button>
<li data-testid=second>two <button data-is=two aria-label=Remove>x</button></ul>
<x-card id=card></x-card><p id=out></p>
<script>
card.attachShadow({mode: 'open'}).innerHTML = '<div class=inner><a href=# data-is=link>Read more</a></div>';
addEventListener('click', (event) => { event.preventDefault(); out.textContent = event.composedPath()[0].dataset.is });
</script>"""
FINDS = {
    'role=button[name="Save"]': "save",
    "role=button[name=/all$/]": "all",
    "text=save al": "all",
    "label=width": "width",
    'label="It\'s \\"high\\""': "height",
    "label=It's": "height",
    'testid=second >> role=button[name="Remove"]': "two",
    'role=button[name="Remove"] >> nth=0': "one",
    "li:has-text('two') button": "two",
    "xpath=//li[1]/button": "one",
    "#card .inner > a": "link",
    "x-card >> role=link": "link",
}


@pytest.mark.parametrize("name", ["chrome", "firefox", "safari"])
async def test_actions_and_conditions_find_the_same_element(name, request, chrome, tmp_path):
    request.getfixturevalue(name)
    actions = [
        action
        for selector, found in FINDS.items()
        for action in (
            {"type": "click", "selector": selector},
            {"type": "assert", "condition": f"text('#out') === '{found}'"},
            {"type": "assert", "condition": f"attribute({json.dumps(selector)}, 'data-is') === '{found}'"},
        )
    ]
    capture = {"var": "link", "from": "role=link"}
    playbook = {
        "playbook": {"steps": [{"actions": actions, "capture": capture}]},
        "assertions": {"output": {"var": "link", "equals": "Read more"}},
    }
    async with open_environment(open_folder(tmp_path), browser_config=BrowserConfig(name)) as environment:
        assert_passed(await Site(environment).play(playbook, APP))


@in_browser
async def test_each_row_of_the_outline_has_a_selector_that_finds_it(site):
    site.run(steps({"type": "reload"}), APP)
    tab = await site.environment.browser.new_tab(Viewport())
    await tab.goto(site.environment.base_url)
    await tab.loaded()
    rows = await outline_of(tab)
    found = [await tab.input.ask(row.selector, "(element) => element.dataset.is") for row in rows]
    await tab.close()
    assert list(filter(None, found)) == ["save", "all", "width", "height", "one", "two", "link"]
    selectors = {row.selector for row in rows}
    assert {'role=heading[name="Notes"]', "label=Width", 'role=button[name="Remove"] >> nth=1'} <= selectors


@in_browser
async def test_a_failure_shows_the_text_and_the_nearest_name(site, impatient):
    site.set(timeout_ms=1500)
    said = await site.survey(
        steps(
            includes={"type": "assert", "condition": "text('role=heading').includes('Tasks')"},
            contains={"type": "assert", "condition": "text('h1').contains('Tasks')"},
            near={"type": "click", "selector": 'role=button[name="Sav"]'},
        ),
        APP,
    )
    assert "text('role=heading') → \"Notes\"" in said["includes"] and "text('h1') → \"Notes\"" in said["contains"]
    assert 'on the page: role=button[name="Save"]' in said["near"]


@in_browser
async def test_a_mask_takes_any_selector(site):
    site.environment = replace(site.environment, updates_snapshots=True)
    look = steps({"type": "snapshot", "name": "page", "mask": "x-card >> role=link"})
    html = APP.replace("Read more</a>", "Read more</a><style>a {display: block}</style>")
    await site.play(look, html)
    site.environment = replace(site.environment, updates_snapshots=False)
    assert_passed(await site.play(look, html.replace("Read more", "Other words")))
    assert "does not match" in failure(await site.play(look, html.replace("Notes", "Tasks")))


@pytest.mark.parametrize(
    ("selector", "said"),
    [
        ("button[name=", "'[' is not closed"),
        ("div >", "a combinator"),
        ("a,,b", "a combinator"),
        ("#1st", "cannot start with a digit"),
        ("a:hovr", "Did you mean 'hover'"),
        ("a:contains('x')", ":has-text"),
        ("[data-n=1]", "Put quotes"),
        ("Save changes!", "put text= first"),
        ("rol=button", "Did you mean 'role'"),
        ("role=buton", "Did you mean 'button'"),
        ('role=button[nme="x"]', "Did you mean 'name'"),
        ('role=button[name="Save]', "not a closed"),
        ("li >> ", "is empty"),
        ("li >> nth=first", "takes a number"),
        ("xpath=//a[@href", "'[' is not closed"),
    ],
)
@pytest.mark.parametrize("where", ["action", "condition", "mask", "frame"])
def test_a_bad_selector_is_refused_with_its_line(tmp_path, selector, said, where):
    action = {
        "action": {"type": "click", "selector": selector},
        "condition": {"type": "assert", "condition": f"has_element({selector!r})"},
        "mask": {"type": "snapshot", "mask": [selector]},
        "frame": {"type": "click", "selector": "a", "frame": selector},
    }[where]
    with pytest.raises(InputError) as raised:
        book_in(tmp_path, steps(action))
    problem = raised.value.problem
    assert said in f"{problem.message} {problem.hint}" and problem.where.line > 3


@pytest.mark.parametrize(
    "selector",
    [
        *FINDS,
        *("a[href$='.pdf' i]", "li:nth-child(2n+1) > *", "svg|a", ".md\\:flex", "#\\31 st", ":is(a, b):not(.c)", "> a"),
        *("button:visible", '"Save"', "(//a)[2]", "a >> ..", "id=save", "data-testid=x", "a:right-of(:text('x'))"),
        *("role=heading[level=2][name='a' i]", "role=checkbox[checked]", "text=it's (new", "#é", "*css=li >> a"),
    ],
)
def test_a_sound_selector_is_not_refused(selector):
    check_selector(selector)


@given(st.text("ab#.:[]()=\"'\\>~, /1", max_size=12))
def test_checking_raises_nothing_but_its_own_error(selector):
    with suppress(BadSelector):
        check_selector(selector)


@given(st.text("ab>\"'\\/ ]", min_size=1, max_size=8))
@pytest.mark.parametrize("selector", ["#${v}", "text=${v}", 'label="${v}"', 'role=button[name="${v}"]', "testid=${v}"])
def test_a_variable_never_adds_a_part_to_a_selector(selector, value):
    (variables := Variables()).set("v", value)
    assert len(parts_of(variables.expand_selector(selector))) == 1
