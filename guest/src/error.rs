//! The one error type.

use std::fmt;

/// Which input was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The tools document is not JSON, or holds no list of tools.
    InvalidTools,
    /// A setting has a value that cannot be used.
    InvalidSettings,
    /// A context, event, state, observation or vector is malformed.
    InvalidInput,
    /// The catalog is too large.
    LimitExceeded,
}

/// A refusal that names its cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Which input was refused.
    pub kind: ErrorKind,
    /// The cause and the fix. It never quotes a message, because hosts log it.
    pub message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
