"""The list prices that ship with Hermes. Its public look-up may ask the network, so we read the table."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from importlib.util import find_spec

from ..files import cache_folder, write_atomically
from . import parts

#: Hermes's name for a provider, by its other names and by the host that a transport logs.
_PROVIDERS = {
    "api.anthropic.com": "anthropic",
    "api.deepseek.com": "deepseek",
    "api.fireworks.ai": "fireworks",
    "api.openai.com": "openai",
    "generativelanguage.googleapis.com": "google",
    "gemini": "google",
    # These name a model's maker in its id, and pass the maker's price on.
    **dict.fromkeys(("auto", "openrouter", "openrouter.ai"), ""),
}


def list_price(provider: str, model: str) -> tuple[float, dict[str, float]]:
    """Dollars for a million input tokens, or 0, and the other prices that are known, as multiples of that.

    Importing the table takes longer than a year's report, so the answer is kept until Hermes changes.
    """
    if not (parts.has_module("hermes_cli") and parts.has_module(parts.PRICING)):
        return 0.0, {}
    table, provider = str(getattr(find_spec(parts.PRICING), "origin", "")), _PROVIDERS.get(provider, provider)
    key = hashlib.sha256(json.dumps([table, provider, model]).encode()).hexdigest()
    path = cache_folder() / "prices" / f"{key[:32]}.json"
    # An update that moves the prices to a file beside this one changes the folder.
    stamp = [os.stat(each).st_ctime_ns for each in (table, os.path.dirname(table))]
    with suppress(OSError, ValueError, TypeError):
        kept_at, dollars, others = json.loads(path.read_bytes())
        if kept_at == stamp:
            return dollars, others
    price = _from_table(provider, model)
    with suppress(OSError):
        write_atomically(path, json.dumps([stamp, *price]).encode())
    return price


def _from_table(provider: str, model: str) -> tuple[float, dict[str, float]]:
    try:
        route = parts.find("resolve_billing_route")(model, provider=provider)
        entry = parts.find("_lookup_official_docs_pricing")(route)
        dollars = entry.input_cost_per_million
        kinds = ("cache_read", "cache_write", "output")
        others = {kind: getattr(entry, f"{kind}_cost_per_million") for kind in kinds}
        return float(dollars), {kind: float(price / dollars) for kind, price in others.items() if price}
    except (TypeError, AttributeError, ArithmeticError):
        # Hermes has no price for the model.
        return 0.0, {}
