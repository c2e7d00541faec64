//! Per-platform overlays: the base settings, then `profiles.default`, then the platform's own.
//!
//! A platform such as `cli/subagent` has the profile of each of its parts, in that order.

use serde_json::{Map, Value};

use super::coerce::{canonical, entries, section};
use crate::error::Error;

/// A profile adds to these lists, so it can never permit what the base forbids.
const ACCUMULATING: [&str; 3] = ["disabled_tools", "disabled_toolsets", "disabled_servers"];

/// Nor can it switch one of these back on.
const INCLUDES: [&str; 2] = ["include_mcp_tools", "include_native_tools"];

/// The checked layers that apply to `platform`, in order. Every profile is checked, applied or not.
pub fn layers(
    given: &Value,
    platform: &str,
    defaults: &Value,
    warnings: &mut Vec<String>,
) -> Result<Vec<Map<String, Value>>, Error> {
    let (profiles, base): (Vec<_>, Vec<_>) =
        entries("", given)?.partition(|(key, _)| canonical(key) == "profiles");
    let mut layers = vec![section("", base.into_iter(), defaults, warnings)?];
    let mut own = Vec::new();
    for (_, profiles) in profiles {
        for (name, profile) in entries("profiles", profiles)? {
            let path = format!("profiles.{name}");
            let layer = section(&path, entries(&path, profile)?, defaults, warnings)?;
            own.extend(place_of(name, platform).map(|place| (place, layer)));
        }
    }
    own.sort_by_key(|&(place, _)| place);
    layers.extend(own.into_iter().map(|(_, layer)| layer));
    Ok(layers)
}

/// Lays `layer` over `settings`: sections merge by key, exclusions accumulate and the rest replaces.
pub fn overlay(settings: &mut Value, layer: Map<String, Value>) {
    for (key, value) in layer {
        match (&mut settings[&key], value) {
            (Value::Object(section), Value::Object(more)) => section.extend(more),
            (Value::Array(names), Value::Array(more)) if ACCUMULATING.contains(&key.as_str()) => {
                names.extend(more);
            }
            (Value::Bool(false), _) if INCLUDES.contains(&key.as_str()) => {}
            (slot, value) => *slot = value,
        }
    }
}

/// Whether the profile that the settings call `profile` is laid over them on `platform`.
pub fn profile_applies(profile: &str, platform: &str) -> bool {
    place_of(profile, platform).is_some()
}

/// The place of `profile` among those that apply on `platform`.
fn place_of(profile: &str, platform: &str) -> Option<usize> {
    ["default"]
        .into_iter()
        .chain(platform.split('/'))
        .position(|part| platform_name(part) == platform_name(profile))
}

fn platform_name(written: &str) -> String {
    let name = canonical(written);
    match name.as_str() {
        "chat" | "console" | "terminal" | "tui" => "cli".to_owned(),
        "telegram_bot" => "telegram".to_owned(),
        "slack_bot" => "slack".to_owned(),
        "scheduled" => "cron".to_owned(),
        _ => name,
    }
}
