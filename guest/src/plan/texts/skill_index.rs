//! Reads an agent's index of skills in its system prompt, and says what to cut to leave a skill's name alone.

use std::ops::Range;

const OPEN: &str = "<available_skills>";
const CLOSE: &str = "</available_skills>";

/// Hermes writes this where it has shortened the index itself.
const BUDGETED: &str = " [names only]:";

pub struct SkillIndex {
    /// Where it is in the prompt.
    pub span: Range<usize>,
    pub entries: Vec<Entry>,
    /// The folder that has most of the skills, each as `NAME/SKILL.md`.
    pub folder: String,
}

pub struct Entry {
    pub name: String,
    pub description: String,
    /// The parts of the prompt that go with its description.
    pub cuts: Vec<Range<usize>>,
}

impl SkillIndex {
    /// The index in `prompt`, if it has one in a markup that is known. Unless the agent `loads_by_name`, a skill
    /// keeps a location that cannot be told from its name.
    pub fn read(prompt: &str, loads_by_name: bool) -> Option<Self> {
        let end = prompt.rfind(CLOSE)?;
        let start = prompt[..end]
            .match_indices(OPEN)
            .map(|(at, _)| at)
            .filter(|&at| prompt[at + OPEN.len()..].starts_with(['\n', '\r', '<']))
            .last()?;
        let body = start + OPEN.len()..end;
        let mut index = Self { span: start..end + CLOSE.len(), entries: Vec::new(), folder: String::new() };
        if prompt[body.clone()].trim_start().starts_with("<skill>") {
            index.read_elements(prompt, body, loads_by_name)?;
        } else if !prompt[body.clone()].contains(BUDGETED) {
            index.read_lines(prompt, body);
        }
        Some(index).filter(|index| !index.entries.is_empty())
    }

    /// Hermes's markup: under each category, lines of `    - name: description`.
    fn read_lines(&mut self, prompt: &str, body: Range<usize>) {
        let (mut at, mut is_in_entry) = (body.start, false);
        for line in prompt[body].split_inclusive('\n') {
            let (text, end) = (line.trim_end(), at + line.trim_end().len());
            if let Some(entry) = text.strip_prefix("    - ") {
                let (name, description) = entry.split_once(": ").unwrap_or((entry, ""));
                let cuts = std::iter::once(end - (entry.len() - name.len())..end).collect();
                self.entries.push(Entry { name: name.to_owned(), description: description.to_owned(), cuts });
                is_in_entry = true;
            } else if let Some(last) =
                self.entries.last_mut().filter(|_| is_in_entry && !text.is_empty() && !text.starts_with("  "))
            {
                // A description may have a line break.
                last.cuts[0].end = end;
            } else {
                is_in_entry = false;
            }
            at += line.len();
        }
    }

    /// The markup of opencode, Gemini CLI and OpenClaw: a `skill` element for each.
    fn read_elements(&mut self, prompt: &str, body: Range<usize>, loads_by_name: bool) -> Option<()> {
        let element = |tag: &str, within: Range<usize>| {
            let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
            let start = within.start + prompt[within.clone()].find(&open)?;
            let end = start + prompt[start..within.end].find(&close)?;
            Some((start..end + close.len(), prompt[start + open.len()..end].trim()))
        };
        let mut skills = Vec::new();
        let mut at = body.start;
        while let Some((whole, _)) = element("skill", at..body.end) {
            let (name, description) =
                (element("name", whole.clone())?, element("description", whole.clone()));
            let location = element(
                "location",
                description.as_ref().map_or(whole.start, |(span, _)| span.end)..whole.end,
            );
            at = whole.end;
            skills.push((whole, name, description, location));
        }
        let folder_of = |name: &str, location: &'_ str| {
            Some(location.strip_suffix("/SKILL.md")?.strip_suffix(name)?.to_owned())
        };
        let mut folders: Vec<_> = skills
            .iter()
            .filter_map(|(_, name, _, location)| folder_of(name.1, location.as_ref()?.1))
            .collect();
        folders.sort_unstable();
        let commonest =
            folders.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).filter(|_| !loads_by_name);
        self.folder = commonest.map(|run| run[0].clone()).unwrap_or_default();
        for (whole, (name_at, name), description, location) in skills {
            let is_needless = |(_, at): &(_, &str)| {
                loads_by_name || folder_of(name, at).is_some_and(|folder| folder == self.folder)
            };
            let indent = |end: usize| prompt[..end].trim_end().len()..end;
            let mut cuts = vec![indent(name_at.start), indent(whole.end - "</skill>".len())];
            cuts.extend(
                [description.clone(), location.filter(is_needless)]
                    .into_iter()
                    .flatten()
                    .map(|(span, _)| indent(span.start).start..span.end),
            );
            cuts.sort_by_key(|cut| cut.start);
            let description = unescaped(description.map_or("", |(_, text)| text));
            self.entries.push(Entry { name: unescaped(name), description, cuts });
        }
        Some(())
    }
}

impl Entry {
    /// The bytes that it loses with its description.
    pub fn spare_bytes(&self) -> usize {
        self.cuts.iter().map(Range::len).sum()
    }
}

fn unescaped(text: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
    if text.contains('&') {
        entities.iter().fold(text.to_owned(), |text, (entity, sign)| text.replace(entity, sign))
    } else {
        text.to_owned()
    }
}
