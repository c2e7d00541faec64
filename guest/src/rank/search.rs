//! Ranks for a model's own search, which may hold several needs, and tells a good match from a weak one.

use super::context::Context;
use super::message::Message;
use super::need::{self, Fit};
use super::scores::{Detail, Part, Scores};
use super::{lexical, meaning, query};
use crate::catalog::{Catalog, ToolId};
use crate::error::Error;
use crate::lexicon::{OPENERS, roles::Clue};
use crate::settings::Mode;
use crate::text::{self, READ_CHARACTERS};

/// How many tools are judged closely for one need, and how many needs a search may have.
const CANDIDATES: usize = 40;
const MOST_NEEDS: usize = 6;

/// The share that a good match accounts for, of a need without its verb and of all of it, and a weak one's.
const GOOD_OBJECT: f32 = 0.45;
const GOOD_COVERAGE: f32 = 0.4;
const WEAK_OBJECT: f32 = 0.2;

/// A search that one tool covers this well is a single need, whatever commas it has.
const WHOLE_COVERAGE: f32 = 0.85;

/// A tool this many standard deviations nearer in meaning than the mean matches, whatever words it shares.
const SOLID_MEANING: f32 = 6.4;

/// A tool with phrasings of its own that scores this much matches, though its definition has few of the words.
const SOLID_PHRASING: f32 = 6.0;

/// What the ranker's best score adds to a tool's fit, for the need itself and for the whole search.
const RANKED: f32 = 0.6;
const RANKED_FOR_WHOLE: f32 = 0.15;

/// What it adds to be needed in every request to a server.
const USUAL: f32 = 0.15;

/// A hit must have this share of the best one's points. With the larger share it is as likely to be meant.
const LEAST_SHARE: f32 = 0.6;
const CLOSE_SHARE: f32 = 0.9;

/// What a search comes to, each list best first.
#[derive(Default)]
pub struct Hits {
    /// The best tool for each need.
    pub best: Vec<ToolId>,
    /// Those that are nearly as good.
    pub close: Vec<ToolId>,
    /// The other good matches.
    pub further: Vec<ToolId>,
    /// The weak matches: if there is a need that nothing matches well, only those for such needs.
    pub weak: Vec<ToolId>,
    /// Whether there is such a need.
    pub has_gap: bool,
}

struct Hit {
    id: ToolId,
    points: f32,
    fit: Fit,
    is_good: bool,
}

/// The permitted tools that do what `text` describes.
pub fn search(catalog: &Catalog, text: &str, context: &Context) -> Result<Hits, Error> {
    let mut meant = Scores::new(catalog.tools.len(), Detail::None);
    if catalog.settings.mode == Mode::Semantic {
        meaning::score(catalog, text, (context, &[]), 1.0, &mut meant)?;
    }
    let (whole, scores) = judge(catalog, text, &meant.values, &[]);
    let is_one = whole.first().is_some_and(|hit| hit.is_good && hit.fit.coverage >= WHOLE_COVERAGE);
    let parts = Some(needs(text)).filter(|parts| parts.len() > 1).unwrap_or_default();
    let mut lists: Vec<_> = parts.iter().map(|part| judge(catalog, part, &[], &scores).0).collect();
    let is_met = |list: &Vec<Hit>| list.first().is_some_and(|hit| hit.is_good);
    if is_one {
        // "Create and update issues" still has two, and "find and replace text" has one.
        lists.retain(|list| is_met(list) && list[0].fit.coverage >= WHOLE_COVERAGE);
        lists.insert(0, whole);
    } else if lists.is_empty() || (is_met(&whole) && !lists.iter().all(is_met)) {
        lists.push(whole);
    }

    let mut hits = Hits { has_gap: !lists.iter().all(is_met), ..Hits::default() };
    let mut taken = Vec::new();
    for place in 0..CANDIDATES {
        for (list, hit) in lists.iter().filter_map(|list| Some((list, list.get(place)?))) {
            let kind = match hit.is_good {
                _ if taken.contains(&hit.id) => continue,
                false if is_met(list) && hits.has_gap => continue,
                false => &mut hits.weak,
                true if place == 0 => &mut hits.best,
                true if hit.points >= CLOSE_SHARE * list[0].points => &mut hits.close,
                true => &mut hits.further,
            };
            kind.push(hit.id);
            taken.extend(hit.is_good.then_some(hit.id));
        }
    }
    Ok(hits)
}

