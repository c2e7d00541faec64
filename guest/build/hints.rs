//! Compiles what `data/tools/` says of Hermes's own tools.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::output::{Documents, Output};
use crate::{read_folder, split, text};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Hint {
    toolset: String,
    #[serde(default)]
    also: Vec<String>,
    signature: String,
    prior: f32,
    #[serde(default)]
    habit: bool,
    companions: Vec<String>,
    #[serde(default)]
    requires: Vec<String>,
    keywords: String,
    examples: Vec<String>,
}

pub fn write(out: &mut Output, documents: &mut Documents) {
    let files = read_folder::<BTreeMap<String, Hint>>("data/tools");
    let hints: Vec<(String, Hint)> = files.into_iter().flat_map(|file| file.1).collect();
    let positions = |names: &[String]| -> Vec<usize> {
        let position = |name| hints.iter().position(|(known, _)| known == name);
        names.iter().map(|name| position(name).unwrap_or_else(|| panic!("no hints for {name}"))).collect()
    };
    out.line("pub static HINTS: &[Hint] = &[");
    for (name, hint) in &hints {
        let names: Vec<_> = [name].into_iter().chain(&hint.also).collect();
        let signature: Vec<_> = split(&hint.signature).iter().map(|word| text::term(word)).collect();
        let (companions, requires) = (positions(&hint.companions), positions(&hint.requires));
        let Hint { toolset, prior, habit, keywords, .. } = hint;
        let examples = hint.examples.join("\n");
        let documents = documents.add(&format!("toolset {toolset}"), &examples, keywords);
        out.line(&format!(
            "Hint {{ names: &{names:?}, toolset: {toolset:?}, documents: {documents:?}, \
             signature: &{signature:?}, prior: {prior:?}, habit: {habit}, companions: &{companions:?}, \
             requires: &{requires:?}, examples: {examples:?} }},"
        ));
    }
    out.line("];");
}
