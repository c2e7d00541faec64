//! Gives each tool its roles, from its name, its description and its server.

use rustc_hash::FxHashMap;

use super::{Names, Tool, ToolId};
use crate::lexicon::roles::{self, Clue, Role, RoleId, Slot, Subjects};
use crate::lexicon::{self, CREATE, Class, Classes, DELETE, GET, LIST, ROLES, SEND, SPELLER, UPDATE};
use crate::settings::Settings;
use crate::text::{self, Piece, Term};

/// How much of a description is read for its subject, and how many of its words may stand in for a name.
const LEAD_CHARACTERS: usize = 160;
const LEAD_WORDS: usize = 5;

/// A role that fits worse than this is not given.
const LEAST_FIT: f32 = 0.15;

/// The fit for each word beyond a verb and a noun: `list_board_issues` is wanted less than `list_issues`.
const SPECIALIST: f32 = 0.92;

/// A tool in a role. `fit` is 1 where the subject is certain and the role accounts for all of the name.
#[derive(Clone, Copy)]
pub struct RoleAssignment {
    pub tool: ToolId,
    pub role: RoleId,
    pub fit: f32,
}

pub struct Roles {
    /// Sorted by role, the best fit first.
    pub castings: Vec<RoleAssignment>,
    /// Each tool's main role.
    pub main: Vec<Option<RoleAssignment>>,
    /// The tools of each product or server that has a proper name.
    pub brands: FxHashMap<Term, Vec<ToolId>>,
    /// The tools of each server that is called by an ordinary word.
    pub namesakes: FxHashMap<Term, Vec<ToolId>>,
    pub forms: Vec<Form>,
    /// Each tool that changes many things at once, with the tool of its server that changes one.
    pub bulk_twins: Vec<(ToolId, ToolId)>,
}

/// What can be told from any tool's name: what it does, as sets of `data/verbs.toml`, and to what.
#[derive(Clone, Copy, Default)]
pub struct Form {
    pub verbs: u16,
    pub noun: Option<Term>,
    /// The number of its other words.
    pub qualifiers: usize,
}

#[derive(Clone, Copy)]
pub struct Word {
    pub term: Term,
    pub clue: Clue,
    is_plural: bool,
    means_several: bool,
    /// Whether a role need not account for it.
    pub is_filler: bool,
    is_english: bool,
}

/// The words that say what one tool is.
struct Described {
    name: Vec<Word>,
    lead: Vec<Word>,
}

/// Reads texts into words, looking each one up once.
#[derive(Default)]
pub struct Words(FxHashMap<u64, Word>);

impl Words {
    pub fn read(&mut self, text: &str, is_name: bool) -> Vec<Word> {
        let mut words = Vec::new();
        let mut add = |word: &str, is_joined: bool| {
            let hash = text::hash(word);
            let known = *self.0.entry(hash).or_insert_with(|| {
                let (term, classes) = (text::term(word), Classes::of(hash));
                Word {
                    term,
                    clue: Clue::of(term),
                    is_plural: text::is_plural(word),
                    means_several: classes.has(Class::Several),
                    is_filler: classes.has(Class::Stop) || classes.has(Class::Filler) || word.len() < 2,
                    is_english: !text::Speller::accepts(word) || classes.is_listed() || SPELLER.has(word),
                }
            });
            words.push(Word {
                is_filler: known.is_filler || is_joined,
                is_english: known.is_english || is_joined,
                ..known
            });
        };
        text::scan(text, |piece| match piece {
            Piece::Word(word) => match is_name.then(|| lexicon::english_halves(word)).flatten() {
                Some([first, second]) => {
                    [(first, false), (second, false), (word, true)].into_iter().for_each(|(w, j)| add(w, j))
                }
                None => add(word, false),
            },
            Piece::Joined(word) => add(word, true),
            Piece::Unspaced(_) => {}
        });
        words
    }
}

