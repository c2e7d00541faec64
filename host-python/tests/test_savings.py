"""`savings` counts what Tool Slimmer costs as well as what it saves."""

import json
import subprocess
import sys
import time

import pytest

from tool_slimmer.hermes_api import pricing
from tool_slimmer.storage.inputs import Tools
from tool_slimmer.storage.state import log, snapshots


@pytest.fixture
def request_of(home):
    """Log a request a second after the last, with its prompt read from the cache and written to it."""
    clock = iter(range(int(time.time()) - 1_000, 2**32))

    def request_of(read, written, *, session="s", dry_run=False, model="m", platform="cli", on=(), **metrics):
        usage = {
            "input_tokens": 0,
            "cache_read_tokens": read,
            "cache_write_tokens": written,
            "output_tokens": 0,
        }
        base = {"delivery": "stable", "approx_tokens_saved": 8_000, "selected": ["terminal"], "usage": usage}
        context = {"session_id": session, "dry_run": dry_run, "platform": platform, "model": model}
        context.update(on, relayed=platform == "proxy")
        log.append(home.decisions, {"timestamp": next(clock), "context": context, "metrics": base | metrics})

    return request_of


def test_cached_schemas_count_at_the_cache_price(run, request_of):
    request_of(0, 5_000)
    request_of(5_000, 100)
    report = run("savings").json
    assert report["reported"]["cost"] == 5_100 * 1.25 + 500
    assert report["estimated"]["net_saved"] == 8_000 * 1.25 + 800
    assert run("savings", "--cache-read", 0.5).json["estimated"]["net_saved"] == 8_000 * 1.25 + 4_000


def test_one_recovery_with_a_long_history_can_outweigh_ten_cached_savings(run, request_of):
    for _ in range(9):
        request_of(40_000, 0)
    request_of(40_000, 0, recovery_calls=1, found=["cronjob", "memory"])
    request_of(0, 40_000, called=["cronjob"], head_change="full_tools")
    report = run("savings").json
    assert report["estimated"]["schemas_saved"] == 10 * 800
    assert report["estimated"]["net_saved"] == 10 * 800 - 50_000
    assert [(miss["tool"], miss["looked_up"]) for miss in report["misses"]] == [("cronjob", 1)]
    drawn = run("savings", "--table").words
    assert "Cost about 42,000 input tokens" in drawn and "Estimated, against Hermes alone" in drawn


def test_a_loss_is_put_down_to_its_cause_and_the_advisor_mends_it(run, request_of, home):
    reveal = {"revealed": ["cronjob", "todo"], "revealed_tokens": [2_000, 100]}
    request_of(0, 5_000, approx_tokens_saved=-500, head_change="first_request", **reveal)
    for _ in range(3):
        request_of(5_000, 0, approx_tokens_saved=-500, called=["todo"])
    report = run("savings").json
    assert report["unused_reveals"] == [{"tool": "cronjob", "conversations": 1, "cost": 2_000 * (1.25 + 0.3)}]
    assert report["loss"]["cause"] == "unused_reveals"
    drawn = run("savings", "--table").words
    assert all(words in drawn for words in ("more than Hermes alone", "cronjob", "budgets.unused"))
    assert run("doctor", "--quick").json["checks"]["bill"]["message"].startswith(report["summary"])
    assert {item["id"]: item["status"] for item in run("advisor").json["setup_checklist"]}[
        "costs_less"
    ] == "warn"
    run("advisor", "--apply")
    assert run("status").json["config"]["budgets"]["unused"] == 500


@pytest.mark.parametrize(("requests", "other_end"), [(1, "most_saved"), (2, "least_saved")])
def test_a_look_up_that_hermes_would_have_made_counts_in_our_favour(run, request_of, requests, other_end):
    on = {"lookup_requests": requests}
    request_of(10_000, 0, on=on, approx_tokens_before=9_000)
    request_of(10_000, 0, on=on, approx_tokens_before=9_200, baseline_looked_up=True)
    estimated = run("savings").json["estimated"]
    describing, searching = 18_000 * 0.1 + 200 * 0.9, 18_600 * 0.1 + 600
    assert estimated["hermes_lookups_spared"] == describing + searching * (requests - 1)
    assert estimated["net_saved"] == 1_600 + estimated["hermes_lookups_spared"]
    assert estimated["least_saved"] == 1_600 + describing == estimated["most_saved"] - searching
    assert f"the saving is about {estimated[other_end]:,}" in run("savings", "--table").words


