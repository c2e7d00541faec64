"""`mode: semantic` with the real default model, a folder and an embeddings endpoint."""

import json
import shutil
import sys
import threading
import urllib.error
import urllib.request

import pytest
from harness import HttpError, Provider, Reply, embeddings, flat_catalog, mcp_tool
from harness.agent import Agent
from harness.processes import holds_in_a_fork

from tool_slimmer import Rewriter, Selector, ToolSlimmerError
from tool_slimmer.semantic import embedder, encoders

TOOLS = [
    mcp_tool("tune_piano", "Tune a piano to concert pitch."),
    mcp_tool("call_vet", "Consult a veterinarian regarding a sick animal."),
    *flat_catalog(40),
]
#: It shares no word with `call_vet`, nor any that the aliases know.
AILING = "my dachshund keeps vomiting"
MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOL_SLIMMER_CACHE", str(tmp_path / "cache"))
    restart()
    yield tmp_path / "cache"
    restart()


@pytest.fixture
def endpoint():
    with Provider() as provider:
        provider.synonyms = {"dachshund": "animal", "vomiting": "sick", "keeps": "veterinarian"}
        yield provider


def restart():
    """Forget all that a new process would not have."""
    embedder.Embedder.shared.cache_clear()


def semantic(**more):
    return {"mode": "semantic", "semantic": more}


def through(endpoint, **more):
    return semantic(base_url=f"{endpoint.url}/v1", **{"model": "stand-in", **more})


def embedded(endpoint):
    return [text for request in endpoint.embedding_requests for text in request["input"]]


def await_vectors():
    for thread in threading.enumerate():
        if thread.name == "tool-slimmer-vectors":
            thread.join()


def test_the_default_model_finds_by_meaning_what_words_cannot():
    assert "call_vet" not in Selector(TOOLS).select(AILING).names
    selector = Selector(TOOLS, {"mode": "semantic"})
    best = selector.explain(AILING).tools[0]
    assert (best.name, max(best.parts, key=best.parts.get)) == ("call_vet", "meaning")
    assert selector.select("hello").names == []
    assert selector.select("tune the piano \ud800 " + "la " * 9_000).names[0] == "tune_piano"
    assert holds_in_a_fork(lambda: selector.select("our kitten is unwell").names[0] == "call_vet")


def test_a_model_may_be_a_folder(tmp_path):
    from huggingface_hub import hf_hub_download

    shutil.copy(hf_hub_download(MODEL, "tokenizer.json"), tmp_path)
    (tmp_path / "model.onnx").symlink_to(hf_hub_download(MODEL, "onnx/model.onnx"))
    assert Selector(TOOLS, semantic(model=str(tmp_path))).select(AILING).names[0] == "call_vet"


def test_a_folder_without_a_usable_model_is_named(tmp_path):
    with pytest.raises(ToolSlimmerError, match=r"has no onnx/model\.onnx or model\.onnx; check semantic"):
        Selector(TOOLS, semantic(model=str(tmp_path)))
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("junk")
    with pytest.raises(ToolSlimmerError, match=r"cannot be loaded .*check semantic\.model"):
        Selector(TOOLS, semantic(model=str(tmp_path)))


