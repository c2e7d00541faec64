"""The model that a new Hermes chat would talk to."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from . import discovery, parts

_FORMATS = {"chat_completions": "", "anthropic_messages": "anthropic", "codex_responses": "responses"}
_INSTEAD = "give --live BASE_URL and --model NAME"


@dataclass(frozen=True)
class Model:
    base_url: str
    name: str
    #: Empty for chat completions, which Hermes also says of Gemini's own API.
    format: str
    key: str = field(repr=False)


def configured_model(root: Path, name: str = "") -> Model:
    """That of the home at `root`, or the model `name` at the same provider."""
    if not discovery.version():
        raise InputError(f"Hermes is not installed in this Python; {_INSTEAD}")
    try:
        from hermes_cli.config import load_config

        parts.find("load_hermes_dotenv")(hermes_home=root)
        written = load_config().get("model") or ""
        name = name or (
            written if isinstance(written, str) else written.get("default") or written.get("model")
        )
        found = parts.find("resolve_runtime_provider")(target_model=name or None)
    except Exception as error:
        raise InputError(f"Hermes names no provider ({error}); run `hermes model`, or {_INSTEAD}") from error
    if not name:
        raise InputError("Hermes names no model; run `hermes model`, or give --model NAME")
    url, mode, key = str(found.get("base_url")), found.get("api_mode"), found.get("api_key") or ""
    # These sign-ins work only in requests that are dressed as those of the provider's own agent.
    is_sign_in = "chatgpt.com" in url or (
        "api.anthropic.com" in url and not str(key).startswith("sk-ant-api")
    )
    if mode not in _FORMATS or is_sign_in or not isinstance(key, str) or not url.startswith("http"):
        raise InputError(f"Hermes reaches {found.get('provider')} without a plain API key; {_INSTEAD}")
    if normalize := parts.find("normalize_model_for_provider"):
        name = normalize(name, found.get("provider"))
    return Model(url, name, _FORMATS[mode], key)
