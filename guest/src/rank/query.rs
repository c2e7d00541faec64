//! Turns a message's words into weighted terms: the words, their pairs, and what they are expanded to.

use rustc_hash::FxHashMap;

use super::message::{Kind, Message, Token};
use super::sheet::Part;
use crate::catalog::Catalog;
use crate::lexicon::{self, Class, Classes, Target};
use crate::settings::Mode;
use crate::text::{self, Speller, Term};

/// A message with more unknown words than this is not misspelt: it is code, names or another language.
const MOST_CORRECTIONS: usize = 6;

/// Later requests in a message are ranked together with this one.
const LAST_CLAUSE: u8 = 7;

/// In a message of this many words, the first ones have their full lead over the last.
const LONG_MESSAGE: usize = 40;

/// The most weight that an implied word reaches, however many words imply it.
const MOST_AGREEMENT: f32 = 1.5;

/// A word that the user's own alias adds, against a word that was typed.
const USER_ALIAS: f32 = 0.8;

pub struct QueryTerm<'a> {
    pub term: Term,
    /// Empty for a pair of words.
    pub word: &'a str,
    /// Its weight against the tools' own text.
    pub text: f32,
    /// Its weight against the phrasings.
    pub phrasing: f32,
    /// `Text` for what was typed, else the kind of expansion.
    pub origin: Part,
    /// Whether a match says something about a tool, unlike a match on "get".
    pub telling: bool,
    /// Which of the message's requests it belongs to.
    pub clause: u8,
}

/// The distinct terms of `message`, in order of clause.
pub fn terms<'a>(catalog: &'a Catalog, message: &'a Message) -> Vec<QueryTerm<'a>> {
    let room = message.tokens.len() * 4;
    let mut query = Query {
        catalog,
        message,
        terms: Vec::with_capacity(room),
        places: FxHashMap::with_capacity_and_hasher(room, Default::default()),
        emphasis: 1.0,
        corrections: 0,
    };
    let clauses = clauses(message);
    // One word that happens to be Italian for "the" does not make a message foreign.
    let foreign_words = message.tokens.iter().filter(|token| token.classes.has(Class::ForeignStop)).count();
    let foreign = foreign_words * 6 > message.tokens.len() && !message.has(Class::Generic);
    query.add_typed(&clauses, foreign);
    query.add_expansions(&clauses, foreign);
    query.terms.sort_by_key(|term| term.clause);
    query.terms
}

