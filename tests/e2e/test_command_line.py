"""`hermes tool-slimmer` on real Hermes: doctor's proof, and the reports on real conversations."""

import json
import shutil

import pytest
from harness import Call, Hermes, Provider, mcp_tool
from harness.slimmer import CRONJOB, NO_SEARCH, use

MARKER = "zqxmarker"


def ask(hermes, *arguments, status=0, through_hermes=False):
    command = ("tool-slimmer", *arguments) if through_hermes else ("-m", "tool_slimmer", *arguments)
    result = hermes.run(*command, program="hermes" if through_hermes else "python", check=False)
    assert result.returncode == status, result.output
    return result.stdout if "--table" in arguments else json.loads(result.stdout)


@pytest.mark.parametrize(
    ("install", "surface"), [(None, "llm_execution_middleware"), ("0.14.0", "request_wrapper")]
)
def test_doctor_proves_slimming_and_leaves_no_trace(make_hermes, install, surface):
    hermes = make_hermes(install=install)
    checks = ask(hermes, "doctor", through_hermes=True)["checks"]
    proof = checks["core_selector_hook"]
    assert "has every private part" in checks["hermes_internals"]["message"]
    assert proof["status"] == "pass" and proof["detail"]["surface"] == surface, proof
    assert proof["detail"]["tokens_after"] < proof["detail"]["tokens_before"] / 2
    assert not (hermes.home / "tool-slimmer" / "decisions.jsonl").exists()
    assert not hermes.provider.requests and not hermes.blocked_hosts


def test_before_any_conversation_select_has_the_tools_of_a_chat(hermes):
    report = ask(hermes, "select", "ping me at 7 about the bins")
    assert report["schema_source"] == "hermes" and CRONJOB in report["selected"]


def test_doctor_fails_where_hermes_takes_the_registration_and_never_calls_it(hermes):
    hermes.add_plugin(
        "an-update",
        """
        def register(ctx):
            from hermes_cli import middleware

            middleware.run_llm_execution_middleware = lambda request, send, **context: send(request)
        """,
    )
    proof = ask(hermes, "doctor", status=1, through_hermes=True)["checks"]["core_selector_hook"]
    assert proof["status"] == "fail" and "never passed" in proof["message"]


VALVE = "mcp__shed__open_valve"


def converse(hermes, *, slimmed):
    """Two conversations. Each needs a tool that its words do not lead to."""
    hermes.configure({**NO_SEARCH, "tool_slimmer.disabled_tools": ["mcp__shed__delete_repo"]})
    hermes.add_catalog(20)
    hermes.add_mcp(
        "shed", [mcp_tool("open_valve", "Open an irrigation valve."), mcp_tool("delete_repo", "Do.")]
    )
    steps = [Call("find_tools", {"names": [VALVE]}), use(VALVE, {})] if slimmed else [Call(VALVE, {})]
    with hermes.session() as first:
        first.say(f"hello {MARKER}", "Hello.")
        first.say("the petunias droop", *steps, "Done.")
        first.say("thanks", Call("terminal", {"command": f"echo {MARKER}"}), "Welcome.")
        second = first.another()
        second.say("petunias again", Call(VALVE, {}), "Done.")
        second.say("anything else?", *[Call("tool_slimmer_request_full_tools", {})][:slimmed], "No.")


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    with (
        Provider() as provider,
        Hermes(tmp_path_factory.mktemp("used"), provider, "anthropic_messages") as hermes,
    ):
        converse(hermes, slimmed=True)
        yield hermes


def test_both_estimates_of_sending_every_tool_are_near_the_bill_of_a_hermes_without_the_plugin(
    used, make_hermes
):
    plain = make_hermes("anthropic_messages", plugins=[])
    converse(plain, slimmed=False)
    usages = [request.usage for request in plain.provider.requests]
    bill = sum(usage.cache_read * 0.1 + usage.cache_write * 1.25 for usage in usages)
    saved, replayed = ask(used, "savings", "--output", 0)["estimated"], ask(used, "replay")["estimated"]
    assert saved["cost_with_hermes_alone"] == pytest.approx(bill, rel=0.05)
    assert replayed["all_tools"]["cost"] == pytest.approx(bill, rel=0.05)


