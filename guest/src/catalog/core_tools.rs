//! Recognises the tools that an agent cannot work without: its shell, its file tools and its way to answer.

use super::roles::{Word, Words};
use super::{Catalog, Tool, ToolId};
use crate::lexicon::roles::{Role, Slot};
use crate::lexicon::{ANSWER_OPENINGS, ANSWER_PHRASES, ANSWER_WORDS, ROLES};
use crate::text;

/// How much of each end of a description, and of a schema, is read.
const READ_CHARACTERS: usize = 400;

/// An agent has few tools in one role. More are an unmarked server's, whose names are longer.
const MOST_IN_A_ROLE: usize = 4;

/// The agent's own tools in the roles that have `core` patterns, and those that say they give its answer.
/// A tool with a toolset is a server's or Hermes's, and so is never one.
pub fn find(tools: &[Tool]) -> Vec<ToolId> {
    let (mut words, mut found, mut core) = (Words::default(), Vec::new(), Vec::new());
    let roles: Vec<&Role> = ROLES.iter().filter(|role| !role.core.is_empty()).collect();
    for (id, tool) in tools.iter().enumerate() {
        if !tool.toolset.is_empty() || tool.mcp || tool.deferred || !tool.is_permitted() {
            continue;
        }
        let name = words.read(&tool.name, true);
        let role = roles.iter().position(|role| {
            role.core.iter().any(|slots| is_spelt(&name, slots)) && speaks_of(tool, role.subject, &mut words)
        });
        found.extend(role.map(|role| (role, tool.name.len(), id)));
        core.extend((role.is_none() && says_it_answers(tool)).then_some(id));
    }
    found.sort_unstable();
    let by_role = found.chunk_by(|a, b| a.0 == b.0);
    core.truncate(MOST_IN_A_ROLE);
    core.extend(by_role.flat_map(|cast| cast.iter().take(MOST_IN_A_ROLE)).map(|&(.., id)| id));
    core
}

/// Whether `slots` account for the whole `name`. A further word, as in `drive_read_file`, names a server.
fn is_spelt(name: &[Word], slots: &[Slot]) -> bool {
    let fills = |word: &Word, slot: &Slot| {
        word.clue.verbs & slot.verbs != 0 || slot.terms.contains(&(word.term as u32))
    };
    slots.iter().all(|slot| name.iter().any(|word| fills(word, slot)))
        && name.iter().all(|word| word.is_filler || slots.iter().any(|slot| fills(word, slot)))
}

/// Whether a tool has a word for `subject`, which tells a `search` of files from one of the web.
fn speaks_of(tool: &Tool, subject: u8, words: &mut Words) -> bool {
    [&tool.name, &tool.description, &tool.schema].into_iter().any(|text| {
        let opening = words.read(text::ends(text, READ_CHARACTERS).0, false);
        opening.iter().any(|word| word.clue.any() >> subject & 1 == 1)
    })
}

fn says_it_answers(tool: &Tool) -> bool {
    let (start, end) = text::ends(&tool.description, READ_CHARACTERS);
    let description = [start, end].join("\n").to_lowercase();
    ANSWER_PHRASES.iter().any(|phrase| description.contains(phrase))
}

impl Catalog {
    /// The tools by which a model may give its answer, when the request lets it do nothing but call a tool.
    pub(crate) fn answer_tools(&self) -> impl Iterator<Item = &Tool> {
        // Frameworks name such a tool after the class of its schema, unlike the functions beside it.
        let is_class = |tool: &Tool| tool.name.starts_with(|c: char| c.is_ascii_uppercase());
        let classes_stand_out =
            self.tools.iter().filter(|tool| is_class(tool)).count() * 4 <= self.tools.len();
        self.tools.iter().filter(|tool| !tool.mcp).filter(move |tool| {
            let name = tool.name.to_lowercase();
            let mut words = name.split(['_', '-']);
            words.clone().next().is_some_and(|first| ANSWER_OPENINGS.contains(&first))
                || words.all(|word| ANSWER_WORDS.contains(&word) || ANSWER_OPENINGS.contains(&word))
                || says_it_answers(tool)
                || (classes_stand_out && is_class(tool))
        })
    }
}
