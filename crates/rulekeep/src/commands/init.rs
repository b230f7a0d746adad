//! `rulekeep init`

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Context, bail};
use rulekeep_hosts::install::{self, Install, Places, Plan};
use rulekeep_hosts::{HostKind, Scope};

use crate::output::{GOOD, paint};
use crate::setup::{self, Consent};

/// The policy file of a repository that has none.
pub const STARTER: &str = include_str!("../starter.yaml");

/// Register rulekeep with the agents used here
///
/// Shows the files it will write, and keeps everything that is in them. Running it again changes
/// nothing, unless the program has moved. By default the install is personal: for you, in every
/// worktree of this repository, with nothing to commit but rulekeep.yaml.
#[derive(clap::Args)]
pub struct Args {
    /// The agent to set up; may be repeated [default: those found]
    #[arg(long = "host", value_name = "HOST", value_parser = setup::host_parser(), value_delimiter = ',')]
    hosts: Vec<HostKind>,
    /// For you, in this repository (the default)
    #[arg(long, group = "scope")]
    personal: bool,
    /// For everyone who clones this repository, in files to commit
    #[arg(long, group = "scope")]
    shared: bool,
    /// For you, in every repository
    #[arg(long, group = "scope")]
    user: bool,
    /// Leave out the MCP server
    #[arg(long)]
    no_mcp: bool,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (scope, whom) = match (args.shared, args.user) {
        (true, _) => (Scope::Shared, "for everyone who clones this repository"),
        (_, true) => (Scope::User, "for you, in every repository"),
        _ => (Scope::Personal, "for you, in this repository"),
    };
    let repo = crate::here::repo()?;
    if scope != Scope::User
        && repo.git().is_none()
        && std::env::home_dir().is_some_and(|home| home == repo.root())
    {
        bail!(
            "this is your home folder; run `rulekeep init` in a project, or `rulekeep init --user` for all of them"
        );
    }
    let places = Places::current(Some(repo.clone()));
    let mut hosts = if args.hosts.is_empty() { places.hosts_in_use() } else { args.hosts };
    hosts.sort();
    hosts.dedup();
    if hosts.is_empty() {
        bail!("found no agent in use here; name one with --host claude, codex, gemini or opencode");
    }

    let program = install::this_program().context("cannot find the path of this program")?;
    let install = Install { scope, program, with_server: !args.no_mcp };
    let mut plan = Plan::default();
    if scope != Scope::User && !repo.policy_path().exists() {
        plan.edit(&repo.root().join(rulekeep_store::POLICY_FILE), "your rules", |_| Ok(STARTER.into()))?;
    }
    for &host in &hosts {
        install.plan(&mut plan, &places, host)?;
    }

    let names = hosts.iter().map(HostKind::to_string).collect::<Vec<_>>().join(", ");
    if plan.changes().next().is_none() {
        say!("rulekeep is already set up in {names} {whom}.");
    } else {
        say!("Setting up {names} {whom}:");
        if !args.consent.carry_out(&plan, &places)? {
            return Ok(ExitCode::SUCCESS);
        }
        say!("{} It holds from the agent's next session. `rulekeep doctor` proves it.", paint(GOOD, "Done."));
    }
    for note in &plan.notes {
        say!("  - {note}");
    }
    let ask = !args.consent.yes && !args.consent.dry_run && std::io::stdin().is_terminal();
    // The hooks are in place, so a rule file that cannot be read is no failure of `init`.
    if scope != Scope::User
        && let Err(error) = super::rule::import::offer(&repo, ask)
    {
        crate::output::warning(&format!("no rules were imported: {error:#}"));
    }
    Ok(ExitCode::SUCCESS)
}
