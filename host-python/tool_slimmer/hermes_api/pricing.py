"""The list prices that ship with Hermes. Its public look-up may ask the network, so we read the table."""

from __future__ import annotations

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
    """Dollars for a million input tokens, or 0, and the other prices that are known, as multiples of that."""
    try:
        route = parts.find("resolve_billing_route")(model, provider=_PROVIDERS.get(provider, provider))
        entry = parts.find("_lookup_official_docs_pricing")(route)
        dollars = entry.input_cost_per_million
        kinds = ("cache_read", "cache_write", "output")
        others = {kind: getattr(entry, f"{kind}_cost_per_million") for kind in kinds}
        return float(dollars), {kind: float(price / dollars) for kind, price in others.items() if price}
    except (TypeError, AttributeError, ArithmeticError):
        # There is no Hermes, or it has no price for the model.
        return 0.0, {}
