"""Every use of Hermes's own code and files. Importing these modules needs no Hermes."""

#: The key under `auxiliary:` in Hermes's config that picks the router's classifier.
ROUTER_TASK = "tool_slimmer_router"

#: The three tools of Hermes's own tool search.
TOOL_CALL = "tool_call"
HERMES_BRIDGE = ("tool_search", "tool_describe", TOOL_CALL)
