"""`tool-slimmer proxy` as a process, between a client and servers that the tests start."""

import http.client
import json
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import closing, suppress
from unittest.mock import ANY

import httpx
import pytest
from harness import Call, Provider, assert_each_extends
from harness.clients import PATHS, Client, events_in, request_of
from harness.proxy import Proxy
from harness.server import Response, Server, json_response

from tool_slimmer import InputError
from tool_slimmer.proxy import upstream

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
    options += ("--allow-origin", "https://Chat.example/", "--allow-origin", "moz-extension://*")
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
    with Provider() as provider, Proxy(home.root, provider.url) as proxy:
        for mode in PATHS:
            provider.script(FIND, "Found.", "Bye.")
            client = Client(proxy.url, mode, headers={"authorization": f"Bearer {KEY}"}, params={"key": KEY})
            history = client.go_on(["hello zebra"])
            path, body = request_of(mode, [*history, "thanks"], stream=True)
            assert events_in(client.post(path, json=body, params={"alt": "sse"}).text)
            assert_each_extends(provider.requests[-2:])
            assert {"get_forecast", "find_tools"} <= set(provider.last.tool_names)
            assert provider.last.headers["authorization"] == f"Bearer {KEY}"
    assert proxy.printed.splitlines()[1] == f"export OPENAI_BASE_URL={proxy.url}"
    assert "A client: listing 2 of 40 tools" in proxy.printed
    assert proxy.url.startswith("http://127.0.0.1:")
    report = run("savings").json
    assert (report["requests"], report["conversations"]) == (12, 4)
    written = b"".join(path.read_bytes() for path in home.root.rglob("*") if path.is_file())
    assert KEY.encode() not in written and b"zebra" not in written


@pytest.mark.parametrize("options", [(), ("--store", "memory")])
def test_a_conversation_outlives_a_restart_unless_memory_is_asked_for(home, run, options):
    with Provider() as provider:
        provider.script(FIND, "Found.", "Bye.")
        with Proxy(home.root, provider.url, *options) as proxy:
            history = Client(proxy.url).go_on(["hello zebra"])
        with Proxy(home.root, provider.url, *options) as proxy:
            Client(proxy.url).go_on([*history, "thanks"])
    assert provider.last.extends(provider.requests[-2]) == home.proxy_database.exists() == (not options)
    assert not home.database.exists()
    if not options:
        assert home.proxy_database.stat().st_mode & 0o077 == 0
        assert {"path": str(home.proxy_database), "exists": True, "holds": ANY} in run("privacy").json[
            "files"
        ]
        assert "the proxy's conversations" in run("uninstall", "--purge", "--dry-run").out


@pytest.mark.parametrize("piece", [7, 1 << 20])
def test_an_offer_to_upgrade_is_declined_and_every_body_arrives(echo, piece):
    proxy, seen = echo
    seen.clear()
    head = "POST /files HTTP/1.1\r\nHost: localhost\r\n"
    offer = f"{head}Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
    requests = [
        f"{offer}Content-Length: 3\r\n\r\none",
        f"{offer}Transfer-Encoding: chunked\r\n\r\n3\r\ntwo\r\n0\r\n\r\n",
        f"{head}Content-Length: 5\r\n\r\nthree",
        f"{offer}\r\n",
    ]
    with socket.create_connection(("127.0.0.1", httpx.URL(proxy.url).port), timeout=30) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for request in requests:
            for at in range(0, len(request), piece):
                client.sendall(request[at : at + piece].encode())
            with http.client.HTTPResponse(client) as response:
                response.begin()
                assert response.status == 418 and response.read()
    assert [each["body"] for each in seen] == ["one", "two", "three", ""]
    assert not any({"upgrade", "http2-settings"} & set(each["headers"]) for each in seen)


def preflight(proxy, origin):
    asked = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,x-own"}
    return httpx.options(f"{proxy.url}/files", headers={"origin": origin, **asked}, trust_env=False)


@pytest.mark.parametrize(
    "origin",
    "tauri://localhost http://tauri.localhost app://obsidian.md vscode-webview://1a2b file:// "  # noqa: SIM905
    "https://chat.example moz-extension://1a2b".split(),
)
def test_a_desktop_program_or_a_named_origin_may_read_every_answer(echo, origin):
    proxy, seen = echo
    seen.clear()
    granted = preflight(proxy, origin)
    assert granted.status_code == 204 and not seen
    assert granted.headers["access-control-allow-headers"] == "authorization,x-own"
    answers = [send(proxy, "POST", path, {"Origin": origin})[0] for path in ("/files", "/../files")]
    assert [each.status for each in answers] == [418, 400]
    assert {each.headers["access-control-allow-origin"] for each in (granted, *answers)} == {origin}


