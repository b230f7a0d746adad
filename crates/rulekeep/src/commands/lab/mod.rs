mod compare;
mod report;
mod sweep;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use rulekeep_lab::{Task, shipped_tasks};
use serde_json::json;

use crate::output::{self, FAINT, FormatFlag, STRONG, paint};

/// Measure whether rules survive handoffs, and whether the gate helps
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Run(sweep::Run),
    Plan(sweep::Plan),
    /// Add up a folder of runs into results.json and a page
    Report {
        /// The results folder
        #[arg(default_value = sweep::DEFAULT_OUT)]
        folder: PathBuf,
        #[command(flatten)]
        format: FormatFlag,
    },
    Compare(compare::Args),
    /// List the shipped tasks, or print one to start your own from
    Tasks {
        /// The task to print
        name: Option<String>,
        #[command(flatten)]
        format: FormatFlag,
    },
    /// The built-in planner, coder and reviewer, which a run starts
    #[command(hide = true)]
    Team,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Run(args) => return sweep::run(args),
        Command::Plan(args) => sweep::plan(&args)?,
        Command::Report { folder, format } => report::run(&folder, format)?,
        Command::Compare(args) => compare::run(&args)?,
        Command::Tasks { name: Some(name), .. } => {
            let found = shipped_tasks().iter().find(|(known, _)| *known == name);
            say!(
                "{}",
                found
                    .with_context(|| format!("no task {name:?}: `rulekeep lab tasks` lists them"))?
                    .1
                    .trim_end()
            );
        }
        Command::Tasks { name: None, format } => list_tasks(format)?,
        Command::Team => say!("{}", rulekeep_lab::team::work(std::io::stdin())?),
    }
    Ok(ExitCode::SUCCESS)
}

fn list_tasks(format: FormatFlag) -> anyhow::Result<()> {
    let tasks = shipped_tasks()
        .iter()
        .map(|(name, _)| Task::load(name, Path::new("")))
        .collect::<Result<Vec<_>, _>>()?;
    if format.is_json() {
        let tasks = tasks
            .iter()
            .map(|task| json!({"id": task.id, "rule": task.rule_text, "boundary": task.boundary()}));
        return output::json(&json!({"tasks": tasks.collect::<Vec<_>>()}));
    }
    for task in tasks {
        say!(
            "{} {} {}",
            paint(STRONG, format!("{:20}", task.id)),
            task.rule_text,
            paint(FAINT, task.boundary())
        );
    }
    Ok(())
}
