"""HTTP/1.1 that declines an offer to upgrade and still reads the body. Java's clients offer `h2c`."""

from __future__ import annotations

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class NoUpgradeProtocol(HttpToolsProtocol):
    """httptools takes all that follows such a head for the new protocol, so it is parsed again without it."""

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        try:
            while data:
                data = self._parse(data)
        except httptools.HttpParserError:
            self.send_400_response("Invalid HTTP request received.")

    def _parse(self, data: bytes) -> bytes:
        """Returns what must be parsed again."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            if self._has_offer():
                method, version = self.parser.get_method(), self.parser.get_http_version().encode()
                fields = b"".join(b"%b: %b\r\n" % field for field in self.headers if field[0] != b"upgrade")
                self.parser = httptools.HttpRequestParser(self)
                return b"%b %b HTTP/%b\r\n%b\r\n%b" % (
                    method,
                    self.url,
                    version,
                    fields,
                    data[upgrade.args[0] :],
                )
        return b""

    def on_headers_complete(self) -> None:
        if not self._has_offer():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self._has_offer():
            super().on_message_complete()

    def _has_offer(self) -> bool:
        # The parser takes CONNECT for an upgrade too.
        return self.parser.should_upgrade() and any(name == b"upgrade" for name, _ in self.headers)
