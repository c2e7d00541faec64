//! What goes into a tool list, and what a provider allows there.

pub mod baseline;
pub mod deferral;
pub mod endpoint;
pub mod head;
pub mod library;
pub mod limits;
pub mod mentions;
pub mod native;
pub mod next_tools;
pub mod pick;
pub mod router;
pub mod servers;
pub mod worth;
