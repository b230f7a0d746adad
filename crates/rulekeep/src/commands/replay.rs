use std::path::PathBuf;
use std::process::ExitCode;

use rulekeep_report::{Run, last_active, page, replay, text};

use crate::output::{self, FormatFlag, STRONG, paint};
use crate::saved_runs::{self, shown};

/// Tell one rule's life on a page: said, handed over, broken, kept
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rulekeep replay\n  rulekeep replay runs/ungated runs/gated --rule no-migrations --out story.html"
)]
pub struct Args {
    /// Run folders or parts of run ids; a gated, an ungated and an untouched run are set side by side [default: the last run]
    #[arg(value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Where to write the page [default: beside the runs]
    #[arg(short, long, value_name = "PAGE.html")]
    out: Option<PathBuf>,
    /// The rule to follow [default: the most eventful]
    #[arg(long, value_name = "ID")]
    rule: Option<String>,
    /// The user's message, for a run that lacks it: a text file, or YAML with `prompt`
    #[arg(long, value_name = "FILE")]
    task: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut folders = saved_runs::locate(&args.runs)?;
    if args.runs.is_empty() {
        folders.sort_by_cached_key(|folder| std::cmp::Reverse(last_active(folder)));
        let has_rule = |folder: &PathBuf| {
            args.rule.as_ref().is_none_or(|id| Run::read(folder).is_ok_and(|run| run.rule(id).is_some()))
        };
        folders = vec![folders.swap_remove(folders.iter().position(has_rule).unwrap_or(0))];
    }
    let runs = folders.iter().map(|folder| Run::read(folder)).collect::<Result<Vec<_>, _>>()?;
    let task = args.task.as_deref().map(replay::task_message).transpose()?;
    let told = replay::tell(&runs, &replay::Options { rule: args.rule, task })?;
    let path = saved_runs::page_path(args.out, "replay.html")?;
    page::write(&path, &told.html)?;

    if args.format.is_json() {
        let ids = Vec::from_iter(runs.iter().map(Run::id));
        output::json(
            &serde_json::json!({ "page": shown(&path), "rule": told.rule, "runs": ids, "summary": told.summary }),
        )?;
    } else {
        let rule =
            told.rule.map(|id| paint(STRONG, format!("{}: ", text::one_line(&id, 80)))).unwrap_or_default();
        say!("{rule}{}", text::one_line(&told.summary, 600));
        say!("Wrote {}", shown(&path));
    }
    Ok(ExitCode::SUCCESS)
}
