"""`tool-slimmer run` as a process, around small commands."""

import os
import pty
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from harness import Provider, assert_each_extends

from tool_slimmer.files import cache_folder
from tool_slimmer.running import process
from tool_slimmer.storage import home as homes

RUN = [sys.executable, "-m", "tool_slimmer", "run"]

#: Sends its arguments as one conversation's messages, with many tools.
CHAT = """
import json, os, sys, urllib.request
about = lambda n: f"Looks after shelf {n} of the warehouse. " * 20
tool = lambda n: {"name": f"shelf_{n}", "description": about(n), "parameters": {"type": "object"}}
roles = ("user", "assistant")
body = {
    "model": "gpt-5",
    "messages": [{"role": roles[at % 2], "content": text} for at, text in enumerate(sys.argv[1:])],
    "tools": [{"type": "function", "function": tool(n)} for n in range(60)],
}
headers = {"content-type": "application/json", "authorization": os.environ.get("SENT", "Bearer unused")}
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
print(urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)).status)
"""


@pytest.fixture(autouse=True)
def interruptible():
    """A shell's background job ignores SIGINT, and so would every process that it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def start(home, tmp_path):
    def start(*command, **env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        places = {"HERMES_HOME": str(home.root), "TOOL_SLIMMER_CACHE": str(cache_folder())}
        env = {"PATH": os.environ["PATH"], **places, **env}
        return subprocess.Popen(
            [*RUN, *command], env=env, cwd=tmp_path, text=True, start_new_session=True, **pipes
        )

    return start


def test_arguments_input_and_status_pass_through(start):
    script = 'cat; echo "$@" "$HERMES_INTERACTIVE"; exit 3'
    running = start("sh", "-c", script, "sh", "--json", "--", "--config", "a b")
    out, err = running.communicate("typed\n")
    assert (running.returncode, out) == (3, "typed\n--json -- --config a b \n")
    assert err.startswith("tool-slimmer: no request of sh came through: ") and err.count("\n") == 1


def test_a_missing_command_is_named(run):
    assert "no-such-agent is not a program" in run("run", "no-such-agent", status=127).err
    assert "name a command" in run("run", "--", status=1).err


def test_two_runs_count_apart_and_a_resumed_conversation_keeps_its_prefix(start):
    with Provider() as one, Provider() as other:
        one.script("Hello.", "Bye.")
        other.script("Hello.")

        def chat(provider, *messages):
            return start("--", sys.executable, "-c", CHAT, *messages, OPENAI_BASE_URL=f"{provider.url}/v1")

        printed = [each.communicate() for each in (chat(one, "Tidy shelf 7"), chat(other, "Tidy shelf 8"))]
        printed.append(chat(one, "Tidy shelf 7", "Hello.", "Now shelf 9").communicate())

    for out, err in printed:
        assert out == "200\n" and "out of 1 request, which saved about" in err and err.count("\n") == 1, err
    assert len(other.requests) == 1 and len(one.requests[0].tool_names) < 20
    assert_each_extends(one.requests)


def test_a_warning_waits_for_the_last_line(start):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        _, err = start(sys.executable, "-c", CHAT, "Hello", OPENAI_BASE_URL=url).communicate()
    assert err.count("did not answer") == 1 and "did not answer" in err.splitlines()[-1]
    assert "saved" not in err and "none with tools succeeded" in err


@pytest.mark.parametrize(("sent", "goes"), [("Bearer sk-proj-0", True), ("Bearer sk-0", False), ("", False)])
def test_a_presumed_provider_gets_only_its_own_keys(start, sent, goes):
    with socket.create_server(("127.0.0.1", 0)) as way_out:
        way_out.settimeout(0.05)
        through = f"http://127.0.0.1:{way_out.getsockname()[1]}"
        running, asked = start(sys.executable, "-c", CHAT, "Hello", SENT=sent, HTTPS_PROXY=through), []
        while running.poll() is None:
            with suppress(TimeoutError), way_out.accept()[0] as connection:
                asked.append(connection.recv(26))
    assert asked == [b"CONNECT api.openai.com:443"] * goes
    assert ("export OPENAI_BASE_URL" in running.communicate()[1].splitlines()[-1]) != goes


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_both_the_command_and_the_proxy(start, number):
    running = start("sh", "-c", 'sleep 0.1; echo "$OPENAI_BASE_URL"; exec sleep 60')
    port = urlsplit(running.stdout.readline().strip()).port
    running.send_signal(number)
    # The pipes close only when the command has ended too.
    running.communicate(timeout=20)
    assert running.returncode == -number
    socket.create_server(("127.0.0.1", port)).close()


def test_ctrl_c_on_a_terminal_arrives_once(home):
    script = """if True:
        import signal, time
        got = []
        signal.signal(signal.SIGINT, lambda *_: got.append(1))
        print("ready", flush=True)
        while not got:
            time.sleep(0.01)
        time.sleep(0.3)
        raise SystemExit(10 + len(got))
    """
    pid, terminal = pty.fork()
    if not pid:
        os.execv(RUN[0], [*RUN, sys.executable, "-c", script])
    assert b"ready" in os.read(terminal, 100)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 11
    os.close(terminal)


def test_it_stops_and_goes_on_with_its_command(home):
    command = [*RUN, "sh", "-c", "kill -TSTP $$; exit 4"]
    running = subprocess.Popen(command, preexec_fn=os.setpgrp)
    assert os.WIFSTOPPED(os.waitpid(running.pid, os.WUNTRACED)[1])
    running.send_signal(signal.SIGCONT)
    assert running.wait(20) == 4


def test_the_python_of_uvx_is_not_the_commands(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:/usr/bin")
    monkeypatch.setenv("UV", "uv")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    assert process.users_environment()["PATH"] == os.environ["PATH"]
    monkeypatch.delenv("VIRTUAL_ENV")
    assert process.users_environment()["PATH"] == "/usr/bin"


def test_without_hermes_the_platforms_folders_are_used_unless_there_is_older_data(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "PATH": ""})
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(homes, "find_spec", lambda _: None)
    monkeypatch.delitem(sys.modules, "hermes_constants", raising=False)
    found = homes.Home.find()
    assert found.folder == tmp_path / ".local/state/tool-slimmer"
    assert found.config == tmp_path / ".config/tool-slimmer/config.yaml"
    (older := tmp_path / ".hermes/tool-slimmer").mkdir(parents=True)
    assert homes.Home.find().folder == older
