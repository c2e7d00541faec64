"""Advice drawn from the log. None of it takes a setting away."""

from __future__ import annotations

from collections.abc import Iterator

from ..packages import own_command
from ..storage.config import SECTION
from ..storage.config.changes import PLUGIN, is_enabled
from ..storage.home import Home
from ..storage.text import to_yaml
from ..values import Json
from .common import every_profile, hermes_config, settings_of
from .decisions import Event, misses, read_events, summary
from .index import index_info
from .pins import pinnable, pins_for
from .savings import recent_verdict

#: Fewer requests than this say little about a user's habits.
_ENOUGH_EVENTS = 20
_LOW_TOP_K, _USUAL_TOP_K = 6, 8


def advisor(home: Home, limit: int = 1_000) -> Json:
    """The state of the setup, and what the last `limit` requests suggest."""
    settings, config = settings_of(home), hermes_config(home)
    events = [event for event in read_events(home, limit) if event.session]
    observed, index = summary(home, limit), index_info(home, 0)
    advice = [
        *_advice(settings, every_profile(home), events, index),
        *_on_misses(home, settings, [event for event in events if not event.is_relayed]),
        *_on_clients(home, [event for event in events if event.is_relayed]),
    ]
    bill = recent_verdict(home, events)
    if bill and (loss := bill["loss"]):
        message = f"{bill['summary']} {loss['message']}"
        advice.append(
            {"id": "mend_loss", "severity": "warn", "message": message, "settings": loss["settings"]}
        )
    recommended = {key: settings[key] for key in ("enabled", "mode", "top_k", "always_include")}
    for item in advice:
        recommended.update(item["settings"])
    checklist = _checklist(home, settings, bill, config, index)
    is_ready = settings["enabled"] and is_enabled(config)
    return {
        "ok": True,
        "status": "active" if is_ready else "needs_setup",
        "summary": f"Tool Slimmer is on. Requests seen: {len(events)}. Recommendations: {len(advice)}."
        if is_ready
        else "Tool Slimmer is not switched on.",
        "config": settings,
        "observed": {
            **{key: observed["totals"][key] for key in ("events", "skipped_events", "recovery_calls")},
            "average_reduction_percent": observed["averages"]["reduction_percent"],
            "indexed_tools": index["total_tools"],
            "platforms": observed["platforms"],
            "misses": misses(events)[:20],
        },
        "recommended_config": recommended,
        "recommended_yaml": to_yaml({SECTION: recommended}),
        "setup_checklist": checklist,
        "recommendations": advice,
    }


def _item(key: str, severity: str, message: str, **change: object) -> Json:
    return {"id": key, "severity": severity, "message": message, "settings": change}


def _advice(settings: Json, profiles: Json, events: list[Event], index: Json) -> Iterator[Json]:
    pins, top_k = settings["always_include"], settings["top_k"]
    if len(events) < _ENOUGH_EVENTS:
        message = f"Too few requests are logged ({len(events)}) to go by. Try `tool-slimmer replay`."
        yield _item("collect_data", "info", message)
    if not index["total_tools"]:
        yield _item("rebuild_index", "info", "No tools are indexed yet. Run `tool-slimmer index rebuild`.")
    if len(pins) > top_k > 0:
        message = (
            f"{len(pins)} tools are pinned, more than top_k ({top_k}). Each is paid for on every request."
        )
        yield _item("review_always_include", "warn", message)
    if 0 < top_k < _LOW_TOP_K:
        message = f"top_k is {top_k}. It is only a ceiling, so {_USUAL_TOP_K} misses less at little cost."
        yield _item("low_top_k", "warn", message, top_k=_USUAL_TOP_K)
    if settings["mode"] == "keyword":
        yield _item(
            "use_hybrid", "info", "mode: hybrid ranks as keyword does, and also reads misspelt words."
        )
    if settings["delivery"] == "per_turn":
        message = "delivery: per_turn changes the tool list, which loses the prompt cache. stable keeps it."
        yield _item("keep_the_cache", "warn", message)
    skipped = [str(event.metrics.get("skip_reason")) for event in events if event.metrics.get("skipped")]
    if 2 * len(skipped) > len(events):
        cause = max(sorted(set(skipped)), key=skipped.count)
        yield _item("review_guardrails", "warn", f"Most requests were sent whole, mainly for {cause}.")

    platforms = {str(event.context.get("platform")) for event in events} - {"None", "", "subagent"}
    if len(platforms) > 1 and len(profiles) == 1:
        message = f"Requests come from {', '.join(sorted(platforms))}. A profile gives each its own pins."
        yield _item("add_profiles", "info", message)
    for name, profile in profiles.items():
        if "cronjob" in profile["always_include"] and "cronjob" not in profile["disabled_tools"]:
            message = (
                f"cronjob, Hermes's largest tool, is pinned for {name}. Unpinned, it comes when asked for."
            )
            yield _item("cronjob_profile_review", "info", message)
            break


