"""The JSON documents that the command line, the chat commands and the dashboard show.

Each function takes a `Home`, prints nothing, works without Hermes and raises only `ToolSlimmerError`.
"""
