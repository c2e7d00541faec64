"""The JSON documents that the command line, the chat commands and the dashboard show.

Each function takes a `Home`, prints nothing, works without Hermes and raises only `ToolSlimmerError`.
"""

from .advisor import advisor
from .decisions import events, summary
from .diagnostics import diagnostics
from .doctor import doctor
from .edits import apply_advice, prefer_tool, rollback
from .evaluation import benchmark, evaluation, evaluation_markdown
from .index import find_tools, index_info, rebuild_index
from .learned import learned, reset_learned
from .prices import Prices
from .privacy import privacy
from .replay import replay
from .savings import savings
from .selection import explain, select
from .status import status

__all__ = [
    "Prices",
    "advisor",
    "apply_advice",
    "benchmark",
    "diagnostics",
    "doctor",
    "evaluation",
    "evaluation_markdown",
    "events",
    "explain",
    "find_tools",
    "index_info",
    "learned",
    "prefer_tool",
    "privacy",
    "rebuild_index",
    "replay",
    "reset_learned",
    "rollback",
    "savings",
    "select",
    "status",
    "summary",
]
