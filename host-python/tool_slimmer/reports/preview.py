"""What a browser needs in order to run the component as the agent does."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import InputError, ToolSlimmerError, describe
from ..hermes_api.discovery import can_bridge
from ..live import servers
from ..semantic import embedder_for
from ..storage.home import Home
from ..storage.state import snapshots
from ..values import Json
from .common import settings_of
from .decisions import read_events
from .index import find_tools
from .learned import record
from .platforms import idleness, in_force, known_platforms

_FORMATS = {"anthropic_messages": "anthropic", "codex_responses": "responses", "bedrock_converse": "bedrock"}


def preview_inputs(home: Home, platform: str = "") -> Json:
    """The tools, settings and learning of `platform`, which defaults to that of the latest request."""
    platforms = known_platforms(home)
    platform = platform or platforms[0]
    contexts = (event.context for event in reversed(read_events(home, 200)))
    latest: Json = next((context for context in contexts if context.get("platform") == platform), {})
    # The preview may switch to any mode, and the others make no use of this one's tool.
    tools, settings = find_tools(home, platform, ask_hermes=False).under("two_pass"), in_force(home, platform)
    request = {**tools.facts, "format": _FORMATS.get(str(latest.get("api_mode")), "chat")}
    request["model"] = str(latest.get("model") or "")
    if request.get("servers"):
        request["servers"] = {**request["servers"], **servers.as_event(servers.list_servers(home, platform))}
    if latest.get("provider") == "anthropic":
        request["endpoint"] = {"url": "", "model": str(latest.get("model")), "betas": []}
    return {
        "platform": platform,
        "platforms": sorted({platform, *platforms}),
        "catalog": {**tools.document, "conventions": {"no_bridge": not can_bridge()}},
        "settings": settings,
        "idle": idleness(home, settings),
        "learned": record(home),
        "request": request,
        "has_skills": snapshots.skills_path(home, platform).exists(),
    }


def vectors(home: Home, texts: Sequence[str], platform: str = "", *, of_tools: bool = False) -> Json:
    """The vectors of a message's passages by text, or those of a catalog's end to end.

    Only the latter are cached on disk, since nothing of a message may be.
    """
    embedder = embedder_for({**settings_of(home, platform), "mode": "semantic"})
    assert embedder is not None
    try:
        return {"packed": embedder.packed(texts)} if of_tools else {"vectors": embedder.vectors(texts)}
    except ToolSlimmerError:
        raise
    except Exception as error:
        raise InputError(
            f"no vectors could be made ({describe(error)}); check the semantic settings"
        ) from error
