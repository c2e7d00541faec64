//! What is known of other agents: the files in `data/agents/`, and the user's `agents` over them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::Settings;

/// By id. The rules for an unknown agent have the empty one.
static SHIPPED: LazyLock<BTreeMap<String, Agent>> = LazyLock::new(|| {
    serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/agents.json"))).unwrap_or_default()
});

/// One agent. docs/proxy.md describes each key.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    pub name: String,
    pub user_agents: Vec<String>,
    pub known_by: Vec<Vec<String>>,
    pub server_tools: String,
    pub own_tools: Vec<String>,
    pub search_tools: Vec<String>,
    pub run_tools: BTreeMap<String, String>,
    pub code_tools: Vec<String>,
    pub server_setting: String,
    pub skill_tools: Vec<String>,
    pub reminders: Vec<String>,
}

impl Agent {
    pub fn is_known(&self) -> bool {
        !self.name.is_empty()
    }

    /// As a sentence names it.
    pub fn label(&self) -> &str {
        if self.is_known() { &self.name } else { "this agent" }
    }
}

/// Names and `*` patterns, which match in any letter case and with any underscores.
pub struct Patterns(Vec<WildMatch>);

impl Patterns {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a String>) -> Self {
        Self(patterns.into_iter().map(|pattern| WildMatch::new(&squeezed(pattern))).collect())
    }

    pub fn matches(&self, name: &str) -> bool {
        let name = squeezed(name);
        self.0.iter().any(|pattern| pattern.matches(&name))
    }
}

fn squeezed(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase()).collect()
}

impl Settings {
    fn all_agents(&self) -> impl Iterator<Item = (&String, &Agent)> {
        self.agents.iter().chain(SHIPPED.iter().filter(|(id, _)| !self.agents.contains_key(*id)))
    }

    /// The id of the agent that sends this `User-Agent` header; empty if there is none.
    pub fn agent_sending(&self, header: &str) -> &str {
        self.all_agents()
            .find(|(_, agent)| Patterns::new(&agent.user_agents).matches(header))
            .map_or("", |(id, _)| id)
    }

    /// The agent with this `id`, or else the one that is known by the tools that it `declares`.
    pub fn agent(&self, id: &str, declares: impl Fn(&str) -> bool) -> Agent {
        let is_it = |agent: &Agent| {
            agent.known_by.iter().any(|tools| !tools.is_empty() && tools.iter().all(|name| declares(name)))
        };
        let found =
            self.all_agents().find(|(known, agent)| if id.is_empty() { is_it(agent) } else { *known == id });
        match found {
            Some((id, agent)) if !agent.is_known() => Agent { name: id.clone(), ..agent.clone() },
            _ => found.map(|(_, agent)| agent).or(SHIPPED.get("")).cloned().unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shipped_file_is_read() {
        assert_eq!(
            SHIPPED.len(),
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/data/agents")).unwrap().count() + 1
        );
    }
}
