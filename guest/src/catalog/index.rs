//! The inverted index over the tools' own text, weighted by BM25F.

use rustc_hash::FxHashMap;

use super::schema::{self, Found};
use super::{Tool, ToolId};
use crate::lexicon::{self, Class, Classes};
use crate::rank::Weights;
use crate::text::{self, Piece, Speller, Term};

/// A tool, and what one term is worth to it.
pub type Posting = (u32, f32);

/// How many words of a description count as its lead, which says what the tool is for.
const LEAD_WORDS: usize = 16;

/// Of a longer description or parameter text, only the beginning is indexed.
const LONGEST_TEXT: usize = 16_000;

#[derive(Clone, Copy)]
enum Field {
    Name,
    Toolset,
    Lead,
    Description,
    Labels,
    Prose,
}

const FIELDS: usize = 6;

pub struct Index {
    /// Where each term's postings are.
    slots: FxHashMap<Term, u32>,
    starts: Vec<u32>,
    postings: Vec<Posting>,
    /// Whether a term is part of some tool's name.
    in_name: Vec<bool>,
    pub speller: Speller,
}

impl Index {
    pub fn new(tools: &[Tool], weights: &Weights, warnings: &mut Vec<String>) -> Self {
        let mut reader = Reader::default();
        for tool in tools {
            if let Some(oddity) = schema::oddity(&tool.schema) {
                warnings.push(format!("some providers refuse tool {}: {oddity}", tool.name));
            }
            reader.read(tool);
        }
        reader.speller.sort();
        reader.invert(weights)
    }

    /// Multiplies what the text of `tools` is worth by `factor`.
    pub fn discount(&mut self, tools: impl Iterator<Item = ToolId>, factor: f32) {
        let mut factors = Vec::new();
        for id in tools {
            factors.resize(factors.len().max(id + 1), 1.0);
            factors[id] = factor;
        }
        self.postings
            .iter_mut()
            .for_each(|(id, weight)| *weight *= factors.get(*id as usize).unwrap_or(&1.0));
    }

    pub fn postings(&self, term: Term) -> &[Posting] {
        self.slots.get(&term).map_or(&[], |&slot| {
            &self.postings[self.starts[slot as usize] as usize..self.starts[slot as usize + 1] as usize]
        })
    }

    pub fn is_in_a_name(&self, term: Term) -> bool {
        self.slots.get(&term).is_some_and(|&slot| self.in_name[slot as usize])
    }
}

/// The terms of one tool.
#[derive(Default)]
struct Document {
    /// Where its occurrences end in `Reader::occurrences`.
    end: usize,
    lengths: [u32; FIELDS],
}

#[derive(Default)]
struct Reader {
    slots: FxHashMap<Term, u32>,
    /// Each word seen, by hash, so that it is stemmed once. Stop words have no term.
    words: FxHashMap<u64, Option<(Term, u32)>>,
    /// A slot and a field for each occurrence, as `slot << 3 | field`.
    occurrences: Vec<u32>,
    documents: Vec<Document>,
    lengths: [u32; FIELDS],
    speller: Speller,
}

impl Reader {
    fn read(&mut self, tool: &Tool) {
        // Forbidden tools keep their place, with no terms, so they cannot sway the others' scores.
        if tool.is_permitted() {
            self.add_text(tool.short_name(), Field::Name);
            self.add_text(tool.source(), Field::Toolset);
            self.add_text(&tool.description, Field::Lead);
            schema::walk(&tool.schema, |found| match found {
                Found::Label(label) => self.add_text(label, Field::Labels),
                Found::Prose(prose) => self.add_text(prose, Field::Prose),
            });
        }
        self.documents
            .push(Document { end: self.occurrences.len(), lengths: std::mem::take(&mut self.lengths) });
    }

