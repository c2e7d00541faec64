//! The errors that an exchange gives a client in place of a provider's answer.

use super::documents::{Actions, ExchangeStep, Next};
use crate::formats::stream::Obstacle;
use crate::json::{Node, object};

/// Why the exclusions cannot be kept, or why the exchange cannot go on.
pub enum Refusal {
    Signed,
    BinaryStream,
    Compressed,
    Unreadable,
    UnreadableResponse,
    /// The provider connects to this MCP server, and no request shows its tools.
    HostedServer(String),
    /// The model called an excluded tool, and could not be asked again.
    ExcludedCall(Option<Obstacle>),
    /// The agent calls its MCP tools from code. `setting` is its own way to switch a server off.
    CallsFromCode {
        agent: String,
        setting: String,
    },
    LostThread,
}

impl Refusal {
    fn message(&self) -> String {
        let lift = "or take the exclusions out of its settings";
        let unkept = |cause: &str, fix: &str| {
            format!("Tool Slimmer cannot keep its exclusions, because {cause}. {fix}, {lift}.")
        };
        match self {
            Self::Signed => unkept("the request is signed with AWS Signature Version 4", "Use an API key"),
            Self::BinaryStream => unkept("Bedrock's response is a binary stream", "Turn streaming off"),
            Self::Compressed => unkept("it cannot unpack the request", "Send it plain, or with gzip or zstd"),
            Self::Unreadable => {
                unkept("the request is not one that it can read", "Send a JSON request with a list of tools")
            }
            Self::UnreadableResponse => {
                unkept("the response is unreadable or too large", "Check the provider's address")
            }
            Self::HostedServer(name) => unkept(
                &format!("the provider runs the tools of the MCP server {name} itself"),
                "List the tools that the server may use in the request",
            ),
            Self::CallsFromCode { agent, setting } => format!(
                "Tool Slimmer cannot keep its exclusions, because {agent} calls its MCP tools from code. Switch the server off in \
                 the agent's own settings{}, and take the exclusion out of Tool Slimmer's.",
                if setting.is_empty() { String::new() } else { format!(" ({setting})") }
            ),
            Self::ExcludedCall(obstacle) => format!(
                "Tool Slimmer blocked a call to a tool that its settings exclude, and cannot ask the model again ({}). Send \
                 the request again, {lift}.",
                obstacle.map_or("unfollowed_route", Obstacle::code)
            ),
            Self::LostThread => {
                "Tool Slimmer has no record of this thread. Send the whole conversation again.".to_owned()
            }
        }
    }

    /// No SDK retries either status, and none takes it for a bad key.
    fn status(&self) -> u16 {
        if matches!(self, Self::LostThread) { 404 } else { 400 }
    }

    /// The error as every format's SDKs read it.
    pub fn error(&self) -> Node {
        let error = error(self.status(), &self.message());
        match self {
            Self::LostThread => error
                .with("type", "not_found_error")
                .with("details", object!("error_code": "thread_not_found")),
            _ => error.with("type", "invalid_request_error"),
        }
    }

    /// The last step of an exchange whose client has had nothing yet.
    pub fn response(&self) -> ExchangeStep {
        self.response_after(Actions::default())
    }

    pub fn response_after(&self, mut actions: Actions) -> ExchangeStep {
        actions.status = Some(self.status());
        actions.warnings.extend((self.status() == 400).then(|| self.message()));
        ExchangeStep::with(Next::Done, &actions, object!("type": "error", "error": self.error()).json())
    }
}

pub fn error(status: u16, message: &str) -> Node {
    object!("type": "api_error", "code": usize::from(status), "message": message)
}

/// The error in the `body` of a provider's response, or else one that says that there was none to use.
pub fn error_in(status: u16, body: &str) -> Node {
    let body = Node::parse(body);
    match &if body.is_list() { &body[0] } else { &body }["error"] {
        given if given.is_object() => given.clone(),
        given if given.is_string() => error(status, &given.str()),
        _ if body["message"].is_string() => error(status, &body["message"].str()),
        _ => error(status.max(500), &format!("The provider's next response was of no use (HTTP {status}).")),
    }
}
