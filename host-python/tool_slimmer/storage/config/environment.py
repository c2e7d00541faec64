"""The variables of a Hermes profile, and a config with their values in place."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...values import Json
from ...variables import REFERENCE, expand
from .section import EXCLUSION_LISTS, KEYS, canonical

#: What we read of Hermes's own keys. The rest, where its secrets are, is never expanded.
_READ = re.compile(
    r"(tool_slimmer|toolsets|platform_toolsets|tools\.tool_search|agent\.(disabled_toolsets|tool_search)"
    r"|model\.(default|provider|context_length)|plugins\.(enabled|disabled|isolation)"
    r"|mcp_servers\..+\.(enabled|defer_loading))(\.|$)"
)
#: Settings that may hold a key. They are expanded only where they are used, so no report or file has it.
_LATE = ("base_url", "api_key_env")
_CREDENTIAL = re.compile(r"(?i)(key|token|secret|password)$")
_HARMLESS = re.compile(r"[a-z_*, ]*|.{0,8}")

MANAGED = "HERMES_MANAGED_DIR"


def managed_folder() -> Path:
    """Where an administrator keeps a `config.yaml` and a `.env` that beat those of every profile."""
    return Path(os.environ.get(MANAGED, "").strip() or "/etc/hermes")


def variables_of(root: Path) -> dict[str, str]:
    """The environment of a Hermes that starts in the profile at `root`. Its files beat the shell."""
    values = dict(os.environ)
    for folder in (root, managed_folder()):
        with suppress(OSError):
            content = (folder / ".env").read_bytes()
            from dotenv import dotenv_values

            text = content.decode(json.detect_encoding(content), "replace").replace("\0", "")
            written = dotenv_values(stream=io.StringIO(text, newline=None))
            values.update({name: value for name, value in written.items() if value is not None})
    return values


def export(section: object, root: Path) -> None:
    """Give this process what Hermes's would have for the endpoints in our `section`: their URLs and keys."""
    for key, value in section.items() if isinstance(section, dict) else ():
        if canonical(key) in _LATE and isinstance(value, str):
            values = variables_of(root)
            names = (*REFERENCE.findall(value), expand(value, values))
            os.environ.update({name: values[name] for name in names if name in values})
        elif value is not section:
            export(value, root)


def usable(root: Path) -> dict[str, str]:
    """Those that a setting may show. No tool, mode or number looks like a credential."""
    values = variables_of(root).items()
    return {name: text for name, text in values if not _CREDENTIAL.search(name) or _HARMLESS.fullmatch(text)}


def with_values(config: Json, values: Mapping[str, str]) -> Json:
    """A copy of `config` in which what we read is expanded."""

    def visit(value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {key: visit(item, (*path, canonical(key))) for key, item in value.items()}
        if isinstance(value, list):
            items = [visit(item, path) for item in value]
            if path[-1] in (*EXCLUSION_LISTS, "always_include"):
                return [name for pair in zip(value, items, strict=True) for name in _names(*pair)]
            return items
        if not isinstance(value, str) or path[-1] in _LATE:
            return value
        is_read = path[0] in KEYS or _READ.match(".".join(path))
        return expand(value, values) if is_read else value

    return dict(visit(config, ()))


def _names(written: Any, read: Any) -> list[Any]:
    """One variable may hold several names, or none."""
    if not isinstance(read, str) or read == written:
        return [read]
    return [name for part in read.split(",") if (name := part.strip())]
