"""Odd tools and messages through the whole rewriter, in a process whose memory and time are capped."""

import pytest
from harness import API_MODES, flat_catalog, mcp_tool
from harness.agent import Agent, in_shape
from harness.processes import run_python

from tool_slimmer import Rewriter

CHAT = API_MODES[0]


def odd_tools():
    deep = {}
    for _ in range(1_000):
        deep = {"properties": {"inner": deep}}
    schemas = {
        "odd_boolean": True,
        "odd_property": {"type": "object", "properties": {"a": True, "b": None}, "required": "a"},
        "odd_choice": {"anyOf": [{"type": "object"}]},
        "odd_reference": {"$defs": {"n": {"$ref": "#/$defs/n"}}, "$ref": "#/$defs/n"},
        "odd_depth": deep,
        "odd_enum": {"properties": {"a": {"enum": [f"value{n}" for n in range(200_000)]}}},
    }
    tools = [{"name": name, "description": None, "inputSchema": schema} for name, schema in schemas.items()]
    return [*tools, mcp_tool("odd_twin", "First."), mcp_tool("odd_twin", "Second.")]


def request_with(mode, tools, content):
    agent = Agent(None, mode, None, [])
    agent.tools = [in_shape(mode, tool) for tool in tools]
    blocks = [{"text": content}] if mode == "bedrock_converse" and isinstance(content, str) else content
    agent.history.append({"role": "user", "content": blocks})
    return agent.request()


def tools_in(request):
    return request.get("toolConfig", request)["tools"]


def odd_tools_are_ranked_found_and_sent_untouched():
    odd = odd_tools()
    tools = [*odd, mcp_tool("tune_piano", "Tune a piano."), *flat_catalog(30)]
    for mode in API_MODES:
        rewriter = Rewriter(
            {"fail_open": False, "min_estimated_reduction_percent": 0, "budgets": {"head": 3_000}}
        )
        exchange = rewriter.rewrite(request_with(mode, tools, "tune my piano"), "plain")
        assert "tune_piano" in exchange.report["selected"] and "odd_enum" not in exchange.report["selected"]
        for tool in odd:
            answer = exchange.answer("find_tools", {"names": [tool["name"]]})
            assert tool["name"] in answer and len(answer) < 300_000, (tool["name"], len(answer))

        named = request_with(mode, tools, " ".join(f"use {tool['name']}" for tool in odd))
        sent = set(map(id, tools_in(rewriter.rewrite(named, "named").request)))
        assert [id(tool) in sent for tool in tools_in(named)[: len(odd) - 1]] == [True] * (len(odd) - 1)


def odd_messages_are_slimmed():
    tools = [mcp_tool("tune_piano", "Tune a piano."), *flat_catalog(30)]
    image = [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{'A' * 10_000_000}"}}]
    pastes = [
        f"{filler * (10_000_000 // len(filler))} tune my piano" for filler in ("zz ", "z", "气", '\\"\n')
    ]
    rewriter = Rewriter({"fail_open": False})
    for mode in API_MODES:
        for number, content in enumerate([image, None, [], *pastes]):
            request = request_with(mode, tools, content)
            exchange = rewriter.rewrite(request, f"{mode} {number}")
            assert len(tools_in(exchange.request)) < 20
            assert ("tune_piano" in exchange.report["revealed"]) == isinstance(content, str)
    assert len(rewriter.store.load(f"{CHAT} 3").state) < 20_000


def past_the_limits_the_request_goes_out_with_the_reason():
    many = [{"name": f"t_{n}", "description": "", "inputSchema": {}} for n in range(50_001)]
    heavy = [mcp_tool("light", ""), mcp_tool("heavy", "x" * (65 << 20))]
    for tools, count, cause in ((many, 50_001, "limit of 50000"), (heavy, 2, "limit of 64")):
        exchange = Rewriter().rewrite(request_with(CHAT, tools, "hello"), "one")
        assert len(exchange.request["tools"]) == count
        assert cause in exchange.report["error"] and "switch some MCP servers off" in exchange.report["error"]


@pytest.mark.parametrize(
    "check",
    [
        odd_tools_are_ranked_found_and_sent_untouched,
        odd_messages_are_slimmed,
        past_the_limits_the_request_goes_out_with_the_reason,
    ],
)
def test_under_a_cap_on_memory_and_time(check):
    run_python(f"""
        import logging, resource, runpy

        logging.disable()
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        runpy.run_path({__file__!r})[{check.__name__!r}]()
    """)
