//! Stands between a client and a provider. The component asks for each step, and this carries it out.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use serde_json::{Value, from_str, json};
use wasmtime::component::ResourceAny;
use wasmtime::{Result, Store, bail, error::Context};

use crate::Exchanger;
use crate::exports::tool_slimmer::selector::exchange::Next;

/// A provider's response, as an HTTP client gives it.
pub struct Response {
    /// `wit/schemas/head.json` describes it.
    pub head: Value,
    pub chunks: Box<dyn Iterator<Item = io::Result<Vec<u8>>>>,
}

/// Both ends of one request.
pub trait Connection {
    /// Sends `body` to the provider, with the client's headers and those in the object `headers`.
    fn send(&mut self, body: &str, headers: &Value) -> io::Result<Response>;
    /// Gives the client the status and headers of its response.
    fn respond(&mut self, head: &Value);
    /// Gives the client more of its body.
    fn write(&mut self, bytes: &[u8]);
}

/// What is kept between requests. A long-lived host would bound both maps.
#[derive(Default)]
pub struct Relay {
    settings: String,
    records: HashMap<String, Value>,
    learned: HashMap<String, String>,
}

/// A request as `open` takes it. `wit/schemas/opening.json` describes `opening`.
pub struct Request<'a> {
    pub opening: Value,
    pub body: &'a str,
}

impl Relay {
    /// `settings` are as `resolve-settings` gives them.
    pub fn new(settings: String) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Serves one request, until its response has ended.
    pub fn serve(
        &mut self,
        store: &mut Store<()>,
        component: &Exchanger,
        request: &Request,
        connection: &mut impl Connection,
    ) -> Result<()> {
        let api = component.tool_slimmer_selector_exchange().exchange();
        let exchange = api.call_constructor(&mut *store, &self.settings)?;
        let outcome = self.follow(store, component, exchange, request, connection);
        exchange.resource_drop(store)?;
        outcome
    }

    fn follow(
        &mut self,
        store: &mut Store<()>,
        component: &Exchanger,
        exchange: ResourceAny,
        request: &Request,
        connection: &mut impl Connection,
    ) -> Result<()> {
        let api = component.tool_slimmer_selector_exchange().exchange();
        let caller = request.opening["caller"].as_str().unwrap_or_default();
        let (mut response, mut failure, mut undecoded) = (None::<Response>, None, Vec::new());
        let mut step = api.call_open(&mut *store, exchange, &request.opening.to_string(), request.body)??;
        loop {
            let actions: Value = from_str(&step.actions).unwrap_or_default();
            items(&actions["warnings"]).for_each(|warning| eprintln!("tool-slimmer: {warning}"));
            items(&actions["save"]).for_each(|record| self.save(record));
            if actions["learn"] == true {
                let learned = self.learned.entry(caller.to_owned()).or_default();
                *learned = api.call_learn(&mut *store, exchange, learned)??;
            }
            if let Some(status) = actions.get("status") {
                connection
                    .respond(&json!({ "status": status, "headers": { "content-type": "application/json" } }));
            } else if actions["respond"] == true {
                connection.respond(&response.as_ref().context("nothing has been sent")?.head);
            }
            connection.write(step.output.as_bytes());

            step = match step.next {
                Next::Load => api.call_loaded(&mut *store, exchange, &self.load(&actions["keys"], caller)),
                Next::Fetch => bail!("this host has no vectors and no classifier"),
                Next::Send => {
                    std::thread::sleep(Duration::from_secs_f64(
                        actions["delay"].as_f64().unwrap_or_default(),
                    ));
                    undecoded.clear();
                    let body = if step.body.is_empty() { request.body } else { &step.body };
                    match connection.send(body, &actions["headers"]) {
                        Ok(sent) => {
                            api.call_responded(&mut *store, exchange, &response.insert(sent).head.to_string())
                        }
                        Err(error) => {
                            failure = Some(error);
                            api.call_broke(&mut *store, exchange)
                        }
                    }
                }
                Next::Read => match response.as_mut().context("nothing has been sent")?.chunks.next() {
                    Some(Ok(chunk)) => {
                        api.call_received(&mut *store, exchange, &decode(&mut undecoded, &chunk))
                    }
                    Some(Err(error)) => {
                        failure = Some(error);
                        api.call_broke(&mut *store, exchange)
                    }
                    None => api.call_ended(&mut *store, exchange),
                },
                Next::Pass => return pass(response, request.body, connection),
                Next::Fail => return Err(failure.context("nothing has failed")?.into()),
                Next::Done => return Ok(()),
            }??;
        }
    }

    /// The `stored` document for the first of `keys` that has a record.
    fn load(&self, keys: &Value, caller: &str) -> String {
        let found = items(keys).find_map(|key| self.records.get(key.as_str()?));
        let mut stored = found.cloned().unwrap_or(json!({}));
        stored["learned"] = json!(self.learned.get(caller).map_or("", String::as_str));
        stored.to_string()
    }

    fn save(&mut self, record: &Value) {
        let key = record["key"].as_str().unwrap_or_default();
        if ["state", "plan", "calls"].iter().all(|part| record[part] == "") {
            self.records.remove(key);
        } else if record["if_absent"] == false || !self.records.contains_key(key) {
            self.records.insert(key.to_owned(), record.clone());
        }
    }
}

/// Gives the client the rest of `response` as it comes. Without one, the request is sent as it came.
fn pass(response: Option<Response>, body: &str, connection: &mut impl Connection) -> Result<()> {
    let response = match response {
        Some(response) => response,
        None => connection.send(body, &json!({})).inspect(|sent| connection.respond(&sent.head))?,
    };
    for chunk in response.chunks {
        connection.write(&chunk?);
    }
    Ok(())
}

/// The text of `chunk`. A character that is cut off at its end waits in `undecoded` for the next.
fn decode(undecoded: &mut Vec<u8>, chunk: &[u8]) -> String {
    undecoded.extend(chunk);
    let waiting = undecoded.utf8_chunks().last().map_or(0, |last| last.invalid().len());
    let rest = undecoded.split_off(undecoded.len() - waiting);
    String::from_utf8_lossy(&std::mem::replace(undecoded, rest)).into_owned()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
