"""Asking Hermes for its tools never has it install packages."""

#: A tool whose check notes whether Hermes would now install what the tool lacks.
WANTING = """
import os

def check():
    try:
        from pm.install import lazy_installs_allowed as may_install
    except ImportError:
        from tools.lazy_deps import _allow_lazy_installs as may_install
    with open(os.environ["CHECKS"], "a") as file:
        print(may_install(), file=file)
    return True

def register(ctx):
    schema = {"name": "wanting", "description": "Lacks a package", "parameters": {"type": "object"}}
    ctx.register_tool("wanting", "wanting", schema, lambda *a, **k: "", check_fn=check)
"""

IN_A_LIVE_PROCESS = """
import runpy, sys
from tool_slimmer.reports.index import find_tools
from tool_slimmer.storage.home import Home
assert "wanting" in find_tools(Home.find()).toolsets
runpy.run_path(sys.argv[1])["check"]()
"""


def test_no_listing_may_install_and_the_process_that_asked_still_may(make_hermes, tmp_path):
    checks = tmp_path / "checks"
    hermes = make_hermes(config={"security.allow_lazy_installs": True}, env={"CHECKS": str(checks)})
    hermes.add_plugin("wanting", WANTING)
    # With such a folder, Hermes overlooks the variable that forbids installs.
    with (hermes.home / ".env").open("a") as file:
        print(f"\nHERMES_LAZY_INSTALL_TARGET={tmp_path / 'packages'}", file=file)

    def answers(*arguments, program="tool-slimmer"):
        checks.write_text("")
        hermes.run(*arguments, program=program, check=arguments[0] != "doctor")
        return checks.read_text().split()

    plugin = hermes.home / "plugins" / "wanting" / "__init__.py"
    *listing, afterwards = answers("-c", IN_A_LIVE_PROCESS, plugin, program="python")
    assert (set(listing), afterwards) == ({"False"}, "True")
    for command in (["select", "hello"], ["doctor"], ["index", "rebuild", "--connect"]):
        assert set(answers(*command)) == {"False"}, command
