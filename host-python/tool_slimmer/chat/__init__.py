"""The slash commands, and the model tools that only read. `hermes/` reaches them by name when first used."""
