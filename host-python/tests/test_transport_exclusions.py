"""Through a transport, no route takes an excluded tool to a model, or brings back a call to one."""

import gzip
import json
import os
import subprocess
import sys

import httpx
import pytest
from harness import Call
from harness.clients import PATHS, Upstream, completion, request_of

from tool_slimmer import Transport

GONE = "send_message"
SETTINGS = {"disabled_tools": [GONE, "web_search", "apply_patch"]}
CHAT, CLAUDE, RESPONSES, GEMINI = (request_of(mode, ["hello"])[1] for mode in PATHS)
CHAT_PATH, CLAUDE_PATH, RESPONSES_PATH, GEMINI_PATH = PATHS.values()
PLAIN = json.dumps(CHAT).encode()


def post(path, body, *responses, headers=None):
    """The bytes that the provider was sent, and the response that the client got."""
    upstream = Upstream(*responses)
    client = httpx.Client(transport=Transport(SETTINGS, transport=upstream), base_url="http://127.0.0.1")
    content = body if isinstance(body, bytes) else json.dumps(body)
    response = client.post(path, content=content, headers=headers)
    return [request.content for request in upstream.requests], response


def zstd(data):
    """A frame that holds `data` as one raw block."""
    size = len(data)
    return b"\x28\xb5\x2f\xfd\xa0" + size.to_bytes(4, "little") + (size * 8 + 1).to_bytes(3, "little") + data


ADDED = {"type": "additional_tools", "role": "developer", "tools": RESPONSES["tools"]}
REQUESTS = {
    "several choices": (CHAT_PATH, {**CHAT, "n": 2}),
    "a token count": (f"{CLAUDE_PATH}/count_tokens", CLAUDE),
    "legacy functions": (CHAT_PATH, {"messages": [], "functions": [t["function"] for t in CHAT["tools"]]}),
    "tools in the history": (RESPONSES_PATH, {"input": [ADDED, *RESPONSES["input"]]}),
    "a hosted tool": (RESPONSES_PATH, {**RESPONSES, "tools": [*RESPONSES["tools"], {"type": "web_search"}]}),
    "tools as one object": (GEMINI_PATH, {**GEMINI, "tools": GEMINI["tools"][0]}),
    "an escaped colon": (GEMINI_PATH.replace(":", "%3A"), GEMINI),
}


@pytest.mark.parametrize("route", REQUESTS)
def test_it_is_left_out_of_a_request(route):
    (sent,), response = post(*REQUESTS[route], {"answer": 42})
    assert b"get_forecast" in sent and GONE.encode() not in sent and b"web_search" not in sent
    assert response.json() == {"answer": 42}


def test_a_call_in_an_unknown_shape_of_response_is_blocked():
    _, response = post(
        CHAT_PATH, CHAT, {"outputs": [{"type": "function_call", "name": GONE, "arguments": {}}]}
    )
    assert response.status_code == 400 and GONE not in response.text


def test_a_request_without_tools_to_another_route_passes():
    (sent,), response = post("/v1/embeddings", b'{"input": "hi"}', {"answer": 42})
    assert (sent, response.json()) == (b'{"input": "hi"}', {"answer": 42})


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (gzip.compress(PLAIN), {"content-encoding": "gzip"}),
        (zstd(PLAIN), {"content-encoding": "zstd"}),
        (PLAIN, {"content-type": "application/octet-stream"}),
    ],
    ids=["gzip", "zstd", "untyped"],
)
def test_a_body_is_slimmed_however_it_is_wrapped(body, headers):
    (sent,), _ = post(CHAT_PATH, body, completion("ok"), headers=headers)
    assert "find_tools" in str(json.loads(sent)) and GONE.encode() not in sent


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (PLAIN[:-1] + b', "temperature": NaN}', {}),
        (PLAIN[:-1] + b', "metadata": ' + b"[" * 20_000 + b"]" * 20_000 + b"}", {}),
        (PLAIN, {"content-encoding": "unheard-of"}),
        (PLAIN, {"authorization": "AWS4-HMAC-SHA256 Credential=none"}),
    ],
    ids=["NaN", "deep", "unknown encoding", "signed"],
)
def test_a_body_that_may_be_unreadable_is_policed_or_refused(body, headers):
    sent, response = post(CHAT_PATH, body, completion("ok"), headers=headers)
    assert GONE not in str(sent)
    assert sent or (response.is_client_error and "exclu" in response.json()["error"]["message"])


def output(*items):
    return {"id": "resp_1", "object": "response", "status": "completed", "output": items}


def custom_completion():
    document = completion(Call("any"))
    call = {"id": "c", "type": "custom", "custom": {"name": "apply_patch", "input": "x"}}
    document["choices"][0]["message"]["tool_calls"] = [call]
    return document


CALL = {"type": "function_call", "call_id": "c", "name": GONE, "arguments": "{}"}
CUSTOM = {"type": "custom_tool_call", "call_id": "c", "name": "apply_patch", "input": "x"}
CALLS = {
    "several choices": (CHAT_PATH, {**CHAT, "n": 2}, completion("ok", Call(GONE)), completion("ok")),
    "background": (RESPONSES_PATH, {**RESPONSES, "background": True}, output(CALL), output()),
    "a conversation": (RESPONSES_PATH, {**RESPONSES, "conversation": "conv_1"}, output(CALL), output()),
    "custom": (RESPONSES_PATH, RESPONSES, output(CUSTOM), output()),
    "custom in chat": (CHAT_PATH, CHAT, custom_completion(), completion("ok")),
}


@pytest.mark.parametrize("route", CALLS)
def test_a_call_to_it_is_never_delivered(route):
    _, response = post(*CALLS[route])
    assert f'"{GONE}"' not in response.text and '"apply_patch"' not in response.text


WITHOUT_COMPONENT = """
import json
from harness import Call
from harness.clients import Client, Upstream, completion
from tool_slimmer import Transport

upstream = Upstream(completion("ok"), completion(Call("send_message")), completion("ok"))
transport = Transport({"disabled_tools": ["send_message"]}, transport=upstream)
texts = [Client("http://127.0.0.1", transport=transport).ask(["hello"]).text for _ in range(2)]
print(json.dumps([[tool["function"]["name"] for tool in upstream.sent[0]["tools"]], *texts]))
"""


def test_without_the_component_exclusions_hold(tmp_path):
    missing = {"TOOL_SLIMMER_COMPONENT": str(tmp_path / "none.wasm"), "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_COMPONENT], env=os.environ | missing)
    names, plain, blocked = json.loads(printed)
    assert len(names) == 39 and GONE not in names
    assert json.loads(plain) == completion("ok") and f'"{GONE}"' not in blocked
