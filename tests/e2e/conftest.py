"""Fixtures that several of these tests share."""

import os
import shutil

import pytest
from harness.install import REPOSITORY
from harness.programs import git
from harness.slimmer import NO_SEARCH, SEARCH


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
