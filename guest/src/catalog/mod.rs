//! A list of tools, indexed under one set of settings.

mod agent;
pub mod card;
mod conventions;
mod core_tools;
mod demand;
mod habits;
mod hints;
mod index;
mod knowledge;
mod learned;
pub mod list;
mod names;
pub(crate) mod outline;
pub mod own_tools;
pub mod policy;
mod prerequisites;
mod reader;
mod roles;
mod schema;
mod tool;
pub mod validation;
mod vectors;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use conventions::Conventions;
pub use demand::Direction;
pub use hints::Hints;
pub use index::{Found, Index};
pub use names::Names;
pub use tool::{Tool, qualified};
pub use vectors::Vectors;

use self::knowledge::Knowledge;
use self::learned::Learned;
use self::policy::Policy;
use self::roles::Roles;
use crate::error::Error;
use crate::json;
use crate::settings::{Agent, Delivery, MODEL, Model, Patterns, Settings};

/// A tool's position in `Catalog::tools`.
pub type ToolId = usize;

/// An indexed list of tools under fixed settings.
pub struct Catalog {
    pub(crate) settings: Settings,
    pub(crate) model: Model,
    /// Sorted by name, so that nothing computed from them depends on the order they came in.
    pub(crate) tools: Vec<Tool>,
    pub(crate) list: list::List,
    /// A sentence for each exclusion that matches no tool.
    pub(crate) unmatched: Vec<String>,
    /// The tools of each toolset, sorted by toolset; those without one come first.
    pub(crate) toolsets: Vec<Vec<ToolId>>,
    /// For each tool that has a toolset, its place in `toolsets`.
    toolset_places: Vec<Option<usize>>,
    /// Each tool by its name. A binary search compares names a byte at a time, which is slow in WebAssembly.
    ids: FxHashMap<Box<str>, ToolId>,
    /// The tools that are permitted and may be chosen by score.
    pub(crate) rankable: Vec<bool>,
    /// The permitted tools that are pinned whatever the message is.
    pub(crate) pins: Vec<(ToolId, &'static str)>,
    /// Another agent's own tools, which every head holds.
    pub(crate) core: Vec<ToolId>,
    /// What is known of that agent. A host that says which toolsets its tools are in needs none of it.
    pub(crate) agent: Option<Agent>,
    pub(crate) names: Names,
    pub(crate) index: Index,
    pub(crate) hints: Hints,
    pub(crate) roles: Roles,
    pub(crate) knowledge: Knowledge,
    /// For each tool, those that its definition suggests are called before it.
    pub(crate) prerequisites: Vec<Vec<ToolId>>,
    pub(crate) learned: Learned,
    pub(crate) vectors: Option<Vectors>,
    pub(crate) checksum: u64,
    /// The size of all the definitions together.
    pub(crate) bytes: usize,
    warnings: Vec<String>,
}

/// Facts about a whole catalog.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// A digest of the definitions that does not depend on their order.
    pub checksum: String,
    /// The number of distinct named tools.
    pub total_tools: usize,
    /// The names that the settings forbid, sorted.
    pub excluded: Vec<String>,
    /// The tools whose results the planner reads.
    pub trusted_results: Vec<String>,
    /// Unknown settings and suspect tools.
    pub warnings: Vec<String>,
}

/// One indexed tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolInfo<'a> {
    /// Its name.
    pub name: &'a str,
    /// Empty when it has none.
    pub toolset: &'a str,
    /// Its description.
    pub description: &'a str,
    /// The size of its definition.
    pub tokens: usize,
    /// Whether an MCP server provides it.
    pub mcp: bool,
    /// The setting that forbids it, if any.
    pub excluded_by: Option<&'a str>,
}

impl Catalog {
    /// Indexes the `tools` document under the `settings` document.
    pub fn new(tools: &str, settings: &str) -> Result<Self, Error> {
        Self::with_model(tools, settings, *MODEL)
    }

