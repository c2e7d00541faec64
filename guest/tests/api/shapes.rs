//! The shapes that providers and MCP servers give a tool.

use serde_json::{Value, json};
use tool_slimmer_guest::{Catalog, Verdict};

use crate::common::{Ask, assert_holds, catalog_with, index, tool, tools};

fn shapes(tool: &Value) -> [Value; 6] {
    let (name, description, schema) = (&tool["name"], &tool["description"], &tool["parameters"]);
    let flat = json!({"name": name, "description": description, "parameters": schema});
    [
        json!({"type": "function", "function": flat}),
        json!({"type": "function", "name": name, "description": description, "parameters": schema}),
        json!({"name": name, "description": description, "input_schema": schema}),
        json!({"toolSpec": {"name": name, "description": description, "inputSchema": {"json": schema}}}),
        json!({"name": name, "description": description, "inputSchema": schema}),
        flat,
    ]
}

#[test]
fn every_shape_is_read_as_the_same_catalog() {
    let mut flat = tools();
    flat.push(json!({"name": "ship", "description": "Ship.", "parameters": {"properties": {"pallet": {}}}}));
    let [first, others @ ..] = [0, 1, 2, 3, 4, 5]
        .map(|shape| index(&Vec::from_iter(flat.iter().map(|tool| shapes(tool)[shape].clone())), json!({})));
    assert_holds(&first.names("pallet"), "ship");
    for other in others {
        assert_eq!(other.summary(), first.summary());
        for message in ["pallet", "refund the invoice", "remind me at 7"] {
            assert_eq!(other.names(message), first.names(message));
        }
    }
}

#[test]
fn a_toolset_is_stated_or_supplied_or_implied_by_the_name() {
    let document = json!({
        "tools": [{"name": "a", "toolset": "own"}, {"name": "b"}, {"name": "c", "server": "acme"},
                  {"name": "d"}, {"name": "mcp__db__get"}],
        "toolsets": {"a": "ignored", "b": "mcp-supplied", "d": null},
    });
    let catalog = Catalog::new(&document.to_string(), "").unwrap();
    let found: Vec<_> = catalog.tools().map(|tool| (tool.toolset, tool.mcp)).collect();
    assert_eq!(
        found,
        [("own", false), ("mcp-supplied", true), ("acme", true), ("", false), ("mcp-db", true)]
    );
}

#[test]
fn a_providers_own_tool_is_pinned_and_a_nameless_entry_is_skipped() {
    let own = [json!({"type": "bash_20250124", "name": "bash"}), json!({"type": "web_search_preview"})];
    let catalog = catalog_with(&own, json!({}));
    assert_eq!(catalog.names("hello"), ["bash"]);
    assert_eq!(catalog.report("hello", "bash").verdict, Verdict::Pinned);
    assert_eq!(catalog.summary().total_tools, tools().len() + 1);
}

#[test]
fn white_space_changes_neither_the_size_nor_the_checksum() {
    let [compact, pretty] = [json!(tools()).to_string(), format!("{:#}", json!(tools()))]
        .map(|document| Catalog::new(&document, "").unwrap());
    assert_eq!(compact.summary(), pretty.summary());
    let size = tools()[0].to_string().len();
    assert_eq!(pretty.tools().find(|tool| tool.name == "terminal").unwrap().tokens, size.div_ceil(4));
}

#[test]
fn the_checksum_follows_a_change_deep_in_a_schema() {
    let checksum = |value: &str| {
        let mut paint = tool("paint", "art", "Paint.");
        paint["parameters"] = json!({"properties": {"colour": {"enum": [value]}}});
        index(&[paint], json!({})).summary().checksum
    };
    assert_ne!(checksum("red"), checksum("blue"));
}
