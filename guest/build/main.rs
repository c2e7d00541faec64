//! Compiles the lexicon in `data/` into lookup tables, so that indexing a catalog never reads it.

#[path = "../src/lexicon/phrasing.rs"]
mod phrasing;
#[allow(dead_code)] // Tables are written here and read by the crate.
#[path = "../src/lexicon/table.rs"]
mod table;
#[allow(dead_code, unused_imports)] // The tables use a part of the module.
#[path = "../src/text/mod.rs"]
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::{env, fs, path::Path};

use serde::{Deserialize, de::DeserializeOwned};
use table::{Class, PREFIX, VERBATIM, WEIGHT_STEP};
use text::{Piece, Term};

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

type Entries = BTreeMap<u32, Vec<u16>>;

fn main() {
    println!("cargo::rerun-if-changed=data");
    let mut out = String::new();
    let mut spellings = BTreeSet::new();
    write_classes(&mut out);
    write_aliases(&mut out, &mut spellings);
    write_hints(&mut out, &mut spellings);
    write_spellings(&mut out, spellings);
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("lexicon.rs"), out).unwrap();
}

fn read<T: DeserializeOwned>(path: &Path) -> BTreeMap<String, T> {
    toml::from_str(&fs::read_to_string(path).unwrap()).unwrap_or_else(|e| panic!("{}: {e}", path.display()))
}

fn read_folder<T: DeserializeOwned>(folder: &str) -> Vec<(String, T)> {
    let paths: BTreeSet<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.iter().flat_map(|path| read(path)).collect()
}

fn words(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    text::words(text, |word| found.push(word.to_owned()));
    found
}

/// The words of `text`, with each unspaced run as one.
fn whole_words(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    text::scan(text, |(Piece::Word(word) | Piece::Joined(word) | Piece::Unspaced(word))| {
        found.push(word.to_owned())
    });
    found
}

fn write_classes(out: &mut String) {
    let mut entries = Entries::new();
    for (list, members) in read::<String>(Path::new("data/words.toml")) {
        let class = match list.as_str() {
            "stop" => Class::Stop,
            "foreign_stop" => Class::ForeignStop,
            "small_talk" => Class::SmallTalk,
            "playful" => Class::Playful,
            "assent" => Class::Assent,
            "generic" => Class::Generic,
            "look_up" => Class::LookUp,
            "main_verb" => Class::MainVerb,
            "rare_verb" => Class::RareVerb,
            "joining" => Class::Joining,
            _ => panic!("data/words.toml: unknown list {list}"),
        };
        for word in whole_words(&members) {
            entries.entry(table::key(text::hash(&word))).or_insert(vec![0])[0] |= class as u16;
        }
    }
    write_table(out, "CLASSES", &entries);
}

fn write_aliases(out: &mut String, spellings: &mut BTreeSet<String>) {
    let mut groups: Vec<String> = Vec::new();
    let mut entries = Entries::new();
    let mut add = |targets: &str, trigger: Term| {
        let group = groups.iter().position(|group| group == targets).unwrap_or_else(|| {
            groups.push(targets.to_owned());
            groups.len() - 1
        });
        let listed = entries.entry(table::key(trigger)).or_default();
        if !listed.contains(&(group as u16)) {
            listed.push(group as u16);
        }
    };
    let mut aliases = read_folder::<Vec<String>>("data/aliases");
    for (domain, topics) in read::<Vec<String>>(Path::new("data/domains.toml")) {
        let mut triggers = Vec::new();
        for topic in topics {
            let (_, narrower) =
                aliases.iter().find(|(key, _)| *key == topic).expect("a topic is a key of aliases/");
            // The later words of a key qualify the first, and may mean something else alone.
            triggers.extend(narrower.iter().cloned().chain(words(&topic).into_iter().take(1)));
        }
        aliases.push((domain, triggers));
    }
    for (targets, triggers) in aliases {
        for target in words(&targets) {
            add(&targets, text::pair(table::SIBLING, text::term(&target)));
        }
        for trigger in triggers {
            add(
                &targets,
                if trigger.starts_with('<') { text::hash(&trigger) } else { text::phrase(&trigger) },
            );
            spellings.extend(words(&trigger));
        }
    }
    for (targets, forms) in read_folder::<Vec<String>>("data/languages") {
        for form in forms {
            let written = whole_words(&form).iter().map(|word| text::hash(word)).reduce(text::pair).unwrap();
            add(&targets, text::pair(if form.ends_with('*') { PREFIX } else { VERBATIM }, written));
        }
    }
    write_table(out, "ALIASES", &entries);
    let groups: Vec<_> = groups
        .iter()
        .map(|group| {
            let targets: Vec<_> = words(group).into_iter().map(|word| (text::term(&word), word)).collect();
            format!("&{targets:?}")
        })
        .collect();
    writeln!(out, "static GROUPS: &[&[(Term, &str)]] = &[{}];", groups.join(",")).unwrap();
}

