use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use rulekeep_core::deviation::{Change, Deviation, Type};
use rulekeep_gate::Request;

use crate::here;
use crate::output::FormatFlag;

/// Record work that the task's plan did not foresee
///
/// Ask in this order. Rule 1: is code broken? Rule 2: is error handling, validation or a security check
/// missing? Rule 3: does something block the task? For these, do the work and record it. Rule 4: does it take
/// a new table, service, dependency, API contract or auth model, or can you not tell? Then this asks a human,
/// and you wait. What fits no rule is noted for later.
#[derive(clap::Args)]
pub struct Args {
    /// The rule: 1, 2, 3 or 4
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=4))]
    rule: Option<u8>,
    /// The type, which tells `uncertain` from `architectural_change` under rule 4
    #[arg(long = "type", value_parser = Type::ALL.map(Type::name))]
    kind: Option<String>,
    /// Instead of a rule, yes or no to each of: broken, missing, blocking, architectural, unsure (as in no,no,yes)
    #[arg(long, value_name = "YES,NO,…", conflicts_with_all = ["rule", "kind"])]
    answers: Option<String>,
    /// What you found
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: String,
    /// The files concerned, as in src/a.ts:9-21; separate several with commas
    #[arg(long, value_name = "PLACE")]
    location: Vec<String>,
    /// Why it cannot wait, or why you are unsure
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Rule 1: the code as it was
    #[arg(long, alias = "original_code", value_name = "CODE", allow_hyphen_values = true)]
    original_code: Option<String>,
    /// Rule 1: the code as it is now
    #[arg(long, alias = "fixed_code", value_name = "CODE", allow_hyphen_values = true)]
    fixed_code: Option<String>,
    /// Rule 2: what you added; code in backticks is looked for in the diff
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    added: Option<String>,
    /// Rule 3: the command that cleared the way; it is recorded, not run
    #[arg(long, value_name = "TEXT")]
    command: Option<String>,
    /// Rule 4: how things are
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    current: Option<String>,
    /// Rule 4: how they would be, as in "a saved_filters table"
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    proposed: Option<String>,
    /// Rule 4: what to ask the human
    #[arg(long, value_name = "TEXT")]
    question: Option<String>,
    /// Rule 4: exactly what a yes would cover, as in table:saved_filters, service:redis, dependency:zod or api:PATH
    #[arg(long, value_name = "KIND:NAME")]
    change: Vec<Change>,
    /// It concerns security
    #[arg(long)]
    security: bool,
    /// It is too big for this task: make it a task of its own
    #[arg(long)]
    follow_up: bool,
    /// This task cannot be closed before that follow-up is
    #[arg(long)]
    blocks: bool,
    #[command(flatten)]
    format: FormatFlag,
}

impl Args {
    fn kind(&self) -> anyhow::Result<Type> {
        if let Some(answers) = &self.answers {
            let answer = |word: &str| match word.to_lowercase().as_str() {
                "y" | "yes" | "true" => Ok(true),
                "n" | "no" | "false" => Ok(false),
                _ => bail!("--answers takes yes or no, and {word:?} is neither"),
            };
            let words = answers.split([',', ' ']).filter(|word| !word.is_empty());
            let answers = words.map(answer).collect::<anyhow::Result<Vec<_>>>()?;
            ensure!(
                answers.len() <= Type::TABLE.len() && (answers.len() >= 4 || answers.contains(&true)),
                "--answers goes on until a yes: is it broken, missing, blocking, architectural, or are you unsure?"
            );
            return Ok(Type::classify(&answers));
        }
        match (self.rule, self.kind.as_deref().and_then(Type::named)) {
            (Some(rule), Some(kind)) if kind.rule() != Some(rule) => {
                bail!("{} is not rule {rule}; give one of them", kind.name())
            }
            (rule, kind) => kind
                .or(rule.and_then(Type::of_rule))
                .context("say which it is, with --rule, --type or --answers"),
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let text = |text: &Option<String>| text.as_deref().unwrap_or("").trim().to_owned();
    let deviation = Deviation {
        location: args.location.join(", "),
        reason: text(&args.reason),
        original_code: text(&args.original_code),
        fixed_code: text(&args.fixed_code),
        added: text(&args.added),
        command: text(&args.command),
        current: text(&args.current),
        proposed: text(&args.proposed),
        question: text(&args.question),
        changes: args.change.clone(),
        security: args.security,
        blocks: args.blocks,
        ..Deviation::new(args.kind()?, args.description.trim())
    };
    let request = Request::Deviate {
        deviation: Box::new(deviation),
        follow_up: args.follow_up || args.blocks,
        cwd: here::folder()?,
    };
    here::submit(&request, args.format)
}
