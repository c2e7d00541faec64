//! Lowers the tools that share a message's words and yet are not what it asks for.

use super::message::{Gloss, Kind, Message, Token};
use super::scores::{Part, Scores};
use crate::catalog::{Catalog, ToolId};
use crate::lexicon::roles::{Clue, Role};
use crate::lexicon::{CREATE, Class, Classes, DELETE, SEND, UPDATE};
use crate::text::{self, Term};

/// How many of the leading tools are judged. The rest are too far behind to matter.
const JUDGED: usize = 16;

/// A message with more refusals than this is a list of rules, of which the first few are heeded.
const MOST_REFUSALS: usize = 8;

/// The words that may stand between a refusal and a tool's name, and the most room that all of them take.
const USING: [&str; 9] = ["use", "using", "call", "calling", "run", "running", "to", "the", "tool"];
const REFUSAL_CHARACTERS: usize = 48;

/// Lowers the tools that only write, if the message is a question, and those that it says not to use.
pub fn lower_unwanted(catalog: &Catalog, message: &Message, scores: &mut Scores) {
    // "Who is it assigned to?" shares a word with the tool that assigns, and needs one that reads.
    if message.is_question() {
        let writes = |id| catalog.roles.role_of(id).is_some_and(Role::only_writes);
        for cast in scores.leaders(JUDGED, writes).into_iter().filter_map(|id| catalog.roles.main[id]) {
            scores.lower(cast.tool, catalog.model.unasked * cast.fit);
        }
    }
    let (refused, asked) = refusals(message.glosses());
    let has = |id: ToolId, postings: &[(u32, f32)]| postings.iter().any(|posting| posting.0 as usize == id);
    for (word, object) in refused.into_iter().take(MOST_REFUSALS) {
        // "Don't send it to Bob, send it to Ann" still asks for a tool that sends.
        let verbs = Clue::of(word).verbs & (CREATE | UPDATE | DELETE | SEND);
        if asked.iter().any(|&other| other == word || Clue::of(other).verbs & verbs != 0) {
            continue;
        }
        let (named, about) =
            (catalog.index.find(word).names, object.map(|term| catalog.index.find(term).text));
        let does_it = |id: ToolId| has(id, named) || catalog.roles.forms[id].verbs & verbs != 0;
        let mut unwanted =
            scores.leaders(JUDGED, |id| does_it(id) && about.is_none_or(|about| has(id, about)));
        unwanted.extend(catalog.roles.brands.get(&word).into_iter().flatten());
        unwanted.sort_unstable();
        unwanted.dedup();
        unwanted.into_iter().for_each(|id| scores.lower(id, f32::INFINITY));
    }
}

/// Whether the text `before` a tool's name ends as "do not call" or "instead of" does.
pub fn refuses_next(before: &str) -> bool {
    let mut words = Vec::new();
    let clause = text::ends(before, REFUSAL_CHARACTERS);
    let clause = if clause.1.is_empty() { clause.0 } else { clause.1 };
    text::words(clause.rsplit([',', '.', ';', ':', '?', '!', '\n']).next().unwrap_or_default(), |word| {
        words.extend((!USING.contains(&word)).then(|| text::hash(word)));
    });
    let pair = words.last_chunk().map(|&[first, second]| text::pair(first, second));
    words.last().copied().into_iter().chain(pair).any(|hash| Classes::of(hash).has(Class::Refusing))
}

/// The word after each "do not" that opens a clause, with its object if it has one; then all the other words.
fn refusals(glosses: impl Iterator<Item = Gloss>) -> (Vec<(Term, Option<Term>)>, Vec<Term>) {
    let (mut refused, mut asked): (Vec<(Term, Option<Term>)>, _) = (Vec::new(), Vec::new());
    let (mut opens, mut awaits_word, mut awaits_object) = (true, false, false);
    for Gloss { term, classes, opens_clause } in glosses {
        let links = classes.has(Class::Linking);
        if opens_clause || links {
            (opens, awaits_word, awaits_object) = (true, false, false);
        }
        if classes.has(Class::Refusing) {
            awaits_word |= opens;
        } else if !links && !classes.has(Class::Stop) {
            if std::mem::take(&mut awaits_word) {
                refused.push((term, None));
                awaits_object = true;
            } else if !awaits_object {
                asked.push(term);
            } else if let Some((_, object)) = refused.last_mut().filter(|_| !classes.is_listed()) {
                (*object, awaits_object) = (Some(term), false);
            }
        }
        opens = links;
    }
    (refused, asked)
}

/// Where the message points to a server, the tools that do the same jobs on other servers yield.
pub fn prefer_named(catalog: &Catalog, message: &Message, scores: &mut Scores) {
    let roles = &catalog.roles;
    let called = |token: &Token| match token.kind {
        Kind::Signal => roles.namesakes.get(&token.term),
        _ => roles.brands.get(&token.term).filter(|_| !token.is_payload),
    };
    let mut named: Vec<&Vec<ToolId>> = message.tokens.iter().filter_map(called).collect();
    named.sort_unstable();
    named.dedup();
    if named.is_empty() {
        return;
    }
    let is_named = |id: ToolId| named.iter().any(|tools| tools.contains(&id));
    let leaders: Vec<_> =
        scores.leaders(JUDGED, |_| true).into_iter().filter_map(|id| roles.main[id]).collect();
    let (own, others): (Vec<_>, Vec<_>) = leaders.into_iter().partition(|cast| is_named(cast.tool));
    for twin in others {
        let fits = own.iter().filter(|cast| cast.role == twin.role).map(|cast| cast.fit);
        scores.lower(twin.tool, catalog.model.unasked * twin.fit * fits.fold(0.0, f32::max));
    }
}

/// Unless the message speaks of several things, a tool for many at once yields to its twin for one.
pub fn prefer_single(catalog: &Catalog, message: &Message, scores: &mut Scores) {
    if catalog.roles.bulk_twins.is_empty() || message.speaks_of_several() {
        return;
    }
    for &(bulk, single) in &catalog.roles.bulk_twins {
        if scores.values[bulk] > 0.0 && catalog.rankable[single] {
            // The longer definition often matches better, and that is evidence for the job that both do.
            scores.add(single, Part::Role, (scores.values[bulk] - scores.values[single]).max(0.0));
            scores.lower(bulk, catalog.model.unasked);
        }
    }
}
