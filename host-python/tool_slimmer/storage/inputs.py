"""Reads the files of tools and of prompts that users give: YAML, JSON or JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from ..binding.documents import dumps, encode
from ..errors import InputError
from ..hermes_api import HERMES_BRIDGE
from ..rewriting.situation import LASTING_FACTS
from ..tool_lists import FIND_TOOLS, HYDRATE_TOOLS, functions_in, name_in, names_of
from .config import canonical
from .config.changes import names_in
from .text import fix_for, parse_yaml_stream, read_text, yaml_reader

_GEMINI_LISTS = ("functiondeclarations", "function_declarations")
_TOOL_LISTS = ("schemas", "tools", "functions", "documents", *_GEMINI_LISTS)
_TOOL_KEYS = ("name", "description", "toolset", "parameters", "input_schema", "function", "type")
_TEXT_KEYS = ("text", "prompt", "query", "message")
_EXPECTED_KEYS = ("expected_any", "expected", "expected_tools")
#: How a reply begins that was saved as server-sent events.
_EVENTS = re.compile(r"\s*(?:(?:event|id|retry|):.*\s+)*data:\s*\{")
_SPACE = re.compile(r"[\s\ufeff\x1a]*")


@dataclass(frozen=True)
class Tools:
    """A list of tool definitions, and where it is from."""

    schemas: list[Any] = field(default_factory=list)
    #: The toolsets of the tools that state none.
    toolsets: dict[str, Any] = field(default_factory=dict)
    source: str = "none"
    #: The `LASTING_FACTS` of the requests that Hermes makes with them, where those are known.
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def document(self) -> dict[str, Any]:
        """As the component takes it."""
        return {"tools": self.schemas, "toolsets": self.toolsets}

    @property
    def toolset_map(self) -> dict[str, str | None]:
        """Each tool's toolset, by its name."""
        named = ((name, tool) for name, tool, _ in functions_in(self.schemas))
        return {name: self.toolsets.get(name) or tool.get("toolset") for name, tool in named}

    @property
    def behind_search(self) -> list[Any]:
        """Those that Hermes keeps behind its own search."""
        start = self.facts.get("deferred_from") if self.facts.get("baseline_bytes") else None
        return self.schemas[start:] if isinstance(start, int) else []

    def searched_like(self, other: Tools, toolsets: Collection[str]) -> Tools:
        """With Hermes's search as it is for `other`. If it is active, it hides these `toolsets` too."""
        behind = set(names_of(other.behind_search))
        behind.update(name for name, toolset in self.toolset_map.items() if behind and toolset in toolsets)
        listed = [tool for tool in self.schemas if name_in(tool) not in behind]
        hidden = [tool for tool in self.schemas if name_in(tool) in behind]
        facts = {**self.facts, "deferred_from": len(listed), "baseline_bytes": None}
        if behind:
            listed_there = other.schemas[: other.facts["deferred_from"]]
            growth = len(encode(dumps(listed))) - len(encode(dumps(listed_there)))
            facts["baseline_bytes"] = other.facts["baseline_bytes"] + growth
        return replace(self, schemas=listed + hidden, facts=facts)

    def under(self, mode: str) -> Tools:
        """For a forecast of `mode`. Hermes has the tool that two-pass mode needs only in that mode."""
        names = names_of(self.schemas)
        lacks = mode == "two_pass" and FIND_TOOLS in names and HYDRATE_TOOLS not in names
        schemas = [*self.schemas, {"name": HYDRATE_TOOLS}] if lacks else self.schemas
        facts = {**self.facts, "own_search": HERMES_BRIDGE} if self.behind_search else self.facts
        return replace(self, schemas=schemas, facts=facts)


@dataclass(frozen=True)
class Prompt:
    """A message, and the tools of which any one would do. Without those it is not scored."""

    name: str
    text: str
    expected_any: list[str]
    history: list[Any]


def read_tools(path: Path) -> Tools:
    """A list of tools, `{tools}`, `{schemas}`, pages of MCP's `tools/list`, an index or a snapshot."""
    text = read_text(path)
    if _EVENTS.match(text):
        # The other lines are blanked, so that each keeps its number.
        text = re.sub(r"(?m)^(?:data:|.*)", "", text)
    return tools_in(_documents(text, path), "file", _Places(str(path), text))


def tools_in(documents: list[Any], source: str, places: _Places | None = None) -> Tools:
    """The tools in parsed `documents`. Raises unless there is at least one, and each has a name."""
    places = places or _Places("the tools given", "")
    schemas: list[Any] = []
    toolsets: dict[str, Any] = {}
    facts: dict[str, Any] = {}
    lack = "no tools are there"
    for document in documents:
        if isinstance(document, dict):
            if "jsonrpc" in document and isinstance(error := document.get("error"), dict):
                lack = f"the server answered with an error ({error.get('message')})"
            if "jsonrpc" in document and not _value(document.get("result"), ("tools",)):
                continue  # Another message of a captured MCP session.
            document = document.get("result", document.get("toolConfig", document))
        if isinstance(document, dict) and isinstance(document.get("toolsets"), dict):
            toolsets.update({name: to for name, to in document["toolsets"].items() if isinstance(to, str)})
        if isinstance(document, dict) and isinstance(document.get("facts"), dict):
            facts = {key: value for key, value in document["facts"].items() if key in LASTING_FACTS}
        for item in (
            each for entry in _items(document, _TOOL_LISTS) for each in _items(entry, _GEMINI_LISTS)
        ):
            tool = _tool(item)
            if not isinstance(tool, dict) or not (
                name_in(tool) or tool.get("type", "function") != "function"
            ):
                raise InputError(
                    f"{places.of(item)}: tool number {len(schemas) + 1} has no name; give a list of tools, "
                    "each with name, description and parameters"
                )
            schemas.append(tool)
    if not any(map(name_in, schemas)):
        raise InputError(f"{places.of(None)}: {lack}; give a list of tools, or {{tools: [...]}}")
    return Tools(schemas, toolsets, source, facts)


