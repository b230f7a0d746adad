//! The reader against real bash, and against what its callers rely on.
#![cfg(test)]

mod board;
// The commands are spelled for GNU's tools.
#[cfg(target_os = "linux")]
mod differential;
mod limits;
mod patches;
mod steps;
