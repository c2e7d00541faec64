//! Turns plans into edits of a provider's requests and responses. wit/rewriting.wit specifies the documents.

mod additions;
mod betas;
mod cache_ttl;
mod call_record;
mod edits;
mod endpoints;
mod event;
mod filtered_results;
mod history_calls;
mod naming;
mod request;
mod response;
mod search_layout;
mod search_replay;
mod situation;
mod skeleton;
mod skills;
mod texts;
mod tool_list;
mod transcript;

pub use call_record::CallRecord;
pub use endpoints::{Endpoints, Failure, note_failure};
#[cfg(feature = "schemars")]
pub use request::Plan;
pub use request::{Rewrite, Rewritten};
pub use response::{ResponseReport, Ticket, Unwrapped};
pub use situation::Facts;
#[cfg(feature = "schemars")]
pub use situation::Wants;

/// What a step comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress<T> {
    /// The inputs that the host must fetch and add to the situation, before it calls again.
    Wants(String),
    /// The outcome.
    Done(T),
}
