use std::process::ExitCode;

use anyhow::ensure;
use rulekeep_core::policy::Rule;
use rulekeep_core::wording::count;
use rulekeep_gate::chat::{Said, last_said};
use rulekeep_store::POLICY_FILE;
use rulekeep_words::chat::ID_PREFIX;
use rulekeep_words::unique_id;
use serde_json::json;

use super::list::show;
use super::policy_file::PolicyFile;
use crate::here;
use crate::output::{self, FormatFlag};

/// Move a rule that you said in chat into rulekeep.yaml
///
/// From then on it holds in every run, and refuses where it used to ask.
#[derive(clap::Args)]
pub struct Args {
    /// The rules' ids, or `all` for those of the last run
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let mut ids = if args.ids == ["all"] {
        last_said(&repo)?.into_iter().map(|rule| rule.id).collect()
    } else {
        args.ids
    };
    ids.dedup();
    ensure!(!ids.is_empty(), "the last run has no rules from chat");
    let said = ids.iter().map(|id| Said::find(&repo, id)).collect::<Result<Vec<_>, _>>()?;
    let standing = PolicyFile::read(&repo)?.policy.rules;
    let mut kept = Vec::<Rule>::new();
    for Said { rule, .. } in &said {
        let is_taken = |id: &str| standing.iter().chain(&kept).any(|other| other.id == id);
        let id = unique_id(rule.id.trim_start_matches(ID_PREFIX), is_taken);
        let is_new = !standing.iter().any(|other| (&other.text, &other.check) == (&rule.text, &rule.check));
        kept.extend(is_new.then(|| Rule { id, ..rule.clone() }));
    }
    PolicyFile::add(&repo, &kept, "kept")?;
    said.iter().try_for_each(|said| said.remove(&repo))?;
    if args.format.is_json() {
        output::json(&json!({"rules": kept}))?;
    } else {
        kept.iter().for_each(show);
        say!("Kept {} in {POLICY_FILE}.", count(kept.len(), "rule"));
    }
    Ok(ExitCode::SUCCESS)
}
