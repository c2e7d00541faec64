//! Which tools the settings forbid, and which they pin. docs/configuration.md gives the rules.

use rustc_hash::FxHashSet;
use wildmatch::WildMatch;

use super::{Tool, ToolId, find, own_tools};
use crate::settings::{self, Settings};

/// The tools that Hermes has renamed, each under its older and its newer name.
const RENAMED: [[&str; 2]; 5] = [
    ["todo", "todo_list"],
    ["cronjob", "cronjob_manage"],
    ["process", "process_manage"],
    ["tour", "gui_tour"],
    ["tip", "show_tip"],
];

/// The name that other releases of Hermes give the same tool.
pub fn other_name(name: &str) -> Option<&'static str> {
    RENAMED.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|each| *each == name)?]))
}

/// `text` in lower case, with one `_` for each run of punctuation other than `*`.
pub fn normal(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '*');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// One item of a list of names in the settings.
struct Entry<'a> {
    written: &'a str,
    normal: String,
    pattern: Option<WildMatch>,
}

impl<'a> Entry<'a> {
    fn all(list: &'a [String]) -> Vec<Self> {
        let entry = |written: &'a String| {
            let normal = normal(written);
            Self { written, pattern: normal.contains('*').then(|| WildMatch::new(&normal)), normal }
        };
        list.iter().map(entry).collect()
    }

    /// Whether it is how the name of `tool` begins, which is all that some agents show of a tool's server.
    fn opens(&self, tool: &Tool) -> bool {
        let rest = || normal(&tool.name).strip_prefix(&self.normal).is_some_and(|rest| rest.starts_with('_'));
        !tool.states_toolset && !tool.name.starts_with("mcp_") && rest()
    }

    /// Whether it fits one of the `spellings` of `tool`. A pattern never takes the bridge away.
    fn fits(&self, tool: &Tool, spellings: &[String]) -> bool {
        match &self.pattern {
            Some(pattern) => !tool.is_bridge() && spellings.iter().any(|each| pattern.matches(each)),
            None => spellings.contains(&self.normal),
        }
    }
}

/// The lists of the settings, ready to be matched against the tools of one catalog.
pub struct Policy<'a> {
    settings: &'a Settings,
    full_names: FxHashSet<String>,
    tools: Vec<Entry<'a>>,
    toolsets: Vec<Entry<'a>>,
    servers: Vec<Entry<'a>>,
}

impl<'a> Policy<'a> {
    pub fn new(settings: &'a Settings, tools: &[Tool]) -> Self {
        Self {
            settings,
            full_names: tools.iter().map(|tool| normal(&tool.name)).collect(),
            tools: Entry::all(&settings.disabled_tools),
            toolsets: Entry::all(&settings.disabled_toolsets),
            servers: Entry::all(&settings.disabled_servers),
        }
    }

    /// Its full name, then those of its other names that are no tool's full name.
    fn names(&self, tool: &Tool) -> Vec<String> {
        // A server's name that was guessed may go on past its first word.
        let short = tool.short_name();
        let ends = short
            .match_indices('_')
            .map(|(at, _)| &short[at + 1..])
            .filter(|end| tool.guessed_prefix > 0 && end.contains('_'));
        let others = [short].into_iter().chain(ends).chain(other_name(&tool.name)).map(normal);
        [normal(&tool.name)]
            .into_iter()
            .chain(others.filter(|name| !self.full_names.contains(name)))
            .collect()
    }

