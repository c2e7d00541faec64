//! Writes each document's JSON Schema into the folder that is named, and prints one schema that defines
//! them all, from which the hosts' types are generated. `make schemas` runs it.

use std::error::Error;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args().nth(1).ok_or("name the folder to write to")?);
    let (mut definitions, mut documents) = (Map::new(), Vec::new());
    for (name, mut schema) in tool_slimmer_guest::schemas() {
        std::fs::write(folder.join(format!("{name}.json")), serde_json::to_string_pretty(&schema)? + "\n")?;
        if let Some(Value::Object(parts)) = schema.remove("$defs") {
            definitions.extend(parts);
        }
        schema.remove("$schema");
        let title = schema.get("title").and_then(Value::as_str).ok_or("a schema has no title")?.to_owned();
        documents.push(json!({ "$ref": format!("#/$defs/{title}") }));
        definitions.insert(title, schema.into());
    }
    // A generator names a variant after its title, and otherwise numbers it.
    for edit in definitions["Edit"]["oneOf"].as_array_mut().ok_or("an edit has no variants")? {
        let op = edit["properties"]["op"]["const"].as_str().ok_or("an edit has no op")?;
        edit["title"] = json!(format!("{}{}Edit", op[..1].to_uppercase(), &op[1..]));
    }
    println!("{}", json!({ "title": "AnyDocument", "anyOf": documents, "$defs": definitions }));
    Ok(())
}
