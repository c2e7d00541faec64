"""The server side of the tab in `hermes dashboard`. Hermes mounts `routes()`, behind its own auth.

`plugin/` holds the files that Hermes loads; its `dist/` is built from `host-js/dashboard`.
"""

from fastapi import APIRouter, Depends, Request

from ..storage.home import Home, process_root
from . import editing, reading


def routes() -> APIRouter:
    """All of them. Their own home is the one that the server has now, whatever becomes active later."""
    own = Home.find(process_root())

    async def bind(request: Request) -> None:
        request.state.tool_slimmer_home = own

    router = APIRouter(dependencies=[Depends(bind)])
    router.include_router(reading.router)
    router.include_router(editing.router)
    return router
