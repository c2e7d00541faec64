//! Estimates, before any message, how often each tool is needed and which tools are needed together.

use super::{Catalog, ToolId};
use crate::lexicon::roles::{Role, RoleId};
use crate::lexicon::{DELETE, GET, LIST, ROLES, SEARCH};

/// The share of messages that is assumed to be for a server whose subject is not known.
const UNKNOWN_SUBJECT: f32 = 0.04;

/// The chance that a conversation which needs one tool needs another that is tied to it.
const COMPANION: f32 = 0.5;

/// The same for a step before it in its chain, unless its share of the server's use says more.
const EARLIER_STEP: f32 = 0.3;

/// What is left of a tool's chance where another in view does the same job.
const BESIDE_TWIN: f32 = 0.5;

/// Which way along a chain of tools: search, then read, then change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Before,
    After,
}

impl Catalog {
    /// The share of the requests to its server that need a tool, by its role or else by its name.
    pub(super) fn shipped_share(&self, id: ToolId) -> f32 {
        let form = self.roles.forms[id];
        let verb = match form.verbs {
            verbs if verbs & (SEARCH | LIST | GET) != 0 => 2.0,
            verbs if verbs & DELETE != 0 => 0.3,
            _ => 1.0,
        };
        let unknown = verb / ((self.toolset_of(&id).len() + 3) * (1 + form.qualifiers)) as f32;
        let cast = self.roles.main[id].zip(self.roles.role_of(id));
        cast.map_or(unknown, |(casting, role)| casting.fit * role.prior + (1.0 - casting.fit) * unknown)
    }

    /// The share of messages that are on the subject of a tool.
    pub(super) fn subject_prior(&self, id: ToolId) -> f32 {
        self.roles.role_of(id).map_or(UNKNOWN_SUBJECT, |role| role.subject_prior)
    }

    /// The tools that come before or after `id`, each with how close the tie is.
    pub(crate) fn chain(&self, id: ToolId, direction: Direction) -> Vec<(ToolId, f32)> {
        let own = self.roles.forms[id];
        let (finds, reads) = (|verbs| verbs & (SEARCH | LIST) != 0, |verbs| verbs & GET != 0);
        // Whatever a `widget` is, `list_widgets` comes before `get_widget`.
        let is_next = |&&other: &&ToolId| {
            let form = self.roles.forms[other];
            let (first, second) = if direction == Direction::Before { (form, own) } else { (own, form) };
            let follows = finds(first.verbs)
                && if direction == Direction::Before { !finds(second.verbs) } else { reads(second.verbs) };
            form.noun == own.noun && form.qualifiers <= own.qualifiers && follows
        };
        let fit = self.roles.main[id].map_or(0.0, |casting| casting.fit);
        let related_tools = if fit < 1.0 { self.toolset_of(&id) } else { &[] };
        let mut chain: Vec<_> =
            related_tools.iter().filter(is_next).take(2).map(|&other| (other, 1.0 - fit)).collect();

        let Some(role) = self.roles.role_of(id) else { return chain };
        for (place, &next) in roles(role, direction).iter().enumerate() {
            let is_abroad = ROLES[usize::from(next)].subject != role.subject;
            let cast = self.roles.cast_as(next).iter();
            let cast =
                cast.filter(|other| is_abroad || self.tools[other.tool].toolset == self.tools[id].toolset);
            let tie = fit.sqrt() * 3.0 / (3 + place) as f32;
            chain.extend(cast.take(2).map(|other| (other.tool, tie * other.fit)));
        }
        chain
    }

    /// The tools of the server of `id` that are on its subject, or on none that is known.
    pub(crate) fn family_of<'a>(&'a self, id: &'a ToolId) -> impl Iterator<Item = ToolId> {
        let subject = self.roles.subject_of(*id);
        let is_kin =
            move |&other: &ToolId| subject.zip(self.roles.subject_of(other)).is_none_or(|(a, b)| a == b);
        self.toolset_of(id).iter().copied().filter(is_kin)
    }

    /// `ids`, the most often needed first. It changes no more often than the user's habits do.
    pub(crate) fn by_demand(&self, ids: &[ToolId]) -> Vec<ToolId> {
        let frequent = &self.learned.frequent;
        let demand = |id: ToolId| match frequent.iter().position(|&other| other == id) {
            Some(place) => 1.0 + 1.0 / (1 + place) as f32,
            None if self.hints.priors[id] > 0.0 => self.hints.priors[id],
            None => self.subject_prior(id) * self.shipped_share(id),
        };
        let mut ranked: Vec<(f32, ToolId)> = ids.iter().map(|&id| (demand(id), id)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        ranked.into_iter().map(|(_, id)| id).collect()
    }

    /// The tools that are known to go with `ids`, or may be needed before them, with that chance, the likeliest first. Those
    /// that come after a tool are revealed once it has run.
    pub(crate) fn needed_with(&self, ids: &[ToolId]) -> Vec<(ToolId, f32)> {
        let mut found = Vec::new();
        for &id in ids {
            found.extend(self.learned.companions(id));
            found.extend(self.hints.companions[id].iter().map(|&other| (other, COMPANION)));
            if self.hints.hinted.binary_search(&id).is_err() {
                for (other, tie) in self.chain(id, Direction::Before) {
                    let share = self.learned.shares[other];
                    found.push((other, share.max(EARLIER_STEP * tie * share.sqrt())));
                }
                // A tool that acts takes ids, which come from its server's lists.
                let acts = self.roles.forms[id].verbs & (SEARCH | LIST | GET) == 0;
                let lists =
                    self.family_of(&id).filter(|&other| acts && self.roles.forms[other].verbs & LIST != 0);
                found.extend(lists.map(|other| (other, self.learned.shares[other])));
            }
        }
        found.retain(|&(id, _)| self.rankable[id]);
        found.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        found
    }

    /// The factor for the chance that `id` is needed, given the tools that the model has `seen`.
    pub(crate) fn twin_factor(&self, id: ToolId, seen: &[bool]) -> f32 {
        let has_twin = self.roles.main[id].is_some_and(|own| {
            self.roles.cast_as(own.role).iter().any(|other| other.fit >= own.fit && seen[other.tool])
        });
        if has_twin { BESIDE_TWIN } else { 1.0 }
    }
}

fn roles(role: &Role, direction: Direction) -> &[RoleId] {
    if direction == Direction::Before { role.before } else { role.after }
}