fn write_hints(out: &mut String, spellings: &mut BTreeSet<String>) {
    let hints = read_folder::<Hint>("data/tools");
    assert!(hints.len() <= 256, "a phrasing entry has eight bits for its tool");
    let positions = |names: &[String]| -> Vec<usize> {
        let position = |name| hints.iter().position(|(known, _)| known == name);
        names.iter().map(|name| position(name).unwrap_or_else(|| panic!("no hints for {name}"))).collect()
    };
    writeln!(out, "pub static HINTS: &[Hint] = &[").unwrap();
    let mut documents = Vec::new();
    for (name, hint) in &hints {
        let names: Vec<_> = [name].into_iter().chain(&hint.also).collect();
        let signature: Vec<_> = words(&hint.signature).iter().map(|word| text::term(word)).collect();
        let (companions, requires) = (positions(&hint.companions), positions(&hint.requires));
        let Hint { toolset, prior, habit, keywords, .. } = hint;
        let examples = hint.examples.join("\n");
        writeln!(
            out,
            "Hint {{ names: &{names:?}, toolset: {toolset:?}, signature: &{signature:?}, prior: {prior:?}, \
             habit: {habit}, companions: &{companions:?}, requires: &{requires:?}, examples: {examples:?} }},"
        )
        .unwrap();
        let document = format!("{examples}\n{}", keywords.replace(' ', "\n"));
        spellings.extend(words(&document));
        documents.push(document);
    }
    writeln!(out, "];").unwrap();

    let mut entries = Entries::new();
    for (term, hint, weight) in phrasing::weigh(&documents) {
        let steps = (weight / WEIGHT_STEP).round().min(255.0) as u16;
        if steps > 0 {
            entries.entry(table::key(term)).or_default().push((hint as u16) << 8 | steps);
        }
    }
    write_table(out, "PHRASINGS", &entries);
}

fn write_spellings(out: &mut String, spellings: BTreeSet<String>) {
    let mut words: Vec<_> = spellings.into_iter().filter(|word| text::Speller::accepts(word)).collect();
    words.sort_by_key(|word| text::Speller::shelf(word));
    let mut start = 0;
    let entries: Vec<_> = words
        .iter()
        .map(|word| {
            start += word.len();
            text::Speller::entry(word, start - word.len())
        })
        .collect();
    writeln!(
        out,
        "pub static SPELLER: Speller = Speller {{ letters: Cow::Borrowed({:?}), entries: Cow::Borrowed(&{entries:?}) }};",
        words.concat()
    )
    .unwrap();
}

fn write_table(out: &mut String, name: &str, entries: &Entries) {
    let mut map = phf_codegen::Map::new();
    for (&key, values) in entries {
        map.entry(key, format!("&{values:?}"));
    }
    writeln!(out, "static {name}: Table = Table({});", map.build()).unwrap();
}
