"""Runs past conversations through the live pipeline, and prices them against sending every tool."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial

from ..binding import Catalog
from ..binding.documents import dumps, encode, ends
from ..errors import InputError
from ..hermes import history
from ..rewriting.call import FIND_TOOLS, Call
from ..storage.home import Home
from ..storage.inputs import Tools
from .common import Json, Progress, percent, settings_of, silent
from .learned import seed
from .mending import Turn, aliases_for
from .pipeline import Pipeline
from .prices import CACHE_SECONDS, Prices
from .selection import pipeline_for

NOTES = [
    "Every figure is an estimate in input tokens, at four bytes a token, with a five-minute cache.",
    "Each conversation is given today's tools. Each missed tool costs one search and one more request.",
    "Where Hermes's own tool search takes over, Hermes alone sends less than every tool.",
]
_RANKED_LOCALLY = "Ranked as hybrid, since your mode would send these messages to a service."


@dataclass
class Bill:
    """The input of a series of requests, under a prefix cache."""

    prices: Prices
    cost: float = 0.0
    tokens: float = 0.0
    requests: int = 0
    #: What one more token in the tool list would have cost in all.
    weight: float = 0.0
    _last: list[tuple[object, float]] = field(default_factory=list)
    _time: float = 0.0

    def charge(self, parts: list[object], at: float) -> float:
        """Add a request of the tools and then each message, and return its cost."""
        kept = self._last if at - self._time < CACHE_SECONDS else []
        same = (old is new or old == new for (old, _), new in zip(kept, parts, strict=False))
        shared = next(
            (place for place, is_same in enumerate(same) if not is_same), min(len(kept), len(parts))
        )
        self._last = kept[:shared] + [(part, len(encode(dumps(part))) / 4) for part in parts[shared:]]
        read, total = sum(size for _, size in kept[:shared]), sum(size for _, size in self._last)
        cost = read * self.prices.cache_read + (total - read) * self.prices.cache_write
        self.cost, self.tokens, self.requests, self._time = (
            self.cost + cost,
            self.tokens + total,
            self.requests + 1,
            at,
        )
        self.weight += self.prices.cache_read if shared else self.prices.cache_write
        return cost

    def as_json(self) -> Json:
        return {"cost": round(self.cost), "input_tokens": round(self.tokens), "requests": self.requests}


class Run:
    """The totals of the conversations played so far."""

    def __init__(self, prices: Prices) -> None:
        self.everything, self.slimmed = Bill(prices), Bill(prices)
        self.turns: list[Turn] = []
        self.recovery: dict[str, float] = {}
        self.unavailable = Counter[str]()

    def play(self, conversation: history.Conversation, pipeline: Pipeline) -> None:
        plain: list[Json] = [{"role": "system", "content": conversation.system}]
        ours, turn = list(plain), Turn(conversation.id, "", pipeline)
        for at, message in conversation.messages:
            if message["role"] == "user":
                self.turns.append(turn := Turn(conversation.id, ends(message["content"]), pipeline))
            elif message["role"] == "assistant":
                self.everything.charge([pipeline.tools.schemas, *plain], at)
                self._answer(ours, message, at, turn)
            plain.append(message)
            ours.append(message)

    def _answer(self, messages: list[Json], answer: Json, at: float, turn: Turn) -> None:
        """Send `messages`, and once more after a search if `answer` calls a tool that was not shown."""
        pipeline = turn.pipeline
        calls = [Call(made["id"], **made["function"]) for made in answer.get("tool_calls", ())]
        exchange = pipeline.send(messages, turn.conversation)
        if exchange.error:
            raise exchange.error
        self.slimmed.charge([exchange.request["tools"], *exchange.request["messages"]], at)
        outcomes = exchange.desk.route(calls) if exchange.desk and calls else []
        for call, outcome in zip(calls, outcomes, strict=False):
            if not outcome["known"] or outcome["answer"]:
                self.unavailable[call.name if call.name in pipeline.sizes else "(not in the catalog)"] += 1
        turn.called += [call.name for call in calls if call.name in pipeline.sizes]
        missed = sorted(
            {outcome["name"] for outcome in outcomes if outcome["missed"]}.difference(turn.missed)
        )
        if not missed:
            return
        turn.missed += missed
        search = Call(f"search {len(messages)}", FIND_TOOLS, dumps({"names": missed}))
        messages.append({"role": "assistant", "content": "", "tool_calls": [history.as_entry(search)]})
        result = exchange.answer(search.name, search.arguments)
        messages.append({"role": "tool", "tool_call_id": search.id, "content": result or ""})
        again = pipeline.send(messages, turn.conversation).request
        cost = self.slimmed.charge([again["tools"], *again["messages"]], at)
        for name in missed:
            self.recovery[name] = self.recovery.get(name, 0.0) + cost / len(missed)


def replay(
    home: Home,
    tools: Tools | None = None,
    *,
    limit: int = 50,
    days: float | None = None,
    platform: str = "",
    mode: str = "",
    learn: bool = False,
    words: bool = False,
    prices: Prices | None = None,
    progress: Progress = silent,
) -> Json:
    """The latest `limit` conversations. Aliases are words of messages, so only `words` brings them in."""
    prices = prices or Prices()
    conversations = history.conversations(home.root, limit, time.time() - days * 86_400 if days else 0)
    run, pipelines, notes = Run(prices), dict[str, Pipeline](), NOTES
    for done, conversation in enumerate(conversations, 1):
        if (name := platform or conversation.platform) not in pipelines:
            if is_remote := _is_remote(settings_of(home, name or "cli"), mode):
                notes = [_RANKED_LOCALLY, *NOTES]
            pipelines[name] = pipeline_for(home, tools, name, "hybrid" if is_remote else mode, progress)
        run.play(conversation, pipelines[name])
        progress("Replaying", done, len(conversations))

    words = words or any(pipeline.settings["learning"]["words"] for pipeline in pipelines.values())
    missed = [_miss(run, name, words) for name in sorted(run.recovery, key=lambda n: (-run.recovery[n], n))]
    needing = [turn for turn in run.turns if turn.called]
    pins = [miss["tool"] for miss in missed if miss["pin_pays"]]
    aliases = {word: to for miss in missed if not miss["pin_pays"] for word, to in miss["aliases"].items()}
    mends = {"always_include": pins and [*settings_of(home)["always_include"], *pins], "aliases": aliases}
    saved = round(run.everything.cost) - round(run.slimmed.cost)
    return {
        "ok": True,
        "conversations": len(conversations),
        "turns": len(run.turns),
        "turns_with_tools": len(needing),
        "turns_with_a_miss": sum(bool(turn.missed) for turn in needing),
        "prices": asdict(prices),
        "estimated": {
            "all_tools": run.everything.as_json(),
            "slimmed": run.slimmed.as_json(),
            "net_saved": saved,
            "net_saved_percent": percent(saved, run.everything.cost),
        },
        "misses": missed,
        "unavailable_calls": dict(run.unavailable.most_common()),
        "suggested": {
            "pins": pins,
            "aliases": aliases,
            "settings": {key: value for key, value in mends.items() if value},
        },
        "aliases_considered": words,
        "learned_turns": _learn(home, run.turns) if learn else None,
        "notes": notes,
    }


def _is_remote(settings: Json, mode: str) -> bool:
    """Whether ranking would send a message to a service."""
    mode = mode.strip().lower() or settings["mode"]
    return mode == "router" or (mode == "semantic" and bool(settings["semantic"]["base_url"]))


def _miss(run: Run, name: str, words: bool) -> Json:
    turns = [turn for turn in run.turns if name in turn.missed]
    pin_cost = turns[0].pipeline.sizes[name] * run.slimmed.weight
    return {
        "tool": name,
        "misses": len(turns),
        "conversations": len({turn.conversation for turn in turns}),
        "recovery_cost": round(run.recovery[name]),
        "pin_cost": round(pin_cost),
        "pin_pays": pin_cost < run.recovery[name],
        "aliases": aliases_for(name, turns, run.turns) if words else {},
    }


def _learn(home: Home, turns: list[Turn]) -> int:
    catalogs: dict[Pipeline, Catalog] = {}
    lessons: dict[str, Callable[[str], str]] = {}
    observed: dict[tuple[str, Pipeline], list[Json]] = {}
    for turn in turns:
        if turn.pipeline.settings["learning"]["enabled"]:
            lesson = {"tools": turn.called, "message": turn.message}
            observed.setdefault((turn.conversation, turn.pipeline), []).append(lesson)
    if turns and not observed:
        raise InputError("learning is switched off; set tool_slimmer.learning.enabled to true first")
    for (conversation, pipeline), observations in observed.items():
        if pipeline not in catalogs:
            catalogs[pipeline] = Catalog(dumps(pipeline.tools.document), dumps(pipeline.settings))
        lessons[conversation] = partial(catalogs[pipeline].learn, observations=dumps(observations))
    counted = set(seed(home, lessons))
    return sum(turn.conversation in counted for turn in turns)
