"""The line with which Hermes shows that the model has begun a call, such as "preparing web_search"."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from ..tool_lists import USE_TOOL
from .agent import calling_agent


@contextmanager
def real_names(names: Callable[[], Sequence[str]]) -> Iterator[None]:
    """Hold back that line for `use_tool`, and show it for `names` when the block ends.

    Hermes tells its display only the name, so the real one is not known until the response is whole.
    """
    agent, held = calling_agent(), []
    if not callable(show := getattr(agent, "tool_gen_callback", None)):
        yield
        return

    def show_others(name: str) -> None:
        if name.removeprefix("mcp__") == USE_TOOL:
            held.append(name)
        else:
            show(name)

    agent.tool_gen_callback = show_others
    try:
        yield
    finally:
        if agent.tool_gen_callback is show_others:
            agent.tool_gen_callback = show
    for name in names() if held else ():
        # As in Hermes, a fault of the display does not end the turn.
        with suppress(Exception):
            show(name)