/// The clause of each token. A new one begins at a sentence or a joining word, after two content words.
fn clauses(message: &Message) -> Vec<u8> {
    let (mut clause, mut content, mut sentence) = (0, 0, 0);
    let place = |token: &Token| {
        if content >= 2 && (token.sentence != sentence || token.classes.has(Class::Joining)) {
            (clause, content) = (LAST_CLAUSE.min(clause + 1), 0);
        }
        sentence = token.sentence;
        content += usize::from(!token.classes.has(Class::Stop));
        clause
    };
    message.tokens.iter().map(place).collect()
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
    /// Turns to the token in place `at`.
    fn turn_to(&mut self, at: usize) {
        let (tokens, w) = (&self.message.tokens, &self.catalog.weights);
        let length = tokens.len().min(LONG_MESSAGE) as f32 / LONG_MESSAGE as f32;
        let lead = w.early * length * (0.5 - at as f32 / tokens.len() as f32);
        self.emphasis = (1.0 + lead) * if tokens[at].is_payload { w.payload } else { 1.0 };
    }

    fn push(&mut self, mut term: QueryTerm<'a>) {
        term.text *= self.emphasis;
        term.phrasing *= self.emphasis;
        let place = *self.places.entry(term.term).or_insert(self.terms.len());
        let Some(known) = self.terms.get_mut(place) else { return self.terms.push(term) };
        if term.origin == Part::Text {
            known.text = known.text.max(term.text);
            known.phrasing = known.phrasing.max(term.phrasing);
        } else if known.text > 0.0 {
            // "Rain" and "umbrella" together point to the weather more surely than either.
            let room = (1.0 - known.text / MOST_AGREEMENT).max(0.0);
            let gain = self.catalog.weights.agreement * room * known.text.min(term.text);
            known.text = known.text.max(term.text) + gain;
        }
    }

    fn add_typed(&mut self, clauses: &[u8], foreign: bool) {
        let (message, w) = (self.message, &self.catalog.weights);
        let (mut previous, mut previous_content): (Option<&Token>, Option<&Token>) = (None, None);
        for (at, (token, &clause)) in message.tokens.iter().zip(clauses).enumerate() {
            self.turn_to(at);
            if token.kind == Kind::Run || (foreign && token.classes.has(Class::ForeignStop)) {
                continue;
            }
            let word = message.word(token);
            let is_filler = token.classes.has(Class::Stop)
                || (word.len() < 3 && word.as_bytes().iter().all(u8::is_ascii_digit));
            let (text, phrasing, telling) = match token.classes.has(Class::Generic) {
                _ if is_filler => (0.0, w.phrasing_stop, false),
                true => (w.generic, w.generic, false),
                false => (1.0, 1.0, true),
            };
            self.push(QueryTerm {
                term: token.term,
                word,
                text,
                phrasing,
                origin: Part::Text,
                telling,
                clause,
            });
            if token.kind == Kind::Signal {
                continue;
            }
            // Tools' text is paired without its stop words, and phrasings with them.
            let neighbours =
                [previous_content.filter(|_| !is_filler).map(|t| (t, w.pair)), previous.map(|t| (t, 0.0))];
            for (before, text) in
                neighbours.into_iter().flatten().filter(|(t, _)| t.sentence == token.sentence)
            {
                let is_idle = before.classes.is_listed() && token.classes.is_listed();
                let phrasing = w.phrasing_pair * if is_idle { w.idle_pair } else { 1.0 };
                let term = text::pair(before.term, token.term);
                self.push(QueryTerm {
                    term,
                    word: "",
                    text,
                    phrasing,
                    origin: Part::Text,
                    telling: false,
                    clause,
                });
            }
            previous = Some(token);
            previous_content = if is_filler { previous_content } else { previous };
        }
    }

    fn add_expansions(&mut self, clauses: &[u8], foreign: bool) {
        let message = self.message;
        let mut previous: Option<&Token> = None;
        for (at, (token, &clause)) in message.tokens.iter().zip(clauses).enumerate() {
            self.turn_to(at);
            let word = message.word(token);
            if token.kind == Kind::Run {
                lexicon::translate_run(word, |group| self.translate(group, clause));
                // A user's alias may be a single character, which no pair would match.
                text::grams(word, 1).for_each(|character| self.expand(text::hash(character), 1.0, clause));
                continue;
            }
            if let Some(before) = previous.replace(token) {
                self.expand(text::pair(before.term, token.term), 1.0, clause);
                lexicon::translations(text::pair(before.hash, token.hash))
                    .for_each(|g| self.translate(g, clause));
            }
            if token.classes.has(Class::Stop) || (foreign && token.classes.has(Class::ForeignStop)) {
                continue;
            }
            let weight = if token.kind == Kind::Signal { self.catalog.weights.signal } else { 1.0 };
            self.expand(token.term, weight, clause);
            if token.kind == Kind::Word && (foreign || !word.is_ascii() || !self.is_english(token)) {
                let before = self.terms.len();
                lexicon::translations(token.hash).for_each(|group| self.translate(group, clause));
                lexicon::prefix_translations(word).for_each(|group| self.translate(group, clause));
                if self.terms.len() == before
                    && !self.is_english(token)
                    && self.catalog.index.find(token.term).text.is_empty()
                {
                    self.correct(word, clause);
                }
            }
        }
    }

    fn is_english(&self, token: &Token) -> bool {
        token.classes.is_listed()
            || lexicon::phrasings(token.term).len() > 0
            || lexicon::aliases(token.term).len() > 0
    }

    /// Adds what the user's aliases and the built-in ones give for `trigger`.
    fn expand(&mut self, trigger: Term, weight: f32, clause: u8) {
        let (catalog, origin) = (self.catalog, Part::Alias);
        for (term, word) in catalog.hints.aliases.get(&trigger).into_iter().flatten() {
            let text = weight * USER_ALIAS;
            self.push(QueryTerm { term: *term, word, text, phrasing: text, origin, telling: true, clause });
        }
        let text = weight * catalog.weights.alias;
        for &(term, word) in lexicon::aliases(trigger).flatten() {
            self.push(QueryTerm {
                term,
                word,
                text,
                phrasing: 0.0,
                origin,
                telling: is_telling(word),
                clause,
            });
        }
        let text = text * catalog.weights.sibling / (lexicon::siblings(trigger).len() as f32).sqrt();
        for &(term, word) in lexicon::siblings(trigger).flatten() {
            self.push(QueryTerm { term, word, text, phrasing: 0.0, origin, telling: false, clause });
        }
    }

    /// Adds a word as if it had been typed, at a lower weight.
    fn substitute(&mut self, (term, word): (Term, &'a str), weight: f32, origin: Part, clause: u8) {
        self.push(QueryTerm {
            term,
            word,
            text: weight,
            phrasing: weight,
            origin,
            telling: is_telling(word),
            clause,
        });
        self.expand(term, weight, clause);
    }

    fn translate(&mut self, group: &'static [Target], clause: u8) {
        for &target in group {
            self.substitute(target, self.catalog.weights.translation, Part::Translation, clause);
        }
    }

    fn correct(&mut self, word: &str, clause: u8) {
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
        let weight = catalog.weights.fuzzy / (nearest.len() as f32).sqrt();
        for &(_, candidate) in nearest.iter().take(4) {
            self.substitute((text::term(candidate), candidate), weight, Part::Fuzzy, clause);
        }
    }
}

fn is_telling(word: &str) -> bool {
    !Classes::of(text::hash(word)).has(Class::Generic)
}
