//! The inverted index over the tools' own text, weighted by BM25F.

use rustc_hash::FxHashMap;

use super::reader::{FIELDS, Field, Occurrence, Reader, Slot};
use super::{Tool, ToolId};
use crate::settings::Model;
use crate::text::{self, Speller, Term};

/// What the rarest possible term is worth, so that scores compare across catalogs of any size.
const RAREST: f32 = 10.0;

/// BM25's length normalisation, from 0 to 1.
const B: f32 = 0.5;

/// Imagined tools added to the catalog when judging rarity, which steadies small catalogs.
const BACKGROUND: f32 = 14.0;

/// A tool, and what one term is worth to it.
pub type Posting = (u32, f32);

/// The postings of every slot, end to end.
struct Lists {
    starts: Vec<u32>,
    postings: Vec<Posting>,
}

impl Lists {
    fn new(slots: usize, entries: &[(Slot, Posting)]) -> Self {
        let mut starts = vec![0u32; slots + 1];
        entries.iter().for_each(|&(slot, _)| starts[slot as usize] += 1);
        for slot in 1..starts.len() {
            starts[slot] += starts[slot - 1];
        }
        let mut postings = vec![(0, 0.0); entries.len()];
        for &(slot, posting) in entries.iter().rev() {
            starts[slot as usize] -= 1;
            postings[starts[slot as usize] as usize] = posting;
        }
        Self { starts, postings }
    }

    fn get(&self, slot: Slot) -> &[Posting] {
        &self.postings[self.starts[slot as usize] as usize..self.starts[slot as usize + 1] as usize]
    }
}

pub struct Index {
    slots: FxHashMap<Term, Slot>,
    /// The term of each of the tools' words, by its hash. Looking one up is far quicker than stemming.
    stems: FxHashMap<u64, Term>,
    text: Lists,
    names: Lists,
    pub speller: Speller,
}

/// Where a term occurs.
#[derive(Clone, Copy, Default)]
pub struct Found<'a> {
    /// Its worth to each tool whose text has it.
    pub text: &'a [Posting],
    /// The share that it makes up of each name that has it, rare words counting for more.
    pub names: &'a [Posting],
}

impl Index {
    pub fn new(tools: &[Tool], w: &Model) -> Self {
        let mut reader = Reader::default();
        tools.iter().for_each(|tool| reader.read(tool));
        let Reader { slots, occurrences, documents, mut speller, words, .. } = reader;
        let stems = words.into_iter().filter_map(|(hash, known)| Some((hash, known?.0))).collect();
        speller.sort();
        let own = |id: ToolId| -> &[Occurrence] {
            &occurrences[id.checked_sub(1).map_or(0, |before| documents[before].end)..documents[id].end]
        };

        let boosts = [w.field_name, w.field_toolset, 1.0, w.field_detail, w.field_detail, w.field_detail];
        let averages: [f32; FIELDS] = std::array::from_fn(|field| {
            let lengths =
                documents.iter().map(|document| document.lengths[field]).filter(|&length| length > 0);
            lengths.clone().sum::<u32>().max(1) as f32 / lengths.count().max(1) as f32
        });
        let mut frequencies = vec![0.0f32; slots.len()];
        let mut spread = vec![0.0f32; slots.len()];
        let mut text: Vec<(Slot, Posting)> = Vec::with_capacity(occurrences.len());
        for (id, document) in documents.iter().enumerate() {
            let worth: [f32; FIELDS] = std::array::from_fn(|field| {
                boosts[field] / (1.0 - B + B * document.lengths[field].max(1) as f32 / averages[field])
            });
            own(id).iter().for_each(|found| frequencies[found.slot as usize] += worth[found.field as usize]);
            for &Occurrence { slot, .. } in own(id) {
                let frequency = std::mem::take(&mut frequencies[slot as usize]);
                if frequency > 0.0 {
                    spread[slot as usize] += 1.0;
                    text.push((slot, (id as u32, frequency / (frequency + w.saturation))));
                }
            }
        }

        let count = tools.iter().filter(|tool| tool.is_permitted()).count() as f32 + BACKGROUND;
        let idf = |spread: f32| (1.0 + (count - spread + 0.5) / (spread + 0.5)).ln();
        let scale = RAREST / idf(1.0);
        let rarity = |spread: f32| if spread <= 1.0 { RAREST } else { scale * idf(spread) };
        let rarities: Vec<f32> = spread.into_iter().map(rarity).collect();
        text.iter_mut().for_each(|(slot, (_, weight))| *weight *= rarities[*slot as usize]);

        let mut names = Vec::new();
        for id in 0..tools.len() {
            let words =
                own(id).iter().take_while(|found| found.field == Field::Name).filter(|found| found.is_word);
            let total: f32 = words.clone().map(|found| rarities[found.slot as usize]).sum();
            names.extend(words.map(|found| (found.slot, (id as u32, rarities[found.slot as usize] / total))));
        }
        Self {
            text: Lists::new(slots.len(), &text),
            names: Lists::new(slots.len(), &names),
            slots,
            stems,
            speller,
        }
    }

    /// The term of `word`, which has this `hash`.
    pub fn term(&self, word: &str, hash: u64) -> Term {
        self.stems.get(&hash).copied().unwrap_or_else(|| text::term(word))
    }

    /// The term of the word with this `hash`, if a tool has that very word.
    pub fn written(&self, hash: u64) -> Option<Term> {
        self.stems.get(&hash).copied()
    }

    pub fn find(&self, term: Term) -> Found<'_> {
        let found = |&slot: &Slot| Found { text: self.text.get(slot), names: self.names.get(slot) };
        self.slots.get(&term).map(found).unwrap_or_default()
    }
}
