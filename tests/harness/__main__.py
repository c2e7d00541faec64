"""Run the stand-in provider as a process, for clients that are not written in Python."""

from __future__ import annotations

import argparse
import contextlib
import json
import signal
import sys
from pathlib import Path

from .provider import Provider


def main() -> None:
    """Print the URL, serve until interrupted or terminated, and exit with 1 if anything was rejected."""
    parser = argparse.ArgumentParser(prog="python -m harness", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    parser.add_argument("--script", type=Path, help="a file with a JSON list of replies")
    parser.add_argument("--no-tool-search", action="store_true", help="refuse Anthropic's tool search")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Provider(port=options.port, tool_search=not options.no_tool_search) as provider:
            if options.script:
                provider.script(*json.loads(options.script.read_text(encoding="utf-8")))
            with contextlib.suppress(KeyboardInterrupt):
                print(provider.url, flush=True)
                signal.pause()
    except AssertionError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
