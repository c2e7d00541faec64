"""One module per wire format.

Each offers `read(request)`, which fills in the neutral view; `whole(request)` and `stream(request)`, which
render `request.reply`; and `error(status, message)`.
"""

from . import anthropic, bedrock, chat, gemini, responses

FORMATS = {
    "chat_completions": chat,
    "anthropic_messages": anthropic,
    "codex_responses": responses,
    "bedrock_converse": bedrock,
    "gemini": gemini,
}
#: Those that Hermes has.
API_MODES = tuple(mode for mode in FORMATS if mode != "gemini")

_PATH_ENDINGS = {
    "/chat/completions": "chat_completions",
    "/messages": "anthropic_messages",
    "/responses": "codex_responses",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
    "/converse": "bedrock_converse",
    "/converse-stream": "bedrock_converse",
}


def mode_of(path: str) -> str | None:
    """The API mode served at a URL path. Any prefix is accepted."""
    return next((mode for ending, mode in _PATH_ENDINGS.items() if path.endswith(ending)), None)
