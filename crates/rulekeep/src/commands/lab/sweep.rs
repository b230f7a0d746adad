use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::bail;
use rulekeep_core::command::quote;
use rulekeep_lab::{Estimate, Experiment, Results, RunResult, Sweep};
use rulekeep_report::text::{count, number};
use rulekeep_text::printable_line;
use serde_json::json;

use crate::output::{self, FormatFlag};

pub const DEFAULT_OUT: &str = "lab-results";

/// What names a sweep.
#[derive(clap::Args)]
struct Which {
    /// The experiment's file; without one, the shipped tasks run offline on the scripted model
    experiment: Option<PathBuf>,
    /// The results folder. Runs that it already holds are not made again
    #[arg(long, value_name = "FOLDER", default_value = DEFAULT_OUT)]
    out: PathBuf,
    /// Stop before the folder's spending passes this many dollars
    #[arg(long, value_name = "DOLLARS")]
    max_cost: Option<f64>,
    /// Make the runs that ended in an error again
    #[arg(long)]
    retry_errors: bool,
    /// Run agents even where the kernel cannot confine them
    #[arg(long)]
    unconfined: bool,
    #[command(flatten)]
    format: FormatFlag,
}

/// Run an experiment, or go on with one that was stopped
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    which: Which,
    /// How many runs at a time
    #[arg(long, short, value_name = "N", default_value = "2")]
    jobs: NonZeroUsize,
    /// Make only this run, and no report
    #[arg(long, value_name = "RUN")]
    only: Vec<String>,
    /// Show the estimate and stop
    #[arg(long)]
    dry_run: bool,
}

/// Print one independent command for each run that is still to be made
#[derive(clap::Args)]
pub struct Plan {
    #[command(flatten)]
    which: Which,
}

impl Which {
    /// The sweep, and whether its model is the scripted one.
    fn open(&self) -> anyhow::Result<(Sweep, bool)> {
        let mut experiment = Experiment::load(self.experiment.as_deref(), !self.unconfined)?;
        self.max_cost.map_or(Ok(()), |dollars| experiment.cap(dollars))?;
        let scripted = experiment.conditions.scripted;
        let mut sweep = Sweep::new(experiment, &self.out, std::env::current_exe()?)?;
        if self.retry_errors {
            sweep.retry_errors();
        }
        Ok((sweep, scripted))
    }
}

/// Progress goes to standard error, so that the plan and the results can be piped.
fn progress(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable_line(text));
}

fn describe(estimate: &Estimate, scripted: bool) -> String {
    let runs = format!("{} to make, {} done.", count(estimate.pending as u64, "run"), estimate.finished);
    let basis = match estimate.based_on {
        0 => "a guess, until some runs are done".into(),
        runs => format!("going by {}", count(runs as u64, "run")),
    };
    let cost = estimate.cost.map(|cost| format!("about ${cost:.2} on top of ${:.2} spent", estimate.spent));
    match cost {
        None if scripted => format!("{runs} The model is scripted and costs nothing."),
        _ => {
            let cost = cost.unwrap_or_else(|| "set `model.price` to see the cost".into());
            format!("{runs} About {} tokens ({basis}); {cost}.", number(estimate.tokens))
        }
    }
}

pub fn run(args: Run) -> anyhow::Result<ExitCode> {
    let (mut sweep, scripted) = args.which.open()?;
    let whole = args.only.is_empty();
    sweep.only(args.only)?;
    let (estimate, format) = (sweep.estimate()?, args.which.format);
    if args.dry_run && format.is_json() {
        output::json(&estimate)?;
    } else if args.dry_run {
        say!("{}", describe(&estimate, scripted));
    } else {
        if whole {
            progress(&describe(&estimate, scripted));
        }
        let (done, errors) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let label = if scripted { " (scripted)" } else { "" };
        let report = |run: &RunResult| {
            errors.fetch_add(run.error.iter().count(), Ordering::Relaxed);
            let place = format!("[{}/{}]", done.fetch_add(1, Ordering::Relaxed) + 1, estimate.pending);
            let cause = run.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
            let spent = estimate
                .cost
                .and(sweep.spent().ok())
                .map(|spent| format!(", ${spent:.2} spent"))
                .unwrap_or_default();
            progress(&format!("{place} {}{label}: {}{cause}{spent}", run.id, run.gist()));
        };
        let outcome = sweep.run(args.jobs.get(), &report);
        // A sweep that was stopped still shows what it has.
        if whole && (outcome.is_ok() || Results::read(&args.which.out).is_ok()) {
            super::report::run(&args.which.out, format)?;
        }
        outcome?;
        if errors.load(Ordering::Relaxed) == estimate.pending.max(1) {
            bail!("every run ended in an error: see agent.log in its folder, then pass --retry-errors");
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn plan(Plan { which }: &Plan) -> anyhow::Result<()> {
    let (sweep, scripted) = which.open()?;
    // As it was typed, so that the lines work wherever this command would.
    let program = std::env::args_os().next().unwrap_or_default().to_string_lossy().into_owned();
    let mut start = vec![program, "lab".into(), "run".into()];
    start.extend(which.experiment.iter().map(|file| file.display().to_string()));
    start.push(format!("--out={}", which.out.display()));
    start.extend(which.max_cost.map(|dollars| format!("--max-cost={dollars}")));
    start.extend(which.retry_errors.then(|| "--retry-errors".into()));
    start.extend(which.unconfined.then(|| "--unconfined".into()));
    let line = |unit: Vec<String>| {
        let words = start.iter().cloned().chain(unit.iter().map(|id| format!("--only={id}")));
        words.map(|word| quote(&word).into_owned()).collect::<Vec<_>>().join(" ")
    };
    let (commands, estimate): (Vec<_>, _) =
        (sweep.plan()?.into_iter().map(line).collect(), sweep.estimate()?);
    if which.format.is_json() {
        return output::json(&json!({"commands": commands, "estimate": estimate}));
    }
    progress(&describe(&estimate, scripted));
    commands.iter().for_each(|command| say!("{command}"));
    Ok(())
}
