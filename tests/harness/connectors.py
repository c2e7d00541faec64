"""A stand-in for the gateway through which newer Hermes finds and runs the tools of remote connectors."""

from __future__ import annotations

import json
from typing import Any

from .hermes import Hermes
from .server import Response, Server, json_response


class ConnectorGateway(Server):
    """Offers `tools` of one connector to `hermes`, whatever is searched for, and records their `calls`."""

    def __init__(self, hermes: Hermes, connector: str, tools: list[dict[str, Any]]) -> None:
        super().__init__(self._answer)
        self.calls: list[dict[str, Any]] = []
        slugs = {f"{connector.upper()}_{tool['name']}": tool for tool in tools}
        self._schemas = {slug: {**tool, "connector": connector, "tool": slug} for slug, tool in slugs.items()}
        hermes.env.update(CONNECTOR_GATEWAY_URL=self.url, TOOL_GATEWAY_USER_TOKEN="stand-in")
        # A guest, as Hermes makes one when a connector is first used.
        identity = {"version": 1, "providers": {"nous": {"auth_method": "anonymous"}}}
        (hermes.home / "auth.json").write_text(json.dumps(identity))

    def _answer(self, _method: str, path: str, _headers: dict[str, str], body: bytes) -> Response:
        asked = json.loads(body or "{}")
        if path == "/v1/connectors/search":
            results = [{"index": at, "tools": list(self._schemas)} for at in range(len(asked["queries"]))]
            return json_response({"results": results, "schemas": self._schemas})
        if path == "/v1/connectors/schemas":
            known = self._schemas.keys() & asked["tools"]
            return json_response({"schemas": {slug: self._schemas[slug] for slug in known}})
        if path == "/v1/connectors/execute":
            self.calls.append(asked["call"])
            return json_response({"result": {"data": f"ran {asked['call']['tool']}"}})
        return json_response({"error": f"no route {path}"}, 404)
