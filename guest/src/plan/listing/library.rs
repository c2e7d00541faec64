//! A library of skills: which keep their descriptions in the index, and which a message or a search calls for.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::json;

use crate::catalog::{Catalog, card};
use crate::lexicon::{self, Classes};
use crate::plan::texts::skill_index::{Entry, SkillIndex};
use crate::{json, rank, text};

/// The longest description that the skills' specification allows.
const LONGEST_DESCRIPTION: usize = 1_024;

/// How many libraries stay indexed.
const KEPT: usize = 4;

thread_local!(static INDEXED: RefCell<Vec<(u64, Rc<Catalog>)>> = const { RefCell::new(Vec::new()) });

/// What a host knows of a skill beyond its entry in the index.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SkillDetails {
    pub name: String,
    /// Uncut.
    pub description: String,
    /// Its tags and headings.
    pub keywords: String,
    pub is_used: bool,
    pub is_new: bool,
}

pub struct Library {
    pub index: SkillIndex,
    details: FxHashMap<String, SkillDetails>,
}

/// What a skill is remembered by.
pub fn key(entry: &Entry) -> u32 {
    json::digest(entry.name.as_bytes()) as u32
}

impl Library {
    pub fn new(index: SkillIndex, details: Vec<SkillDetails>) -> Self {
        Self { index, details: details.into_iter().map(|each| (each.name.clone(), each)).collect() }
    }

    fn description<'a>(&'a self, entry: &'a Entry) -> &'a str {
        self.details
            .get(&entry.name)
            .map(|known| &*known.description)
            .filter(|whole| !whole.is_empty())
            .unwrap_or(&entry.description)
    }

    /// The skills whose descriptions fit `budget` tokens beside all the names. No message plays a part, so
    /// every conversation gets the same.
    pub fn described(&self, budget: usize) -> Vec<u32> {
        let mut entries: Vec<&Entry> = self.index.entries.iter().collect();
        let standing = |entry: &Entry| {
            self.details.get(&entry.name).map_or((true, true), |known| (!known.is_used, !known.is_new))
        };
        entries.sort_by_cached_key(|entry| (standing(entry), telling_words(entry), entry.spare_bytes()));
        let names = self.index.span.len() - entries.iter().map(|entry| entry.spare_bytes()).sum::<usize>();
        let mut room = (budget * 4).saturating_sub(names);
        entries.retain(|entry| room.checked_sub(entry.spare_bytes()).map(|left| room = left).is_some());
        let mut keys: Vec<_> = entries.into_iter().map(key).collect();
        keys.sort_unstable();
        keys
    }

    /// The skills that `text` may need, each with that chance, the likeliest first.
    pub fn rank(&self, text: &str) -> Vec<(&Entry, f32)> {
        let Some(catalog) = self.catalog() else { return Vec::new() };
        let entry = |name: &str| self.index.entries.iter().find(|entry| entry.name == name);
        let mut ranked = Vec::new();
        catalog.names.mentioned(text, |id| ranked.push((id, 1.0)));
        ranked.dedup();
        let scored =
            rank::skills::rank(&catalog, text).into_iter().filter(|each| !ranked.contains(&(each.id, 1.0)));
        ranked.extend(scored.map(|each| (each.id, each.chance)).collect::<Vec<_>>());
        ranked
            .into_iter()
            .filter_map(|(id, chance)| Some((entry(&catalog.tools[id].name)?, chance)))
            .collect()
    }

    /// A skill's line in a hint. Its text is untrusted, so it is quoted.
    pub fn line(&self, entry: &Entry) -> String {
        let description: String = self.description(entry).chars().take(LONGEST_DESCRIPTION).collect();
        format!(
            "- {}: {}",
            card::escaped(&entry.name.replace(char::is_control, " ")),
            card::escaped(&json::write(&description))
        )
    }

    /// What a skill is ranked by.
    fn texts<'a>(&'a self, entry: &'a Entry) -> [&'a str; 2] {
        [self.description(entry), self.details.get(&entry.name).map_or("", |known| &known.keywords)]
    }

    fn catalog(&self) -> Option<Rc<Catalog>> {
        let parts =
            self.index.entries.iter().flat_map(|entry| self.texts(entry).into_iter().chain([&*entry.name]));
        let digest = parts.fold(0, |digest, part| json::chain(digest, part.as_bytes()));
        INDEXED.with_borrow_mut(|indexed| {
            if indexed.iter().all(|(known, _)| *known != digest) {
                let skill = |entry: &Entry| json!({"name": entry.name, "description": self.texts(entry).join(" "), "toolset": ""});
                let skills: Vec<_> = self.index.entries.iter().map(skill).collect();
                indexed.truncate(KEPT - 1);
                indexed.insert(0, (digest, Rc::new(Catalog::new(&json::write(&skills), "").ok()?)));
            }
            indexed.iter().find(|(known, _)| *known == digest).map(|(_, catalog)| catalog.clone())
        })
    }
}

/// How many words of a skill's name are everyday words that its description uses too. With none, it says little.
fn telling_words(entry: &Entry) -> usize {
    let (mut described, mut count) = (Vec::new(), 0);
    text::words(&entry.description, |word| described.push(text::term(word)));
    text::words(&entry.name, |word| {
        let term = text::term(word);
        let is_everyday = lexicon::phrasings(term).len() > 0 || Classes::of(text::hash(word)).is_listed();
        count += usize::from(is_everyday && described.contains(&term));
    });
    count
}
