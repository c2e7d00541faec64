//! Compiles the English word lists and aliases.

use std::collections::BTreeMap;

use crate::output::{Entries, Output};
use crate::table::{Class, SIBLING};
use crate::{number, read, read_folder, split, targets, text};

type Aliases = BTreeMap<String, Vec<String>>;

pub fn write_classes(out: &mut Output) {
    let mut entries = Entries::default();
    for (list, members) in read::<BTreeMap<String, String>>("data/words.toml") {
        let class = match list.as_str() {
            "stop" => Class::Stop,
            "small_talk" => Class::SmallTalk,
            "playful" => Class::Playful,
            "assent" => Class::Assent,
            "generic" => Class::Generic,
            "look_up" => Class::LookUp,
            "filler" => Class::Filler,
            "asking" => Class::Asking,
            "wishing" => Class::Wishing,
            "refusing" => Class::Refusing,
            "linking" => Class::Linking,
            "several" => Class::Several,
            _ => panic!("data/words.toml: unknown list {list}"),
        };
        for member in members.split_whitespace() {
            let key = member.split('_').map(text::hash).reduce(text::pair).unwrap();
            let term = [48, 32, 16, 0].map(|shift| (text::term(member) >> shift) as u16);
            entries.0.entry(key).or_insert([&[0][..], &term].concat())[0] |= class as u16;
        }
    }
    out.table("CLASSES", &entries);
    write_searches(out);
}

pub fn write_marks(out: &mut Output) {
    for (kind, marks) in read::<BTreeMap<String, BTreeMap<String, String>>>("data/marks.toml") {
        let terms = |words: &str| split(words).iter().map(|word| text::term(word)).collect::<Vec<_>>();
        let row =
            |(mark, products): (String, String)| format!("({}, &{:?})", text::term(&mark), terms(&products));
        let rows = marks.into_iter().map(row).collect::<Vec<_>>().join(",");
        out.line(&format!("pub static {}_MARKS: &[(Term, &[Term])] = &[{rows}];", kind.to_uppercase()));
    }
}

pub fn write_aliases(out: &mut Output) {
    let mut aliases: Vec<_> =
        read_folder::<Aliases>("data/aliases").into_iter().flat_map(|file| file.1).collect();
    for (domain, topics) in read::<Aliases>("data/domains.toml") {
        let mut triggers = Vec::new();
        for topic in topics {
            let (_, narrower) =
                aliases.iter().find(|(key, _)| *key == topic).expect("a topic is a key of aliases/");
            // The later words of a key qualify the first, and may mean something else alone.
            triggers.extend(narrower.iter().cloned().chain(split(&topic).into_iter().take(1)));
        }
        aliases.push((domain, triggers));
    }
    let (mut groups, mut entries) = (Vec::new(), Entries::default());
    for (words, triggers) in aliases {
        let group = number(&mut groups, &words);
        split(&words).iter().for_each(|word| entries.add(text::pair(SIBLING, text::term(word)), group));
        for trigger in triggers {
            entries.add(
                if trigger.starts_with('<') { text::hash(&trigger) } else { text::phrase(&trigger) },
                group,
            );
            out.spellings.extend(split(&trigger));
        }
    }
    out.table("ALIASES", &entries);
    out.line(&format!("static GROUPS: &[&[Target]] = {};", targets(&groups)));
}

/// The lists that only a model's search is read with.
fn write_searches(out: &mut Output) {
    #[derive(serde::Deserialize)]
    struct Searches {
        inventory: String,
        browsing: String,
        openers: String,
        places: String,
        topics: String,
        subjects: String,
        ordinary: String,
        actions: Vec<String>,
    }
    let Searches { inventory, browsing, openers, places, topics, subjects, ordinary, actions } =
        read("data/searches.toml");
    for (name, words) in [
        ("INVENTORY", inventory),
        ("BROWSING", browsing),
        ("OPENERS", openers),
        ("PLACES", places),
        ("TOPICS", topics),
    ] {
        out.line(&format!("pub static {name}: &[&str] = &{:?};", split(&words)));
    }
    for (name, words) in [("SUBJECTS", subjects), ("ORDINARY", ordinary)] {
        let terms: Vec<_> = split(&words).iter().map(|word| text::term(word)).collect();
        out.line(&format!("pub static {name}: &[Term] = &{terms:?};"));
    }
    out.line(&format!("pub static ACTIONS: &[&[Target]] = {};", targets(&actions)));
}