def test_money_is_shown_for_the_models_that_have_a_price(run, request_of, home):
    request_of(0, 800_000, approx_tokens_saved=400_000)
    assert run("savings").json["money"] is None and "$" not in run("savings", "--table").words
    home.config.write_text("tool_slimmer: {prices: {m: {usd_per_million: 3}}}")
    money = run("savings").json["money"]
    assert (money["cost"], money["net_saved"]) == (3, 1.5)
    drawn = run("savings", "--table").words
    assert "(33.3%, $1.50)" in drawn and "Cost, in dollars $3.00" in drawn
    request_of(0, 100, model="local")
    assert run("savings").json["money"] == {**money, "unpriced_models": ["local"]}
    drawn = run("savings", "--table").words
    assert "about $1.50, without local" in drawn and "in dollars" not in drawn
    request_of(0, 800_000, dry_run=True, approx_tokens_saved=200_000)
    assert (
        "($3.00). Slimming would have saved about 250,000 (25.0%, $0.75)" in run("savings", "--table").words
    )


@pytest.mark.parametrize(
    ("provider", "model", "own", "cost"),
    [
        ("anthropic", "claude-sonnet-4-5", {}, 0.3 + 15),
        ("api.openai.com", "gpt-4o", {}, 1.25 + 10),
        ("openrouter", "openai/gpt-4o", {}, 1.25 + 10),
        ("openai", "gpt-4o", {"output": 2}, 1.25 + 5),
        ("openai", "gpt-4o", {"usd_per_million": 1}, 0.5 + 4),
        ("custom", "gpt-4o", {}, None),
        ("openai-codex", "gpt-4o", {}, None),
    ],
)
def test_hermes_knows_list_prices_and_the_users_own_beat_them(
    run, request_of, home, provider, model, own, cost
):
    home.config.write_text(json.dumps({"tool_slimmer": {"prices": {"gpt": own}}}))
    usage = {"cache_read_tokens": 1_000_000, "output_tokens": 1_000_000}
    request_of(0, 0, model=model, on={"provider": provider}, usage=usage)
    money = run("savings").json["money"]
    assert (money and money["cost"]) == cost


def test_hermes_is_asked_for_a_price_once_and_again_if_the_kept_one_is_outdated(
    run, request_of, monkeypatch, tmp_path
):
    request_of(1_000_000, 0, model="gpt-4o", on={"provider": "openai"})
    command = [sys.executable, "-X", "importtime", "-m", "tool_slimmer", "savings"]
    money = run("savings").json["money"]
    again = subprocess.run(command, capture_output=True, text=True, check=True)
    assert money["cost"] and json.loads(again.stdout)["money"] == money
    assert not {"agent.model_metadata", "httpx", "rich"} & set(again.stderr.split())

    monkeypatch.setattr(pricing, "cache_folder", lambda: tmp_path)
    run("savings")
    [kept] = tmp_path.glob("prices/*.json")
    kept.write_text("[[0, 0], 99, {}]")
    assert run("savings").json["money"] == money


def test_prices_follow_the_model_and_the_config(run, request_of, home):
    request_of(1_000, 0, model="deepseek-v4-pro")
    assert run("savings").json["reported"]["cost"] == 33
    home.config.write_text("tool_slimmer: {prices: {deepseek: {cache_read: 0.5}}}")
    assert run("savings").json["reported"]["cost"] == 500


@pytest.mark.parametrize(
    ("config", "logged", "cost"),
    [
        ("", {"cache_ttl": "1h"}, 2_000),
        ("tool_slimmer: {prices: {default: {cache_write: 1.5}}}", {"cache_ttl": "1h"}, 1_500),
        ("prompt_caching: {cache_ttl: 1h}", {}, 2_000),
        ("prompt_caching: {cache_ttl: 1h}", {"cache_ttl": "5m"}, 1_250),
        ("prompt_caching: {cache_ttl: 1h}", {"model": "gpt-5.6"}, 1_250),
        ("prompt_caching: {cache_ttl: auto}", {"platform": "telegram"}, 2_000),
        ("prompt_caching: {cache_ttl: auto}", {"platform": "cron"}, 1_250),
        ("prompt_caching: [", {}, 1_250),
    ],
)
def test_a_write_to_an_hours_cache_costs_more(run, request_of, home, config, logged, cost):
    home.config.write_text(config)
    request_of(0, 1_000, **{"model": "claude-sonnet-5", **logged})
    assert run("savings").json["reported"]["cost"] == cost


def test_a_changed_tool_list_is_charged_with_the_cache_that_it_lost(run, request_of):
    request_of(60_000, 0)
    request_of(0, 60_000, selected=["cronjob"])
    assert run("savings").json["estimated"]["cache_loss"] == 60_000 * 1.15


