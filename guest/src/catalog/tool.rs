//! Reads tools out of the shapes that providers and MCP servers give them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::own_tools;
use crate::error::{Error, ErrorKind};
use crate::json;

const MOST_TOOLS: usize = 50_000;
const MOST_BYTES: usize = 64 << 20;

const TOOLSET_KEYS: [&str; 5] = ["toolset", "tool_set", "namespace", "server", "mcp_server"];
const SCHEMA_KEYS: [&str; 3] = ["parameters", "input_schema", "inputSchema"];

/// A tool, whatever shape it came in.
pub struct Tool {
    pub name: String,
    /// Empty when it has none.
    pub toolset: String,
    pub description: String,
    /// The length of the opening that its description shares with the rest of its toolset.
    pub preamble: usize,
    /// Its parameters' JSON Schema, compact and otherwise untouched.
    pub schema: String,
    /// Its place in the list that it came in.
    pub position: usize,
    /// The size of the whole definition.
    pub bytes: usize,
    /// Changes when the name, description or schema does.
    pub digest: u64,
    pub mcp: bool,
    /// A provider's own tool, or another kind that only works from the request's list.
    pub opaque: bool,
    /// The setting that forbids it.
    pub excluded_by: Option<&'static str>,
    card: OnceLock<String>,
}

impl Tool {
    pub fn is_permitted(&self) -> bool {
        self.excluded_by.is_none()
    }

    /// Whether it is one of Tool Slimmer's own, which are never chosen by score.
    pub fn is_ours(&self) -> bool {
        self.toolset == own_tools::TOOLSET || self.name.starts_with("tool_slimmer_")
    }

    /// Whether it is a host's registration of a bridge tool.
    pub fn is_bridge(&self) -> bool {
        self.is_ours() && own_tools::is_bridge_name(&self.name)
    }

    pub fn tokens(&self) -> usize {
        self.bytes.div_ceil(4)
    }

    /// The definition as it is shown in a conversation.
    pub fn card(&self) -> &str {
        self.card.get_or_init(|| super::card::write(self))
    }

    pub fn card_tokens(&self) -> usize {
        self.card().len() / 4 + 1
    }

    /// The description without the preamble.
    pub fn own_description(&self) -> &str {
        &self.description[self.preamble..]
    }

    /// The toolset without the mark of MCP: the name of the server, for a tool that has one.
    pub fn source(&self) -> &str {
        ["mcp-", "mcp:"].iter().find_map(|mark| self.toolset.strip_prefix(mark)).unwrap_or(&self.toolset)
    }

    /// Whether `name` is its toolset or server, in any letter case. Tool names spell `my-server` as
    /// `my_server`, and may be all that the toolset is known from.
    pub fn is_from(&self, name: &str) -> bool {
        let spelt = |text: &str| {
            text.to_lowercase().replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), "_")
        };
        let prefix = self.name.strip_suffix(self.short_name()).unwrap_or_default().trim_end_matches('_');
        let same =
            |other: &str| !other.is_empty() && other.len() == name.len() && spelt(other) == spelt(name);
        [&self.toolset, self.source(), prefix].into_iter().any(same)
    }

    /// The name without the prefix that says which server it is from.
    pub fn short_name(&self) -> &str {
        let Some(rest) = self.name.strip_prefix("mcp_") else { return &self.name };
        let rest = rest.trim_start_matches('_');
        let source = self.source();
        let same = |(a, b): (u8, u8)| a == b || (a == b'_' && !b.is_ascii_alphanumeric());
        let short = match rest.get(source.len()..) {
            Some(after) if after.starts_with('_') && rest.bytes().zip(source.bytes()).all(same) => after,
            _ => rest.split_once("__").map_or(rest, |(_, short)| short),
        };
        Some(short.trim_start_matches('_')).filter(|short| !short.is_empty()).unwrap_or(&self.name)
    }
}

#[derive(Default, Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    tools: Vec<&'a RawValue>,
    #[serde(default)]
    toolsets: BTreeMap<String, Option<String>>,
}

