//! Deviations from a task's plan: what an agent may fix alone, and when it must ask.
//!
//! The label that an agent gives its work is not trusted. Rule 4 is detected from the effects.

mod api;
mod change;
mod detect;
mod imports;
mod pin;
mod prose;
mod record;
mod services;
mod settings;
pub(crate) mod source;
mod tables;
#[cfg(test)]
mod tests;

pub use change::{Change, Kind};
pub use detect::{detect, spelled_out};
pub use imports::{can_import, imports, module_of};
pub use pin::PIN;
pub use prose::{asked_for, proposed};
pub use record::{Deviation, Place, Status, Type};
pub use settings::{Response, Settings};
