"""The names of tools: our own, and those in a list of any shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .values import members_of

FIND_TOOLS = "find_tools"
USE_TOOL = "use_tool"
FULL_TOOLS = "tool_slimmer_request_full_tools"
HYDRATE_TOOLS = "tool_slimmer_hydrate_tools"
BRIDGE_TOOLS = (FIND_TOOLS, USE_TOOL, FULL_TOOLS, HYDRATE_TOOLS)

_GROUP_KEYS = ("functionDeclarations", "function_declarations", "tools")


def definition_of(tool: object) -> dict[str, Any]:
    """The keys of a tool, with those of the definition that it may wrap."""
    outer = members_of(tool)
    inner = outer.get("function") or outer.get("toolSpec") or outer.get("custom")
    return {**outer, **members_of(inner)} if inner else outer


def name_in(tool: object) -> str | None:
    """The name of a tool in any format."""
    name = definition_of(tool).get("name")
    return name if isinstance(name, str) and name else None


def essence_of(tool: object) -> list[Any]:
    """The name, description and parameters of a tool in any format."""
    keys = definition_of(tool)
    schema = keys.get("parameters") or keys.get("input_schema") or keys.get("inputSchema")
    return [keys.get("name"), keys.get("description"), members_of(schema).get("json", schema)]


def names_of(tools: Sequence[Any]) -> list[str | None]:
    """The name of each tool, or `None` where it has none."""
    try:
        # The usual shapes, in a fraction of the time.
        return [(tool.get("function") or tool)["name"] for tool in tools]
    except (AttributeError, KeyError, TypeError):
        return [name_in(tool) for tool in tools]


def _group_in(entry: object) -> tuple[str, str] | None:
    """The key that holds a group's functions, and what opens their names."""
    members = members_of(entry)
    key = next((key for key in _GROUP_KEYS if isinstance(members.get(key), list)), None)
    if key == "tools":
        return (
            (key, f"{members.get('name')}".rstrip("_") + "__") if members.get("type") == "namespace" else None
        )
    return (key, "") if key else None


def functions_in(tools: Sequence[Any], opening: str = "") -> Iterator[tuple[str, Any, str]]:
    """Each named tool, in a group or not: its full name, itself, and what its namespace adds to that."""
    for tool in tools:
        if group := _group_in(tool):
            yield from functions_in(members_of(tool)[group[0]], group[1])
        elif name := name_in(tool):
            yield opening + name, tool, opening


def only(tools: Sequence[Any], stays: Callable[[str], bool], opening: str = "") -> list[Any]:
    """`tools` with the named ones that `stays` accepts, and every nameless entry."""
    left = []
    for tool in tools:
        if group := _group_in(tool):
            rest = dict(members_of(tool))
            if members := only(rest.pop(group[0]), stays, group[1]):
                left.append({**rest, group[0]: members})
            elif rest and not group[1]:
                left.append(rest)
        elif not (name := name_in(tool)) or stays(opening + name):
            left.append(tool)
    return left
