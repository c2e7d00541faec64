//! Cards: a tool's definition in a signature notation that is shorter than JSON Schema and says the same.
//!
//! ```text
//! send_email - "Sends a new email"
//!  to: (string (format: "email"))[] - "The recipients"
//!  kind?: "text"|"html" = "text"
//!  (no other keys)
//!  (example: {"to":["ann@example.com"]})
//! ```
//!
//! Only the first line of a card starts at the margin. Every text is a JSON string with `<` and line breaks
//! escaped, so a description can neither end the block around it nor pass for another card.

use std::borrow::Cow;

use super::Tool;
use crate::json::{self, Object};

/// Deeper parts of a schema stay JSON.
const DEEPEST: usize = 24;

/// The bytes past which a definition would crowd out the conversation, and those that each part then gets.
const LARGEST: usize = 100_000;
const LARGEST_PART: usize = 2_000;

const DEFINITION_KEYS: [&str; 2] = ["$defs", "definitions"];
const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "null", "array", "object"];

pub fn write(tool: &Tool) -> String {
    let (description, schema) = within_bounds(tool);
    let mut card = label(&tool.name);
    if !description.is_empty() {
        card += &format!(" - {}", json::write(&description));
    }
    for line in parameter_lines(&tool.name, &schema) {
        card += &format!("\n {line}");
    }
    let mut spent = 0;
    for example in json::array(&tool.examples).unwrap_or_default() {
        spent += example.len();
        card.extend((spent <= LARGEST / 4).then(|| format!("\n (example: {example})")));
    }
    escaped(&card)
}

/// The name of the card that `line` would open.
pub fn name_in(line: &str) -> Option<Cow<'_, str>> {
    match line.starts_with('"') {
        true => serde_json::Deserializer::from_str(line).into_iter().next()?.ok().map(Cow::Owned),
        false => line.split(' ').next().map(Cow::Borrowed),
    }
}

/// JSON text in which nothing can open a tag or a line. These characters occur only inside its strings.
pub fn escaped(text: &str) -> String {
    ['<', '\u{85}', '\u{2028}', '\u{2029}']
        .iter()
        .fold(text.to_owned(), |text, &c| text.replace(c, &format!("\\u{:04x}", c as u32)))
}

/// The tool's description and schema; of an oversized one, the opening and the parameters that fit.
pub fn within_bounds(tool: &Tool) -> (Cow<'_, str>, Cow<'_, str>) {
    if tool.description.len() + tool.schema.len() <= LARGEST {
        return (Cow::from(&tool.description), Cow::from(&tool.schema));
    }
    let part = |key| json::member(&tool.schema, key);
    let fits = |part: &&str| part.len() <= LARGEST_PART;
    let mut spent = 0;
    let properties: Vec<String> = (part("properties").and_then(json::object).into_iter().flatten())
        .map(|(key, value)| {
            format!("{}:{}", json::write(&key), Some(value.get()).filter(fits).unwrap_or("{}"))
        })
        .take_while(|member| {
            spent += member.len();
            spent <= LARGEST / 4
        })
        .collect();
    let (properties, required) = (properties.join(","), part("required").filter(fits).unwrap_or("[]"));
    let opening: String = tool.description.chars().take(LARGEST_PART).collect();
    (
        format!("{opening} [This definition is too large to show whole.]").into(),
        format!(r#"{{"type":"object","properties":{{{properties}}},"required":{required}}}"#).into(),
    )
}

/// A line for each parameter, one for what else the schema says, and one for each definition that is used.
fn parameter_lines(tool: &str, schema: &str) -> Vec<String> {
    let Some(mut root) = Node::read(schema, tool, &[], 0) else { return vec![format!("(schema: {schema})")] };
    let (folder, definitions) = root.take_definitions();
    let references: Vec<(String, String)> = (definitions.keys())
        .map(|name| (format!("\"#/{folder}/{name}\""), format!("${}", label(name))))
        .collect();
    let mut root = Node { references: &references, ..root };
    root.take_if("type", |kind| kind == "\"object\"");
    let mut lines = root.members();
    lines.extend(Some(root.notes().trim_start().to_owned()).filter(|notes| !notes.is_empty()));
    lines.extend(definitions.iter().zip(&references).map(|((name, schema), (_, reference))| {
        format!("{reference}: {}", root.child(schema.get(), name).text)
    }));
    lines
}

/// A name as it is, or in quotes if it could be mistaken for anything else.
fn label(name: &str) -> String {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    if is_plain && !name.starts_with(['.', '-']) { name.to_owned() } else { json::write(name) }
}

/// A schema in the notation.
struct Written {
    text: String,
    /// Whether it can stand in a union or before `[]` without brackets.
    is_atom: bool,
}

impl Written {
    fn atom(self) -> String {
        if self.is_atom { self.text } else { format!("({})", self.text) }
    }
}

/// One schema. Writing a keyword takes it out of `keys`, and those that are left are written as JSON.
struct Node<'a> {
    keys: Object<'a>,
    /// How each definition of the root is referred to, in JSON and on the card.
    references: &'a [(String, String)],
    depth: usize,
}

