"""`eval --live` with a good, a clumsy and a silent stand-in. The prompts are model-written."""

import json
import socket

import httpx
import pytest
from harness import Call, HttpError, Provider, Reply, flat_catalog
from harness.server import Server, json_response
from harness.slimmer import readable, use

from tool_slimmer.errors import InputError
from tool_slimmer.trial import line
from tool_slimmer.trial.endpoint import endpoint_at
from tool_slimmer.trial.report import interval
from tool_slimmer.trial.running import Trial

KEY = "dummy-key-for-the-stand-in"
POST = {"workspace": "w", "channel": "general", "text": "Rain"}
#: The first names the tool, which reveals it. The others need a look-up.
TEXTS = ["Use send_message to say that it rains.", *(f"Do the usual, number {n}." for n in range(5))]
PATHS = {"chat": "/v1", "responses": "/v1", "anthropic": "", "gemini": ""}


def good(request):
    if "send_message" in request.tool_names:
        return Call("send_message", POST)
    is_known = "send_message" in readable(request)
    return use("send_message", POST) if is_known else Call("find_tools", {"names": ["send_message"]})


def clumsy(request):
    """It manages a listed tool, but through the bridge it gives a number for a text."""
    call = good(request)
    return use("send_message", {**POST, "text": 5}) if call.name == "use_tool" else call


@pytest.fixture
def provider():
    with Provider() as running:
        running.default = good
        yield running


@pytest.fixture
def live(run, provider, tmp_path, monkeypatch):
    tools = [{**tool, "toolset": "office"} for tool in flat_catalog(40)]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    prompts = [{"text": text, "expected_any": ["send_message"]} for text in TEXTS]
    (tmp_path / "prompts.json").write_text(json.dumps(prompts))
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)

    def live(*more, url=f"{provider.url}/v1", yes=True, status=0):
        files = ("--prompts", tmp_path / "prompts.json", "--schemas", tmp_path / "tools.json")
        ran = run("eval", *files, "--live", url, "--model", "m", *["--yes"] * yes, *more, status=status)
        assert KEY not in ran.out + ran.err
        return ran

    return live


def outcomes(report, side):
    return [row["sides"][side]["outcome"] for row in report["rows"]]


@pytest.mark.parametrize("format", PATHS)
def test_a_good_model_hits_on_both_sides_and_the_bill_is_the_providers(live, provider, home, format):
    report = live("--format", format, "--min-hit-rate", 1, url=provider.url + PATHS[format]).json
    assert outcomes(report, "all_tools") == outcomes(report, "stable") == ["hit"] * 6
    assert [side["look_ups"] for side in report["sides"].values()] == [0, 5]
    assert (report["warnings"], report["setting"]) == ([], None)
    whole = [request for request in provider.requests if len(request.tool_names) == 40]
    slimmed = [request for request in provider.requests if "find_tools" in request.tool_names]
    assert (len(whole), len(slimmed), len(provider.requests)) == (6, 11, 17)
    for side, requests in zip(report["sides"].values(), (whole, slimmed), strict=True):
        billed = side["input_tokens"] + side["cache_read_tokens"] + side["cache_write_tokens"]
        assert billed == sum(request.usage.input for request in requests)
        assert side["cache_read_tokens"] == sum(request.usage.cache_read for request in requests) > 0
        assert side["output_tokens"] == sum(request.usage.output for request in requests)
    assert "office" in slimmed[0].description("find_tools")
    assert all(KEY in str(each.headers) and b'"toolset"' not in each.raw for each in provider.requests)
    assert not home.decisions.exists()


def test_interactions(live):
    def answer(method, path, headers, raw):
        assert (path, headers["x-goog-api-key"]) == ("/v1beta/interactions", KEY)
        is_slimmed = "use_tool" in [tool["name"] for tool in json.loads(raw)["tools"]]
        call = use("send_message", json.dumps(POST)) if is_slimmed else Call("send_message", POST)
        step = {"type": "function_call", "id": "c1", "name": call.name, "arguments": call.arguments}
        usage = {"total_input_tokens": 10, "total_output_tokens": 2}
        return json_response({"id": "i1", "status": "requires_action", "steps": [step], "usage": usage})

    server = Server(answer, 0)
    try:
        sides = live("--format", "interactions", url=server.url).json["sides"]
    finally:
        server.close()
    assert [(side["hits"], side["input_tokens"]) for side in sides.values()] == [(6, 60), (6, 60)]


def test_a_clumsy_model_misses_the_gate_and_is_told_to_grow(live, provider):
    provider.default = clumsy
    report = live("--min-hit-rate", 0.5, status=1).json
    assert outcomes(report, "stable") == ["invalid_arguments"] * 6
    assert "below 0.5" in report["error"] and "--delivery" in report["verdict"]
    report = live("--delivery").json
    assert [side["hits"] for side in report["sides"].values()] == [6, 0, 6, 0]
    assert (report["setting"], report["sides"]["stable"]["p_value"]) == ({"delivery": "grow"}, 0.031)
    assert "native worked as stable" in report["warnings"][0]


def test_native_additions_are_sent_without_toolsets(live, provider, home):
    provider.default = lambda request: Call("send_message", POST) if request.added else good(request)
    home.config.write_text("tool_slimmer: {delivery: native, native_hosts: [127.0.0.1]}")
    report = live("--format", "responses", "--model", "gpt-5.5").json
    assert (report["sides"]["native"]["hits"], report["warnings"]) == (6, [])
    assert any(each.added for each in provider.requests)
    assert not any(b'"toolset"' in each.raw for each in provider.requests)


