"""The daily totals give what the whole log would, however it is rotated, torn or shared."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tool_slimmer.reports.decisions import event_in
from tool_slimmer.reports.prices import price_list
from tool_slimmer.reports.savings import savings, savings_in
from tool_slimmer.reports.totals import Totals
from tool_slimmer.storage.state import decisions, log

DAY = 86_400
NOON = time.mktime((*time.localtime()[:3], 12, 0, 0, 0, 0, -1))
TOOLS = [f"tool_{n}" for n in range(12)]


def line(when, session="s", **metrics):
    usage = {"cache_read_tokens": 5_000}
    metrics = {"delivery": "stable", "approx_tokens_saved": 1_000, "usage": usage, **metrics}
    return {"timestamp": when, "context": {"session_id": session, "model": "m"}, "metrics": metrics}


def history(count):
    """Interleaved conversations over several days, with all that a later request can change or take back."""
    chance, when = random.Random(1), NOON - 9 * DAY
    for number in range(count):
        when += chance.choice((5, 20, 60, 4_000))
        session = number // 60 + chance.randrange(4)
        some = {
            key: chance.sample(TOOLS, chance.choice((0, 0, 1, 2))) for key in ("called", "found", "revealed")
        }
        sizes = {f"{kind}_tokens": chance.choice((0, 700, 9_000)) for kind in ("cache_read", "cache_write")}
        each = line(
            when,
            f"s{session}",
            **some,
            missed=some["called"][: chance.randrange(2)],
            revealed_tokens=[150] * len(some["revealed"]),
            recovery_calls=len(some["found"]),
            baseline_looked_up=chance.random() < 0.2,
            head_change=chance.choice((None, None, None, "catalog")),
            approx_tokens_after=chance.choice((600, 900)),
            approx_tokens_before=chance.choice((4_000, 4_200)),
            selection_ms=chance.uniform(1, 30),
            usage={**sizes, "input_tokens": chance.choice((0, 40)), "output_tokens": 30},
        )
        each["context"].update(platform=("cli", "cron")[session % 2], dry_run=session % 5 == 4)
        each["context"].update(model=chance.choice(("m", "m", "m", "gpt-5")), lookup_requests=1 + session % 2)
        yield each


def write(home, lines):
    for each in lines:
        if counter := decisions.append(home, each):
            counter.join()


def of_the_whole_log(home, lines):
    return savings_in(home, None, Totals.of(map(event_in, lines), price_list(home)), [])


def test_nothing_is_lost_to_rotation_though_no_report_is_run(home, monkeypatch):
    monkeypatch.setattr(log, "LARGEST_BYTES", 60_000)
    write(home, lines := list(history(600)))
    assert len(log.read(home.decisions)) < 300
    report = savings(home)
    assert report == of_the_whole_log(home, lines)
    assert report["requests"] + sum(part["requests"] for part in report["left_out"].values()) == 600
    assert report["unused_reveals"] and report["misses"] and report["forecast"] and len(report["daily"]) > 4

    home.config.write_text("tool_slimmer: {prices: {m: {cache_read: 0.5, cache_write: 3, output: 9}}}")
    assert savings(home) == of_the_whole_log(home, lines) != report


def test_a_conversation_over_midnight_counts_once_and_its_later_call_clears_its_reveal(home):
    write(home, [line(NOON - 2 * DAY, revealed=["hoe", "rake"], revealed_tokens=[100, 100], missed=["saw"])])
    assert [reveal["tool"] for reveal in savings(home)["unused_reveals"]] == ["hoe", "rake"]
    write(home, [line(NOON - DAY, called=["hoe"], missed=["saw"])])
    report = savings(home)
    assert report["unused_reveals"] == [{"tool": "rake", "conversations": 1, "cost": 110}]
    assert (report["conversations"], [day["conversations"] for day in report["daily"]]) == (1, [1, 1])
    assert [(miss["misses"], miss["conversations"]) for miss in report["misses"]] == [(2, 1)]
    later = savings(home, (time.time() - (NOON - DAY)) / DAY)
    assert (later["requests"], later["conversations"], later["misses"][0]["conversations"]) == (1, 1, 1)


def test_the_record_of_an_idle_conversation_is_dropped(home):
    for age, session in ((40, "idle"), (1, "recent")):
        write(home, [line(NOON - age * DAY, session)])
        savings(home)
    with closing(sqlite3.connect(home.totals)) as db:
        assert db.execute("SELECT key FROM conversations").fetchall() == [('"0 recent"',)]
    assert savings(home)["conversations"] == 2
    assert home.totals.stat().st_mode & 0o777 == 0o600


def test_rotated_logs_are_taken_in_and_what_they_no_longer_held_is_owned_up_to(home, run, monkeypatch):
    monkeypatch.setattr(log, "LARGEST_BYTES", 1_000)
    for second in range(20):
        log.append(home.decisions, line(NOON - 5 * DAY + second))
    assert savings(home)["requests"] == len(log.read(home.decisions)) > 5
    assert "reach back only to 2" in run("savings", "--days", 30, "--table").words
    assert savings(home, 2)["caveats"] == []


def test_a_line_counts_once_it_is_whole_and_a_torn_one_never(home):
    write(home, [line(NOON - 9)])
    text = json.dumps(line(NOON - 8))
    for part, requests in ((text[:30], 1), (text[30:], 2), (f"\n{text[:30]}", 2)):
        with home.decisions.open("a") as file:
            file.write(part)
        assert savings(home)["requests"] == requests
    write(home, [line(NOON - 7)])
    assert savings(home)["requests"] == 3


@pytest.mark.parametrize("kept", [slice(2, None), slice(2), slice(0)])
def test_a_log_that_is_cut_by_hand_is_not_counted_again(home, kept):
    write(home, [line(NOON - 9 + second) for second in range(5)])
    assert savings(home)["requests"] == 5
    home.decisions.write_text("".join(home.decisions.read_text().splitlines(True)[kept]))
    write(home, [line(NOON)])
    assert savings(home)["requests"] == 6


def test_a_damaged_file_is_set_aside_and_a_newer_one_is_left_alone(home):
    write(home, [line(NOON)])
    home.totals.write_text("no database " * 100)
    assert savings(home)["requests"] == 1 and list(home.folder.glob("totals.db.corrupt-*"))
    with closing(sqlite3.connect(home.totals)) as db:
        db.execute("PRAGMA user_version = 99")
    before, report = home.totals.read_bytes(), savings(home)
    assert report["requests"] == 1 and "newer release" in report["caveats"][0]
    assert home.totals.read_bytes() == before


def test_a_process_that_holds_the_file_stops_no_report(home):
    write(home, [line(NOON - 1)])
    savings(home)
    write(home, [line(NOON)])
    with closing(sqlite3.connect(home.totals)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert savings(home)["requests"] == 2
    assert savings(home)["requests"] == 2


WRITER = """
import json, pathlib, sys, time
from tool_slimmer.reports.savings import savings
from tool_slimmer.storage.home import Home
from tool_slimmer.storage.state import decisions, log

log.LARGEST_BYTES, home = 30_000, Home.find(pathlib.Path(sys.argv[1]))
savings(home)
for number in range(200):
    if counter := decisions.append(home, {**json.loads(sys.argv[2]), "timestamp": time.time()}):
        counter.join()
"""


def test_several_processes_count_each_request_once(home):
    commands = ([sys.executable, "-c", WRITER, home.root, json.dumps(line(0, name))] for name in "abc")
    assert [writer.wait(60) for writer in list(map(subprocess.Popen, commands))] == [0] * 3
    report = savings(home)
    assert len(log.read(home.decisions)) < 600
    assert (report["requests"], report["conversations"], report["caveats"]) == (600, 3, [])
