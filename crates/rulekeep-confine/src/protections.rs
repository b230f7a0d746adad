//! What holds on this machine, as found by trying.

use serde::{Deserialize, Serialize};

/// How firmly one kind of limit holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "state", content = "because")]
pub enum Hold {
    /// The plan does not ask for it.
    NotAsked,
    /// The kernel holds it against any program.
    Firm,
    /// It stops ordinary programs. One that sets out to get around it can, for this reason.
    Partial(String),
    /// It does not hold, for this reason.
    Off(String),
}

/// What holds for one confined command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protections {
    /// The judge decides each write.
    pub writes: Hold,
    /// Nothing is written outside the plan's paths.
    pub outside: Hold,
    /// The judge decides each read.
    pub reads: Hold,
    /// The judge decides each connection.
    pub network: Hold,
    /// Services such as Docker or tmux cannot be asked, through a unix socket, to act for the command.
    pub services: Hold,
    /// Every process ends when the time is up.
    pub time: Hold,
    /// User namespaces are in use.
    pub namespaces: bool,
}
