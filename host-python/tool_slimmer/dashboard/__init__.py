"""The server side of the tab in `hermes dashboard`. Hermes mounts `router`, behind its own auth.

`plugin/` holds the files that Hermes loads; its `dist/` is built from `host-js/dashboard`.
"""

from fastapi import APIRouter

from . import editing, reading

router = APIRouter()
router.include_router(reading.router)
router.include_router(editing.router)
