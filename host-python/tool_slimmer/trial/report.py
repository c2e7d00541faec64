"""A trial's sides next to each other: their rates, how sure those are, and what to set."""

from __future__ import annotations

from collections.abc import Iterator
from math import comb, sqrt
from statistics import median

from ..values import Json
from .judging import CHECKS_SCHEMAS
from .running import ALL_TOOLS, USAGE, Trial

_Z = 1.96
_SLIM_ANYWAY = "; `min_estimated_reduction_percent: 0` slims anyway"


def report_of(trial: Trial, least: float | None) -> Json:
    """`least` is the hit rate that the delivery in the settings must reach."""
    # A server's error says nothing of the model, so such a prompt is scored on no side.
    scored = [row for row in trial.rows if row["expected_any"] and not _has_failed(row)]
    sides = {name: _side(name, trial.rows, scored) for name in (ALL_TOOLS, *trial.deliveries)}
    delivery = trial.deliveries[0]
    rate = sides[delivery]["hit_rate"]
    report = {
        "ok": True,
        "endpoint": {key: str(getattr(trial.endpoint, key)) for key in ("url", "model", "format")},
        "summary": {
            "prompts": len(trial.rows),
            "expected_prompts": len(scored),
            "delivery": delivery,
            "hit_rate": rate,
        },
        "sides": sides,
        **_verdict(delivery, sides, scored),
        "rows": trial.rows,
        "warnings": list(dict.fromkeys(_warnings(trial, sides, scored))),
        "interrupted": trial.interrupted,
    }
    if trial.stopped:
        report.update(
            ok=False, error=f"stopped after {len(trial.rows)} of {len(trial.prompts)}: {trial.stopped}"
        )
    elif least and (rate or 0) < least:
        report.update(ok=False, error=f"the hit rate, {rate or 0}, is below {least}")
    return report


def interval(hits: int, count: int) -> list[float]:
    """Wilson's 95% interval."""
    middle, width = hits + _Z**2 / 2, _Z * sqrt(hits * (count - hits) / count + _Z**2 / 4)
    return [round(max(0, middle + sign * width) / (count + _Z**2), 3) for sign in (-1, 1)]


def p_value(scored: list[Json], one: str, other: str) -> float:
    """McNemar's exact test: how often two equally good sides would differ by this much."""
    gaps = [gap for row in scored if (gap := _hit(row, one) - _hit(row, other))]
    fewer = min(gaps.count(1), gaps.count(-1))
    return round(min(1.0, 2 * sum(comb(len(gaps), k) for k in range(fewer + 1)) / (1 << len(gaps))), 3)


def _hit(row: Json, side: str) -> bool:
    return bool(row["sides"][side]["outcome"] == "hit")


def _has_failed(row: Json) -> bool:
    return any(result["outcome"] == "failed" for result in row["sides"].values())


def _side(name: str, rows: list[Json], scored: list[Json]) -> Json:
    results, hits = [row["sides"][name] for row in rows], sum(_hit(row, name) for row in scored)
    return {
        "hits": hits,
        "hit_rate": round(hits / len(scored), 3) if scored else None,
        "interval": interval(hits, len(scored)) if scored else None,
        "p_value": p_value(scored, name, ALL_TOOLS) if scored and name != ALL_TOOLS else None,
        "median_seconds": round(median([result["seconds"] for result in results] or [0]), 2),
        **{key: sum(result[key] for result in results) for key in ("look_ups", "refusals", *USAGE)},
    }


def _verdict(delivery: str, sides: Json, scored: list[Json]) -> Json:
    def against(other: str) -> str:
        chance = p_value(scored, delivery, other)
        doubt = "may be chance" if chance >= 0.05 else "is unlikely to be chance"
        figure = f"p = {chance}" if chance else "p < 0.001"
        return f"{hits[delivery]} against {hits[other]} of {len(scored)}, which {doubt} ({figure})"

    hits, setting = {name: side["hits"] for name, side in sides.items()}, None
    # Where `native` did not engage it was `stable` again, and a better score is luck.
    usable = [
        name
        for name in sides
        if name == delivery
        or (name != ALL_TOOLS and all(row["sides"][name]["native"] in (None, "engaged") for row in scored))
    ]
    best = max(usable, key=hits.__getitem__)
    if not scored:
        verdict = "No prompt was scored."
    elif all(row["sides"][delivery]["skip_reason"] for row in scored):
        verdict = "No tool was hidden, so this says nothing about slimming."
    elif not any(hits.values()):
        verdict = "The model hit on no side, so this says nothing about slimming."
    elif best != delivery:
        setting = {"delivery": best}
        verdict = f"Set `tool_slimmer.delivery: {best}`. `{delivery}` did worse: {against(best)}."
    elif hits[delivery] < hits[ALL_TOOLS]:
        step = (
            "Compare the deliveries with `--delivery`" if len(sides) == 2 else "No other delivery did better"
        )
        verdict = (
            f"Slimming did worse than all tools: {against(ALL_TOOLS)}. "
            f"{step}; `always_include` keeps a missed tool in the list."
        )
    elif hits[delivery] > hits[ALL_TOOLS]:
        verdict = f"Slimming hit more often than all tools: {against(ALL_TOOLS)}."
    else:
        verdict = f"Slimming hit as often as all tools. A sample of {len(scored)} can hide a real difference."
    return {"verdict": verdict, "setting": setting}


def _warnings(trial: Trial, sides: Json, scored: list[Json]) -> Iterator[str]:
    for row in trial.rows:
        for name, result in row["sides"].items():
            if "error" in result:
                yield f"{name}, {result['outcome']}: {result['error']}"
            if result["outcome"] == "cut_off":
                yield f"an answer was cut off at {trial.max_tokens} tokens; raise --max-tokens"
            if name != ALL_TOOLS and (reason := result["skip_reason"]):
                yield f"{name} hid no tool ({reason}){_SLIM_ANYWAY if reason == 'saves_too_little' else ''}"
            if name == "native" and result["native"] not in (None, "engaged"):
                yield f"native worked as stable ({result['native']}), and may have read its cache"
    if failed := sum(map(_has_failed, trial.rows)):
        yield f"{failed} prompt(s) met a server's error or a lost connection, and are scored on no side"
    heads = [(row["expected_any"], row["sides"]["stable"]["listed"]) for row in scored if "stable" in sides]
    if heads and all(set(expected) & set(listed) for expected, listed in heads):
        yield "every prompt expects a tool that stays in the list, so none tried the bridge"
    if trial.rows and not any(side[key] for side in sides.values() for key in USAGE):
        yield "the provider reported no usage"
    if not CHECKS_SCHEMAS:
        yield "arguments were checked only for the required ones; install jsonschema to check them all"
