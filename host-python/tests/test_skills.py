"""A large index of skills keeps every name, and a description comes when a message calls for it."""

import json
import re

import httpx
import pytest
from harness import Call, flat_catalog, mcp_tool
from harness.agent import in_shape
from harness.clients import Upstream, completion

from tool_slimmer import Rewriter, Situation, Transport

WANTED = (
    "calendar-file-notes",
    "Files calendar notes on the <tide> & its height in a harbour, from almanac tables. " * 3,
)
SKILLS = [(f"chore-{n}", f"Does chore number {n} é. " + "It is dull work. " * 8) for n in range(250)] + [
    WANTED
]
ASK = "what is the height of the tide in the harbour, by the almanac?"
TOOLS = [
    in_shape("chat_completions", tool) for tool in [mcp_tool("skill", "Load a skill."), *flat_catalog(120)]
]


def lines(skills):
    body = "".join(f"    - {name}: {text}\n" for name, text in skills)
    return f"Before.\n<available_skills>\n  work: All sorts.\n{body}</available_skills>\nAfter."


def elements(skills):
    body = "".join(
        f"  <skill>\n    <name>{name}</name>\n"
        f"    <description>{text.replace('&', '&amp;').replace('<', '&lt;')}</description>\n"
        f"    <location>/s/{name}/SKILL.md</location>\n  </skill>\n"
        for name, text in skills
    )
    return f"Before.\n<available_skills>\n{body}</available_skills>\nAfter."


def request(system, *said, tools=TOOLS):
    turns = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]
    return {"model": "m", "tools": tools, "messages": [{"role": "system", "content": system}, *turns]}


def texts(sent):
    return [message["content"] for message in sent["messages"]]


def sent(system, *said, settings=None, situation=None, **more):
    rewriter = Rewriter({**(settings or {}), "fail_open": False})
    return texts(rewriter.rewrite(request(system, *said, **more), "c", situation).request)


every_markup = pytest.mark.parametrize("markup", [lines, elements])


@every_markup
def test_every_name_stays_within_the_budget_and_all_conversations_share_it(markup):
    index = sent(markup(SKILLS), "hello")[0]
    block = re.search("<available_skills>.*</available_skills>", index, re.DOTALL)[0]
    assert 15_000 < len(block.encode()) <= 16_000 and index.startswith("Before.") and "\nAfter." in index
    assert re.findall(r"(?:    - |<name>)([\w-]+)", block) == [name for name, _ in SKILLS]
    assert "almanac" not in index and sent(markup(SKILLS), ASK)[0] == index


@pytest.mark.parametrize(
    ("system", "settings"),
    [
        (lines(SKILLS[:20]), {}),
        (elements(SKILLS), {"budgets": {"skills": 100_000}}),
        (elements(SKILLS), {"dry_run": True}),
        (lines(SKILLS).replace("  work:", "  art [names only]: a, b\n  work:"), {}),
        (elements(SKILLS).replace("<name>", "<id>"), {}),
    ],
    ids=["small", "within the user's budget", "dry run", "budgeted by the agent", "unknown markup"],
)
def test_an_index_that_is_not_ours_to_slim_is_untouched(system, settings):
    assert sent(system, ASK, settings=settings)[0] == system


@every_markup
def test_a_hint_is_quoted_data_and_stays_where_it_was_put(markup):
    rewriter = Rewriter({"fail_open": False})
    first, second = (
        texts(rewriter.rewrite(request(markup(SKILLS), *said), "c").request)
        for said in ([ASK], [ASK, "High.", f"and {ASK}"])
    )
    line = next(line for line in first[1].splitlines() if line.startswith(f"- {WANTED[0]}: "))
    assert json.loads(line.partition(": ")[2]) == WANTED[1].strip() and "<tide>" not in line
    assert second[:2] == first and "almanac tables" not in second[3]
    assert sent(markup(SKILLS), "thanks, that is all for today")[1] == "thanks, that is all for today"


def test_a_conversation_that_began_with_the_whole_index_keeps_it():
    whole = Rewriter({"budgets": {"skills": 100_000}})
    whole.rewrite(request(lines(SKILLS), "hello"), "c")
    later = Rewriter(store=whole.store).rewrite(request(lines(SKILLS), "hello", "Hi.", ASK), "c")
    assert texts(later.request)[0] == lines(SKILLS)


def test_an_agent_that_reads_a_skills_file_is_told_where_each_is():
    system = elements(SKILLS).replace("/s/chore-99/", "/elsewhere/")
    index = sent(system, "hello", tools=TOOLS[1:])[0]
    assert "/s/NAME/SKILL.md" in index and "/elsewhere/SKILL.md" in index


def test_a_host_may_say_more_than_the_index_does():
    details = [
        {"name": "chore-240", "is_used": True},
        {"name": "chore-241", "description": "All of it.", "keywords": "zeppelin mooring ballast"},
    ]
    situation = Situation(describe_skills=lambda: details)
    index, message = sent(lines(SKILLS), "check the zeppelin's ballast and mooring", situation=situation)
    assert "chore-240: Does" in index and '- chore-241: "All of it."' in message


def test_find_tools_finds_a_skill_through_a_transport():
    upstream = Upstream(completion(Call("find_tools", {"query": "tide almanac"})), completion("Done."))
    client = httpx.Client(transport=Transport({"fail_open": False}, transport=upstream))
    client.post("http://127.0.0.1/v1/chat/completions", json=request(elements(SKILLS), "hello"))
    first, second = map(texts, upstream.sent)
    assert first[0] == second[0] and "almanac" not in first[0] and "almanac tables" in second[1]
