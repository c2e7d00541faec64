//! Compiles the subjects and roles of `data/roles/`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::output::{Documents, Entries, Output};
use crate::{read, read_folder, split, text};

/// A noun in the patterns of more subjects than this points to none of them.
const MOST_SUBJECTS: usize = 3;

#[derive(Deserialize)]
struct Subject {
    products: String,
    cues: String,
    prior: f32,
    keywords: String,
    #[serde(flatten)]
    roles: BTreeMap<String, Role>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Role {
    tools: Vec<String>,
    #[serde(default)]
    core: Vec<String>,
    prior: f32,
    before: Vec<String>,
    after: Vec<String>,
    keywords: String,
    examples: String,
}

pub fn write(out: &mut Output, documents: &mut Documents) {
    let subjects = read_folder::<Subject>("data/roles");
    assert!(subjects.len() <= 64, "too many subjects for the bits of a set of them");
    let verbs: BTreeMap<String, String> = read("data/verbs.toml");
    let mut clues = Entries::default();
    let mut add_clues = |words: &str, number: usize, kind: u8| {
        let entry = u16::from_le_bytes([number as u8, kind]);
        split(words).iter().for_each(|word| clues.add(text::term(word), entry));
    };
    for (set, (name, words)) in verbs.iter().enumerate() {
        add_clues(words, set, 2);
        out.line(&format!("#[allow(dead_code)] pub const {name}: u16 = 1 << {set};"));
    }

    let mut nouns: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for (number, (_, subject)) in subjects.iter().enumerate() {
        let patterns = subject.roles.values().flat_map(|role| &role.tools);
        for noun in patterns.flat_map(|pattern| pattern.split(' ').skip(1)).flat_map(|slot| slot.split('|')) {
            nouns.entry(noun).or_default().insert(number);
        }
    }
    for (noun, subjects) in nouns.iter().filter(|(_, subjects)| subjects.len() <= MOST_SUBJECTS) {
        subjects.iter().for_each(|&number| add_clues(noun, number, 3));
    }

    let names = subjects
        .iter()
        .flat_map(|(of, subject)| subject.roles.keys().map(move |role| format!("{of}.{role}")));
    let names: Vec<String> = names.collect();
    out.line("pub static ROLES: &[Role] = &[");
    for (number, (of, subject)) in subjects.iter().enumerate() {
        add_clues(&subject.products, number, 0);
        add_clues(&subject.cues, number, 1);
        documents.widen(of, &format!("{} {}", subject.keywords, subject.products).replace(' ', "\n"));
        let positions = |roles: &[String]| -> Vec<usize> {
            let position =
                |role| names.iter().position(|name| name == role || *name == format!("{of}.{role}"));
            roles
                .iter()
                .map(|role| position(role).unwrap_or_else(|| panic!("{of}.toml: no role {role}")))
                .collect()
        };
        for (name, role) in &subject.roles {
            let patterns =
                |all: &[String]| all.iter().map(|each| pattern(each, &verbs)).collect::<Vec<_>>().join(",");
            out.line(&format!(
                "Role {{ name: \"{of}.{name}\", subject: {number}, documents: {:?}, prior: {:?}, \
                 subject_prior: {:?}, patterns: &[{}], core: &[{}], before: &{:?}, after: &{:?} }},",
                documents.add(of, &role.examples, &role.keywords),
                role.prior,
                subject.prior,
                patterns(&role.tools),
                patterns(&role.core),
                positions(&role.before),
                positions(&role.after),
            ));
        }
    }
    out.line("];");
    out.table("ROLE_WORDS", &clues);
    for (name, texts) in read::<BTreeMap<String, Vec<String>>>("data/answer_tools.toml") {
        out.line(&format!("pub static ANSWER_{}: &[&str] = &{texts:?};", name.to_uppercase()));
    }
}

/// The source of the slots of a pattern such as `SEARCH|LIST email|mail`.
fn pattern(text: &str, verbs: &BTreeMap<String, String>) -> String {
    let slot = |words: &str| {
        let (mut sets, mut terms) = (0, Vec::new());
        for word in words.split('|') {
            match verbs.keys().position(|set| set == word) {
                Some(set) => sets |= 1 << set,
                None => terms.push(text::term(word) as u32),
            }
        }
        format!("Slot {{ verbs: {sets}, terms: &{terms:?} }}")
    };
    format!("&[{}]", text.split_whitespace().map(slot).collect::<Vec<_>>().join(","))
}
