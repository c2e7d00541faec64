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
    /// Which of the message's requests it belongs to.
    pub clause: u8,
}

/// The distinct terms of `message`.
pub fn terms<'a>(catalog: &'a Catalog, message: &'a Message) -> Vec<QueryTerm<'a>> {
    let room = message.tokens.len() * 3;
    let mut query = Query {
        catalog,
        message,
        terms: Vec::with_capacity(room),
        places: FxHashMap::with_capacity_and_hasher(room, Default::default()),
        has_phrasings: catalog.hints.has_phrasings() || catalog.learned.has_words(),
        clauses: clauses(message),
        clause: 0,
        emphasis: 1.0,
        corrections: 0,
    };
    // One word that happens to be Italian for "the" does not make a message foreign.
    let foreign_words = message.tokens.iter().filter(|token| token.classes.has(Class::ForeignStop)).count();
    let foreign = foreign_words * 6 > message.tokens.len() && !message.has(Class::Generic);
    query.add_typed(foreign);
    query.add_expansions(foreign);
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
    /// Whether any tool has phrasings or learned words.
    has_phrasings: bool,
    /// The clause of each token.
    clauses: Vec<u8>,
    /// The clause of the token being read, and how much that token counts.
    clause: u8,
    emphasis: f32,
    corrections: usize,
}

impl<'a> Query<'a> {
    /// Turns to the token in place `at`.
    fn turn_to(&mut self, at: usize) {
        let (tokens, w) = (&self.message.tokens, &self.catalog.weights);
        let length = tokens.len().min(LONG_MESSAGE) as f32 / LONG_MESSAGE as f32;
        let lead = w.early * length * (0.5 - at as f32 / tokens.len() as f32);
        self.clause = self.clauses[at];
        self.emphasis = (1.0 + lead) * if tokens[at].is_payload { w.payload } else { 1.0 };
    }

    /// Adds a term, or strengthens it if it is there already.
    fn push(
        &mut self,
        (term, word): (Term, &'a str),
        [text, phrasing]: [f32; 2],
        origin: Part,
        telling: bool,
    ) {
        let (text, phrasing) =
            (text * self.emphasis, if self.has_phrasings { phrasing * self.emphasis } else { 0.0 });
        let found = if text > 0.0 { self.catalog.index.find(term) } else { Found::default() };
        // A typed word that matches nothing still tells that the message is about something else.
        if found.text.is_empty() && phrasing == 0.0 && !(telling && origin == Part::Text) {
            return;
        }
        let place = *self.places.entry(term).or_insert(self.terms.len());
        let Some(known) = self.terms.get_mut(place) else {
            let telling =
                telling && (origin == Part::Text || !Classes::of(text::hash(word)).has(Class::Generic));
            let clause = self.clause;
            return self.terms.push(QueryTerm { term, word, found, text, phrasing, origin, telling, clause });
        };
        if origin == Part::Text {
            known.found = if text > 0.0 { found } else { known.found };
            known.text = known.text.max(text);
            known.phrasing = known.phrasing.max(phrasing);
        } else if known.text > 0.0 {
            // "Rain" and "umbrella" together point to the weather more surely than either.
            let room = (1.0 - known.text / MOST_AGREEMENT).max(0.0);
            let gain = self.catalog.weights.agreement * room * known.text.min(text);
            known.text = known.text.max(text) + gain;
        }
    }

    fn add_typed(&mut self, foreign: bool) {
        let (message, w) = (self.message, &self.catalog.weights);
        let (mut previous, mut previous_content): (Option<&Token>, Option<&Token>) = (None, None);
        for (at, token) in message.tokens.iter().enumerate() {
            if token.kind == Kind::Run || (foreign && token.classes.has(Class::ForeignStop)) {
                continue;
            }
            self.turn_to(at);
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
                let is_idle = before.classes.is_listed() && token.classes.is_listed();
                let phrasing = w.phrasing_pair * if is_idle { w.idle_pair } else { 1.0 };
                self.push((text::pair(before.term, token.term), ""), [text, phrasing], Part::Text, false);
            }
            previous = Some(token);
            previous_content = if is_filler { previous_content } else { previous };
        }
    }

    fn add_expansions(&mut self, foreign: bool) {
        let message = self.message;
        let mut previous: Option<&Token> = None;
        for (at, token) in message.tokens.iter().enumerate() {
            self.turn_to(at);
            let word = message.word(token);
            if token.kind == Kind::Run {
                lexicon::translate_run(word, |group| self.translate(group));
                // A user's alias may be a single character, which no pair would match.
                text::grams(word, 1).for_each(|character| self.expand(text::hash(character), 1.0));
                continue;
            }
            if let Some(before) = previous.replace(token) {
                self.expand(text::pair(before.term, token.term), 1.0);
                if !(before.classes.has(Class::Stop) || token.classes.has(Class::Stop)) || foreign {
                    lexicon::translations(text::pair(before.hash, token.hash))
                        .for_each(|g| self.translate(g));
                }
            }
            if token.classes.has(Class::Stop) || (foreign && token.classes.has(Class::ForeignStop)) {
                continue;
            }
            self.expand(
                token.term,
                if token.kind == Kind::Signal { self.catalog.weights.signal } else { 1.0 },
            );
            if token.kind == Kind::Word {
                self.add_siblings(token.term, 1.0);
                self.interpret(token, foreign || !word.is_ascii());
            }
        }
    }

    /// Translates a word that is not known as English, or else corrects it.
    fn interpret(&mut self, token: &Token, may_be_foreign: bool) {
        let is_known = token.classes.is_listed()
            || !self.catalog.index.find(token.term).text.is_empty()
            || lexicon::aliases(token.term).len() > 0
            || lexicon::phrasings(token.term).len() > 0;
        if is_known && !may_be_foreign {
            return;
        }
        let word = self.message.word(token);
        let groups = lexicon::translations(token.hash).chain(lexicon::prefix_translations(word));
        if groups.map(|group| self.translate(group)).count() == 0 && !is_known {
            self.correct(word);
        }
    }

    /// Adds what the user's aliases and the built-in ones give for `trigger`.
    fn expand(&mut self, trigger: Term, weight: f32) {
        let catalog = self.catalog;
        for (term, word) in catalog.hints.aliases.get(&trigger).into_iter().flatten() {
            self.push((*term, word), [weight * USER_ALIAS; 2], Part::Alias, true);
        }
        for &target in lexicon::aliases(trigger).flatten() {
            self.push(target, [weight * catalog.weights.alias, 0.0], Part::Alias, true);
        }
    }

    /// Adds the words that the built-in aliases list beside `term`.
    fn add_siblings(&mut self, term: Term, weight: f32) {
        let (groups, w) = (lexicon::siblings(term), &self.catalog.weights);
        let text = weight * w.alias * w.sibling / (groups.len() as f32).sqrt();
        groups.flatten().for_each(|&target| self.push(target, [text, 0.0], Part::Alias, false));
    }

    /// Adds a word as if it had been typed, at a lower weight.
    fn substitute(&mut self, (term, word): (Term, &'a str), weight: f32, origin: Part) {
        self.push((term, word), [weight; 2], origin, true);
        self.expand(term, weight);
        self.add_siblings(term, weight);
    }

    fn translate(&mut self, group: &'static [Target]) {
        for &target in group {
            self.substitute(target, self.catalog.weights.translation, Part::Translation);
        }
    }

    fn correct(&mut self, word: &str) {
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
            self.substitute((text::term(candidate), candidate), weight, Part::Fuzzy);
        }
    }
}
