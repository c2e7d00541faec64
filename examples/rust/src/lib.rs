//! Rewrites a conversation in any provider's format. The component decides, and this applies its edits.

pub mod compiled;
mod patch;
pub mod relay;

use exports::tool_slimmer::selector::rewriting::{RequestStep, ResponseStep, Unwrapped};
use serde_json::{Value, from_str, json};
use wasmtime::component::{ResourceAny, bindgen};
use wasmtime::{Result, Store, bail, error::Context};

bindgen!({ path: "../../wit", world: "exchanger" });

/// An instance of the component, with the catalog of the tools that the requests list.
pub struct Host {
    pub store: Store<()>,
    pub component: Exchanger,
    pub catalog: ResourceAny,
}

/// What a conversation carries from one step to the next.
#[derive(Clone, Default)]
pub struct Chat {
    state: String,
    calls: String,
    pub ticket: String,
}

impl Host {
    /// The request to send. `wit/schemas/facts.json` describes `facts`.
    pub fn rewrite(&mut self, chat: &mut Chat, request: &Value, mut facts: Value) -> Result<Value> {
        let api = self.component.tool_slimmer_selector_rewriting();
        let document = json!({ "request": request, "tools": tools_in(request) });
        let (Chat { state, calls, .. }, skeleton) = (&*chat, patch::skeleton(request).to_string());
        let done = loop {
            let given = facts.to_string();
            match api.call_rewrite_request(
                &mut self.store,
                self.catalog,
                state,
                calls,
                &skeleton,
                &given,
            )?? {
                RequestStep::Wants(wants) => facts["texts"] = texts(&document, &from_str(&wants)?)?,
                RequestStep::Done(done) => break done,
            }
        };
        *chat = Chat { state: done.state, calls: done.calls, ticket: done.ticket };
        Ok(patched(document, &from_str::<Value>(&done.plan)?["edits"])?["request"].take())
    }

    /// Renames the `use_tool` calls in `response` to the real tools.
    pub fn follow(&mut self, chat: &mut Chat, response: &mut Value, facts: &str) -> Result<Unwrapped> {
        let api = self.component.tool_slimmer_selector_rewriting();
        let (Chat { state, calls, ticket, .. }, store, text) = (chat, &mut self.store, response.to_string());
        let step = api.call_rewrite_response(store, self.catalog, state, calls, ticket, &text, facts)??;
        let ResponseStep::Done(done) = step else { bail!("this host has no vectors") };
        *response = patched(json!({ "response": response }), &from_str(&done.edits)?)?["response"].take();
        calls.clone_from(&done.calls);
        Ok(done)
    }

    /// The result of a `{name, arguments}` that Tool Slimmer answers itself; null if the caller must run it.
    pub fn answer(&mut self, chat: &Chat, call: &Value, longest: Option<u64>) -> Result<Value> {
        let event = json!({ "calls": { "calls": [call], "longest_result": longest } }).to_string();
        let api = self.component.tool_slimmer_selector_api().catalog();
        let mut actions: Value =
            from_str(&api.call_plan(&mut self.store, self.catalog, &chat.state, &event)??.actions)?;
        Ok(actions["calls"][0]["answer"].take())
    }
}

/// The request's list of tools, wherever its format has it.
pub fn tools_in(request: &Value) -> Option<&Value> {
    let places = ["/tools", "/toolConfig/tools", "/config/tools", "/functions"];
    places.iter().find_map(|place| request.pointer(place))
}

fn texts(document: &Value, wants: &Value) -> Result<Value> {
    let wanted = wants["texts"].as_object().context("this host supplies only texts")?;
    let fetch = |text: &Value| patch::at(document, text["at"].as_str()?);
    Ok(wanted.iter().map(|(key, text)| (key, fetch(text))).collect())
}

fn patched(document: Value, edits: &Value) -> Result<Value> {
    let edits = edits.as_array().context("the edits are not a list")?;
    edits.iter().try_fold(document, patch::apply).context("an edit does not fit")
}
