"""`RedisStore` on a real server."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Call, flat_catalog
from harness.agent import Agent
from harness.redis_server import RedisServer
from redis import Redis

from tool_slimmer import InputError, RedisStore, Rewriter, ToolSlimmerError
from tool_slimmer.rewriting import Record
from tool_slimmer.storage import redis_store

TOOLS = flat_catalog(40)
FIRST, SECOND = "get_forecast", "export_pdf"
ARGUMENTS = dict.fromkeys(["region", "city", "library", "id"], "zanzibar")
#: No busy machine takes this long to answer.
PATIENT = 30


@pytest.fixture
def server():
    with RedisServer() as running:
        yield running


@pytest.fixture
def client(server):
    with Redis.from_url(server.url) as connected:
        yield connected


@pytest.fixture
def replica(server):
    return lambda **options: RedisStore(server.url, **{"timeout": PATIENT, **options})


def failures(caplog):
    return [record.message for record in caplog.records if "Redis failed" in record.message]


class Balancer:
    """Gives each request to the next of its rewriters."""

    def __init__(self, *stores):
        self.rewriters = [Rewriter({"fail_open": False}, store=store) for store in stores]

    def rewrite(self, *arguments):
        self.rewriters.append(self.rewriters.pop(0))
        return self.rewriters[-1].rewrite(*arguments)


@pytest.mark.parametrize("is_shared", [True, False])
def test_replicas_keep_each_others_prefix_if_they_share_their_keys(provider, replica, is_shared):
    balancer = Balancer(replica(), replica() if is_shared else replica(prefix="other:"))
    agent = Agent(provider, "chat_completions", balancer, TOOLS)
    for name in (FIRST, SECOND):
        agent.say(f"run {name}", Call("use_tool", {"name": name, "arguments": ARGUMENTS}))
    assert [name for name, _ in agent.ran] == [FIRST, SECOND]
    pairs = zip(agent.requests, agent.requests[1:], strict=False)
    assert all(later.extends(earlier) for earlier, later in pairs) == is_shared


def test_every_key_expires_and_none_holds_a_word_of_a_message(provider, replica, client):
    agent = Agent(provider, "chat_completions", Balancer(replica(expiry=600)), TOOLS)
    agent.say(f"zanzibar {FIRST}", Call(FIRST, ARGUMENTS))
    lives = {key.decode(): client.ttl(key) for key in client.scan_iter()}
    assert 0 < lives.pop("tool-slimmer:conversation:one") <= 600
    assert lives.keys() == {"tool-slimmer:value:learned", "tool-slimmer:value:policy"}
    assert min(lives.values()) > 600
    assert not any(b"zanzibar" in client.get(key) for key in client.scan_iter())


def test_no_update_is_lost_between_replicas(replica):
    stores = [replica() for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda at: stores[at % 4].update("marks", lambda marks: marks + "é"), range(200)))
    assert replica().get("marks") == "é" * 200


@pytest.mark.parametrize("fault", ["ended", "frozen", "full"])
def test_a_failing_server_is_tried_once_and_the_prefix_holds(
    provider, server, replica, client, fault, caplog, monkeypatch
):
    monkeypatch.setattr(redis_store, "REST_SECONDS", 3600)
    agent = Agent(provider, "chat_completions", Balancer(replica()), TOOLS)
    before = agent.say(f"run {FIRST}")
    store = replica(timeout=1 if fault == "frozen" else PATIENT)
    agent.rewriter = Balancer(store)
    agent.say("go on")
    if fault == "full":
        client.config_set("maxmemory", 1)
    else:
        server.process.send_signal(signal.SIGSTOP if fault == "frozen" else signal.SIGKILL)
    during = agent.say(f"run {SECOND}")
    assert during.extends(before) and agent.say("thanks").extends(during)
    assert len(failures(caplog)) == 1 and store.fault in failures(caplog)[0]


def test_exclusions_hold_when_the_server_was_never_there(provider, server, replica, caplog):
    server.process.kill()
    server.process.wait()
    rewriter = Rewriter({"disabled_tools": [FIRST], "fail_open": False}, store=replica())
    sent = Agent(provider, "chat_completions", rewriter, TOOLS).say(f"run {SECOND}")
    assert "use_tool" in sent.tool_names and FIRST not in str(sent.body) and failures(caplog)


def test_after_an_outage_the_later_record_counts(replica, client, monkeypatch):
    monkeypatch.setattr(redis_store, "REST_SECONDS", 0)
    one, other = replica(), replica()
    one.save("talk", Record("before"))
    client.config_set("maxmemory", 1)
    one.save("talk", Record("during"))
    client.config_set("maxmemory", 0)
    assert (one.load("talk").state, other.load("talk").state, one.fault) == ("during", "before", None)
    other.save("talk", Record("after"))
    assert one.load("talk").state == "after"


def test_an_empty_record_deletes_its_key(replica, client):
    store = replica()
    store.save("talk", Record("kept"))
    store.save("talk", Record())
    assert store.load("talk") == Record() and not client.keys()


def test_a_server_that_restarts_empty_is_filled_again(server, replica):
    store = replica()
    store.update("marks", lambda _: "a")
    store.save("talk", Record("kept"))
    server.stop()
    server.start()
    store.update("marks", lambda marks: marks + "b")
    assert (store.load("talk").state, replica().get("marks")) == ("kept", "ab")


@pytest.mark.parametrize("stored", [b"\xff", b"7", b"[1]", b'["x", "", "", ""]'])
def test_a_damaged_record_is_a_new_conversation(replica, client, stored, caplog):
    client.set("tool-slimmer:conversation:talk", stored)
    assert replica().load("talk") == Record() and "damaged" in caplog.text


def test_a_wrong_password_is_logged_without_it(server, client, caplog):
    client.config_set("requirepass", "right")
    assert RedisStore(f"unix://:hunter2@{server.socket}", timeout=PATIENT).get("any") == ""
    assert failures(caplog) and "hunter2" not in caplog.text


def test_mistakes_name_their_fix(server, monkeypatch):
    with pytest.raises(InputError, match="redis://HOST"):
        RedisStore(server.socket)
    with pytest.raises(InputError, match="above 0"):
        RedisStore(server.url, expiry=0)
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(ToolSlimmerError, match=r"tool-slimmer\[redis\]"):
        RedisStore(server.url)
