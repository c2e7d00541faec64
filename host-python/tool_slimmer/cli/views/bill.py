"""Views of the money: savings and replay."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...reports.prices import dollars
from ...reports.verdict import HERMES
from ...storage.config import SECTION
from ...storage.text import to_yaml
from ...values import Json
from ..terminal import Parts, counted, facts, remarks, snippet, table, text

if TYPE_CHECKING:
    from rich.text import Text

_LEFT_OUT = {
    "dry_run": "in a dry run",
    "no_conversation": "outside a conversation",
    "no_usage_reported": "with no usage reported",
    "failed": "that the provider refused or did not answer",
}
_WAYS = {"hermes_alone": "Hermes alone", "slimmed": "Tool Slimmer", "all_tools": "Every tool"}
_MOST_ROWS = 14


def _verdict(report: Json, scope: str) -> Parts:
    style = "bold red" if report["loss"] else "bold green"
    yield text("") + text(report["summary"].removesuffix("."), style) + f", over {scope}."
    yield from remarks("info", report["caveats"])
    if report["loss"]:
        yield from remarks("warn", [report["loss"]["message"]])


def _in_dollars(report: Json, label: str, key: str) -> list[tuple[Text, Text]]:
    """A table's last row, if every model has a price. Otherwise a caveat gives the part that has."""
    if not (money := report["money"]) or money["unpriced_models"]:
        return []
    return [
        (text(f"{label}, in dollars", "bold"), text("-" * (money[key] < 0) + dollars(money[key]), "bold"))
    ]


def _unused(report: Json) -> Parts:
    if unused := report["unused_reveals"][:_MOST_ROWS]:
        rows = ([reveal[key] for key in ("tool", "conversations", "cost")] for reveal in unused)
        yield table(("Revealed and never used", ">Conversations", ">Cost"), rows)


def _servers(report: Json) -> Parts:
    if report["requests"] and report["servers"]:
        rows = (
            [
                *(row[key] for key in ("server", "tools", "tokens", "calls", "misses")),
                f"never used in {counted(row['unused_days'], 'day')}" if row["unused_days"] else "",
            ]
            for row in report["servers"]
        )
        yield table(("Server", ">Tools", ">Tokens if all are sent", ">Calls", ">Misses", ""), rows)


