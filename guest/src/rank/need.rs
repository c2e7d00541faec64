//! Reads one need of a model's search, and judges how well a tool answers it.

use super::lexical::Match;
use super::message::{Kind, Message};
use super::query;
use super::scores::Part;
use crate::catalog::outline::{Face, Outline};
use crate::catalog::{Catalog, ToolId};
use crate::lexicon::roles::Clue;
use crate::lexicon::{ACTIONS, Class, GET, LIST, ORDINARY, PLACES, SEARCH, SUBJECTS, TOPICS};
use crate::text::{self, Piece, Term};

/// Of a longer need, only this many words are weighed.
const MOST_WORDS: usize = 24;

/// What a word counts for in a need, against 1 for an ordinary one: a product or a subject such as "calendar",
/// a thing that no tool speaks of, the verb, and what may be no more than a value for an argument.
const SUBJECT: f32 = 1.5;
const MISSING: f32 = 1.2;
const VERB: f32 = 0.8;
const VALUE: f32 = 0.45;

/// What a match is worth against one in the name: in the sentence that says what the tool does, in the rest
/// of its description, in its phrasings, and in a parameter.
const IN_OPENING: f32 = 0.85;
const IN_DESCRIPTION: f32 = 0.55;
const IN_PHRASINGS: f32 = 0.65;
const IN_PARAMETER: f32 = 0.35;

/// A word of phrasings counts in full from this weight on.
const SOLID_PHRASING: f32 = 3.0;

/// What a word is worth in the place of another that means the same, and of one that is only related.
const SYNONYM: f32 = 0.8;
const RELATED: f32 = 0.5;

/// A tool is on its role's subject if it fits the role this well.
const SURE_ROLE: f32 = 0.5;

/// A word of a need.
pub struct Word {
    /// Its own term and those that may stand for it, each with what it is worth.
    pub terms: Vec<(Term, f32)>,
    clue: Clue,
    is_verb: bool,
    is_subject: bool,
    weight: f32,
    /// What it is worth to each tool by its phrasings.
    phrasings: Vec<f32>,
}

/// How well a tool answers a need. Each share is from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// The share of the need that the tool accounts for.
    pub coverage: f32,
    /// The share of the tool's name that the need accounts for.
    pub precision: f32,
    /// Whether the need names a product or a subject, and the tool has nothing to do with any that it names.
    pub is_elsewhere: bool,
    /// The share of the need's words, its verb aside, that the tool accounts for.
    pub object: f32,
}

