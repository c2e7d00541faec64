"""Sends each prompt once for each side, and keeps what came of it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from ..errors import InputError, ToolSlimmerError
from ..relaying import Transport
from ..reports.common import Progress
from ..rewriting import MemoryStore
from ..rewriting.store import OF_A_CALLER
from ..storage.home import Home
from ..storage.inputs import Prompt
from ..values import Json, read_object
from .endpoint import Endpoint
from .judging import outcome_of
from .line import Line, tokens_in
from .wire import calls_in, request_for

#: The side that gets every tool. Each of the others is named for its delivery.
ALL_TOOLS = "all_tools"
USAGE = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")

#: The most requests that the transport makes of one.
_ROUNDS = 6
#: What the bridge and its cards may add to a request, for the budget.
_BRIDGE_TOKENS = 3_000


class _Store(MemoryStore):
    """Has what the user's home has learned, and learns nothing, so that no prompt helps a later one."""

    def __init__(self, learned: str) -> None:
        super().__init__()
        self._learned = learned

    def get(self, key: str) -> str:
        return self._learned if key.endswith(OF_A_CALLER) else super().get(key)


@dataclass
class Trial:
    endpoint: Endpoint
    prompts: Sequence[Prompt]
    functions: list[Json]
    settings: Json
    learned: str
    #: The first is the one that is set.
    deliveries: Sequence[str]
    max_tokens: int
    #: One for each prompt that every side has finished.
    rows: list[Json] = field(default_factory=list)
    #: Why the rest was not sent.
    stopped: str = ""
    interrupted: bool = False

    def ceiling(self) -> dict[str, int]:
        """The most that it may spend. The line holds it to the input, and the provider to the output."""
        whole = sum(tokens_in(self._request(prompt).content) for prompt in self.prompts)
        requests = len(self.prompts) * (1 + _ROUNDS * len(self.deliveries))
        slimmed = 3 * (whole + _BRIDGE_TOKENS * len(self.prompts))
        return {
            "requests": requests,
            "input_tokens": whole + slimmed * len(self.deliveries),
            "output_tokens": requests * self.max_tokens,
        }

    def run(self, progress: Progress) -> None:
        """Raises only if it has nothing to report."""

        def waiting(seconds: float) -> None:
            progress(f"Rate limited, waiting {seconds:g} s", len(self.rows), len(self.prompts))

        line = Line(self.endpoint, self.ceiling()["input_tokens"], waiting)
        with closing(line), TemporaryDirectory(prefix="tool-slimmer-") as folder:
            log = Home.find(Path(folder))
            # A dry run sends the request as it is, and logs its usage by the same code as the other sides.
            sides: dict[str, Json] = {ALL_TOOLS: {"dry_run": True}}
            sides.update({name: {**self.settings, "delivery": name} for name in self.deliveries})
            fixed = {"log_decisions": True, "fail_open": False}
            transports = {
                name: Transport({**settings, **fixed}, transport=line, store=_Store(self.learned), log=log)
                for name, settings in sides.items()
            }
            try:
                for done, prompt in enumerate(self.prompts):
                    results = {}
                    for name, transport in transports.items():
                        progress(f"Prompt {done + 1} of {len(self.prompts)}, {name}", done, len(self.prompts))
                        results[name] = self._ask(prompt, transport.handle_request, line, log.decisions)
                    if not line.has_answered:
                        raise InputError(f"the provider took no request ({results[name]['error']})")
                    self.rows.append(
                        {"name": prompt.name, "expected_any": prompt.expected_any, "sides": results}
                    )
            except KeyboardInterrupt:
                self.stopped, self.interrupted = "it was interrupted", True
            except ToolSlimmerError as error:
                if not self.rows:
                    raise
                self.stopped = str(error)

    def _request(self, prompt: Prompt) -> httpx.Request:
        return request_for(self.endpoint, prompt, self.functions, self.max_tokens)

    def _ask(
        self, prompt: Prompt, send: Callable[[httpx.Request], httpx.Response], line: Line, log: Path
    ) -> Json:
        refusals, seconds, calls = line.refusals, line.seconds, []
        try:
            with closing(send(self._request(prompt))) as response:
                response.read()
        except httpx.RequestError as error:
            result = {"outcome": "failed", "error": f"{type(error).__name__}: {error}"}
        else:
            answer = read_object(response.text)
            if response.is_success and answer and not answer.get("error"):
                calls = list(calls_in(answer))
                schemas = {each["name"]: each["parameters"] for each in self.functions}
                result = {"outcome": outcome_of(calls, prompt.expected_any, schemas)}
            else:
                outcome = "refused" if response.is_client_error else "failed"
                result = {"outcome": outcome, "error": line.complaint(response)}
        rounds = (
            [json.loads(each)["metrics"] for each in log.read_bytes().splitlines()] if log.exists() else []
        )
        log.unlink(missing_ok=True)
        usages, first = [each["usage"] for each in rounds if each.get("usage")], rounds[0] if rounds else {}
        was_cut = usages and usages[-1]["output_tokens"] >= self.max_tokens
        if was_cut and result["outcome"] in ("no_call", "invalid_arguments"):
            result["outcome"] = "cut_off"
        return {
            **result,
            "called": [call.name for call in calls],
            "look_ups": sum(each.get("recovery_calls", 0) for each in rounds),
            "refusals": line.refusals - refusals,
            "seconds": round(line.seconds - seconds, 3),
            **{key: sum(usage[key] for usage in usages) for key in USAGE},
            "listed": first.get("selected", []),
            "skip_reason": first.get("skip_reason") if first.get("total_tools") else "not_followed",
            "native": rounds[-1].get("native") if rounds else None,
        }
