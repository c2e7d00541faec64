"""The list of Hermes's private parts that the plugin relies on, and where each may be.

`doctor` looks for every one, so that a move is named before it shows as a wrong state. The probe's process
loads this file on its own, so it imports nothing of ours.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

#: The place of an attribute of a live agent.
AGENT = "AIAgent"

PRICING = "agent.usage_pricing"


@dataclass(frozen=True)
class Part:
    """Names that Hermes has in one of `places`: a module, `AGENT`, or for a wording a pattern of files."""

    names: tuple[str, ...]
    places: tuple[str, ...]
    #: What stops working without them.
    serves: str
    #: A module that came with them. A Hermes without it is too old to have them, and is not at fault.
    came_with: str = ""


_SEARCH, _MIDDLEWARE = "tools.tool_search", "hermes_cli.middleware"
_MCP_CLIENT, _SESSION = "tools.mcp_tool", "hermes_cli.plugin_session"
_MCP_DISCOVERY = ("tools.mcp.discovery", "tools.mcp_tool_discovery", _MCP_CLIENT)
_MCP_LIFECYCLE = ("tools.mcp.lifecycle", "tools.mcp_tool_lifecycle", _MCP_CLIENT)
_SKILLS = "ranking skills by their whole text"
_HIDDEN = "slimming behind Hermes's tool search"

# A name is kept apart from its module, since some releases refuse a plugin whose source joins a moved one.
PARTS = (
    Part(("valid_tool_names", "enabled_toolsets", "disabled_toolsets"), (AGENT,), "reading an agent's tools"),
    Part(("_get_transport",), (AGENT,), _HIDDEN, _SEARCH),
    Part(("_parent_session_id",), (AGENT,), "a subagent's profile"),
    Part(("tool_gen_callback",), (AGENT,), "showing a hidden tool's name while streaming"),
    Part(("_session_db",), (AGENT,), "keeping the cache after /branch"),
    Part(('"_branched_from"',), ("hermes_cli/*.py",), "keeping the cache after /branch", _MIDDLEWARE),
    Part(("ephemeral_system_prompt",), (AGENT,), "the tools of preloaded skills"),
    Part(("preloaded. ",), ("agent/skill_*.py",), "the tools of preloaded skills"),
    Part(("_cached_system_prompt", "clarify_callback"), (AGENT,), "choosing the ambient tools"),
    Part(("<available_skills>",), ("agent/*.py",), "choosing the ambient tools"),
    Part(
        ("get_all_skills_dirs", "iter_skill_index_files", "parse_frontmatter"),
        ("agent.skill_utils",),
        _SKILLS,
    ),
    Part(("load_usage",), ("tools.skill_usage",), _SKILLS),
    Part(("._anthropic_client =",), ("*.py", "agent/*.py"), "adding a beta header for Anthropic"),
    Part(('"bg-review"',), ("*.py", "agent/*.py"), "keeping background reviews apart"),
    Part(
        ("_last_wire_aliases",), ("agent/transports/*.py",), "slimming on OpenAI and xAI", "tools.connectors"
    ),
    Part(("bedrock_content_blocks",), ("agent/bedrock_*.py",), "the history on Bedrock", "tools.connectors"),
    Part(("get_tool_definitions", "_last_resolved_tool_names"), ("model_tools",), "listing the tools"),
    Part(("_get_platform_tools",), ("hermes_cli.tools_config",), "listing the tools"),
    Part(("load_hermes_dotenv",), ("hermes_cli.env_loader",), "listing the tools that need a key"),
    Part(("resolve_runtime_provider",), ("hermes_cli.runtime_provider",), "eval --live"),
    Part(("normalize_model_for_provider",), ("hermes_cli.model_normalize",), "eval --live"),
    Part(("resolve_billing_route", "_lookup_official_docs_pricing"), (PRICING,), "showing money"),
    Part(("resolve_toolset",), ("toolsets",), "telling a chat with narrowed toolsets"),
    Part(("TOOLSETS",), ("toolsets",), "telling a server from a built-in toolset"),
    Part(("is_deferrable_tool_name",), (_SEARCH,), _HIDDEN, _SEARCH),
    Part(("call_llm",), ("agent.auxiliary_client",), "router mode"),
    Part(("classify_api_error",), ("agent.error_classifier",), "schemas for llama.cpp", _SEARCH),
    Part(
        ("is_moonshot_model", "sanitize_moonshot_tools"),
        ("agent.moonshot_schema",),
        "schemas for Moonshot",
        _SEARCH,
    ),
    Part(
        ("strip_pattern_and_format", "strip_slash_enum"),
        ("tools.schema_sanitizer",),
        "schemas for xAI and llama.cpp",
        _SEARCH,
    ),
    Part(("get_mcp_status",), _MCP_DISCOVERY, "the state of MCP servers"),
    Part(("discover_mcp_tools",), _MCP_DISCOVERY, "index rebuild --connect"),
    Part(("shutdown_mcp_servers",), _MCP_LIFECYCLE, "index rebuild --connect"),
    Part(
        ("refresh_agent_mcp_tools",),
        ("tools.mcp_tool_agent", _MCP_CLIENT),
        "/mcp on without a restart",
        _MIDDLEWARE,
    ),
    Part(
        ("get_active_subagent_parent",),
        ("agent.subagent_lifecycle",),
        "/mcp on without a restart",
        "hermes_cli.plugins_dispatch",
    ),
    Part(("policy_for_source", "policy_from_extra"), ("gateway.slash_access",), "commands on a gateway"),
    Part(("_gateway_runner_ref",), ("gateway/run.py",), "commands outside a gateway"),
    Part(("session_surface",), (_SESSION,), "commands in the terminal and the desktop app", _SESSION),
)

_PLACES = {name: part.places for part in PARTS for name in part.names}


def find(name: str) -> Any:
    """A listed function or constant, from the first module that has it; `None` if none does."""
    for module in _PLACES[name]:
        with suppress(ImportError, AttributeError):
            return getattr(import_module(module), name)
    return None


def has_module(name: str) -> bool:
    """Whether this Hermes has a module. Only the packages above it are imported."""
    try:
        return find_spec(name) is not None
    except ImportError:
        return False


def missing(agent: Any) -> dict[str, str]:
    """What each part serves that this Hermes should have and has not, by name."""
    return {
        name: part.serves
        for part in PARTS
        if not part.came_with or has_module(part.came_with)
        for name in part.names
        if not _is_there(name, part.places, agent)
    }


def _is_there(name: str, places: tuple[str, ...], agent: Any) -> bool:
    if places == (AGENT,):
        return hasattr(agent, name)
    if not places[0].endswith(".py"):
        return find(name) is not None
    return mentions(name, places)


def mentions(text: str, places: tuple[str, ...]) -> bool:
    """Whether `text` is in a source file of Hermes's that matches one of `places`."""
    root = Path(str(import_module("hermes_constants").__file__)).parent
    return any(text.encode() in path.read_bytes() for files in places for path in root.glob(files))
