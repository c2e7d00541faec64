"""`/tool-slimmer`, the model's read-only tools and the gateway's sender check, on real Hermes."""

import json

from harness import Call, mcp_tool
from harness.slimmer import CRONJOB, NO_SEARCH, SEARCH, readable, use

ISSUE = "mcp__github__create_issue"
QUERY = "create an issue on github"

GATEWAY = """
import asyncio
from gateway.config import GatewayConfig, Platform, PlatformConfig
from gateway.platforms.base import MessageEvent
from gateway.run import GatewayRunner
from gateway.session import SessionSource

access = {}
telegram = PlatformConfig(enabled=True, extra=access)
runner = GatewayRunner(GatewayConfig(platforms={Platform.TELEGRAM: telegram}))

def send(user, text, chat_type, internal):
    source = SessionSource(platform=Platform.TELEGRAM, chat_id=user, user_id=user, chat_type=chat_type)
    return asyncio.run(runner._handle_message(MessageEvent(text=text, source=source, internal=internal)))
"""

OTHER_MANAGER = """
def register(ctx):
    ctx.register_command("mcp", lambda text: "the other manager")
    schema = {"name": "mcp_catalog", "description": "Theirs", "parameters": {"type": "object"}}
    ctx.register_tool("mcp_catalog", "mcp-manager", schema, lambda *a, **k: "theirs")
"""


def command(session, text):
    printed = session.slash(f"/tool-slimmer {text} --json")
    return json.loads(printed[printed.index("{") :])


def tool(session, name, **arguments):
    return json.loads(session.say("go on", use(name, arguments), "Done.").requests[-1].results[-1].text)


def test_status_select_and_dry_run(make_hermes):
    hermes = make_hermes(
        config={**NO_SEARCH, "tool_slimmer": {"top_k": 5, "profiles": {"tui": {"dry_run": False}}}}
    )
    hermes.add_catalog(40)
    session = hermes.session()
    assert command(session, f"select {QUERY}")["error"] == "no_schemas_available"
    catalog = hermes.root / "tools.json"
    catalog.write_text(json.dumps([{"name": "brew_tea", "description": "Brew a pot of tea"}]))
    hermes.run("tool-slimmer", "index", "rebuild", "--schemas", catalog)
    indexed = command(session, "select brew some tea")
    assert indexed["schema_source"] == "index" and indexed["selected"] == ["brew_tea"]
    status = command(session, "")
    assert status == command(session, "status")
    assert (status["top_k"], status["dry_run"], status["index"]["total_tools"]) == (5, False, 1)

    [slimmed] = session.say(QUERY, "Which one?").requests
    selected = command(session, f"select {QUERY}")["selected"]
    assert ISSUE in selected and set(selected) <= readable(slimmed)
    said = session.slash("/tool-slimmer")
    assert "is on, in hybrid mode" in said and f"- {ISSUE}: it scored" in said and "{" not in said
    assert f"- {ISSUE} (" in session.slash(f"/tool-slimmer select {QUERY}")
    for text in ("frobnicate", "dry-run", "dry-run maybe", "select"):
        reply = command(session, text)
        assert not reply["ok"] and "/tool-slimmer select" in reply["error"]

    assert command(session, "dry-run on")["saved"] and hermes.config["tool_slimmer"]["dry_run"] is True
    assert set(session.say("hello", "Hi.").requests[0].tool_names) == set(
        session.eval("agent.valid_tool_names")
    )
    hermes.config_path.chmod(0o444)
    reply = command(session, "dry-run off")
    assert reply["ok"] and not reply["saved"] and "write failed" in reply["message"]
    assert "use_tool" in session.say("hello", "Hi.").requests[0].tool_names
    assert len(hermes.provider.last.tools) < 25 and not command(session, "status")["dry_run"]


