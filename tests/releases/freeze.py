"""Freezes this release: `PYTHONPATH=tests python -m releases.freeze`.

First make the release's folder, with a config.yaml that gives every setting a value other than its default.
"""

from __future__ import annotations

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from harness import Call, Hermes, Provider, flat_catalog, mcp_tool
from harness.agent import Agent
from harness.programs import ROOT
from harness.slimmer import NO_SEARCH, use

from tool_slimmer import Rewriter, SqliteStore, __version__
from tool_slimmer.reports.daily import catch_up
from tool_slimmer.storage.home import Home

from . import relayed

TOOLS = [
    mcp_tool("tune_piano", "Tune a piano to concert pitch."),
    mcp_tool("feed_llama", "Feed the llama."),
    mcp_tool("wax_skis", "Wax a pair of skis."),
    *flat_catalog(20),
]


def use_hermes(hermes: Hermes) -> None:
    """Leave logs, an index, a learned record and a switch that the config lacks."""
    hermes.add_mcp("house", TOOLS)
    hermes.add_mcp("shed", TOOLS[:1])
    hermes.config_path.chmod(0o444)
    with hermes.session(toolsets="house,tool-slimmer") as session:
        session.slash("/mcp off shed")
        session.say("hello", "Hi.")
        session.say("hm", use("mcp__house__feed_llama", {}), "Fed.")
        session.say("hm", Call("find_tools", {"query": "skis"}), use("mcp__house__wax_skis", {}), "Waxed.")


def converse(provider: Provider, database: Path) -> dict[str, object]:
    """Leave a conversation with a head, a reveal and a bridged call, and return what was last sent."""
    with closing(SqliteStore(database)) as store:
        agent = Agent(provider, "chat_completions", Rewriter(store=store), TOOLS, "frozen")
        agent.say("tune the piano")
        sent = agent.say("feed the llama", use("feed_llama", {}))
    return {"tools": TOOLS, "history": agent.history, "sent": sent.body}


def freeze(folder: Path) -> None:
    shutil.copytree(ROOT / "wit", folder / "wit", ignore=shutil.ignore_patterns("schemas*"))
    (state := folder / "tool-slimmer").mkdir()
    with tempfile.TemporaryDirectory() as root, Provider() as provider:
        with Hermes(Path(root), provider, config=NO_SEARCH) as hermes:
            use_hermes(hermes)
        written = hermes.home / "tool-slimmer"
        (folder / "conversation.json").write_text(json.dumps(converse(provider, written / "state.db")) + "\n")
        for name in ("decisions.jsonl", "actual_usage.jsonl", "tool_index.json"):
            shutil.copyfile(written / name, state / name)
        catch_up(Home.find(hermes.home))
        for name in ("state.db", "totals.db"):
            with closing(sqlite3.connect(written / name)) as db:
                db.execute("VACUUM INTO ?", (str(state / name),))
    relayed.freeze(folder / "relayed")


if __name__ == "__main__":
    freeze(Path(__file__).with_name(__version__))