/// The parts of a search that may each be a need. A lone verb takes the object of the part after it.
fn needs(text: &str) -> Vec<String> {
    let mut parts: Vec<Vec<&str>> = Vec::new();
    let pieces = text.split([',', ';', '\n', '，', '、', '；']).flat_map(|piece| piece.split(". "));
    for piece in pieces {
        let words: Vec<&str> = piece.split_whitespace().collect();
        for clause in words.split(|word| ["and", "or", "then", "&", "+"].contains(word)) {
            let mut start = 0;
            for at in 0..clause.len().saturating_sub(1) {
                if at >= start + 2 && OPENERS.contains(&clause[at]) && clause[at - 1] != "to" {
                    parts.push(clause[std::mem::replace(&mut start, at)..at].to_vec());
                }
            }
            parts.extend((!clause.is_empty()).then(|| clause[start..].to_vec()));
        }
    }
    parts.truncate(MOST_NEEDS);
    for at in (1..parts.len()).rev() {
        if matches!(parts[at - 1][..], [verb] if Clue::of(text::term(&verb.to_lowercase())).verbs != 0) {
            let object = parts[at][1..].to_vec();
            parts[at - 1].extend(object);
        }
    }
    parts.iter().map(|words| words.join(" ")).collect()
}

/// The matches for one need, the good ones first, and each tool's share of the ranker's best score.
fn judge(catalog: &Catalog, text: &str, meant: &[f32], for_whole: &[f32]) -> (Vec<Hit>, Vec<f32>) {
    let message = Message::read(&catalog.index, text, READ_CHARACTERS);
    let words = need::words(catalog, text, &message);
    let mut scores = Scores::new(catalog.tools.len(), Detail::None);
    lexical::score(catalog, &query::terms(catalog, &message), 1.0, &mut scores);
    meant.iter().enumerate().for_each(|(id, &score)| scores.add(id, Part::Meaning, score));
    let best = scores.best().max(f32::EPSILON);
    let ranked: Vec<f32> = scores.values.iter().map(|score| score / best).collect();

    // `users__list` says "user" less often than the tools for a user's parts do, but its name is all asked for.
    for &(term, worth) in words.iter().flat_map(|word| &word.terms) {
        for &(id, share) in catalog.index.find(term).names {
            scores.add(id as usize, Part::Text, best * worth * share);
        }
    }
    let hit = |id: ToolId| {
        let fit = need::fit(catalog, &words, id);
        let is_meant = meant.get(id).is_some_and(|&score| score >= SOLID_MEANING * catalog.model.meaning);
        let is_covered = fit.object >= GOOD_OBJECT && fit.coverage >= GOOD_COVERAGE && !fit.is_elsewhere;
        let is_phrased = !fit.is_elsewhere
            && catalog.hints.is_phrased(id)
            && ranked[id] * best >= SOLID_PHRASING
            && fit.object >= GOOD_COVERAGE;
        let points = fit.points().max(f32::from(is_meant))
            + RANKED * ranked[id]
            + USUAL * catalog.learned.shares[id].sqrt()
            + RANKED_FOR_WHOLE * for_whole.get(id).unwrap_or(&0.0);
        Hit { id, points, fit, is_good: is_meant || is_covered || is_phrased || words.is_empty() }
    };
    let candidates = scores.leaders(CANDIDATES, |id| catalog.tools[id].is_permitted());
    let mut hits: Vec<Hit> = candidates.into_iter().map(hit).collect();
    hits.retain(|hit| hit.is_good || hit.fit.object >= WEAK_OBJECT);
    // Phrasings tell what no definition does, so the ranker's own first choice always comes close.
    let most = hits.iter().filter(|hit| hit.is_good).fold(0.0, |most, hit| hit.points.max(most));
    for hit in hits.iter_mut().filter(|hit| hit.is_good && ranked[hit.id] >= 1.0) {
        hit.points = hit.points.max(most * (1.0 + CLOSE_SHARE) / 2.0);
    }
    hits.sort_by(|a, b| b.is_good.cmp(&a.is_good).then(b.points.total_cmp(&a.points)));
    let bar = hits.first().map_or(0.0, |hit| hit.points * LEAST_SHARE);
    hits.retain(|hit| hit.points >= bar);
    (hits, ranked)
}
