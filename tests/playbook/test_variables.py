import asyncio
import json
import re
from urllib.parse import quote, quote_plus

import pytest

from probar_tui.actions.variables import Variables
from probar_tui.browser.failure import PageFailure
from probar_tui.core.variables import MASK, looks_secret
from probar_tui.runner.deadline import Deadline


def holding(**values):
    variables = Variables()
    for name, value in values.items():
        variables.set(name, value)
    return variables


def test_which_names_look_secret():
    assert all(map(looks_secret, ["API_KEY", "apiKey", "db_password", "Authorization", "pin", "MYSQL_PWD", "x-auth"]))
    assert not any(map(looks_secret, ["keyboard", "author", "passed", "spinner", "PWD", "title"]))


def test_a_secret_is_masked_however_it_is_written():
    secret = "a/b \"c\" 'd'+\\é"
    variables = holding(token=secret)
    spellings = [secret, json.dumps(secret, ensure_ascii=False), repr(secret), quote(secret), quote_plus(secret)]
    for written in (*spellings, re.escape(secret), variables.expand_selector("#${token}")):
        assert variables.mask(written).strip("\"'#") == MASK


def test_a_secret_inside_a_reply_is_masked_elsewhere_too():
    variables = holding(reply={"user": "alice", "auth": {"jwt": ["abcdef"]}, "private": True})
    assert variables.mask("alice abcdef true") == f"alice {MASK} true"


def test_shown_values_are_cut_and_masked():
    shown = holding(pin="12", long="x" * 80, lines="a\nb\x1b", token="s3cret", url="?t=s3cret").shown()
    assert shown == {"pin": MASK, "long": "x" * 49 + "…", "lines": "a↵b\ufffd", "token": MASK, "url": f"?t={MASK}"}


def test_a_captured_variable_hides_the_environments(monkeypatch):
    monkeypatch.setenv("base", "http://localhost:1/x")
    monkeypatch.setenv("name", "outer")
    variables = holding(name="a b&${base}", count=2)
    assert variables.expand_url("${base}?q=${name}") == "http://localhost:1/x?q=a%20b%26%24%7Bbase%7D"
    assert variables.expand_data({"n": ["${count}", "${count}!"]}) == {"n": [2, "2!"]}
    with pytest.raises(PageFailure, match="is not set") as raised:
        variables.expand("${cuont}")
    assert raised.value.hint == "Did you mean 'count'?"


async def test_every_limit_stands_still_in_a_pause():
    deadline, reached = Deadline(), []
    with pytest.raises(TimeoutError), deadline.paused():
        async with asyncio.timeout(0.05), deadline.running(1), deadline.within(0.001):
            try:
                await asyncio.Event().wait()
            finally:
                reached.append(deadline.spent_s)
    assert reached == [0]
    with pytest.raises(TimeoutError):
        async with deadline.running(1):
            await asyncio.Event().wait()


async def test_a_failure_between_steps_fails_the_next_one_only():
    deadline = Deadline()
    deadline.fail(PageFailure("first"))
    deadline.fail(PageFailure("second"))
    with pytest.raises(PageFailure, match="first"):
        async with deadline.running(60_000):
            pytest.fail("the step ran")
    async with deadline.running(60_000):
        pass
