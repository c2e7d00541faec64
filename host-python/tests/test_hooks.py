"""Newer Hermes blocks a tool whose hook raises, so a hook's failure is only logged."""

from unittest.mock import Mock

import pytest

from tool_slimmer.hermes import register
from tool_slimmer.live import runtime


@pytest.mark.parametrize(
    ("hook", "step"), [("pre_llm_call", "note_turn"), ("pre_tool_call", "block_excluded")]
)
def test_a_failing_hook_names_itself_and_its_cause(monkeypatch, caplog, hook, step):
    register(context := Mock())
    hooks = dict(call.args for call in context.register_hook.mock_calls)
    monkeypatch.setattr(runtime, "current", Mock(side_effect=OSError("no home")))
    assert hooks[hook](session_id="one") is None
    assert f"{step} failed" in caplog.text and "no home" in caplog.text and "server" not in caplog.text
