//! What one tool says of itself, by how prominently it says it. A search reads this for its few candidates.

use super::{Index, Tool};
use crate::json;
use crate::lexicon::{self, Class, Classes};
use crate::text::{self, Piece, Term};

/// How many characters are read of a description, and of the sentence that opens it or explains an action.
const DESCRIPTION: usize = 8_000;
const OPENING: usize = 200;

/// A longer enum lists data, not actions.
const MOST_ACTIONS: usize = 64;

pub struct Outline {
    pub server: Vec<Term>,
    pub description: Vec<Term>,
    /// The tool itself, then each action that it offers under an enum.
    pub faces: Vec<Face>,
}

/// One thing that a tool does.
pub struct Face {
    /// The words of its name, without those that say nothing, such as `api` and `v2`.
    pub name: Vec<Term>,
    pub opening: Vec<Term>,
}

impl Outline {
    pub fn of(index: &Index, tool: &Tool) -> Self {
        let description = text::ends(tool.own_description(), DESCRIPTION).0.trim();
        let read = |text: &str| terms(index, text, false);
        let opening = |text: &str| {
            let sentence =
                ["\n", ". ", "。"].iter().fold(text, |text, end| text.split(end).next().unwrap_or(text));
            read(text::ends(sentence, OPENING).0)
        };
        let mut name = terms(index, tool.short_name(), true);
        name.sort_unstable();
        name.dedup();
        let mut faces = vec![Face {
            name,
            opening: [read(&tool.title), opening(description), read(tool.short_name())].concat(),
        }];
        for (action, about) in actions(&tool.schema) {
            let explains = |line: &&str| line.find(&action).is_some_and(|at| at < 16);
            let line = description.lines().chain(about.lines()).find(explains).unwrap_or_default();
            let mut name = terms(index, &action, true);
            // `queue` with the action `clear` is `clear_queue`, but `get_image` with `convert` gets nothing.
            let is_noun = |term: &&Term| lexicon::roles::Clue::of(**term).verbs == 0 && !name.contains(term);
            let nouns: Vec<Term> = faces[0].name.iter().filter(is_noun).copied().collect();
            name.extend(nouns);
            faces.push(Face { name, opening: [opening(line), faces[0].opening.clone()].concat() });
        }
        Self { server: read(tool.source()), description: read(description), faces }
    }
}

/// The values of the enums that a call must choose from, or that stand first, each with its parameter's text.
fn actions(schema: &str) -> Vec<(String, String)> {
    let strings = |list: Option<&str>| serde_json::from_str::<Vec<String>>(list?).ok();
    let required = strings(json::member(schema, "required")).unwrap_or_default();
    let properties = json::member(schema, "properties").and_then(json::object).unwrap_or_default();
    let mut actions = Vec::new();
    for (place, (name, property)) in properties.iter().enumerate() {
        let values = strings(json::member(property.get(), "enum")).unwrap_or_default();
        if values.len() <= MOST_ACTIONS && (place == 0 || required.iter().any(|key| key == name)) {
            let about =
                json::member(property.get(), "description").and_then(json::string).unwrap_or_default();
            actions.extend(values.into_iter().map(|value| (value, about.to_string())));
        }
    }
    actions
}

/// The terms of `text`, with the English for what it says in Chinese or Japanese.
fn terms(index: &Index, text: &str, is_name: bool) -> Vec<Term> {
    let mut terms = Vec::new();
    let term = |word: &str| index.term(word, text::hash(word));
    text::scan(text, |piece| match piece {
        Piece::Word(word) if is_name => {
            let classes = Classes::of(text::hash(word));
            let is_version = word.trim_start_matches('v').bytes().all(|byte| byte.is_ascii_digit());
            if !(is_version || classes.has(Class::Stop) || classes.has(Class::Filler)) {
                match lexicon::english_halves(word) {
                    Some(halves) => terms.extend(halves.map(term)),
                    None => terms.push(term(word)),
                }
            }
        }
        Piece::Joined(_) if is_name => {}
        Piece::Word(word) | Piece::Joined(word) => terms.push(term(word)),
        Piece::Unspaced(run) => {
            text::pairs_or_whole(run, |word| terms.push(term(word)));
            lexicon::languages::in_run(run, |meaning| {
                terms.extend(meaning.english().iter().map(|each| each.0))
            });
        }
    });
    terms
}
