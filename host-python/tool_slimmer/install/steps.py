"""Setup and its undoing are lists of steps, so that a dry run and a real one cannot differ."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, ToolSlimmerError
from ..storage.config import read_config
from ..storage.config.changes import is_enabled
from ..storage.home import Home


@dataclass(frozen=True)
class Step:
    """One thing to do, as an imperative. Without an `action`, it is a note of what is left to the user."""

    text: str
    action: Callable[[], object] | None = None
    needs_consent: bool = False


Plan = Iterable[Step]


def perform(plan: Plan, consent: Callable[[str], bool], dry_run: bool) -> list[dict[str, Any]]:
    """Take the steps in turn. Each ends `done`, `planned`, `declined`, `left` or `failed`."""
    results = []
    for step in plan:
        status, cause = "done", None
        if step.action is None:
            status = "left"
        elif dry_run:
            status = "planned"
        elif step.needs_consent and not consent(f"{step.text}?"):
            status = "declined"
        else:
            try:
                step.action()
            except (ToolSlimmerError, OSError) as error:
                status, cause = "failed", str(error)
        results.append({"step": step.text, "status": status, "error": cause})
    return results


def _other_profiles(home: Home) -> dict[str, bool]:
    found = {}
    for name, root in home.profiles().items():
        with suppress(InputError):
            if root != home.root:
                found[name] = is_enabled(read_config(root / "config.yaml"))
    return found


def profiles_with_plugin(home: Home) -> list[str]:
    """The other Hermes profiles that enable the plugin."""
    return [name for name, enabled in _other_profiles(home).items() if enabled]


def profiles_without_plugin(home: Home) -> list[str]:
    """The other Hermes profiles that do not."""
    return [name for name, enabled in _other_profiles(home).items() if not enabled]
