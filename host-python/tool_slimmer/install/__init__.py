"""Puts Tool Slimmer into a Hermes, and takes it out again. Hermes's own files are never edited."""
