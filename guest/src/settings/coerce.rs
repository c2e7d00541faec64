//! Brings values, as people write them, to their canonical type, or says what is wrong with them.

use serde_json::{Map, Value, json};

use super::invalid;
use crate::error::Error;
use crate::lexicon::roles;

/// The keys that take one of a few words.
const CHOICES: &[(&str, &[&str])] = &[
    ("mode", &["eager", "keyword", "hybrid", "semantic", "anthropic_tool_search", "router", "two_pass"]),
    ("delivery", &["stable", "grow", "per_turn", "native"]),
    ("variant", &["bm25", "regex", "local"]),
];

/// The numbers that have an upper bound.
const CEILINGS: &[(&str, f64)] = &[
    ("min_estimated_reduction_percent", 100.0),
    ("prior", 1.0),
    ("confidence_threshold", 1.0),
    ("cache_read", 100.0),
    ("cache_write", 100.0),
    ("output", 100.0),
];

/// The counts that cannot be 0.
const POSITIVE: &[&str] = &["max_catalog_tools", "hydrate_limit"];

/// The counts that are worked out for each request unless they are set.
const AUTOMATIC: &[&str] = &["max_chat_tools", "full"];

/// The section whose keys may also stand at the top, and those keys.
const RAISED: (&str, &[&str]) = (
    "router",
    &["floor_toolsets", "confidence_threshold", "long_message_decline_chars", "short_message_bypass_chars"],
);

/// Other spellings of keys. Where both are given, their lists are joined.
const SYNONYMS: &[(&str, &str)] = &[("always_exclude", "disabled_tools")];

/// A key or a choice in its canonical spelling.
pub fn canonical(word: &str) -> String {
    word.trim().to_lowercase().replace(['-', ' '], "_")
}

/// The entries of a mapping. An empty section has none.
pub fn entries<'a>(
    path: &str,
    value: &'a Value,
) -> Result<impl Iterator<Item = (&'a String, &'a Value)> + use<'a>, Error> {
    match value {
        Value::Object(_) | Value::Null => Ok(value.as_object().into_iter().flatten()),
        _ => Err(refuse(
            if path.is_empty() { "the settings" } else { path },
            "a mapping of keys to values",
            value,
        )),
    }
}

/// Checks the `given` keys of the section at `path` against `defaults`, and returns those that are set.
pub fn section<'a>(
    path: &str,
    given: impl Iterator<Item = (&'a String, &'a Value)>,
    defaults: &Value,
    warnings: &mut Vec<String>,
) -> Result<Map<String, Value>, Error> {
    let (mut checked, mut raised) = (Map::new(), Map::new());
    for (written, value) in given {
        let spelt = canonical(written);
        let key = SYNONYMS.iter().find(|(other, _)| *other == spelt).map_or(spelt.as_str(), |(_, key)| key);
        let path = if path.is_empty() { written.clone() } else { format!("{path}.{written}") };
        let lower = defaults[RAISED.0].get(key).filter(|_| RAISED.1.contains(&key));
        let Some(default) = defaults.get(key).or(lower) else {
            let known = defaults.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
            let advice = nearest(key, known).map(|key| format!("; did you mean {key}?")).unwrap_or_default();
            warnings.push(format!("unknown setting {path} is ignored{advice}"));
            continue;
        };
        // A key left blank keeps its default, except that a blank list is empty.
        if value.is_null() && !default.is_array() {
            continue;
        }
        let target = if lower.is_some() { &mut raised } else { &mut checked };
        match (target.get_mut(key), coerce(&path, key, value, default, warnings)?) {
            (Some(Value::Array(earlier)), Value::Array(more)) => earlier.extend(more),
            (_, value) => drop(target.insert(key.to_owned(), value)),
        }
    }
    if !raised.is_empty() {
        if let Some(Value::Object(own)) = checked.remove(RAISED.0) {
            raised.extend(own);
        }
        checked.insert(RAISED.0.to_owned(), raised.into());
    }
    Ok(checked)
}

