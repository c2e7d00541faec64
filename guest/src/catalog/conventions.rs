//! How a framework spells and runs its tools, where that differs from how the settings know them.

use std::collections::BTreeMap;

use serde::Deserialize;

/// A framework's habits with tools. The default is a framework that has none.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Conventions {
    /// From the name that the provider knows a tool by, to its plain name.
    pub names: BTreeMap<String, String>,
    /// What stands before every name that the provider gets.
    pub prefix: String,
    /// Whether the framework expects calls under the provider's names, rather than plain ones.
    pub runs_prefixed: bool,
    /// Whether the framework itself corrects a call to a name that it does not know.
    pub repairs_names: bool,
    /// True where `use_tool` cannot be relied on. `delivery: stable` then becomes `grow`.
    pub no_bridge: bool,
    /// Whether the framework refuses a Responses item of a type that it does not know.
    pub checks_items: bool,
    /// The tools of the request that are left out, because the bridge does their job.
    pub replaced: Vec<String>,
    /// The place in `tools` from which on they are not in the request, and run only through `wrapper`.
    pub hidden_from: Option<usize>,
    pub wrapper: Option<Wrapper>,
    pub remote: Option<Remote>,
    /// The tags between which the framework puts notes of its own in a user's message, besides `system-reminder`.
    pub reminders: Vec<String>,
    /// The id of the agent, where the host has recognised it. Otherwise it is told from its tools.
    pub agent: String,
    /// True in an exchange. It keeps our answers and not the calls, so no answer may quote the model.
    #[cfg_attr(feature = "schemars", schemars(skip))]
    pub sets_aside: bool,
}

/// Tools that no list has. Only the `replaced` tools find them, and they run through the wrapper.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Remote {
    /// How their names begin.
    pub prefix: String,
    /// What ends each answer of `find_tools`, to say how they are found.
    pub note: String,
}

/// A tool of the framework that runs another, given as `{name, arguments}`.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Wrapper {
    pub name: String,
    /// Whether it takes a list of those under `calls`.
    pub batches: bool,
    /// Whether it stays in the list, so that the model makes calls to it too.
    pub stays: bool,
    /// The names that run only through it, besides those from `hidden_from` on.
    pub behind: Vec<String>,
}

impl Conventions {
    /// Whether `name` is one of the framework's means of reaching tools, which it answers itself.
    pub fn is_own(&self, name: &str) -> bool {
        self.replaced.iter().any(|replaced| replaced == name)
    }

    pub fn is_remote(&self, name: &str) -> bool {
        self.remote.as_ref().is_some_and(|remote| name.starts_with(&remote.prefix))
    }

    /// Whether `use_tool` passes `name` on although it is in no catalog: a remote tool, or a search for one.
    pub fn passes_on(&self, name: &str) -> bool {
        let is_wrapper = self.wrapper.as_ref().is_some_and(|wrapper| wrapper.name == name);
        self.is_remote(name) || (self.remote.is_some() && self.is_own(name) && !is_wrapper)
    }

    /// The name under which the provider must get the tool `plain`.
    pub fn wire_name(&self, plain: &str) -> String {
        match self.names.iter().find(|(_, known)| *known == plain) {
            Some((wire, _)) => wire.clone(),
            None if plain.starts_with(&self.prefix) => plain.to_owned(),
            None => format!("{}{}", self.prefix, plain.strip_prefix("mcp_").unwrap_or(plain)),
        }
    }
}
