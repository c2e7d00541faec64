"""The slash commands, and the model tools that only read."""
