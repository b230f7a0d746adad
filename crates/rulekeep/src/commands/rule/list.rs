use std::process::ExitCode;

use rulekeep_core::policy::Rule;
use rulekeep_text::printable_line;
use rulekeep_words::chat::ID_PREFIX;
use serde_json::json;

use crate::here;
use crate::output::{self, CAUTION, FAINT, FormatFlag, STRONG, paint};

/// Show the rules in force: those of rulekeep.yaml, and those you said in the current run
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let inspector = here::inspector()?;
    let mut rules: Vec<_> = inspector.policy().all_rules().cloned().collect();
    let (repo, troubles) = (inspector.repo().clone(), inspector.troubles().to_vec());
    drop(inspector);
    // A run that is over can be resumed, and its rules can be kept.
    let said = rulekeep_gate::chat::last_said(&repo)?;
    rules.extend(
        said.into_iter().filter(|rule| !rules.iter().any(|other| other.id == rule.id)).collect::<Vec<_>>(),
    );
    troubles.iter().for_each(|trouble| output::warning(&rulekeep_text::printable(&trouble.to_string())));
    let is_said = |rule: &Rule| rule.id.starts_with(ID_PREFIX);
    if args.format.is_json() {
        let entry = |rule: &Rule| {
            let mut entry = json!(rule);
            (entry["enforced"], entry["from_chat"]) = (json!(rule.check.is_some()), json!(is_said(rule)));
            entry
        };
        output::json(&json!({"rules": rules.iter().map(entry).collect::<Vec<_>>()}))?;
    } else if rules.is_empty() {
        say!("There are no rules. `rulekeep rule add TEXT` and `rulekeep rule import` make some.");
    } else {
        rules.iter().for_each(show);
        if rules.iter().any(is_said) {
            say!("\nRules from chat hold for their run only. `rulekeep rule keep ID` makes one permanent.");
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// A rule's id and source, its words, and what it enforces.
pub fn show(rule: &Rule) {
    let source = rule.source.as_deref().map(|source| paint(FAINT, format!("  {}", printable_line(source))));
    say!("{}{}", paint(STRONG, printable_line(&rule.id)), source.unwrap_or_default());
    say!("    \"{}\"", printable_line(rule.text.trim()));
    let enforces = printable_line(&rulekeep_words::describe(rule)).into_owned();
    match &rule.check {
        Some(check) => say!("    {}: {enforces}", check.name()),
        None => say!("    {}", paint(CAUTION, enforces)),
    }
}
