//! Finds the tools that a text names exactly, by full or short name.

use rustc_hash::FxHashMap;

use super::{Tool, ToolId, policy};

/// Tools by the lower-case spellings of their names.
pub struct Names(FxHashMap<String, Vec<ToolId>>);

impl Names {
    pub fn new(tools: &[Tool]) -> Self {
        let mut names: FxHashMap<String, Vec<ToolId>> = FxHashMap::default();
        for (id, tool) in tools.iter().enumerate().filter(|(_, tool)| tool.is_permitted()) {
            for name in [tool.short_name()].into_iter().chain(policy::other_name(&tool.name)) {
                names.entry(name.to_lowercase()).or_default().push(id);
            }
        }
        // A full name is never a short one too, even if its tool is excluded: `read_file` is the built-in.
        for tool in tools {
            names.remove(&tool.name.to_lowercase());
        }
        for (id, tool) in tools.iter().enumerate().filter(|(_, tool)| tool.is_permitted()) {
            names.entry(tool.name.to_lowercase()).or_default().push(id);
        }
        Self(names)
    }

    /// The permitted tools with this name. Several servers may share a short name.
    pub fn get(&self, name: &str) -> &[ToolId] {
        self.0.get(&name.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    /// Calls `each` with the permitted tools that `text` names. A name that is an ordinary word, such as
    /// `memory`, counts only when it is set off as a name: in back quotes, as a call, or before "tool".
    pub fn mentioned(&self, text: &str, mut each: impl FnMut(ToolId)) {
        self.mentioned_at(text, |id, _| each(id));
    }

    /// As `mentioned`, with the place where each name begins.
    pub fn mentioned_at(&self, text: &str, mut each: impl FnMut(ToolId, usize)) {
        let bytes = text.as_bytes();
        let mut at = 0;
        while at < bytes.len() {
            let (start, mut is_identifier) = (at, false);
            while let Some(&byte) = bytes.get(at) {
                let joins = |next: &u8| next.is_ascii_alphanumeric() && at > start;
                match byte {
                    b'a'..=b'z' | b'0'..=b'9' => {}
                    b'A'..=b'Z' => is_identifier |= at > start && bytes[at - 1].is_ascii_lowercase(),
                    b'_' => is_identifier = true,
                    b'.' | b'-' if bytes.get(at + 1).is_some_and(joins) => is_identifier = true,
                    _ => break,
                }
                at += 1;
            }
            let (before, after) = (&bytes[..start], &bytes[at..]);
            let set_off = || before.ends_with(b"`") || after.starts_with(b"(") || after.starts_with(b" tool");
            if at > start && (is_identifier || set_off()) {
                self.get(&text[start..at]).iter().for_each(|&id| each(id, start));
            }
            at += 1;
        }
    }
}
