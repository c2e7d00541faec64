//! The crate's behaviour, through its public API. Nothing here depends on an exact score, so that the
//! ranking weights can be tuned freely.

mod common;
mod intent;
mod languages;
mod learning;
mod odd_input;
mod policy;
mod properties;
mod ranking;
mod roles;
mod settings;
mod shapes;
mod vectors;
