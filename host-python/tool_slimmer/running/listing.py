"""Points an agent at the proxy that prints its settings and models in opencode's form."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict

from ..errors import InputError
from ..values import Json
from .launch import Launch, Route
from .sources import Sources, at, parse_json, read

#: An object that begins and ends at the start of a line.
_OBJECT = re.compile(r"^\{$.*?^\}$", re.M | re.S)


def point(launch: Launch, recipe: Json, sources: Sources, route: Route) -> None:
    """Raises `InputError`, and changes nothing, unless the agent's settings are certain."""
    _refuse_other_projects(launch.command[1:], recipe["elsewhere"])
    settings, models = _ask(launch, recipe["settings"])[0], _ask(launch, recipe["models"])
    sign_ins = read(sources.path(recipe["sign_ins"]))
    offered: dict[str, list[Json]] = defaultdict(list)
    for model in models:
        offered[model["providerID"]].append(model["api"])
    try:
        inline = parse_json(launch.environment.get(recipe["variable"], ""))
    except ValueError:
        raise InputError(f"{recipe['variable']} is not plain JSON") from None
    # With no model chosen, the agent takes one of the providers that its settings name, if they name any.
    named = settings.get("provider") or offered
    has_chosen = (
        settings.get("model")
        or sources.first(["argument:-m", "argument:--model*"])
        or read(sources.path(recipe["choices"])).get("recent")
    )
    for name, apis in offered.items():
        if not (has_chosen or name in named):
            launch.left_alone[name] = "naming it could change the default model; choose a model"
            continue
        entry = inline.setdefault("provider", {}).setdefault(name, {})
        given = at(settings, "provider", name, "options", "baseURL")
        try:
            if name in sign_ins and at(sign_ins, name, "type") != "api":
                raise InputError("its sign-in chooses the address")
            if name in sign_ins and settings.get("plugin") and not given:
                raise InputError("a plugin may choose the address; set options.baseURL")
            url = route(_upstream(given, apis, recipe["sdks"], sources), None)
            entry.setdefault("options", {})["baseURL"] = url
        except InputError as error:
            launch.left_alone[name] = str(error)
    launch.environment[recipe["variable"]] = json.dumps(inline)


def _refuse_other_projects(arguments: list[str], elsewhere: list[str]) -> None:
    # The words after `run` are a message.
    is_message = arguments[:1] == ["run"]
    for word in arguments:
        is_folder = os.path.isdir(word) and not os.path.samefile(word, ".")
        if (word.startswith("-") or not is_message) and (is_folder or word.partition("=")[0] in elsewhere):
            raise InputError(f"with {word} it may use another project's settings; start it in the project")


def _upstream(given: str | None, apis: list[Json], sdks: Json, sources: Sources) -> str:
    if any(api["npm"] not in sdks for api in apis):
        raise InputError("its SDK is not one that we know")
    url, *others = {given or api.get("url") or sources.first(sdks[api["npm"]]) for api in apis}
    # The agent fills in variables later, and prints stars for what it takes for a secret.
    if others or not url or "{" in url or "*" in url:
        raise InputError("its models have no single known address; set options.baseURL")
    return url


def _ask(launch: Launch, arguments: list[str]) -> list[Json]:
    """The objects that the agent prints. They go to a file, since it may end before a pipe is drained."""
    command = [launch.command[0], *arguments, *{"--pure"}.intersection(launch.command)]
    try:
        with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
            null = subprocess.DEVNULL
            subprocess.run(
                command,
                env=launch.environment,
                stdin=null,
                stdout=output,
                stderr=null,
                timeout=60,
                check=True,
            )
            output.seek(0)
            if objects := [json.loads(text) for text in _OBJECT.findall(output.read())]:
                return objects
    except (OSError, ValueError, subprocess.SubprocessError):
        pass
    raise InputError(f"`{launch.name} {' '.join(arguments)}` failed")
