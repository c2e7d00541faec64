"""Codex CLI, as npm has it, with a real MCP server and nothing of ours but the proxy's URL."""

import json
import os
import subprocess

from harness import Call, McpServer, assert_each_extends, flat_catalog
from harness.programs import built
from harness.proxy import Proxy

CONFIG = """
model = "stand-in-model"
model_provider = "slimmer"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false

[model_providers.slimmer]
name = "Tool Slimmer"
base_url = "{url}"
env_key = "OPENAI_API_KEY"

[mcp_servers.work]
command = {command}
args = {args}
required = true
default_tools_approval_mode = "approve"
"""


def test_codex_reaches_hidden_mcp_tools_through_the_proxy(provider, tmp_path):
    server = McpServer(tmp_path, "work", flat_catalog(60))
    forecast = {"region": "north", "city": "Oslo", "days": 1}
    post = {"workspace": "w", "channel": "general", "text": "Rain"}
    provider.script(
        Call("use_tool", {"name": "mcp__work__get_forecast", "arguments": forecast}),
        ["Let me look.", Call("find_tools", {"names": ["mcp__work__send_message"]})],
        Call("use_tool", {"name": "mcp__work__send_message", "arguments": post}),
        "Posted.",
        "Bye.",
    )
    (home := tmp_path / "codex").mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CODEX_HOME": str(home), "OPENAI_API_KEY": "unused"}

    def codex(*arguments):
        program = built("tests/clients/agent/node_modules/.bin/codex")
        command = [program, "exec", "--json", "--skip-git-repo-check", *arguments]
        done = subprocess.run(
            command, env=env, cwd=tmp_path, input="", capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    with Proxy(tmp_path / "slimmer", f"{provider.url}/v1") as proxy:
        launch = {key: json.dumps(value) for key, value in server.config.items()}
        (home / "config.toml").write_text(CONFIG.format(url=proxy.url, **launch))
        printed = codex("What is the weather forecast for Oslo?") + codex("resume", "--last", "Thanks")

    assert [(call["name"], call["arguments"]) for call in server.calls] == [
        ("get_forecast", forecast),
        ("send_message", post),
    ]
    assert "Posted." in printed and "Bye." in printed
    saved = "".join(path.read_text() for path in home.rglob("rollout-*.jsonl"))
    assert "send_message" in saved and not any(name in saved + printed for name in ("find_tools", "use_tool"))
    first = provider.requests[0]
    assert "get_forecast" in first.last_user_text and "mcp__work" not in first.tool_names
    assert_each_extends(provider.requests)
    assert [call.name for call in provider.last.calls] == ["use_tool", "find_tools", "use_tool"]
