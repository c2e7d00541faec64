//! When an exchange hides nothing because of the agent that it serves, and what the user is told.

use super::refusals::Refusal;
use crate::catalog::{Catalog, qualified};
use crate::json::Node;
use crate::settings::Patterns;

const HIDES_TOOLS: &str = "agent_hides_tools";
const RUNS_CODE: &str = "agent_runs_code";

const SIDE_TOOLS: usize = 8;

/// Why the agent of `request` needs nothing hidden, if so. It is an error if it could run an excluded tool unseen.
pub fn of_agent(catalog: &Catalog, request: &Node) -> Result<Option<&'static str>, Refusal> {
    let Some(agent) = &catalog.agent else { return Ok(None) };
    // Some agents declare their tools among the first items of the history.
    let added = request["input"].items().iter().take(4).flat_map(|item| item["tools"].items());
    let mut declared: Vec<String> =
        catalog.list.entries.iter().filter_map(|entry| entry.nameless_type.clone()).collect();
    for tool in added {
        let members = tool["tools"].items().iter().flat_map(|member| {
            [member["name"].str().into(), qualified(&tool["name"].str(), &member["name"].str()).into()]
        });
        declared.extend(members.chain([tool.either(["name", "type"]).str().into()]));
    }
    let own = || {
        catalog
            .tools
            .iter()
            .filter(|tool| !tool.mcp && tool.is_permitted())
            .map(|tool| &tool.name)
            .chain(&declared)
    };
    let has = |names: &[String]| {
        let patterns = Patterns::new(names);
        own().any(|name| patterns.matches(name))
    };
    if !has(&agent.code_tools) {
        return Ok(has(&agent.search_tools).then_some(HIDES_TOOLS));
    } else if !catalog.settings.excludes() {
        return Ok(Some(RUNS_CODE));
    }
    // Only the request's prose shows its servers. If it shows none, any may be there.
    let (settings, text) = (&catalog.settings, request.json());
    let name_at = |at: usize| {
        text[at + 5..]
            .split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c))
            .next()?
            .split("__")
            .next()
    };
    let servers: Vec<_> = memchr::memmem::find_iter(text.as_bytes(), "mcp__")
        .filter_map(name_at)
        .filter(|name| !name.is_empty())
        .collect();
    let excludes_servers = !(settings.include_mcp_tools
        && settings.disabled_servers.is_empty()
        && settings.disabled_toolsets.is_empty());
    let is_in_sight = |entry: &String| {
        catalog
            .tools
            .iter()
            .map(|tool| &tool.name)
            .chain(&declared)
            .any(|name| name.eq_ignore_ascii_case(entry))
    };
    let may_match = !settings.disabled_tools.iter().all(is_in_sight)
        || (excludes_servers
            && (servers.is_empty()
                || servers.iter().any(|server| catalog.forbids(&format!("mcp__{server}__")))));
    if may_match {
        Err(Refusal::CallsFromCode { agent: agent.label().to_owned(), setting: agent.server_setting.clone() })
    } else {
        Ok(Some(RUNS_CODE))
    }
}

/// Takes from `warnings` each that calls an exclusion unmatched, though the agent names the server or the tool
/// in the prose of `request`. An agent that hides its MCP tools declares one only once it has loaded it.
pub fn drop_false_warnings(
    catalog: &Catalog,
    reason: Option<&str>,
    request: &Node,
    warnings: &mut Vec<String>,
) {
    if reason != Some(HIDES_TOOLS) || warnings.is_empty() {
        return;
    }
    let (settings, text) = (&catalog.settings, request.json());
    for (key, entries, prefix) in
        [("servers", &settings.disabled_servers, "mcp__"), ("tools", &settings.disabled_tools, "")]
    {
        for entry in entries.iter().filter(|entry| text.contains(&format!("{prefix}{entry}"))) {
            warnings.retain(|warning| !warning.starts_with(&format!("disabled_{key}: {entry} matches")));
        }
    }
}

/// What is done for a conversation and why. `reason` is why nothing is hidden, if so.
pub fn notice(catalog: &Catalog, reason: Option<&str>, listed: usize) -> Option<String> {
    let known = catalog.agent.as_ref().filter(|agent| agent.is_known());
    let agent = known.map_or("A client", |agent| &agent.name);
    let cause = match reason {
        None => {
            return Some(format!(
                "{agent}: listing {listed} of {} tools; the rest are sent when they are needed",
                catalog.tools.len()
            ));
        }
        Some(HIDES_TOOLS) => "it keeps its MCP tools behind a search of its own",
        Some(RUNS_CODE) => "it calls its MCP tools from code, and sends no schemas",
        // A known agent makes small requests of its own beside a conversation, for a title or a summary.
        _ if catalog.tools.is_empty() || (known.is_some() && catalog.tools.len() < SIDE_TOOLS) => {
            return None;
        }
        Some("saves_too_little" | "below_min_estimated_reduction_percent") if known.is_some() => {
            "its own tools all stay, and hiding the others would not lower its bill"
        }
        Some("saves_too_little" | "below_min_estimated_reduction_percent") => {
            "hiding its few tools would not lower its bill"
        }
        Some("several_answers") => "it asks for several answers at once",
        Some("provider_tools") => "the provider runs tools for it that must not run twice",
        Some("stored_conversation" | "background") => "its request could not be sent again after a look-up",
        Some("stream_form") => "its stream is in a form that is not followed",
        Some(_) => "the settings say so",
    };
    Some(format!("{agent}: standing aside, because {cause}"))
}