def _on_misses(home: Home, settings: Json, events: list[Event]) -> Iterator[Json]:
    """For the platform of the latest request, which may have pins of its own."""
    platform = events[-1].platform if events else ""
    own, pins = settings_of(home, platform), settings["always_include"]
    events = [event for event in events if event.platform == platform]
    missed = pinnable(misses(events), own)
    if often := pins_for(events, own):
        message = f"Missed in a quarter of your conversations or more: {', '.join(often)}. A pin ends that."
        pinned = list(dict.fromkeys([*pins, *often]))
        yield {
            **_item("pin_missed_tools", "warn", message, always_include=pinned),
            "pin": often,
            "platform": platform,
        }
    if rare := [miss["tool"] for miss in missed if miss["misses"] > 1 and miss["tool"] not in often][:5]:
        message = f"Missed now and then: {', '.join(rare)}. `tool-slimmer replay --words` looks for aliases."
        yield _item("add_aliases", "info", message)


def _on_clients(home: Home, events: list[Event]) -> Iterator[Json]:
    """Hermes has none of a client's tools, and a client may have settings of its own. So nothing is set."""
    for platform in sorted({event.platform for event in events}):
        own = [event for event in events if event.platform == platform]
        if often := pins_for(own, settings_of(home, platform)):
            message = (
                f"Clients on {platform or 'a transport'} often miss {', '.join(often)}. "
                "Add that to always_include in their own settings or profile."
            )
            yield _item("pin_for_clients", "info", message)


def _checklist(home: Home, settings: Json, bill: Json | None, config: Json, index: Json) -> list[Json]:
    def item(key: str, label: str, is_met: object, otherwise: str) -> Json:
        status = "pass" if is_met else "warn"
        return {"id": key, "label": label, "status": status, "message": label if is_met else otherwise}

    bridge = {"find_tools", "use_tool"}.intersection(settings["disabled_tools"]) or (
        PLUGIN in settings["disabled_toolsets"]
    )
    followed = index["source_context"].get("platform")
    latest = next((each for each in index["live_snapshots"] if followed in (None, each["platform"])), None)
    return [
        item(
            "config_valid",
            "The settings are valid and on",
            settings["enabled"],
            "The settings say enabled: false.",
        ),
        item(
            "plugin_enabled",
            "Hermes loads the plugin",
            is_enabled(config),
            f"Hermes does not load the plugin; run `{own_command(home.root, 'setup')}`.",
        ),
        item("index_ready", "Tools are indexed", index["total_tools"], "No tools are indexed."),
        item(
            "fallback_tool",
            "Hidden tools can be found",
            not bridge,
            "Nothing can be hidden while find_tools or use_tool is excluded.",
        ),
        item(
            "costs_less",
            "It costs less than Hermes alone",
            bill and not bill["loss"],
            bill["summary"] if bill else "No slimmed request is billed yet, so the saving is not known.",
        ),
        item(
            "catalog_current",
            "The index covers the latest request's tools",
            index["total_tools"] >= latest["total_tools"] if latest else followed,
            "The index may lack tools; a message to Hermes saves them.",
        ),
    ]