    /// As `new`, with another ranking model, for fitting it.
    pub fn with_model(tools: &str, settings: &str, model: Model) -> Result<Self, Error> {
        let (mut settings, mut warnings) = Settings::parse(settings)?;
        let (mut tools, mut list) = list::read(tools, &mut warnings)?;
        let agent = (!tools.iter().any(|tool| tool.states_toolset))
            .then(|| settings.agent(&list.conventions.agent, |name| find(&tools, name).is_some()));
        if let Some(agent) = &agent {
            // In a provider's request such a key changes something, and a card would lose it.
            tools
                .iter_mut()
                .for_each(|tool| tool.opaque |= tool.has_unknown_key && list.conventions.sets_aside);
            agent::assign_servers(&mut tools, agent);
            let loaders = Patterns::new(&agent.skill_tools);
            settings.skill_tools.extend(
                tools.iter().filter(|tool| loaders.matches(&tool.name)).map(|tool| tool.name.clone()),
            );
            list.conventions.reminders.extend_from_slice(&agent.reminders);
        }
        if list.conventions.no_bridge && settings.delivery.keeps_list() {
            settings.delivery = Delivery::Grow;
        }
        let policy = Policy::new(&settings, &tools);
        let unmatched = policy.unmatched(&tools);
        warnings.extend_from_slice(&unmatched);
        for tool in &mut tools {
            tool.excluded_by = policy.exclusion(tool);
            let oddity = schema::oddity(&tool.schema).filter(|_| tool.is_permitted());
            warnings
                .extend(oddity.map(|oddity| format!("some providers refuse tool {}: {oddity}", tool.name)));
        }
        let toolsets = group_by_toolset(&tools);
        toolsets.iter().for_each(|members| tool::mark_preamble(&mut tools, members));
        let names = Names::new(&tools);
        let hints = Hints::new(&tools, &names, &settings);
        let roles = Roles::new(&tools, &toolsets, &hints.hinted, &names, &settings);
        let index = Index::new(&tools, &model);
        let core = match &agent {
            _ if !settings.keep_core_tools => Vec::new(),
            Some(agent) => agent::own_tools(&tools, agent),
            None => core_tools::find(&tools),
        };
        let mut pins = policy.pins(&tools);
        if !core.is_empty() && settings.has_default_pins() {
            // They mean the agent's own tools, and not a server's with the same short names.
            pins.retain(|&(id, _)| !tools[id].mcp || tools[id].opaque);
        }
        let mut toolset_places = vec![None; tools.len()];
        for (place, members) in toolsets.iter().enumerate() {
            members
                .iter()
                .for_each(|&id| toolset_places[id] = (!tools[id].toolset.is_empty()).then_some(place));
        }
        let mut catalog = Self {
            toolset_places,
            ids: tools.iter().enumerate().map(|(id, tool)| (tool.name.as_str().into(), id)).collect(),
            knowledge: Knowledge::new(&hints, &roles, &model),
            roles,
            toolsets,
            prerequisites: prerequisites::find(&tools, &names, &index),
            rankable: tools
                .iter()
                .map(|tool| tool.is_permitted() && !tool.is_ours() && !tool.opaque)
                .collect(),
            pins,
            core,
            agent,
            list,
            unmatched,
            checksum: tools.iter().fold(0, |sum, tool| {
                json::chain(sum ^ tool.digest, tool.toolset.as_bytes()) ^ u64::from(tool.is_permitted())
            }),
            bytes: tools.iter().map(|tool| tool.bytes).sum(),
            learned: Learned::default(),
            vectors: None,
            settings,
            model,
            tools,
            names,
            index,
            hints,
            warnings,
        };
        catalog.set_learned("")?;
        Ok(catalog)
    }

    /// Describes the catalog as a whole.
    pub fn summary(&self) -> Summary {
        Summary {
            checksum: format!("{:016x}", self.checksum),
            total_tools: self.tools.len(),
            excluded: self
                .tools
                .iter()
                .filter(|tool| !tool.is_permitted())
                .map(|tool| tool.name.clone())
                .collect(),
            trusted_results: self.trusted_results().map(str::to_owned).collect(),
            warnings: self.warnings.clone(),
        }
    }

