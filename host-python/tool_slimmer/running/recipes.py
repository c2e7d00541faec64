"""Points a command at the proxy, as the `[run]` table of its data file says."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ..errors import InputError
from ..values import Json
from . import listing
from .keys import Issuer
from .launch import Launch, Route
from .sources import Sources, read

_HERE = Path(__file__).parent


def prepare(command: Sequence[str], environment: Mapping[str, str], route: Route) -> Launch:
    agent = _agent(Path(command[0]).stem.lower())
    recipe = agent["run"]
    name = agent.get("name") or Path(command[0]).name
    launch = Launch(name, list(command), dict(environment), recipe.get("bypass", ""))
    sources = Sources(command, environment, recipe.get("files", ()))
    for provider in recipe.get("providers", ()):
        try:
            _point(launch, provider, sources, route)
        except InputError as error:
            launch.left_alone[provider["name"]] = str(error)
    if "listing" in recipe:
        try:
            listing.point(launch, recipe["listing"], sources, route)
        except InputError as error:
            launch.left_alone["every provider"] = str(error)
    _exempt_loopback(launch.environment)
    return launch


def _agent(program: str) -> Json:
    # The build copies the files into the wheel. A clone has them where the component's build reads them.
    folder = _HERE / "agents" if (_HERE / "agents").is_dir() else _HERE.parents[2] / "guest/data/agents"
    for agent in map(read, sorted(folder.glob("*.toml"))):
        if program in agent.get("run", {}).get("commands", ()):
            return agent
    return read(_HERE / "any_command.toml")


def _point(launch: Launch, provider: Json, sources: Sources, route: Route) -> None:
    """Raises `InputError`, and changes nothing, unless the upstream is certain."""
    chosen = sources.first([provider.get("id", "")])

    def values(names: Sequence[str]) -> list[str]:
        return [value for name in names for value in sources.values(name.format(id=chosen))]

    for doubt in provider.get("unless", ()):
        found, patterns = values(doubt.get("any", ())), doubt.get("values", ["*"])
        is_lacking = "none" in doubt and not values(doubt["none"])
        if is_lacking or any(fnmatchcase(value, pattern) for value in found for pattern in patterns):
            raise InputError(doubt["why"])
    variable = provider.get("variable")
    # Whether the command loads that file is not known. If it does, our variable would beat the file's.
    if variable and values([f"file:{variable}"]) and not values([f"env:{variable}"]):
        raise InputError(f"a .env file sets {variable} and may not be loaded; export that variable")
    if not (upstreams := values(provider["upstream"])):
        raise InputError(f"its address is not known; export {variable}")
    issuer = None
    if "keys" in provider and not values([f"env:{variable}"]):
        issuer = Issuer(provider["name"], provider["keys"], provider["variable"])
        places = [f"{place}:{name}" for name in provider["key_variables"] for place in ("env", "file")]
        if not issuer.issued(values(places)):
            raise InputError(issuer.doubt)
    url = route(upstreams[0], issuer)
    if variable:
        launch.environment[variable] = url
    launch.command[1:1] = [word.format(id=chosen, url=url) for word in provider.get("arguments", ())]


def _exempt_loopback(environment: dict[str, str]) -> None:
    """Another proxy would get the keys in the clear, and could not reach ours."""
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in environment):
        either = environment.get("no_proxy") or environment.get("NO_PROXY")
        for name in ("no_proxy", "NO_PROXY"):
            hosts = environment.get(name) or either
            environment[name] = "*" if hosts == "*" else f"{hosts},127.0.0.1" if hosts else "127.0.0.1"
