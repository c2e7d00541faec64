"""The `relay` resource. All relays share one instance, since a request must not pay for making one."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..errors import ComponentError
from ..locks import ForkSafeLock
from .catalog import new_instance
from .results import Ending, Opening, Passage

if TYPE_CHECKING:
    from .calls import Instance


class _Shared:
    def __init__(self) -> None:
        self.instance: Instance | None = None
        self.lock = ForkSafeLock(self.discard)

    def discard(self) -> None:
        self.instance = None


_shared = _Shared()

#: Within it, if it gives true, no call of a relay waits for another thread's.
if_idle = _shared.lock.if_free


class Relay:
    """Its methods are those that `wit/relaying.wit` specifies. After a trap it is of no more use."""

    def __init__(self, url: str, body: str) -> None:
        with _shared.lock:
            self._instance = _shared.instance = _shared.instance or new_instance()
            self._handle = self._run("[constructor]relay", None, url, body)
        self.opening = Opening(*self._call("opening"))

    def resume(self, memo: str, exchanges: str) -> str:
        return str(self._call("resume", memo, exchanges))

    def begin(self, listed: str, content_type: str) -> bool:
        return bool(self._call("begin", listed, content_type))

    def read(self, text: str) -> Passage:
        return Passage(*self._call("read", text))

    def end(self) -> Passage:
        return Passage(*self._call("end"))

    def judge(self, response: str, answers: str) -> Passage:
        return Passage(*self._call("judge", response, answers))

    def fail(self, status: str, body: str) -> str:
        return str(self._call("fail", status, body))

    def ending(self) -> Ending:
        return Ending(*self._call("ending"))

    def close(self) -> None:
        with _shared.lock, suppress(ComponentError):
            if handle := self._handle:
                self._handle = None
                self._instance.drop(handle)

    def _call(self, name: str, *texts: str) -> Any:
        return self._run(f"[method]relay.{name}", self._handle, *texts)

    def _run(self, export: str, handle: Any, *texts: str) -> Any:
        with _shared.lock:
            try:
                return self._instance.call_on(handle, export, *texts)
            except ComponentError:
                if _shared.instance is self._instance:
                    _shared.discard()
                raise