def test_a_failed_download_says_what_to_do(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(encoders.EncoderError, match=r"cannot be downloaded.*name a folder"):
        Selector(TOOLS, semantic())


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(encoders.EncoderError, match=r"needs onnxruntime.*tool-slimmer\[semantic\]"):
        Selector(TOOLS, semantic())


def test_an_endpoint_supplies_the_vectors_and_progress_is_told(endpoint):
    told = []
    selector = Selector(TOOLS, through(endpoint), progress=lambda *step: told.append(step))
    assert told == [(32, 42), (42, 42)]
    assert [selector.select(AILING).names[0] for _ in range(2)] == ["call_vet"] * 2
    assert embedded(endpoint).count(AILING) == 1
    assert {request["model"] for request in endpoint.embedding_requests} == {"stand-in"}


def test_tool_vectors_are_kept_on_disk_for_each_model(endpoint):
    def made(tools, **more):
        restart()
        endpoint.embedding_requests.clear()
        selector = Selector(tools, through(endpoint, **more))
        count = len(embedded(endpoint))
        assert selector.select(AILING).names[0] == "call_vet"
        return count

    another = mcp_tool("wax_skis", "Wax a pair of skis before the race.")
    assert [made(TOOLS), made(TOOLS), made([*TOOLS, another])] == [42, 0, 1]
    assert made(TOOLS, model="another") == 42


def test_a_damaged_or_unwritable_cache_costs_only_time(endpoint, cache):
    Selector(TOOLS, through(endpoint))
    (file,) = cache.glob("vectors/*")
    file.write_bytes(b"junk" * 1_000)
    assert Selector(TOOLS, through(endpoint)).select(AILING).names[0] == "call_vet"
    shutil.rmtree(cache)
    cache.write_text("a file is in the way")
    assert Selector(TOOLS, through(endpoint)).select(AILING).names[0] == "call_vet"


def test_another_model_behind_the_same_name_does_not_spoil_the_cache_for_good(endpoint, monkeypatch):
    selector = Selector(TOOLS, through(endpoint))
    monkeypatch.setattr(embeddings, "DIMENSIONS", 96)
    with pytest.raises(ToolSlimmerError):
        selector.select(AILING)
    assert Selector(TOOLS, through(endpoint)).select(AILING).names[0] == "call_vet"


def test_nothing_of_a_message_reaches_the_disk(endpoint, cache):
    selector = Selector(TOOLS, through(endpoint))
    before = {file: file.read_bytes() for file in cache.rglob("*") if file.is_file()}
    selector.select(AILING, [{"role": "user", "content": "an earlier message"}])
    assert AILING in embedded(endpoint)
    assert before == {file: file.read_bytes() for file in cache.rglob("*") if file.is_file()}
    assert [file.stat().st_mode & 0o777 for file in before] == [0o600]


@pytest.mark.parametrize(("limit", "status"), [(10, 400), (1, 413), (5, 422)])
def test_an_endpoint_that_takes_few_texts_gets_few(endpoint, monkeypatch, limit, status):
    refused, send = [], urllib.request.urlopen

    def limited(request, timeout):
        if (count := len(json.loads(request.data)["input"])) > limit:
            refused.append(count)
            raise urllib.error.HTTPError(request.full_url, status, "too many", {}, None)
        return send(request, timeout=timeout)

    monkeypatch.setattr(urllib.request, "urlopen", limited)
    assert Selector(TOOLS, through(endpoint)).select(AILING).names[0] == "call_vet"
    assert refused == [size for size in (32, 16, 8, 4, 2) if size > limit]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (HttpError(401, "bad key sk-marker"), "HTTP 401.*refused the key"),
        (HttpError(400, "marker"), "HTTP 400.*single text"),
        (HttpError(404, "marker"), "HTTP 404.*semantic.model"),
        (HttpError(429, "marker"), "HTTP 429.*rate limit"),
        (HttpError(503, "marker"), "HTTP 503.*its end"),
        (Reply(delay=60), "Timeout.*semantic.timeout_seconds"),
    ],
)
def test_an_endpoints_failure_is_named_without_its_words_or_the_key(endpoint, monkeypatch, fault, cause):
    monkeypatch.setenv("SOME_KEY", "sk-marker")
    endpoint.embedding_fault = fault
    settings = through(endpoint, api_key_env="SOME_KEY", timeout_seconds=0.1 if "Timeout" in cause else 30)
    with pytest.raises(encoders.EncoderError, match=cause) as raised:
        Selector(TOOLS[:2], settings)
    assert "marker" not in str(raised.value)
    assert ("key" in str(raised.value)) == ("401" in cause)


def test_an_address_must_be_http():
    with pytest.raises(encoders.EncoderError, match="must begin with http"):
        Selector(TOOLS, semantic(base_url="localhost/v1"))


def test_a_rewriter_ranks_as_hybrid_until_the_vectors_are_there_and_when_they_fail(
    endpoint, monkeypatch, caplog
):
    settings = {**through(endpoint), "budgets": {"head": 3_000}}
    rewriter, ready, respond = Rewriter(settings), threading.Event(), embeddings.respond
    monkeypatch.setattr(embeddings, "respond", lambda *given: ready.wait(30) and respond(*given))

    def offered(name, message):
        agent = Agent(endpoint, "chat_completions", rewriter, TOOLS, name)
        names = agent.say(message).tool_names
        assert agent.exchanges[0].error is None
        assert "find_tools" in names
        return names

    assert "call_vet" not in offered("early", AILING)
    ready.set()
    await_vectors()
    assert "call_vet" in offered("later", AILING)

    endpoint.embedding_fault = HttpError(500)
    assert "tune_piano" in offered("failing", "tune the piano")
    asked = len(endpoint.embedding_requests)
    assert "tune_piano" in offered("resting", "tune my piano")
    assert len(endpoint.embedding_requests) == asked
    assert "ranking as hybrid" in caplog.text
