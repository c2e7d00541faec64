"""Runs past conversations through the live pipeline, and prices them as `savings` prices real requests."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from functools import partial

from ..binding import Catalog, excluded
from ..binding.documents import dumps, encode, ends
from ..errors import InputError
from ..hermes_api import history
from ..hermes_api.prompt_cache import cache_ttl
from ..rewriting import Exchange
from ..rewriting.call import Call
from ..storage.home import Home
from ..storage.inputs import Tools
from ..tool_lists import FIND_TOOLS
from ..values import Json
from .alias_suggestions import Turn, suggest_alias
from .common import Progress, hermes_config, mapping, settings_of, silent
from .decisions import USAGE, Billing, Event
from .index import unlisted_servers
from .learned import seed
from .ledger import Entry
from .pins import worth_pinning
from .pipeline import Pipeline
from .prices import GivenPrices, PriceList, Prices, price_list
from .selection import pipeline_for
from .tally import Tally
from .totals import Totals
from .verdict import verdict

NOTES = [
    "Every figure is an estimate in input tokens, at four bytes a token, with the model's prompt cache.",
    "Each conversation is given today's tools. A missed tool costs a look-up, which is one more request.",
]
_RANKED_LOCALLY = "Ranked as hybrid, since your mode would send these messages to a service."
_NO_BASELINE = "These tools are not from a request of Hermes, so Hermes alone is taken to send them all."
_UNLISTED = (
    "No tool of these MCP servers is indexed: {}. "
    "Run `tool-slimmer index rebuild --connect`, or send Hermes one message, and replay again."
)


def _tokens(part: object) -> int:
    return len(encode(dumps(part))) // 4


@dataclass
class PromptCache:
    """What a provider would report for a series of requests, if it kept the latest prompt."""

    _last: list[tuple[object, int]] = field(default_factory=list)
    _time: float = 0.0

    def usage(self, parts: list[object], reply: Json, at: float, prices: Prices) -> dict[str, int]:
        """For a request of the tools and then each message."""
        kept, is_warm = self._last, at - self._time < prices.cache_seconds
        same = (old is new or old == new for (old, _), new in zip(kept, parts, strict=False))
        shared = next(
            (place for place, is_same in enumerate(same) if not is_same), min(len(kept), len(parts))
        )
        self._last, self._time = kept[:shared] + [(part, _tokens(part)) for part in parts[shared:]], at
        read, total = (sum(size for _, size in sizes) for sizes in (kept[:shared], self._last))
        read = read if is_warm and read >= prices.smallest_prefix else 0
        counts = (0, read, total - read) if total >= prices.smallest_prefix else (total, 0, 0)
        return dict(zip(USAGE, (*counts, _tokens(reply)), strict=True))


class Run:
    """The requests of the conversations played so far, as the decision log would have them."""

    def __init__(self, prices_of: PriceList) -> None:
        self.slimmed: list[Event] = []
        #: The same with every tool in every request.
        self.everything: list[Event] = []
        self.turns: list[Turn] = []
        #: For each missed tool, the places in `slimmed` of the requests that it cost, with its share of each.
        self.lookups: dict[str, list[tuple[int, float]]] = {}
        self.unavailable = Counter[str]()
        self._prices_of, self._ours, self._theirs = prices_of, PromptCache(), PromptCache()

    def play(self, conversation: history.Conversation, pipeline: Pipeline, config: Json) -> None:
        plain: list[Json] = [{"role": "system", "content": conversation.system}]
        if ttl := cache_ttl(config, conversation.model, conversation.platform):
            plain[0]["cache_control"] = {"ttl": ttl}
        ours, turn = list(plain), Turn(conversation.id, "", pipeline)
        context = {
            "session_id": conversation.id,
            "platform": conversation.platform,
            "model": conversation.model,
            "provider": mapping(config.get("model")).get("provider"),
        }
        for at, message in conversation.messages:
            if message["role"] == "user":
                self.turns.append(turn := Turn(conversation.id, ends(message["content"]), pipeline))
            elif message["role"] == "assistant":
                prices = self._prices_of(Event(at, context, {}).billing)
                usage = self._theirs.usage([pipeline.tools.schemas, *plain], message, at, prices)
                self.everything.append(Event(at, context, {"usage": usage}))
                self._answer(ours, message, Event(at, context, {}), turn)
            plain.append(message)
            ours.append(message)

    def _answer(self, messages: list[Json], answer: Json, when: Event, turn: Turn) -> None:
        """Send `messages`, and once more after a look-up if `answer` calls a tool that was not shown."""
        pipeline = turn.pipeline
        calls = [Call(made["id"], **made["function"]) for made in answer.get("tool_calls", ())]
        exchange = pipeline.send(messages, turn.conversation, when.model)
        if exchange.error:
            raise exchange.error
        outcomes = exchange.router.route(calls) if exchange.router and calls else []
        for call, outcome in zip(calls, outcomes, strict=False):
            if not outcome["known"] or outcome["answer"]:
                self.unavailable[call.name if call.name in pipeline.sizes else "(not in the catalog)"] += 1
        turn.called += [call.name for call in calls if call.name in pipeline.sizes]
        if missed := sorted({each["name"] for each in outcomes if each["missed"]}.difference(turn.missed)):
            turn.missed += missed
            search = Call(f"search {len(messages)}", FIND_TOOLS, dumps({"names": missed}))
            asking = {"role": "assistant", "content": "", "tool_calls": [history.as_entry(search)]}
            self._log(exchange, asking, when)
            result = exchange.answer(search.name, search.arguments)
            messages += [asking, {"role": "tool", "tool_call_id": search.id, "content": result or ""}]
            exchange = pipeline.send(messages, turn.conversation, when.model)
            for name in missed:
                self.lookups.setdefault(name, []).append((len(self.slimmed), 1 / len(missed)))
        self._log(exchange, answer, when)

    def _log(self, exchange: Exchange, reply: Json, when: Event) -> None:
        exchange.unwrap({"choices": [{"message": deepcopy(reply)}]})
        parts = [exchange.request["tools"], *exchange.request["messages"]]
        usage = self._ours.usage(parts, reply, when.time, self._prices_of(when.billing))
        self.slimmed.append(Event(when.time, when.context, {**exchange.report, "usage": usage}))


def _bill(totals: Totals) -> Json:
    reported = totals.figures()["reported"]
    tokens = sum(reported[key] for key in USAGE[:3])
    return {"cost": reported["cost"], "input_tokens": tokens, "requests": totals.count("requests")}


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
    prices: GivenPrices = None,
    progress: Progress = silent,
) -> Json:
    """The latest `limit` conversations. Aliases are words of messages, so only `words` brings them in."""
    prices_of, config = price_list(home, prices), hermes_config(home)
    conversations = history.conversations(home.root, limit, time.time() - days * 86_400 if days else 0)
    run, pipelines, notes = Run(prices_of), dict[str, Pipeline](), NOTES
    unlisted: dict[str, list[str]] = {}
    for done, conversation in enumerate(conversations, 1):
        if (name := platform or conversation.platform) not in pipelines:
            if is_remote := _is_remote(settings_of(home, name or "cli"), mode):
                notes = [_RANKED_LOCALLY, *NOTES]
            pipelines[name] = pipeline_for(home, tools, name, "hybrid" if is_remote else mode, progress)
            unlisted[name] = [] if tools else unlisted_servers(home, pipelines[name].tools)
        if unlisted[name] and _needs(conversation, unlisted[name], pipelines[name].tools):
            summary = f"No figure can be given yet. {_UNLISTED.format(', '.join(unlisted[name]))}"
            return {"ok": True, "conversations": len(conversations), "summary": summary, "estimated": None}
        run.play(conversation, pipelines[name], config)
        progress("Replaying", done, len(conversations))

    if left_out := sorted({server for servers in unlisted.values() for server in servers}):
        notes = [*notes, _UNLISTED.format(", ".join(left_out))]
    words = words or any(pipeline.settings["learning"]["words"] for pipeline in pipelines.values())
    tally = Tally(prices_of)
    entries = [(entry, prices_of(event.billing)) for event in run.slimmed if (entry := tally.count(event))]
    slimmed = Totals(tally.sheets, prices_of)
    missed = [_miss(run, entries, name, words) for name in sorted(run.lookups)]
    missed.sort(key=lambda miss: -miss["recovery_cost"])
    needing = [turn for turn in run.turns if turn.called]
    pins = worth_pinning(missed, len(conversations), settings := settings_of(home))
    aliases = {
        word: to for miss in missed if miss["tool"] not in pins for word, to in miss["aliases"].items()
    }
    changes = {"always_include": pins and [*settings["always_include"], *pins], "aliases": aliases}
    estimated = slimmed.figures()["estimated"]
    lookups = estimated["hermes_lookups"] + slimmed.searching().count("hermes_lookups")
    knows_baseline = all(pipeline.tools.facts for pipeline in pipelines.values())
    return {
        "ok": True,
        "conversations": len(conversations),
        "turns": len(run.turns),
        "turns_with_tools": len(needing),
        "turns_with_a_miss": sum(bool(turn.missed) for turn in needing),
        "prices": asdict(prices_of(run.slimmed[-1].billing if run.slimmed else Billing())),
        **verdict(home, slimmed, gain="Would have saved", loss="Would have cost"),
        "estimated": {
            "all_tools": _bill(Totals.of(run.everything, prices_of)),
            "hermes_alone": {
                "cost": estimated["cost_with_hermes_alone"],
                "requests": len(run.everything) + lookups,
            },
            "slimmed": _bill(slimmed),
            **{key: value for key, value in estimated.items() if key.startswith(("net_", "least_", "most_"))},
        },
        "misses": missed,
        "unavailable_calls": dict(run.unavailable.most_common()),
        "suggested": {
            "pins": pins,
            "aliases": aliases,
            "settings": {key: value for key, value in changes.items() if value},
        },
        "aliases_considered": words,
        "learned_turns": _learn(home, run.turns) if learn else None,
        "notes": notes if knows_baseline else [*notes, _NO_BASELINE],
    }


def _needs(conversation: history.Conversation, servers: list[str], tools: Tools) -> bool:
    """Whether a figure would mislead without the tools of `servers`. One that is merely down changes none."""
    has_mcp = any(str(toolset).startswith("mcp-") for toolset in tools.toolset_map.values())
    if not has_mcp and tools.source != "live":
        return True
    calls = (call for _, message in conversation.messages for call in message.get("tool_calls", ()))
    called = dict.fromkeys(call["function"]["name"] for call in calls)
    return bool(excluded({"disabled_toolsets": [f"mcp-{server}" for server in servers]}, called))


def _is_remote(settings: Json, mode: str) -> bool:
    """Whether ranking would send a message to a service."""
    mode = mode.strip().lower() or settings["mode"]
    return mode == "router" or (mode == "semantic" and bool(settings["semantic"]["base_url"]))


def _miss(run: Run, entries: list[tuple[Entry, Prices]], name: str, words: bool) -> Json:
    turns = [turn for turn in run.turns if name in turn.missed]
    pin_cost = turns[0].pipeline.sizes[name] * sum(prices.of(*entry.in_list) for entry, prices in entries)
    lookups = ((*entries[place], share) for place, share in run.lookups[name])
    recovery = sum(prices.of(*entry.amounts["recovery"]) * share for entry, prices, share in lookups)
    return {
        "tool": name,
        "misses": len(turns),
        "conversations": len({turn.conversation for turn in turns}),
        "recovery_cost": round(recovery),
        "pin_cost": round(pin_cost),
        "pin_pays": pin_cost < recovery,
        "aliases": suggest_alias(name, turns, run.turns) if words else {},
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
