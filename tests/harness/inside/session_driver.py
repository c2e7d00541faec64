"""Runs `hermes chat` with JSON lines in place of its terminal: `session_driver.py FD [chat options]`.

Hermes starts through its own entry point, and only the loop that reads the keyboard is replaced. Commands and
answers travel on the socket FD, so standard output holds just what Hermes prints.
"""

import ast
import importlib
import json
import queue
import socket
import sys
import time
import traceback
import types

REPAINT_PAUSE = 0.15


class NoInterrupts(queue.Queue):
    """Hermes notices the end of a turn only between waits on this queue, so keep them short."""

    def get(self, block=True, timeout=None):
        """Wait for a few milliseconds at most."""
        return super().get(block, 0.005)


class Driver:
    """The commands that a session can send. Each works on one `HermesCLI`, which is one conversation."""

    def __init__(self, first):
        self.conversations = []
        self.approvals = []
        self.approval_answer = "deny"
        self.namespace = {}
        self._adopt(first)

    def _adopt(self, cli):
        cli._interrupt_queue = NoInterrupts()
        cli._pending_input = queue.Queue()
        cli._approval_callback = self._ask_approval
        self.conversations.append(cli)
        return len(self.conversations) - 1

    def _ask_approval(self, command, description, **_):
        self.approvals.append(command)
        return self.approval_answer

    def say(self, cli, text, approve):
        """Run one user turn."""
        self.approvals, self.approval_answer = [], approve
        _never_pause_between_tools()
        return {"text": cli.chat(text) or "", "approvals": self.approvals, "session_id": cli.session_id}

    def slash(self, cli, command):
        """Run a slash command, and any turn that it queues, as /retry and skill commands do."""
        self.approval_answer = "deny"
        cli.process_command(command)
        while not cli._pending_input.empty():
            cli.chat(cli._pending_input.get())

    def open(self, cli, toolsets, resume):
        """Start another conversation and return its number."""
        return self._adopt(type(cli)(toolsets=toolsets or cli.enabled_toolsets, resume=resume))

    def cron(self, cli, prompt, options):
        """Create a job and run it now through the scheduler."""
        from cron.jobs import create_job
        from cron.scheduler import run_job

        succeeded, _, text, error = run_job(create_job(prompt, "every 1h", **options))
        if not succeeded:
            raise RuntimeError(f"the cron job failed: {error}")
        return text

    def eval(self, cli, source):
        """Run Python source and return the value of its last line, if that is an expression."""
        self.namespace.update(cli=cli, agent=cli.agent)
        tree = ast.parse(source)
        last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "<session>", "exec"), self.namespace)
        return last and eval(compile(ast.Expression(last.value), "<session>", "eval"), self.namespace)

    def serve(self, channel):
        """Answer commands until the test hangs up."""
        for line in channel.makefile("rb"):
            command, conversation, arguments = json.loads(line)
            try:
                answer = {"value": getattr(self, command)(self.conversations[conversation], **arguments)}
            except Exception:
                answer = {"error": traceback.format_exc()}
            sys.stdout.flush()
            sys.stderr.flush()
            channel.sendall(json.dumps(answer, default=_plain).encode() + b"\n")


def _plain(value):
    return sorted(value) if isinstance(value, set | frozenset) else repr(value)


def _never_pause_between_tools():
    """An agent otherwise waits a second between the calls of one reply."""
    from run_agent import AIAgent

    AIAgent.tool_delay = property(lambda _: 0, lambda *_: None)


def _sleep_unless_repainting(seconds):
    if seconds != REPAINT_PAUSE:
        time.sleep(seconds)


def _honour_title_setting(config):
    """Older Hermes ignores the setting, and its background request would take a scripted reply."""
    if not config.get("auxiliary", {}).get("title_generation", {}).get("enabled", True):
        from agent import title_generator

        title_generator.maybe_auto_title = lambda *args, **kwargs: None


def main():
    """Start Hermes, taking over at the point where it would draw its prompt."""
    channel = socket.socket(fileno=int(sys.argv[1]))
    channel.set_inheritable(False)
    sys.argv = ["hermes", "chat", *sys.argv[2:]]
    import hermes_cli.main as entry

    # Hermes 0.17 later puts its plugins folder, which has a `cron` too, first on the path.
    importlib.import_module("cron")

    start_chat = entry.cmd_chat

    def run(cli):
        from hermes_cli.plugins import get_plugin_manager

        get_plugin_manager()._cli_ref = cli
        Driver(cli).serve(channel)

    def cmd_chat(args):
        # Imported this late because `hermes chat` loads plugins first, and they can tell.
        import cli

        cli.HermesCLI.run = run
        _honour_title_setting(cli.CLI_CONFIG)
        cli.time = types.SimpleNamespace(**{**vars(time), "sleep": _sleep_unless_repainting})
        return start_chat(args)

    entry.cmd_chat = cmd_chat
    entry.main()


if __name__ == "__main__":
    main()
