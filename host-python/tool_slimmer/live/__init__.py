"""A Hermes home as it is now: its settings with the unsaved switches, its sessions and its MCP servers."""