/// The words of `message` that say something.
pub fn words(catalog: &Catalog, text: &str, message: &Message) -> Vec<Word> {
    // "In-app" is read as its parts, and the whole is found from those.
    let mut joined = Vec::new();
    text::scan(text, |piece| {
        if let Piece::Joined(word) = piece {
            joined.push(text::hash(word));
        }
    });
    let tokens = message
        .tokens
        .iter()
        .filter(|token| matches!(token.kind, Kind::Word | Kind::Run) && !joined.contains(&token.hash));
    let tokens: Vec<_> = tokens.take(MOST_WORDS).collect();
    let implied = |text: &str| -> Vec<(Term, f32)> {
        let message = Message::read(&catalog.index, text, text.len());
        let terms = query::terms(catalog, &message);
        let terms = terms
            .iter()
            .filter(|term| term.text > 0.0 && !term.word.is_empty() && term.origin != Part::Translation);
        let worth = |origin, weight: f32| match origin {
            Part::Alias => weight.clamp(RELATED, SYNONYM),
            _ => 1.0,
        };
        terms.map(|term| (term.term, worth(term.origin, term.text))).collect()
    };
    let mut all: Vec<_> = tokens.iter().map(|token| implied(message.word(token))).collect();
    // Two words may mean what neither does alone, as "turn off" does.
    for (at, pair) in tokens.windows(2).enumerate() {
        let mut both = implied(&format!("{} {}", message.word(pair[0]), message.word(pair[1])));
        both.retain(|(term, _)| !all[at..at + 2].iter().flatten().any(|known| known.0 == *term));
        all[at..at + 2].iter_mut().for_each(|terms| terms.extend(&both));
    }

    let typed = query::terms(catalog, message);
    let (mut words, mut is_after_object, mut is_topic) = (Vec::<Word>::new(), false, false);
    for (token, mut terms) in tokens.into_iter().zip(all) {
        let is = |class| token.classes.has(class);
        let (clue, english) = (Clue::of(token.term), token.meanings.iter().flat_map(|each| each.english()));
        terms.extend(english.map(|&(term, _)| (term, 1.0)));
        let actions = ACTIONS.iter().filter(|verbs| verbs.iter().any(|verb| verb.0 == token.term));
        let is_verb = (clue.verbs != 0 || actions.clone().next().is_some())
            && !is(Class::Filler)
            && !words.iter().any(|word| word.is_verb);
        let [place, topic] = [PLACES, TOPICS].map(|list| list.contains(&message.word(token)));
        if (place || topic) && words.iter().any(|word| !word.is_verb) {
            (is_after_object, is_topic) = (true, topic);
            continue;
        }
        if is(Class::Stop) || is(Class::ForeignStop) || (!is_verb && is(Class::Generic)) {
            continue;
        }
        terms.extend(actions.filter(|_| is_verb).copied().flatten().map(|verb| (verb.0, SYNONYM)));
        terms.push((token.term, 1.0));
        let is_unknown = catalog.index.find(token.term).text.is_empty();
        let names_subject = (clue.products != 0 && !ORDINARY.contains(&token.term))
            || SUBJECTS.contains(&token.term)
            || (clue.cues != 0 && is_unknown);
        let is_subject = names_subject && !is_verb && !is_topic && !token.is_payload;
        let weight = match () {
            _ if is_verb => VERB,
            _ if is_subject => SUBJECT,
            _ if is_after_object || token.is_payload => VALUE,
            // A thing that people ask about and no tool speaks of is likely the very thing that none does.
            _ if is_unknown && (words.is_empty() || token.is_known) => MISSING,
            _ if is_unknown => VALUE,
            _ => 1.0,
        };
        let phrasings = Match::new(catalog, typed.iter().filter(|term| term.term == token.term)).phrasing;
        words.push(Word { terms, clue, is_verb, is_subject, weight, phrasings });
    }
    words
}

impl Word {
    fn is_product(&self) -> bool {
        self.is_subject && self.clue.products != 0
    }

    /// What the best of `terms` is worth in its place.
    fn among(&self, terms: &[Term]) -> f32 {
        self.terms.iter().filter(|own| terms.contains(&own.0)).fold(0.0, |best, own| own.1.max(best))
    }

    /// As `among`, for the words of a name, where any verb of its kind will do.
    fn in_name(&self, terms: &[Term]) -> f32 {
        let verbs = terms.iter().fold(0, |verbs, &term| verbs | Clue::of(term).verbs);
        let reads = |verbs| verbs & (GET | LIST | SEARCH) != 0;
        let by_kind = match self.is_verb {
            true if verbs & self.clue.verbs != 0 => SYNONYM,
            true if reads(verbs) && reads(self.clue.verbs) => RELATED,
            _ => 0.0,
        };
        self.among(terms).max(by_kind)
    }

    /// What it is worth to a tool, whichever of its actions is meant.
    fn in_tool(&self, catalog: &Catalog, id: ToolId, outline: &Outline) -> f32 {
        let has = |term: Term| catalog.index.find(term).text.iter().any(|posting| posting.0 as usize == id);
        let own = self.terms.iter().filter(|own| own.1 >= 1.0);
        let in_parameter = if own.clone().any(|own| has(own.0)) { IN_PARAMETER } else { 0.0 };
        let in_phrasings = IN_PHRASINGS * (self.phrasings[id] / SOLID_PHRASING).min(1.0);
        let described = self.among(&outline.description);
        (self.among(&outline.server))
            .max(IN_DESCRIPTION * described * described)
            .max(in_parameter.max(in_phrasings))
    }

