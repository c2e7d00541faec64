"""Runs conformance cases on the Python binding."""

import json
import struct
from dataclasses import astuple

from tool_slimmer import InputError, resolve_settings
from tool_slimmer.binding import Catalog


def bits(score):
    return struct.unpack("<I", struct.pack("<f", score))[0]


class Host:
    def run(self, function, *arguments):
        try:
            return self._call(function, *arguments)
        except InputError as error:
            return {"error": type(error).__name__, "message": str(error)}

    def _call(self, function, *arguments):
        if function == "index":
            self.catalog = Catalog(*arguments)
            return list(astuple(self.catalog.summary))
        if function == "resolve-settings":
            return list(astuple(resolve_settings(json.loads(arguments[0]), arguments[1])))
        result = getattr(self.catalog, function.replace("-", "_"))(*arguments)
        match function:
            case "select":
                return list(astuple(result))
            case "explain":
                tools = [report(tool) for tool in result.tools]
                return [[result.names, result.reason], tools, result.tokens_before, result.tokens_after]
            case "plan":
                return list(result)
            case "tools":
                return [list(astuple(tool)) for tool in result]
        return result


def report(tool):
    parts = [[label, bits(value)] for label, value in tool.parts.items()]
    return [
        tool.name,
        tool.toolset,
        tool.verdict,
        tool.why,
        bits(tool.score),
        parts,
        tool.matches,
        tool.tokens,
    ]
