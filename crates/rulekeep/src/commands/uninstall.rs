//! `rulekeep uninstall`

use std::process::ExitCode;

use rulekeep_hosts::install::{self, Places, Plan};
use rulekeep_hosts::{HostKind, Scope};

use super::init::STARTER;
use crate::output::{GOOD, paint};
use crate::setup::{self, Consent};

/// Remove what `init` added
///
/// By default, this repository's personal and shared installs. Your other settings, your rules and
/// the journals stay.
#[derive(clap::Args)]
pub struct Args {
    /// The agent to remove it from; may be repeated [default: all]
    #[arg(long = "host", value_name = "HOST", value_parser = setup::host_parser(), value_delimiter = ',')]
    hosts: Vec<HostKind>,
    /// Your own install in this repository
    #[arg(long)]
    personal: bool,
    /// The install in the repository's committed files
    #[arg(long)]
    shared: bool,
    /// Your install for every repository
    #[arg(long)]
    user: bool,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let default = !(args.personal || args.shared || args.user);
    let scopes = [
        (Scope::Personal, args.personal || default),
        (Scope::Shared, args.shared || default),
        (Scope::User, args.user),
    ];
    let hosts = if args.hosts.is_empty() { HostKind::ALL.into() } else { args.hosts };
    let repo = crate::here::repo()?;
    let places = Places::current(Some(repo.clone()));

    let mut plan = Plan::default();
    for (scope, _) in scopes.into_iter().filter(|(_, chosen)| *chosen) {
        for &host in &hosts {
            install::plan_removal(&mut plan, &places, host, scope)?;
        }
    }
    install::restore_originals(&mut plan, &repo)?;
    let remaining = install::still_registered(&plan, &places);
    let policy = repo.root().join(rulekeep_store::POLICY_FILE);
    let untouched = std::fs::read(&policy).is_ok_and(|bytes| bytes == STARTER.as_bytes());
    if remaining.is_empty() && untouched && !install::is_tracked(&places, &policy) {
        plan.edit(&policy, "the starter, never edited", |_| Ok(String::new()))?;
    }

    if plan.changes().next().is_none() {
        say!("There is nothing of that install to remove.");
    } else {
        say!("Removing rulekeep:");
        if !args.consent.carry_out(&plan, &places)? {
            return Ok(ExitCode::SUCCESS);
        }
        say!("{} Sessions that are open keep their hooks until they end.", paint(GOOD, "Done."));
    }
    for file in remaining {
        say!("  - rulekeep is still registered in {}.", places.show(&file));
    }
    Ok(ExitCode::SUCCESS)
}
