"""Finds out why requests are not slimmed, or proves that they are. Only a `fail` makes it not `ok`."""

from __future__ import annotations

import re
import sys

from ..binding import resolve_settings
from ..binding.documents import dumps
from ..errors import ComponentError, ToolSlimmerError
from ..hermes_api import discovery, isolation, probe
from ..hermes_api.dropped_servers import dropped_servers
from ..hermes_api.names import unknown_search
from ..install import older, tab
from ..packages import own_command
from ..storage.config import SECTION, read_config, read_settings, section_of
from ..storage.config.changes import PLUGIN, is_enabled
from ..storage.config.environment import variables_of
from ..storage.config.section import misplaced
from ..storage.home import Home, process_root
from ..storage.inputs import Tools
from ..storage.text import read_text
from ..tool_lists import names_of
from ..values import Json
from ..variables import REFERENCE
from . import checks
from .checks import result
from .common import hermes_config, mapping, number, percent, settings_of
from .decisions import Event
from .index import find_tools
from .standings import Standings
from .status import tool_search

#: Assumed where the config does not give the model's context length.
_CONTEXT_TOKENS = 128_000

#: The share of the context at which Hermes would switch its own tool search on.
_LARGE_SHARE = 0.1

_UNCHECKED = result("warn", "not checked until the failure is mended")
_NEEDING_SETTINGS = (
    "plugin_enabled",
    "older_plugins",
    "dashboard",
    "mcp_servers",
    "core_selector_hook",
    "hermes_internals",
    "schemas",
    "always_include",
    "native_hermes_tool_search",
    "anthropic_tool_search",
    "two_pass",
)


def doctor(
    home: Home, tools: Tools | None = None, *, provider: str = "", model: str = "", prove: bool = True
) -> Json:
    """With `prove`, a Hermes agent is started for one test request, which takes some seconds."""
    # Before the component is loaded, which mends it.
    compiled = checks.compiled_cache()
    found = {
        "component": checks.component(),
        "compiled_cache": compiled,
        "config": _config(home),
        "aliases": checks.aliases(home),
        "state_folder": checks.folder(home),
        "database": checks.database(home),
        "index_store": checks.index_store(home),
        "decision_log": checks.decision_log(home),
        "recent_errors": checks.recent_errors(home),
        "bill": checks.bill(home),
        "hermes_importable": _hermes(),
    }
    if "fail" in (found["component"]["status"], found["config"]["status"]):
        found.update(dict.fromkeys(_NEEDING_SETTINGS, _UNCHECKED))
    else:
        config, settings = hermes_config(home), settings_of(home, "cli")
        found["plugin_enabled"] = _plugin(home, config)
        found["older_plugins"] = _older(home)
        found["dashboard"] = _tab(home)
        found["mcp_servers"] = _servers(config)
        found["core_selector_hook"], sent = _slimming(home, config, settings, prove)
        found["hermes_internals"] = _internals(sent)
        found.update(_catalog(tools or find_tools(home, ask_hermes=False), config, settings))
        found["anthropic_tool_search"] = _anthropic(config, settings, provider, model)
        in_use = settings["mode"] == "two_pass"
        found["two_pass"] = result("pass", "in use" if in_use else "not in use", settings.get("two_pass"))
    return {"ok": all(check["status"] != "fail" for check in found.values()), "checks": found}


def _config(home: Home) -> Json:
    try:
        config = read_config(home.config, home.root)
        hermes_config(home)
        warnings = resolve_settings(read_settings(home)).warnings
    except ComponentError:
        return result("warn", "the file is valid YAML, but only the component can check the settings")
    except ToolSlimmerError as error:
        return result("fail", str(error) if str(home.config) in str(error) else f"{home.config}: {error}")
    warnings += misplaced(config)
    variables = variables_of(home.root)
    for name in dict.fromkeys(REFERENCE.findall(dumps(section_of(config)))):
        if name not in variables:
            warnings.append(f"the variable {name} is not set; add it to {home.root / '.env'}")
    if home.config.exists() and len(re.findall(rf"(?m)^{SECTION} *:", read_text(home.config))) > 1:
        warnings.append(f"{SECTION} is written twice, and only the last counts; merge the two")
    if warnings:
        return result("warn", "; ".join(warnings), {"warnings": warnings})
    return result(
        "pass", f"{home.config} is valid" if config else "no settings are written; the defaults apply"
    )