/// The named tools of `document`, sorted by name.
pub fn read_all(document: &str, warnings: &mut Vec<String>) -> Result<Vec<Tool>, Error> {
    if document.len() > MOST_BYTES {
        return Err(too_large(format!("{} MiB, over the limit of 64", document.len().div_ceil(1 << 20))));
    }
    let mended = json::mend_surrogates(document);
    let parsed = if mended.trim_start().starts_with('[') {
        serde_json::from_str(&mended).map(|tools| Document { tools, ..Document::default() })
    } else {
        serde_json::from_str::<Document>(&mended)
    };
    let Document { tools: entries, toolsets } = parsed.map_err(|error| {
        let message = format!("the tools cannot be read ({error}); pass a JSON list of tool definitions");
        Error::new(ErrorKind::InvalidTools, message)
    })?;
    if entries.len() > MOST_TOOLS {
        return Err(too_large(format!("{} tools, over the limit of {MOST_TOOLS}", entries.len())));
    }

    let mut tools = Vec::with_capacity(entries.len());
    for (position, entry) in entries.iter().enumerate() {
        match read(&json::compact(entry.get()), position, &toolsets) {
            Some(tool) => tools.push(tool),
            None => warnings.push(format!("tool number {} has no name, so it is not ranked", position + 1)),
        }
    }
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    tools.dedup_by(|later, first| {
        let repeated = later.name == first.name;
        if repeated {
            warnings
                .push(format!("tool {} is defined more than once; the first definition counts", first.name));
        }
        repeated
    });
    Ok(tools)
}

/// Marks the opening that the descriptions of all `members` of a toolset share, if it is a sentence or more.
pub fn mark_preamble(tools: &mut [Tool], members: &[usize]) {
    let first = &tools[members[0]].description;
    let shared =
        |&id: &usize| first.bytes().zip(tools[id].description.bytes()).take_while(|(a, b)| a == b).count();
    let common = &first.as_bytes()[..members.iter().map(shared).min().unwrap_or_default()];
    let end = common.windows(2).rposition(|pair| b".:]".contains(&pair[0]) && pair[1].is_ascii_whitespace());
    if let Some(end) = end.filter(|_| members.len() > 2) {
        members.iter().for_each(|&id| tools[id].preamble = end + 2);
    }
}

fn too_large(size: String) -> Error {
    Error::new(
        ErrorKind::LimitExceeded,
        format!("the catalog has {size}; switch some MCP servers off or split it"),
    )
}

fn read(entry: &str, position: usize, toolsets: &BTreeMap<String, Option<String>>) -> Option<Tool> {
    let mut fields = Vec::new();
    json::members(entry, &["function", "toolSpec", "custom"], &mut fields);
    let field =
        |key: &str| fields.iter().find(|(name, value)| *name == key && *value != "null").map(|field| field.1);
    let text = |key: &str| field(key).and_then(json::string).filter(|text| !text.is_empty());

    let name = text("name")?.into_owned();
    let description = text("description").map(Cow::into_owned).unwrap_or_default();
    let schema = SCHEMA_KEYS.into_iter().find_map(field);
    let opaque = text("type").is_some_and(|kind| kind != "function") && schema.is_none();
    // Bedrock wraps the schema once more.
    let schema = schema.map(|schema| match schema.starts_with("{\"json\":") {
        true => json::member(schema, "json").unwrap_or(schema),
        false => schema,
    });
    let schema = schema.unwrap_or("{}").to_owned();

    let stated = TOOLSET_KEYS.into_iter().find_map(text).map(Cow::into_owned);
    let toolset =
        stated.or_else(|| toolsets.get(&name)?.clone()).or_else(|| server_in(&name)).unwrap_or_default();
    let mcp = matches!(toolset.as_str(), "mcp" | "mcp_tools")
        || toolset.starts_with("mcp-")
        || toolset.starts_with("mcp:")
        || text("server").or_else(|| text("mcp_server")).is_some()
        || (name.starts_with("mcp_") && toolset != own_tools::TOOLSET);
    let digest = [&description, &schema]
        .iter()
        .fold(json::digest(name.as_bytes()), |d, t| json::chain(d, t.as_bytes()));
    Some(Tool {
        name,
        toolset,
        description,
        preamble: 0,
        schema,
        position,
        bytes: entry.len(),
        digest,
        mcp,
        opaque,
        excluded_by: None,
        card: OnceLock::new(),
    })
}

/// The toolset that a name like `mcp__github__create_issue` implies.
fn server_in(name: &str) -> Option<String> {
    Some(format!("mcp-{}", name.strip_prefix("mcp__")?.split_once("__")?.0))
}