def test_dry_runs_and_events_without_a_conversation_or_usage_stay_out_of_the_headline(run, request_of):
    request_of(0, 100, dry_run=True)
    request_of(0, 100, session="")
    request_of(0, 0)
    report = run("savings").json
    assert (report["requests"], report["estimated"]["net_saved"]) == (0, 0)
    assert [part["requests"] for part in report["left_out"].values()] == [1, 1, 1, 0]
    assert "1 request outside a conversation" in run("savings", "--table").words


def test_a_dry_run_gets_a_priced_forecast(run, request_of):
    request_of(0, 20_000, dry_run=True, called=[])
    request_of(20_000, 0, dry_run=True, called=[])
    request_of(20_000, 0, dry_run=True, baseline_looked_up=True, called=["todo"], missed=["todo"])
    request_of(20_000, 0, dry_run=True, revealed=["cronjob"], revealed_tokens=[1_000])
    forecast = run("savings").json["forecast"]
    assert forecast["cost"] == 25_000 + 3 * 2_000
    assert forecast["net_saved"] == 10_000 + 3 * 800 - 1_200 - 900
    assert forecast["most_saved"] == forecast["net_saved"] + 1_200
    drawn = run("savings", "--table").words
    assert "would have saved about 10,300" in drawn and "No request" not in drawn


def test_the_two_logs_of_the_older_plugin_are_joined(run, home):
    decision = {"context": {"session_id": "s"}, "metrics": {"mode": "keyword", "approx_tokens_saved": 900}}
    log.append(home.decisions, {"timestamp": 1_000, **decision})
    log.append(home.usage, {"timestamp": 1_002, "session_id": "s", "prompt_tokens": 3_000})
    report = run("savings").json
    assert (report["reported"]["input_tokens"], report["estimated"]["net_saved"]) == (3_000, 900)
    assert run("savings", "--days", 7).json["requests"] == 0


def test_a_log_of_nonsense_breaks_no_report(run, home):
    home.folder.mkdir()
    home.decisions.write_text(
        '[1]\n{"metrics": 3}\n{"timestamp": -1e14, "context": {"session_id": 7}, "metrics": {"called": 1, '
        '"usage": {"input_tokens": 5, "output_tokens": NaN}, "approx_tokens_saved": "x", '
        '"selection_ms": []}}\n'
    )
    for command in ("savings", "advisor", "diagnostics", "status", "privacy"):
        run(command, "--table")


@pytest.mark.parametrize(("platform", "is_pinned"), [("cli", True), ("proxy", False)])
def test_only_what_hermes_misses_is_pinned_in_hermes(run, request_of, home, platform, is_pinned):
    for session in "abc":
        request_of(40_000, 0, session=session, platform=platform, recovery_calls=1, found=["job"])
        request_of(40_000, 0, session=session, platform=platform, called=["job"])
    assert run("savings").json["loss"]["pin"] == ["job"] * is_pinned
    advice = run("advisor", "--apply").json["advisor"]["recommendations"]
    assert any("job" in item["message"] for item in advice)
    assert ("job" in home.config.read_text()) == is_pinned


def test_a_request_for_all_tools_is_not_blamed_on_look_ups(run, request_of):
    request_of(0, 7_000, recovery_calls=1)
    for usage in ((0, 57_000), (57_000, 0)):
        request_of(*usage, reason="full_tools_requested", approx_tokens_saved=-42_000, called=["terminal"])
    loss = run("savings").json["loss"]
    assert (loss["cause"], loss["pin"]) == ("all_tools", [])
    run("advisor", "--apply")
    assert run("status").json["config"]["budgets"]["full"] == 12_000
    assert run("savings").json["loss"]["settings"] == {}


def test_each_server_has_its_use_and_only_a_watched_one_is_called_unused(run, request_of, home):
    toolsets = {"rake": "mcp-shed", "hoe": "mcp-shed", "feed": "mcp-barn", "todo": "todo"}
    snapshots.write_index(home, Tools([{"name": name} for name in toolsets], toolsets), {})
    first = {"timestamp": time.time() - 30 * 86_400, "context": {"session_id": "old"}, "metrics": {}}
    log.append(home.decisions, first)
    request_of(0, 100, called=["rake", "hoe"], missed=["hoe"])
    keys = ("server", "tools", "calls", "misses", "unused_days")
    rows = [[row[key] for key in keys] for row in run("savings").json["servers"]]
    assert rows == [["shed", 2, 2, 1, None], ["barn", 1, 0, 0, 30]]
    assert "never used in 30 days" in run("savings", "--table").words
    request_of(0, 100, dry_run=True)
    assert "never used in" not in run("savings", "--table").words
