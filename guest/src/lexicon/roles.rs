//! What tools do, whoever made them: the roles and subjects of `data/roles/`.

use super::{CREATE, DELETE, GET, LIST, ROLE_WORDS, ROLES, SEARCH, SEND, UPDATE};
use crate::text::Term;

/// A position in `ROLES`.
pub type RoleId = u16;

/// A set of subjects, one bit each.
pub type Subjects = u64;

/// One thing that servers offer, such as searching mail.
pub struct Role {
    /// The subject's name and its own, as `mail.search`.
    pub name: &'static str,
    /// The number of its subject's bit. A subject's roles are neighbours.
    pub subject: u8,
    /// The documents of its own phrasings and of its whole subject's.
    pub documents: [u16; 2],
    /// The share of the requests on its subject that need it.
    pub prior: f32,
    /// The share of messages that are on its subject, for a user who has such a server.
    pub subject_prior: f32,
    /// The ways in which its tools are named. A name fits one if it has a word for each slot.
    pub patterns: &'static [&'static [Slot]],
    /// The same for the whole name of an agent's own tool, in a role that agents cannot work without.
    pub core: &'static [&'static [Slot]],
    /// The roles that are needed first, and those that tend to follow, the likeliest first.
    pub before: &'static [RoleId],
    pub after: &'static [RoleId],
}

impl Role {
    /// Whether its tools change something, and none of them is named for reading.
    pub fn only_writes(&self) -> bool {
        let verbs = self.patterns.iter().copied().flatten().fold(0, |verbs, slot| verbs | slot.verbs);
        verbs & (CREATE | UPDATE | DELETE | SEND) != 0 && verbs & (SEARCH | LIST | GET) == 0
    }
}

/// The words that may stand in one place of a name.
pub struct Slot {
    /// Sets of `data/verbs.toml`, one bit each.
    pub verbs: u16,
    /// The low halves of terms.
    pub terms: &'static [u32],
}

/// What a word in a tool's name or description says of its role.
#[derive(Clone, Copy, Default)]
pub struct Clue {
    /// The subjects in which it names a product, and those that it is a cue for.
    pub products: Subjects,
    pub cues: Subjects,
    /// The subjects whose tools it names, if those are few.
    pub nouns: Subjects,
    /// The sets of verbs that have it.
    pub verbs: u16,
}

impl Clue {
    pub fn of(term: Term) -> Self {
        let mut clue = Self::default();
        for [number, kind] in ROLE_WORDS.get(term).map(u16::to_le_bytes) {
            match kind {
                0 => clue.products |= 1 << number,
                1 => clue.cues |= 1 << number,
                2 => clue.verbs |= 1 << number,
                _ => clue.nouns |= 1 << number,
            }
        }
        clue
    }

    /// The subjects that it points to in either way.
    pub fn any(self) -> Subjects {
        self.products | self.cues
    }
}

/// The roles of one subject.
pub fn of_subject(subject: u8) -> impl Iterator<Item = (RoleId, &'static Role)> {
    let first = ROLES.partition_point(|role| role.subject < subject);
    (first as RoleId..).zip(&ROLES[first..]).take_while(move |(_, role)| role.subject == subject)
}

/// The role called `name`.
pub fn named(name: &str) -> Option<RoleId> {
    ROLES.iter().position(|role| role.name.eq_ignore_ascii_case(name)).map(|at| at as RoleId)
}

/// The name of the role that is most like `name`.
pub fn nearest(name: &str) -> &'static str {
    let likeness = |role: &&Role| (strsim::sorensen_dice(name, role.name) * 1e3) as u32;
    ROLES.iter().max_by_key(likeness).map_or("", |role| role.name)
}
