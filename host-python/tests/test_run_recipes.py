"""Where `tool-slimmer run` lets each command's keys go. Nothing is sent."""

import json
import shlex

import pytest

from tool_slimmer.running import listing
from tool_slimmer.running.recipes import prepare

GATEWAY = "https://gateway.example/v1"
API_KEY = {".gemini/settings.json": '// Mine\n{"security": {"auth": {"selectedType": "gemini-api-key"}}}'}
CODEX = {".codex/config.toml": f'model_provider = "mine"\nmodel_providers.mine.base_url = "{GATEWAY}"'}


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Prepares a command in a project inside a home with `files`. A route to URL is `via:URL`."""
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")

    def launch(command, files=None, **env):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return prepare(shlex.split(command), env, lambda url, _issuer: f"via:{url}")

    return launch


def test_each_variable_leads_to_its_own_upstream(launch):
    assert launch("python app.py", OPENAI_BASE_URL=GATEWAY).environment == {
        "OPENAI_BASE_URL": f"via:{GATEWAY}",
        "ANTHROPIC_BASE_URL": "via:https://api.anthropic.com",
        "GOOGLE_GEMINI_BASE_URL": "via:https://generativelanguage.googleapis.com",
    }


@pytest.mark.parametrize(
    ("command", "files", "env"),
    [
        ("python app.py", {".env": f"OPENAI_BASE_URL={GATEWAY}"}, {}),
        ("python ../a/app.py", {"a/app.py": "", "a/.env": f"export OPENAI_BASE_URL={GATEWAY}"}, {}),
        ("aider", {}, {"OPENAI_API_BASE": GATEWAY}),
        ("python app.py", {}, {"OPENAI_API_KEY": "sk-of-another-provider"}),
        ("python app.py", {".env": "OPENAI_API_KEY=sk-or-v1-0"}, {"OPENAI_API_KEY": "sk-proj-0"}),
    ],
)
def test_an_address_that_the_command_may_find_itself_is_not_overridden(launch, command, files, env):
    found = launch(command, files, **env)
    assert "OPENAI_BASE_URL" not in found.environment and list(found.left_alone) == ["OpenAI"]


def test_agents_are_pointed_as_their_files_say(launch):
    assert launch("/bin/gemini", API_KEY).environment == {
        "GOOGLE_GEMINI_BASE_URL": "via:https://generativelanguage.googleapis.com"
    }
    assert launch("claude").environment == {"ANTHROPIC_BASE_URL": "via:https://api.anthropic.com"}
    option = f'model_providers.mine.base_url="via:{GATEWAY}"'
    assert launch("codex exec hi", CODEX).command == ["codex", "-c", option, "exec", "hi"]


@pytest.mark.parametrize(
    ("command", "files", "why"),
    [
        ("gemini", {}, "no sign-in is chosen"),
        (
            "gemini",
            {".gemini/settings.json": '{"security":{"auth":{"selectedType":"vertex-ai"}}}'},
            "bypasses",
        ),
        ("gemini", {**API_KEY, ".gemini/.env": f"GOOGLE_GEMINI_BASE_URL={GATEWAY}"}, ".env"),
        ("gemini", {".gemini/settings.json": "{"}, "cannot be read"),
        ("gemini --sandbox", API_KEY, "sandbox"),
        ("claude", {"project/.claude/settings.json": '{"env": {"ANTHROPIC_BASE_URL": "x"}}'}, "settings"),
        ("codex", {}, "built-in"),
        ("codex", {f"project/{name}": text for name, text in CODEX.items()}, "built-in"),
        ("codex --profile work", CODEX, "profile"),
        ("qwen", {}, "not known"),
        ("opencode ..", {}, "another project"),
        ("opencode run --dir=.. hi", {}, "another project"),
        ("/nowhere/opencode", {}, "failed"),
    ],
)
def test_an_agent_whose_upstream_is_in_doubt_is_left_alone(launch, command, files, why):
    found = launch(command, files)
    assert (found.command, found.environment) == (shlex.split(command), {})
    assert why in str(found.left_alone)


def test_opencodes_providers_are_pointed_one_by_one(launch, monkeypatch):
    apis = [
        ("anthropic", "@ai-sdk/anthropic", ""),
        ("google", "@ai-sdk/google", ""),
        ("listed", "@ai-sdk/openai-compatible", "https://listed.example"),
        ("openai", "@ai-sdk/openai", ""),
        ("azure", "@ai-sdk/azure", ""),
        ("split", "@ai-sdk/openai", "https://one.example"),
        ("split", "@ai-sdk/openai", "https://two.example"),
    ]
    printed = {
        "debug": [{"model": "google/any", "provider": {"anthropic": {"options": {"baseURL": GATEWAY}}}}],
        "models": [{"providerID": name, "api": {"npm": npm, "url": url}} for name, npm, url in apis],
    }
    monkeypatch.setattr(listing, "_ask", lambda _, arguments: printed[arguments[0]])
    files = {".local/share/opencode/auth.json": '{"openai": {"type": "oauth"}, "google": {"type": "api"}}'}
    found = launch("opencode run serve ..", files, OPENCODE_CONFIG_CONTENT='{"share": "disabled"}')

    inline = json.loads(found.environment["OPENCODE_CONFIG_CONTENT"])
    assert {name: it["options"]["baseURL"] for name, it in inline["provider"].items() if it} == {
        "anthropic": f"via:{GATEWAY}",
        "google": "via:https://generativelanguage.googleapis.com/v1beta",
        "listed": "via:https://listed.example",
    }
    assert inline["share"] == "disabled" and list(found.left_alone) == ["openai", "azure", "split"]

    del printed["debug"][0]["model"]
    inline = json.loads(launch("opencode").environment["OPENCODE_CONFIG_CONTENT"])
    assert list(inline["provider"]) == ["anthropic"], "another entry could change the default model"


def test_another_proxy_is_not_used_for_ours(launch):
    found = launch("claude", HTTPS_PROXY="http://proxy.example", NO_PROXY="inside.example").environment
    assert found["NO_PROXY"] == found["no_proxy"] == "inside.example,127.0.0.1"
