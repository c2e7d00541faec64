"""The component, as Python objects. Nothing here decides anything; `wit/api.wit` specifies each call."""

from .catalog import Catalog, excluded, note_failure, profile_applies, resolve_settings
from .engine import component_path
from .results import Explanation, ResolvedSettings, Selection, Summary, ToolInfo, ToolReport

__all__ = [
    "Catalog",
    "Explanation",
    "ResolvedSettings",
    "Selection",
    "Summary",
    "ToolInfo",
    "ToolReport",
    "component_path",
    "excluded",
    "note_failure",
    "profile_applies",
    "resolve_settings",
]
