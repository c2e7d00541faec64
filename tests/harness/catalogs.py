"""Deterministic MCP catalogs of any size, from a table of services, their objects and common verbs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

# Server: (what it is, the argument that scopes a call, the objects it manages).
_SERVICES = {
    "github": ("GitHub repository", "repository", "issue pull_request branch release label milestone gist"),
    "weather": ("weather service", "region", "station storm_alert observation radar_map tide_table"),
    "calendar": ("calendar", "calendar_id", "event attendee meeting_room availability_slot invitation"),
    "slack": ("Slack workspace", "workspace", "message channel reaction thread user_group bookmark"),
    "docs": ("document library", "library", "document template comment revision heading footnote"),
    "sheets": ("spreadsheet", "spreadsheet_id", "worksheet chart named_range pivot_table formula"),
    "database": ("SQL database", "database", "row table view index migration backup"),
    "crm": ("sales CRM", "account_id", "contact lead deal company quote campaign"),
    "billing": ("payments account", "merchant_id", "invoice refund subscription coupon payout customer"),
    "cluster": ("Kubernetes cluster", "namespace", "pod deployment ingress volume node config_map"),
    "helpdesk": ("support desk", "brand", "ticket macro escalation survey article"),
    "shop": ("online store", "store_id", "product order shipment discount supplier review"),
    "monitoring": ("monitoring stack", "environment", "incident dashboard metric silence uptime_check"),
    "music": ("music library", "listener_id", "playlist album track artist podcast"),
    "people": ("HR system", "department", "employee leave_request payslip candidate timesheet"),
    "travel": ("travel agency", "traveller_id", "flight hotel_booking itinerary car_rental visa"),
}

# Verb: (summary, arguments). `{a}` is the object with its article, `{s}` its plural.
_VERBS = {
    "get": ("Fetch {a} with all of its fields", "id fields"),
    "list": ("List {s}, newest first, one page at a time", "status limit cursor"),
    "create": ("Create {a} and return its identifier", "title body tags"),
    "update": ("Change the given fields of {a}, leaving the others alone", "id title body"),
    "delete": ("Permanently remove {a}", "id reason"),
    "search": ("Find {s} that match a text query, best match first", "query status limit"),
    "archive": ("Hide {a} from listings while keeping its contents", "id reason"),
    "restore": ("Bring back {a} that was archived earlier", "id reason"),
    "duplicate": ("Make an independent copy of {a} under a new title", "id title tags"),
    "count": ("Count {s} without fetching them", "query status"),
    "audit": ("Show who changed {a}, and when", "id limit cursor"),
    "share": ("Give another person access to {a}", "id email role"),
}

# Listed first on their servers, so that even a small catalog has them.
_WELL_KNOWN = {
    "github": ("create_issue", "Open a new issue to report a bug or request a feature", "title body tags"),
    "weather": ("get_forecast", "Get the forecast of temperature, rain and wind for a city", "city days"),
    "calendar": ("create_event", "Schedule a meeting or an appointment as an event", "title start email"),
    "slack": ("send_message", "Send a chat message to a channel or a colleague", "channel text"),
    "docs": ("export_pdf", "Export a document as a PDF file that is ready to print", "id paper"),
    "sheets": ("sheets_append", "Append rows of values below the last filled row", "range values"),
    "database": ("list_rows", "List the rows of a table, optionally filtered", "table query limit"),
}

_STRINGS = {"type": "array", "items": {"type": "string"}}
_ARGUMENTS: dict[str, tuple[str, dict[str, Any]]] = {
    "id": ("Identifier of the {noun}, as returned by an earlier call.", {}),
    "fields": ("Names of the fields to return. All of them are returned when this is empty.", _STRINGS),
    "status": ("Only consider entries in this state.", {"enum": ["active", "archived", "any"]}),
    "limit": ("Largest number of entries to return at once.", {"type": "integer", "minimum": 1}),
    "cursor": ("Opaque position from the previous page of results.", {}),
    "title": ("Short title of the {noun}, shown in listings.", {}),
    "body": ("Longer description of the {noun}. Markdown is allowed.", {}),
    "tags": ("Tags to attach to the {noun}.", _STRINGS),
    "reason": ("Explanation that is kept in the history of the {noun} for other members to see.", {}),
    "query": ("Words or a filter expression to match against.", {}),
    "email": ("Email address of the other person.", {"format": "email"}),
    "role": ("What that person may do.", {"enum": ["viewer", "editor", "owner"]}),
    "city": ("Name of the city or town, with its country when that is ambiguous.", {}),
    "days": ("Number of days ahead to cover.", {"type": "integer", "minimum": 1, "maximum": 14}),
    "start": ("When it begins, in ISO 8601 with a time zone.", {"format": "date-time"}),
    "channel": ("Name of the channel, or the handle of the recipient.", {}),
    "text": ("What to say. Mentions and emoji are expanded.", {}),
    "paper": ("Page size of the result.", {"enum": ["a4", "letter", "legal"]}),
    "range": ("Cells that hold the table, in A1 notation.", {}),
    "values": ("Rows to add, each a list of cell values.", {"type": "array", "items": _STRINGS}),
    "table": ("Name of the table, with its schema if needed.", {}),
}

# Beyond about a thousand tools the services repeat, as they do for an owner of several accounts.
_TENANTS = ("staging", "europe", "partner", "sandbox", "asia", "legacy")
_SMALL_CATALOG_TOOLS_PER_SERVER = 40


def mcp_tool(name: str, description: str, /, **arguments: str) -> dict[str, Any]:
    """An MCP tool whose arguments, given as `name="description"`, are all required strings."""
    properties = {key: {"type": "string", "description": text} for key, text in arguments.items()}
    schema = {"type": "object", "properties": properties, "required": list(arguments)}
    return {"name": name, "description": description, "inputSchema": schema}


def catalog(size: int) -> dict[str, list[dict[str, Any]]]:
    """Exactly `size` MCP tools, by server. Seven or more include all the well-known ones."""
    count = max(len(_WELL_KNOWN), -(-size // _SMALL_CATALOG_TOOLS_PER_SERVER))
    sources = dict(itertools.islice(_servers(), count))
    rounds = itertools.zip_longest(*sources.values())
    dealt = ((name, tool) for tools in rounds for name, tool in zip(sources, tools, strict=True) if tool)
    servers: dict[str, list[dict[str, Any]]] = {}
    for name, tool in itertools.islice(dealt, size):
        servers.setdefault(name, []).append(tool)
    return servers


def flat_catalog(size: int) -> list[dict[str, Any]]:
    """The same tools as one list, for one server. Names get their server's name where they would clash."""
    tools: dict[str, dict[str, Any]] = {}
    for server, served in catalog(size).items():
        for tool in served:
            name = f"{server}_{tool['name']}" if tool["name"] in tools else tool["name"]
            tools[name] = {**tool, "name": name}
    return list(tools.values())


