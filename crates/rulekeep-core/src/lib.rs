//! Policy, effects and the judge. Nothing here touches a file, a clock or the environment.

pub mod command;
pub mod effect;
pub mod facts;
pub mod intent;
pub mod journal;
pub mod tally;
pub mod verdict;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
