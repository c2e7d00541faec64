"""The tools that other agents cannot work without stay in the list. The descriptions are model-written."""

import pytest
from harness import flat_catalog, mcp_tool
from harness.agent import in_shape

from tool_slimmer import Rewriter

#: Each line is a tool's name, its first argument and its description. A `-` marks one that is not core.
AGENTS = {
    "claude-code": """
        Bash command Runs what it is given and returns the output.
        BashOutput id Gets what a background job has printed.
        KillShell id Ends a background job.
        Read file_path Shows the lines from an offset on.
        Write file_path Stores text on disk.
        Edit file_path Swaps one exact string for another.
        MultiEdit file_path Makes several swaps at once.
        Glob pattern Matches file names quickly.
        Grep path Looks for a regular expression.
        LS path Shows the entries.
        StructuredOutput value Return your final response in the format that was asked for.
        -NotebookEdit notebook_path Replaces a cell of a Jupyter file.
        -WebSearch query Searches the web.
        -SlashCommand command Runs a slash command.
    """,
    "opencode": """
        bash command Runs it in a lasting session.
        read filePath Shows the lines.
        write filePath Stores text.
        edit filePath Swaps a string.
        multiedit filePath Swaps several.
        patch patchText Changes several files at once.
        glob pattern Matches file names.
        grep pattern Looks inside files.
        list path Shows the entries.
        todowrite todos Keeps a list of tasks.
        -filesystem_read_file path Read a file.
        -github_search_code query Search the files of repositories.
        -ssh_exec command Run a command on a host.
    """,
    "codex": """
        shell command Runs a program.
        shell_command command Runs a line.
        exec_command cmd Runs it in a PTY.
        write_stdin chars Types into a running exec session.
        apply_patch input Use it to edit files.
        grep_files pattern Finds matches.
        list_dir dir_path Shows the entries.
        update_plan plan Records the steps.
        -view_image path Attaches a picture from a file.
    """,
    "gemini-cli": """
        run_shell_command command Runs a line.
        read_many_files paths Joins their texts.
        replace file_path Swaps text.
        search_file_content pattern Looks for a regular expression.
        grep_search pattern Looks inside files.
        list_directory path Shows the entries.
        -google_web_search query Searches the web.
        save_memory fact Stores a fact in a file.
    """,
    "cline": """
        execute_command command Runs a line.
        write_to_file path Stores text.
        replace_in_file path Swaps blocks.
        apply_diff path Changes lines.
        list_files path Shows the entries.
        search_codebase query Looks through the files.
        attempt_completion result Present the result of your work.
        -browser_action action Drives a browser.
    """,
    "others": """
        run_in_terminal command Runs a line.
        run_terminal_cmd command Runs a line.
        str_replace_editor path Shows and changes text.
        insert_edit_into_file code Adds lines.
        view file_path Shows the lines.
        file_search query Matches names.
    """,
    "no-coder": """
        -search query Search the web.
        -read id Read an email.
        -edit id Change a booking.
        -list status List the orders.
        -send_command device Send a command to a lamp.
        -mcp__filesystem__read_text_file path Read a file.
        -mcp__box__bash command Run a shell command.
        -mcp_box_grep path Look inside files.
    """,
}


def tools_of(agent):
    lines = [line.split(maxsplit=2) for line in AGENTS[agent].strip().splitlines()]
    tools = [mcp_tool(name.lstrip("-"), about, **{argument: ""}) for name, argument, about in lines]
    return tools, {name for name, *_ in lines if name[0] != "-"}


def rewritten(tools, rewriter, message="hello", **more):
    tools = [in_shape("anthropic_messages", tool) for tool in [*tools, *flat_catalog(40)]]
    request = {"messages": [{"role": "user", "content": message}], "tools": tools, **more}
    return rewriter.rewrite(request, None).report


def kept(tools, settings=None, toolset_of=None, **more):
    rewriter = Rewriter({"always_include": [], **(settings or {})}, toolset_of=toolset_of)
    selected = rewritten(tools, rewriter, **more)["selected"]
    assert "use_tool" in selected
    return set(selected) & {tool["name"] for tool in tools}


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agents_core_tools_stay_and_its_others_do_not(agent):
    tools, core = tools_of(agent)
    assert kept(tools) == core


def test_a_tool_with_a_toolset_is_not_core():
    tools, _ = tools_of("codex")
    assert kept(tools, toolset_of=lambda _: "plugin") == set()


def test_the_settings_have_the_last_word():
    tools, core = tools_of("claude-code")
    assert kept(tools, {"disabled_tools": ["bash"]}) == core - {"Bash"}
    assert kept(tools, {"keep_core_tools": False, "always_include": ["Read"]}) == {"Read"}


def test_the_default_pins_leave_a_servers_twin_to_an_agent_that_has_no_tools_of_its_own():
    twin, own = mcp_tool("mcp__disk__read_file", "Read a file."), mcp_tool("Read", "Read a file.")
    assert twin["name"] in rewritten([twin], Rewriter())["selected"]
    assert twin["name"] not in rewritten([twin, own], Rewriter())["selected"]
    assert kept([twin, own], {"always_include": ["read_file"]}) == {twin["name"], "Read"}


def test_an_unmarked_server_cannot_crowd_a_role():
    names = ["Read", "read_file", "view_file", "open_file", "read_all_files", "read_many_files"]
    assert kept([mcp_tool(name, "Show a file.") for name in names]) == set(names[:4])


def test_nothing_is_guessed_for_a_message_that_a_core_tool_matches_best():
    tools = [mcp_tool("Grep", "Find zanzibar in files."), mcp_tool("ask_atlas", "Tell where zanzibar is.")]
    settings = {"hints": {"Grep": {"examples": ["where is zanzibar"], "prior": 0.5}}, "lookup_cost": 10**7}
    revealed = {
        keeps: rewritten(tools, Rewriter({**settings, "keep_core_tools": keeps}), "where is zanzibar")[
            "revealed"
        ]
        for keeps in (True, False)
    }
    assert revealed[True] == [] and "ask_atlas" in revealed[False]


@pytest.mark.parametrize("name", ["submit_answer", "attempt_completion", "final_result", "Invoice"])
def test_a_tool_for_the_answer_stays_where_a_call_is_required(name):
    tools = [
        mcp_tool(name, "The fields."),
        mcp_tool("submit_order", "Buy it."),
        mcp_tool("complete_task", "Tick it off."),
    ]
    assert kept(tools) == set()
    assert kept(tools, tool_choice={"type": "any"}) == {name}
