"""Says what an edit of the settings has come to, from how they resolve after it."""

from __future__ import annotations

from dataclasses import dataclass

from ..values import Json

#: Why a tool is never sent.
_EXCLUDED = {
    "disabled_tools": "`disabled_tools` excludes it",
    "disabled_toolsets": "`disabled_toolsets` excludes its toolset",
    "disabled_servers": "its server is switched off",
    "include_mcp_tools": "`include_mcp_tools` is false",
    "include_native_tools": "`include_native_tools` is false",
}

#: Why a tool that has no pin of its own is still in every conversation.
_ALWAYS_SENT = {
    "always_include": "a pattern in `always_include` pins it",
    "ambient": "it is one of the `ambient_tools`",
    "core": "it is one of the agent's core tools",
    "usual": "most of your conversations use it",
    "common": "most people need it",
    "nothing_hidden": "these settings hide no tool",
}


@dataclass(frozen=True)
class Reach:
    """The known platforms whose settings an edit changes, and those that it leaves alone."""

    changed: list[str]
    spared: list[str]
    #: Whether it changes those of a platform that has no profile.
    is_general: bool

    @property
    def sentence(self) -> str:
        if self.is_general:
            but = f" but {_listed(self.spared)}" if self.spared else ""
            return f"The change applies to every platform{but}."
        if self.changed:
            return f"The change applies to {_listed(self.changed)} only."
        return "No platform's settings change."


def of_standing(tool: str, wanted: str, was_excluded: bool, after: Json, platform: str) -> tuple[str, bool]:
    """A sentence on where `tool` stands, and whether that is what was `wanted`."""
    standing, why = after["standing"], after["why"]
    if standing == "absent":
        return f"{tool} is not among the tools known on {platform}, so nothing changes for now.", False
    if standing == "excluded" and wanted == "excluded":
        return f"{tool} is excluded on {platform}.", True
    if standing == "excluded":
        return f"{tool} is still never sent on {platform}: {_EXCLUDED.get(why, why)}.", False
    freed = " no longer excluded, and is" if was_excluded else ""
    if standing == wanted == "pinned":
        return f"{tool} is{freed} pinned on {platform}, for new conversations.", True
    if why:
        return f"{tool} is{freed} still always sent on {platform}: {_ALWAYS_SENT.get(why, why)}.", False
    return f"{tool} is{freed} sent on {platform} when a message calls for it.", standing == wanted


def of_idleness(cause: str) -> str:
    return f"But {cause}, so the model still gets every tool, and `disabled_tools` stops no call."


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
