use std::path::PathBuf;
use std::process::ExitCode;

use rulekeep_core::contract::Contract;
use rulekeep_plans::brief::Remark;
use rulekeep_review::task;
use rulekeep_text::printable_line;

use crate::here;
use crate::output::{self, FormatFlag};

/// Show the active contract, or preview a file
#[derive(clap::Args)]
pub struct Args {
    /// A contract or a brief to read without starting it
    file: Option<PathBuf>,
    #[command(flatten)]
    pick: super::PickFlags,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let shown =
        task::show(&repo, args.file.map(|file| task::locate(&repo, file)).as_deref(), &args.pick.into())?;
    if args.format.is_json() {
        output::json(&shown)?;
    } else {
        shown.warnings.iter().for_each(|warning| output::warning(&printable_line(warning)));
        contract(&shown.contract);
        not_understood(&shown.not_understood);
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn contract(contract: &Contract) {
    let severities = contract
        .severity
        .0
        .iter()
        .map(|(glob, severity)| format!("Off scope in `{glob}`: {}", severity.name()));
    let soft = contract.docs_paths_soft.iter().map(|glob| format!("Off scope in `{glob}`: note"));
    let rules = contract.rules.iter().map(|rule| format!("Rule: {}", rule.text));
    let rollback =
        (!contract.rollback_plan.is_empty()).then(|| format!("Rollback: {}", contract.rollback_plan.trim()));
    for line in contract.summary().into_iter().chain(severities).chain(soft).chain(rules).chain(rollback) {
        say!("{}", printable_line(&line));
    }
}

pub(super) fn not_understood(remarks: &[Remark]) {
    if !remarks.is_empty() {
        say!("\n{}", output::paint(output::CAUTION, "Not understood, and so not enforced:"));
    }
    for Remark { line, text, why } in remarks {
        say!("  line {line}: {} ({why})", printable_line(text));
    }
}
