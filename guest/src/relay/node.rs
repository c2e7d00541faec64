//! JSON that can be edited and written again with its key order, numbers and escapes as they came.
//!
//! Nothing here panics on a value of an unexpected type, since a provider may send anything.

use std::borrow::Cow;
use std::ops::Index;

use serde_json::value::RawValue;

use crate::json;

/// Deeper than any place that a format has. What lies below stays text.
const DEEPEST: usize = 9;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Node {
    /// Null, or absent.
    #[default]
    Null,
    /// The JSON text of any other value.
    Raw(String),
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
}

static NULL: Node = Node::Null;

/// An object, with its keys in the order given.
macro_rules! object {
    ($($key:tt: $value:expr),*) => {
        $crate::relay::node::Node::Object(vec![$(($key.to_owned(), $value.into())),*])
    };
}
pub(crate) use object;

impl Node {
    /// What is not JSON is null.
    pub fn parse(text: &str) -> Self {
        serde_json::from_str::<&RawValue>(text).map_or(Self::Null, |raw| Self::read(raw.get(), DEEPEST))
    }

    fn read(text: &str, depth: usize) -> Self {
        let opened = match text.as_bytes().first() {
            Some(b'n') => Some(Self::Null),
            Some(b'{') if depth > 0 => json::object(text).map(|members| {
                let member =
                    |(key, raw): (Cow<str>, &RawValue)| (key.into(), Self::read(raw.get(), depth - 1));
                Self::Object(members.into_iter().map(member).collect())
            }),
            Some(b'[') if depth > 0 => json::array(text)
                .map(|items| Self::List(items.into_iter().map(|item| Self::read(item, depth - 1)).collect())),
            _ => None,
        };
        opened.unwrap_or_else(|| Self::Raw(json::compact(text).into_owned()))
    }

    pub fn json(&self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        text
    }

    pub fn raw(&self) -> Box<RawValue> {
        RawValue::from_string(self.json()).unwrap_or_default()
    }

    fn write(&self, text: &mut String) {
        match self {
            Self::Null => text.push_str("null"),
            Self::Raw(raw) => text.push_str(raw),
            Self::List(items) => {
                text.push('[');
                for (at, item) in items.iter().enumerate() {
                    text.push_str(if at > 0 { "," } else { "" });
                    item.write(text);
                }
                text.push(']');
            }
            Self::Object(members) => {
                text.push('{');
                for (at, (key, value)) in members.iter().enumerate() {
                    text.extend([if at > 0 { "," } else { "" }, &json::write(key), ":"]);
                    value.write(text);
                }
                text.push('}');
            }
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Self::Raw(raw) if raw.starts_with('"'))
    }

    /// Whether it is null, or a string or a list with nothing in it.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Raw(raw) => raw == r#""""#,
            Self::List(items) => items.is_empty(),
            Self::Object(_) => false,
        }
    }

    /// The string that it is; empty if it is none.
    pub fn str(&self) -> Cow<'_, str> {
        if let Self::Raw(raw) = self { json::string(raw).unwrap_or_default() } else { "".into() }
    }

    pub fn number(&self) -> Option<usize> {
        if let Self::Raw(raw) = self { raw.parse().ok() } else { None }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn items_mut(&mut self) -> &mut [Self] {
        if let Self::List(items) = self { items } else { &mut [] }
    }

    pub fn members(&self) -> &[(String, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    /// The value at the end of `path`, in which `0` is a list's first item.
    pub fn dig(&self, path: &[&str]) -> &Self {
        path.iter().fold(self, |node, &step| if step == "0" { &node[0] } else { &node[step] })
    }

    /// As `dig`, making whatever is missing on the way.
    pub fn reach(&mut self, path: &[&str]) -> &mut Self {
        path.iter().fold(self, |node, &step| {
            if step != "0" {
                return node.entry(step);
            }
            let items = node.list();
            items.resize(items.len().max(1), Self::Null);
            &mut items[0]
        })
    }

    /// Its items, after making it a list if it is none.
    pub fn list(&mut self) -> &mut Vec<Self> {
        match self {
            Self::List(items) => items,
            _ => {
                *self = Self::List(Vec::new());
                self.list()
            }
        }
    }

    /// The value under `key`, after making it an object with that key if it is none.
    pub fn entry(&mut self, key: &str) -> &mut Self {
        match self {
            Self::Object(members) => {
                let at = members.iter().position(|(known, _)| known == key).unwrap_or_else(|| {
                    members.push((key.to_owned(), Self::Null));
                    members.len() - 1
                });
                &mut members[at].1
            }
            _ => {
                *self = Self::Object(Vec::new());
                self.entry(key)
            }
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        (!self[key].is_null()).then(|| self.entry(key))
    }

    pub fn set(&mut self, key: &str, value: impl Into<Self>) {
        *self.entry(key) = value.into();
    }

    pub fn with(mut self, key: &str, value: impl Into<Self>) -> Self {
        self.set(key, value);
        self
    }

    pub fn remove(&mut self, key: &str) {
        if let Self::Object(members) = self {
            members.retain(|(known, _)| known != key);
        }
    }

    /// Sets each key that `other` gives a value.
    pub fn update(&mut self, other: &Self) {
        let given = other.members().iter().filter(|(_, value)| !value.is_null());
        given.for_each(|(key, value)| self.set(key, value));
    }

    /// Extends a string or a list. Strings are joined unread, so that a pair of surrogates may be split.
    pub fn append(&mut self, more: &Self) {
        match (&mut *self, more) {
            (Self::Raw(raw), Self::Raw(added)) if raw.starts_with('"') && added.starts_with('"') => {
                raw.pop();
                raw.push_str(&added[1..]);
            }
            (Self::List(items), Self::List(added)) => items.extend_from_slice(added),
            (_, Self::Null) => {}
            _ => *self = more.clone(),
        }
    }
}

impl Index<&str> for Node {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.members().iter().find(|(known, _)| known == key).map_or(&NULL, |(_, value)| value)
    }
}

impl Index<usize> for Node {
    type Output = Self;

    fn index(&self, at: usize) -> &Self {
        self.items().get(at).unwrap_or(&NULL)
    }
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Self::Raw(json::write(text))
    }
}

impl From<usize> for Node {
    fn from(number: usize) -> Self {
        Self::Raw(number.to_string())
    }
}

impl From<Vec<Node>> for Node {
    fn from(items: Vec<Node>) -> Self {
        Self::List(items)
    }
}

impl From<&Node> for Node {
    fn from(node: &Node) -> Self {
        node.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_numbers_and_escapes_survive() {
        let text = r#"{"z":[1.0,123456789012345678901234567890,null],"a":"\u00e9\ud83d"}"#;
        assert_eq!(Node::parse(text).json(), text);
    }

    #[test]
    fn a_character_may_be_split_between_two_strings() {
        let mut text = Node::parse(r#""\ud83d""#);
        text.append(&Node::parse(r#""\ude00""#));
        assert_eq!(text.str(), "😀");
    }

    #[test]
    fn any_depth_is_taken() {
        let deep = "[".repeat(50_000) + &"]".repeat(50_000);
        assert_eq!(Node::parse(&deep).json(), deep);
    }
}
