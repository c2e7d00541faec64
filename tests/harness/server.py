"""A small threaded HTTP server on loopback, which knows nothing of models."""

from __future__ import annotations

import contextlib
import json
import socket
import socketserver
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple


class Response(NamedTuple):
    """An HTTP response whose chunks are written one at a time."""

    status: int
    content_type: str
    chunks: list[bytes]


def json_response(document: Any, status: int = 200) -> Response:
    """A JSON response."""
    return Response(status, "application/json", [json.dumps(document).encode()])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def _serve(self) -> None:
        headers = {name.lower(): ",".join(self.headers.get_all(name, [])) for name in self.headers}
        response = self.server.answer(self.command, self.path.partition("?")[0], headers, self._body())
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(sum(map(len, response.chunks))))
        # Without this the OpenAI and Anthropic SDKs would spend scripted errors on retries of their own.
        self.send_header("X-Should-Retry", "false")
        self.end_headers()
        for chunk in response.chunks:
            self.wfile.write(chunk)

    do_GET = do_POST = _serve

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def handle(self) -> None:
        """Serve a connection, which a client that times out may drop."""
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: Any) -> None:
        """Keep test output quiet."""


class Server(socketserver.ThreadingTCPServer):
    """Serves `answer(method, path, headers, body)` from construction until `close`."""

    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 64

    def __init__(self, answer: Callable[[str, str, dict[str, str], bytes], Response], port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._open = True
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def _accept(self) -> None:
        while self._open:
            self.handle_request()

    def close(self) -> None:
        """Stop at once: `shutdown` would wait out a polling interval in every test."""
        if self._open:
            self._open = False
            socket.create_connection(self.server_address).close()
            self._thread.join()
            self.server_close()
