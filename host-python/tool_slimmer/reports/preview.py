"""What a browser needs in order to run the component as the agent does."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import InputError, ToolSlimmerError, describe
from ..hermes_api.discovery import can_bridge
from ..semantic import embedder_for
from ..storage.home import Home
from ..storage.state import snapshots
from ..values import Json
from .common import settings_of
from .learned import record
from .next_request import next_model, next_tools
from .platforms import idleness, in_force, known_platforms


def preview_inputs(home: Home, platform: str = "") -> Json:
    """The tools, settings and learning of `platform`, which defaults to that of the latest request."""
    platforms = known_platforms(home)
    platform = platform or platforms[0]
    # The preview may switch to any mode, and the others make no use of this one's tool.
    tools, settings = next_tools(home, platform, ask_hermes=False).under("two_pass"), in_force(home, platform)
    return {
        "platform": platform,
        "platforms": sorted({platform, *platforms}),
        "catalog": {**tools.document, "conventions": {"no_bridge": not can_bridge()}},
        "settings": settings,
        "idle": idleness(home, settings),
        "learned": record(home),
        "request": {**tools.facts, **next_model(home, platform)},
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
