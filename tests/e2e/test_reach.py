"""Ways in which other selectors have lost a tool or the cache, tried on real Hermes."""

from harness import Call, assert_each_extends
from harness.slimmer import BRIDGE, CRONJOB, HEAD, TODO, readable, schemas_in, use

PDF = "mcp__docs__export_pdf"


def test_hidden_tools_are_one_step_away_cost_no_prefill_and_outlive_a_compaction(make_hermes, provider):
    config = {"agent.system_prompt": "Save preferences with `memory`."}
    hermes = make_hermes(config={**config, "compression": {"protect_first_n": 0, "protect_last_n": 2}})
    hermes.add_catalog(40)
    provider.auxiliary = "They talked."
    session = hermes.session()

    [greeting], [joke] = (
        session.say(text, "Ha. " * 2_000).requests for text in ("morning!", "tell me a joke")
    )
    assert greeting.tool_names == [*HEAD, *BRIDGE] and readable(joke) == readable(greeting)
    assert "Save preferences with `memory`" in greeting.system
    assert CRONJOB in greeting.description("find_tools")

    note = {"action": "add", "target": "user", "content": "vegetarian"}
    _, saved = session.say("I'm vegetarian", use("memory", note), "Noted.").requests
    assert '"success": true' in saved.results[-1].text

    wanted = [PDF, TODO, "mcp__weather__get_forecast"]
    loads = session.say("hm", *(Call("find_tools", {"names": [name]}) for name in wanted), "Loaded.").requests
    assert [next(iter(schemas_in(request.results[-1].text))) for request in loads[1:]] == wanted
    assert all(request.usage.uncached < 0.2 * request.usage.input for request in loads)
    assert_each_extends(provider.requests)

    for _ in range(6):
        session.say("thanks", "Welcome. " * 1_500)
    session.slash("/compress")
    compacted, found = session.say("hm", Call("find_tools", {"query": "export a PDF"}), "Here.").requests
    assert not compacted.calls and PDF in schemas_in(found.results[-1].text)
