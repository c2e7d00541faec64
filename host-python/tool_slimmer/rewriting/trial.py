"""Learns from an endpoint's answers whether it takes Anthropic's tool search."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass

from ..lru import LruCache

logger = logging.getLogger("tool_slimmer")

_FEATURE = re.compile("defer_loading|tool[_ -]?search|tool_reference|beta", re.IGNORECASE)

#: For each URL and model: `works`, `suspect` after a failure with the feature, `refuses` once a request
#: without it has then gone through.
Verdicts = LruCache[tuple[str, str], str]


@dataclass
class Trial:
    """One request to `endpoint`, which is `engaged` if it uses the feature."""

    verdicts: Verdicts
    endpoint: tuple[str, str]
    engaged: bool = False

    @property
    def is_refused(self) -> bool:
        return self.verdicts.get(self.endpoint) in ("suspect", "refuses")

    def succeeded(self) -> None:
        if self.engaged or self.is_refused:
            self.verdicts.put(self.endpoint, "works" if self.engaged else "refuses")

    def failed(self, error: BaseException) -> bool:
        """Whether `error` counts as a refusal. Gateways word that in any way, so at first every 400 does."""
        statuses = [
            getattr(each, key, None) for each in (error, error.__cause__) for key in ("status_code", "code")
        ]
        if 400 not in statuses and 422 not in statuses:
            return False
        verdict = self.verdicts.get(self.endpoint)
        if self.engaged and (verdict != "works" or _FEATURE.search(str(error))):
            logger.warning("tool-slimmer: the provider refused Anthropic's tool search; going on without it")
            self.verdicts.put(self.endpoint, "suspect")
            return True
        if verdict == "suspect":
            # It fails without the feature too, so other conversations may still try it.
            self.verdicts.pop(self.endpoint)
        return False
