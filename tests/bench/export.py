"""Writes the suites that guest/examples/fit fits the ranking model to.

    PYTHONPATH=tests python -m bench.export DATA hybrid|semantic OUT.json

Besides each set alone, it has the mixed catalogs that Hermes users really have, so that the model cannot
gain on Hermes's tools at the cost of other ones, and long conversations with what was learned before each.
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

#: Larger sets are thinned to about this many conversations, to keep a fit short.
MOST_SESSIONS = {"alone": 300, "mixed": 100}

#: The sets that are held out with another, since they share its tools.
SAME_CATALOG = dict.fromkeys((sets.SESSIONS, "ha-intents", "xsid-hermes"), sets.NATIVE)

#: Easy or small sets count half and Hermes's own twice. The headline figure's set is only measured.
WEIGHTS = {
    **dict.fromkeys(("azure-mcp", "ha-intents", "xsid-hermes", "tooltalk", sets.MCP), 0.5),
    **dict.fromkeys((sets.NATIVE, sets.SESSIONS), 2.0),
    sets.WORKDAYS: 0.0,
}


class Recording(Catalog):
    """Keeps the vectors that it is given."""

    vectors = None

    def set_vectors(self, vectors: str) -> None:
        super().set_vectors(vectors)
        self.vectors = vectors


def suite(data: Path, mode: str, name: str, beside: str | None = None, learning: bool = False) -> Json:
    own = sets.load(data, name)
    taken = {tool["name"] for tool in own.tools}
    added = [tool for tool in sets.load(data, beside).tools if tool["name"] not in taken] if beside else []
    documents = {"tools": json.dumps(own.tools + added), "settings": json.dumps({"mode": mode})}
    catalog = Recording(**documents)
    if embedder := embedder_for(resolve_settings({"mode": mode}).settings):
        embedder.prepare(catalog)
    places = {name: at for at, name in enumerate(sorted({tool["name"] for tool in own.tools + added}))}

    cases, learned = [], ""
    for session in own.sessions[
        :: max(len(own.sessions) // MOST_SESSIONS["mixed" if beside else "alone"], 1)
    ]:
        for at, case in enumerate(sets.turns(session)):
            context: Json = {"history": case.history[-16:]}
            if embedder:
                context["vectors"] = embedder.vectors(
                    catalog.message_passages(case.message, json.dumps(context))
                )
            gold = [sorted(places[name] for name in names if name in places) for names in case.gold]
            cases.append({"message": case.message, "context": json.dumps(context), "gold": gold})
            cases[-1]["learned"] = learned if learning and not at else None
        if learning:
            learned = catalog.learn(
                learned, json.dumps([{"tools": turn["gold"]} for turn in session["turns"]])
            )
    return {
        "name": name + (f" + {beside}" if beside else ", learning" if learning else ""),
        "catalog": SAME_CATALOG.get(name, name),
        "weight": WEIGHTS.get(name, 1.0) * (0.3 if beside or learning else 1.0),
        "pins": [places[name] for name in own.pins if name in places],
        "vectors": catalog.vectors,
        "cases": cases,
        **documents,
    }


def main(folder: str, mode: str, out: str) -> None:
    data = Path(folder)
    suites = [suite(data, mode, name) for name in sets.names_in(data) if name != sets.LARGE]
    suites += [suite(data, mode, name, learning=True) for name in (sets.WORKDAYS, *sets.WRITTEN)]
    suites += [suite(data, mode, name, sets.MCP) for name in (sets.NATIVE, sets.SESSIONS)]
    suites += [
        suite(data, mode, name, sets.NATIVE) for name in (sets.MCP, "bfcl-live", "tooltalk", "metatool")
    ]
    Path(out).write_text(json.dumps(suites), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
