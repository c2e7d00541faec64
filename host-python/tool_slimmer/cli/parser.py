"""The commands and their options. Each command names its function in `commands`."""

from __future__ import annotations

import math
from argparse import REMAINDER, SUPPRESS, ArgumentParser, ArgumentTypeError
from typing import Any

from .. import __version__
from ..storage.home import expanded


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return min(int(text), 10**9)


def _amount(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number of 0 or more")


def _flag(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


def _file(help: str) -> dict[str, Any]:
    return {"type": expanded, "metavar": "FILE", "help": help}


def _repeated(metavar: str, help: str) -> dict[str, Any]:
    return {"action": "append", "default": [], "metavar": metavar, "help": f"{help}; it may be repeated"}


def _number(help: str, default: int) -> dict[str, Any]:
    return {"type": _count, "metavar": "N", "default": default, "help": f"{help} (default: {default})"}


def _price(token: str) -> dict[str, Any]:
    return {"type": _amount, "metavar": "RATIO", "help": f"the price of {token}, an input token being 1"}


_EVERYWHERE = {
    "--config": _file("read the settings from this file instead of Hermes's config.yaml"),
    "--profile": {"metavar": "NAME", "help": "work in this Hermes profile"},
    "--json": _flag("print JSON, as in a pipe"),
    "--table": _flag("print tables, as on a terminal"),
}
_SCHEMAS = {"--schemas": _file("the tools, as YAML, JSON or JSON Lines (default: the saved ones)")}
_PLATFORM = {"--platform": {"default": "", "metavar": "NAME", "help": "apply this platform's profile"}}
_TRIAL = {**_SCHEMAS, **_PLATFORM, "--mode": {"default": "", "help": "try this mode, not the one set"}}
_QUERY = {"query": {"nargs": "+", "metavar": "TEXT", "help": "the message"}, **_TRIAL}
_PROMPTS = {"--prompts": {**_file("the prompts, with the tools expected"), "required": True}, **_TRIAL}
_RECENT = {"--limit": _number("read the last N requests", 1000)}
_BILL = {
    "--days": {"type": _amount, "metavar": "N", "help": "only the last N days"},
    "--cache-read": _price("a token read from the cache"),
    "--cache-write": _price("a token written to the cache"),
    "--output": _price("an output token"),
}
_CONSENT = {"--yes": _flag("answer yes to every question"), "--dry-run": _flag("say what would be done")}
_LIVE: dict[str, dict[str, Any]] = {
    "--live": {"nargs": "?", "const": True, "metavar": "BASE_URL", "help": "ask the model here, or Hermes's"},
    "--model": {"default": "", "metavar": "NAME", "help": "with --live, the model"},
    "--format": {
        "default": "",
        "choices": ("chat", "responses", "anthropic", "gemini", "interactions"),
        "help": "with --live, the API (default: told from the URL)",
    },
    "--key-env": {"default": "", "metavar": "NAME", "help": "with --live, the variable that holds the key"},
    "--max-tokens": _number("with --live, the longest answer", 2048),
    "--delivery": _flag("with --live, compare stable, grow and native"),
    "--yes": _flag("with --live, spend without asking"),
}

_GROUPS = {"index": "Show or rebuild the saved tools", "learned": "Show or forget what was learned from use"}

_COMMANDS: dict[str, tuple[str, dict[str, dict[str, Any]]]] = {
    "status": ("Show the settings in force", _PLATFORM),
    "doctor": (
        "Prove that requests are slimmed, or say why not",
        {
            **_SCHEMAS,
            "--provider": {"default": "", "help": "check Anthropic's tool search for this provider"},
            "--model": {"default": "", "help": "and for this model"},
            "--quick": _flag("send no test request through Hermes"),
        },
    ),
    "select": ("Show the tools that a message would get", _QUERY),
    "explain": (
        "Show why each tool is sent, hidden or excluded",
        {**_QUERY, "--top": _number("show N runners-up", 10)},
    ),
    "savings": ("Show the net effect on your bill", _BILL),
    "replay": (
        "Try the settings on your past conversations",
        {
            **_TRIAL,
            "--limit": _number("replay the last N conversations", 50),
            **_BILL,
            "--words": _flag("suggest aliases too, which prints words of your messages"),
            "--learn": _flag("learn from them which tools you use"),
        },
    ),
    "eval": (
        "Score a file of prompts, by the selection or on a real model",
        {
            **_PROMPTS,
            "--prompts": _file("the prompts, with the tools expected (default with --live: samples)"),
            **_LIVE,
            "--markdown": _flag("print Markdown"),
            "--min-hit-rate": {"type": _amount, "metavar": "SHARE", "help": "exit with 1 below this, as 0.9"},
        },
    ),
    "benchmark": ("Show sizes and times for a file of prompts", _PROMPTS),
    "advisor": (
        "Suggest settings from the log, apply them or roll back",
        {
            **_RECENT,
            "--apply": _flag("write the suggestions to the config, after a backup"),
            "--dry-run": _flag("with --apply, show the change and write nothing"),
            "--rollback": {"metavar": "BACKUP", "help": "restore this backup of the config"},
        },
    ),
    "analyze-config": ("Show the advisor's report", _RECENT),
    "recommend-config": ("Print the suggested settings as YAML", _RECENT),
    "index show": ("List the saved tools", {"--top": _number("list the first N", 20)}),
    "index rebuild": (
        "Save the tools of a file, or Hermes's own",
        {
            "--schemas": _file("the tools, as YAML, JSON or JSON Lines (default: ask Hermes)"),
            "--connect": _flag("start the MCP servers, so that their tools are saved too"),
        },
    ),
    "learned show": ("Show which tools you use, and with which others", {}),
    "learned reset": ("Forget it", {}),
    "run": (
        "Start an agent or any command with its requests slimmed",
        {"words": {"nargs": REMAINDER, "metavar": "COMMAND", "help": "the command and its arguments"}},
    ),
    "proxy": (
        "Slim any client's requests on their way to a provider",
        {
            "--upstream": {"required": True, "metavar": "URL", "help": "the provider's base URL"},
            "--port": _number("listen on this port, or with 0 on a free one", 8787),
            "--host": {"default": "127.0.0.1", "metavar": "ADDRESS", "help": "listen here, not on loopback"},
            "--allow-host": _repeated("NAME", "answer under this name too"),
            "--allow-origin": _repeated("ORIGIN", "answer pages of this origin, as well as desktop programs"),
            "--max-body": _number("refuse a body of over N MiB", 64),
            "--store": {
                "default": "",
                "metavar": "WHERE",
                "help": "where conversations are kept: an SQLite file, a Redis URL or `memory`",
            },
        },
    ),
    "privacy": ("Show what is stored, and what leaves this machine", {}),
    "diagnostics": (
        "Print a report for a bug, with nothing private in it",
        {"--limit": _number("read the last N requests", 200)},
    ),
    "setup": ("Enable the plugin and its dashboard tab in Hermes", _CONSENT),
    "uninstall": (
        "Undo setup",
        {
            **_CONSENT,
            "--package": _flag("also remove the package from this Python"),
            "--purge": _flag("also delete the logs, the state and the backups"),
        },
    ),
}


def add_arguments(parser: ArgumentParser) -> None:
    """Fill in `parser`, which is our own or Hermes's for `hermes tool-slimmer`."""
    parser.description = "Send a model only the tool schemas that a conversation needs."
    parser.add_argument("--version", action="version", version=f"tool-slimmer {__version__}")
    parser.set_defaults(handler="status", platform="")
    for option, details in _EVERYWHERE.items():
        parser.add_argument(option, **details)
    levels = {"": parser.add_subparsers(title="commands", metavar="COMMAND")}
    for name, (summary, options) in _COMMANDS.items():
        group, _, word = name.rpartition(" ")
        if group not in levels:
            parent = levels[""].add_parser(group, help=_GROUPS[group], description=_GROUPS[group])
            levels[group] = parent.add_subparsers(title="commands", metavar="COMMAND", required=True)
        command = levels[group].add_parser(word, help=summary, description=summary)
        command.set_defaults(handler=name.replace("-", "_").replace(" ", "_"), refuse=command.error)
        for option, details in options.items():
            command.add_argument(option, **details)
        # They may stand on either side of the command, so here they must not reset what came before it.
        for option, details in _EVERYWHERE.items():
            command.add_argument(option, **details, default=SUPPRESS)