    /// Lists the tools by name.
    pub fn tools(&self) -> impl Iterator<Item = ToolInfo<'_>> {
        self.tools.iter().map(|tool| ToolInfo {
            name: &tool.name,
            toolset: &tool.toolset,
            description: &tool.description,
            tokens: tool.tokens(),
            mcp: tool.mcp,
            excluded_by: tool.excluded_by,
        })
    }

    /// The tools whose results may steer what is revealed.
    pub(crate) fn trusted_results(&self) -> impl Iterator<Item = &str> {
        let ours = [own_tools::FIND_TOOLS, own_tools::USE_TOOL, own_tools::HYDRATE_TOOLS];
        self.settings.skill_tools.iter().map(String::as_str).chain(ours)
    }

    /// Whether the settings forbid the tool `name`, be it in this catalog or not.
    pub(crate) fn forbids(&self, name: &str) -> bool {
        match self.find(name) {
            Some(id) => !self.tools[id].is_permitted(),
            None => {
                let toolset = own_tools::is_bridge_name(name).then_some(own_tools::TOOLSET);
                let policy = Policy::new(&self.settings, &[]);
                Tool::named(name, toolset).is_some_and(|tool| policy.exclusion(&tool).is_some())
            }
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<ToolId> {
        self.ids.get(name).copied()
    }

    /// The name of the tool that a model means by `name`: a function of a namespace, or a bridge tool.
    pub(crate) fn meant_by<'a>(&'a self, name: &'a str) -> &'a str {
        match self.in_namespace(name) {
            Some(id) => &self.tools[id].name,
            None if self.find(name).is_some() => name,
            None => own_tools::meant_by(name)
                .filter(|own| self.find(own).is_none_or(|id| self.tools[id].is_ours()))
                .unwrap_or(name),
        }
    }

    /// The one function of a namespace that is called `name` there, unless another tool has that name.
    pub(crate) fn in_namespace(&self, name: &str) -> Option<ToolId> {
        let is_it = |tool: &Tool| tool.own_name > 0 && &tool.name[tool.own_name..] == name;
        let mut ids = (0..self.tools.len()).filter(|&id| is_it(&self.tools[id]));
        self.find(name).is_none().then(|| ids.next().filter(|_| ids.next().is_none()))?
    }

    pub(crate) fn find_permitted(&self, name: &str) -> Option<ToolId> {
        self.find(name).filter(|&id| self.tools[id].is_permitted())
    }

    /// As `find_permitted`, for a name that was written or learned under another release of Hermes.
    pub(crate) fn find_renamed(&self, name: &str) -> Option<ToolId> {
        self.find_permitted(name).or_else(|| self.find_permitted(policy::other_name(name)?))
    }

    pub(crate) fn permitted(&self) -> impl Iterator<Item = ToolId> {
        (0..self.tools.len()).filter(|&id| self.tools[id].is_permitted())
    }

    /// The tools in the toolset of `id`; only itself if it has none.
    pub(crate) fn toolset_of<'a>(&'a self, id: &'a ToolId) -> &'a [ToolId] {
        self.toolset_places[*id].map_or(std::slice::from_ref(id), |place| &self.toolsets[place])
    }

    pub(crate) fn names_of(&self, ids: impl IntoIterator<Item = ToolId>) -> Vec<String> {
        ids.into_iter().map(|id| self.tools[id].name.clone()).collect()
    }
}

/// Those of `toolsets`, an object from each tool's name to its toolset or null, that `settings` forbid.
pub fn excluded(settings: &str, toolsets: &str) -> Result<Vec<String>, Error> {
    let (settings, _) = Settings::parse(settings)?;
    let toolsets: BTreeMap<String, Option<String>> =
        json::parse(toolsets, "toolsets", "an object from names to toolsets")?;
    let tools: Vec<Tool> =
        toolsets.iter().filter_map(|(name, toolset)| Tool::named(name, toolset.as_deref())).collect();
    let policy = Policy::new(&settings, &tools);
    Ok(tools.into_iter().filter(|tool| policy.exclusion(tool).is_some()).map(|tool| tool.name).collect())
}

fn find(tools: &[Tool], name: &str) -> Option<ToolId> {
    tools.binary_search_by(|tool| tool.name.as_str().cmp(name)).ok()
}

fn group_by_toolset(tools: &[Tool]) -> Vec<Vec<ToolId>> {
    let mut ids: Vec<ToolId> = (0..tools.len()).collect();
    ids.sort_by_key(|&id| &tools[id].toolset);
    ids.chunk_by(|&a, &b| tools[a].toolset == tools[b].toolset).map(<[_]>::to_vec).collect()
}
