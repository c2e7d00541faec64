//! Turns a message's words into weighted terms: the words, their pairs, and what they are expanded to.

use rustc_hash::FxHashMap;

use super::message::{Kind, Message, Token};
use super::scores::Part;
use crate::catalog::{Catalog, Found};
use crate::lexicon::{self, Class, Classes, Target};
use crate::settings::Mode;
use crate::text::{self, Speller, Term};

/// A message with more unknown words than this is not misspelt: it is code, names or another language.
const MOST_CORRECTIONS: usize = 6;

/// The most weight that an implied word reaches, however many words imply it.
const MOST_AGREEMENT: f32 = 1.5;

/// A word that the user's own alias adds, against a word that was typed.
const USER_ALIAS: f32 = 0.8;

pub struct QueryTerm<'a> {
    pub term: Term,
    /// Empty for a pair of words.
    pub word: &'a str,
    /// Where it is in the tools' own text.
    pub found: Found<'a>,
    /// Its weight against the tools' own text.
    pub text: f32,
    /// Its weight against the phrasings.
    pub phrasing: f32,
    /// `Text` for what was typed, else the kind of expansion.
    pub origin: Part,
    /// Whether a match says something about a tool, unlike a match on "get".
    pub telling: bool,
}

/// The distinct terms of `message`.
pub fn terms<'a>(catalog: &'a Catalog, message: &'a Message) -> Vec<QueryTerm<'a>> {
    let room = message.tokens.len() * 3;
    let mut query = Query {
        catalog,
        message,
        terms: Vec::with_capacity(room),
        places: FxHashMap::with_capacity_and_hasher(room, Default::default()),
        emphasis: 1.0,
        corrections: 0,
    };
    query.add_typed();
    query.add_expansions();
    query.terms
}

struct Query<'a> {
    catalog: &'a Catalog,
    message: &'a Message,
    terms: Vec<QueryTerm<'a>>,
    /// Where each term is in `terms`.
    places: FxHashMap<Term, usize>,
    /// How much the token being read counts.
    emphasis: f32,
    corrections: usize,
}

impl<'a> Query<'a> {
    fn turn_to(&mut self, token: &Token) {
        self.emphasis = if token.is_payload { self.catalog.model.payload } else { 1.0 };
    }

