use std::process::ExitCode;

use anyhow::{bail, ensure};
use rulekeep_words::{Context, Origin, Proposal, Why, compile, pinned};

use super::confirm::{Confirm, Offer};
use super::model::ModelFlags;
use crate::here;

/// Turn a sentence into a rule
///
/// Shows the check it understood and the files that it covers today, and asks before it writes
/// rulekeep.yaml. A prohibition that no check can hold is pinned word for word, and not enforced.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rulekeep rule add \"Keep out of the migrations folder\"\n  \
    rulekeep rule add 'Run `make lint` before every commit' --yes")]
pub struct Args {
    /// The rule, as you would say it to an agent
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// The rule's id [default: made from its check]
    #[arg(long)]
    id: Option<String>,
    /// Only pin the text, word for word
    #[arg(long, conflicts_with = "model")]
    pin: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    confirm: Confirm,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let text = args.text.trim();
    ensure!(!text.is_empty(), "the rule is empty; say it as you would to an agent, in quotes");
    let repo = here::repo()?;
    let tree = rulekeep_gate::chat::tree(&repo);
    let context = Context::new(&tree, Origin::Typed);
    let mut proposals = match args.pin {
        true => vec![Proposal { rule: pinned(text), line: 1, unchecked: Some(Why::NotUnderstood) }],
        false => compile(text, &context),
    };
    args.model.complete(&mut proposals, text, &context)?;
    match (args.id.clone(), proposals.as_mut_slice()) {
        (Some(id), [only]) => only.rule.id = id,
        (Some(_), [_, _, ..]) => {
            bail!("this makes {} rules, so --id cannot name it; add one at a time", proposals.len())
        }
        _ => {}
    }
    for proposal in &mut proposals {
        proposal.rule.source = Some("rule add".into());
    }
    let nothing =
        "That states no rule that rulekeep knows, so nothing was added. `--pin` carries it word for word.";

    let offer = Offer::new(&repo, &tree, proposals, &[])?;
    if let Some(id) = args.id.filter(|id| !offer.names(id)) {
        bail!("another rule has the id `{id}`; choose another, or lift that one first");
    }
    offer.settle(&args.confirm, nothing)?;
    Ok(ExitCode::SUCCESS)
}
