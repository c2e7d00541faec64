"""What Hermes's files say of its skills beyond the index, which cuts each description to 60 characters."""

from __future__ import annotations

import re
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..values import Json, members_of
from .agent import calling_agent

_HEADING = re.compile(r"^#{1,3} +(.+)", re.MULTILINE)
_NEW_SECONDS = 14 * 24 * 3600
_LONGEST = 2_048


def index() -> str:
    """The calling agent's index of skills, as Hermes wrote it."""
    prompt = str(getattr(calling_agent(), "_cached_system_prompt", None))
    before, end, _ = prompt.partition("</available_skills>")
    return "".join(before.rpartition("<available_skills>")[1:]) + end if end else ""


def details() -> list[Json]:
    """Each skill of the calling agent, as the component's `skill_details` has it.

    It never raises: a skill that cannot be read is ranked by its line in the index.
    """
    with suppress(Exception):
        from agent.skill_utils import get_all_skills_dirs

        return _read(tuple(get_all_skills_dirs()), hash(index()))
    return []


@lru_cache(maxsize=4)
def _read(folders: tuple[Path, ...], _index: int) -> list[Json]:
    """The files are read again only when Hermes's index has changed."""
    from agent.skill_utils import iter_skill_index_files

    usage: Json = {}
    skills = []
    with suppress(Exception):
        from tools.skill_usage import load_usage

        usage = members_of(load_usage())
    # Of two skills with one name, the component takes the later, and Hermes the earlier.
    for file in (file for folder in reversed(folders) for file in iter_skill_index_files(folder, "SKILL.md")):
        with suppress(Exception):
            skills.append(_skill(file, usage))
    return skills


def _skill(file: Path, usage: Json) -> Json:
    from agent.skill_utils import parse_frontmatter

    front, body = parse_frontmatter(file.read_text("utf-8-sig", "replace"))
    name = _text(front.get("name") or file.parent.name)
    tags = members_of(members_of(front.get("metadata")).get("hermes")).get("tags") or front.get("tags")
    counts = members_of(usage.get(name))
    return {
        "name": name,
        "description": _text(front.get("description")),
        "keywords": _text(". ".join([str(tags or ""), *_HEADING.findall(body)[:40]])),
        "is_used": bool(counts.get("use_count") or counts.get("view_count")),
        "is_new": time.time() - file.stat().st_mtime < _NEW_SECONDS,
    }


def _text(value: object) -> str:
    """Bounded, and without the lone surrogates that an escape in YAML can make."""
    return str(value or "").strip()[:_LONGEST].encode(errors="replace").decode()
