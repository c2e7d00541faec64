"""`tool-slimmer proxy` as a process, between a client and servers that the tests start."""

import http.client
import json
import socket
import sys
import threading

import httpx
import pytest
from harness import Call, Provider, assert_each_extends
from harness.clients import PATHS, Client, events_in, request_of
from harness.proxy import Proxy
from harness.server import Response, Server

FIND = Call("find_tools", {"query": "zebra"})
KEY = "sk-stand-in-secret"


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    """A proxy whose upstream answers with what it was sent, and the list of those requests."""
    seen = []

    def answer(method, path, headers, body):
        seen.append({"method": method, "path": path, "headers": headers, "body": body.decode()})
        return Response(418, "text/teapot", [json.dumps(seen[-1]).encode()])

    server = Server(answer)
    options = ("--max-body", 1, "--allow-host", "Slimmer.example")
    with Proxy(tmp_path_factory.mktemp("home"), f"{server.url}/base/", *options) as proxy:
        yield proxy, seen
    server.close()


def send(proxy, method, path, headers=(), body=None):
    """Unlike httpx, this sends the path and the headers just as they are given."""
    connection = http.client.HTTPConnection(proxy.url.removeprefix("http://"), timeout=30)
    connection.request(method, path, body, dict(headers))
    response = connection.getresponse()
    document = json.loads(response.read())
    connection.close()
    return response, document


def test_conversations_are_slimmed_and_logged_without_words_or_keys(home, run):
    home.config.write_text("tool_slimmer:\n  always_include: [get_forecast]\n")
    with Provider() as provider, Proxy(home.root, provider.url, "--store", home.root / "proxy.db") as proxy:
        for mode in PATHS:
            provider.script(FIND, "Found.", "Bye.")
            client = Client(proxy.url, mode, headers={"authorization": f"Bearer {KEY}"}, params={"key": KEY})
            history = client.go_on(["hello zebra"])
            path, body = request_of(mode, [*history, "thanks"], stream=True)
            assert events_in(client.post(path, json=body, params={"alt": "sse"}).text)
            assert_each_extends(provider.requests[-3:])
            assert provider.last.tool_names[:2] == ["get_forecast", "find_tools"]
            assert provider.last.headers["authorization"] == f"Bearer {KEY}"
    assert proxy.printed.splitlines()[1:] == [f"export OPENAI_BASE_URL={proxy.url}"]
    assert proxy.url.startswith("http://127.0.0.1:")
    report = run("savings").json
    assert (report["requests"], report["conversations"]) == (12, 4)
    written = b"".join(path.read_bytes() for path in home.root.rglob("*") if path.is_file())
    assert KEY.encode() not in written and b"zebra" not in written


def test_other_paths_and_statuses_pass_unchanged(echo):
    headers = {"X-Own": "1", "Connection": "x-hop", "X-Hop": "1", "Proxy-Authorization": "x"}
    response, seen = send(echo[0], "POST", "/files/a%20b", headers, '{ "tools": [1] }')
    assert (response.status, response.headers["content-type"]) == (418, "text/teapot")
    assert (seen["method"], seen["path"], seen["body"]) == ("POST", "/base/files/a%20b", '{ "tools": [1] }')
    assert set(seen["headers"]) == {"host", "accept-encoding", "content-length", "x-own"}
    assert send(echo[0], "GET", "//models")[1]["path"] == "/base//models"


@pytest.mark.parametrize(
    ("path", "headers", "status", "words"),
    [
        ("/models", {"Host": "other.example"}, 403, "--allow-host"),
        ("/models", {"Host": "localhost.other.example"}, 403, "--allow-host"),
        ("/models", {"Host": "["}, 403, "--allow-host"),
        ("/models", {"Origin": "https://other.example"}, 403, "Origin"),
        ("/models", {"Origin": "null"}, 403, "Origin"),
        ("/../models", {}, 400, "path"),
        ("/%2E%2e/models", {}, 400, "path"),
        ("/models", {"Content-Length": str(2 << 20)}, 413, "1 MiB"),
    ],
)
def test_a_refused_request_goes_nowhere(echo, path, headers, status, words):
    proxy, seen = echo
    seen.clear()
    response, document = send(proxy, "POST", path, headers)
    assert response.status == status and words in document["error"]["message"] and not seen


def test_a_body_of_unstated_size_is_limited_too(echo):
    assert send(echo[0], "POST", "/files", body=iter([b"x" * (1 << 19)] * 3))[0].status == 413


def test_its_own_names_are_accepted(echo):
    for headers in ({"Host": "slimmer.example"}, {"Host": "localhost:1"}, {"Origin": echo[0].url}):
        assert send(echo[0], "GET", "/models", headers)[0].status == 418


def test_it_talks_to_its_upstream_only(echo):
    with Provider() as other:
        path, body = request_of("chat_completions", ["hello"])
        send(echo[0], "POST", other.url + path, {"Host": "localhost"}, json.dumps(body))
        assert not other.requests


def test_a_break_on_either_side_reaches_the_other(tmp_path):
    head = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
    event = b'data: {"choices": [{"delta": {"content": "Hi"}}]}\n\n'
    begun = head + b"%x\r\n%s\r\n" % (len(event), event)
    path, body = request_of("chat_completions", ["hello"], stream=True)
    text = json.dumps(body)
    request = f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(text)}\r\n\r\n{text}".encode()

    def accept():
        connection = upstream.accept()[0]
        connection.settimeout(30)
        reader = connection.makefile("rb")
        reader.readline()
        reader.read(int(http.client.parse_headers(reader)["content-length"]))
        reader.close()
        return connection

    upstream = socket.create_server(("127.0.0.1", 0))
    upstream.settimeout(30)
    with upstream, Proxy(tmp_path, f"http://127.0.0.1:{upstream.getsockname()[1]}") as proxy:
        for answer in (b"", begun):
            client = socket.create_connection(("127.0.0.1", httpx.URL(proxy.url).port), timeout=30)
            client.sendall(request)
            with accept() as provider:
                provider.sendall(answer)
                while answer and b"Hi" not in client.recv(4096):
                    pass
                client.close()
                assert provider.recv(1) == b"", "the client has left"

        def break_off(answer):
            with accept() as provider:
                provider.sendall(answer)

        threading.Thread(target=break_off, args=(begun,)).start()
        with pytest.raises(httpx.RemoteProtocolError):
            Client(proxy.url).ask(["hello"], stream=True)
        threading.Thread(target=break_off, args=(b"",)).start()
        response = Client(proxy.url).ask(["hello"])
        assert response.status_code == 502 and "--upstream" in response.text
    assert "Traceback" not in proxy.printed


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--upstream", "api.example/v1"], "--upstream must be a URL"),
        (["--upstream", f"https://api.example/v1?key={KEY}"], "no password or query"),
        (["--port", 70000], "cannot listen"),
        (["--store-hidden"], "needs --store"),
        (["--store", "ftp://store.example"], "redis://"),
    ],
)
def test_a_bad_option_is_explained(run, options, words):
    ran = run("proxy", "--upstream", "https://api.example", *options, status=1)
    assert words in " ".join(ran.err.split()) and KEY not in ran.err and not ran.out


def test_a_bad_setting_or_a_missing_extra_stops_it(run, home, monkeypatch):
    home.config.write_text("tool_slimmer:\n  top_k: many\n")
    assert "top_k" in run("proxy", "--upstream", "https://api.example", status=1).err
    monkeypatch.delitem(sys.modules, "tool_slimmer.proxy.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "tool-slimmer[proxy]" in run("proxy", "--upstream", "https://api.example", status=1).err
