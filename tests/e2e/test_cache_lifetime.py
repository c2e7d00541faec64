"""Reports follow the cache that Hermes asks for."""

import json

import pytest


@pytest.mark.sample("1h-expected1")
@pytest.mark.parametrize(("ttl", "expected"), [("5m", (1.25, 300)), ("1h", (2, 3600))])
def test_savings_keep_the_cache_that_was_used_and_replay_takes_the_setting(make_hermes, ttl, expected):
    hermes = make_hermes("anthropic_messages", config={"prompt_caching.cache_ttl": ttl})
    hermes.chat("hello", "Hi.")

    def cache_in(command):
        prices = json.loads(hermes.run(command, program="tool-slimmer").stdout)["prices"]
        return prices["cache_write"], prices["cache_seconds"]

    assert cache_in("replay") == expected
    hermes.configure({"prompt_caching.cache_ttl": "1h" if ttl == "5m" else "5m"})
    assert cache_in("savings") == expected
