//! Weighs the words of example phrasings: the shipped ones at build time, a user's when indexing.

use std::collections::BTreeMap;

use bm25::{EmbedderBuilder, TokenEmbedder, Tokenizer};

use crate::text::{self, Segment, Term};

/// High, because a word in ten of a tool's phrasings says much more than a word in one.
const K1: f32 = 2.0;
const B: f32 = 0.5;

/// Rarity is judged as if there were at least this many tools, so that one tool's hints have weight.
const FEWEST_TOOLS: usize = 60;

/// Gives the words of each line, and each word with the one before it. Stop words stay: "did we" and
/// "remind me" tell tools apart.
#[derive(Default)]
struct Phrases;

impl Tokenizer for Phrases {
    fn tokenize(&self, document: &str) -> Vec<String> {
        let mut tokens = Vec::new();
        let mut previous = String::new();
        text::segments(document, |segment| match segment {
            Segment::Stop => previous.clear(),
            Segment::Signal(signal) => tokens.push(signal.to_owned()),
            Segment::Text(chunk) | Segment::Payload(chunk) => text::words(chunk, |word| {
                if !previous.is_empty() {
                    tokens.push(format!("{previous} {word}"));
                }
                tokens.push(word.to_owned());
                word.clone_into(&mut previous);
            }),
        });
        tokens
    }
}

impl TokenEmbedder for Phrases {
    type EmbeddingSpace = Term;

    fn embed(token: &str) -> Term {
        token.split(' ').map(text::term).reduce(text::pair).unwrap_or_default()
    }
}

/// `(term, document, weight)` for every term of `documents`, each a tool's phrasings, one a line.
pub fn weigh(documents: &[String]) -> Vec<(Term, usize, f32)> {
    let corpus: Vec<&str> = documents.iter().map(String::as_str).collect();
    let embedder =
        EmbedderBuilder::<Phrases, _>::with_tokenizer_and_fit_to_corpus(Phrases, &corpus).k1(K1).b(B).build();
    let mut terms: BTreeMap<Term, BTreeMap<usize, f32>> = BTreeMap::new();
    for (document, text) in corpus.iter().enumerate() {
        for token in embedder.embed(text).iter() {
            terms.entry(token.index).or_default().insert(document, token.value);
        }
    }
    let tools = documents.len().max(FEWEST_TOOLS) as f32;
    let mut weighed = Vec::new();
    for (term, uses) in terms {
        let total: f32 = uses.values().sum();
        // A word's worth to a tool is how far the tool's share of its uses exceeds an even share.
        weighed.extend(uses.into_iter().map(|(document, saturated)| {
            (term, document, saturated.sqrt() * (tools * saturated / (total + 0.5)).ln().max(0.0))
        }));
    }
    weighed
}
