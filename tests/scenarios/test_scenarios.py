"""Every host gives the recorded output for each step of each scenario."""

import pytest

from .host import GOLDEN, Host, steps_in


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.json")), ids=lambda path: path.stem)
def test_python(path):
    host = Host()
    for number, (action, given, expected) in enumerate(steps_in(path)):
        assert host.run(action, given) == expected, f"step {number}, {action}"
