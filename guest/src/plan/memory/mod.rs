//! What is remembered about a conversation from one request to the next.

pub mod branches;
pub mod costs;
pub mod server_history;
pub mod state;
