//! A part of a request or a response, with the pointer by which an edit names it.

use std::borrow::Cow;

use super::Pointer;
use crate::json::Node;

/// A value of a document that has not been edited, and where it stands.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub at: Pointer<'a>,
    pub node: &'a Node,
    /// Its JSON text; empty if it is absent.
    pub json: &'a str,
}

impl<'a> Placed<'a> {
    pub fn new(at: Pointer<'a>, node: &'a Node) -> Self {
        Self { at, node, json: node.raw() }
    }

    /// The value under `key`, if this is an object.
    pub fn get(self, key: &'a str) -> Self {
        Self::new(self.at.key(key), &self.node[key])
    }

    /// The value under whichever of `keys` is there.
    pub fn either(self, keys: [&'a str; 2]) -> Self {
        self.get(self.node.spelling(keys))
    }

    pub fn is_present(&self) -> bool {
        !self.json.is_empty()
    }

    pub fn is_list(&self) -> bool {
        self.json.starts_with('[')
    }

    pub fn string(self) -> Cow<'a, str> {
        self.node.str()
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.node.items().iter().enumerate().map(move |(at, node)| Self::new(self.at.index(at), node))
    }

    /// The strings of some content: itself, the text of each of its blocks, or an object's values.
    pub fn texts(self) -> Vec<Self> {
        let is_string = |each: &Self| each.node.is_string();
        let text = |block: Self| if is_string(&block) { block } else { block.get("text") };
        let values = self.node.members().map(|(key, node)| Self::new(self.at.key(key), node));
        [self].into_iter().chain(self.items().map(text)).chain(values).filter(is_string).collect()
    }
}
