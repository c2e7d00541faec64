//! Checks arguments against the part of JSON Schema that providers enforce for a `strict` tool.

use serde_json::{Map, Value};

/// References are followed this deep, so that a schema that refers to itself in a circle ends.
const DEEPEST: usize = 64;

/// What is first found wrong with `arguments`. It names places in the schema and quotes no value.
pub fn fault(schema: &str, arguments: &str) -> Option<String> {
    let (Ok(root), Ok(value)) = (serde_json::from_str(schema), serde_json::from_str(arguments)) else {
        return Some("the arguments are nested too deeply to be checked".to_owned());
    };
    check(&root, &root, &value, "the arguments", 0).err()
}

fn check(root: &Value, schema: &Value, value: &Value, place: &str, depth: usize) -> Result<(), String> {
    let Some(keywords) = schema.as_object().filter(|_| depth < DEEPEST) else { return Ok(()) };
    let within = |schema, value, place: &str| check(root, schema, value, place, depth + 1);
    for (keyword, rule) in keywords {
        let options = rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice);
        let fits = match (keyword.as_str(), value) {
            ("$ref", _) => {
                let target = rule.as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
                within(target.unwrap_or(&Value::Null), value, place).map(|()| true)?
            }
            ("allOf", _) => options.iter().try_for_each(|each| within(each, value, place)).map(|()| true)?,
            ("anyOf" | "oneOf", _) => options.iter().any(|each| within(each, value, place).is_ok()),
            ("items", Value::Array(items)) => {
                let place = format!("each item of {place}");
                items.iter().try_for_each(|item| within(rule, item, &place)).map(|()| true)?
            }
            ("properties", Value::Object(members)) => {
                let known = members.iter().filter_map(|(key, member)| Some((key, rule.get(key)?, member)));
                known.into_iter().try_for_each(|(key, schema, member)| within(schema, member, key))?;
                true
            }
            _ => holds(keyword, rule, options, value, keywords),
        };
        if !fits {
            return Err(format!("{place} must obey the schema's {keyword}"));
        }
    }
    Ok(())
}

/// Whether `value` obeys a keyword that has no schema inside it.
fn holds(keyword: &str, rule: &Value, options: &[Value], value: &Value, schema: &Map<String, Value>) -> bool {
    let limit = rule.as_f64();
    let size = match (keyword, value) {
        ("minLength" | "maxLength", Value::String(text)) => Some(text.chars().count() as f64),
        ("minItems" | "maxItems", Value::Array(items)) => Some(items.len() as f64),
        ("minLength" | "maxLength" | "minItems" | "maxItems", _) => None,
        _ => value.as_f64(),
    };
    let compare = |fits: fn(f64, f64) -> bool| size.zip(limit).is_none_or(|(size, limit)| fits(size, limit));
    let equals = |other: &Value| other == value || other.as_f64().is_some_and(|n| Some(n) == value.as_f64());
    match (keyword, value) {
        ("type", _) => options.iter().any(|kind| is_of(kind.as_str().unwrap_or_default(), value)),
        ("enum", _) => options.iter().any(equals),
        ("const", _) => equals(rule),
        ("required", Value::Object(members)) => {
            options.iter().filter_map(Value::as_str).all(|key| members.contains_key(key))
        }
        ("additionalProperties", Value::Object(members)) if *rule == false => {
            members.keys().all(|key| schema.get("properties").is_some_and(|known| known.get(key).is_some()))
        }
        ("pattern", Value::String(text)) => {
            let pattern = rule.as_str().and_then(|pattern| regex_lite::Regex::new(pattern).ok());
            pattern.is_none_or(|pattern| pattern.is_match(text))
        }
        ("minimum" | "minLength" | "minItems", _) => compare(|size, limit| size >= limit),
        ("maximum" | "maxLength" | "maxItems", _) => compare(|size, limit| size <= limit),
        ("exclusiveMinimum", _) => compare(|size, limit| size > limit),
        ("exclusiveMaximum", _) => compare(|size, limit| size < limit),
        ("multipleOf", _) => compare(|size, step| (size / step - (size / step).round()).abs() < 1e-9),
        _ => true,
    }
}

fn is_of(kind: &str, value: &Value) -> bool {
    match value {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(n) => {
            kind == "number" || (kind == "integer" && n.as_f64().is_some_and(|n| n.fract() == 0.0))
        }
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEMA: &str = r##"{"type":"object","additionalProperties":false,"required":["cents"],"properties":{
        "cents":{"type":"integer","minimum":1},"unit":{"enum":["EUR"]},"code":{"pattern":"^[A-Z]+$"},
        "parts":{"type":["array","null"],"maxItems":1,"items":{"$ref":"#"}},
        "note":{"anyOf":[{"type":"string"},{"type":"null"}]}}}"##;

    #[test]
    fn each_keyword_is_enforced() {
        let good = r#"{"cents":2.0,"unit":"EUR","code":"AB","parts":[{"cents":1,"parts":null}],"note":null}"#;
        assert_eq!(fault(SCHEMA, good), None);
        for (more, keyword) in [
            (r#""x":1"#, "additionalProperties"),
            (r#""unit":"BTC""#, "enum"),
            (r#""code":"ab""#, "pattern"),
            (r#""parts":[{}]"#, "required"),
            (r#""parts":[{"cents":0}]"#, "minimum"),
            (r#""parts":[{"cents":1.5}]"#, "type"),
            (r#""parts":[{"cents":1},{"cents":1}]"#, "maxItems"),
            (r#""note":3"#, "anyOf"),
        ] {
            let found = fault(SCHEMA, &format!(r#"{{"cents":1,{more}}}"#)).unwrap_or_default();
            assert!(found.ends_with(keyword), "{more}: {found}");
        }
    }
}