    /// The setting that forbids `tool`. Every path starts from this one answer.
    pub fn exclusion(&self, tool: &Tool) -> Option<&'static str> {
        let any = |entries: &[Entry], spellings: &dyn Fn() -> Vec<String>| {
            let spellings = if entries.is_empty() { Vec::new() } else { spellings() };
            entries.iter().any(|entry| entry.fits(tool, &spellings))
        };
        if any(&self.tools, &|| self.names(tool)) {
            Some("disabled_tools")
        } else if any(&self.toolsets, &|| sources(tool)) {
            Some("disabled_toolsets")
        } else if (tool.mcp && any(&self.servers, &|| sources(tool)))
            || self.servers.iter().any(|entry| entry.opens(tool))
        {
            Some("disabled_servers")
        } else if tool.mcp && !self.settings.include_mcp_tools {
            Some("include_mcp_tools")
        } else if !tool.mcp && !self.settings.include_native_tools && !tool.is_bridge() {
            // The bridge stays, or no MCP tool could be hidden.
            Some("include_native_tools")
        } else {
            None
        }
    }

    /// For each entry of `list`, the tools that it means.
    pub fn named(&self, list: &[String], tools: &[Tool]) -> Vec<Vec<ToolId>> {
        let names: Vec<_> = tools.iter().map(|tool| self.names(tool)).collect();
        let meant =
            |entry: &Entry| (0..tools.len()).filter(|&id| entry.fits(&tools[id], &names[id])).collect();
        Entry::all(list).iter().map(meant).collect()
    }

    /// The permitted tools that every selection holds, each with the cause.
    pub fn pins(&self, tools: &[Tool]) -> Vec<(ToolId, &'static str)> {
        let named = self.named(&self.settings.always_include, tools).into_iter().flatten();
        let mut pins: Vec<_> = named.map(|id| (id, "always_include")).collect();
        pins.extend(find(tools, own_tools::FULL_TOOLS).map(|id| (id, "recovery_tool")));
        pins.extend((0..tools.len()).filter(|&id| tools[id].opaque).map(|id| (id, "provider_tool")));
        let mut seen = vec![false; tools.len()];
        pins.retain(|&(id, _)| tools[id].is_permitted() && !std::mem::replace(&mut seen[id], true));
        pins
    }

    /// A sentence for each exclusion that matches no tool, with the nearest name.
    pub fn unmatched(&self, tools: &[Tool]) -> Vec<String> {
        let mut sentences = Vec::new();
        let lists = [("tools", &self.tools), ("toolsets", &self.toolsets), ("servers", &self.servers)];
        for (kind, entries) in lists.into_iter().filter(|(_, entries)| !entries.is_empty()) {
            let among = || tools.iter().filter(|tool| kind != "servers" || tool.mcp);
            let spell = |tool| (tool, if kind == "tools" { self.names(tool) } else { sources(tool) });
            let spelt: Vec<_> = among().map(spell).collect();
            for entry in entries.iter().filter(|entry| !own_tools::is_bridge_name(&entry.normal)) {
                let opens_a_name = kind == "servers" && tools.iter().any(|tool| entry.opens(tool));
                if !opens_a_name && !spelt.iter().any(|(tool, spellings)| entry.fits(tool, spellings)) {
                    let known = among().flat_map(|tool| match kind {
                        "tools" => [&tool.name, tool.short_name()],
                        _ => [tool.source(); 2],
                    });
                    let nearest = settings::nearest(entry.written, known.filter(|name| !name.is_empty()));
                    let advice = nearest.map(|name| format!("; did you mean {name}?")).unwrap_or_default();
                    sentences
                        .push(format!("disabled_{kind}: {} matches no tool here{advice}", entry.written));
                }
            }
        }
        sentences
    }
}

/// The spellings of a tool's toolset and server.
fn sources(tool: &Tool) -> Vec<String> {
    let mut sources = vec![normal(&tool.toolset), normal(tool.source())];
    if tool.toolset == "browser-use" {
        // Hermes counts `browser_exec` in its browser toolset, but registers it under another.
        sources.push("browser".to_owned());
    }
    if let Some(rest) =
        tool.name.strip_prefix("mcp_").filter(|_| tool.toolset.is_empty() || tool.guessed_prefix > 0)
    {
        // In `mcp_my_server_get_row` the server's name may end at any underscore.
        sources.extend(rest.match_indices('_').map(|(end, _)| normal(&rest[..end])));
    }
    sources.retain(|source| !source.is_empty());
    sources
}