def test_a_silent_model_proves_nothing(live, provider):
    provider.default = "I would rather not."
    assert "says nothing about slimming" in (words := live("--table").words) and "0% to 39%" in words
    assert "| prompt_1 | no call | no call |" in live("--markdown").out
    assert outcomes(live("--max-tokens", 3).json, "stable") == ["cut_off"] * 6


def test_the_most_that_it_may_spend_is_given_in_money_where_the_price_is_known(live, home):
    assert "$" not in live(yes=False, status=1).err
    home.config.write_text("tool_slimmer: {prices: {m: {usd_per_million: 2, cache_write: 1, output: 4}}}")
    most = (ran := live()).json["ceiling"]
    assert most["usd"] == pytest.approx((2 * most["input_tokens"] + 8 * most["output_tokens"]) / 1e6)
    assert f"for about ${most['usd']:.2f}." in ran.err


def test_nothing_is_sent_without_consent(live, provider):
    ran = live(yes=False, status=1)
    assert "At most: 42 requests" in ran.err and "OPENAI_API_KEY" in ran.err and "--yes" in ran.json["error"]
    assert not provider.requests


def test_an_excluded_tool_is_sent_on_no_side(live, provider, home):
    home.config.write_text("tool_slimmer: {disabled_tools: [send_message]}")
    provider.default = "No."
    assert "send_message is excluded" in live().json["warnings"][0]
    assert not any("send_message" in readable(request) for request in provider.requests)


@pytest.mark.parametrize("setting", ["enabled: false", "min_total_tools: 99"])
def test_it_says_so_if_nothing_was_hidden(live, home, setting):
    home.config.write_text(f"tool_slimmer: {{{setting}}}")
    assert live().json["verdict"].startswith("No tool was hidden")


def test_an_empty_url_does_not_mean_hermess_model(live):
    assert "the base URL must be" in live(url="", status=1).json["error"]


def test_it_stops_at_what_it_stated(live, provider, monkeypatch):
    stated = Trial.ceiling
    monkeypatch.setattr(Trial, "ceiling", lambda trial: {**stated(trial), "input_tokens": 20_000})
    report = live(status=1).json
    assert report["rows"] and "more than was stated" in report["error"]
    assert sum(len(request.raw) // 4 for request in provider.requests) <= 20_000


def test_a_429_is_waited_out(live, provider, monkeypatch):
    monkeypatch.setattr(line, "_WAITS", (0.01, 0.01))
    provider.script(HttpError(429), HttpError(429), good, HttpError(429))
    ran = live("--min-hit-rate", 1)
    assert "Rate limited" in ran.err and ran.json["sides"]["all_tools"]["refusals"] == 0
    provider.default = HttpError(429)
    assert "quota" in live(status=1).json["error"]


def test_ctrl_c_reports_the_finished_prompts(live, provider, monkeypatch):
    send = httpx.Client.send

    def interrupted(client, request):
        if len(provider.requests) == 7:
            raise KeyboardInterrupt
        return send(client, request)

    monkeypatch.setattr(httpx.Client, "send", interrupted)
    report = live(status=130).json
    assert outcomes(report, "stable") == ["hit"] * 2 and "2 of 6" in report["error"]


@pytest.mark.parametrize(
    ("error", "named"),
    [
        (HttpError(401, f"Incorrect key {KEY}"), "the key from OPENAI_API_KEY"),
        (HttpError(400, "API key not valid"), "the key from OPENAI_API_KEY"),
        (HttpError(404, "The model `m` does not exist"), "does not know the model m"),
        (HttpError(404, "Not Found"), "check the base URL"),
    ],
)
def test_a_wrong_key_model_or_url_is_named_at_the_first_request(live, provider, error, named):
    provider.default = error
    assert named in live(status=1).json["error"] and len(provider.requests) == 1


def test_a_closed_port_is_named(live):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert "check the base URL" in live(url=url, status=1).json["error"]


def test_a_refused_list_is_a_miss_and_a_servers_error_is_not_scored(live, provider):
    provider.default = lambda request: HttpError(400, "long") if len(request.tools) == 40 else good(request)
    provider.script(Reply(HttpError(500)))
    report = live().json
    assert outcomes(report, "all_tools") == ["failed", *["refused"] * 5]
    assert [(side["hits"], side["refusals"]) for side in report["sides"].values()] == [(0, 5), (5, 0)]


def test_a_key_goes_only_where_it_belongs():
    def key(url, key_env="", **more):
        return endpoint_at(url, "m", "", key_env, {"OPENAI_API_KEY": "a", "GROQ_API_KEY": "b", **more}).key

    other = "https://models.example/v1"
    assert [key("https://api.openai.com/v1"), key("https://api.groq.com/openai/v1")] == ["a", "b"]
    assert [key(other), key(other, OPENAI_BASE_URL=other), key(other, "GROQ_API_KEY")] == ["", "a", "b"]
    with pytest.raises(InputError, match="set ANTHROPIC_API_KEY"):
        key("https://api.anthropic.com")


def test_the_interval_is_wilsons():
    assert (interval(8, 10), interval(10, 10)) == ([0.49, 0.943], [0.722, 1.0])


def test_a_wrong_command_line(run):
    assert "--prompts" in run("eval", status=2).err
    assert "--live" in run("eval", "--prompts", "p", "--delivery", status=2).err
