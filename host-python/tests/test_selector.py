"""`Selector`, and the binding under it: results, errors, threads, forks, traps and caps."""

import datetime
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import flat_catalog, mcp_tool
from harness.processes import holds_in_a_fork, run_python

from tool_slimmer import ComponentError, InputError, LimitError, Selection, Selector, SettingsError
from tool_slimmer.binding import calls

TOOLS = [
    mcp_tool("polish_brass", "Polish a brass fitting.", item="Which fitting."),
    mcp_tool("tune_piano", "Tune a piano to concert pitch."),
    mcp_tool("feed_llama", "Feed the llama its hay."),
    mcp_tool("cadré_卷轴", "装裱书法卷轴 🖌"),
    *flat_catalog(40),
]
ASKS = {"polish the brass": "polish_brass", "tune my piano": "tune_piano", "帮我装裱书法": "cadré_卷轴"}

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and resource limits")


@pytest.fixture
def selector():
    return Selector(TOOLS)


def works(selector):
    return all(selector.select(message).names[0] == name for message, name in ASKS.items())


def test_pins_come_first_and_a_greeting_gets_nothing_else():
    selector = Selector(iter(TOOLS), {"always_include": "feed_llama", "top_k": 1})
    assert selector.select("tune my piano") == Selection(["feed_llama", "tune_piano"], "ranked")
    assert selector.select("hello") == Selection(["feed_llama"], "low_information_query")
    assert selector.select("hello", forced=["tune_piano"]).names == ["feed_llama", "tune_piano"]


def test_history_keeps_the_tool_for_a_follow_up(selector):
    history = [
        {"role": "user", "content": [{"type": "text", "text": "my piano sounds off"}]},
        {"role": "assistant", "content": None, "tools": ["feed_llama"]},
    ]
    assert selector.select("yes do it").names == []
    assert {"tune_piano", "feed_llama"} <= set(selector.select("yes do it", history).names)


def test_an_explanation_arrives_whole():
    selector = Selector(TOOLS, {"disabled_tools": ["feed_llama"]})
    explained = selector.explain("tune my piano")
    assert Selection(explained.names, explained.reason) == selector.select("tune my piano")
    best, last = explained.tools[0], explained.tools[-1]
    assert (best.name, best.verdict, best.why) == ("tune_piano", "kept", "top_k")
    assert "piano" in best.matches
    assert best.score == pytest.approx(sum(best.parts.values()), abs=1e-3)
    assert (last.name, last.verdict, last.why) == ("feed_llama", "excluded", "disabled_tools")
    assert 0 < best.tokens <= explained.tokens_after < explained.tokens_before
    assert len(selector.explain("tune my piano", limit=2).tools) == len(explained.names) + 2


def test_it_describes_its_catalog_and_settings():
    given = {"topk": 1, "profiles": {"slack": {"top_k": "2", "disabled_servers": "zoo"}}}
    selector = Selector(
        [{"name": "mcp__zoo__feed", "description": "🦙"}, {"name": "a"}], given, platform="slack"
    )
    assert selector.settings["top_k"] == 2
    assert selector.warnings == ["unknown setting topk is ignored; did you mean top_k?"]
    assert [(t.name, t.toolset, t.description, t.mcp, t.excluded_by) for t in selector.tools()] == [
        ("a", "", "", False, ""),
        ("mcp__zoo__feed", "mcp-zoo", "🦙", True, "disabled_servers"),
    ]
    assert Selector(TOOLS).checksum == Selector(TOOLS[::-1]).checksum != selector.checksum


def test_an_mcp_clients_own_objects_are_read():
    from mcp.types import Tool

    assert works(Selector([Tool(**tool) for tool in TOOLS]))


def test_what_was_learned_carries_over_to_a_new_selector():
    tools = [*TOOLS, mcp_tool("a", "Wax skis."), mcp_tool("b", "Wax skis.")]
    selector = Selector(tools)
    assert selector.select("wax skis").names[0] == "a"
    learned = selector.learn([{"tools": ["b"]}] * 20)
    assert selector.select("wax skis").names[0] == "b"
    assert Selector(tools, learned=learned).select("wax skis").names[0] == "b"


@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda _: Selector("tools.json"), InputError, "list of tool definitions, not str"),
        (lambda _: Selector(None), InputError, "not NoneType"),
        (lambda _: Selector(TOOLS[0]), InputError, "pass a JSON list"),
        (lambda _: Selector(TOOLS, {"top_k": -1}), SettingsError, "top_k must be a whole number"),
        (lambda _: Selector(TOOLS, {"min_score": float("nan")}), SettingsError, "min_score must be"),
        (lambda _: Selector(TOOLS, learned="{"), InputError, "learned record"),
        (lambda _: Selector([{"name": f"t{n}"} for n in range(50_001)]), LimitError, "limit of 50000"),
        (lambda _: Selector([{"name": "t", "description": "x" * (64 << 20)}]), LimitError, "65 MiB"),
        (lambda selector: selector.select(7), InputError, "not int"),
        (lambda selector: selector.select("hi", ["earlier"]), InputError, "each history item"),
        (lambda selector: selector.select("hi", [{"tools": 7}]), InputError, "context"),
        (lambda selector: selector.explain("hi", limit=-1), InputError, "context"),
    ],
)
def test_bad_input_is_refused_with_its_cause(selector, attempt, error, words):
    with pytest.raises(error, match=words):
        attempt(selector)
    assert works(selector)


