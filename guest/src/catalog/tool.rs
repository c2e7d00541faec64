//! Reads tools out of the shapes that providers and MCP servers give them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::own_tools;
use crate::json;

const TOOLSET_KEYS: [&str; 5] = ["toolset", "tool_set", "namespace", "server", "mcp_server"];
const SCHEMA_KEYS: [&str; 5] =
    ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"];

/// The keys under which some formats hold the definition itself.
const INNER_KEYS: [&str; 3] = ["function", "toolSpec", "custom"];

/// All the keys of a plain function, in any provider's format.
const PLAIN_KEYS: [&str; 18] = [
    "type",
    "name",
    "description",
    "title",
    "strict",
    "cache_control",
    "defer_loading",
    "input_examples",
    "eager_input_streaming",
    "annotations",
    "_meta",
    "output_schema",
    "outputSchema",
    "response",
    "responseJsonSchema",
    "response_json_schema",
    "function",
    "toolSpec",
];

/// The keys that change how a tool is called, so that `use_tool` cannot stand in for it.
const CALLING_KEYS: [&str; 2] = ["allowed_callers", "async"];

/// Where a tool's name stands in the list.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub entry: usize,
    /// Its place in that entry, if that is a group.
    pub member: Option<usize>,
    pub inner: Option<&'static str>,
}

/// A tool, whatever shape it came in.
pub struct Tool {
    pub name: String,
    /// Empty when it has none.
    pub toolset: String,
    /// Whether the host or the definition says which that is.
    pub states_toolset: bool,
    /// Where its short name begins, if its server was told from the prefix that it shares with others.
    pub guessed_prefix: usize,
    /// Whether it has a key that no plain function has.
    pub has_unknown_key: bool,
    /// The name that MCP gives it for people to read, if any.
    pub title: String,
    pub description: String,
    /// The length of the opening that its description shares with the rest of its toolset.
    pub preamble: usize,
    /// Its parameters' JSON Schema, compact and otherwise untouched.
    pub schema: String,
    /// Its `input_examples` as compact JSON, or nothing.
    pub examples: String,
    /// The Responses namespace that holds it, and where in `name` its name within that begins.
    pub namespace: String,
    pub own_name: usize,
    /// Its place among the tools as they were given.
    pub position: usize,
    pub place: Place,
    /// The size of the whole definition.
    pub bytes: usize,
    /// Changes when the name, description or schema does.
    pub digest: u64,
    pub mcp: bool,
    /// A provider's own tool, or another kind that only works from the request's list.
    pub opaque: bool,
    /// Whether the provider guarantees that its arguments fit the schema.
    pub strict: bool,
    /// Whether the caller has itself set `defer_loading`.
    pub deferred: bool,
    /// The setting that forbids it.
    pub excluded_by: Option<&'static str>,
    card: OnceLock<String>,
}

/// The name that a function in a namespace is known by.
pub fn qualified<'a>(namespace: &str, name: &'a str) -> Cow<'a, str> {
    match namespace {
        "" => name.into(),
        _ => format!("{}__{name}", namespace.trim_end_matches('_')).into(),
    }
}

impl Tool {
    /// The tool with these `fields`, if it has a name. `names` maps that to the plain one.
    pub fn read(
        bytes: usize,
        fields: &json::Object,
        mut place: Place,
        namespace: &str,
        toolsets: &BTreeMap<String, Option<String>>,
        names: &BTreeMap<String, String>,
    ) -> Option<Self> {
        let inner = INNER_KEYS.into_iter().find_map(|key| Some((key, json::object(fields.get(key)?.get())?)));
        let (inner_key, inner) = inner.unzip();
        let inner = inner.unwrap_or_default();
        place.inner = inner_key.filter(|_| inner.contains_key("name"));
        let field = |key: &str| {
            [&inner, fields]
                .into_iter()
                .find_map(|of| Some(of.get(key)?.get()).filter(|text| *text != "null"))
        };
        let text = |key: &str| field(key).and_then(json::string).filter(|text| !text.is_empty());

        let own_name = text("name")?;
        let name = qualified(namespace, &own_name).into_owned();
        let own_name = name.len() - own_name.len();
        let name = names.get(&name).filter(|_| namespace.is_empty()).cloned().unwrap_or(name);
        let description = text("description").map(Cow::into_owned).unwrap_or_default();
        let annotated = || json::string(json::member(field("annotations")?, "title")?);
        let title = text("title").or_else(annotated).map(Cow::into_owned).unwrap_or_default();
        let schema = SCHEMA_KEYS.into_iter().find_map(field);
        let is_set = |key: &str| field(key).is_some_and(|value| !matches!(value, "false" | r#"["direct"]"#));
        let opaque = (text("type").is_some_and(|kind| kind != "function") && schema.is_none())
            || CALLING_KEYS.into_iter().any(is_set);
        let is_known =
            |key: &str| [&PLAIN_KEYS[..], &SCHEMA_KEYS, &TOOLSET_KEYS].iter().any(|keys| keys.contains(&key));
        let has_unknown_key = fields.keys().chain(inner.keys()).any(|key| !is_known(key) && is_set(key));
        // Bedrock wraps the schema once more.
        let schema = schema.map(|schema| match schema.starts_with("{\"json\":") {
            true => json::member(schema, "json").unwrap_or(schema),
            false => schema,
        });
        let schema = schema.unwrap_or("{}").to_owned();

        let stated = TOOLSET_KEYS.into_iter().find_map(text).map(Cow::into_owned);
        let stated = stated.or_else(|| toolsets.get(&name)?.clone());
        let states_toolset = stated.is_some();
        let toolset = stated.or_else(|| server_in(&name)).unwrap_or_else(|| namespace.to_owned());
        let mcp = matches!(toolset.as_str(), "mcp" | "mcp_tools")
            || toolset.starts_with("mcp-")
            || toolset.starts_with("mcp:")
            || text("server").or_else(|| text("mcp_server")).is_some()
            || (name.starts_with("mcp_") && toolset != own_tools::TOOLSET);
        let digest = [&description, &schema]
            .iter()
            .fold(json::digest(name.as_bytes()), |d, t| json::chain(d, t.as_bytes()));
        Some(Self {
            name,
            namespace: namespace.to_owned(),
            own_name,
            toolset,
            states_toolset,
            guessed_prefix: 0,
            has_unknown_key,
            title,
            description,
            preamble: 0,
            schema,
            examples: field("input_examples").filter(|list| *list != "[]").unwrap_or_default().to_owned(),
            position: 0,
            place,
            bytes,
            digest,
            mcp,
            opaque,
            strict: field("strict") == Some("true"),
            deferred: field("defer_loading") == Some("true"),
            excluded_by: None,
            card: OnceLock::new(),
        })
    }

    /// A tool of which only the name, and perhaps the toolset, is known.
    pub fn named(name: &str, toolset: Option<&str>) -> Option<Self> {
        let text = json::write(&BTreeMap::from([("name", Some(name)), ("toolset", toolset)]));
        Self::read(0, &json::object(&text)?, Place::default(), "", &BTreeMap::new(), &BTreeMap::new())
    }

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
        if self.guessed_prefix > 0 {
            return &self.name[self.guessed_prefix..];
        }
        let Some(rest) = self.name.strip_prefix("mcp_").filter(|_| self.own_name == 0) else {
            return &self.name[self.own_name..];
        };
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

/// The toolset that a name like `mcp__github__create_issue` implies.
fn server_in(name: &str) -> Option<String> {
    Some(format!("mcp-{}", name.strip_prefix("mcp__")?.split_once("__")?.0))
}
