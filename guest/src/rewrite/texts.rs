//! The few long strings of a request that are read. The skeleton has only a stub of each.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use super::situation::Wants;
use crate::formats::Placed;
use crate::plan::history::anchors::STUB;
use crate::plan::history::message_parts;
use crate::text;

/// More characters than a model's context holds.
pub const WHOLE: usize = 1 << 24;

/// A string that the host must fetch.
#[derive(Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Wanted {
    at: String,
    /// If it has over twice this many characters and one, this many of each end will do, joined by a newline.
    ends: usize,
}

pub struct Texts<'a> {
    given: &'a BTreeMap<String, String>,
    wanted: BTreeMap<String, Wanted>,
    /// Whether one was only a stub, so that this pass will end in asking.
    pub is_lacking: bool,
    /// False where the request is whole, and no skeleton.
    has_stubs: bool,
}

impl<'a> Texts<'a> {
    pub fn new(given: &'a BTreeMap<String, String>, has_stubs: bool) -> Self {
        Self { given, wanted: BTreeMap::new(), is_lacking: false, has_stubs }
    }

    /// At least so many characters at both `ends` of a string, or its stub until the host has given those.
    pub fn read(&mut self, string: Placed<'a>, ends: usize) -> Cow<'a, str> {
        let stub = string.string();
        if !self.has_stubs
            || ends == 0
            || stub.len() < STUB.0 + STUB.1
            || stub.chars().count() != STUB.0 + STUB.1
        {
            return stub;
        }
        let at = string.at.text();
        let key = format!("{ends}{at}");
        let given = self.given.get(&key);
        self.is_lacking |= given.is_none();
        self.wanted.insert(key, Wanted { at, ends });
        given.map_or(stub, |text| text.into())
    }

    /// As `read`, for all the text of some content.
    pub fn join(&mut self, content: Placed<'a>, ends: usize) -> String {
        let joined = if content.json.starts_with('"') {
            self.read(content, ends).into_owned()
        } else {
            content.texts().into_iter().map(|string| self.read(string, ends)).collect::<Vec<_>>().join("\n")
        };
        if ends == 0 { joined } else { shortened(joined, ends) }
    }

    /// As `join`, for a user's message, less the reminders that an agent has put between these `tags`.
    pub fn typed(&mut self, content: Placed<'a>, ends: usize, tags: &[String]) -> String {
        if !message_parts::reminder_tags(tags)
            .any(|tag| memchr::memmem::find(content.json.as_bytes(), tag.as_bytes()).is_some())
        {
            return self.join(content, ends);
        }
        let texts = content
            .texts()
            .into_iter()
            .map(|string| message_parts::without_reminders(&self.read(string, WHOLE), tags).into_owned());
        let texts: Vec<_> = texts.filter(|text| !text.trim().is_empty()).collect();
        shortened(texts.join("\n").trim().to_owned(), text::READ_CHARACTERS)
    }

    /// What to ask the host for, if any string was only a stub.
    pub fn wants(&mut self) -> Option<Wants> {
        self.is_lacking.then(|| Wants { texts: std::mem::take(&mut self.wanted), ..Wants::default() })
    }
}

/// `text` with only so many characters of both `ends`.
pub fn shortened(text: String, ends: usize) -> String {
    match text::ends(&text, ends) {
        (head, tail)
            if !tail.is_empty() && text[head.len()..text.len() - tail.len()].chars().nth(1).is_some() =>
        {
            format!("{head}\n{tail}")
        }
        _ => text,
    }
}