def savings(report: Json) -> Parts:
    reported, estimated = report["reported"], report["estimated"]
    if not report["requests"] and not report["forecast"]:
        yield text("No request with usage is logged yet. `tool-slimmer replay` estimates from past ones.")
    if report["requests"]:
        scope = (
            f"{counted(report['requests'], 'request')} in {counted(report['conversations'], 'conversation')}"
        )
        yield from _verdict(report, scope)
        yield table(
            ("Reported by providers", ">Tokens"),
            [
                ("Input, not cached", reported["input_tokens"]),
                (f"Read from the cache ({reported['cache_hit_percent']}%)", reported["cache_read_tokens"]),
                ("Written to the cache", reported["cache_write_tokens"]),
                ("Output", reported["output_tokens"]),
                (text("Cost, in input tokens", "bold"), text(reported["cost"], "bold")),
                *_in_dollars(report, "Cost", "cost"),
            ],
        )
        spared = (
            f"Look-ups that Hermes would make ({estimated['hermes_lookups']:,})",
            estimated["hermes_lookups_spared"],
        )
        yield table(
            (f"Estimated, against {report['against']}", ">Saved"),
            [
                (f"Schemas{' and skills' * bool(report['skills'])} not sent", estimated["schemas_saved"]),
                *([spared] if report["against"] == HERMES else []),
                (f"Our look-ups ({reported['recovery_calls']:,})", -estimated["recovery_cost"]),
                ("Cache reads lost to slimming", -estimated["cache_loss"]),
                (text("Net, in input tokens", "bold"), text(estimated["net_saved"], "bold")),
                *_in_dollars(report, "Net", "net_saved"),
            ],
        )
    if skills := report["skills"]:
        before, after, removed = (
            skills["tokens_before"],
            skills["tokens_after"],
            skills["estimated_tokens_removed"],
        )
        yield facts(
            {
                "Skills": f"{skills['total']:,} listed, {skills['described']:,} with descriptions",
                "Their index": f"about {after:,} tokens instead of {before:,}",
                "Not sent": f"about {removed:,} tokens in {counted(skills['requests'], 'request')}",
                "Hinted": counted(skills["hints"], "description"),
            }
        )
    if report["forecast"]:
        yield text(report["forecast"]["summary"], "bold")
        yield from remarks("info", [] if report["requests"] else report["caveats"])
    if report["agents"]:
        seen = (
            (row["agent"] or "Not recognised", row["requests"], row["outcome"]) for row in report["agents"]
        )
        yield table(("Agent", ">Requests", "What was done"), seen)
    if len(report["daily"]) > 1:
        yield table(
            ("Day", ">Requests", ">Cost", ">Saved (estimated)"),
            (
                (day["date"], day["requests"], day["reported"]["cost"], day["estimated"]["net_saved"])
                for day in report["daily"][-_MOST_ROWS:]
            ),
        )
    yield from _servers(report)
    yield from _unused(report)
    if report["misses"]:
        keys = ("tool", "looked_up", "called_unseen", "conversations")
        rows = ([miss[key] for key in keys] for miss in report["misses"][:_MOST_ROWS])
        yield table(("Missed tool", ">Looked up", ">Called unseen", ">Conversations"), rows)
    left_out = [
        f"Left out: {counted(part['requests'], 'request')} {_LEFT_OUT[key]}, with about "
        f"{part['estimated_schema_tokens_removed']:,} tokens of schemas, not priced."
        for key, part in report["left_out"].items()
        if part["requests"] and not (key == "dry_run" and report["forecast"])
    ]
    notes = _notes(report) if report["requests"] or report["forecast"] else []
    yield from remarks("info", [*left_out, *notes], "dim")


def _notes(report: Json) -> list[str]:
    prices = dict(report["prices"])
    smallest, usd = prices.pop("smallest_prefix"), prices.pop("usd_per_million")
    listed = ", ".join(f"{name.replace('_', ' ')} {price:g}" for name, price in prices.items())
    uncached = f" A prompt under {smallest:,.0f} tokens is billed in full." if smallest else ""
    in_money = f" A million input tokens cost {dollars(usd)}." if usd else ""
    return [*report["notes"], f"Prices, with an input token at 1: {listed}.{uncached}{in_money}"]


def replay(report: Json) -> Parts:
    if not report["conversations"]:
        yield text("Hermes has no conversation to replay in that time.")
        return
    if not (estimated := report["estimated"]):
        yield from remarks("warn", [report["summary"]])
        return
    scope = f"{counted(report['turns'], 'turn')} in {counted(report['conversations'], 'conversation')}"
    yield from _verdict(report, scope)
    yield table(
        ("Estimated", ">Requests", ">Cost with the cache"),
        ((label, estimated[key]["requests"], estimated[key]["cost"]) for key, label in _WAYS.items()),
    )
    yield from _unused(report)
    unavailable = [f"{name} ({count})" for name, count in report["unavailable_calls"].items()]
    yield facts(
        {
            "Turns that used tools": report["turns_with_tools"],
            "Of those, with a miss": report["turns_with_a_miss"],
            "Calls not possible now": unavailable or None,
            "Turns learned from": report["learned_turns"],
        }
    )
    if report["misses"]:
        keys = ("tool", "misses", "recovery_cost", "pin_cost")
        rows = ([miss[key] for key in keys] for miss in report["misses"][:_MOST_ROWS])
        yield table(("Missed tool", ">Misses", ">They cost", ">A pin would cost"), rows)
        if settings := report["suggested"]["settings"]:
            yield text("This is worth adding to config.yaml:")
            yield snippet(to_yaml({SECTION: settings}))
        if not report["aliases_considered"]:
            yield text("--words also looks for aliases among the words of your messages.")
    yield from remarks("info", _notes(report), "dim")
