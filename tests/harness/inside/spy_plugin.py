"""A Hermes directory plugin that records hook calls in `$HERMES_HOME/spy.jsonl`."""

import json
import os

HOOKS = ("pre_tool_call", "post_tool_call", "pre_llm_call", "post_api_request", "on_session_start")
FIELDS = ("tool_name", "args", "result", "session_id", "platform", "user_message", "usage")


def _recorder(hook):
    def record(**details):
        entry = {"hook": hook, **{key: details[key] for key in FIELDS if key in details}}
        with open(os.path.join(os.environ["HERMES_HOME"], "spy.jsonl"), "a", encoding="utf-8") as file:
            file.write(json.dumps(entry, default=repr) + "\n")

    return record


def register(ctx):
    """Listen to each hook."""
    for hook in HOOKS:
        ctx.register_hook(hook, _recorder(hook))
