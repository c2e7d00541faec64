"""The cache of compiled code, which runs unchecked and so must be whole and the user's own."""

import hashlib
import os
import sys
from pathlib import Path

import httpx
import pytest
import wasmtime
from wasmtime.component import Component

from tool_slimmer import ComponentError, Selector, Transport
from tool_slimmer.binding import builds, engine, exchange
from tool_slimmer.files import locked


class Cache:
    """A cache for a component that is quick to compile, and a count of the compilations."""

    def __init__(self, folder):
        self.folder, self.component, self.compilations = folder / "cache", folder / "tiny.wasm", 0
        self.build(0)

    def build(self, number):
        self.component.write_bytes(wasmtime.wat2wasm(f"(component (core module (memory {number})))"))

    def load(self):
        """Load as a new process would, and say whether that took a compilation."""
        engine._loaded.clear()
        before = self.compilations
        assert isinstance(engine.load().component, Component)
        engine.optimize()
        return self.compilations > before

    @property
    def files(self):
        return list(self.folder.glob("compiled/*"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    cache, compile_ = Cache(tmp_path), Component.__init__

    def counted(*arguments):
        cache.compilations += 1
        compile_(*arguments)

    monkeypatch.setattr(Component, "__init__", counted)
    monkeypatch.setattr(engine, "_loaded", {})
    monkeypatch.setenv("TOOL_SLIMMER_CACHE", str(cache.folder))
    monkeypatch.setenv("TOOL_SLIMMER_COMPONENT", str(cache.component))
    return cache


def test_a_component_is_compiled_once_and_kept_private(cache):
    assert [cache.load(), cache.load()] == [True, False]
    (file,) = cache.files
    assert [path.stat().st_mode & 0o777 for path in (file, file.parent)] == [0o600, 0o700]


@pytest.mark.skipif(not engine._has_baseline(), reason="wasmtime has no baseline compiler here")
def test_no_request_waits_for_the_optimiser_and_its_build_takes_over_with_the_same_results(
    cache, monkeypatch
):
    monkeypatch.delenv("TOOL_SLIMMER_COMPONENT")
    monkeypatch.setattr(exchange, "_shared", exchange._Shared())
    tools = [{"name": f"shelf_{n}", "description": f"Tidies shelf {n}. " * 60} for n in range(60)]
    sent = []

    def provider(request):
        sent.append(request.content)
        return httpx.Response(200, json={"choices": [{"message": {"role": "assistant", "content": "Done."}}]})

    def work():
        body = {"model": "m", "messages": [{"role": "user", "content": "Tidy shelf 7"}]}
        body["tools"] = [{"type": "function", "function": tool} for tool in tools]
        with httpx.Client(transport=Transport(transport=httpx.MockTransport(provider))) as client:
            client.post("http://provider.test/v1/chat/completions", json=body)
        return selector.explain("tidy shelf 7"), sent[-1]

    # The optimiser cannot begin while this is held.
    with locked(builds.folder()):
        selector = Selector(tools)
        early = work()
    assert b"find_tools" in early[1] and not engine.is_compiled()
    engine.optimize()
    assert work() == early and cache.compilations == 1
    assert selector._catalog._instance.build is exchange._shared.instance.build is engine.load()
    assert not engine.load().optimizer and not cache.load()


@pytest.mark.parametrize("executable", [sys.executable, "/opt/frozen-app"])
def test_without_a_baseline_compiler_whoever_waits_is_told_why(cache, monkeypatch, caplog, executable):
    monkeypatch.setattr(engine, "_has_baseline", lambda: False)
    monkeypatch.setattr(sys, "executable", executable)
    engine.load()
    assert "a few seconds, once" in caplog.text and engine.is_compiled()


def test_a_new_build_is_compiled_and_only_a_few_are_kept(cache):
    for number in range(7):
        cache.build(number)
        assert cache.load()
    assert len(cache.files) == 4


@pytest.mark.parametrize(
    "damage",
    [
        lambda code: b"",
        lambda code: code[: len(code) // 2],
        lambda code: code[:-1] + bytes([code[-1] ^ 1]),
        lambda code: hashlib.sha256(b"another wasmtime's").digest() + b"another wasmtime's",
    ],
    ids=["empty", "cut", "flipped", "foreign"],
)
def test_damaged_code_is_replaced(cache, damage):
    cache.load()
    (file,) = cache.files
    file.write_bytes(spoilt := damage(file.read_bytes()))
    assert builds.damaged() == ([] if b"another" in spoilt else [file])
    assert [cache.load(), cache.load(), builds.damaged()] == [True, False, []]


def test_code_that_others_could_have_written_is_not_run(cache, monkeypatch):
    cache.load()
    cache.files[0].chmod(0o620)
    assert [cache.load(), cache.load()] == [True, False]
    monkeypatch.setattr(os, "getuid", lambda user=os.getuid(): user + 1)  # noqa: B008
    assert cache.load()


def test_without_a_usable_folder_it_compiles_each_time(cache):
    cache.folder.write_text("a file is in the way")
    assert [cache.load(), cache.load()] == [True, True]


def test_without_a_home_folder_it_still_loads(cache, monkeypatch):
    def homeless():
        raise RuntimeError("Could not determine home directory.")

    for name in ("TOOL_SLIMMER_CACHE", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pathlib.Path.home", homeless)
    assert cache.load()


def test_a_missing_corrupt_or_wrong_component_is_named_with_the_fix(cache):
    for spoil in (
        lambda: cache.component.write_bytes(b"\0asm junk"),
        cache.component.unlink,
        lambda: cache.build(0),
    ):
        spoil()
        with pytest.raises(ComponentError, match=r"tiny\.wasm.*reinstall tool-slimmer"):
            Selector([])


def test_a_missing_wasmtime_is_named_with_the_command_to_install_it(cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    with pytest.raises(ComponentError, match=r"wasmtime cannot be imported.*pip install"):
        Selector([])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_many_catalogs_do_not_each_reserve_gigabytes(monkeypatch):
    def gigabytes():
        return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE") / 2**30

    monkeypatch.setattr("tool_slimmer.binding.calls.FAST_INSTANCES", 2)
    before = gigabytes()
    selectors = [Selector([{"name": "tune_piano"}]) for _ in range(40)]
    assert gigabytes() - before < 16
    assert selectors[-1].select("tune the piano").names == ["tune_piano"]
