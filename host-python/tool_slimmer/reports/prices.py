"""What tokens cost, as multiples of an input token that no cache touches."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

from ..binding import Catalog
from ..binding.documents import dumps
from ..errors import ToolSlimmerError
from ..storage.home import Home
from .common import settings_of


@dataclass(frozen=True)
class Prices:
    """The defaults are the ratios of Anthropic's prices."""

    cache_read: float = 0.1
    cache_write: float = 1.25
    output: float = 5.0
    #: How long the provider keeps a prefix that is not read again.
    cache_seconds: float = 300.0


#: The prices of a model, by its id.
PriceList = Callable[[str], Prices]

#: Prices for every model, or only some of them by name.
GivenPrices = Prices | Mapping[str, float] | None


def price_list(home: Home, given: GivenPrices = None) -> PriceList:
    """The component's table under the `prices` setting, with `given` over both."""
    if isinstance(given, Prices):
        return lambda model: given

    @cache
    def prices_of(model: str) -> Prices:
        try:
            _, found = Catalog("[]", dumps(settings_of(home))).plan("", dumps({"prices": {"model": model}}))
        except ToolSlimmerError:
            # The log is needed most while the settings are broken. Every report states the prices it used.
            return replace(Prices(), **(given or {}))
        return Prices(**{**json.loads(found), **(given or {})})

    return prices_of
