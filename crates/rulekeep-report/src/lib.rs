//! What can be learnt from saved runs. Nothing here calls a model.
//!
//! [`Run::read`] opens a run folder. [`replay`] tells one rule's story and [`summary`] counts over many
//! runs, both from the verdicts that were saved; [`audit`] asks the judge again.

pub mod audit;
mod crossing;
mod error;
pub mod export;
mod files;
pub mod import;
mod life;
mod nemogate;
pub mod page;
mod paths;
pub mod prune;
pub mod replay;
mod retrial;
mod run;
pub mod summary;
pub mod text;

pub use error::Error;
pub use run::{BLIND_SPOTS, Format, Run, StoredRule, find_runs, last_active};
