"""The exclusions, for when the component cannot say what they are. A property test keeps the two equal."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ..tool_lists import BRIDGE_TOOLS
from ..values import Json, as_boolean, members_of, read_object

#: The component's defaults for the settings that a fallback obeys. A test keeps the two equal.
DEFAULTS: Json = {
    "enabled": True,
    "dry_run": False,
    "fail_open": True,
    "log_decisions": True,
    "include_mcp_tools": True,
    "include_native_tools": True,
    "always_include": ["terminal", "read_file", "write_file", "patch", "search_files"],
    "disabled_tools": [],
    "disabled_toolsets": [],
    "disabled_servers": [],
    "max_chat_tools": None,
}

_PLATFORMS = dict.fromkeys(("chat", "console", "terminal", "tui"), "cli") | {
    "telegram_bot": "telegram",
    "slack_bot": "slack",
    "scheduled": "cron",
}

#: The newer names of the tools that Hermes has renamed.
_RENAMED = {
    "todo": "todo_list",
    "cronjob": "cronjob_manage",
    "process": "process_manage",
    "tour": "gui_tour",
    "tip": "show_tip",
}
_OTHER_NAMES = _RENAMED | {new: old for old, new in _RENAMED.items()}


@dataclass(frozen=True)
class Policy:
    """The keys of `DEFAULTS` as they apply on one platform."""

    settings: Json
    #: For each function in a namespace, its name there.
    own_names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, given: object, platform: str = "", remembered: str = "") -> Policy:
        """Each key of `given` by itself, so that a bad one spoils no other. An exclusion that cannot be read
        is taken from what was `remembered`, and so is everything if `given` is no mapping."""
        stored = read_object(remembered)
        last = {**DEFAULTS, **members_of(stored.get("settings"))}
        last["disabled_tools"] = list(_words([last["disabled_tools"], stored.get("excluded")]))
        if not isinstance(given, Mapping):
            return cls(last)
        settings = dict(DEFAULTS)
        for written, value in _layers(given, platform):
            key = _canonical(written).replace("always_exclude", "disabled_tools")
            if key.startswith("disabled_") and key in settings:
                is_sound = value is None or isinstance(value, str | list)
                settings[key] = [*settings[key], *_words(value), *(() if is_sound else last[key])]
            elif key == "always_include":
                settings[key] = list(_words(value))
            elif isinstance(DEFAULTS.get(key), bool) and value is not None:
                switch = as_boolean(value)
                if key.startswith("include_"):
                    settings[key] = settings[key] and bool(switch)
                else:
                    settings[key] = DEFAULTS[key] if switch is None else switch
            elif key == "max_chat_tools" and str(value).isdecimal():
                settings[key] = int(str(value))
        return cls(settings)

    @property
    def applies(self) -> bool:
        """Whether requests may be changed at all."""
        return bool(self.settings["enabled"] and not self.settings["dry_run"])

    @property
    def excludes(self) -> bool:
        """Whether any exclusion is set."""
        return any(
            self.settings[key] != DEFAULTS[key]
            for key in DEFAULTS
            if key.startswith(("disabled_", "include_"))
        )

    def excluded(self, toolsets: Mapping[str, str | None]) -> set[str]:
        """The forbidden ones among all the tools that there are, given with their `toolsets`."""
        found = self.named("disabled_tools", toolsets)
        for name, stated in toolsets.items():
            toolset = _toolset(name, stated)
            is_mcp = bool(re.match("mcp($|_tools$|[-:])", toolset)) or name.startswith("mcp_")
            is_mcp &= toolset != "tool-slimmer"
            sources = [toolset, re.sub("^mcp[-:]|(?<=^browser)-use$", "", toolset)]
            if not toolset and is_mcp:
                sources = [name[4:end] for end in range(4, len(name)) if name[end] == "_"]
            entries = self.settings["disabled_toolsets"] + self.settings["disabled_servers"] * is_mcp
            is_included = self.settings["include_mcp_tools" if is_mcp else "include_native_tools"]
            is_bridge = _is_bridge(name, toolset)
            # Some agents show a tool's server only as the beginning of its name.
            openings = () if stated or name.startswith("mcp_") else self.settings["disabled_servers"]
            is_opened = _normal(name).startswith(tuple(f"{_normal(server)}_" for server in openings))
            if is_opened or _fits(entries, sources, is_bridge) or not (is_included or is_bridge):
                found.add(name)
        return found

    def named(self, key: str, toolsets: Mapping[str, str | None]) -> set[str]:
        """The tools that the list `key` names."""
        full_names, found = set(map(_normal, toolsets)), set()
        for name, stated in toolsets.items() if self.settings[key] else ():
            toolset = _toolset(name, stated)
            others = (self.own_names.get(name) or _short_name(name, toolset), _OTHER_NAMES.get(name, ""))
            spellings = [name, *(other for other in others if _normal(other) not in full_names)]
            if _fits(self.settings[key], spellings, _is_bridge(name, toolset)):
                found.add(name)
        return found


def _layers(given: Mapping[object, object], platform: str) -> Iterator[tuple[object, object]]:
    yield from given.items()
    profiles = [
        each
        for key, value in given.items()
        if _canonical(key) == "profiles"
        for each in members_of(value).items()
    ]
    for wanted in dict.fromkeys(("default", *map(_platform, platform.split("/")))):
        for name, profile in profiles:
            yield from members_of(profile).items() if _platform(name) == wanted else ()


def _canonical(word: object) -> str:
    return re.sub("[- ]", "_", str(word).strip().lower())


def _platform(written: object) -> str:
    return _PLATFORMS.get(name := _canonical(written), name)


def _words(value: object) -> Iterator[str]:
    """Every name in a list, however it is misshapen."""
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _words(item)
    elif value is not None:
        yield from filter(None, map(str.strip, str(value).split(",")))


def _normal(text: str) -> str:
    return "_".join(re.findall("[a-z0-9*\x80-\U0010ffff]+", text.lower()))


def _fits(entries: list[str], spellings: list[str], is_bridge: bool) -> bool:
    normal = list(filter(None, map(_normal, spellings))) if entries else []
    patterns = (_normal(entry) for entry in entries if not (is_bridge and "*" in entry))
    return any(fnmatchcase(spelling, pattern) for pattern in patterns for spelling in normal)


def _toolset(name: str, stated: str | None) -> str:
    server = re.match("mcp__(.*?)__", name)
    return stated or (f"mcp-{server[1]}" if server else "")


def _is_bridge(name: str, toolset: str) -> bool:
    return name in BRIDGE_TOOLS and (toolset == "tool-slimmer" or name.startswith("tool_slimmer_"))


def _short_name(name: str, toolset: str) -> str:
    source = re.sub(r"\W", "_", re.sub("^mcp[-:]", "", toolset))
    return re.sub(f"^mcp_+({source}_|.*?__|)", "", name)
