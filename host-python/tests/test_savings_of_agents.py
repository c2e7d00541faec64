"""`savings` says what was done for each agent, and knows that a short prompt is never cached."""

from __future__ import annotations

import logging
import time
from typing import Any

import pytest

from tool_slimmer.reports.prices import Prices
from tool_slimmer.reports.savings import savings
from tool_slimmer.running.launch import Launch
from tool_slimmer.running.summary import Summary
from tool_slimmer.storage.home import Home
from tool_slimmer.storage.state import log

PRICES = Prices(cache_write=1.0, smallest_prefix=1_024)


def relayed(
    home: Home, session: str, plain: int, read: int = 0, api_mode: str = "chat_completions", **metrics: Any
) -> None:
    context = {"session_id": session, "model": "m", "relayed": True, "api_mode": api_mode}
    metrics["usage"] = {"input_tokens": plain, "cache_read_tokens": read}
    log.append(home.decisions, {"timestamp": time.time(), "context": context, "metrics": metrics})


def net(home: Home) -> int:
    return savings(home, prices=PRICES)["estimated"]["net_saved"]


def test_each_agent_is_named_with_what_was_done_and_why(run: Any, home: Home) -> None:
    for _ in range(2):
        relayed(home, "a", 0, agent="Codex", skip_reason="agent_runs_code")
    relayed(home, "b", 5_000, agent="opencode")
    relayed(home, "c", 500, skip_reason="saves_too_little")
    assert [(row["agent"], row["requests"], row["reason"]) for row in run("savings").json["agents"]] == [
        ("Codex", 2, "agent_runs_code"),
        (None, 1, "saves_too_little"),
        ("opencode", 1, None),
    ]
    drawn = run("savings", "--table").words
    assert all(words in drawn for words in ("calls its MCP tools from code", "Not recognised", "Slimmed"))


@pytest.mark.parametrize("sessions", ["aaaaaaaaaa", "abcdefghij"])
def test_slimming_a_prompt_to_under_the_smallest_prefix_is_a_loss(home: Home, sessions: str) -> None:
    for session in sessions:
        relayed(home, session, 900, approx_tokens_after=600, approx_tokens_saved=1_100)
    assert net(home) == (2_000 + 9 * 200) - 10 * 900


def test_a_request_to_anthropic_without_a_marker_had_no_cache_to_lose(home: Home) -> None:
    for session in "abc":
        relayed(home, session, 900, api_mode="anthropic_messages", approx_tokens_saved=1_100)
    assert net(home) == 3 * 1_100


def test_the_last_line_of_run_has_the_money_where_the_price_is_known(home: Home) -> None:
    relayed(home, "a", 300_000, approx_tokens_saved=100_000)
    summary, launch = Summary(), Launch("agent", [], {})
    summary.emit(logging.makeLogRecord({"decision": log.read(home.decisions)[0]}))
    assert summary.line(home, launch, 1).endswith("saved about 25% of the bill.")
    home.config.write_text("tool_slimmer: {prices: {m: {usd_per_million: 3}}}")
    assert summary.line(home, launch, 1).endswith("saved about 25% of the bill ($0.30).")


def test_a_baseline_under_the_smallest_prefix_is_billed_in_full_too(home: Home) -> None:
    relayed(home, "long", 0, 5_000)
    for session in "abc":
        relayed(home, session, 500, approx_tokens_saved=300)
    assert net(home) == 3 * 300
    relayed(home, "d", 0, 1_100, approx_tokens_saved=-200)
    assert net(home) == 3 * 300 + 900 - 110
