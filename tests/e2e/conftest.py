"""Fixtures that several of these tests share."""

import os
import shutil

import pytest
from harness import API_MODES
from harness.install import REPOSITORY
from harness.programs import git
from harness.slimmer import NO_SEARCH, SEARCH


def pytest_collection_modifyitems(config, items):
    """A test that crosses the four formats with a two-way choice runs every other pair, to save minutes.

    It still meets each format and each choice, and the next test takes the other pairs.
    `ALL_PAIRS=1` runs them all.
    """
    crossed = {}
    for item in items:
        if "api_mode" in getattr(getattr(item, "callspec", None), "params", ()) and "e2e" in item.path.parts:
            crossed.setdefault(item.originalname, []).append(item)
    left_out = []
    for number, runs in enumerate(runs for runs in crossed.values() if len(runs) == 8):
        for place, mode in enumerate(API_MODES):
            pair = [run for run in runs if run.callspec.params["api_mode"] == mode]
            left_out.append(pair[(number + place) % 2])
    if not os.environ.get("ALL_PAIRS"):
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


@pytest.fixture(params=[NO_SEARCH, SEARCH], ids=["plain", "hermes-search"])
def search(request):
    """Run the test with Hermes's own tool search off, and again with it active."""
    return request.param


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the working tree."""
    copy = tmp_path_factory.mktemp("repository")
    for name in git(REPOSITORY, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(b"\0")[
        :-1
    ]:
        if os.path.lexists(source := REPOSITORY / os.fsdecode(name)):
            (target := copy / os.fsdecode(name)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target, follow_symlinks=False)
    for command in (["init"], ["add", "--all"], ["commit", "--message", "The working tree"]):
        git(copy, *command)
    return copy
