//! Takes excluded tools out of the places in a request that the rewriter does not handle.

use super::catalogs;
use super::refusals::Refusal;
use crate::catalog::{Catalog, qualified};
use crate::error::Error;
use crate::json::{Node, object};

/// The keys under which token counts, batches and other APIs hold a request or a part with tools.
const HOLDERS: [&str; 12] = [
    "requests",
    "params",
    "request",
    "body",
    "batch",
    "inputConfig",
    "input_config",
    "generateContentRequest",
    "toolConfig",
    "config",
    "session",
    "input",
];
const GROUPS: [&str; 3] = ["functionDeclarations", "function_declarations", "tools"];
const CHOICES: [&str; 3] = ["tool_choice", "function_call", "toolChoice"];
const MOST_DEPTH: usize = 8;

/// Edits `request`, and says whether it declares any tool. Of one that `is_rewritten` later, the named
/// tools of the main list stay.
pub fn apply(
    settings: &str,
    agent: &str,
    request: &mut Node,
    is_rewritten: bool,
) -> Result<Result<bool, Refusal>, Error> {
    let mut walk = PolicyWalk { settings, agent, is_rewritten, declares: false, refusal: None };
    if let Some(edited) = walk.holder(request, 0)? {
        *request = edited;
    }
    Ok(walk.refusal.map_or(Ok(walk.declares), Err))
}

struct PolicyWalk<'a> {
    settings: &'a str,
    agent: &'a str,
    is_rewritten: bool,
    declares: bool,
    refusal: Option<Refusal>,
}

impl PolicyWalk<'_> {
    /// What `given` becomes, if it changes.
    fn holder(&mut self, given: &Node, depth: usize) -> Result<Option<Node>, Error> {
        let mut node = given.clone();
        for (at, item) in given.items().iter().enumerate().filter(|_| depth < MOST_DEPTH) {
            self.holder(item, depth + 1)?.into_iter().for_each(|edited| node.list()[at] = edited);
        }
        if node.is_edited() && node.is_list() {
            node.list()
                .retain(|item| !(item["type"].escaped() == "additional_tools" && item["tools"].is_blank()));
        }
        let holders: &[&str] = if self.is_rewritten { &["input"] } else { &HOLDERS };
        for &key in holders.iter().filter(|&&key| depth < MOST_DEPTH && !given[key].is_null()) {
            self.holder(&given[key], depth + 1)?.into_iter().for_each(|edited| node.set(key, edited));
        }
        for key in ["tools", "functions", "mcp_servers"].into_iter().filter(|&key| !given[key].is_blank()) {
            self.declares = true;
            let list =
                if given[key].is_list() { given[key].clone() } else { vec![given[key].clone()].into() };
            let indexed = catalogs::get(
                self.settings,
                self.agent,
                &if key == "mcp_servers" { given["tools"].items().to_vec().into() } else { list.clone() }
                    .json(),
            )?;
            let (catalog, mut gone) = (indexed.catalog(), Vec::new());
            let takes_named = key != "tools" || depth > 0 || !self.is_rewritten;
            let mut filter = ListFilter { catalog: &catalog, gone: &mut gone, refusal: &mut self.refusal };
            let left: Vec<_> = match key {
                _ if !catalog.settings.applies() => continue,
                "mcp_servers" => {
                    list.items().iter().filter_map(|server| filter.connection(server, given)).collect()
                }
                _ => list.items().iter().filter_map(|tool| filter.entry(tool, "", takes_named)).collect(),
            };
            let is_gone =
                |choice: &Node| gone.iter().any(|name| choice.json().contains(&format!("\"{name}\"")));
            for choice in CHOICES
                .into_iter()
                .filter(|&choice| is_gone(&given[choice]) || (left.is_empty() && key != "mcp_servers"))
            {
                node.remove(choice);
            }
            match left.is_empty() {
                _ if gone.is_empty() => {}
                // An item of a history must keep the key.
                true if given["type"].is_null() => node.remove(key),
                _ => node.set(key, left),
            }
        }
        Ok((node.is_edited() && !node.is_null()).then_some(node))
    }
}

/// Takes what is forbidden out of one list.
struct ListFilter<'a> {
    catalog: &'a Catalog,
    /// The names that were taken out.
    gone: &'a mut Vec<String>,
    refusal: &'a mut Option<Refusal>,
}

