//! A small model-written catalog, and shorthand for asking it things.

use serde_json::{Value, json};
use tool_slimmer_guest::{Catalog, Error, ErrorKind, Reason, ToolReport};

const TOOLS: &[(&str, &str, &str)] = &[
    ("terminal", "terminal", "Execute a shell command and return its output."),
    ("read_file", "file", "Read a text file with line numbers."),
    ("write_file", "file", "Write content to a file, replacing what it held."),
    ("patch", "file", "Make a targeted find-and-replace edit in a file."),
    ("search_files", "file", "Search file contents, or find files by name."),
    ("web_search", "web", "Search the web for information."),
    ("web_extract", "web", "Extract the content of web pages by URL."),
    ("cronjob", "cronjob", "Manage scheduled jobs."),
    ("memory", "memory", "Save durable facts to persistent memory."),
    ("image_generate", "image_gen", "Generate an image from a text prompt."),
    ("text_to_speech", "tts", "Convert text to speech audio."),
    ("vision_analyze", "vision", "Analyze an image and answer a question about it."),
    ("browser_navigate", "browser", "Navigate to a URL in the browser."),
    ("browser_snapshot", "browser", "Get a text snapshot of the current page."),
    ("browser_click", "browser", "Click an element of the current page."),
    ("skills_list", "skills", "List the available skills."),
    ("skill_view", "skills", "Load the content of a skill."),
    ("skill_manage", "skills", "Create, update or delete a skill."),
    ("mcp__github__create_issue", "mcp-github", "Open a new issue in a repository."),
    ("mcp__github__merge_pull_request", "mcp-github", "Merge a pull request into its base branch."),
    ("mcp__github__delete_repo", "mcp-github", "Delete a repository for good."),
    ("mcp__slack__post_message", "mcp-slack", "Send a message to a channel."),
    ("mcp__slack__list_channels", "mcp-slack", "List the channels of the workspace."),
    ("mcp__mail__send_email", "mcp-mail", "Send an email to one or more recipients."),
    ("mcp__agenda__create_event", "mcp-agenda", "Create a calendar event and invite people."),
    ("mcp__billing__refund_invoice", "mcp-billing", "Refund an invoice to the customer."),
    ("mcp__pg__run_query", "mcp-pg", "Run a SQL query on the database."),
    ("mcp__k8s__restart_deployment", "mcp-k8s", "Restart a Kubernetes deployment."),
    ("mcp__lingo__translate_text", "mcp-lingo", "Translate text into another language."),
    ("mcp__meteo__get_forecast", "mcp-meteo", "Get the weather forecast for a city."),
];

pub const PINS: [&str; 5] = ["terminal", "read_file", "write_file", "patch", "search_files"];

pub fn tool(name: &str, toolset: &str, description: &str) -> Value {
    json!({"name": name, "toolset": toolset, "description": description, "parameters": {"type": "object"}})
}

pub fn tools() -> Vec<Value> {
    TOOLS.iter().map(|(name, toolset, description)| tool(name, toolset, description)).collect()
}

/// `tools` under `settings`, which have no pins or ambient tools unless they say so.
pub fn index(tools: &[Value], mut settings: Value) -> Catalog {
    for key in ["always_include", "ambient_tools"] {
        settings.as_object_mut().unwrap().entry(key).or_insert(json!([]));
    }
    Catalog::new(&json!(tools).to_string(), &settings.to_string()).unwrap()
}

pub fn catalog(settings: Value) -> Catalog {
    index(&tools(), settings)
}

/// The usual tools and `more`.
pub fn catalog_with(more: &[Value], settings: Value) -> Catalog {
    index(&[&tools(), more].concat(), settings)
}

/// The context of a conversation with one earlier exchange.
pub fn after(user: &str, assistant: &str, tools: &[&str]) -> String {
    let reply = json!({"role": "assistant", "content": assistant, "tools": tools});
    json!({"history": [{"role": "user", "content": user}, reply]}).to_string()
}

/// The message of an error that must be of this `kind`.
#[track_caller]
pub fn refusal<T>(result: Result<T, Error>, kind: ErrorKind) -> String {
    let error = result.err().expect("the input was accepted");
    assert_eq!(error.kind, kind, "{error}");
    error.message
}

#[track_caller]
pub fn assert_holds(names: &[String], wanted: &str) {
    assert!(names.iter().any(|name| name == wanted), "{wanted} is not in {names:?}");
}

pub trait Ask {
    fn names(&self, message: &str) -> Vec<String>;
    fn reason(&self, message: &str) -> Reason;
    fn report(&self, message: &str, name: &str) -> ToolReport;
}

impl Ask for Catalog {
    fn names(&self, message: &str) -> Vec<String> {
        self.select(message, "").unwrap().names
    }

    fn reason(&self, message: &str) -> Reason {
        self.select(message, "").unwrap().reason
    }

    fn report(&self, message: &str, name: &str) -> ToolReport {
        self.explain(message, "").unwrap().tools.into_iter().find(|tool| tool.name == name).unwrap()
    }
}
