"""What tokens cost, as multiples of an input token that no cache touches."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from ..binding import Catalog
from ..binding.documents import dumps
from ..errors import ToolSlimmerError
from ..hermes_api.prompt_cache import cache_ttl
from ..storage.home import Home
from ..values import Json
from .common import hermes_config, settings_of
from .decisions import Event


@dataclass(frozen=True)
class Prices:
    """The defaults are the ratios of Anthropic's prices."""

    cache_read: float = 0.1
    cache_write: float = 1.25
    output: float = 5.0
    #: How long the provider keeps a prefix that is not read again.
    cache_seconds: float = 300.0
    #: The fewest tokens that the provider caches. A shorter prompt is billed in full every time.
    smallest_prefix: float = 0


#: The prices of a request.
PriceList = Callable[[Event], Prices]

#: A request of no model in particular.
ANY_REQUEST = Event(0, {}, {})

#: Prices for every model, or only some of them by name.
GivenPrices = Prices | Mapping[str, float] | None


def price_list(home: Home, given: GivenPrices = None) -> PriceList:
    """The component's table under the `prices` setting, with `given` over both."""
    if isinstance(given, Prices):
        return lambda event: given
    config: Json = {}
    with suppress(ToolSlimmerError):
        config = hermes_config(home)

    @cache
    def prices_of(model: str, ttl: str | None) -> Prices:
        question = dumps({"prices": {"model": model, "cache_ttl": ttl}})
        try:
            _, found = Catalog("[]", dumps(settings_of(home))).plan("", question)
        except ToolSlimmerError:
            # The log is needed most while the settings are broken. Every report states the prices it used.
            return replace(Prices(), **(given or {}))
        return Prices(**{**json.loads(found), **(given or {})})

    return lambda event: prices_of(event.model, _ttl_of(event, config))


def _ttl_of(event: Event, config: Json) -> str | None:
    """The cache that a request asked for. Where that was not logged, the one in Hermes's `config`."""
    if (logged := event.metrics.get("cache_ttl")) in ("5m", "1h"):
        return str(logged)
    return cache_ttl(config, event.model, str(event.context.get("platform")))
