//! A JSON document that is opened only as far as it is read, and written again as it came but for its edits.
//!
//! Only brackets and strings are looked at, so `NaN`, lone surrogates and any depth pass through. Nothing
//! panics on a value of an unexpected type, since a client or a provider may send anything.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Index;
use std::rc::Rc;

/// A value. Null and absent are the same, and a copy shares the text.
#[derive(Clone, Default)]
pub struct Node {
    /// A document, and where in it this value starts and ends. An edited list or object has none.
    text: Option<(Rc<String>, usize, usize)>,
    parts: OnceCell<Rc<Parts>>,
}

#[derive(Clone)]
enum Parts {
    List(Vec<Node>),
    /// Each key is a string. Of a repeated one the last counts.
    Object(Vec<(Node, Node)>),
    Malformed,
}

/// An object, with its keys in the order given.
macro_rules! object {
    ($($key:tt: $value:expr),*) => { $crate::json::Node::parse("{}")$(.with($key, $value))* };
}
pub(crate) use object;

impl Node {
    /// What is not JSON has no members and no items.
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        let end = text.trim_end().len();
        let start = end - text[..end].trim_start_matches('\u{feff}').trim_start().len();
        Self { text: Some((Rc::new(text), start, end)), parts: OnceCell::new() }
    }

    pub fn null() -> &'static Self {
        thread_local!(static NULL: &'static Node = Box::leak(Box::default()));
        NULL.with(|null| *null)
    }

    /// Its text, unless it is null or has been edited.
    pub fn raw(&self) -> &str {
        self.text
            .as_ref()
            .map(|(text, start, end)| &text[*start..*end])
            .filter(|raw| *raw != "null")
            .unwrap_or("")
    }

    pub fn json(&self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        text
    }

    fn write(&self, text: &mut String) {
        match self.parts.get().map(|parts| &**parts) {
            _ if !self.raw().is_empty() => text.push_str(self.raw()),
            Some(Parts::List(items)) => {
                text.push('[');
                for (at, item) in items.iter().enumerate() {
                    text.push_str(if at > 0 { "," } else { "" });
                    item.write(text);
                }
                text.push(']');
            }
            Some(Parts::Object(members)) => {
                text.push('{');
                for (at, (key, value)) in members.iter().enumerate() {
                    text.extend([if at > 0 { "," } else { "" }, key.raw(), ":"]);
                    value.write(text);
                }
                text.push('}');
            }
            _ => text.push_str("null"),
        }
    }

    pub fn is_edited(&self) -> bool {
        self.text.is_none()
    }

    fn parts(&self) -> &Parts {
        match (self.parts.get(), &self.text) {
            (Some(parts), _) => parts,
            (None, Some((text, start, end))) if self.raw().starts_with(['{', '[']) => {
                self.parts.get_or_init(|| Rc::new(open(text, *start, *end).unwrap_or(Parts::Malformed)))
            }
            _ => &Parts::Malformed,
        }
    }

    fn parts_mut(&mut self, fits: bool, empty: Parts) -> &mut Parts {
        if !fits {
            self.parts = Rc::new(empty).into();
        }
        self.text = None;
        Rc::make_mut(self.parts.get_mut().expect("asking whether it fits has opened it"))
    }

    pub fn is_null(&self) -> bool {
        self.raw().is_empty() && self.parts.get().is_none()
    }

    pub fn is_string(&self) -> bool {
        self.raw().starts_with('"')
    }

    pub fn is_true(&self) -> bool {
        self.raw() == "true"
    }

    pub fn is_list(&self) -> bool {
        matches!(self.parts(), Parts::List(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self.parts(), Parts::Object(_))
    }

    /// Whether it is null, or a string or a list with nothing in it.
    pub fn is_blank(&self) -> bool {
        self.is_null() || self.raw() == r#""""# || (self.is_list() && self.items().is_empty())
    }

    /// The string that it is; empty if it is none.
    pub fn str(&self) -> Cow<'_, str> {
        super::string(self.raw()).unwrap_or_default()
    }

    /// That string with its escapes, so that a pair of surrogates may be split between two.
    pub fn escaped(&self) -> &str {
        self.raw().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default()
    }

    pub fn number(&self) -> Option<usize> {
        self.raw().parse().ok()
    }

    pub fn items(&self) -> &[Self] {
        if let Parts::List(items) = self.parts() { items } else { &[] }
    }

    pub fn members(&self) -> impl DoubleEndedIterator<Item = (&str, &Self)> {
        let members = if let Parts::Object(members) = self.parts() { &members[..] } else { &[] };
        members.iter().map(|(key, value)| (key.escaped(), value))
    }

    /// The value under the first of `keys` that is there.
    pub fn either(&self, keys: [&str; 2]) -> &Self {
        &self[self.spelling(keys)]
    }

    /// Which of two spellings of a key it has.
    pub fn spelling<'a>(&self, keys: [&'a str; 2]) -> &'a str {
        keys[usize::from(self[keys[0]].is_null() && !self[keys[1]].is_null())]
    }

    /// Its items, after making it a list if it is none.
    pub fn list(&mut self) -> &mut Vec<Self> {
        match self.parts_mut(self.is_list(), Parts::List(Vec::new())) {
            Parts::List(items) => items,
            _ => unreachable!("it has just been made a list"),
        }
    }

    fn object(&mut self) -> &mut Vec<(Self, Self)> {
        match self.parts_mut(self.is_object(), Parts::Object(Vec::new())) {
            Parts::Object(members) => members,
            _ => unreachable!("it has just been made an object"),
        }
    }

    /// The value under `key`, after making it an object with that key if it is none.
    pub fn entry(&mut self, key: &str) -> &mut Self {
        let members = self.object();
        let at = members.iter().rposition(|(known, _)| known.escaped() == key).unwrap_or_else(|| {
            members.push((key.into(), Self::default()));
            members.len() - 1
        });
        &mut members[at].1
    }

    pub fn set(&mut self, key: &str, value: impl Into<Self>) {
        *self.entry(key) = value.into();
    }

    pub fn with(mut self, key: &str, value: impl Into<Self>) -> Self {
        self.set(key, value);
        self
    }

    pub fn remove(&mut self, key: &str) {
        if self.members().any(|(known, _)| known == key) {
            self.object().retain(|(known, _)| known.escaped() != key);
        }
    }

    /// Sets each key that `other` gives a value.
    pub fn update(&mut self, other: &Self) {
        other.members().filter(|(_, value)| !value.is_null()).for_each(|(key, value)| self.set(key, value));
    }
}