def nested(depth):
    schema = {}
    for _ in range(depth):
        schema = {"properties": {"inner": schema}}
    return schema


def cyclic(branches):
    schema = {"properties": {}}
    schema["properties"].update({f"child{n}": schema for n in range(branches)})
    return schema


def entangled(size):
    """What resolving the references of mutually recursive definitions leaves behind."""
    nodes = [{"properties": {}} for _ in range(size)]
    for node in nodes:
        node["properties"].update({f"p{n}": other for n, other in enumerate(nodes)})
    return nodes[0]


@pytest.mark.parametrize(
    "schema",
    [
        {"description": "lone \ud800 half", "\udc00": 1},
        {"maximum": float("inf"), "default": float("nan")},
        {"enum": {"b", "a"}, "default": datetime.date(2020, 1, 1), "const": b"\xff", (1, 2): 3},
        {"default": {float("nan")}},
        cyclic(3),
        entangled(14),
        nested(1_000),
    ],
    ids=["surrogates", "nan", "not-json", "nan-in-a-set", "cycle", "many-cycles", "deep"],
)
def test_a_tool_that_json_cannot_hold_is_ranked_with_the_others(schema):
    selector = Selector(
        [{"name": "odd", "description": "Inflate the zeppelin.", "parameters": schema}, *TOOLS]
    )
    assert selector.select("inflate the zeppelin").names[0] == "odd"
    assert works(selector)


def test_odd_messages_are_read(selector):
    assert selector.select("tune \ud83d my \0 piano").names[0] == "tune_piano"
    assert selector.select(None).names == selector.select([{"type": "image_url"}]).names == []
    filler = "zz " * 1_700_000
    names = selector.select(f"tune my piano {filler} feed the llama {filler} polish the brass").names
    assert {"tune_piano", "polish_brass"} <= set(names)
    assert "feed_llama" not in names


def test_threads_share_a_selector_and_make_their_own(selector):
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda n: works(selector if n % 20 else Selector(TOOLS)), range(400)))


@posix
def test_a_forked_child_uses_the_parents_selector_and_makes_its_own(selector):
    assert works(selector)
    assert holds_in_a_fork(lambda: works(selector) and works(Selector(TOOLS)))
    assert works(selector)


@posix
def test_a_fork_while_another_thread_is_inside_a_call(selector):
    # Nearly all of this thread's time is spent in the guest, which is when it lets others run.
    message, started, stop = " ".join(f"wordy{n}" for n in range(2_000)), threading.Event(), threading.Event()

    def keep_calling():
        while not stop.is_set():
            started.set()
            selector.select(message)

    with ThreadPoolExecutor(1) as pool:
        calling = pool.submit(keep_calling)
        started.wait()
        outcomes = [holds_in_a_fork(lambda: works(selector)) for _ in range(5)]
        stop.set()
        calling.result()
    assert all(outcomes)


def test_time_is_capped_and_a_fresh_instance_has_all_that_the_old_one_had(selector, monkeypatch):
    selector.learn([{"tools": ["feed_llama"]}] * 5)
    before = selector.explain("tune my piano")
    with monkeypatch.context() as patch, pytest.raises(ComponentError, match="ran out of time"):
        patch.setattr(calls, "FUEL", 100)
        patch.setattr(calls, "FUEL_A_BYTE", 0)
        selector.select("tune my piano")
    assert selector.explain("tune my piano") == before


def test_memory_is_capped(monkeypatch):
    monkeypatch.setattr(calls, "MEMORY_BYTES", 8 << 20)
    with pytest.raises(ComponentError, match="memory"):
        Selector([{"name": "t", "description": "x" * (8 << 20)}])
    assert works(Selector(TOOLS))


@posix
def test_it_works_and_refuses_under_a_cap_on_address_space():
    printed = run_python("""
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
        from tool_slimmer import LimitError, Selector

        tools = [{"name": f"t_{n}", "description": f"Frobnicate widget {n}."} for n in range(50_001)]
        kept = [Selector(tools[:9]) for _ in range(8)]
        print(Selector(tools[1:]).select("use t_777").names[0])
        for refused in (tools, [{"name": "t", "description": "x" * (65 << 20)}]):
            try:
                Selector(refused)
            except LimitError:
                print("refused")
    """)
    assert printed.split() == ["t_777", "refused", "refused"]


def test_importing_the_package_loads_neither_the_runtime_nor_hermes():
    source = "import sys, tool_slimmer; print({'wasmtime', 'numpy', 'hermes_cli'} & set(sys.modules))"
    assert run_python(source) == "set()"


def test_python_ends_quietly_however_late_the_runtime_is_torn_down():
    # Extension modules such as ONNX Runtime keep other modules alive in this way.
    printed = run_python("""
        import ctypes, sys
        from tool_slimmer import Selector

        sys.kept = Selector([{"name": "a"}])
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(list(sys.modules.values())))
        print(sys.kept.select("use `a`").names)
    """)
    assert printed == "['a']"
