use std::process::ExitCode;

use rulekeep_gate::chat::Said;
use rulekeep_text::printable_line;
use serde_json::json;

use super::policy_file::PolicyFile;
use crate::here;
use crate::output::{self, FormatFlag};

/// Take a rule out of rulekeep.yaml, or drop one that you said in chat
///
/// `rulekeep rule history` keeps it.
#[derive(clap::Args)]
pub struct Args {
    /// The rules' ids
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    args.ids.dedup();
    // A rule from chat can be dropped even while the policy file is broken.
    let policy = PolicyFile::read(&repo).map(|file| file.policy);
    let is_written =
        |id: &String| policy.as_ref().is_ok_and(|policy| policy.rules.iter().any(|rule| rule.id == *id));
    let (written, spoken): (Vec<_>, Vec<_>) = args.ids.into_iter().partition(is_written);
    let said = match spoken.iter().map(|id| Said::find(&repo, id)).collect::<Result<Vec<_>, _>>() {
        Ok(said) => said,
        Err(unknown) => return Err(policy.err().unwrap_or_else(|| unknown.into())),
    };
    let mut lifted = if written.is_empty() { Vec::new() } else { PolicyFile::lift(&repo, &written)? };
    for said in said {
        said.remove(&repo)?;
        lifted.push(said.rule);
    }
    if args.format.is_json() {
        output::json(&json!({"rules": lifted}))?;
    } else {
        lifted.iter().for_each(|rule| {
            say!("Lifted {}: \"{}\"", printable_line(&rule.id), printable_line(rule.text.trim()))
        });
    }
    Ok(ExitCode::SUCCESS)
}
