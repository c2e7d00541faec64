//! A conversation as every format has it, with the places of the parts that may be edited.

use std::borrow::Cow;

use super::{Placed, Pointer};
use crate::plan::history::transcript::Role;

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
    /// The call in `holder`, which has its arguments under `key`.
    pub fn new(id: Placed<'a>, holder: Placed<'a>, key: &'a str) -> Self {
        let (name, namespace) = (holder.node["name"].str(), holder.node["namespace"].str());
        let arguments = holder.get(key);
        let is_text = key == "arguments" && !arguments.json.starts_with('{');
        Self { id, name, namespace, holder: holder.at, arguments, is_text }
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
    /// That list, where it is OpenAI's `allowed_tools`.
    pub allowed: Option<Pointer<'a>>,
    /// Whether that list has items without a name too.
    pub has_nameless: bool,
    /// Whether the model must call some tool.
    pub requires_call: bool,
}
