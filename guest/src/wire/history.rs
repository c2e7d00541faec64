//! A conversation as every format has it, with the places of the parts that may be edited.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::Pointer;
use crate::json;
use crate::plan::transcript::Role;

/// A value of any type that may be absent. It is parsed only if it is needed.
pub type Raw<'a> = Option<&'a RawValue>;

/// A list that may be absent, and may hold nulls.
pub type List<T> = Option<Vec<Option<T>>>;

/// The string in `raw`; empty if it holds anything else.
pub fn string(raw: Raw<'_>) -> Cow<'_, str> {
    raw.and_then(|raw| json::string(raw.get())).unwrap_or_default()
}

/// The items of `list` that are not null, with their places.
pub fn items<T>(list: List<T>) -> impl Iterator<Item = (usize, T)> {
    list.into_iter().flatten().enumerate().filter_map(|(at, item)| Some((at, item?)))
}

/// A value, and where it stands.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub at: Pointer<'a>,
    /// Its JSON text; empty if it is absent.
    pub json: &'a str,
}

impl<'a> Placed<'a> {
    pub fn new(at: Pointer<'a>, raw: Raw<'a>) -> Self {
        Self { at, json: raw.map_or("", RawValue::get) }
    }

    /// The value under `key`, if this is an object.
    pub fn get(self, key: &'a str) -> Self {
        Self {
            at: self.at.key(key),
            json: json::member(self.json, key).filter(|json| *json != "null").unwrap_or(""),
        }
    }

    /// The value under the first of `keys` that is there.
    pub fn either(self, keys: [&'a str; 2]) -> Self {
        Some(self.get(keys[1])).filter(Self::is_present).unwrap_or_else(|| self.get(keys[0]))
    }

    pub fn is_present(&self) -> bool {
        !self.json.is_empty()
    }

    pub fn is_list(&self) -> bool {
        self.json.starts_with('[')
    }

    pub fn string(self) -> Cow<'a, str> {
        json::string(self.json).unwrap_or_default()
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = json::array(self.json).into_iter().flatten().enumerate();
        items.map(move |(at, json)| Self { at: self.at.index(at), json })
    }

    /// The strings of some content: itself, the text of each of its blocks, or an object's values.
    pub fn texts(self) -> Vec<Self> {
        let is_string = |each: &Self| each.json.starts_with('"');
        match self.json.as_bytes().first() {
            Some(b'"') => vec![self],
            Some(b'[') => {
                let text = |block: Self| if is_string(&block) { block } else { block.get("text") };
                self.items().map(text).filter(is_string).collect()
            }
            Some(b'{') => {
                let members: Option<indexmap::IndexMap<&str, &RawValue, rustc_hash::FxBuildHasher>> =
                    serde_json::from_str(self.json).ok();
                let value = |(key, raw)| Self::new(self.at.key(key), Some(raw));
                members.into_iter().flatten().map(value).filter(is_string).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A user's message, an assistant's message or a tool's result.
pub struct Entry<'a> {
    pub role: Role,
    /// The message that it is, or is a part of.
    pub message: usize,
    pub content: Placed<'a>,
    /// For a result: the block that it is, if it shares its message.
    pub block: Option<usize>,
    /// For a result: its call's id, and its own `name`, by which some providers match it to the call.
    pub id: Cow<'a, str>,
    pub label: Option<Placed<'a>>,
    pub calls: Vec<Call<'a>>,
    /// Its signed thinking, and whether it has no other content.
    pub signed: Vec<Pointer<'a>>,
    pub only_thinks: bool,
}

impl<'a> Entry<'a> {
    pub fn new(role: Role, message: usize, content: Placed<'a>) -> Self {
        let (calls, signed) = (Vec::new(), Vec::new());
        Self {
            role,
            message,
            content,
            block: None,
            id: "".into(),
            label: None,
            calls,
            signed,
            only_thinks: false,
        }
    }
}

/// A call of a function.
pub struct Call<'a> {
    pub id: Placed<'a>,
    pub name: Cow<'a, str>,
    pub namespace: Cow<'a, str>,
    /// The object that holds its `name` and its arguments.
    pub holder: Pointer<'a>,
    pub arguments: Placed<'a>,
    /// Whether the format has arguments as JSON text, rather than as an object.
    pub is_text: bool,
}

impl<'a> Call<'a> {
    pub fn new(id: Placed<'a>, holder: Pointer<'a>, name: Raw<'a>, key: &'a str, arguments: Raw<'a>) -> Self {
        let arguments = Placed::new(holder.key(key), arguments);
        let is_text = key == "arguments" && !arguments.json.starts_with('{');
        Self { id, name: string(name), namespace: "".into(), holder, arguments, is_text }
    }
}

/// A list within the history that declares or names tools.
pub struct Additions<'a> {
    pub list: Placed<'a>,
    /// The name in each of its items; empty for one that is about no tool.
    pub names: Vec<Cow<'a, str>>,
    /// The message to remove if nothing is left of the list.
    pub message: Option<usize>,
}

#[derive(Default)]
pub struct History<'a> {
    pub entries: Vec<Entry<'a>>,
    pub additions: Vec<Additions<'a>>,
    /// The content of the system message that opens it, in a format that has one.
    pub system: Option<Placed<'a>>,
}

/// What a request says about which tools the model may or must call.
#[derive(Default)]
pub struct Choice<'a> {
    /// The whole of it.
    pub at: Option<Pointer<'a>>,
    /// The tools that it names, each with its place if it is one of a list.
    pub named: Vec<(String, Option<Pointer<'a>>)>,
    /// Whether that list has items without a name too.
    pub has_nameless: bool,
    /// Whether the model must call some tool.
    pub requires_call: bool,
}
