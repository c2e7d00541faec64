"""Node and Chromium give the recorded output for each step of each scenario."""

import json

import pytest
from harness.programs import ROOT, built, run

from tool_slimmer.binding import component_path

from .host import GOLDEN, steps_in


@pytest.mark.parametrize("host", ["node", "chromium"])
def test_javascript(host):
    built("host-js/dist/index.js")
    scenarios = {path.stem: steps_in(path) for path in sorted(GOLDEN.glob("*.json"))}
    assert scenarios, f"{GOLDEN} is empty; run `make scenarios`"
    inputs = json.dumps({name: [step[:2] for step in steps] for name, steps in scenarios.items()})
    outputs = json.loads(
        run("node", ROOT / "tests/conformance/run.js", "scenarios", host, component_path(), stdin=inputs)
    )
    for name, steps in scenarios.items():
        for number, ((action, _, expected), output) in enumerate(zip(steps, outputs[name], strict=True)):
            assert output == expected, f"{name}, step {number}, {action}"