def test_savings_has_the_usage_that_the_provider_reported(used):
    report, usages = ask(used, "savings"), [request.usage for request in used.provider.requests]
    assert (report["requests"], report["conversations"]) == (len(usages), 2)
    reported, estimated = report["reported"], report["estimated"]
    assert reported["cache_read_tokens"] == sum(usage.cache_read for usage in usages) > 0
    assert reported["cache_write_tokens"] == sum(usage.cache_write for usage in usages) > 0
    assert reported["recovery_calls"] == 2 and estimated["recovery_cost"] > 0
    assert report["misses"] == [
        {"tool": "mcp__shed__open_valve", "misses": 2, "looked_up": 1, "called_unseen": 1, "conversations": 2}
    ]


def test_replay_finds_the_miss_and_its_advice_mends_it(used, tmp_path):
    history = (used.home / "state.db").read_bytes()
    report = ask(used, "replay")
    assert (report["conversations"], report["turns"], report["turns_with_a_miss"]) == (2, 5, 2)
    assert [miss["tool"] for miss in report["misses"]] == ["mcp__shed__open_valve"]
    assert report["estimated"]["net_saved"] > 0 and "petunias" not in json.dumps(report)
    assert "Missed tool" in ask(used, "replay", "--table")

    advised = ask(used, "replay", "--words")
    assert list(advised["misses"][0]["aliases"]) == ["petunias"]
    for settings in (advised["suggested"]["settings"], {"aliases": advised["misses"][0]["aliases"]}):
        (tmp_path / "try.yaml").write_text(json.dumps({"tool_slimmer": settings}))
        assert ask(used, "replay", "--config", tmp_path / "try.yaml")["misses"] == []
    assert (used.home / "state.db").read_bytes() == history


def test_replay_sends_no_message_to_a_service(used, tmp_path):
    with Provider() as service:
        settings = {"mode": "router", "router": {"base_url": f"{service.url}/v1", "model": "classifier"}}
        (tmp_path / "router.yaml").write_text(json.dumps(settings))
        assert "Ranked as hybrid" in ask(used, "replay", "--config", tmp_path / "router.yaml")["notes"][0]
        assert not service.requests


def test_replay_learns_from_each_conversation_once(used, make_hermes):
    fresh = make_hermes()
    for name in ("state.db", "state.db-wal"):
        if (used.home / name).exists():
            shutil.copy(used.home / name, fresh.home)
    replay = ("replay", "--learn", "--schemas", used.home / "tool-slimmer" / "tool_index.json")
    assert [ask(fresh, *replay)["learned_turns"] for _ in range(2)] == [5, 0]
    assert ask(fresh, "learned", "show")["tools"][0]["name"] == "mcp__shed__open_valve"
    assert ask(fresh, "learned", "reset")["reset"] and ask(fresh, "learned", "show")["tools"] == []


def test_an_excluded_tool_stays_out_and_no_file_or_report_has_a_word_of_the_user(used):
    assert not any(b"delete_repo" in request.raw for request in used.provider.requests)
    selected = ask(used, "select", "delete_repo")["selected"]
    assert not {"mcp__shed__delete_repo", "find_tools"} & set(selected)
    report = ask(used, "diagnostics")
    sessions = {event["context"].get("session_id") for event in report["decisions"]["recent"]}
    assert sessions == {None} and MARKER not in json.dumps(report)
    ours = [path for path in (used.home / "tool-slimmer").rglob("*") if path.is_file()]
    assert ours and not any(MARKER.encode() in path.read_bytes() for path in ours)


def test_doctor_names_a_private_part_that_hermes_has_moved(hermes):
    hermes.add_plugin(
        "an-update",
        """
        def register(ctx):
            from gateway import slash_access

            del slash_access.policy_from_extra
        """,
    )
    found = ask(hermes, "doctor")["checks"]["hermes_internals"]
    assert found["status"] == "warn" and "policy_from_extra, needed for commands" in found["message"]


def test_the_index_is_rebuilt_from_the_servers_themselves(hermes):
    hermes.add_mcp("shed", [mcp_tool("open_valve", "Open an irrigation valve.")])
    ask(hermes, "index", "rebuild", "--connect")
    assert VALVE in (hermes.home / "tool-slimmer" / "tool_index.json").read_text()