def _hermes() -> Json:
    if version := discovery.version():
        return result("pass", f"Hermes {version}", {"version": version})
    return result(
        "warn", f"Hermes is not installed in {sys.executable}; `make install` finds the Python it uses"
    )


def _run_setup(home: Home) -> str:
    return f"run `{own_command(home.root, 'setup')}`"


def _plugin(home: Home, config: Json) -> Json:
    if is_enabled(config):
        return result("pass", f"{PLUGIN} is in plugins.enabled")
    return result("warn", f"{PLUGIN} is not enabled in Hermes; {_run_setup(home)}")


def _tab(home: Home) -> Json:
    """A dashboard has one tab for all profiles, from the one that it starts in: usually `default`."""
    profiles = home.profiles()
    roots = [root for root in (process_root(), home.root, profiles["default"]) if root in profiles.values()]
    hosts = (Home(root, root / "config.yaml") for root in roots)
    host = next((each for each in hosts if (tab.folder(each) / "dashboard").is_dir()), home)
    if tab.is_current(host):
        return result("pass", "the tab is in place")
    return result("warn", f"the dashboard's tab is missing or out of date; {_run_setup(host)}")


def _servers(config: Json) -> Json:
    if dropped := dropped_servers(config, "cli"):
        return result("warn", ". ".join(f"{name}: {cause}" for name, cause in dropped.items()), dropped)
    return result("pass", "no server's name or toolset makes Hermes drop its tools")


def _older(home: Home) -> Json:
    rivals = [rival.label for rival in older.find(home) if rival.name == PLUGIN or rival.is_enabled]
    if rivals:
        return result("warn", f"in the way: {', '.join(rivals)}; {_run_setup(home)}")
    return result("pass", "no older plugin is in the way")


def _slimming(home: Home, config: Json, settings: Json, prove: bool) -> tuple[Json, probe.Probe | None]:
    if not (discovery.version() and is_enabled(config)):
        message = "nothing is slimmed until Hermes has the plugin enabled"
        return result("warn", message, {"surface": None}), None
    detail: Json = {"surface": discovery.surface()}
    if isolation.is_configured(config):
        return result("fail", isolation.NOTICE, detail), None
    if not settings["enabled"] or settings["dry_run"] or settings["mode"] == "eager":
        cause = "dry_run is true" if settings["dry_run"] else "mode is eager"
        message = f"every tool is sent: {cause if settings['enabled'] else 'enabled is false'}"
        return result("warn", message, detail), None
    if not prove:
        message = "the plugin is enabled; `hermes tool-slimmer doctor` proves that it slims"
        return result("pass", message, detail), None
    try:
        sent = probe.send(home, config, settings)
    except (ToolSlimmerError, OSError) as error:
        return result("fail", f"no test request could be sent: {error}; run `hermes doctor`", detail), None
    return _verdict(sent, detail), sent


def _internals(sent: probe.Probe | None) -> Json:
    if sent is None:
        return result("pass", "checked only with a test request")
    if warning := unknown_search(names_of(sent.sent)):
        return result("warn", warning)
    if not sent.missing:
        return result("pass", "Hermes has every private part that the plugin uses")
    lost = "; ".join(f"{name}, needed for {serves}" for name, serves in sent.missing.items())
    message = f"this Hermes has moved or dropped {lost}. Update Tool Slimmer, or report this"
    return result("warn", message, {"missing": sent.missing})


