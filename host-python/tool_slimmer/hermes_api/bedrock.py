"""The second copy that newer Hermes keeps of a Bedrock response, from which it writes the history."""

from __future__ import annotations

import json
from typing import Any

from ..errors import describe
from .agent import warn_once


def mirror_calls(response: Any) -> None:
    """Give that copy the calls as they will run. Under `use_tool`, any result passes for our own answer."""
    try:
        for choice in getattr(response, "choices", None) or ():
            blocks = getattr(choice.message, "bedrock_content_blocks", None) or ()
            for copy in (block["toolUse"] for block in blocks if "toolUse" in block):
                call = next(call for call in choice.message.tool_calls if call.id == copy["toolUseId"])
                copy.update(name=call.function.name, input=json.loads(call.function.arguments))
    except Exception as error:
        warn_once(f"Hermes's history of Bedrock calls keeps the name use_tool: {describe(error)}")