    fn add_text(&mut self, text: &str, mut field: Field) {
        let mut previous = None;
        text::scan(text::ends(text, LONGEST_TEXT).0, |piece| {
            if matches!(field, Field::Lead) && self.lengths[Field::Lead as usize] as usize >= LEAD_WORDS {
                field = Field::Description;
            }
            match piece {
                // Nearly every server has it in its name, where it says nothing.
                Piece::Word("mcp") if matches!(field, Field::Name | Field::Toolset) => {}
                Piece::Word(word) => {
                    let Some(term) = self.add_word(word, field) else { return };
                    if let (Some(before), Field::Name | Field::Lead) = (previous.replace(term), field) {
                        self.add_term(text::pair(before, term), field);
                    }
                }
                Piece::Unspaced(run) => {
                    text::pairs_or_whole(run, |word| _ = self.add_word(word, field));
                    // Lets an English message find a tool that is described in Chinese or Japanese.
                    lexicon::translate_run(run, |group| {
                        group.iter().for_each(|&(term, _)| self.add_term(term, field))
                    });
                }
            }
        });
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
        self.occurrences.push(slot << 3 | field as u32);
        Some(term)
    }

    fn add_term(&mut self, term: Term, field: Field) {
        self.occurrences.push(slot(&mut self.slots, term) << 3 | field as u32);
    }

    fn invert(self, weights: &Weights) -> Index {
        let Self { slots, occurrences, documents, speller, .. } = self;
        let w = weights;
        let boosts = [w.name, w.toolset, w.lead, w.description, w.labels, w.prose];
        let averages: [f32; FIELDS] = std::array::from_fn(|field| {
            let lengths =
                documents.iter().map(|document| document.lengths[field]).filter(|&length| length > 0);
            lengths.clone().sum::<u32>().max(1) as f32 / lengths.count().max(1) as f32
        });

        let mut in_name = vec![false; slots.len()];
        let mut frequencies = vec![0.0f32; slots.len()];
        // A term that only parameter boilerplate repeats is still rare where it matters.
        let mut spread = vec![0.0f32; slots.len()];
        let mut starts = vec![0u32; slots.len() + 1];
        let mut saturated: Vec<(u32, Posting)> = Vec::with_capacity(occurrences.len());
        let mut start = 0;
        for (tool, document) in documents.iter().enumerate() {
            let worth: [f32; FIELDS] = std::array::from_fn(|field| {
                boosts[field] / (1.0 - w.b + w.b * document.lengths[field].max(1) as f32 / averages[field])
            });
            let own = &occurrences[start..document.end];
            for occurrence in own {
                let (slot, field) = ((occurrence >> 3) as usize, (occurrence & 7) as usize);
                frequencies[slot] += worth[field];
                in_name[slot] |= field == Field::Name as usize;
            }
            for slot in own.iter().map(|occurrence| occurrence >> 3) {
                let frequency = std::mem::take(&mut frequencies[slot as usize]);
                if frequency > 0.0 {
                    spread[slot as usize] += (frequency * w.spread).min(1.0);
                    starts[slot as usize] += 1;
                    saturated.push((slot, (tool as u32, frequency * (w.k1 + 1.0) / (frequency + w.k1))));
                }
            }
            start = document.end;
        }

        let tools = documents.iter().filter(|document| document.lengths != [0; FIELDS]).count() as f32;
        // Scaled by the rarest possible term, so that scores compare across catalogs of any size.
        let idf = |spread: f32| (1.0 + (tools + w.background - spread + 0.5) / (spread + 0.5)).ln();
        let scale = 4.0 / idf(1.0);
        let rarity: Vec<f32> = spread.into_iter().map(|spread| scale * idf(spread.max(1.0))).collect();
        for slot in 1..starts.len() {
            starts[slot] += starts[slot - 1];
        }
        let mut postings = vec![(0, 0.0); saturated.len()];
        for &(slot, (tool, weight)) in saturated.iter().rev() {
            starts[slot as usize] -= 1;
            postings[starts[slot as usize] as usize] = (tool, weight * rarity[slot as usize]);
        }
        Index { slots, starts, postings, in_name, speller }
    }
}

fn slot(slots: &mut FxHashMap<Term, u32>, term: Term) -> u32 {
    let next = slots.len() as u32;
    *slots.entry(term).or_insert(next)
}
