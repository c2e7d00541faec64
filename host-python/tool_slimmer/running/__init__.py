"""`tool-slimmer run`: a command behind a proxy that lives as long as it does."""
