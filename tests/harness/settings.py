"""The configuration and environment that point Hermes at the stand-in provider and nowhere else."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Any

from .files import INSIDE, replace_text
from .install import REPOSITORY, Install

MODELS = {
    "chat_completions": "stand-in-model",
    "anthropic_messages": "claude-sonnet-4-6",
    "codex_responses": "gpt-5.4",
    "bedrock_converse": "amazon.nova-pro-v1:0",
}
API_KEY = "stand-in-key"


def merged(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Lay `overrides` over `base`, descending into mappings. A dotted top-level key is a path."""
    for key, value in overrides.items():
        for step in reversed(key.split(".")):
            value = {step: value}
        base = _overlaid(base, value)
    return base


def _overlaid(base: Any, top: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(top, dict)):
        return top
    return {**base, **{key: _overlaid(base.get(key), value) for key, value in top.items()}}


def base_url(url: str, mode: str) -> str:
    """The URL under which Hermes should address a provider."""
    # Hermes strips signed thinking unless "anthropic.com" occurs somewhere in the URL; the path will do.
    return f"{url}/anthropic.com/anthropic" if mode == "anthropic_messages" else f"{url}/v1"


def endpoint(name: str, url: str, mode: str) -> dict[str, Any]:
    """An entry for `custom_providers`."""
    return {"name": name, "base_url": base_url(url, mode), "api_key": API_KEY, "api_mode": mode}


def offline_config(url: str, mode: str, context_length: int) -> dict[str, Any]:
    """A config.yaml that needs no network and never waits for a person."""
    config: dict[str, Any] = {
        "model": {"default": MODELS[mode], "context_length": context_length},
        "security": {"tirith_enabled": False, "allow_lazy_installs": False},
        "model_catalog": {"enabled": False},
        "auxiliary": {
            "title_generation": {"enabled": False},
            "compression": {"context_length": context_length},
        },
        "approvals": {
            "mode": "manual",
            "timeout": 1,
            "destructive_slash_confirm": False,
            "mcp_reload_confirm": False,
        },
        "mcp_discovery_timeout": 60,
        "display": {"show_reasoning": False},
        # The probe runs pip to write a line of the system prompt, which takes a quarter of the start-up time.
        "agent": {"environment_probe": False},
        # Background reviews would take scripted replies at unpredictable moments.
        "memory": {"nudge_interval": 0},
        "skills": {"creation_nudge_interval": 0},
        "curator": {"enabled": False},
    }
    if mode == "bedrock_converse":
        config["model"]["provider"] = "bedrock"
    elif mode == "codex_responses":
        config["model"]["provider"] = "custom:stand-in"
        config["custom_providers"] = [endpoint("stand-in", url, mode)]
    else:
        config["model"].update(
            provider="custom", base_url=base_url(url, mode), api_key=API_KEY, api_mode=mode
        )
    return config


def bedrock_environment(url: str) -> dict[str, str]:
    """The variables that send boto3 to the provider, with made-up credentials."""
    return {
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "stand-in",
        "AWS_SECRET_ACCESS_KEY": API_KEY,
        "AWS_REGION": "us-east-1",
        "AWS_MAX_ATTEMPTS": "1",
    }


def clean_environment(root: Path, home: Path, install: Install) -> dict[str, str]:
    """An environment that inherits nothing, so no key, proxy or profile of the developer's gets in."""
    return {
        # Under pytest, Hermes takes ~/.hermes for a real home and will not open its database.
        "HOME": str(root / "user"),
        "HERMES_HOME": str(home),
        "TMPDIR": str(root / "tmp"),
        "PATH": os.pathsep.join([str(install.python.parent), "/usr/bin", "/bin"]),
        "PYTHONPATH": str(INSIDE),
        "PYTHONUTF8": "1",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "TERM": "dumb",
        "NO_COLOR": "1",
        "COLUMNS": "200",
        "AWS_EC2_METADATA_DISABLED": "true",
        "SSL_CERT_FILE": str(home / "ca.pem"),
        # One for each Python, because a cache keeps only a few builds.
        "TOOL_SLIMMER_CACHE": str(REPOSITORY / "build" / "cache" / install.python.parents[1].name),
        "HARNESS_BLOCKED_LOG": str(root / "blocked.jsonl"),
    }


def prefill_caches(home: Path, install: Install) -> None:
    """Make the update check and the model registries look fresh, so that Hermes fetches none of them."""
    checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": install.version}
    (home / ".update_check").write_text(json.dumps(checked))
    (home / "models_dev_cache.json").write_text(json.dumps({"stand-in": {"models": {}}}))
    replace_text(home / "cache" / "openrouter_model_metadata.json", json.dumps({"stand-in/none": {}}))


def write_short_ca_bundle(home: Path, install: Install) -> None:
    """Keep one root certificate: Hermes parses the whole bundle again for each request's HTTP client."""
    bundle = next(install.python.parents[1].glob("lib/python*/site-packages/certifi/cacert.pem"))
    first, end, _ = bundle.read_bytes().partition(b"-----END CERTIFICATE-----\n")
    (home / "ca.pem").write_bytes(first + end)
