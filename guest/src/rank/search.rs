//! Ranks for a model's own search, where "nothing matches" is a better answer than a weak match.

use super::context::Context;
use super::lexical::Match;
use super::message::Message;
use super::query::QueryTerm;
use super::scores::{Part, Scores};
use super::{lexical, meaning, query};
use crate::catalog::{Catalog, Tool, ToolId};
use crate::error::Error;
use crate::lexicon::{self, roles::Clue};
use crate::settings::Mode;
use crate::text::{self, READ_CHARACTERS, Term};

/// A tool must account for more than this share of the query's telling words.
const LEAST_COVERAGE: f32 = 0.34;

/// A match counts for a word once it is worth this much. A passing mention in a parameter is worth less.
const SOLID_MATCH: f32 = 3.0;

/// A tool this many standard deviations nearer in meaning than the mean matches, whatever words it shares.
const SOLID_MEANING: f32 = 6.4;

/// A tool with phrasings that scores this much matches, whatever its definition says.
const SOLID_PHRASING: f32 = 6.0;

/// A hit must score this share of the best one.
const LEAST_SHARE: f32 = 0.4;

/// Up to `count` permitted tools that do what `text` describes, best first.
pub fn search(catalog: &Catalog, text: &str, context: &Context, count: usize) -> Result<Vec<ToolId>, Error> {
    let blank = || Scores::new(catalog.tools.len(), false);
    let message = Message::read(&catalog.index, text, READ_CHARACTERS);
    let terms = query::terms(catalog, &message);
    let mut scores = blank();
    lexical::score(catalog, &terms, 1.0, &mut scores);

    let mut covered = blank();
    for term in terms.iter().filter(|term| term.telling) {
        let own = Match::new(catalog, [term]);
        let worths: Vec<f32> =
            own.text.iter().zip(&own.phrasing).map(|(text, phrasing)| text + phrasing).collect();
        covered.add_all(Part::Text, &worths, |worth| (worth / SOLID_MATCH).min(term.text));
    }
    let typed = terms.iter().filter(|term| term.telling && term.origin == Part::Text);
    // A word that no tool knows is likely the very thing that none of them does.
    let asked: f32 = typed.map(|term| if term.found.text.is_empty() { 1.5 } else { 0.75 }).sum();
    let needed = (LEAST_COVERAGE * asked).min(1.5) * f32::from(!message.is_foreign_script());

    let mut meant = blank();
    if catalog.settings.mode == Mode::Semantic {
        meaning::score(catalog, text, (context, &[]), 1.0, &mut meant)?;
        scores.add_all(Part::Meaning, &meant.values, |score| score);
    }
    let subjects = subjects(&terms);
    let is_on_subject = |id: ToolId| {
        let is_phrased = catalog.hints.is_phrased(id) && scores.values[id] >= SOLID_PHRASING;
        subjects.is_empty() || is_phrased || is_about(&catalog.tools[id], &subjects)
    };
    let is_meant = |id: ToolId| meant.values[id] >= SOLID_MEANING * catalog.model.meaning;
    let matches = |id: ToolId| (covered.values[id] >= needed && is_on_subject(id)) || is_meant(id);
    let mut hits = scores.leaders(count, |id| catalog.tools[id].is_permitted() && matches(id));
    let bar = hits.first().map_or(0.0, |&id| scores.values[id] * LEAST_SHARE);
    hits.retain(|&id| scores.values[id] >= bar);
    Ok(hits)
}

/// What a query is about: its telling words and what they stand for, without the verb that it opens with.
fn subjects(terms: &[QueryTerm<'_>]) -> Vec<Term> {
    let is_verb = |term: Term| Clue::of(term).verbs != 0;
    let (typed, implied): (Vec<_>, Vec<_>) =
        terms.iter().filter(|term| term.telling).partition(|term| term.origin == Part::Text);
    let nouns = typed.iter().filter(|term| !(is_verb(term.term) && term.term == terms[0].term));
    let (mut subjects, mut broader) = (Vec::new(), Vec::new());
    for noun in nouns.map(|term| term.term) {
        subjects.push(noun);
        subjects.extend(lexicon::siblings(noun).flatten().map(|target| target.0));
        // Tools that deal with email say so, or say "mail". That it is a kind of message does not count.
        if lexicon::siblings(noun).len() > 0 {
            broader.extend(lexicon::aliases(noun).flatten().map(|target| target.0));
        }
    }
    let implied = implied.iter().filter(|term| !is_verb(term.term) && !broader.contains(&term.term));
    subjects.extend(implied.map(|term| term.term));
    subjects
}

/// Whether a subject is in what says most about the tool: its name, its server or its first sentence.
/// Jira's tools take an email address here and there, but none of them is about email.
fn is_about(tool: &Tool, subjects: &[Term]) -> bool {
    let opening = tool.own_description().trim().split(". ").next().and_then(|text| text.lines().next());
    let mut found = false;
    for part in [&tool.name, tool.source(), opening.unwrap_or_default()] {
        text::words(part, |word| found |= subjects.contains(&text::term(word)));
    }
    found
}
