"""Says in words what the ledger comes to and, for a loss, what caused it and which setting mends that."""

from __future__ import annotations

from contextlib import suppress

from ..errors import ToolSlimmerError
from ..storage.home import Home
from ..tool_lists import FULL_TOOLS
from ..values import Json
from .common import settings_of
from .pins import worth_pinning
from .prices import dollars
from .totals import Totals

#: Room for a wrong guess or two, and a directory of little more than the servers' names.
_SMALL_UNUSED, _SMALL_DIRECTORY = 500, 200

#: About the size of Hermes's own list.
_SMALL_FULL = 12_000

#: What a saving is measured against: inside Hermes, and through a transport or the proxy.
HERMES, EVERY_TOOL = "Hermes alone", "sending every tool"


def verdict(home: Home, billed: Totals, *, gain: str = "Saved", loss: str = "Cost") -> Json:
    """The `summary`, what it is `against`, its `caveats`, the `money`, the `unused_reveals`, any `loss`."""
    estimated, money = billed.figures()["estimated"], billed.money()
    net, share = estimated["net_saved"], abs(estimated["net_saved_percent"])
    # With several models a saving in tokens can be a loss in money.
    is_simple = money and not money["unpriced_models"] and money["net_saved"] * net >= 0
    in_money = f", {dollars(money['net_saved'])}" if money and is_simple else ""
    amount = f"about {abs(net):,} input tokens ({share}%{in_money})"
    rival = EVERY_TOOL if billed.sheets and all(group.is_relayed for group in billed.sheets) else HERMES
    summary = f"{gain} {amount} against {rival}." if net >= 0 else f"{loss} {amount} more than {rival}."
    return {
        "summary": summary if billed.sheets else "No request with usage is logged yet.",
        "against": rival,
        "caveats": [*_other_end(estimated), *([_in_money(money)] if money and not is_simple else [])],
        "money": money,
        "unused_reveals": billed.unused_reveals(),
        "loss": _loss(home, billed) if net < 0 else None,
    }


def _in_money(money: Json) -> str:
    net, unpriced = money["net_saved"], ", ".join(model or "(no name)" for model in money["unpriced_models"])
    said = f"In money the {'saving' if net >= 0 else 'loss'} is about {dollars(net)}"
    return (
        f"{said}, without {unpriced}, for which `prices` has no usd_per_million." if unpriced else f"{said}."
    )


def _other_end(estimated: Json) -> list[str]:
    """The log cannot tell whether the model would have known the name of a tool that Hermes hides."""
    if estimated["least_saved"] != estimated["net_saved"]:
        end = "least_saved"
        said = "Hermes up to 0.19 lists no hidden tools, so its look-up counts as two requests. With one"
    elif estimated["most_saved"] != estimated["net_saved"]:
        end = "most_saved"
        said = "That counts one request for each of Hermes's look-ups. If the model must search first"
    else:
        return []
    net, share = estimated[end], estimated[f"{end}_percent"]
    return [f"{said}, the {'saving' if net >= 0 else 'loss'} is about {abs(net):,} ({abs(share)}%)."]


def _loss(home: Home, billed: Totals) -> Json:
    # Whatever a request loses once all tools were asked for, it loses for that reason.
    widened = billed.where(lambda group: group.is_widened)
    others = billed.where(lambda group: not group.is_widened)
    estimated, unused = others.figures()["estimated"], others.unused_reveals()
    wasted = sum(reveal["cost"] for reveal in unused)
    weights = {
        "unused_reveals": wasted,
        "lookups": estimated["recovery_cost"] - estimated["hermes_lookups_spared"],
        "lost_cache": others.cost("loss_by_new_list"),
        "large_list": -estimated["schemas_saved"] - wasted,
        "all_tools": -widened.figures()["estimated"]["net_saved"],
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
    platform, settings, change = billed.in_order()[-1].platform, Json(), Json()
    own = billed.where(lambda group: group.platform == platform and not group.is_relayed)
    with suppress(ToolSlimmerError):
        advice, change = _remedy(cause, settings := settings_of(home, platform), own)
    message = f"The main cause, at about {round(weights[cause]):,} tokens, is {explanation}. {advice}"
    # A list of pins is one platform's, so an edit elsewhere needs to know what it adds, and where.
    pin = [name for name in change.get("always_include", ()) if name not in settings["always_include"]]
    return {"cause": cause, "message": message, "settings": change, "pin": pin, "platform": platform}


def _remedy(cause: str, settings: Json, own: Totals) -> tuple[str, Json]:
    """A sentence, and the change of settings that it proposes. Pins go by the platform's `own` requests."""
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
        if wanted := worth_pinning(own.misses(), own.count("conversations"), settings):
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
