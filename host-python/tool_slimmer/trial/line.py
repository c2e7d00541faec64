"""The line to the provider, below the transport. It keeps to the budget and waits out a 429."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable

import httpx

from ..binding.documents import dumps, encode
from ..errors import InputError
from ..values import members_of, read_object
from .endpoint import Endpoint
from .wire import without_toolset

#: The seconds to wait after each 429 that names no time.
_WAITS = (2, 4, 8, 16, 32, 60)
_LONGEST_WAIT = 120

#: Some providers answer a wrong key or model with a 400.
_WRONG_KEY = re.compile(r"api[ _-]?key", re.I)
_WRONG_MODEL = re.compile(
    r"(invalid|unknown|no such) model|valid model|model.{0,80}(not found|not exist)|model_not_found", re.I
)


def tokens_in(body: bytes) -> int:
    return len(body) // 4


class Line(httpx.BaseTransport):
    """Raises `InputError` where there is no point in going on. `budget` is in estimated input tokens."""

    def __init__(self, endpoint: Endpoint, budget: int, waiting: Callable[[float], None]) -> None:
        self._endpoint, self._budget, self._waiting = endpoint, budget, waiting
        try:
            # To another machine's proxy, loopback would be that machine.
            self._client = httpx.Client(trust_env=not endpoint.is_local)
        except (ImportError, ValueError, httpx.InvalidURL):
            raise InputError("HTTPS_PROXY or ALL_PROXY cannot be used; SOCKS needs httpx[socks]") from None
        self.has_answered = False
        #: Running totals: the provider's refusals, and the seconds that it took.
        self.refusals, self.seconds = 0, 0.0

    def close(self) -> None:
        self._client.close()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        body = encode(dumps(json.loads(request.read(), object_hook=without_toolset)))
        if tokens_in(body) > self._budget:
            raise InputError("the next request would have spent more than was stated")
        self._budget -= tokens_in(body)
        headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        request = httpx.Request(
            "POST", request.url, headers=headers, content=body, extensions=request.extensions
        )
        response = self._send(request)
        for wait in _WAITS:
            if response.status_code != 429 or "insufficient_quota" in response.text:
                break
            asked = response.headers.get("retry-after", "")
            seconds = min(float(asked), _LONGEST_WAIT) if re.fullmatch(r"\d+(\.\d+)?", asked) else wait
            self._waiting(seconds)
            time.sleep(seconds)
            response = self._send(request)
        if fault := self._fault(response):
            raise InputError(f"{fault} ({self.complaint(response)})")
        self.has_answered |= response.is_success
        self.refusals += response.is_client_error
        return response

    def complaint(self, response: httpx.Response) -> str:
        """The status and the provider's own words, without the key."""
        error = read_object(response.text.strip().removeprefix("[").removesuffix("]")).get("error")
        words = " ".join(str(members_of(error).get("message") or error or response.text).split())
        words = words.replace(key, "…") if len(key := self._endpoint.key) > 7 else words
        return f"HTTP {response.status_code}: {words[:300]}".removesuffix(": ")

    def _send(self, request: httpx.Request) -> httpx.Response:
        started = time.perf_counter()
        try:
            response = self._client.send(request)
        except httpx.RequestError as error:
            if self.has_answered:
                raise
            raise InputError(f"{request.url} gave no answer ({error}); check the base URL") from error
        self.seconds += 0 if response.status_code == 429 else time.perf_counter() - started
        return response

    def _fault(self, response: httpx.Response) -> str:
        status, source = response.status_code, self._endpoint.key_source
        if status in (402, 429):
            return "the provider takes no more requests; check your quota and credit"
        if self.has_answered and status != 401:
            return ""
        if status in (400, 403, 404, 422) and _WRONG_MODEL.search(response.text):
            return f"the provider does not know the model {self._endpoint.model}; check --model"
        if status in (401, 403) or (status == 400 and _WRONG_KEY.search(response.text)):
            if source:
                return f"the provider refused the key from {source}"
            return "the provider wants a key; name its variable with --key-env"
        if status in (404, 405) or 300 <= status < 400 or (status < 300 and not read_object(response.text)):
            return f"no model answers at {response.url}; check the base URL, --format and --model"
        return ""
