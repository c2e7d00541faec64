"""`/mcp` and `/tool-slimmer`. These are the only ways to change anything from a chat."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Callable

from ..errors import InputError, ToolSlimmerError, describe
from ..escaping import printable
from ..hermes_api import sender
from ..hermes_api.sender import Sender
from ..live import runtime, servers
from ..reports.activity import last_turn
from ..storage.config.switches import Switch
from ..values import Json
from . import answers, sentences

logger = logging.getLogger("tool_slimmer")

_WORDS = {"on": True, "off": False}
_MCP_USAGE = "/mcp lists the servers. /mcp on NAME, /mcp off NAME and /mcp NAME switch one or several."
_USAGE = (
    "Use /tool-slimmer status, /tool-slimmer savings, /tool-slimmer select TEXT, "
    "/tool-slimmer dry-run on|off or /tool-slimmer mcp; end with --json for JSON"
)


def mcp(text: str = "") -> str:
    """The reply to `/mcp TEXT`."""
    return _reply("mcp", _mcp, text, str)


def tool_slimmer(text: str = "") -> str:
    """The reply to `/tool-slimmer TEXT`, in sentences unless it ends with `--json`."""
    action, rest = _first_word(text)
    if action == "mcp":
        # Another plugin that registers `/mcp` later takes that name without a word.
        return mcp(rest)
    asked = (text or "").strip()
    if asked.endswith("--json"):
        return _reply(
            "tool-slimmer",
            lambda text, who: _shown(_tool_slimmer(text, who)[0]),
            asked.removesuffix("--json"),
            lambda error: _shown({"ok": False, "error": error}),
        )
    return _reply("tool-slimmer", lambda text, who: _tool_slimmer(text, who)[1], asked, str)


def _reply(command: str, run: Callable[[str, Sender], str], text: str, failure: Callable[[str], str]) -> str:
    """A gateway takes a command whose handler raises for an unknown one, so every error becomes a reply."""
    try:
        who = sender.of(command)
        if not who.may_read:
            raise InputError(f"/{command} is for admins only here.")
        reply = run(text, who)
    except ToolSlimmerError as error:
        reply = failure(str(error))
    except Exception as error:
        logger.warning("tool-slimmer: /%s failed: %s", command, describe(error))
        reply = failure(f"/{command} failed ({describe(error)}); run `hermes tool-slimmer doctor`.")
    return printable(reply)


def _first_word(text: str) -> tuple[str, str]:
    first, rest, *_ = *(text or "").split(maxsplit=1), "", ""
    return first.lower(), rest.strip()


def _require_admin(who: Sender) -> None:
    if not who.may_change:
        raise InputError(
            "Nothing was changed: only an admin can do that (allow_admin_from in Hermes's settings)."
        )


def _mcp(text: str, who: Sender) -> str:
    home, (word, rest) = runtime.current().home, _first_word(text)
    known = servers.list_servers(home, who.platform, live=True)
    is_name = any(server.name == text.strip() for server in known)
    if word in ("", "list", "status") and not rest and not is_name:
        return _listing(known)
    if word in (*_WORDS, "help") and not rest and not is_name:
        return _MCP_USAGE
    _require_admin(who)
    wanted = _WORDS.get(word) if rest and not is_name else None
    choices = {}
    # Every name is checked first, so that one mistake changes nothing.
    for name in _names(text.strip() if wanted is None else rest, known):
        server = servers.find(home, name, who.platform, live=True)
        choices[server.name] = server.state in ("off", "disabled") if wanted is None else wanted
        servers.check_switch(server, choices[server.name])
    done = (servers.switch(home, name, on, who.platform, live=True) for name, on in choices.items())
    return "\n".join(switched.message for switched in done) or _MCP_USAGE


def _names(text: str, known: list[servers.Server]) -> list[str]:
    """The names in `text`, between spaces or commas. A server's own name may hold either."""
    longest_first = sorted((server.name for server in known), key=len, reverse=True)
    whole = (rf"{re.escape(name)}(?![^\s,])" for name in longest_first if name)
    return re.findall("|".join([*whole, r"[^\s,]+"]), text, re.IGNORECASE)


def _listing(known: list[servers.Server]) -> str:
    if not known:
        return "No MCP servers are configured. Add one with `hermes mcp add`."
    unsaved = {switch.server for switch in runtime.current().configured().unsaved}
    lines = ["MCP servers:"]
    for server in known:
        count = "" if server.tools is None else f", {server.tools} tool{'s' * (server.tools != 1)}"
        notes = "; ".join(filter(None, [server.note, "not saved in the config" * (server.name in unsaved)]))
        about = server.description and f" - {server.description}"
        lines.append(f"- {server.name}: {server.state}{count}{notes and f' ({notes})'}{about}")
    return "\n".join([*lines, "Switch one or several with /mcp NAME."])


def _tool_slimmer(text: str, who: Sender) -> tuple[Json, str]:
    """The answer, and the same in sentences."""
    action, rest = _first_word(text)
    if action in ("", "status"):
        answer = {
            **answers.status(who.platform),
            "last_turn": last_turn(runtime.current().home, who.platform),
        }
        return answer, sentences.status(answer)
    if action == "savings":
        answer = answers.savings()
        return answer, sentences.savings(answer)
    if action == "select":
        router = runtime.current().latest_router(who.platform)
        answer = answers.select({"query": rest}, who.platform, router.offered if router else ())
        return answer, sentences.selection(answer)
    if action.replace("_", "-") == "dry-run" and rest.lower() in _WORDS:
        _require_admin(who)
        answer = _dry_run(rest.lower(), who.platform)
        return answer, sentences.message(answer)
    raise InputError(_USAGE)


def _dry_run(word: str, platform: str) -> Json:
    _, notice = runtime.current().switch(Switch(_WORDS[word], platform=platform))
    effect = (
        "no request is changed, and excluded tools stay blocked" if _WORDS[word] else "requests are slimmed"
    )
    message = f"The dry run is {word} from the next message: {effect}. {notice or ''}".strip()
    return {"ok": True, "message": message, "requested": word, "dry_run": _WORDS[word], "saved": not notice}


def _shown(document: Json) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False)
