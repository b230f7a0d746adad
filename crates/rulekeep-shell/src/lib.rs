//! Tells what a shell command would do, without running it.
//!
//! The command is interpreted over a read-only view of the files, with every value that cannot be
//! known kept as a *hole*. What depends on a hole becomes [`Intent::Unknown`](rulekeep_core::intent::Intent).
//!
//! ```
//! use rulekeep_core::intent::{Intent, Touch};
//!
//! let world = rulekeep_shell::Disk::new(None);
//! let steps = rulekeep_shell::read("D=db; echo x > $D/new.sql", "/repo".as_ref(), &world)?;
//! assert!(steps.iter().any(|step| {
//!     matches!(&step.intent, Intent::File(file) if file.touch == Touch::Write && file.path.ends_with("db/new.sql"))
//! }));
//! # Ok::<(), rulekeep_shell::LimitError>(())
//! ```

mod escapes;
mod eval;
mod holes;
mod inline;
pub mod limits;
pub mod patch;
mod programs;
mod regex;
mod syntax;
mod view;
mod wildcard;
mod world;

use std::path::Path;

use rulekeep_core::intent::Step;

pub use limits::LimitError;
pub use programs::type_glob;
pub use world::{Disk, Entry, Kind, World};

/// What bash would do with `command` in the absolute folder `cwd`, in order.
///
/// A command with a syntax error is read as far as it parses, and has an unknown step too.
pub fn read(command: &str, cwd: &Path, world: &dyn World) -> Result<Vec<Step>, LimitError> {
    let script = syntax::parse(command)?;
    Ok(eval::Reader::new(command, cwd, world).read(&script))
}