impl Roles {
    pub fn new(
        tools: &[Tool],
        toolsets: &[Vec<ToolId>],
        hinted: &[ToolId],
        names: &Names,
        settings: &Settings,
    ) -> Self {
        let mut roles = Self {
            castings: Vec::new(),
            main: vec![None; tools.len()],
            brands: FxHashMap::default(),
            namesakes: FxHashMap::default(),
            forms: vec![Form::default(); tools.len()],
            bulk_twins: Vec::new(),
        };
        let mut words = Words::default();
        for members in toolsets {
            let members: Vec<ToolId> = members
                .iter()
                .copied()
                .filter(|&id| tools[id].is_permitted() && !tools[id].is_ours())
                .collect();
            // Tools without a toolset have nothing to do with each other.
            let is_loose = members.first().is_some_and(|&id| tools[id].toolset.is_empty());
            for members in members.chunks(if is_loose { 1 } else { usize::MAX }) {
                roles.cast_toolset(tools, members, &mut words);
            }
        }
        for (mark, products) in lexicon::LIKELY_MARKS {
            roles.namesakes.extend(roles.tools_of(products).map(|tools| (*mark, tools)));
        }
        for (mark, products) in lexicon::SURE_MARKS {
            roles.brands.extend(roles.tools_of(products).map(|tools| (*mark, tools)));
        }
        // What is known of Hermes's own tools is better than a doubtful role.
        roles.castings.retain(|casting| casting.fit > 0.9 || hinted.binary_search(&casting.tool).is_err());
        for (name, role) in
            settings.hints.iter().filter_map(|(name, hint)| Some((name, roles::named(hint.role.as_ref()?)?)))
        {
            let given = names.get(name);
            roles.castings.retain(|casting| !given.contains(&casting.tool));
            roles.castings.extend(given.iter().map(|&tool| RoleAssignment { tool, role, fit: 1.0 }));
        }
        roles.castings.iter().rev().for_each(|&casting| roles.main[casting.tool] = Some(casting));
        roles.castings.sort_by(|a, b| a.role.cmp(&b.role).then(b.fit.total_cmp(&a.fit)));
        roles
    }

    /// The tools in `role`, the best fit first.
    pub fn cast_as(&self, role: RoleId) -> &[RoleAssignment] {
        let from = self.castings.partition_point(|casting| casting.role < role);
        &self.castings[from..][..self.castings[from..].partition_point(|casting| casting.role == role)]
    }

