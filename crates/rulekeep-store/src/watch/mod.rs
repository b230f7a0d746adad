//! What really changed on disk, and whose change it is.
//!
//! Each worktree has one snapshot of the paths that rules care about. A [look](Watcher::look) compares
//! it with the disk and books every difference to a call that was open, to git, or to nobody.

mod activity;
mod changes;
mod history;
mod ignores;
mod restore;
mod snapshot;
mod versions;
pub(crate) mod walk;
mod watcher;

pub use activity::{Activity, Window};
pub use changes::{Change, Changes, Doubt, Shift, Stage};
pub use ignores::Ignores;
pub use restore::Restored;
pub use versions::Version;
pub use walk::Reach;
pub use watcher::{Settled, Watcher};
