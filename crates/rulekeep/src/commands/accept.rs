use std::process::ExitCode;

use anyhow::bail;
use rulekeep_gate::Env;
use rulekeep_store::Ledger;
use rulekeep_store::in_force::{InForce, Occasion, Trouble};
use rulekeep_store::ledger::LedgerEvent;
use rulekeep_text::printable_line;

use crate::here;
use crate::output::{self, FormatFlag};

/// Take up a policy or contract that was loosened during an agent's call
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let _lock = repo.lock()?;
    let mut ledger = Ledger::open(&repo)?;
    let old = InForce::load(&repo, ledger.task(&repo), Occasion::Event)?;
    let new = InForce::load(&repo, ledger.task(&repo), Occasion::Accept)?;
    match new.troubles.first() {
        Some(Trouble::Vanished(file)) => {
            bail!("{file} is gone. Put it back, or run `rulekeep task abandon`.")
        }
        Some(trouble) => bail!("{trouble}"),
        None => {}
    }
    let loosenings = new.policy.loosenings(&old.policy);
    if new.hash != old.hash {
        ledger.record(LedgerEvent::Accepted { policy: new.hash.clone(), by: Env::current().user })?;
    }
    if args.format.is_json() {
        output::json(&serde_json::json!({ "policy": new.hash, "loosenings": loosenings }))?;
    } else if new.hash == old.hash {
        say!("Nothing was waiting: the files are in force as they are.");
    } else {
        say!("The files are now in force as they are.");
        loosenings.iter().for_each(|loosening| say!("  {}", printable_line(loosening)));
    }
    Ok(ExitCode::SUCCESS)
}