    pub fn role_of(&self, id: ToolId) -> Option<&'static Role> {
        self.main[id].map(|casting| &ROLES[usize::from(casting.role)])
    }

    /// The subject of a tool's main role.
    pub fn subject_of(&self, id: ToolId) -> Option<u8> {
        self.role_of(id).map(|role| role.subject)
    }

    /// The tools of the servers that are called by any of `names`, if there are any.
    fn tools_of(&self, names: &[Term]) -> Option<Vec<ToolId>> {
        let called = names.iter().flat_map(|name| [self.brands.get(name), self.namesakes.get(name)]);
        let mut tools: Vec<ToolId> = called.flatten().flatten().copied().collect();
        tools.sort_unstable();
        tools.dedup();
        (!tools.is_empty()).then_some(tools)
    }

    fn cast_toolset(&mut self, tools: &[Tool], members: &[ToolId], words: &mut Words) {
        let server = words.read(tools[members[0]].source(), true);
        let describe = |&id: &ToolId| {
            let lead = text::ends(tools[id].own_description(), LEAD_CHARACTERS).0;
            let mut name = words.read(tools[id].short_name(), true);
            let mut lead = [words.read(&tools[id].title, false), words.read(lead, false)].concat();
            lead.truncate(LEAD_CHARACTERS / 6);
            name.iter_mut().for_each(|word| word.is_filler |= server.iter().any(|own| own.term == word.term));
            Described { name, lead }
        };
        let mut described: Vec<Described> = members.iter().map(describe).collect();
        // `browser` in `browser_click` says nothing that tells the tools of its server apart.
        let opening =
            |tool: &Described| tool.name.first().filter(|word| word.clue.verbs == 0).map(|word| word.term);
        if described.len() > 2
            && opening(&described[0]).is_some()
            && described.iter().all(|tool| opening(tool) == opening(&described[0]))
        {
            described.iter_mut().for_each(|tool| tool.name[0].is_filler = true);
        }
        self.bulk_twins.extend(bulk_twins(members, &described));
        let mut shares = [0.0; Subjects::BITS as usize];
        for tool in &described {
            let shown = clues(&tool.name).any() | clues(&tool.lead).any();
            each(shown)
                .for_each(|subject| shares[usize::from(subject)] += 1.0 / (described.len() + 1) as f32);
        }
        let common =
            (0..).zip(shares).filter(|&(_, share)| share > 0.25).fold(0, |set, (at, _)| set | 1 << at);

        for (&id, tool) in members.iter().zip(&described) {
            let brands = server.iter().filter(|word| !word.is_english || word.clue.products != 0);
            for brand in brands.chain(tool.name.first().filter(|word| word.clue.products != 0)) {
                let branded = self.brands.entry(brand.term).or_default();
                branded.extend((branded.last() != Some(&id)).then_some(id));
            }
            for word in
                server.iter().filter(|word| word.is_english && word.clue.products == 0 && !word.is_filler)
            {
                self.namesakes.entry(word.term).or_default().extend(tools[id].mcp.then_some(id));
            }
            let nouns = tool.name.iter().filter(|word| !word.is_filler && word.clue.verbs == 0);
            self.forms[id] = Form {
                verbs: tool
                    .name
                    .iter()
                    .map(|word| word.clue.verbs)
                    .find(|&verbs| verbs != 0)
                    .unwrap_or_default(),
                noun: nouns.clone().next_back().map(|word| word.term),
                qualifiers: nouns.count().saturating_sub(1),
            };
            let [name, server, lead] = [&tool.name, &server, &tool.lead].map(|words| clues(words));
            let sureness = |subject: u8| {
                let worth = |set: Subjects, worth: f32| if set >> subject & 1 == 1 { worth } else { 0.0 };
                let named = worth(name.products, 0.8) + worth(server.any(), 0.7) + worth(name.cues, 0.4);
                named
                    + worth(name.nouns & !name.cues, 0.25)
                    + worth(lead.any(), 0.25)
                    + 0.7 * shares[usize::from(subject)]
            };
            let subjects: Vec<(u8, f32)> = each(name.any() | name.nouns | server.any() | lead.any() | common)
                .map(|of| (of, sureness(of)))
                .collect();
            let mut cast = cast(id, &tool.name, &subjects, 1.0);
            if cast.is_empty() {
                let lead: Vec<Word> =
                    tool.lead.iter().filter(|word| !word.is_filler).take(LEAD_WORDS).copied().collect();
                cast = self::cast(id, &lead, &subjects, 0.6);
            }
            self.castings.extend(cast);
        }
    }
}

/// The pairs of tools whose names differ only in that the first is for several things: by a word such as
/// `batch`, or by a plural after a verb that writes.
fn bulk_twins(members: &[ToolId], described: &[Described]) -> Vec<(ToolId, ToolId)> {
    let (mut bulk, mut single) = (Vec::new(), FxHashMap::default());
    for (&id, tool) in members.iter().zip(described) {
        let telling = tool.name.iter().filter(|word| !word.is_filler && !word.means_several);
        let job = telling.clone().fold(0, |job: Term, word| job.wrapping_add(word.term));
        let is_plural = telling.clone().any(|word| word.is_plural);
        let is_marked = tool.name.iter().any(|word| word.means_several && !word.is_filler);
        if is_marked || is_plural && clues(&tool.name).verbs & (CREATE | UPDATE | DELETE | SEND) != 0 {
            bulk.push((id, job));
        } else if !is_plural {
            single.insert(job, id);
        }
    }
    bulk.into_iter().filter_map(|(id, job)| Some((id, *single.get(&job)?))).collect()
}

fn clues(words: &[Word]) -> Clue {
    words.iter().fold(Clue::default(), |all, word| Clue {
        products: all.products | word.clue.products,
        cues: all.cues | word.clue.cues,
        nouns: all.nouns | word.clue.nouns,
        verbs: all.verbs | word.clue.verbs,
    })
}

fn each(mut subjects: Subjects) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let subject = (subjects != 0).then(|| subjects.trailing_zeros() as u8);
        subjects &= subjects.wrapping_sub(1);
        subject
    })
}

