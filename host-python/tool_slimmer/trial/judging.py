"""What became of one prompt, from the calls that the model made."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec

from ..rewriting.call import Call
from ..values import Json

#: Hermes has jsonschema only along with MCP.
CHECKS_SCHEMAS = find_spec("jsonschema") is not None


def outcome_of(calls: Sequence[Call], expected: Sequence[str], schemas: Mapping[str, Json]) -> str:
    if not expected:
        return "not_scored"
    wanted = [call for call in calls if call.name in expected and call.name in schemas]
    if any(_is_valid(call, schemas[call.name]) for call in wanted):
        return "hit"
    return "invalid_arguments" if wanted else "other_tool" if calls else "no_call"


def _is_valid(call: Call, schema: Json) -> bool:
    try:
        arguments = json.loads(call.text)
    except (ValueError, RecursionError):
        return False
    if not isinstance(arguments, dict):
        return False
    # A schema that cannot be applied is not the model's fault.
    with suppress(Exception):
        from jsonschema.validators import validator_for
        from referencing import Registry

        # With a registry of its own, it fetches no `$ref` from the network.
        return bool(validator_for(schema)(schema, registry=Registry()).is_valid(arguments))
    required = schema.get("required")
    return not isinstance(required, list) or all(str(name) in arguments for name in required)
