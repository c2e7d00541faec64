"""Fixtures for tests against real Hermes. The docstring of `harness` is the guide."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest
from harness import API_MODES, Hermes, HermesNotInstalledError, Provider


@pytest.fixture(params=API_MODES)
def api_mode(request: pytest.FixtureRequest) -> str:
    """Run the test once in each of Hermes's API modes."""
    return request.param


@pytest.fixture
def provider() -> Iterator[Provider]:
    """A stand-in provider that fails the test if it rejected a request unexpectedly."""
    with Provider() as running:
        yield running


@pytest.fixture
def make_hermes(
    request: pytest.FixtureRequest, provider: Provider, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[..., Hermes]]:
    """Make Hermes homes on `provider`, in the test's `api_mode` if it has one; see `Hermes` for options."""
    default = request.getfixturevalue("api_mode") if "api_mode" in request.fixturenames else API_MODES[0]
    with ExitStack() as stack:

        def make(mode: str = default, **options: Any) -> Hermes:
            try:
                hermes = Hermes(tmp_path_factory.mktemp("hermes"), provider, mode, **options)
            except HermesNotInstalledError as error:
                if options.get("install") is None:
                    raise
                pytest.skip(str(error))
            return stack.enter_context(hermes)

        yield make


@pytest.fixture
def hermes(make_hermes: Callable[..., Hermes]) -> Hermes:
    """A Hermes home with the default settings. No process starts until the test asks for one."""
    return make_hermes()
