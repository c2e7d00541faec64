//! Answers and repairs the model's calls.

pub mod answers;
pub mod calls;
pub mod find;
mod main_tools;
pub mod repair;
pub mod two_pass;
