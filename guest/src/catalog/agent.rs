//! Tells an agent's own tools from its servers', where the host does not say which toolset a tool is in.

use std::collections::BTreeMap;

use super::roles::Words;
use super::{Catalog, Tool, ToolId, core_tools, find};
use crate::settings::{Agent, Patterns};

/// So many tools must share a prefix before it is taken for a server's name, in a known agent and in another.
const LEAST_OF_A_SERVER: [usize; 2] = [2, 3];

/// A system prompt that names more tools than this, and more than a third of them, only lists them.
const MOST_ORDERED: usize = 12;

/// One of these words makes a sentence that names a tool an order to use it.
const ORDERS: [&str; 13] = [
    "use", "using", "call", "calling", "prefer", "always", "must", "should", "invoke", "run", "first",
    "before", "after",
];

/// Gives each of `tools` the server that its name begins with, if it has one.
pub fn assign_servers(tools: &mut [Tool], agent: &Agent) {
    let own = Patterns::new(agent.own_tools.iter().chain(&agent.search_tools).chain(agent.run_tools.keys()));
    let has_bare_prefixes = agent.server_tools.starts_with("{server}");
    let mut groups: BTreeMap<String, Vec<(ToolId, usize)>> = BTreeMap::new();
    let mut words = Words::default();
    for (id, tool) in tools.iter_mut().enumerate().filter(|(_, tool)| tool.toolset.is_empty() && !tool.opaque)
    {
        let rest = tool.name.strip_prefix("mcp_").unwrap_or(&tool.name);
        let Some((server, short)) = rest.split_once(['_', '.']).filter(|(server, _)| !server.is_empty())
        else {
            continue;
        };
        let short = short.trim_start_matches('_');
        // `get_time` and `report_7` are no server's.
        let is_word = || words.read(server, true).iter().all(|word| word.clue.verbs != 0 || word.is_filler);
        if (tool.mcp || (has_bare_prefixes && short.starts_with(char::is_alphabetic) && !{ is_word }()))
            && !own.matches(&tool.name)
        {
            groups.entry(server.to_owned()).or_default().push((id, tool.name.len() - short.len()));
        }
    }
    let core = if groups.is_empty() || agent.is_known() { Vec::new() } else { core_tools::find(tools) };
    // An app's own functions share prefixes too. Only an agent, which has tools for its own work, has servers.
    let has_servers = agent.is_known() || !core.is_empty();
    for (server, mut members) in groups {
        members.retain(|(id, _)| !core.contains(id));
        let is_server = members.len() >= LEAST_OF_A_SERVER[usize::from(!agent.is_known())];
        for (id, short) in members {
            let tool = &mut tools[id];
            if tool.mcp || (is_server && has_servers) {
                (tool.toolset, tool.mcp, tool.guessed_prefix) = (format!("mcp-{server}"), true, short);
            } else if is_server {
                tool.toolset.clone_from(&server);
            }
        }
    }
}

/// The tools that every list holds: all of a known agent's own, and another's that it cannot work without.
pub fn own_tools(tools: &[Tool], agent: &Agent) -> Vec<ToolId> {
    let lists = [&agent.own_tools, &agent.search_tools, &agent.code_tools, &agent.skill_tools];
    let own = Patterns::new(lists.into_iter().flatten().chain(agent.run_tools.keys()));
    let is_own = |tool: &Tool| {
        !tool.mcp && !tool.deferred && tool.is_permitted() && (agent.is_known() || own.matches(&tool.name))
    };
    let mut ids = if agent.is_known() { Vec::new() } else { core_tools::find(tools) };
    ids.extend((0..tools.len()).filter(|id| is_own(&tools[*id]) && !ids.contains(id)).collect::<Vec<_>>());
    ids
}

impl Catalog {
    /// The tools that the `system` prompt of an unknown agent tells the model to use.
    pub(crate) fn ordered_by(&self, system: &str) -> Vec<ToolId> {
        let mut ids = Vec::new();
        let applies =
            self.settings.keep_core_tools && self.agent.as_ref().is_some_and(|agent| !agent.is_known());
        // The descriptions of skills are no orders.
        let system = system
            .split("<available_skills>\n")
            .map(|part| part.rsplit("</available_skills>").next().unwrap_or(part));
        for sentence in system.filter(|_| applies).flat_map(str::lines).flat_map(|line| line.split(". ")) {
            let mut words = sentence
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .filter(|word| !word.is_empty());
            // A line of a listing begins with its tool.
            let is_listed = words.clone().next().is_some_and(|first| find(&self.tools, first).is_some());
            if !is_listed && words.any(|word| ORDERS.iter().any(|order| order.eq_ignore_ascii_case(word))) {
                self.names.mentioned(sentence, |id| ids.push(id));
            }
        }
        ids.sort_unstable();
        ids.dedup();
        if ids.len() > MOST_ORDERED && ids.len() * 3 > self.tools.len() { Vec::new() } else { ids }
    }

    /// The tool that a call runs, if it is to one of the agent's tools that run others.
    pub(crate) fn run_by(&self, name: &str, arguments: &str) -> Option<String> {
        let key = self.agent.as_ref()?.run_tools.get(name)?;
        Some(crate::json::string(crate::json::member(arguments, key)?)?.trim().to_owned())
    }
}
