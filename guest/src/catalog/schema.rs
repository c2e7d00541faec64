//! Picks the meaningful text out of a JSON Schema.

use crate::json;

/// Schemas are read to this many levels of nested parameters.
const DEEPEST: usize = 32;

/// Of a longer enum the rest is not indexed: it lists data, and no longer says what the tool does.
const MOST_ENUM_VALUES: usize = 256;

/// Text found in a schema.
pub enum Found<'a> {
    /// A parameter's name or one of its allowed values.
    Label(&'a str),
    /// A parameter's description.
    Prose(&'a str),
}

#[derive(Clone, Copy)]
enum Inside {
    Schema,
    /// An object whose keys name parameters.
    Properties,
    /// A list of allowed values, with the number seen so far.
    Enum(usize),
    /// Defaults, examples and other data.
    Data,
}

/// Calls `emit` with the text of a valid, compact `schema`. References are not followed, so a recursive
/// one is harmless; the definitions that they point to are read where they stand.
pub fn walk(schema: &str, mut emit: impl FnMut(Found<'_>)) {
    let bytes = schema.as_bytes();
    let mut open: Vec<Inside> = Vec::new();
    let (mut at, mut key, mut depth) = (0, "", 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => {
                let end = json::string_end(bytes, at);
                let literal = &schema[at..end];
                let text = || json::string(literal).unwrap_or_default();
                let is_key = bytes.get(end) == Some(&b':');
                match (open.last_mut(), is_key, key) {
                    (Some(Inside::Properties), true, _) => emit(Found::Label(&text())),
                    (Some(Inside::Schema), false, "\"description\"") => emit(Found::Prose(&text())),
                    (Some(Inside::Schema), false, "\"const\"") => emit(Found::Label(&text())),
                    (Some(Inside::Enum(seen)), false, _) if *seen < MOST_ENUM_VALUES => {
                        *seen += 1;
                        emit(Found::Label(&text()));
                    }
                    _ => {}
                }
                key = if is_key { literal } else { "" };
                at = end;
                continue;
            }
            b'{' | b'[' => {
                open.push(match (open.last(), key) {
                    (Some(Inside::Data | Inside::Enum(_)), _) => Inside::Data,
                    (Some(Inside::Schema), "\"properties\"") if depth >= DEEPEST => Inside::Data,
                    (Some(Inside::Schema), "\"properties\"") => Inside::Properties,
                    (Some(Inside::Schema), "\"enum\"") => Inside::Enum(0),
                    (Some(Inside::Schema), "\"default\"" | "\"examples\"" | "\"const\"") => Inside::Data,
                    _ => Inside::Schema,
                });
                depth += usize::from(matches!(open.last(), Some(Inside::Properties)));
                key = "";
            }
            b'}' | b']' => depth -= usize::from(matches!(open.pop(), Some(Inside::Properties))),
            _ => {}
        }
        at += 1;
    }
}

/// What is odd enough about `schema` that a provider may refuse the whole request for it.
pub fn oddity(schema: &str) -> Option<&'static str> {
    let combines = |key| schema.contains(key) && json::member(schema, key).is_some();
    if !schema.starts_with('{') {
        Some("its parameters are not a schema object")
    } else if schema.contains("Of\":") && ["anyOf", "oneOf", "allOf"].into_iter().any(combines) {
        Some("its schema has anyOf, oneOf or allOf at the top")
    } else if schema.contains("\"$ref\":\"#\"") {
        Some("its schema refers to itself")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(schema: &str) -> Vec<String> {
        let mut found = Vec::new();
        walk(schema, |(Found::Label(text) | Found::Prose(text))| found.push(text.to_owned()));
        found
    }

    #[test]
    fn keywords_are_told_from_parameters_of_the_same_name() {
        let schema = r#"{"type":"object","properties":{"enum":{"type":"string","description":"a\nb"},"description":{"enum":["x",1,{"y":"z"}],"default":{"description":"no"}},"any":true},"required":["enum"]}"#;
        assert_eq!(text(schema), ["enum", "a\nb", "description", "x", "any"]);
    }

    #[test]
    fn depth_is_limited() {
        let schema = r#"{"properties":{"p":"#.repeat(1000) + "{}" + &"}}".repeat(1000);
        assert_eq!(text(&schema).len(), DEEPEST);
    }
}
