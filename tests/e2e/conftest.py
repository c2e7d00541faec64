"""Fixtures for the tests of delivery."""

import pytest
from harness.slimmer import NO_SEARCH, SEARCH


@pytest.fixture(params=[NO_SEARCH, SEARCH], ids=["plain", "hermes-search"])
def search(request):
    """Run the test with Hermes's own tool search off, and again with it active."""
    return request.param
