"""The process that `listing` starts. It writes the tools to the file that it is given."""

from __future__ import annotations

import json
import os
import sys
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path


def main(answer: Path, connect: bool) -> None:
    # Where Hermes manages its own environments, this Python is bare until this import adds the current one.
    with suppress(ImportError):
        import hermes_bootstrap  # noqa: F401
    # After `hermes plugins install` the package is not installed: this file lies inside it.
    sys.path.append(str(Path(__file__).resolve().parents[2]))

    from tool_slimmer.hermes_api import discovery, parts

    # Some tools exist only where their key is set.
    root = Path(os.environ["HERMES_HOME"])
    if load_keys := parts.find("load_hermes_dotenv"):
        load_keys(hermes_home=root)
    with ExitStack() as stack:
        if connect:
            stack.callback(parts.find("shutdown_mcp_servers"))
            parts.find("discover_mcp_tools")()
        answer.write_text(json.dumps(asdict(discovery.tools(root))), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--connect" in sys.argv[2:])