def _verdict(sent: probe.Probe, detail: Json) -> Json:
    if not (loaded := sent.plugins.get(PLUGIN, {})).get("enabled"):
        cause = loaded.get("error") or "it is not installed in Hermes's Python"
        return result("fail", f"Hermes did not load the plugin: {cause}; run `make install`", detail)
    tools = sent.offered
    before, after = (len(dumps(each)) // 4 for each in (tools, sent.sent))
    detail.update(
        tools_before=len(tools), tools_after=len(sent.sent), tokens_before=before, tokens_after=after
    )
    if sent.metrics is None:
        message = "Hermes never passed a test request to the plugin; remove older plugins, or report this"
        return result("fail", message, detail)
    if error := sent.metrics.get("error"):
        return result("fail", f"a test request was sent whole after an error: {error}", detail)
    event = Event(0, {}, sent.metrics)
    if (reason := event.why_all_tools) == "no_recovery_tool":
        message = f"nothing is hidden, as the {PLUGIN} toolset is off or excluded; tick it in `hermes tools`"
        return result("warn", message, detail)
    if reason:
        return result("warn", f"a test request was sent whole, by your settings: {reason}", detail)
    if after >= before:
        return result("fail", "another plugin put the tools back after they were slimmed; disable it", detail)
    # What Hermes offered has our own tools in it, which Hermes alone would not send.
    index = event.skills.get("bytes_before", 0) // 4
    detail["tokens_before"] = alone = sent.metrics["approx_tokens_before"] - index
    sizes = (
        f"{len(tools)} tools to {len(sent.sent)}: about {after:,} tokens, where Hermes alone sends {alone:,}"
    )
    return result("pass", f"a test request through Hermes went from {sizes}", detail)


def _catalog(tools: Tools, config: Json, settings: Json) -> dict[str, Json]:
    try:
        standings = Standings(tools, settings, names=settings["always_include"])
    except ToolSlimmerError as error:
        return {
            "schemas": result("fail", str(error)),
            "always_include": _UNCHECKED,
            "native_hermes_tool_search": _UNCHECKED,
        }
    known, suspect = standings.tools, standings.catalog.summary.warnings
    pins = settings["always_include"]
    # To exclude or to lack a tool that is pinned by default is no mistake.
    by_default = resolve_settings().settings["always_include"]
    own = [pin for pin in pins if known and pin not in by_default]
    absent = [pin for pin in own if not standings.named[pin]]
    barred = [
        pin for pin in own if pin not in absent and all(known[n].excluded_by for n in standings.named[pin])
    ]
    faults = [
        f"{what}: {', '.join(which)}; {cure}"
        for what, which, cure in (
            ("not among the tools", absent, "correct or remove that in always_include"),
            ("excluded", barred, "remove that from always_include, or lift the exclusion"),
        )
        if which
    ]
    return {
        "schemas": result("warn", "; ".join(suspect[:5]), {"warnings": suspect})
        if suspect
        else result("pass", f"none of {len(known)} tools is suspect" if known else "no tools are known yet"),
        "always_include": result(
            "warn", f"pinned, but {'. Also '.join(faults)}", {"missing": absent, "excluded": barred}
        )
        if faults
        else result("pass", f"{len(pins)} tools are pinned"),
        "native_hermes_tool_search": _tool_search(config, sum(t.tokens for t in known.values() if t.mcp)),
    }


def _tool_search(config: Json, mcp_tokens: int) -> Json:
    state = tool_search(config)
    context = number(mapping(config.get("model")).get("context_length")) or _CONTEXT_TOKENS
    if state["policy"] == "off" and mcp_tokens >= _LARGE_SHARE * context:
        return result(
            "warn",
            f"Hermes's tool search is off, so it counts all MCP schemas (about {mcp_tokens:,} tokens, "
            f"{percent(mcp_tokens, context):.0f}% of a context of {context:,}) toward compaction and "
            "compacts early; set tools.tool_search.enabled to auto",
            state,
        )
    message = f"Hermes's tool search is {state['policy']}" if state["available"] else "not present"
    return result("pass", message, state)


def _anthropic(config: Json, settings: Json, provider: str, model: str) -> Json:
    if settings["mode"] != "anthropic_tool_search":
        return result("pass", "not in use")
    written = mapping(config.get("model"))
    provider = (provider or str(written.get("provider") or "")).lower()
    detail = {"provider": provider, "model": model or written.get("default")}
    chosen = mapping(settings.get("anthropic")).get("tool_search_supported")
    if chosen or (chosen is None and provider in ("anthropic", "claude")):
        return result("pass", "it applies to requests in Anthropic's format", detail)
    message = (
        f"the provider ({provider or 'not set'}) is not known to have Anthropic's tool search, so tools may "
        "be delivered the usual way; if it has, set anthropic.tool_search_supported to true"
    )
    return result("warn", message, detail)
