"""The `exchange` resource. All exchanges share one instance, which keeps the indexed tool lists."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..errors import ComponentError
from ..locks import ForkSafeLock
from .catalog import new_instance
from .results import Step

if TYPE_CHECKING:
    from .calls import Instance

#: An exchange that has taken more characters than this is not played again after a trap.
_MOST_REPLAYED = 32 << 20


class _Shared:
    def __init__(self) -> None:
        self.instance: Instance | None = None
        self.lock = ForkSafeLock(self.discard)
        #: The exchanges that have begun in it and not ended.
        self.open = 0

    def discard(self) -> None:
        self.instance, self.open = None, 0

    def call(self, handle: Any, export: str, *texts: str) -> Any:
        if self.instance is None or (not self.open and self.instance.build.is_outdated()):
            self.instance = new_instance()
        try:
            return self.instance.call_on(handle, export, *texts)
        except ComponentError:
            self.discard()
            raise


_shared = _Shared()

#: Within it, if it gives true, no call of an exchange waits for another thread's.
if_idle = _shared.lock.if_free


class HttpExchange:
    """If any exchange traps, the others go on: each makes its calls so far again, on a fresh instance."""

    def __init__(self, settings: str) -> None:
        self._settings, self._size = settings, 0
        self._calls: list[tuple[str, ...]] = []
        self._instance: Instance | None = None
        self._handle: Any = None

    def step(self, method: str, *texts: str) -> Step:
        """Call one of the methods of `wit/exchange.wit` that give a step."""
        step = Step(*self._call(method, *texts))
        self._size += sum(map(len, texts))
        self._calls.append((method, *texts))
        if self._size > _MOST_REPLAYED:
            self._calls.clear()
        return step

    def learn(self, learned: str) -> str:
        return str(self._call("learn", learned))

    def close(self) -> None:
        with _shared.lock, suppress(ComponentError):
            if self._instance and self._instance is _shared.instance:
                _shared.open -= 1
                self._instance.drop(self._handle)
            self._instance = None

    def _call(self, method: str, *texts: str) -> Any:
        with _shared.lock:
            if not self._instance or self._instance is not _shared.instance:
                if self._size > _MOST_REPLAYED:
                    raise ComponentError(
                        "the component stopped during a long response; send the request again"
                    )
                self._handle = _shared.call(None, "[constructor]exchange", self._settings)
                self._instance = _shared.instance
                _shared.open += 1
                for earlier, *given in self._calls:
                    _shared.call(self._handle, f"[method]exchange.{earlier}", *given)
            return _shared.call(self._handle, f"[method]exchange.{method}", *texts)


@dataclass(frozen=True)
class SharedCatalog:
    """A catalog in the shared instance, as an `embed` action names it."""

    name: str
    texts: tuple[str, ...]

    def passages(self) -> list[str]:
        return list(self.texts)

    def set_vectors(self, vectors: str) -> None:
        with _shared.lock:
            _shared.call(None, "exchange.set-vectors", self.name, vectors)
