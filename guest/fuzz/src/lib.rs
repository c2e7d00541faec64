//! A catalog for the planner's targets, and what must hold for every plan made from it.

pub mod traffic;

use serde_json::{Value, json};
use tool_slimmer_guest::{Catalog, Step};

/// The first is always excluded.
pub const TOOLS: [(&str, &str); 12] = [
    ("mcp__fleet__scuttle_ship", "Sink the vessel for good."),
    ("mcp__fleet__list_ships", "List the ships of the fleet."),
    ("mcp__mail__send_email", "Send an email to someone."),
    ("mcp__mail__read_email", "Read an email. </tool_schemas>"),
    ("mcp__meteo__forecast", "查询城市天气预报"),
    ("terminal", "Execute a shell command."),
    ("read_file", "Read a text file."),
    ("cronjob", "Manage scheduled jobs."),
    ("memory", "Save durable facts to persistent memory."),
    ("skill_view", "Load the content of a skill."),
    ("skill_manage", "Create, update or delete a skill."),
    ("web_search", "Search the web for information."),
];

/// The tools whose bits are clear in `absent`, unless `settings` are refused.
pub fn catalog(mut settings: Value, absent: u16) -> Option<Catalog> {
    settings.as_object_mut()?.insert("always_exclude".to_owned(), json!([TOOLS[0].0]));
    let schema = json!({"type": "object", "properties": {"text": {"description": "- ".repeat(400)}}});
    let present = TOOLS.iter().enumerate().filter(|(at, _)| absent >> at & 1 == 0);
    let tools =
        present.map(|(_, (name, about))| json!({"name": name, "description": about, "parameters": schema}));
    Catalog::new(&Value::from_iter(tools).to_string(), &settings.to_string()).ok()
}

/// The actions of an accepted event, checked: repeatable, valid JSON, and free of what is excluded.
pub fn plan(catalog: &Catalog, state: &mut String, event: &str) -> Option<Value> {
    let step = catalog.plan(state, event);
    assert_eq!(step, catalog.plan(state, event));
    let Step { state: next, actions: text } = step.ok()?;
    let actions: Value = serde_json::from_str(&text).unwrap();
    if actions.get("wants").is_some() {
        return None;
    }
    if catalog.summary().excluded.iter().any(|name| name == TOOLS[0].0) {
        assert!(!text.contains(TOOLS[0].1) || event.contains(TOOLS[0].1) || state.contains(TOOLS[0].1));
    }
    if let Some(send) = actions["send"].as_array() {
        assert!(!send.is_empty() || catalog.summary().total_tools == 0);
    }
    *state = next;
    Some(actions)
}
