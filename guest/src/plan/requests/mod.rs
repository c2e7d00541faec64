//! Plans one request: keeps its list, delivers what that lacks, and reports.

pub mod actions;
pub mod attachments;
pub mod explanation;
pub mod planner;
pub mod prefix;
pub mod report;
pub mod request;
pub mod reveal;
pub mod skills;
