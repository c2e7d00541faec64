"""The errors that Tool Slimmer raises. Each message names the cause and the fix, and quotes no prompt."""

from __future__ import annotations


class ToolSlimmerError(Exception):
    """The base of every error below."""


class InputError(ToolSlimmerError, ValueError):
    """Tools, a history or a file cannot be used."""


class SettingsError(InputError):
    """A setting has a value that cannot be used."""


class LimitError(InputError):
    """The catalog has over 50,000 tools or 64 MiB."""


class ComponentError(ToolSlimmerError):
    """The component could not be loaded, or it ran out of memory or time."""


def describe(error: BaseException) -> str:
    """One line for a log. Only our own messages are known to quote no prompt; others give their place."""
    if isinstance(error, ToolSlimmerError | OSError):
        return f"{type(error).__name__}: {error}"
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    place = f" in {frame.tb_frame.f_globals.get('__name__')}, line {frame.tb_lineno}" if frame else ""
    return f"{type(error).__name__}{place}"
