//! What the tests share.

mod claude;
mod scratch;

pub use claude::{Claude, HookReply};
pub use scratch::{NO_MIGRATIONS, Ran, Scratch};
