"""Takes the orders of one request, for a transport that blocks or for one that must not."""

from __future__ import annotations

import threading

from ..binding.exchange import if_idle
from .orders import Order, Orders, Slow


class Work:
    """Each method takes the reply to the last order, and gives the next that is not `Slow`, or `None`."""

    def __init__(self, steps: Orders) -> None:
        self._steps, self._has_ended = steps, False
        #: A task that is cancelled leaves its thread running.
        self._lock = threading.Lock()

    def next(self, reply: object) -> Order | None:
        with self._lock:
            while isinstance(step := self._take(reply), Slow):
                reply = None
            return step

    async def next_async(self, reply: object) -> Order | None:
        """Going to a thread and back costs several times what one event of a stream does."""
        from anyio.to_thread import run_sync

        with if_idle() as is_idle:
            if is_idle:
                if not isinstance(step := self._take(reply), Slow):
                    return step
                reply = None
        return await run_sync(self.next, reply)

    def close(self) -> None:
        with self._lock:
            self._steps.close()

    async def aclose(self) -> None:
        from anyio.to_thread import run_sync

        if not self._has_ended:
            await run_sync(self.close)

    def _take(self, reply: object) -> Order | Slow | None:
        try:
            return self._steps.send(reply)
        except StopIteration:
            self._has_ended = True
            return None