/// The roles among `subjects` that fit `words` best. Each subject comes with how sure it is, from 0 up.
fn cast(tool: ToolId, words: &[Word], subjects: &[(u8, f32)], trust: f32) -> Vec<RoleAssignment> {
    let mut words = words.to_vec();
    words.truncate(u32::BITS as usize);
    // `get_issues` lists them, and `create_issues` is for several at once.
    let is_plural = words.iter().rfind(|word| !word.is_filler).is_some_and(|last| last.is_plural);
    let listing = words.iter_mut().filter(|word| is_plural && word.clue.verbs & GET != 0);
    listing.for_each(|word| word.clue.verbs |= LIST);
    let is_bulk = is_plural && clues(&words).verbs & (CREATE | UPDATE | DELETE) != 0;
    // The product in `jira_get_issue` does not make it a specialist.
    let is_telling = |&(at, word): &(usize, &Word)| !word.is_filler && (at > 0 || word.clue.products == 0);
    let telling = words.iter().enumerate().filter(is_telling).count();
    let plainness = SPECIALIST.powi((telling.saturating_sub(2) + usize::from(is_bulk)).min(2) as i32);
    let mut found: Vec<(f32, RoleAssignment)> = Vec::new();
    for &(subject, sureness) in subjects {
        for (role, known) in roles::of_subject(subject) {
            // A verb alone, as in `jira_search`, says nothing unless the subject is plain.
            let patterns = known
                .patterns
                .iter()
                .filter(|slots| slots.len() > 1 || slots[0].verbs == 0 || sureness >= 0.8);
            for (share, closeness) in patterns.filter_map(|slots| fit(slots, &words, subject)) {
                let fit = trust * plainness * share * sureness.min(1.0);
                found.push((fit * closeness * (1.0 + 0.1 * sureness), RoleAssignment { tool, role, fit }));
            }
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = found.first().map_or(0.0, |first| first.0);
    let mut cast: Vec<RoleAssignment> = Vec::new();
    for (_, casting) in found.into_iter().filter(|found| found.0 >= 0.99 * best && found.1.fit >= LEAST_FIT) {
        cast.extend(cast.iter().all(|other| other.role != casting.role).then_some(casting));
    }
    cast
}

/// If each of `slots` has one of `words`: how far they account for all the words, and a factor that prefers
/// the more exact of two patterns that both do.
fn fit(slots: &[Slot], words: &[Word], subject: u8) -> Option<(f32, f32)> {
    let (mut filled, mut closeness, mut is_listed_by_plural) = (0u32, 1.0, false);
    for slot in slots {
        let is_listed = |word: &Word| slot.terms.contains(&(word.term as u32));
        let fillers =
            (0..).zip(words).filter(|(_, word)| word.clue.verbs & slot.verbs != 0 || is_listed(word));
        let fillers = fillers.fold(0u32, |set, (at, _)| set | 1 << at);
        // One word cannot fill two slots, as `post` might.
        if fillers & !filled == 0 {
            return None;
        }
        let first = &words[(fillers & !filled).trailing_zeros() as usize];
        let is_listing = first.clue.verbs & GET != 0 && first.clue.verbs & slot.verbs & LIST != 0;
        is_listed_by_plural |= is_listing && slot.verbs & GET == 0;
        closeness += if is_listing {
            0.13
        } else if is_listed(first) {
            0.12
        } else {
            0.1
        };
        filled |= if slot.verbs == 0 { fillers } else { 1 << (fillers & !filled).trailing_zeros() };
    }
    // `get_issue_watchers` lists no issues.
    let last = words.iter().rposition(|word| !word.is_filler).unwrap_or_default();
    if is_listed_by_plural && filled >> last & 1 == 0 {
        return None;
    }
    let is_stray = |(at, word): &(u32, &Word)| {
        filled >> at & 1 == 0 && !word.is_filler && word.clue.any() >> subject & 1 == 0
    };
    let strays = (0..).zip(words).filter(is_stray).count();
    Some((1.0 / (1 + strays * (strays + 2)) as f32 + if strays > 0 { 0.1 } else { 0.0 }, closeness))
}
