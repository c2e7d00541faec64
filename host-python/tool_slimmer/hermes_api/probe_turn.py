"""The process that `probe` starts: one turn of a Hermes agent against a provider on the loopback address.

It imports nothing of ours, so the plugin is there only if Hermes itself finds it.
"""

from __future__ import annotations

import gc
import json
import os
import runpy
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, ClassVar


class Provider(BaseHTTPRequestHandler):
    """Answers every chat request with a word, and keeps its tools."""

    received: ClassVar[list[Any]] = []

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "messages" not in request:
            return self.send_error(404)
        self.received.append(request.get("tools", []))
        streams, message = request.get("stream"), {"role": "assistant", "content": "Hello."}
        choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": "stop"}
        body = json.dumps({"id": "doctor", "model": "doctor", "choices": [choice]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if streams else body).encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Standard error is kept for what goes wrong."""


def main(answer: Path) -> None:
    # Where Hermes manages its own environments, this Python is bare until this import adds the current one.
    with suppress(ImportError):
        import hermes_bootstrap  # noqa: F401
    os.environ.update(HERMES_HOME=str(answer.parent), HERMES_CONFIG=str(answer.with_name("config.yaml")))

    from hermes_cli.config import load_config
    from hermes_cli.plugins import discover_plugins, get_plugin_manager
    from hermes_cli.tools_config import _get_platform_tools
    from run_agent import AIAgent

    server = HTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    discover_plugins()
    config = load_config()
    agent = AIAgent(
        base_url=f"http://127.0.0.1:{server.server_port}/v1",
        api_key="none",
        provider="custom",
        api_mode="chat_completions",
        model="doctor",
        platform="cli",
        enabled_toolsets=sorted(_get_platform_tools(config, "cli")),
        disabled_toolsets=config["agent"].get("disabled_toolsets") or None,
        quiet_mode=True,
        skip_context_files=True,
        skip_memory=True,
    )
    result = agent.run_conversation("hello")
    if not Provider.received:
        sys.exit(f"Hermes sent no request: {result.get('error')}")
    listed = get_plugin_manager().list_plugins()
    plugins = {each["name"]: {key: each.get(key) for key in ("enabled", "error")} for each in listed}
    missing = runpy.run_path(str(Path(__file__).with_name("parts.py")))["missing"](agent)
    seen = {"plugins": plugins, "offered": agent.tools, "sent": Provider.received[0], "missing": missing}
    answer.write_text(json.dumps(seen))


if __name__ == "__main__":
    gc.disable()  # This short process has no garbage worth looking for.
    main(Path(sys.argv[1]))
    os._exit(0)  # Hermes's exit hooks have nothing to save, and take seconds.
