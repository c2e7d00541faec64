"""`replay` gives only the figures and the advice that the history bears out."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tool_slimmer.reports.index import find_tools
from tool_slimmer.storage.inputs import Tools
from tool_slimmer.storage.state import snapshots

VALVE = "mcp__shed__open_valve"


def index(home, *names):
    """Configure two servers, and index `names` among some tools of Hermes's own."""
    home.config.write_text("mcp_servers: {shed: {command: shed}, barn: {command: barn}}")
    toolsets = {f"job_{number}": "jobs" for number in range(30)}
    toolsets.update({name: f"mcp-{name.split('__')[1]}" for name in names})
    functions = ({"name": name, "description": "Do a chore. " * 40, "parameters": {}} for name in toolsets)
    schemas = [{"type": "function", "function": function} for function in functions]
    snapshots.write_index(home, Tools(schemas, toolsets), {})


def converse(home, *tools):
    """Store a conversation for each of `tools`, which calls it."""
    with closing(sqlite3.connect(home.root / "state.db")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS sessions (id, source, model, system_prompt, started_at)")
        db.execute(
            "CREATE TABLE IF NOT EXISTS messages "
            "(id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, timestamp)"
        )
        for tool in tools:
            [(at,)] = db.execute("SELECT count(*) + 1 FROM sessions")
            db.execute("INSERT INTO sessions VALUES (?, 'cli', 'm', '', ?)", (f"s{at}", at))
            calls = json.dumps([{"id": "c", "function": {"name": tool}}])
            rows = [
                (f"s{at}", "user", "the petunias droop", None, at),
                (f"s{at}", "assistant", "", calls, at),
            ]
            db.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)", rows)


def test_the_figure_is_given_in_money_too_where_the_price_is_known(run, home):
    converse(home, "job_1")
    index(home)
    home.config.write_text("tool_slimmer: {prices: {m: {usd_per_million: 1000}}}")
    report = run("replay").json
    net = report["money"]["net_saved"]
    assert net == pytest.approx(report["estimated"]["net_saved"] / 1_000, abs=0.002)
    assert f"${abs(net):.2f})" in report["summary"]


def test_there_is_no_figure_until_the_servers_that_matter_are_indexed(run, home):
    converse(home, "job_1")
    index(home)
    assert run("replay").json["estimated"] is None

    index(home, "mcp__barn__feed")
    report = run("replay").json
    assert report["estimated"] and any("indexed: shed." in note for note in report["notes"])

    converse(home, VALVE)
    drawn = run("replay", "--table").words
    assert "index rebuild --connect" in drawn and "%" not in drawn

    index(home, VALVE)
    assert run("replay").json["turns_with_tools"] == 2


def test_a_pin_takes_misses_in_three_conversations(run, home):
    index(home, VALVE)
    converse(home, VALVE, VALVE)
    report = run("replay").json
    assert report["misses"][0]["pin_pays"] and report["suggested"]["pins"] == []
    converse(home, VALVE)
    assert run("replay").json["suggested"]["pins"] == [VALVE]


def test_eager_mode_leaves_hermess_search_at_work_and_so_saves_nothing(run, home):
    converse(home, VALVE)
    index(home, VALVE, "mcp__barn__feed")
    tools = find_tools(home)
    facts = {"deferred_from": 30, "baseline_bytes": len(json.dumps(tools.schemas[:30])) + 1_500}
    snapshots.write_index(home, replace(tools, facts=facts), {})
    assert run("replay", "--mode", "eager").json["estimated"]["net_saved"] == 0
    assert VALVE not in run("select", "open the valve", "--mode", "eager").json["selected"]
    assert VALVE in run("select", "open the valve").json["selected"]
