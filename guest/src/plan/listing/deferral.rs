//! Anthropic's tool search: every tool is declared, and the provider keeps the deferred ones out of view.

use serde::Serialize;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::head;
use crate::catalog::{Catalog, Tool, ToolId};
use crate::plan::history::transcript::Transcript;
use crate::plan::memory::state::Head;
use crate::plan::texts::{bridge, render};
use crate::settings::Variant;

/// The `search` action. wit/api.wit describes each key.
#[derive(Serialize)]
pub struct Search {
    pub tool: Option<Value>,
    pub defer: Vec<String>,
    pub betas: Option<Vec<String>>,
    pub refer: Vec<Referral>,
    pub anchors: Vec<String>,
}

/// An answer of `find_tools`, as references to deferred tools.
#[derive(Serialize)]
pub struct Referral {
    pub item: usize,
    pub tools: Vec<String>,
    /// What the host added to the answer, such as a user's interjection.
    pub rest: String,
}

/// Whether the settings single `tool` out, by name or by server, to be deferred or not.
fn wish(catalog: &Catalog, tool: &Tool) -> Option<bool> {
    // Hosts spell `my-tool` as `my_tool` in the names that they make.
    let same = |a: &str, b: &str| {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        a.chars().map(plain).eq(b.chars().map(plain))
    };
    let wishes = || catalog.settings.anthropic.defer_loading.iter();
    let is_own = |key: &str| {
        key.rsplit_once('/').is_some_and(|(server, name)| {
            same(server, tool.source()) && (same(name, tool.short_name()) || name == tool.name)
        })
    };
    let own = wishes().find(|(key, _)| is_own(key));
    own.or_else(|| wishes().find(|(key, _)| same(key, tool.source()))).map(|(_, &defer)| defer)
}

fn may_defer(catalog: &Catalog, id: ToolId) -> bool {
    let (settings, tool) = (&catalog.settings, &catalog.tools[id]);
    let mut never = settings.never_defer.iter().chain(&settings.anthropic.never_defer);
    let by_origin =
        if tool.mcp { settings.anthropic.defer_mcp_tools } else { settings.anthropic.defer_native_tools };
    !never.any(|name| [&tool.name, tool.short_name(), &tool.toolset, tool.source()].contains(&name.as_str()))
        && !catalog.pins.iter().any(|&(pin, _)| pin == id)
        && wish(catalog, tool).unwrap_or(by_origin)
}

impl Head {
    /// The `wanted` tools and those that may not be deferred, with all others deferred.
    pub fn deferring(catalog: &Catalog, wanted: &[ToolId], variant: Variant) -> Self {
        let is_hot = |&id: &ToolId| {
            !may_defer(catalog, id)
                || (wanted.contains(&id) && wish(catalog, &catalog.tools[id]) != Some(true))
        };
        let all = head::by_priority(catalog, &[], &[]);
        let (mut hot, mut deferred): (Vec<_>, Vec<_>) = all.into_iter().partition(is_hot);
        if hot.is_empty() && !deferred.is_empty() {
            hot.push(deferred.remove(0));
        }
        let finder = if variant == Variant::Local { &[bridge::FIND_TOOLS][..] } else { &[] };
        let deferred = head::in_host_order(catalog, deferred);
        Self { variant: Some(variant), deferred, ..Self::of(catalog, hot, finder) }
    }

    /// Declares the tools that joined since. A deferred one costs the provider's cache nothing.
    pub fn admit(&mut self, catalog: &Catalog) {
        let mut known = self.flags(catalog);
        self.deferred.iter().filter_map(|name| catalog.find(name)).for_each(|id| known[id] = true);
        for id in catalog.permitted().filter(|&id| !known[id]) {
            let list = if may_defer(catalog, id) { &mut self.deferred } else { &mut self.tools };
            list.push(catalog.tools[id].name.clone());
        }
        if self.tools.is_empty() && !self.deferred.is_empty() {
            self.tools.push(self.deferred.remove(0));
        }
    }
}

impl Search {
    /// The action for `head`, if it defers tools.
    pub fn new(catalog: &Catalog, head: &Head, transcript: &Transcript, endpoint: &Endpoint) -> Option<Self> {
        let name = match head.variant? {
            Variant::Bm25 => Some("tool_search_tool_bm25"),
            Variant::Regex => Some("tool_search_tool_regex"),
            Variant::Local => None,
        };
        let answers = transcript.results(0).filter(|(_, result)| result.name == bridge::FIND_TOOLS);
        let refer = answers.filter_map(|(item, result)| {
            let mut tools = catalog.names_of(render::delivered_in(catalog, &result.text));
            tools.retain(|name| head.deferred.contains(name));
            (!tools.is_empty()).then(|| Referral {
                item,
                tools,
                rest: render::after_block(&result.text).to_owned(),
            })
        });
        Some(Self {
            tool: name
                .filter(|name| catalog.find(name).is_none())
                .map(|name| json!({"type": format!("{name}_20251119"), "name": name})),
            defer: head.deferred.clone(),
            betas: endpoint.betas(catalog),
            refer: refer.collect(),
            anchors: transcript.anchors.clone(),
        })
    }
}
