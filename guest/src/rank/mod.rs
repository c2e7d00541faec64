//! Scores every tool for a message. Each stage adds its part to one set of scores, in the order written here.

mod chance;
mod context;
pub mod explain;
mod intent;
mod language;
mod lexical;
mod meaning;
mod message;
mod need;
mod query;
mod related_tools;
mod scores;
mod search;
pub mod select;
pub mod skills;

pub use chance::{Chances, by_clause};
pub use context::{Context, Earlier, RECENT_TURNS};
pub use scores::{Detail, Scores};
pub use search::{Hits, search};

use self::message::Message;
use self::scores::Part;
use crate::catalog::Catalog;
use crate::error::Error;
use crate::lexicon::Class;
use crate::settings::Mode;
use crate::text::READ_CHARACTERS;

/// What kind of message was ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Request,
    /// It has only common words, as "yes" and "go on" do.
    FollowUp,
    /// It needs no tool, and every score is 0.
    SmallTalk,
    /// It is in a script that nothing matched.
    Unreadable,
}

/// Scores the catalog's tools for `text`.
pub fn rank(
    catalog: &Catalog,
    text: &str,
    context: &Context,
    detail: Detail,
) -> Result<(Scores, Reading), Error> {
    let mut scores = Scores::new(catalog.tools.len(), detail);
    let message = Message::read(&catalog.index, text, READ_CHARACTERS);
    let exchanges = context.exchanges();

    let is_aliased = || message.tokens.iter().any(|token| catalog.hints.aliases.contains_key(&token.term));
    let is_chat = message.is_chat(|term| !catalog.index.find(term).names.is_empty()) && !is_aliased();
    // "Yes", "2" and "do it" carry on with the task, and so does any answer to a question.
    let carries_on = |last: &context::Exchange| {
        message.has(Class::Assent) || !message.has(Class::SmallTalk) || last.asks()
    };
    if is_chat && !exchanges.first().is_some_and(carries_on) {
        return Ok((scores, Reading::SmallTalk));
    }

    let terms = if is_chat { Vec::new() } else { query::terms(catalog, &message) };
    let has_meaning =
        catalog.settings.mode == Mode::Semantic && catalog.vectors.is_some() && !context.vectors.is_empty();
    let strength = lexical::score(
        catalog,
        &terms,
        if has_meaning { catalog.model.meaning_words } else { 1.0 },
        &mut scores,
    );
    let lean = 1.0 + catalog.model.leaning * (1.0 - strength);
    if has_meaning {
        meaning::score(catalog, if is_chat { "" } else { text }, (context, &exchanges), lean, &mut scores)?;
    }
    context::score(catalog, &exchanges, lean, message.has(Class::Assent), &mut scores);
    // How a tool stands among those of its server matters once something points to it or to them.
    scores.add_all(Part::Prior, &catalog.learned.standings, |score| if 1.0 < score { 1.0 } else { score });
    catalog.learned.priors.iter().for_each(|&(id, prior)| scores.add(id, Part::Prior, prior));
    if !is_chat {
        intent::lower_unwanted(catalog, &message, &mut scores);
        intent::prefer_named(catalog, &message, &mut scores);
    }
    intent::prefer_single(catalog, &message, &mut scores);
    related_tools::score(catalog, &mut scores);

    let reading = if is_chat || message.tokens.iter().all(|token| token.classes.is_listed()) {
        Reading::FollowUp
    } else if strength == 0.0 && message.is_foreign_script() {
        Reading::Unreadable
    } else {
        Reading::Request
    };
    Ok((scores, reading))
}

/// The texts whose vectors `rank` would use; none unless the catalog has vectors to compare them with.
pub fn passages(catalog: &Catalog, text: &str, context: &Context) -> Vec<String> {
    if catalog.settings.mode != Mode::Semantic || catalog.vectors.is_none() {
        return Vec::new();
    }
    meaning::passages(text, &context.exchanges()).into_iter().map(|(_, passage)| passage).collect()
}
