"""`hermes tool-slimmer eval --live` takes Hermes's model, key and tools."""

import json

from harness import Call
from harness.slimmer import BRIDGE


def test_it_needs_no_other_argument(hermes, provider, api_mode):
    provider.default = Call("terminal", {"command": "touch ran"})
    ran = hermes.run("tool-slimmer", "eval", "--live", "--yes", check=False)
    report = json.loads(ran.stdout)
    if api_mode == "bedrock_converse":
        assert ran.returncode == 1 and "--live BASE_URL" in report["error"] and not provider.requests
        return
    assert ran.returncode == 0 and report["summary"]["expected_prompts"] > 8
    assert [side["hits"] for side in report["sides"].values()] == [2, 2]
    whole, slimmed = provider.requests[:2]
    assert whole.mode == slimmed.mode == api_mode
    assert "delegate_task" in whole.tool_names and "find_tools" not in whole.tool_names
    selected = json.loads(hermes.run("tool-slimmer", "select", "hello").stdout)["selected"]
    assert set(slimmed.tool_names) == {*selected, *BRIDGE}
    assert not (hermes.workdir / "ran").exists()