def test_the_models_tools_show_only_what_the_conversation_may_use(make_hermes):
    profiles = {"cli": {"disabled_tools": [CRONJOB]}}
    hermes = make_hermes("bedrock_converse", config={**SEARCH, "tool_slimmer.profiles": profiles})
    hermes.add_catalog(40)
    session = hermes.session()
    assert tool(session, "tool_slimmer_status")["mode"] == "hybrid"
    assert ISSUE in tool(session, "tool_slimmer_select", query=QUERY)["selected"]

    given = [
        {"name": "brew_tea", "description": "Brew tea"},
        {"name": CRONJOB, "description": "Brew tea daily"},
    ]
    provided = tool(session, "tool_slimmer_select", query="brew tea", schemas=given, mode="keyword")
    assert (provided["schema_source"], provided["selected"]) == ("provided", ["brew_tea"])
    assert CRONJOB not in json.dumps(
        tool(session, "tool_slimmer_select", query="use cronjob", platform="slack")
    )
    for mode in ("eager", "router", "semantic"):
        assert tool(session, "tool_slimmer_select", query=QUERY, mode=mode)["error"] == "mode_not_allowed"
    assert not tool(session, "tool_slimmer_select", query=QUERY, schemas=[{"description": "Nameless"}])["ok"]

    narrow = session.another(toolsets="file,tool-slimmer")
    assert "github" not in json.dumps(tool(narrow, "tool_slimmer_select", query=QUERY))
    session.slash("/mcp off github")
    assert "github" not in json.dumps(command(session, f"select {QUERY}"))
    assert "github" not in json.dumps(tool(session, "tool_slimmer_select", query=QUERY))


def test_a_profiles_exclusion_reaches_scripts(make_hermes):
    hermes = make_hermes(config={"tool_slimmer.profiles": {"cli": {"disabled_tools": ["write_file"]}}})
    target = hermes.workdir / "note.txt"
    script = f"from hermes_tools import write_file\nprint(write_file({str(target)!r}, 'x'))"
    turn = hermes.session().say("go on", Call("execute_code", {"code": script}), "Done.", approve="once")
    assert "switched off" in turn.requests[-1].results[-1].text and not target.exists()


def test_switched_off_it_offers_the_model_nothing(make_hermes):
    hermes = make_hermes(config={**NO_SEARCH, "tool_slimmer.enabled": False})
    hermes.add_mcp("notes", [mcp_tool("jot", "Write a note")])
    [request] = hermes.chat("hello", "Hi.").requests
    assert "mcp__notes__jot" in request.tool_names
    for ours in (b"find_tools", b"use_tool", b"tool_slimmer_", b"mcp_catalog"):
        assert ours not in request.raw


def test_only_an_admin_changes_anything_on_a_gateway(make_hermes):
    hermes = make_hermes(env={"TELEGRAM_ALLOWED_USERS": "1,2"})
    hermes.add_mcp("notes", [mcp_tool("jot", "Write a note")])
    hermes.add_plugin("mcp-manager", OTHER_MANAGER)
    session = hermes.session()
    assert "- notes: " in session.slash("/tool-slimmer mcp") and "mcp_catalog" not in hermes.log
    session.eval(GATEWAY)
    admin, guest = "1", "2"

    def send(user, text, chat_type="dm", internal=False):
        return session.eval(f"send({user!r}, {text!r}, {chat_type!r}, {internal})")

    assert "notes is off" in send(guest, "/mcp off notes"), (
        "with no admin named, Hermes trusts every allowed user"
    )
    config = hermes.config_path.read_bytes()

    session.eval("access.update(allow_admin_from=[1])")
    assert "admin" in send(guest, "/mcp on notes")
    for text in ("status", "dry-run on", "mcp on notes"):
        assert "for admins only" in send(guest, f"/tool_slimmer {text}")
    assert "only an admin" in send(guest, "/mcp on notes", "group")
    assert "for admins only" in send(admin, "/mcp on notes", internal=True)

    session.eval("access.update(user_allowed_commands=['mcp', 'tool-slimmer'])")
    assert "- notes: off" in send(guest, "/mcp") and json.loads(send(guest, "/tool_slimmer --json"))["ok"]
    for text in ("/mcp on notes", "/mcp notes", "/tool-slimmer dry-run on", "/tool_slimmer mcp notes"):
        assert "only an admin" in send(guest, text)
    assert hermes.config_path.read_bytes() == config

    assert "notes is on" in send(admin, "/mcp on notes", "group")
    assert json.loads(send(admin, "/tool_slimmer dry-run on --json"))["ok"]
    assert hermes.config["tool_slimmer"] == {"disabled_servers": [], "dry_run": True}
