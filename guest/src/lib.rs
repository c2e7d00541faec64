//! Tool Slimmer's decisions: which tools a message needs, and how a conversation receives them.
//!
//! [`Catalog`] is the entry point, and `wit/api.wit` specifies its methods. Nothing here reads a clock,
//! a file or a random number, so the crate is tested natively and behaves the same as a component.

mod catalog;
#[cfg(target_arch = "wasm32")]
mod component;
mod error;
mod explain;
mod habits;
mod json;
mod learn;
mod lexicon;
mod plan;
mod rank;
mod select;
mod settings;
mod text;

pub use catalog::{Catalog, Summary, ToolInfo};
pub use error::{Error, ErrorKind};
pub use explain::{Explanation, ToolReport, Verdict};
pub use plan::Step;
pub use rank::Weights;
pub use select::{Reason, Selection};
pub use settings::{ResolvedSettings, resolve_settings};
