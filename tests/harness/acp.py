"""Talks to a coding agent as an editor does, by the Agent Client Protocol: JSON-RPC on standard streams."""

from __future__ import annotations

import json
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_ANSWER_SECONDS = 180


@contextmanager
def session(command: Sequence[str], env: dict[str, str], folder: Path) -> Iterator[Callable[[str], str]]:
    """Start an agent in `folder`. The function takes a turn, and returns all that the agent said in it."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=env, cwd=folder, stdin=pipe, stdout=pipe, encoding="utf-8") as agent:
        try:
            _ask(agent, "initialize", protocolVersion=1, clientCapabilities={})
            opened = _ask(agent, "session/new", cwd=str(folder), mcpServers=[])[-1]["result"]["sessionId"]
            yield lambda text: json.dumps(
                _ask(agent, "session/prompt", sessionId=opened, prompt=[{"type": "text", "text": text}])
            )
        finally:
            agent.kill()


def _ask(agent: subprocess.Popen[str], method: str, **params: Any) -> list[dict[str, Any]]:
    """The agent's notifications, and then its answer."""
    request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
    print(json.dumps(request), file=agent.stdin, flush=True)
    messages = []
    (deadline := threading.Timer(_ANSWER_SECONDS, agent.kill)).start()
    try:
        for message in map(json.loads, agent.stdout):
            messages.append(message)
            if message.get("id") == method:
                assert "result" in message, message
                return messages
    finally:
        deadline.cancel()
    raise AssertionError(f"the agent did not answer {method}: {messages}")