impl ListFilter<'_> {
    fn permits(&mut self, written: &str, spellings: &[&str]) -> bool {
        let is_forbidden = spellings.iter().any(|name| self.catalog.forbids(name));
        self.gone.extend(is_forbidden.then(|| written.to_owned()));
        !is_forbidden
    }

    /// What is left of one entry of a list.
    fn entry(&mut self, given: &Node, namespace: &str, takes_named: bool) -> Option<Node> {
        let (mut tool, kind) = (given.clone(), given["type"].escaped());
        let named = ["function", "custom", "toolSpec"].iter().map(|&key| &given[key]).chain([given]);
        let name = named.map(|holder| holder["name"].str()).find(|name| !name.is_empty()).unwrap_or_default();
        let group = GROUPS.into_iter().find(|&key| given[key].is_list());
        if let Some(key) = group.filter(|_| takes_named) {
            let left: Vec<_> =
                given[key].items().iter().filter_map(|member| self.entry(member, &name, true)).collect();
            match left.is_empty() {
                true if key == "tools" => return None,
                true => tool.remove(key),
                false => tool.set(key, left),
            }
        }
        match kind {
            "mcp" | "mcp_toolset" => {
                return self.hosted(tool, &given.either(["server_label", "mcp_server_name"]).str());
            }
            "mcp_server" => return self.hosted_in_groups(tool, &name),
            _ if !name.is_empty() => {
                return (group.is_some()
                    || !takes_named
                    || self.permits(&name, &[&qualified(namespace, &name)]))
                .then_some(tool);
            }
            "" => {}
            // A provider's own tool has no name but its type, which may end in a version.
            _ => {
                return self
                    .permits(kind, &[kind, kind.split("_preview").next()?, kind.split("_20").next()?])
                    .then_some(tool);
            }
        }
        // Each other key of Gemini's entries is a tool of its own.
        for (key, _) in given
            .members()
            .filter(|&(key, value)| !GROUPS.contains(&key) && key != "cachePoint" && !value.is_null())
        {
            let words: String =
                key.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c])).collect();
            if !self.permits(key, &[key, &words]) {
                tool.remove(key);
            }
        }
        (!tool.is_edited() || tool.members().next().is_some()).then_some(tool)
    }

    /// What is left of one of Anthropic's `mcp_servers`. Its tools are judged with its toolset, if it has one.
    fn connection(&mut self, server: &Node, request: &Node) -> Option<Node> {
        let name = server["name"].str();
        if request["tools"].items().iter().any(|tool| tool["mcp_server_name"].str() == name) {
            return self.permits_hosted(&name, "").then(|| server.clone());
        }
        let options = if server["tool_configuration"].is_object() {
            server["tool_configuration"].clone()
        } else {
            object!()
        };
        let options = self.hosted(options, &name)?;
        Some(if options.is_edited() {
            server.clone().with("tool_configuration", options)
        } else {
            server.clone()
        })
    }

    /// What is left of the entry for an MCP `server` whose tools the provider lists and runs.
    fn hosted(&mut self, mut entry: Node, server: &str) -> Option<Node> {
        self.permits_hosted(server, "").then_some(())?;
        let (allowed, configs) = (entry["allowed_tools"].clone(), entry["configs"].clone());
        let names = if allowed.is_list() { &allowed } else { &allowed["tool_names"] };
        if names.is_list() {
            let left: Vec<_> = names
                .items()
                .iter()
                .filter(|name| self.permits_hosted(server, &name.str()))
                .cloned()
                .collect();
            (!left.is_empty()).then_some(())?;
            entry.set(
                "allowed_tools",
                if allowed.is_list() { left.into() } else { allowed.with("tool_names", left) },
            );
        } else if entry["default_config"]["enabled"].raw() == "false" {
            configs
                .members()
                .filter(|(name, _)| !self.permits_hosted(server, name))
                .for_each(|(name, _)| entry.entry("configs").remove(name));
        } else if self.catalog.unmatched.iter().any(|sentence| sentence.starts_with("disabled_tools")) {
            // An entry that means no tool of the list may mean one of this server's.
            *self.refusal = Some(Refusal::HostedServer(server.to_owned()));
        }
        Some(entry)
    }

    /// The same for an interaction, whose `allowed_tools` is a list of `{mode, tools}`.
    fn hosted_in_groups(&mut self, entry: Node, server: &str) -> Option<Node> {
        let groups = entry["allowed_tools"].items();
        let allows = |group: &Node| !group["tools"].is_blank() && group["mode"].escaped() != "none";
        if groups.is_empty() || !groups.iter().all(allows) {
            return self.hosted(object!(), server).map(|_| entry);
        }
        let narrowed = |group: &Node| {
            let left = self.hosted(object!("allowed_tools": &group["tools"]), server)?;
            Some(group.clone().with("tools", &left["allowed_tools"]))
        };
        let left: Vec<_> = groups.iter().filter_map(narrowed).collect();
        (!left.is_empty()).then(|| entry.with("allowed_tools", left))
    }

    /// Without a `tool`, it is about the whole server.
    fn permits_hosted(&mut self, server: &str, tool: &str) -> bool {
        self.permits(if tool.is_empty() { server } else { tool }, &[&format!("mcp__{server}__{tool}")])
    }
}
