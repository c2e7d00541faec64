"""Reads what Tool Slimmer did, from the requests that the provider received and from its files."""

from __future__ import annotations

import re
from typing import Any

from .files import read_json_lines
from .hermes import Hermes
from .install import find_install
from .replies import Call
from .request import Request

#: Built-in tools that later releases renamed, as the Hermes under test calls them.
CRONJOB = find_install().tool_name("cronjob", "cronjob_manage")
PROCESS = find_install().tool_name("process", "process_manage")
TODO = find_install().tool_name("todo", "todo_list")

_BATCHES = find_install().mentions("tools/tool_search.py", '"queries"')

PINS = ["patch", "read_file", "search_files", "terminal", "write_file"]
#: The pins and the ambient tools of a Hermes that has no skills, in its own order.
BARE_HEAD = ["clarify", "memory", *PINS]
#: The tools that a new user starts with. Only newer Hermes offers them without a key.
WEB = ["web_extract", "web_search"] if find_install().mentions("agent/web_*.py", "keyless_fallback") else []
HEAD = sorted(BARE_HEAD + WEB)
BRIDGE = ["find_tools", "use_tool", "tool_slimmer_request_full_tools"]

#: Config that keeps Hermes's own tool search from hiding MCP and plugin tools, and config that makes it.
NO_SEARCH = {"tools.tool_search.enabled": "off"}
SEARCH = {"tools.tool_search.enabled": "on"}


def schemas_in(text: str) -> dict[str, str]:
    """The cards that a message or a result delivers, by name."""
    blocks = "".join(re.findall(r"<tool_schemas>\n.*\n((?:(?!</tool_schemas>).*\n)*)", text))
    cards = re.findall(r'^(([\w.-]+)(?: - ".*)?(?:\n .*)*)$', blocks, re.MULTILINE)
    return {name: card for card, name in cards}


def readable(request: Request) -> set[str]:
    """The tools whose schemas the model can read, in the list or in the conversation."""
    return {*request.tool_names, *(name for item in request.messages for name in schemas_in(item.text))}


def decisions(hermes: Hermes) -> list[dict[str, Any]]:
    """The decision log."""
    return read_json_lines(hermes.home / "tool-slimmer" / "decisions.jsonl")


def use(name: str, arguments: Any) -> Call:
    """A call to `name` through the bridge."""
    return Call("use_tool", {"name": name, "arguments": arguments})


def hermes_search(query: str) -> Call:
    """A call to Hermes's own search, which takes a list in later releases."""
    return Call("tool_search", {"queries": [query]} if _BATCHES else {"query": query})


def hermes_describe(name: str) -> Call:
    """A call for a schema behind that search."""
    return Call("tool_describe", {"names": [name]} if _BATCHES else {"name": name})
