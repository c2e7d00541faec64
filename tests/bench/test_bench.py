"""The benchmarks' arithmetic, on sets small enough to work out by hand."""

import json
from xml.etree import ElementTree

import pytest
from harness.request import compact

from bench import bill, chart, recall, sets
from bench.agents import Everything, HermesAlone, Slimmer
from bench.peers import PEERS
from bench.replay import Model, replay

WORDS = ["anvil", "bobbin", "chisel", "dowel", "easel", "funnel", "gimlet", "harrow", "ingot", "jigsaw"]
TOOLS = [
    {"name": word, "toolset": word, "description": f"{word} " * 200, "parameters": {"type": "object"}}
    for word in WORDS
]
SESSION = {
    "id": "one",
    "turns": [
        {"user": "anvil", "gold": ["anvil"], "assistant": "Ready."},
        {"user": "thanks", "gold": []},
        {"user": "zzyzx", "gold": ["jigsaw"]},
    ],
}


def test_recall_is_averaged_over_messages_with_gold_and_honours_alternatives(tmp_path):
    rows = [
        {"id": 1, "query": "anvil", "gold": ["anvil"], "tag": "a"},
        {"id": 2, "query": "bobbin", "gold": ["bobbin", "chisel", "dowel", "easel"], "tag": "a"},
        {"id": 3, "query": "funnel", "gold": ["ingot"], "alts": {"ingot": ["funnel"]}, "tag": "b"},
        {"id": 4, "query": "gimlet", "gold": ["harrow"], "tag": "b"},
        {"id": 5, "query": "jigsaw", "gold": []},
    ]
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny/tools.json").write_text(json.dumps(TOOLS))
    (tmp_path / "tiny/queries.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = recall.run(tmp_path, ["tiny"], ["keyword"], {})["tiny"]
    assert (result["tools"], result["messages"]) == (10, 4)
    assert result["recall"]["keyword"] == {"all": 2.25 / 4, "tags": {"a": 1.25 / 2, "b": 1 / 2}}


def test_only_the_first_eight_count_even_when_more_are_named():
    turn = {"user": " ".join(f"`{word}`" for word in WORDS), "gold": WORDS}
    assert recall.measure("keyword", sets.Set(TOOLS, [{"turns": [turn]}]), {})["all"] == 0.8


def test_a_turn_has_the_earlier_turns_for_history_and_nothing_of_its_own():
    first, last = sets.Set(TOOLS, [SESSION]).cases()
    assert first.history == []
    assert [(item["content"], item.get("tools")) for item in last.history] == [
        ("anvil", None),
        ("Ready.", ["anvil"]),
        ("thanks", None),
        ("", []),
    ]


def test_each_cache_keeps_what_it_should_and_a_changed_tool_bills_all_that_follows():
    def part(role, letter):
        return {"role": role, "content": letter * (400 - len(compact({"role": role, "content": ""})))}

    tool, other, user, result = part("t", "a"), part("t", "b"), part("user", "c"), part("tool", "d")
    steps = [(tool, [user]), (tool, [user, result]), (tool, [user, result, user]), (other, [user, result])]
    requests, meter = [{"tools": [first], "messages": messages} for first, messages in steps], bill.Meter()
    warm = 200 * 1.25 + (200 * 0.1 + 125) + (300 * 0.1 + 125) + 300 * 1.25
    counts = {"requests": 4, "lookups": 0, "broken": 1}
    assert meter.charge(requests) == pytest.approx(
        {"warm": warm, "shared": warm, "idle": warm + 345, **counts}
    )
    assert meter.charge(requests)["shared"] == pytest.approx(1_200 * 0.1)


def test_the_model_spends_a_request_on_a_tool_that_it_was_not_shown():
    def calls(agent, tools=TOOLS):
        requests = replay(agent, Model(tools), SESSION)
        made = (message.get("tool_calls", ()) for message in requests[-1]["messages"])
        return len(requests), [call["function"]["name"] for each in made for call in each]

    assert calls(Everything(TOOLS)) == (5, ["anvil", "jigsaw"])
    assert calls(Slimmer(TOOLS, {})) == (6, ["use_tool", "find_tools", "use_tool"])
    served = [*TOOLS[:-1], {**TOOLS[-1], "toolset": "mcp-shed"}]
    assert calls(HermesAlone(served)) == (6, ["anvil", "tool_search", "tool_call"])


def test_the_chart_shows_the_best_peer_and_our_figures():
    scores = dict(zip([*PEERS, "hybrid", "semantic"], [0.1, 0.4, 0.3, 0.2, 0.7, 0.9], strict=True))
    costs = {"warm": 1.5, "shared": 0.8, "idle": 0.25}
    results = {
        "recall": {"a & b": {"tools": 9, "recall": {name: {"all": each} for name, each in scores.items()}}},
        "bill": [{"set": "a", "model": "at once", "kind": "all", "shares": costs}],
        "speed": [
            {"what": "select, ms", "tools": 9, "ours": 0.02, "against": "ratel-ai", "theirs": 0.06},
            {"what": "select, ms", "tools": 9, "ours": 0.02, "against": "bm25s", "theirs": 0.1},
        ],
    }
    labels = [
        node.text for node in ElementTree.fromstring(chart.draw(results)) if node.get("font-size") == "10"
    ]
    assert labels == ["0.40", "0.70", "0.90", "1.50", "0.80", "0.25", "60", "100", "20"]
