//! Policy, effects and the judge. Nothing here touches a file, a clock or the environment.

pub mod check;
pub mod command;
pub mod confine;
pub mod contract;
pub mod deviation;
pub mod document;
pub mod effect;
pub mod facts;
pub mod features;
pub mod glob;
pub mod guard;
pub mod host_name;
pub mod intent;
pub mod journal;
pub mod judge;
pub mod manifest;
#[cfg(test)]
mod manual;
pub mod policy;
pub mod prompt_text;
pub mod tally;
pub mod text_file;
pub mod tool_name;
pub mod tools;
pub mod verdict;
pub mod wording;

pub use judge::judge;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
