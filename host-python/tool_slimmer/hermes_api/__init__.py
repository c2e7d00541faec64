"""Every use of Hermes's own code and files. Importing these modules needs no Hermes."""

import time

#: Hermes loads its plugins as it starts, which is also when it finds its tools.
LOADED_AT = time.time()

#: The key under `auxiliary:` in Hermes's config that picks the router's classifier.
ROUTER_TASK = "tool_slimmer_router"

#: The three tools of Hermes's own tool search.
TOOL_CALL = "tool_call"
HERMES_BRIDGE = ("tool_search", "tool_describe", TOOL_CALL)

#: The component's name for each of Hermes's `api_mode`s.
FORMATS = {
    "chat_completions": "chat",
    "anthropic_messages": "anthropic",
    "codex_responses": "responses",
    "bedrock_converse": "bedrock",
}