    /// Whether `term` names a product for the subject that this word names, or is another word for it.
    fn is_kin_of(&self, term: Term) -> bool {
        let clue = Clue::of(term);
        self.clue.cues & (clue.products | if self.among(&[term]) > 0.0 { clue.cues } else { 0 }) != 0
    }

    /// Whether a tool has to do with the product or the subject that this word names.
    fn is_served_by(&self, catalog: &Catalog, id: ToolId, outline: &Outline) -> bool {
        let says = |terms: &[Term]| self.among(terms) >= 1.0;
        let is_cast = catalog.roles.main[id].is_some_and(|cast| cast.fit >= SURE_ROLE);
        let is_in = |subjects: u64| {
            is_cast && catalog.roles.subject_of(id).is_some_and(|own| subjects >> own & 1 == 1)
        };
        let titles = || outline.server.iter().chain(&outline.faces[0].name);
        let is_rival = titles().any(|&term| Clue::of(term).products & self.clue.products != 0);
        says(&outline.server)
            // Many tools take an email address, but few name a product that they have nothing to do with.
            || (self.clue.products != 0 && says(&outline.description))
            || outline.faces.iter().any(|face| says(&face.name) || says(&face.opening))
            || (is_in(self.clue.any() | self.clue.nouns) && !is_rival)
            || (self.clue.products == 0 && catalog.hints.is_phrased(id) && self.phrasings[id] >= 2.0 * SOLID_PHRASING)
            || (self.clue.products == 0 && titles().any(|&term| self.is_kin_of(term)))
    }
}

/// How well tool `id` answers the need that has these `words`, by the best of its actions.
pub fn fit(catalog: &Catalog, words: &[Word], id: ToolId) -> Fit {
    let outline = Outline::of(&catalog.index, &catalog.tools[id]);
    let served: Vec<Option<bool>> = (words.iter())
        .map(|word| word.is_subject.then(|| word.is_served_by(catalog, id, &outline)))
        .collect();
    let anywhere = |(word, served): (&Word, &Option<bool>)| {
        let by_subject = if word.clue.products == 0 { IN_PHRASINGS } else { IN_PARAMETER };
        word.in_tool(catalog, id, &outline).max(if *served == Some(true) { by_subject } else { 0.0 })
    };
    let anywhere: Vec<f32> = words.iter().zip(&served).map(anywhere).collect();
    let named = || words.iter().zip(&served).filter_map(|(word, served)| Some((word, (*served)?)));
    let has_product = named().any(|(word, _)| word.is_product());
    let mut deciding = named().filter(|(word, _)| !has_product || word.is_product()).peekable();
    let is_elsewhere = deciding.peek().is_some() && deciding.all(|(_, is_served)| !is_served);

    let has_object = words.iter().any(|word| !word.is_verb);
    let judge = |face: &Face| {
        let share = |with_verb: bool| {
            let (mut found, mut total) = (0.0, f32::EPSILON);
            for (word, &anywhere) in
                words.iter().zip(&anywhere).filter(|(word, _)| with_verb || !word.is_verb)
            {
                let prominent = word.in_name(&face.name).max(IN_OPENING * word.among(&face.opening));
                found += word.weight * prominent.max(anywhere);
                total += word.weight;
            }
            found / total
        };
        let asked = |&term: &Term| words.iter().map(|word| word.in_name(&[term])).fold(0.0, f32::max);
        Fit {
            coverage: share(true),
            object: share(!has_object),
            precision: face.name.iter().map(asked).sum::<f32>() / face.name.len().max(1) as f32,
            is_elsewhere,
        }
    };
    outline.faces.iter().map(judge).max_by(|a, b| a.points().total_cmp(&b.points())).unwrap_or_default()
}

impl Fit {
    pub fn points(self) -> f32 {
        // A name that says just what was asked is far better than one with a word more.
        self.coverage * (1.0 + self.precision / 2.0) + (self.coverage * self.precision).powi(4) / 2.0
    }
}
