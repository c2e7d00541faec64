//! Compiles the lexicon in `data/` into lookup tables, so that indexing a catalog never reads it.

mod hints;
mod languages;
mod output;
#[path = "../src/lexicon/phrasing.rs"]
mod phrasing;
mod roles;
#[allow(dead_code)] // Tables are written here and read by the crate.
#[path = "../src/lexicon/table.rs"]
mod table;
#[allow(dead_code, unused_imports)] // The tables use a part of the module.
#[path = "../src/text/mod.rs"]
mod text;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, path::Path};

use output::{Documents, Output};
use serde::de::DeserializeOwned;

fn main() {
    println!("cargo::rerun-if-changed=data");
    let (mut out, mut documents) = (Output::default(), Documents::default());
    words::write_classes(&mut out);
    words::write_marks(&mut out);
    words::write_aliases(&mut out);
    languages::write(&mut out);
    hints::write(&mut out, &mut documents);
    roles::write(&mut out, &mut documents);
    documents.write(&mut out);
    out.finish();
    let mut agents: BTreeMap<String, toml::Table> = read_folder("data/agents").into_iter().collect();
    for agent in agents.values_mut() {
        // Only the Python host starts agents, and it reads this table from the same files.
        agent.remove("run");
    }
    agents.insert(String::new(), read("data/unknown_agent.toml"));
    output::save("agents.json", &serde_json::to_vec(&agents).unwrap());
}

fn read<T: DeserializeOwned>(path: impl AsRef<Path>) -> T {
    let text = fs::read_to_string(&path).unwrap();
    toml::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

/// Each file of `folder` with its name, less the extension, in the order of the names.
fn read_folder<T: DeserializeOwned>(folder: &str) -> Vec<(String, T)> {
    let paths: BTreeSet<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.iter().map(|path| (path.file_stem().unwrap().to_string_lossy().into_owned(), read(path))).collect()
}

fn split(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    text::words(text, |word| found.push(word.to_owned()));
    found
}

/// The source of a slice of `Target`s for each of `groups`.
fn targets(groups: &[String]) -> String {
    let group = |words: &String| {
        format!("&{:?}", split(words).into_iter().map(|word| (text::term(&word), word)).collect::<Vec<_>>())
    };
    format!("&[{}]", groups.iter().map(group).collect::<Vec<_>>().join(","))
}

/// The place of `name` in `names`, where it is added if it is new.
fn number(names: &mut Vec<String>, name: &str) -> u16 {
    let known = names.iter().position(|known| known == name);
    names.extend(known.is_none().then(|| name.to_owned()));
    known.unwrap_or(names.len() - 1) as u16
}
