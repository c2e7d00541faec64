//! Each module uses only those before it, so that the crate can be read from the bottom up.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

const LAYERS: [&str; 11] = [
    "error", "json", "text", "lexicon", "settings", "catalog", "rank", "plan", "formats", "rewrite",
    "exchange",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|ending| ending == "rs").then(|| path.into())),
    }
}

#[test]
fn a_part_of_the_planner_uses_only_earlier_parts() {
    const PARTS: [&str; 6] = ["history", "texts", "memory", "listing", "lookup", "requests"];
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/plan");
    let in_parts: usize = PARTS.iter().map(|part| sources(&root.join(part)).len()).sum();
    assert_eq!(sources(&root).len(), in_parts + 1, "every file but mod.rs is in a part");
    for (at, part) in PARTS.iter().enumerate().take(PARTS.len() - 1) {
        let later =
            Regex::new(&format!(r"(plan|super::super)::(\{{[^;]*\b)?({})\b", PARTS[at + 1..].join("|")))
                .unwrap();
        for path in sources(&root.join(part)) {
            assert!(
                !later.is_match(&fs::read_to_string(&path).unwrap()),
                "{} uses a later part",
                path.display()
            );
        }
    }
}

#[test]
fn a_module_uses_only_earlier_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for path in sources(&root) {
        let file = path.strip_prefix(&root).unwrap();
        let module = file.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "component"].contains(&module) {
            continue;
        }
        let layer = LAYERS.iter().position(|&name| name == module).expect("every module has a layer");
        // A path reaches the crate's root by name, or by as many steps up as the file is deep.
        let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
        let from_root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|\{{[^;]*)")).unwrap();
        let first_segment = Regex::new(r"(\w+)(?:::(?:\w+|\{[^}]*\}))*").unwrap();
        let source = fs::read_to_string(&path).unwrap();
        // In a module of tests, `super` is the file itself.
        for paths in from_root.captures_iter(source.split("#[cfg(test)]\nmod ").next().unwrap()) {
            let used = first_segment.captures_iter(&paths[1]).map(|found| found[1].to_owned());
            let later = used.filter(|name| !LAYERS[..=layer].contains(&name.as_str()));
            faults.extend(later.map(|name| format!("{} uses {name}", file.display())));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
