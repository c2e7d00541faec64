"""A tool call, and how it is put inside a call to a bridge tool and taken out again."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any, NamedTuple

from ..binding.documents import dumps

FIND_TOOLS = "find_tools"
USE_TOOL = "use_tool"
FULL_TOOLS = "tool_slimmer_request_full_tools"
HYDRATE_TOOLS = "tool_slimmer_hydrate_tools"
BRIDGE_TOOLS = (FIND_TOOLS, USE_TOOL, FULL_TOOLS, HYDRATE_TOOLS)


class Call(NamedTuple):
    """`arguments` is JSON text or an object, as the wire format has it. Every method keeps that form."""

    id: str
    name: str
    arguments: Any

    @property
    def text(self) -> str:
        """The arguments as JSON text."""
        return self.arguments if isinstance(self.arguments, str) else dumps(self.arguments)

    def filed(self, earlier: Counter[str]) -> str:
        """What a record files this call under, counting it among the `earlier` ones. Some ids repeat."""
        earlier[key := f"{self.id} {self.name}"] += 1
        return key if earlier[key] == 1 else f"{key} {earlier[key]}"

    def parsed(self) -> dict[str, Any]:
        """The arguments as an object; an empty one if they are not valid."""
        return _object(self.arguments) or {}

    def changed(self, name: str, text: str) -> Call:
        """This call with another name and the arguments in `text`."""
        return Call(self.id, name, text if isinstance(self.arguments, str) else json.loads(text))

    def inside(self, bridge: str, *, as_text: bool = False) -> Call:
        """A call to `bridge` with `{name, arguments}` of this one."""
        if not isinstance(self.arguments, str):
            return Call(
                self.id, bridge, {"name": self.name, "arguments": self.text if as_text else self.arguments}
            )
        arguments = dumps(self.text) if as_text else self.text.strip() or "{}"
        return Call(self.id, bridge, f'{{"name":{dumps(self.name)},"arguments":{arguments}}}')

    def inner(self) -> Call | None:
        """The call that this one carries as `{name, arguments}`, if it does."""
        outer = self.parsed()
        name, arguments = outer.get("name"), _object(outer.get("arguments") or {})
        if not isinstance(name, str) or arguments is None:
            return None
        return Call(self.id, name, dumps(arguments) if isinstance(self.arguments, str) else arguments)

    def as_made(self, made: str | None) -> Call:
        """This call from a host's history, in the form that the model `made` it."""
        if made is None:
            return self
        return (
            (self.inner() or self)
            if made == "direct"
            else self.inside(USE_TOOL, as_text=made == "bridged_text")
        )


def _object(value: object) -> dict[str, Any] | None:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None
