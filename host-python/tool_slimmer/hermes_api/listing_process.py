"""The process that `listing` starts. It writes the tools to a given file, and notes how the servers were."""

from __future__ import annotations

import gc
import json
import os
import sys
from contextlib import ExitStack, suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

#: The functions that Hermes asks before it installs a package, by module.
_GATES = {"tools.lazy_deps": "_allow_lazy_installs", "pm.install": "lazy_installs_allowed"}


def _forbid_installs() -> None:
    """The variable that `listing` sets is not enough: `.env` and Hermes's Docker image can overrule it."""
    for module, gate in _GATES.items():
        with suppress(ImportError):
            setattr(import_module(module), gate, lambda: False)


def main(answer: Path, platform: str, connect: bool) -> None:
    # Where Hermes manages its own environments, this Python is bare until this import adds the current one.
    with suppress(ImportError):
        import hermes_bootstrap  # noqa: F401
    _forbid_installs()
    # After `hermes plugins install` the package is not installed: this file lies inside it.
    sys.path.append(str(Path(__file__).resolve().parents[2]))

    from tool_slimmer.hermes_api import definitions, parts
    from tool_slimmer.live import runtime, servers

    # Some tools exist only where their key is set.
    root = Path(os.environ["HERMES_HOME"])
    if load_keys := parts.find("load_hermes_dotenv"):
        load_keys(hermes_home=root)
    with ExitStack() as stack:
        if connect:
            stack.callback(parts.find("shutdown_mcp_servers"))
            parts.find("discover_mcp_tools")()
            servers.observe(runtime.current())
        answer.write_text(json.dumps(asdict(definitions.tools(platform))), encoding="utf-8")


if __name__ == "__main__":
    gc.disable()  # This short process has no garbage worth looking for.
    main(Path(sys.argv[1]), sys.argv[2], "--connect" in sys.argv[3:])
    gc.freeze()  # Python would still look once as it ends.
