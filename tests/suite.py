"""A pytest plugin for the run as a whole: it compiles the component first, and provides `--sample`."""

from collections import defaultdict

import pytest
from harness import compiled


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true", help="of a test marked sample, run only those cases")


def pytest_configure(config):
    config.addinivalue_line("markers", "sample(*ids): the only cases of this test that --sample runs")


def pytest_sessionstart():
    compiled.warm()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.option.sample:
        left_out = _outside_the_sample(items)
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


def _outside_the_sample(items):
    tests, left_out = defaultdict(dict), []
    for item in items:
        if marker := item.get_closest_marker("sample"):
            test, _, case = item.nodeid.partition("[")
            tests[test, marker.args][case.removesuffix("]")] = item
    for (test, named), cases in tests.items():
        sample = set(map(str, named))
        if unknown := sample - cases.keys():
            raise pytest.UsageError(f"{test} has no case {min(unknown)}, only {', '.join(cases)}")
        left_out += [item for case, item in cases.items() if case not in sample]
    return left_out
