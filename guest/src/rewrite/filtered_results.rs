//! Takes forbidden tools out of the answers of a framework's own tool search, which knows of no exclusion.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::texts::{Texts, WHOLE};
use crate::formats::{Patch, Placed, Wrapping};
use crate::json::{self, ordered};

/// Tools are listed this near the top. Anything deeper is a part of a schema.
const DEEPEST: usize = 4;

/// One answer, and the tools that it mentions.
pub struct Answer<'a> {
    at: Placed<'a>,
    text: String,
    /// The JSON that opens it, which the framework may have added to, and the tool that it describes.
    whole: (Range<usize>, Option<String>),
    lists: Vec<Vec<Mention>>,
}

/// An item of a list or a member of an object.
struct Mention {
    span: Range<usize>,
    name: Option<String>,
    /// Whether it is a whole schema under its name, which is how a tool that was asked for is given.
    is_asked_for: bool,
}

impl<'a> Answer<'a> {
    pub fn read(content: Placed<'a>, texts: &mut Texts<'a>) -> Option<Self> {
        let at = *content.texts().first()?;
        let text = texts.read(at, WHOLE).into_owned();
        let value = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(&text)).ok()?.get();
        let mut lists = Vec::new();
        mentions(&text, value, 0, &mut lists);
        Some(Self { at, whole: (span(&text, value), name_of(value)), lists, text })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.lists.iter().flatten().flat_map(|mention| &mention.name).chain(&self.whole.1)
    }

    pub fn filter(&self, refusals: &BTreeMap<String, Option<String>>, patch: &mut Patch) {
        let refusal = |name: &Option<String>| refusals.get(name.as_ref()?)?.as_ref();
        let (mut cuts, mut before, mut after) = (Vec::new(), String::new(), String::new());
        if let Some(message) = refusal(&self.whole.1) {
            before = ordered!("error": message).get().to_owned();
            cuts.push(0..self.whole.0.end);
        }
        for list in &self.lists {
            let first_kept = list.iter().position(|mention| refusal(&mention.name).is_none());
            for (at, mention) in
                list.iter().enumerate().filter(|(_, mention)| refusal(&mention.name).is_some())
            {
                if let Some(message) = refusal(&mention.name).filter(|_| mention.is_asked_for) {
                    after.extend(["\n", message]);
                }
                // Each takes one comma with it.
                cuts.push(match list.get(at + 1) {
                    _ if first_kept.is_some_and(|first| first < at) => {
                        list[at - 1].span.end..mention.span.end
                    }
                    Some(next) => mention.span.start..next.span.start,
                    None => mention.span.clone(),
                });
            }
        }
        if cuts.is_empty() {
            return;
        }
        cuts.sort_by_key(|cut| cut.start);
        let (mut keep, mut from) = (Vec::new(), 0);
        let characters = |bytes: usize| self.text[..bytes].chars().count();
        for cut in cuts.into_iter().chain(std::iter::once(self.text.len()..self.text.len())) {
            keep.extend((cut.start > from).then(|| [characters(from), characters(cut.start)]));
            from = from.max(cut.end);
        }
        patch.wrap(self.at.at, Wrapping { keep: Some(keep), before, after, ..Wrapping::default() });
    }
}

fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn name_of(value: &str) -> Option<String> {
    json::string(json::member(value, "name").unwrap_or(value)).map(Into::into)
}

/// Collects the lists within `value`, and the objects that have tools under their names.
fn mentions(text: &str, value: &str, depth: usize, lists: &mut Vec<Vec<Mention>>) {
    let mut list = Vec::new();
    let mut within = |part: &str, name: Option<String>, start: usize, is_asked_for: bool| {
        if name.is_none() && depth < DEEPEST {
            mentions(text, part, depth + 1, lists);
        }
        list.push(Mention { span: start..span(text, part).end, name, is_asked_for });
    };
    for item in json::array(value).unwrap_or_default() {
        within(item, name_of(item), span(text, item).start, false);
    }
    let members = json::object(value).filter(|members| !members.contains_key("name")).unwrap_or_default();
    let mut end = span(text, value).start;
    for (key, member) in &members {
        let has = |part| json::member(member.get(), part).is_some();
        let name = (has("description") || has("parameters")).then(|| key.to_string());
        within(member.get(), name, end + text[end..].find('"').unwrap_or(0), has("parameters"));
        end = span(text, member.get()).end;
    }
    lists.push(list);
}
