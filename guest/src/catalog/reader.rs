//! Reads each tool's fields into occurrences of terms, for `index` to weigh.

use rustc_hash::FxHashMap;

use super::Tool;
use super::schema::{self, Found};
use crate::lexicon::{self, Class, Classes};
use crate::text::{self, Piece, Speller, Term};

/// How many words of a description count as its lead, which says what the tool is for.
const LEAD_WORDS: u32 = 16;

/// Of a longer description or parameter text, only the beginning is indexed.
const LONGEST_TEXT: usize = 16_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Name,
    Toolset,
    Lead,
    Description,
    /// Parameter names and allowed values.
    Labels,
    /// Parameter descriptions.
    Prose,
}

pub const FIELDS: usize = 6;

/// A term's place in the index.
pub type Slot = u32;

#[derive(Clone, Copy)]
pub struct Occurrence {
    pub slot: Slot,
    pub field: Field,
    /// False for a term derived from words: a pair, a compound or a translation.
    pub is_word: bool,
}

/// The terms of one tool.
pub struct Document {
    /// Where its occurrences end in `Reader::occurrences`.
    pub end: usize,
    /// The number of words in each field.
    pub lengths: [u32; FIELDS],
}

#[derive(Default)]
pub struct Reader {
    pub slots: FxHashMap<Term, Slot>,
    pub occurrences: Vec<Occurrence>,
    pub documents: Vec<Document>,
    pub speller: Speller,
    /// Each word seen, by hash, so that it is stemmed once. Stop words have no term.
    pub words: FxHashMap<u64, Option<(Term, Slot)>>,
    lengths: [u32; FIELDS],
}

impl Reader {
    pub fn read(&mut self, tool: &Tool) {
        // Forbidden tools and the bridge keep their place, with no terms, so they cannot sway any score.
        if tool.is_permitted() && !tool.is_bridge() {
            self.add_text(tool.short_name(), Field::Name);
            self.add_text(tool.source(), Field::Toolset);
            self.add_text(&tool.title, Field::Lead);
            self.add_text(tool.own_description(), Field::Lead);
            self.add_text(&tool.description[..tool.preamble], Field::Prose);
            schema::walk(&tool.schema, |found| match found {
                Found::Label(label) => self.add_text(label, Field::Labels),
                Found::Prose(prose) => self.add_text(prose, Field::Prose),
            });
        }
        let lengths = std::mem::take(&mut self.lengths);
        self.documents.push(Document { end: self.occurrences.len(), lengths });
    }

    fn add_text(&mut self, text: &str, mut field: Field) {
        let mut previous = None;
        text::scan(text::ends(text, LONGEST_TEXT).0, |piece| {
            if field == Field::Lead && self.lengths[Field::Lead as usize] >= LEAD_WORDS {
                field = Field::Description;
            }
            let is_title = matches!(field, Field::Name | Field::Toolset);
            match piece {
                // Nearly every server has it in its name, where it says nothing.
                Piece::Word("mcp") if is_title => {}
                Piece::Word(word) if is_title || field == Field::Lead => {
                    let halves = if is_title { lexicon::english_halves(word) } else { None };
                    if let Some(halves) = halves {
                        self.add_derived(text::term(word), field);
                        halves.into_iter().for_each(|half| self.add_prominent(half, field, &mut previous));
                    } else {
                        self.add_prominent(word, field, &mut previous);
                    }
                }
                Piece::Joined(word) if is_title => self.add_derived(text::term(word), field),
                Piece::Word(word) | Piece::Joined(word) => _ = self.add_word(word, field),
                Piece::Unspaced(run) => {
                    text::pairs_or_whole(run, |word| _ = self.add_word(word, field));
                    // Lets an English message find a tool that is described in Chinese or Japanese.
                    lexicon::languages::in_run(run, |meaning| {
                        meaning.english().iter().for_each(|&(term, _)| self.add_derived(term, field));
                    });
                }
            }
        });
    }

    /// Adds a word and its pair with the word before it.
    fn add_prominent(&mut self, word: &str, field: Field, previous: &mut Option<Term>) {
        let Some(term) = self.add_word(word, field) else { return };
        if let Some(before) = previous.replace(term) {
            self.add_derived(text::pair(before, term), field);
        }
    }

    fn add_word(&mut self, word: &str, field: Field) -> Option<Term> {
        let hash = text::hash(word);
        let (term, slot) = (*self.words.entry(hash).or_insert_with(|| {
            if Classes::of(hash).has(Class::Stop) {
                return None;
            }
            self.speller.add(word);
            let term = text::term(word);
            Some((term, slot(&mut self.slots, term)))
        }))?;
        self.lengths[field as usize] += 1;
        self.occurrences.push(Occurrence { slot, field, is_word: true });
        Some(term)
    }

    fn add_derived(&mut self, term: Term, field: Field) {
        self.occurrences.push(Occurrence { slot: slot(&mut self.slots, term), field, is_word: false });
    }
}

fn slot(slots: &mut FxHashMap<Term, Slot>, term: Term) -> Slot {
    let next = slots.len() as Slot;
    *slots.entry(term).or_insert(next)
}