    /// Adds a term, or strengthens it if it is there already.
    fn push(
        &mut self,
        (term, word): (Term, &'a str),
        [text, phrasing]: [f32; 2],
        origin: Part,
        telling: bool,
    ) {
        let (text, phrasing) = (text * self.emphasis, phrasing * self.emphasis);
        let found = if text > 0.0 { self.catalog.index.find(term) } else { Found::default() };
        // A typed word that matches nothing still tells that the message is about something else.
        if found.text.is_empty() && phrasing == 0.0 && !(telling && origin == Part::Text) {
            return;
        }
        let place = *self.places.entry(term).or_insert(self.terms.len());
        let Some(known) = self.terms.get_mut(place) else {
            let telling =
                telling && (origin == Part::Text || !Classes::of(text::hash(word)).has(Class::Generic));
            return self.terms.push(QueryTerm { term, word, found, text, phrasing, origin, telling });
        };
        if origin == Part::Text {
            known.found = if text > 0.0 { found } else { known.found };
            known.text = known.text.max(text);
            known.phrasing = known.phrasing.max(phrasing);
        } else if known.text > 0.0 {
            // "Rain" and "umbrella" together point to the weather more surely than either.
            let room = (1.0 - known.text / MOST_AGREEMENT).max(0.0);
            let gain = self.catalog.model.agreement * room * known.text.min(text);
            known.text = known.text.max(text) + gain;
        }
    }

    fn add_typed(&mut self) {
        let (message, w) = (self.message, &self.catalog.model);
        let (mut previous, mut previous_content): (Option<&Token>, Option<&Token>) = (None, None);
        for token in &message.tokens {
            if token.kind == Kind::Run || token.classes.has(Class::ForeignStop) {
                continue;
            }
            self.turn_to(token);
            let word = message.word(token);
            let is_filler = token.classes.has(Class::Stop)
                || (word.len() < 3 && word.as_bytes().iter().all(u8::is_ascii_digit));
            let (weights, telling) = match token.classes.has(Class::Generic) {
                _ if is_filler => ([0.0, w.phrasing_stop], false),
                true => ([w.generic; 2], false),
                false => ([1.0; 2], true),
            };
            self.push((token.term, word), weights, Part::Text, telling);
            if token.kind == Kind::Signal {
                continue;
            }
            // Tools' text is paired without its stop words, and phrasings with them.
            let neighbours =
                [previous_content.filter(|_| !is_filler).map(|t| (t, w.pair)), previous.map(|t| (t, 0.0))];
            for (before, text) in
                neighbours.into_iter().flatten().filter(|(t, _)| t.sentence == token.sentence)
            {
                self.push(
                    (text::pair(before.term, token.term), ""),
                    [text, w.phrasing_pair],
                    Part::Text,
                    false,
                );
            }
            previous = Some(token);
            previous_content = if is_filler { previous_content } else { previous };
        }
    }

    fn add_expansions(&mut self) {
        let message = self.message;
        let mut previous: Option<&Token> = None;
        for token in &message.tokens {
            self.turn_to(token);
            let word = message.word(token);
            token.meanings.iter().for_each(|meaning| self.translate(meaning.english()));
            if token.kind == Kind::Run {
                // A user's alias may be a single character, which no pair would match.
                text::grams(word, 1).for_each(|character| self.expand(text::hash(character), 1.0));
                continue;
            }
            if let Some(before) = previous.replace(token) {
                self.expand(text::pair(before.term, token.term), 1.0);
                self.join(before, token);
            }
            if token.classes.has(Class::Stop) || token.classes.has(Class::ForeignStop) {
                continue;
            }
            self.expand(token.term, if token.kind == Kind::Signal { self.catalog.model.signal } else { 1.0 });
            if token.kind == Kind::Word {
                self.add_siblings(token.term, 1.0);
                if token.meanings.is_empty() && !token.classes.is_listed() {
                    self.part(word, token.is_known);
                }
                if token.meanings.is_empty() && !token.is_known {
                    self.correct(word);
                }
            }
        }
    }

    /// Adds two words as one, if a tool writes them so: `worklog` for "work logs".
    fn join(&mut self, first: &Token, second: &Token) {
        let solid = &self.message.letters[first.span.start..second.span.end];
        if first.kind == Kind::Word
            && second.kind == Kind::Word
            && first.span.len().min(second.span.len()) > 1
            && !first.classes.has(Class::Stop)
            && let Some(term) = [Some(solid), solid.strip_suffix('s')]
                .into_iter()
                .flatten()
                .find_map(|solid| self.catalog.index.written(text::hash(solid)))
        {
            self.push((term, solid), [1.0; 2], Part::Alias, true);
        }
    }

    /// Adds what the user's aliases and the built-in ones give for `trigger`.
    fn expand(&mut self, trigger: Term, weight: f32) {
        let catalog = self.catalog;
        for (term, word) in catalog.hints.aliases.get(&trigger).into_iter().flatten() {
            self.push((*term, word), [weight * USER_ALIAS; 2], Part::Alias, true);
        }
        for &target in lexicon::aliases(trigger).flatten() {
            self.push(target, [weight * catalog.model.alias, 0.0], Part::Alias, true);
        }
    }

    /// Adds the words that the built-in aliases list beside `term`.
    fn add_siblings(&mut self, term: Term, weight: f32) {
        let (groups, w) = (lexicon::siblings(term), &self.catalog.model);
        let text = weight * w.sibling / (groups.len() as f32).sqrt();
        groups.flatten().for_each(|&target| self.push(target, [text, 0.0], Part::Alias, false));
    }

    /// Adds a word as if it had been typed, at a lower weight.
    fn substitute(&mut self, (term, word): (Term, &'a str), weight: f32, origin: Part) {
        self.push((term, word), [weight; 2], origin, true);
        self.expand(term, weight);
        self.add_siblings(term, weight);
    }

    fn translate(&mut self, group: &'static [Target]) {
        let w = &self.catalog.model;
        for &(term, word) in group {
            match Classes::of(text::hash(word)) {
                classes if classes.has(Class::Stop) => {
                    self.push((term, ""), [0.0, w.phrasing_stop], Part::Translation, false)
                }
                classes if classes.has(Class::Generic) => {
                    self.substitute((term, word), w.translation * w.generic, Part::Translation)
                }
                _ => self.substitute((term, word), w.translation, Part::Translation),
            }
        }
    }

    /// Adds one word as two, if a tool writes them so: `pull_request` for "pullrequest". The halves of an
    /// unknown word need not be neighbours there.
    fn part(&mut self, word: &'a str, is_known: bool) {
        let (index, w) = (&self.catalog.index, &self.catalog.model);
        let written = |half: &str, hash| {
            index.written(hash).or_else(|| index.written(text::hash(half.strip_suffix('s')?)))
        };
        let cuts = if word.is_ascii() { 2..word.len().saturating_sub(1) } else { 0..0 };
        for ((first, second), hash) in
            cuts.map(|at| word.split_at(at)).zip(text::opening_hashes(word).skip(1))
        {
            let Some(one) = written(first, hash) else { continue };
            let Some(two) = written(second, text::hash(second)) else { continue };
            let pair = text::pair(one, two);
            let is_compound = !is_known && word.len() > 6 && first.len().min(second.len()) > 2;
            if is_compound || !index.find(pair).text.is_empty() {
                self.push((one, first), [w.fuzzy; 2], Part::Alias, true);
                self.push((two, second), [w.fuzzy; 2], Part::Alias, true);
                return self.push((pair, ""), [w.pair, w.phrasing_pair], Part::Alias, false);
            }
        }
    }

    /// Adds the words that an unknown one may be a slip for.
    fn correct(&mut self, word: &'a str) {
        let catalog = self.catalog;
        if catalog.settings.mode == Mode::Keyword
            || !Speller::accepts(word)
            || self.corrections == MOST_CORRECTIONS
        {
            return;
        }
        self.corrections += 1;
        let mut near: Vec<(usize, &str)> = Vec::new();
        for speller in [&catalog.index.speller, &lexicon::SPELLER] {
            speller.near(word, |candidate, distance| near.push((distance, candidate)));
        }
        near.sort_unstable();
        near.dedup();
        let nearest = near.chunk_by(|a, b| a.0 == b.0).next().unwrap_or_default();
        // Doubt between several corrections is shared among them.
        let weight = catalog.model.fuzzy / (nearest.len() as f32).sqrt();
        for &(_, candidate) in nearest.iter().take(4) {
            self.substitute((text::term(candidate), candidate), weight, Part::Fuzzy);
        }
    }
}
