"""For `hermes plugins install`, which clones this repository and imports its root."""

import sys
from pathlib import Path


def register(ctx: object) -> None:
    sys.path.append(str(Path(__file__).resolve().with_name("host-python")))
    from tool_slimmer import hermes

    hermes.register(ctx)
