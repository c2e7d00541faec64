"""Writes the suites that guest/examples/tune.rs fits the weights to.

    PYTHONPATH=tests python -m bench.export DATA hybrid|semantic OUT.json

Besides each set alone, it has the mixed catalogs that Hermes users really have, so that the weights cannot
gain on Hermes's tools at the cost of other ones, or the other way round.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

from tool_slimmer import resolve_settings
from tool_slimmer.binding import Catalog
from tool_slimmer.semantic import embedder_for

from . import sets
from .sets import Json

#: Larger sets are thinned to about this many conversations, to keep a tuning run short.
MOST_SESSIONS = {"alone": 700, "mixed": 150}


class Recording(Catalog):
    """Keeps the vectors that it is given."""

    vectors = None

    def set_vectors(self, vectors: str) -> None:
        super().set_vectors(vectors)
        self.vectors = vectors


def suite(data: Path, mode: str, name: str, beside: str | None, weight: float) -> Json:
    own = sets.load(data, name)
    taken = {tool["name"] for tool in own.tools}
    added = [tool for tool in sets.load(data, beside).tools if tool["name"] not in taken] if beside else []
    settings = {"mode": mode, "top_k": 20, "always_include": [], "min_estimated_reduction_percent": 0}
    documents = {"tools": json.dumps(own.tools + added), "settings": json.dumps(settings)}
    catalog = Recording(**documents)
    if embedder := embedder_for(resolve_settings(settings).settings):
        embedder.prepare(catalog)

    cases = []
    stride = max(len(own.sessions) // MOST_SESSIONS["mixed" if beside else "alone"], 1)
    for number, session in enumerate(own.sessions[::stride]):
        for case in sets.Set([], [session]).cases():
            context: Json = {"history": case.history}
            if embedder:
                context["vectors"] = embedder.vectors(
                    catalog.message_passages(case.message, json.dumps(context))
                )
            gold = [sorted(names) for names in case.gold]
            cases.append(
                {"half": number % 2, "message": case.message, "context": json.dumps(context), "gold": gold}
            )
    label = f"{name} + {beside}" if beside else name
    return {"name": label, "weight": weight, **documents, "vectors": catalog.vectors, "cases": cases}


def main(folder: str, mode: str, out: str) -> None:
    data = Path(folder)
    plan = [(name, None, 1.0) for name in sets.names_in(data) if name != sets.LARGE]
    plan += [(name, sets.MCP, 0.5) for name in (sets.NATIVE, sets.SESSIONS)]
    plan += [
        (name, sets.NATIVE, 0.3) for name in (sets.MCP, "bfcl-live", "bfcl-multiturn", "tooltalk", "metatool")
    ]
    Path(out).write_text(json.dumps([suite(data, mode, *entry) for entry in plan]), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
