//! What `init`, `uninstall` and `doctor` share.

use std::io::{BufRead, Write};

use anyhow::bail;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rulekeep_hosts::HostKind;
use rulekeep_hosts::install::{self, Change, Places, Plan};
use rulekeep_text::printable_line;
use similar::{ChangeTag, TextDiff};

use crate::output::{BAD, FAINT, GOOD, STRONG, paint};

pub fn host_parser() -> impl TypedValueParser<Value = HostKind> {
    PossibleValuesParser::new(HostKind::ALL.map(HostKind::name))
        .try_map(|name| HostKind::named(&name).ok_or("no such host"))
}

/// The flags of a command that changes settings files.
#[derive(clap::Args)]
pub struct Consent {
    /// Go ahead without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Show every line that would change, and change nothing
    #[arg(long, conflicts_with = "yes")]
    pub dry_run: bool,
}

impl Consent {
    /// Shows a plan and, with the user's consent, carries it out. Says whether it did.
    pub fn carry_out(&self, plan: &Plan, places: &Places) -> anyhow::Result<bool> {
        let name = |change: &Change| printable_line(&places.show(&change.path)).into_owned();
        let width = plan.changes().map(|change| name(change).chars().count()).max().unwrap_or_default();
        for change in plan.changes() {
            let verb = match (&change.before, change.after.is_empty()) {
                (None, _) => "create",
                (Some(_), false) => "update",
                (Some(_), true) => "delete",
            };
            say!(
                "  {} {:width$}  {}",
                paint(STRONG, verb),
                name(change),
                paint(FAINT, change.about.join(", "))
            );
            if self.dry_run {
                show_lines(change);
            }
        }
        if self.dry_run || !(self.yes || confirm()?) {
            say!("Nothing was changed.");
            return Ok(false);
        }
        install::keep_originals(plan, places)?;
        plan.apply()?;
        Ok(true)
    }
}

/// Only the lines that differ: the rest of a settings file may hold keys.
fn show_lines(change: &Change) {
    for line in
        TextDiff::from_lines(change.before.as_deref().unwrap_or_default(), &change.after).iter_all_changes()
    {
        let text = printable_line(line.value().trim_end());
        match line.tag() {
            ChangeTag::Insert => say!("    {} {text}", paint(GOOD, "+")),
            ChangeTag::Delete => say!("    {} {text}", paint(BAD, "-")),
            ChangeTag::Equal => {}
        }
    }
}

pub fn confirm() -> anyhow::Result<bool> {
    write!(std::io::stderr(), "Go ahead? [Y/n] ")?;
    let mut answer = String::new();
    if std::io::stdin().lock().read_line(&mut answer)? == 0 {
        bail!("nobody answered, so nothing was changed; add --yes to go ahead without being asked");
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}
