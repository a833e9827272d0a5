"""A step's actions as a recording keeps them, so that they can be performed again where its tape cannot be followed."""

import json
from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Discriminator, ValidationError

from probar_tui.actions.base import Action
from probar_tui.actions.page import Navigate
from probar_tui.actions.registry import AnyAction
from probar_tui.actions.variables import Variables
from probar_tui.browser.failure import PageFailure
from probar_tui.config.validation import adapter
from probar_tui.core.variables import REFERENCE

_ANY_ACTION = Annotated[AnyAction, Discriminator("type")]


def stored(action: Action, variables: Variables, functions: Mapping[str, str]) -> dict[str, Any] | None:
    """`None` for one that is not to be performed again."""
    keys = {"type": action.type, **action.parameters()}
    if action.type == "download" and "selector" in keys:
        keys = {key: keys[key] for key in ("selector", "frame", "window") if key in keys} | {"type": "click"}
    elif not action.is_repeatable:
        return None
    text = json.dumps(keys)
    names = REFERENCE.findall(text + "".join(functions.values()))
    variables.refer_to(names)
    return {
        "action": json.loads(text),
        "variables": {name: variables.values[name] for name in names if name in variables.values},
    }


def revived(kept: Mapping[str, Any], variables: Variables) -> Action:
    """Sets the variables that it uses, too."""
    try:
        action: Action = adapter(_ANY_ACTION).validate_python(kept["action"])
        for name, value in kept["variables"].items():
            variables.set(name, value)
    except (ValidationError, KeyError, AttributeError) as error:
        raise PageFailure("The recording has an action that this probar does not know.") from error
    if not action.is_repeatable or not set(REFERENCE.findall(json.dumps(kept["action"]))) <= variables.values.keys():
        raise PageFailure(f"The recording's '{action.type}' cannot be performed in a replay.")
    if isinstance(action, Navigate) and urlsplit(variables.expand_url(action.url)).scheme not in ("", "http", "https"):
        raise PageFailure("The recording opens something other than a web page, which a replay does not do.")
    return action


def is_beyond_the_tape(action: Action) -> bool:
    return bool(action.frame) or action.window != "main"
