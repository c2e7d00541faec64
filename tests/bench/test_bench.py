"""The benchmarks' arithmetic, on sets small enough to work out by hand."""

import json
from xml.etree import ElementTree

import pytest
from harness.request import compact

from bench import bill, chart, recall, sets
from bench.agents import Everything, Slimmer
from bench.peers import PEERS
from bench.replay import replay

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
    case = sets.Case(" ".join(f"`{word}`" for word in WORDS), [{word} for word in WORDS], [], [])
    assert recall.measure("keyword", TOOLS, [case], {})["all"] == 0.8


def test_a_turn_has_the_earlier_turns_for_history_and_nothing_of_its_own():
    first, last = sets.Set(TOOLS, [SESSION]).cases()
    assert first.history == []
    assert [(item["content"], item.get("tools")) for item in last.history] == [
        ("anvil", None),
        ("Ready.", ["anvil"]),
        ("thanks", None),
        ("", []),
    ]


def test_a_shared_prefix_is_cheap_and_a_changed_tool_bills_all_that_follows():
    # With its quotes each string is 100 bytes. The last two requests share only the opening quote.
    a, b, c = (letter * 98 for letter in "abc")
    requests = [{"tools": t, "messages": m} for t, m in [([a], [b]), ([a], [b, b]), ([c], [b, b])]]
    cost = 200 * 1.25 + (200 * 0.1 + 100 * 1.25) + (1 * 0.1 + 299 * 1.25)
    assert bill.charge(requests) == {"cost": pytest.approx(cost / 4), "tokens": 200, "requests": 3}


def test_the_model_spends_a_request_on_a_tool_that_it_was_not_shown():
    def calls(requests):
        made = (message.get("tool_calls", ()) for message in requests[-1]["messages"])
        return [call["function"]["name"] for each in made for call in each]

    plain, slim = (replay(agent, TOOLS, SESSION) for agent in (Everything(TOOLS), Slimmer(TOOLS, {})))
    assert (len(plain), calls(plain)) == (5, ["anvil", "jigsaw"])
    assert (len(slim), calls(slim)) == (6, ["anvil", "find_tools", "use_tool"])
    assert [len(plain[1]["messages"][at]["content"]) for at in (0, -1)] == [16_000, 2_400]
    assert len(compact(slim[0]["tools"])) < len(compact(plain[0]["tools"]))


def test_the_chart_shows_the_best_peer_and_our_figures():
    scores = dict(zip([*PEERS, "hybrid", "semantic"], [0.1, 0.4, 0.3, 0.2, 0.7, 0.9], strict=True))
    costs = {"per_turn": 1.5, "hermes": 0.8, "stable": 0.25}
    results = {
        "recall": {"a & b": {"tools": 9, "recall": {name: {"all": each} for name, each in scores.items()}}},
        "bill": [{"tools": 9, "shares": {name: {"cost": cost} for name, cost in costs.items()}}],
        "speed": [
            {"what": "select, ms", "tools": 9, "ours": 0.02, "against": "ratel-ai", "theirs": 0.06},
            {"what": "select, ms", "tools": 9, "ours": 0.02, "against": "bm25s", "theirs": 0.1},
        ],
    }
    labels = [
        node.text for node in ElementTree.fromstring(chart.draw(results)) if node.get("font-size") == "10"
    ]
    assert labels == ["0.40", "0.70", "0.90", "1.50", "0.80", "0.25", "60", "100", "20"]
