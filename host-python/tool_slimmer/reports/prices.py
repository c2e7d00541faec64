"""What tokens cost, as multiples of an input token that no cache touches, and in money."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from ..binding import Catalog
from ..binding.documents import dumps
from ..errors import ToolSlimmerError
from ..hermes_api.pricing import list_price
from ..hermes_api.prompt_cache import cache_ttl
from ..storage.home import Home
from ..values import Json
from .common import hermes_config, settings_of
from .decisions import Billing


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
    #: US dollars for a million input tokens; 0 where that is not known.
    usd_per_million: float = 0

    def of(self, plain: float = 0, read: float = 0, written: float = 0, output: float = 0) -> float:
        """The cost in input tokens of so many tokens of each kind."""
        return plain + read * self.cache_read + written * self.cache_write + output * self.output

    def in_usd(self, cost: float) -> float:
        return cost * self.usd_per_million / 1e6


PriceList = Callable[[Billing], Prices]

#: Prices for every model, or only some of them by name.
GivenPrices = Prices | Mapping[str, float] | None


def price_list(home: Home, given: GivenPrices = None, *, ask_hermes: bool = True) -> PriceList:
    """The component's table, under Hermes's list prices, under the `prices` setting, under `given`."""
    if isinstance(given, Prices):
        return lambda billing: given
    # The log is needed most while the settings are broken. Every report states the prices that it used.
    config, own = Json(), Json()
    with suppress(ToolSlimmerError):
        config = hermes_config(home)
        own = settings_of(home)["prices"]

    @cache
    def prices_of(billing: Billing) -> Prices:
        ttl = billing.cache_ttl or cache_ttl(config, billing.model, billing.platform)
        usd, listed = list_price(billing.provider, billing.model) if ask_hermes and billing.model else (0, {})
        if ttl == "1h":
            listed.pop("cache_write", None)
        prices = Prices()
        with suppress(ToolSlimmerError):
            table = {**own, "default": {**listed, **own.get("default", {})}}
            prices = _looked_up(dumps({"prices": table}), billing.model, ttl)
        return replace(prices, **{"usd_per_million": prices.usd_per_million or usd, **(given or {})})

    return prices_of


@lru_cache(256)
def _looked_up(settings: str, model: str, ttl: str | None) -> Prices:
    _, found = Catalog("[]", settings).plan("", dumps({"prices": {"model": model, "cache_ttl": ttl}}))
    return Prices(**json.loads(found))


def dollars(usd: float) -> str:
    """An amount without its sign, for a sentence."""
    return f"${abs(usd):.4f}" if 0 < abs(usd) < 0.095 else f"${abs(usd):,.2f}"