fn coerce(
    path: &str,
    key: &str,
    value: &Value,
    default: &Value,
    warnings: &mut Vec<String>,
) -> Result<Value, Error> {
    if key == "mode" && text(value).is_some_and(|word| canonical(&word) == "jev") {
        warnings.push(format!("{path} jev, a hosted ranker, is not offered; ranking locally as hybrid"));
        return Ok("hybrid".into());
    }
    if let Some((_, choices)) = CHOICES.iter().find(|(name, _)| *name == key) {
        return choice(path, value, choices);
    }
    match default {
        _ if key == "aliases" => each_entry(path, value, |path, words| list(path, words, false)),
        _ if key == "hints" => each_entry(path, value, |path, hint| {
            let shape = json!({"examples": [], "companions": [], "prior": 0.5, "role": ""});
            let hint = section(path, entries(path, hint)?, &shape, warnings)?;
            let role = hint.get("role").and_then(Value::as_str).filter(|role| roles::named(role).is_none());
            warnings.extend(role.map(|role| {
                format!(
                    "{path}.role: there is no role {role}, so it is ignored; the nearest is {}",
                    roles::nearest(role)
                )
            }));
            Ok(Value::Object(hint))
        }),
        _ if key == "prices" => each_entry(path, value, |path, row| {
            let shape = json!(super::Prices::of("", None, &Default::default()));
            section(path, entries(path, row)?, &shape, warnings).map(Value::Object)
        }),
        _ if key == "agents" => each_entry(path, value, |path, agent| {
            section(path, entries(path, agent)?, &json!(super::Agent::default()), warnings).map(Value::Object)
        }),
        // One list of names stands for one set.
        _ if key == "known_by" => match value.as_array().filter(|sets| sets.iter().all(Value::is_array)) {
            Some(sets) => sets.iter().map(|set| list(path, set, true)).collect(),
            None => Ok(json!([list(path, value, true)?])),
        },
        _ if key == "run_tools" => each_entry(path, value, |path, key| {
            text(key).map(Value::from).ok_or_else(|| refuse(path, "an argument's name", key))
        }),
        _ if key == "defer_loading" => each_entry(path, value, boolean),
        // YAML reads a bare `off` as false.
        _ if key == "beta" && boolean(path, value).is_ok() => {
            Ok(if boolean(path, value)? == true { "auto" } else { "off" }.into())
        }
        Value::Null if AUTOMATIC.contains(&key) => number(path, key, value, true),
        // The other keys without a default are switches whose third position means "decide for me".
        Value::Bool(_) | Value::Null => boolean(path, value),
        Value::Number(default) => number(path, key, value, default.is_u64()),
        Value::String(_) => text(value).map(Value::from).ok_or_else(|| refuse(path, "text", value)),
        Value::Array(_) => list(path, value, key != "examples"),
        Value::Object(_) => section(path, entries(path, value)?, default, warnings).map(Value::Object),
    }
}

fn each_entry(
    path: &str,
    value: &Value,
    mut check: impl FnMut(&str, &Value) -> Result<Value, Error>,
) -> Result<Value, Error> {
    entries(path, value)?
        .map(|(key, value)| Ok((key.clone(), check(&format!("{path}.{key}"), value)?)))
        .collect()
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn choice(path: &str, value: &Value, choices: &[&str]) -> Result<Value, Error> {
    let word = text(value).map(|word| canonical(&word)).filter(|word| choices.contains(&word.as_str()));
    word.map(Value::from).ok_or_else(|| refuse(path, &format!("one of {}", choices.join(", ")), value))
}

fn boolean(path: &str, value: &Value) -> Result<Value, Error> {
    match text(value).map(|word| word.to_lowercase()).as_deref() {
        _ if value.is_boolean() => Ok(value.clone()),
        Some("true" | "yes" | "on" | "1") => Ok(true.into()),
        Some("false" | "no" | "off" | "0") => Ok(false.into()),
        _ => Err(refuse(path, "true or false", value)),
    }
}

fn number(path: &str, key: &str, value: &Value, whole: bool) -> Result<Value, Error> {
    let ceiling = CEILINGS.iter().find(|(name, _)| *name == key).map(|(_, ceiling)| *ceiling);
    let least = if POSITIVE.contains(&key) { 1.0 } else { 0.0 };
    let parsed = text(value).and_then(|text| text.trim_end_matches('%').trim().parse::<f64>().ok());
    match parsed.filter(|n| (least..=ceiling.unwrap_or(f64::MAX)).contains(n)) {
        // Larger counts mean "no limit", and must stay clear of overflow on 32 bits.
        Some(n) if whole && n.fract() == 0.0 => Ok((n.min(1e8) as u64).into()),
        Some(n) if !whole => Ok(n.into()),
        _ => {
            let range = ceiling.map_or(format!("{least} or more"), |ceiling| format!("from 0 to {ceiling}"));
            Err(refuse(path, &format!("a {}number, {range}", if whole { "whole " } else { "" }), value))
        }
    }
}

/// A list of strings. One string is a list too, split at commas where the items are `names`.
fn list(path: &str, value: &Value, names: bool) -> Result<Value, Error> {
    let items: Option<Vec<String>> = match value {
        Value::Null => Some(Vec::new()),
        Value::Array(items) => items.iter().filter(|item| !item.is_null()).map(text).collect(),
        Value::String(joined) if names => {
            Some(joined.split(',').map(|name| name.trim().to_owned()).collect())
        }
        _ => text(value).map(|item| vec![item]),
    };
    let items =
        items.ok_or_else(|| refuse(path, "a list of strings (quote words such as on or no)", value))?;
    Ok(items.into_iter().filter(|item| !item.is_empty()).collect())
}

pub fn nearest<'a>(key: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.map(|name| (strsim::jaro_winkler(key, name), name));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

fn refuse(path: &str, expected: &str, value: &Value) -> Error {
    let shown: String = value.to_string().chars().take(60).collect();
    invalid(format!("{path} must be {expected}, not {shown}"))
}
