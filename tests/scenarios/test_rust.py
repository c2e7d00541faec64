"""The Rust example's rewriter gives the recorded output for each step of each scenario."""

import json

from harness.programs import built, run

from tool_slimmer.binding import component_path

from .host import GOLDEN, steps_in

#: The example has no last resort for settings that the component refuses.
SKIPPED = "bad-settings"


def test_rust():
    scenarios = {path.stem: steps_in(path) for path in sorted(GOLDEN.glob("*.json")) if path.stem != SKIPPED}
    inputs = [[step[:2] for step in steps] for steps in scenarios.values()]
    outputs = run(built("examples/rust/target/debug/scenarios"), component_path(), stdin=json.dumps(inputs))
    for (name, steps), results in zip(scenarios.items(), json.loads(outputs), strict=True):
        for number, ((action, _, expected), result) in enumerate(zip(steps, results, strict=True)):
            assert result == expected, f"{name}, step {number}, {action}"
