//! All that we write for a model to read.

pub mod bridge;
mod catalogue;
pub mod directory;
pub mod render;
pub mod skill_index;
pub mod v1;
