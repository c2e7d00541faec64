//! The conversation as the planner reads it.

pub mod anchors;
pub mod message_parts;
pub mod transcript;
