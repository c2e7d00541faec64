//! Tool Slimmer's decisions: which tools a message needs, and how a conversation receives them.
//!
//! [`Catalog`] is the entry point, and `wit/api.wit` specifies its methods. Nothing here reads a clock,
//! a file or a random number, so the crate is tested natively and behaves the same as a component.

mod catalog;
#[cfg(target_arch = "wasm32")]
mod component;
mod error;
mod exchange;
mod formats;
mod json;
mod lexicon;
mod plan;
mod rank;
mod rewrite;
mod settings;
mod text;

pub use catalog::{Catalog, Summary, ToolInfo, excluded};
pub use error::{Error, ErrorKind};
pub use exchange::{Exchange, ExchangeStep, Next, set_vectors};
pub use plan::Step;
pub use rank::explain::{Explanation, ToolReport, Verdict};
pub use rank::select::{Reason, Selection};
pub use rewrite::{Failure, Progress, Rewritten, Unwrapped, note_failure};
pub use settings::{MODEL_JSON, Model, POINTS, ResolvedSettings, profile_applies, resolve_settings};

/// The JSON Schema of each document that a host writes or reads, by its name in `wit/schemas/`.
#[cfg(feature = "schemars")]
pub fn schemas() -> [(&'static str, schemars::Schema); 11] {
    let settings = schemars::generate::SchemaSettings::draft2020_12;
    let input = || settings().for_deserialize().into_generator();
    let output = || settings().for_serialize().into_generator();
    [
        ("tools", input().into_root_schema_for::<catalog::list::ToolsDocument>()),
        ("facts", input().into_root_schema_for::<rewrite::Facts>()),
        ("opening", input().into_root_schema_for::<exchange::Opening>()),
        ("stored", input().into_root_schema_for::<exchange::Stored>()),
        ("head", input().into_root_schema_for::<exchange::Head>()),
        ("actions", output().into_root_schema_for::<exchange::Actions>()),
        ("wants", output().into_root_schema_for::<rewrite::Wants>()),
        ("plan", output().into_root_schema_for::<rewrite::Plan>()),
        ("edits", output().into_root_schema_for::<formats::Patch>()),
        ("request-report", output().into_root_schema_for::<plan::requests::report::Report>()),
        ("response-report", output().into_root_schema_for::<rewrite::ResponseReport>()),
    ]
}