def read_prompts(path: Path) -> list[Prompt]:
    """A list of prompts or `{prompts}`. Each is `{name, text, expected_any, history}`, or only its text."""
    text = read_text(path)
    places, prompts = _Places(str(path), text), list[Prompt]()
    documents = _documents(text, path, as_text=True)
    for document in documents:
        # YAML reads a file of plain lines as one long string, which would pass for a single prompt.
        listed = _value(document, ("prompts",)) or document
        if len(documents) == 1 and not isinstance(listed, dict | list):
            break
        for item in _items(document, ("prompts",)):
            entry, number = item if isinstance(item, dict) else {"text": item}, len(prompts) + 1
            message, history = _value(entry, _TEXT_KEYS), _value(entry, ("history",)) or []
            expected = _value(entry, _EXPECTED_KEYS)
            if isinstance(message, dict | list | None):
                raise InputError(f"{places.of(item)}: prompt number {number} has no text; add `text: ...`")
            if not isinstance(history, list) or not all(isinstance(earlier, dict) for earlier in history):
                raise InputError(f"{places.of(item)}: history must be a list of {{role, content, tools}}")
            if isinstance(expected, dict):
                raise InputError(f"{places.of(item)}: expected_any must be a list of tool names")
            expected = [name for name in names_in(expected) if name not in ("null", "~")]
            name = str(_value(entry, ("name", "id")) or f"prompt_{number}").strip()
            prompts.append(Prompt(name, str(message), expected, history))
    if not prompts:
        raise InputError(
            f"{places.of(None)}: no prompts are there; give a list of {{name, text, expected_any}}"
        )
    return prompts


def _documents(text: str, path: Path, *, as_text: bool = False) -> list[Any]:
    """JSON values one after another, which covers JSON Lines; else YAML, which also takes lax JSON."""
    decoder, documents = json.JSONDecoder(strict=False), []
    at = _skip(text, 0)
    looks_like_json = text.startswith(("{", "[", "//", "/*"), at)
    try:
        while at < len(text):
            document, end = decoder.raw_decode(text, at)
            documents.append(document)
            at = _skip(text, end)
        return documents
    except RecursionError as error:
        raise InputError(f"{path}, line 1: the file is nested too deeply; flatten its schemas") from error
    except json.JSONDecodeError as error:
        fix = fix_for(text, error.lineno - 1)
        fault = InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}); {fix}")
    except ValueError as error:
        line = text.count("\n", 0, at) + 1
        raise InputError(f"{path}, line {line}: a number from there on is too long; quote it") from error
    # YAML would read a comment of JSON's as part of the next key, and lose that key in silence.
    if looks_like_json and re.search(r"(?m)(^|[\s,{\[])(//|/\*)", text):
        raise fault
    try:
        return [document for document in parse_yaml_stream(text, path, as_text=as_text) if document]
    except InputError:
        if looks_like_json:
            raise fault from None
        raise


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _value(mapping: object, keys: tuple[str, ...]) -> Any:
    """The value of the first of `keys` that `mapping` sets, in any spelling."""
    spelt = {canonical(key): value for key, value in mapping.items()} if isinstance(mapping, dict) else {}
    return next((spelt[key] for key in keys if spelt.get(key) is not None), None)


def _items(document: Any, keys: tuple[str, ...]) -> list[Any]:
    if isinstance(document, dict) and any(canonical(key) in keys for key in document):
        document = _value(document, keys) or []
        if isinstance(document, dict) and all(isinstance(item, dict) for item in document.values()):
            document = [{"name": name, **item} for name, item in document.items()]
    return [
        item for item in (document if isinstance(document, list) else [document]) if item not in (None, "")
    ]


def _tool(item: Any) -> Any:
    if not isinstance(item, dict):
        return item
    tool = {canonical(key) if canonical(key) in _TOOL_KEYS else key: value for key, value in item.items()}
    if isinstance(tool.get("name"), str):
        tool["name"] = tool["name"].strip()
    if "text" in tool and "tokens" in tool:
        # An index written by hermes-tool-slimmer keeps only the text that it ranked.
        return {"name": tool.get("name"), "toolset": tool.get("toolset"), "description": tool["text"]}
    return tool


@dataclass(frozen=True)
class _Places:
    """Finds the line of a faulty item. Only an error needs it, so the file is parsed again then."""

    name: str
    text: str

    def of(self, item: Any) -> str:
        return f"{self.name}, line {self._line(item)}" if self.text else self.name

    def _line(self, item: Any) -> int:
        from ruamel.yaml.error import YAMLError
        from ruamel.yaml.nodes import MappingNode, SequenceNode

        for number, line in enumerate(self.text.split("\n"), 1):
            try:
                if item is not None and json.loads(line) == item:
                    return number
            except (ValueError, RecursionError):
                continue
        for compiled, as_text in product((True, False), (False, True)):
            try:
                yaml = yaml_reader(self.text, as_text=as_text, compiled=compiled)
                nodes = list(yaml.compose_all(self.text))
                # The list is the document, or within two levels of it.
                for _ in range(3):
                    for node in (n for each in nodes if isinstance(each, SequenceNode) for n in each.value):
                        if yaml.constructor.construct_document(node) == item:
                            return int(node.start_mark.line) + 1
                    nodes = [v for n in nodes if isinstance(n, MappingNode) for _, v in n.value]
            except (YAMLError, ValueError, RecursionError):
                continue
        return 1
