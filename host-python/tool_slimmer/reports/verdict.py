"""Says in words what the ledger comes to and, for a loss, what caused it and which setting mends that."""

from __future__ import annotations

from contextlib import suppress

from ..errors import ToolSlimmerError
from ..storage.home import Home
from ..tool_lists import FULL_TOOLS
from ..values import Json
from . import ledger
from .common import settings_of
from .ledger import Entry
from .pins import pins_for

#: Room for a wrong guess or two, and a directory of little more than the servers' names.
_SMALL_UNUSED, _SMALL_DIRECTORY = 500, 200

#: About the size of Hermes's own list.
_SMALL_FULL = 12_000

#: What a saving is measured against: inside Hermes, and through a transport or the proxy.
HERMES, EVERY_TOOL = "Hermes alone", "sending every tool"


def verdict(home: Home, among: list[Entry], *, gain: str = "Saved", loss: str = "Cost") -> Json:
    """The `summary`, what it is `against`, its `caveats`, the `unused_reveals`, and any `loss`."""
    estimated, unused = ledger.totals(among)["estimated"], ledger.unused_reveals(among)
    net, share = estimated["net_saved"], abs(estimated["net_saved_percent"])
    amount = f"about {abs(net):,} input tokens ({share}%)"
    rival = EVERY_TOOL if among and all(entry.event.is_relayed for entry in among) else HERMES
    summary = f"{gain} {amount} against {rival}." if net >= 0 else f"{loss} {amount} more than {rival}."
    return {
        "summary": summary if among else "No request with usage is logged yet.",
        "against": rival,
        "caveats": _other_end(estimated),
        "unused_reveals": unused,
        "loss": _loss(home, among) if net < 0 else None,
    }


def _other_end(estimated: Json) -> list[str]:
    """The log cannot tell whether the model would have known the name of a tool that Hermes hides."""
    most, share = estimated["most_saved"], estimated["most_saved_percent"]
    if most == estimated["net_saved"]:
        return []
    return [
        "That counts one request for each of Hermes's look-ups. With two, as is usual on Hermes 0.19, "
        f"the {'saving' if most >= 0 else 'loss'} is about {abs(most):,} ({abs(share)}%)."
    ]


def _loss(home: Home, among: list[Entry]) -> Json:
    # Whatever a request loses once all tools were asked for, it loses for that reason.
    widened = [entry for entry in among if _has_all_tools(entry)]
    others = [entry for entry in among if not _has_all_tools(entry)]
    estimated, unused = ledger.totals(others)["estimated"], ledger.unused_reveals(others)
    wasted = sum(reveal["cost"] for reveal in unused)
    weights = {
        "unused_reveals": wasted,
        "lookups": estimated["recovery_cost"] - estimated["hermes_lookups_spared"],
        "lost_cache": sum(entry.cache_loss for entry in others if _has_new_list(entry)),
        "large_list": -estimated["schemas_saved"] - wasted,
        "all_tools": -ledger.totals(widened)["estimated"]["net_saved"],
    }
    cause = max(weights, key=weights.__getitem__)
    worst = ", ".join(reveal["tool"] for reveal in unused[:3])
    explanation = {
        "unused_reveals": f"tools that were revealed and never used, above all {worst}",
        "lookups": "the extra requests in which the model looked for hidden tools",
        "lost_cache": "tool lists that changed, so that the prompt cache was lost",
        "large_list": "a tool list that is larger than it would be without Tool Slimmer",
        "all_tools": "the model's asking for all tools, which then went with every later request",
    }[cause]
    advice = "Run `tool-slimmer doctor`, since the settings cannot be read."
    platform, settings, change = among[-1].event.platform, Json(), Json()
    with suppress(ToolSlimmerError):
        advice, change = _remedy(cause, settings := settings_of(home, platform), among)
    message = f"The main cause, at about {round(weights[cause]):,} tokens, is {explanation}. {advice}"
    # A list of pins is one platform's, so an edit elsewhere needs to know what it adds, and where.
    pin = [name for name in change.get("always_include", ()) if name not in settings["always_include"]]
    return {"cause": cause, "message": message, "settings": change, "pin": pin, "platform": platform}


def _has_all_tools(entry: Entry) -> bool:
    return entry.event.metrics.get("reason") == "full_tools_requested"


def _has_new_list(entry: Entry) -> bool:
    return bool(entry.event.metrics.get("head_change")) or not entry.event.metrics.get("revealed")


def _remedy(cause: str, settings: Json, among: list[Entry]) -> tuple[str, Json]:
    """A sentence, and the change of settings that it proposes."""
    budgets, pins = settings["budgets"], settings["always_include"]
    if cause == "all_tools":
        if budgets["full"] is not None and budgets["full"] <= _SMALL_FULL:
            return f"budgets.full is now {budgets['full']}. Excluding {FULL_TOOLS} ends such requests.", {}
        advice = f"Set budgets.full to {_SMALL_FULL}, which leaves the other tools to find_tools."
        return advice, {"budgets": {"full": _SMALL_FULL}}
    if cause != "lookups" and settings["delivery"] not in ("stable", "native"):
        return "Set delivery to stable, which never changes the list.", {"delivery": "stable"}
    if cause == "unused_reveals":
        if budgets["unused"] <= _SMALL_UNUSED:
            return f"budgets.unused is now {budgets['unused']}, which stops that.", {}
        return f"Set budgets.unused to {_SMALL_UNUSED}.", {"budgets": {"unused": _SMALL_UNUSED}}
    if cause == "lookups":
        own = [entry.event for entry in among if entry.event.platform == among[-1].event.platform]
        if wanted := pins_for([event for event in own if not event.is_relayed], settings):
            return f"Add {', '.join(wanted)} to always_include.", {"always_include": [*pins, *wanted]}
        return "A higher lookup_cost reveals more tools before the model has to ask.", {}
    if budgets["head"]:
        return "Set budgets.head to 0, so that all conversations share one list.", {"budgets": {"head": 0}}
    if cause == "lost_cache":
        return "With budgets.head at 0 it changes only with your servers and settings.", {}
    if budgets["directory"] > _SMALL_DIRECTORY:
        advice = f"Set budgets.directory to {_SMALL_DIRECTORY}, and pin fewer tools in always_include."
        return advice, {"budgets": {"directory": _SMALL_DIRECTORY}}
    return "Pin fewer tools in always_include, or set enabled to false.", {}