@pytest.mark.parametrize(
    "origin",
    "null app https://other.example http://localhost:3000 http://tauri.localhost.example "  # noqa: SIM905
    "http://chat.example chrome-extension://1a2b ipfs://1a2b".split(),
)
def test_any_other_origin_is_refused_with_its_preflight(echo, origin):
    proxy, seen = echo
    seen.clear()
    response, document = send(proxy, "POST", "/files", {"Origin": origin})
    assert response.status == 403 and "--allow-origin" in document["error"]["message"]
    refused = preflight(proxy, origin)
    assert refused.status_code == 403 and "access-control-allow-origin" not in refused.headers and not seen


def test_it_sends_through_the_environments_proxy(tmp_path):
    office = Server(lambda method, path, headers, body: json_response([path, headers["proxy-authorization"]]))
    variable = office.url.replace("//", "//me:pw@")
    with closing(office), Proxy(tmp_path, "http://provider.invalid/v1", HTTP_PROXY=variable) as proxy:
        assert send(proxy, "GET", "/models")[1] == ["http://provider.invalid/v1/models", "Basic bWU6cHc="]


@pytest.mark.parametrize(
    ("url", "variables", "chosen"),
    [
        ("https://api.example", {"https_proxy": "office.example:3128"}, "http://office.example:3128"),
        ("https://api.example", {"all_proxy": "http://office.example"}, "http://office.example"),
        ("https://api.example", {"http_proxy": "http://office.example"}, None),
        ("https://eu.api.example", {"https_proxy": "office.example", "no_proxy": "a, .api.example"}, None),
        ("http://localhost:11434", {"http_proxy": "http://office.example"}, None),
        ("https://api.example", {"https_proxy": "http://localhost:{port}"}, None),
    ],
)
def test_which_proxy_comes_next(monkeypatch, url, variables, chosen):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        monkeypatch.setattr("os.environ", {name: text.format(port=port) for name, text in variables.items()})
        assert upstream._next_proxy(httpx.URL(url), listener) == chosen


def test_it_will_not_be_its_own_upstream():
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(InputError, match="own address"):
        upstream.sender(httpx.URL(f"http://localhost:{listener.getsockname()[1]}/v1"), listener, None)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "UNRELATED"])
def test_it_trusts_the_certificates_that_the_environment_names(tmp_path, variable):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    class Secure(Server):
        def finish_request(self, request, address):
            with suppress(OSError), context.wrap_socket(request, server_side=True) as secured:
                super().finish_request(secured, address)

    with (
        closing(Secure(lambda *_: json_response({}))) as server,
        Proxy(tmp_path, server.url.replace("http", "https"), **{variable: str(certificate)}) as proxy,
    ):
        assert send(proxy, "GET", "/models")[0].status == (502 if variable == "UNRELATED" else 200)


@pytest.mark.parametrize(
    ("name", "value"), [("https_proxy", f"ftp://me:{KEY}@office.example"), ("CURL_CA_BUNDLE", "absent.pem")]
)
def test_a_bad_variable_is_named(run, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    ran = run("proxy", "--upstream", "https://api.example", "--port", 0, status=1)
    assert name.upper() in ran.err and KEY not in ran.err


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
        (["--allow-origin", "null"], "--allow-origin must be"),
        (["--allow-origin", "https://*"], "--allow-origin must be"),
        (["--store", "ftp://store.example"], "redis://"),
    ],
)
def test_a_bad_option_is_explained(run, options, words):
    ran = run("proxy", "--upstream", "https://api.example", "--port", 0, *options, status=1)
    assert words in " ".join(ran.err.split()) and KEY not in ran.err and not ran.out


def test_a_bad_setting_or_a_missing_extra_stops_it(run, home, monkeypatch):
    home.config.write_text("tool_slimmer:\n  top_k: many\n")
    assert "top_k" in run("proxy", "--upstream", "https://api.example", status=1).err
    monkeypatch.delitem(sys.modules, "tool_slimmer.proxy.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "tool-slimmer[proxy]" in run("proxy", "--upstream", "https://api.example", status=1).err