def _servers() -> Iterator[tuple[str, Iterator[dict[str, Any]]]]:
    for tenant in itertools.chain([""], _TENANTS, (f"team{number}" for number in itertools.count(1))):
        for service in _SERVICES:
            yield f"{service}_{tenant}".rstrip("_"), _tools(service, tenant)


def _tools(service: str, tenant: str) -> Iterator[dict[str, Any]]:
    place, scope, objects = _SERVICES[service]
    place = f"{tenant} {place}".strip()
    known = _WELL_KNOWN.get(service)
    if known:
        yield _tool(*known, objects.split()[0], place, scope)
    for (verb, (summary, arguments)), thing in itertools.product(_VERBS.items(), objects.split()):
        noun = thing.replace("_", " ")
        name = f"{verb}_{_plural(thing) if '{s}' in summary else thing}"
        if not known or name != known[0]:
            text = summary.format(a=f"{'an' if noun[0] in 'aeio' else 'a'} {noun}", s=_plural(noun))
            yield _tool(name, text, arguments, noun, place, scope)


def _tool(name: str, summary: str, arguments: str, noun: str, place: str, scope: str) -> dict[str, Any]:
    properties = {}
    for argument in arguments.split():
        text, schema = _ARGUMENTS[argument]
        properties[argument] = {"type": "string", "description": text.format(noun=noun), **schema}
    properties[scope] = {"type": "string", "description": f"Which {place} to use, if not the default one."}
    description = (
        f"{summary}. Works on the connected {place} with the permissions of the signed-in member. "
        f"Returns JSON, or an error that says why the {noun} was unavailable."
    )
    schema = {"type": "object", "properties": properties, "required": arguments.split()[:1]}
    return {"name": name, "description": description, "inputSchema": schema}


def _plural(noun: str) -> str:
    if noun.endswith(("s", "x", "ch")):
        return noun + "es"
    return noun[:-1] + "ies" if noun.endswith("y") and not noun.endswith("ey") else noun + "s"