/// The parts of the list or object that stands in `text` from `start` to `end`.
fn open(text: &Rc<String>, start: usize, end: usize) -> Option<Parts> {
    let bytes = &text.as_bytes()[..end];
    let skip_space =
        |at: usize| at + bytes[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
    let value = |from: usize| {
        let to = value_end(bytes, from).filter(|&to| to > from && to < end)?;
        Some((Node { text: Some((text.clone(), from, to)), parts: OnceCell::new() }, skip_space(to)))
    };
    let (is_object, mut at) = (bytes[start] == b'{', skip_space(start + 1));
    let (mut items, mut members) = (Vec::new(), Vec::new());
    while at + 1 < end {
        let (first, mut next) = value(at)?;
        if is_object {
            (first.is_string() && bytes.get(next) == Some(&b':')).then_some(())?;
            let (second, after) = value(skip_space(next + 1))?;
            // A key may be spelt with needless escapes.
            members.push((
                if first.escaped().contains('\\') { Node::from(&*first.str()) } else { first },
                second,
            ));
            next = after;
        } else {
            items.push(first);
        }
        at = match bytes.get(next)? {
            b',' => skip_space(next + 1),
            _ => (next + 1 == end).then_some(next)?,
        };
    }
    let parts = if is_object { Parts::Object(members) } else { Parts::List(items) };
    (bytes.get(at) == Some(if is_object { &b'}' } else { &b']' })).then_some(parts)
}

/// The position just past the value that starts at `at`.
fn value_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0_usize;
    loop {
        match *bytes.get(at)? {
            b'"' => at = super::string_end(bytes, at) - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 0 => depth -= 1,
            b',' | b'}' | b']' | b' ' | b'\n' | b'\r' | b'\t' if depth == 0 => return Some(at),
            _ => {
                at += 1;
                continue;
            }
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

impl Index<&str> for Node {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.members().rfind(|(known, _)| *known == key).map_or_else(|| Self::null(), |(_, value)| value)
    }
}

impl Index<usize> for Node {
    type Output = Self;

    fn index(&self, at: usize) -> &Self {
        self.items().get(at).unwrap_or_else(|| Self::null())
    }
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Self::parse(super::write(text))
    }
}

impl From<usize> for Node {
    fn from(number: usize) -> Self {
        Self::parse(number.to_string())
    }
}

impl From<Vec<Node>> for Node {
    fn from(items: Vec<Node>) -> Self {
        Self { text: None, parts: Rc::new(Parts::List(items)).into() }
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
    fn what_is_not_edited_stays_as_it_came() {
        let mut node = Node::parse(r#" {"z": [1.0, NaN, null], "\u0061":"\u00e9\ud83d", "b":{"c":"\\"}} "#);
        node.entry("b").set("d", 1);
        assert_eq!(node.json(), r#"{"z":[1.0, NaN, null],"a":"\u00e9\ud83d","b":{"c":"\\","d":1}}"#);
        assert_eq!(node["a"].str(), "é\u{fffd}");
    }

    #[test]
    fn what_is_malformed_has_no_parts() {
        for text in
            ["{", "[1 2]", r#"{"a"}"#, r#"{"a":}"#, r#"{"a":"}"#, "[1]]", "{}{}", "[,]", r#"["\"]"#, "{1:2}"]
        {
            assert!(!Node::parse(text).is_list() && !Node::parse(text).is_object(), "{text}");
        }
        assert!(Node::parse("[ ]").is_blank() && Node::parse("{\n}").is_object());
    }

    #[test]
    fn any_depth_is_taken() {
        let deep = "[".repeat(50_000) + &"]".repeat(50_000);
        assert_eq!(Node::parse(&*deep)[0][0].json(), deep[2..deep.len() - 2]);
    }
}