impl<'a> Node<'a> {
    fn read(schema: &'a str, name: &str, references: &'a [(String, String)], depth: usize) -> Option<Self> {
        let mut node = Self { keys: json::object(schema).filter(|_| depth < DEEPEST)?, references, depth };
        // Generators title each schema with its own name.
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        node.take_if("title", |title| letters(name).ends_with(letters(title).trim_end_matches("arguments")));
        node.take_if("$schema", |_| true);
        Some(node)
    }

    fn take_if(&mut self, key: &str, accept: impl FnOnce(&str) -> bool) -> Option<&'a str> {
        self.take(key, |value| accept(value).then_some(value))
    }

    /// Takes a keyword out if `read` can make sense of its value.
    fn take<T>(&mut self, key: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let value = read(self.keys.get(key)?.get())?;
        self.keys.shift_remove(key);
        Some(value)
    }

    /// The key of the root's definitions, and those of them that the rest of it leads to.
    fn take_definitions(&mut self) -> (&'static str, Object<'a>) {
        let found = DEFINITION_KEYS.into_iter().find_map(|key| Some((key, self.take(key, json::object)?)));
        let (folder, mut all) = found.unwrap_or_default();
        let mut reached: Vec<&str> = self.keys.values().map(|value| value.get()).collect();
        let mut used = Object::default();
        while let Some(text) = reached.pop() {
            // Only plain pointers can be followed by their spelling. Any other reference keeps them all.
            let targets = text.split("Ref\":\"").skip(1).chain(text.split("\"$ref\":\"").skip(1));
            for target in targets.filter_map(|rest| rest.split('"').next()) {
                let name =
                    target.strip_prefix(&format!("#/{folder}/")).and_then(|path| path.split('/').next());
                let names: Vec<String> = match name.filter(|name| !name.contains(['~', '%', '\\'])) {
                    Some(name) => vec![name.to_owned()],
                    None if target == "#" || target.starts_with("#/properties/") => Vec::new(),
                    None => all.keys().map(|name| name.to_string()).collect(),
                };
                for (name, schema) in names.iter().filter_map(|name| all.shift_remove_entry(name.as_str())) {
                    reached.push(schema.get());
                    used.insert(name, schema);
                }
            }
        }
        (folder, used)
    }

    fn child(&self, schema: &'a str, name: &str) -> Written {
        let Some(mut node) = Self::read(schema, name, self.references, self.depth + 1) else {
            return Written { text: format!("any (schema: {schema})"), is_atom: false };
        };
        let forms = node.forms();
        let notes = node.notes();
        Written { is_atom: forms.len() == 1 && notes.is_empty(), text: forms.join("|") + &notes }
    }

    /// The forms that a value may take.
    fn forms(&mut self) -> Vec<String> {
        let references = self.references;
        if let Some((_, name)) = self.take("$ref", |to| references.iter().find(|(json, _)| json == to)) {
            return vec![name.clone()];
        }
        let is_scalar = |value: &&str| !value.starts_with(['{', '[']);
        let scalars = |list| json::array(list).filter(|all| !all.is_empty() && all.iter().all(is_scalar));
        let literals = self.take("enum", scalars);
        if let Some(values) = literals.or_else(|| self.take("const", |v| is_scalar(&v).then(|| vec![v]))) {
            self.take_if("type", |kind| kind == "\"string\"" && values.iter().all(|v| v.starts_with('"')));
            return values.into_iter().map(str::to_owned).collect();
        }
        if let Some(kinds) = self.take("type", types) {
            return kinds.into_iter().map(|kind| self.form(kind)).collect();
        }
        for key in ["anyOf", "oneOf"] {
            if let Some(options) = self.take(key, |list| json::array(list).filter(|all| !all.is_empty())) {
                let options: Vec<String> =
                    options.iter().map(|option| self.child(option, "").atom()).collect();
                return if key == "anyOf" { options } else { vec![format!("oneOf({})", options.join("|"))] };
            }
        }
        vec!["any".to_owned()]
    }

    fn form(&mut self, kind: &str) -> String {
        let form = match kind {
            "array" => (self.take_if("items", |items| items.starts_with('{')))
                .map(|items| self.child(items, "").atom() + "[]"),
            "object" => Some(self.members())
                .filter(|all| !all.is_empty())
                .map(|all| format!("{{{}}}", all.join(", "))),
            _ => None,
        };
        form.unwrap_or_else(|| kind.to_owned())
    }

    /// An object's properties, and what other keys it may have.
    fn members(&mut self) -> Vec<String> {
        let properties = self.take("properties", json::object).unwrap_or_default();
        let mut required: Vec<String> = (self.keys.get("required"))
            .and_then(|names| serde_json::from_str(names.get()).ok())
            .unwrap_or_default();
        let mut members: Vec<String> = (properties.iter())
            .map(|(name, schema)| {
                let mark = if required.iter().any(|required| required == name) { "" } else { "?" };
                format!("{}{mark}: {}", label(name), self.child(schema.get(), name).text)
            })
            .collect();
        required.retain(|name| !properties.contains_key(name.as_str()));
        self.take_if("required", |names| {
            required.is_empty() && serde_json::from_str::<Vec<String>>(names).is_ok()
        });
        let others =
            self.take_if("additionalProperties", |others| others == "true" || others.starts_with('{'));
        members.extend(others.map(|others| match others {
            "true" => "...".to_owned(),
            schema => format!("...: {}", self.child(schema, "").text),
        }));
        members
    }

    /// The default, the keywords that are left and the description.
    fn notes(&mut self) -> String {
        let default = self.take_if("default", |_| true).map(|value| format!(" = {value}"));
        let description =
            self.take_if("description", |text| text.starts_with('"')).map(|t| format!(" - {t}"));
        let note = |(key, value): (&str, &str)| match (key, value) {
            ("additionalProperties", "false") => "no other keys".to_owned(),
            _ => format!("{}: {value}", label(key)),
        };
        let rest: Vec<String> = self.keys.iter().map(|(key, value)| note((key, value.get()))).collect();
        let rest = (!rest.is_empty()).then(|| format!(" ({})", rest.join(", ")));
        [default, rest, description].into_iter().flatten().collect()
    }
}

/// The names in the value of `type`, if they are JSON Schema's own.
fn types(value: &str) -> Option<Vec<&'static str>> {
    let names = json::array(value).unwrap_or_else(|| vec![value]);
    let known =
        |name: &&str| TYPES.into_iter().find(|kind| json::string(name).is_some_and(|name| name == *kind));
    names.iter().map(known).collect::<Option<Vec<_>>>().filter(|kinds| !kinds.is_empty())
}
