"""`tool-slimmer proxy`: the async transport behind an ASGI server, for clients that only take a base URL."""
