//! The chance that a tool will be needed, now that another has been called. It is a logistic model of how the
//! two are tied, of the user's request and of what was learned. `tests/bench/fit_next.py` fits its weights.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;

use crate::catalog::{Catalog, Direction, ToolId};
use crate::lexicon::{DELETE, GET, LIST, SEARCH};
use crate::rank::Chances;
use crate::rank::select::Choice;

/// How many of a message's best tools are remembered for the rest of its turn.
const LEADS: usize = 48;

/// The log-odds of a tool that is not among them, and of the likeliest that counts as such.
const FLOOR: f32 = -8.0;
const CEILING: f32 = 2.0;

/// A tool of another server is a candidate by the message alone from these log-odds on.
const LEAST_ABROAD: f32 = -4.0;

const TERMS: [&str; 17] = [
    "bias",
    "server",
    "share",
    "usual",
    "first_usual",
    "prior",
    "after",
    "before",
    "companion",
    "learned",
    "asked",
    "asked_most",
    "noun",
    "follows_write",
    "first",
    "twin",
    "deletes",
];

static WEIGHTS: LazyLock<[f32; TERMS.len()]> = LazyLock::new(|| {
    let weights: BTreeMap<&str, f32> =
        serde_json::from_str(include_str!("next_tools.json")).unwrap_or_default();
    TERMS.map(|term| weights.get(term).copied().unwrap_or_default())
});

/// The tools that a message points to, each with its log-odds in tenths.
pub type Leads = Vec<(ToolId, i8)>;

pub fn leads(catalog: &Catalog, choice: &Choice) -> Leads {
    let chances = Chances::new(&catalog.model, &choice.scores);
    let lead = |id: ToolId| {
        let chance = choice.chance(&chances, id);
        (id, ((chance / (1.0 - chance)).ln().clamp(FLOOR, CEILING) * 10.0) as i8)
    };
    let mut ids = choice.scores.leaders(LEADS, |id| catalog.rankable[id]);
    ids.extend(choice.by_clause.iter().map(|&(id, _)| id).filter(|id| !ids.contains(id)).collect::<Vec<_>>());
    ids.into_iter().map(lead).collect()
}

/// A tool that may be needed.
pub struct Candidate {
    pub id: ToolId,
    pub chance: f32,
    terms: [f32; TERMS.len()],
}

/// The tools that the model has not `seen` and may need after a call to `called`, the likeliest first. It
/// says most if that `is_first` of its kind in the conversation.
pub fn after(
    catalog: &Catalog,
    called: ToolId,
    is_first: bool,
    leads: &Leads,
    seen: &[bool],
) -> Vec<Candidate> {
    let (later, earlier) =
        (catalog.chain(called, Direction::After), catalog.chain(called, Direction::Before));
    let (learned, companions, server) =
        (catalog.learned.companions(called), &catalog.hints.companions[called], catalog.toolset_of(&called));
    let tie = |ties: &[(ToolId, f32)], id: ToolId| {
        ties.iter().filter(|tied| tied.0 == id).fold(0.0, |most, tied| tied.1.max(most))
    };
    let asked =
        |id: ToolId| leads.iter().find(|lead| lead.0 == id).map_or(FLOOR, |lead| f32::from(lead.1) / 10.0);

    let mut ids: Vec<ToolId> =
        [&later[..], &earlier, learned].concat().into_iter().map(|(id, _)| id).collect();
    ids.extend(catalog.family_of(&called).chain(companions.iter().copied()));
    ids.extend(
        leads.iter().map(|lead| lead.0).filter(|&id| asked(id) >= LEAST_ABROAD || server.contains(&id)),
    );
    ids.sort_unstable();
    ids.dedup();
    ids.retain(|&id| id != called && catalog.rankable.get(id) == Some(&true) && !seen[id]);

    let asked_most = ids.iter().filter(|id| server.contains(id)).fold(FLOOR, |most, &id| asked(id).max(most));
    let (own, first) = (catalog.roles.forms[called], f32::from(is_first));
    let candidate = |id: ToolId| {
        let (form, is_here) =
            (catalog.roles.forms[id], catalog.tools[id].toolset == catalog.tools[called].toolset);
        let (here, share) = (f32::from(is_here), catalog.learned.shares[id]);
        let terms = [
            1.0,
            here,
            (share + 0.01).ln(),
            here * share,
            here * share * first,
            tie(&catalog.learned.priors, id),
            tie(&later, id),
            tie(&earlier, id),
            f32::from(companions.contains(&id)),
            tie(learned, id),
            asked(id) - FLOOR,
            f32::from(is_here && asked_most > FLOOR && asked(id) == asked_most),
            f32::from(is_here && form.noun.is_some() && form.noun == own.noun),
            f32::from(is_here && own.verbs != 0 && own.verbs & (SEARCH | LIST | GET) == 0),
            here * first,
            1.0 - catalog.twin_factor(id, seen),
            f32::from(form.verbs & DELETE != 0),
        ];
        let odds: f32 = terms.iter().zip(*WEIGHTS).map(|(term, weight)| term * weight).sum();
        Candidate { id, chance: 1.0 / (1.0 + (-odds).exp()), terms }
    };
    let mut candidates: Vec<_> = ids.into_iter().map(candidate).collect();
    candidates.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    candidates
}

/// A candidate as the `next` event gives it.
#[derive(Serialize)]
pub struct Explained<'a> {
    name: &'a str,
    chance: f32,
    terms: BTreeMap<&'static str, f32>,
}

impl Candidate {
    pub fn explained<'a>(&self, catalog: &'a Catalog) -> Explained<'a> {
        Explained {
            name: &catalog.tools[self.id].name,
            chance: self.chance,
            terms: TERMS.into_iter().zip(self.terms).collect(),
        }
    }
}
