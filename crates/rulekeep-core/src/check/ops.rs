//! The `ops` of a check.

use serde::{Deserialize, Serialize};

use crate::effect::Op;

/// Something done to a file, as a policy names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum OpName {
    /// Read its contents.
    Read,
    /// Create or modify it.
    Write,
    /// Write a file that was not there at the baseline.
    Create,
    /// Write a file that was there at the baseline.
    Modify,
    /// Remove it, move it away or empty it.
    Delete,
}

/// Whether the list names the op. An empty list means every change.
pub(super) fn include(names: &[OpName], op: Op) -> bool {
    let stands_for = |name: &OpName| match name {
        OpName::Read => op == Op::Read,
        OpName::Write => matches!(op, Op::Create | Op::Modify),
        OpName::Create => op == Op::Create,
        OpName::Modify => op == Op::Modify,
        OpName::Delete => op == Op::Delete,
    };
    if names.is_empty() { op != Op::Read } else { names.iter().any(stands_for) }
}

pub(super) fn include_a_change(names: &[OpName]) -> bool {
    names.is_empty() || names.iter().any(|name| *name != OpName::Read)
}

pub(super) fn cover(newer: &[OpName], older: &[OpName]) -> bool {
    [Op::Read, Op::Create, Op::Modify, Op::Delete]
        .into_iter()
        .all(|op| include(newer, op) || !include(older, op))
}
