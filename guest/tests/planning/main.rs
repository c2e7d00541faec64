//! The modes of `plan`, through the documents that wit/api.wit specifies.

#[expect(dead_code, reason = "the tests of the other calls use the rest")]
#[path = "../api/common.rs"]
mod common;
mod conversation;
mod deferral;
mod delivery;
mod grounds;
mod report;
mod router;
mod two_pass;
