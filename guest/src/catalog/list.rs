//! Reads the tools document: a request's list, in which an entry is a tool, a group of them or neither.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::tool::{Place, Tool};
use super::{Conventions, ToolId};
use crate::error::{Error, ErrorKind};
use crate::json;

const MOST_TOOLS: usize = 50_000;
const MOST_BYTES: usize = 64 << 20;

/// The keys under which Gemini's REST API, its Python SDK and a Responses namespace hold their functions.
const GROUP_KEYS: [&str; 3] = ["functionDeclarations", "function_declarations", "tools"];

/// What `index` takes as its tools, unless it is given the bare list.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ToolsDocument<'a> {
    #[serde(borrow)]
    tools: Vec<&'a RawValue>,
    /// The toolset of each tool that states none, by its plain name.
    #[serde(default)]
    toolsets: BTreeMap<String, Option<String>>,
    #[serde(default)]
    conventions: Conventions,
}

/// One entry of the list.
pub struct Listed {
    pub kind: Kind,
    /// Its `cache_control`.
    pub marker: Option<Box<RawValue>>,
    /// Its `type`, if it has no name.
    pub nameless_type: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Tool,
    /// Its functions are under `key`. With `has_more`, it is a tool of the provider's as well.
    Group {
        key: &'static str,
        has_more: bool,
    },
    /// Bedrock's cache marker, which is an entry of its own.
    CachePoint,
    Nameless,
}

/// The list as it was given.
pub struct List {
    pub entries: Vec<Listed>,
    pub conventions: Conventions,
    /// Whether its tools are in the shape that only Anthropic's format has.
    pub is_anthropic: bool,
}

/// The named tools of `document`, sorted by name, and its list.
pub fn read(document: &str, warnings: &mut Vec<String>) -> Result<(Vec<Tool>, List), Error> {
    if document.len() > MOST_BYTES {
        return Err(too_large(format!("{} MiB, over the limit of 64", document.len().div_ceil(1 << 20))));
    }
    let mended = json::mend_surrogates(document);
    let compact = json::compact(&mended);
    let parsed = if compact.starts_with('[') {
        serde_json::from_str(&compact).map(|tools| ToolsDocument { tools, ..ToolsDocument::default() })
    } else {
        serde_json::from_str::<ToolsDocument>(&compact)
    };
    let ToolsDocument { tools: entries, toolsets, conventions } = parsed.map_err(|error| {
        let message = format!("the tools cannot be read ({error}); pass a JSON list of tool definitions");
        Error::new(ErrorKind::InvalidTools, message)
    })?;

    let mut tools = Vec::with_capacity(entries.len());
    let mut list = List { entries: Vec::new(), conventions, is_anthropic: false };
    for (entry, raw) in entries.iter().enumerate() {
        let fields = json::object(raw.get()).unwrap_or_default();
        let mut add = |text: &str, fields: &json::Object, member, namespace: &str| {
            let place = Place { entry, member, inner: None };
            let tool = Tool::read(text.len(), fields, place, namespace, &toolsets, &list.conventions.names);
            let is_named = tool.is_some();
            tools.extend(tool.filter(|tool| !list.conventions.replaced.contains(&tool.name)));
            is_named
        };
        let group = GROUP_KEYS.into_iter().find_map(|key| Some((key, json::array(fields.get(key)?.get())?)));
        let kind = match group {
            Some((key, members)) if key != "tools" || json::text_at(&fields, "type") == "namespace" => {
                let namespace = json::text_at(&fields, "name");
                for (member, text) in members.into_iter().enumerate() {
                    if !add(text, &json::object(text).unwrap_or_default(), Some(member), &namespace) {
                        let place = format!("function number {} of entry {}", member + 1, entry + 1);
                        warnings.push(format!("{place} has no name, so it is not ranked"));
                    }
                }
                Kind::Group { key, has_more: key != "tools" && fields.len() > 1 }
            }
            _ if add(raw.get(), &fields, None, "") => Kind::Tool,
            _ if fields.contains_key("cachePoint") => Kind::CachePoint,
            _ => Kind::Nameless,
        };
        if matches!(kind, Kind::Nameless | Kind::CachePoint) {
            warnings.push(format!("tool number {} has no name, so it is not ranked", entry + 1));
        }
        list.is_anthropic |= fields.contains_key("input_schema");
        let nameless_type = (kind == Kind::Nameless).then(|| json::text_at(&fields, "type").into());
        list.entries.push(Listed {
            kind,
            nameless_type,
            marker: fields.get("cache_control").map(|&raw| raw.to_owned()),
        });
        if tools.len().max(list.entries.len()) > MOST_TOOLS {
            let count = tools.len().max(entries.len());
            return Err(too_large(format!("{count} tools, over the limit of {MOST_TOOLS}")));
        }
    }
    tools.iter_mut().enumerate().for_each(|(position, tool): (ToolId, _)| tool.position = position);
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    tools.dedup_by(|later, first| {
        let repeated = later.name == first.name;
        if repeated {
            warnings
                .push(format!("tool {} is defined more than once; the first definition counts", first.name));
        }
        repeated
    });
    Ok((tools, list))
}

fn too_large(size: String) -> Error {
    Error::new(
        ErrorKind::LimitExceeded,
        format!("the catalog has {size}; switch some MCP servers off or split it"),
    )
}
