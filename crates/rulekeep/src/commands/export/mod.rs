mod collector;

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use rulekeep_report::Run;
use rulekeep_report::export::otlp::{Batch, Traces};
use rulekeep_report::export::sqlite::Database;
use rulekeep_report::text::count;

use crate::output::{self, FormatFlag};
use crate::saved_runs::{self, Selection, shown};
use collector::Collector;

/// Copy runs to SQLite, or to an OpenTelemetry collector
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true).multiple(true))]
#[command(after_help = "The usual OTEL_* variables set the endpoint, headers, protocol and resource.

Examples:
  rulekeep export --sqlite runs.db
  rulekeep export --since 1d --otlp http://localhost:4318")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Write runs, events, verdicts, deviations and task history to this database
    #[arg(long, value_name = "FILE", group = "target")]
    sqlite: Option<PathBuf>,
    /// Send traces to this OTLP/HTTP endpoint [default: $OTEL_EXPORTER_OTLP_ENDPOINT]
    #[arg(long, value_name = "URL", group = "target")]
    otlp: Option<Option<String>>,
    /// Write traces to this file, as lines of OTLP JSON
    #[arg(long, value_name = "FILE", group = "target")]
    otlp_file: Option<PathBuf>,
    /// Put prompts, arguments and results in the traces too
    #[arg(long)]
    content: bool,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = crate::here::repo()?;
    let own = args.selection.runs.is_empty();
    // Tasks and deviations are worth exporting before any agent has run.
    let only_tasks = own && args.sqlite.is_some() && repo.state_dir().exists() && !repo.runs_dir().exists();
    let folders = if only_tasks { Vec::new() } else { args.selection.folders()? };
    let collector = args.otlp.map(Collector::open).transpose()?;
    let mut database = args.sqlite.as_deref().map(Database::open).transpose()?;
    let create = |path: &PathBuf| {
        let mut start = Vec::new();
        if path.is_file() {
            std::fs::File::open(path)
                .and_then(|file| file.take(64).read_to_end(&mut start))
                .with_context(|| shown(path))?;
        }
        if !start.is_empty() && !start.starts_with(br#"{"resourceSpans""#) {
            anyhow::bail!("{} is there already and holds no exported traces; name another file", shown(path));
        }
        std::fs::File::create(path).map(|file| (file, shown(path))).with_context(|| shown(path))
    };
    let mut file = args.otlp_file.as_ref().map(create).transpose()?;
    let mut traces =
        (collector.is_some() || file.is_some()).then(|| Traces::new(&collector::resource(), args.content));

    let (mut runs, mut spans, mut unreadable) = (0, 0, Vec::new());
    let mut deliver = |batch: Batch| {
        spans += batch.spans() as u64;
        if let Some((file, name)) = &mut file {
            writeln!(file, "{}", batch.json()).with_context(|| name.clone())?;
        }
        collector.as_ref().map_or(Ok(()), |collector| collector.send(&batch))
    };
    let bar = saved_runs::progress("Exporting", folders.len());
    for folder in bar.wrap_iter(folders.iter()) {
        match Run::read(folder) {
            Ok(run) => {
                runs += 1;
                database.iter_mut().try_for_each(|database| database.add(&run))?;
                if let Some(traces) = &mut traces {
                    traces.add(&run)?.into_iter().try_for_each(&mut deliver)?;
                }
            }
            Err(error) => unreadable.push(error.to_string()),
        }
    }
    bar.finish_and_clear();
    if let Some(mut database) = database {
        if own {
            database.add_ledger(&repo)?;
        }
        database.finish()?;
    }
    traces.as_mut().and_then(Traces::rest).into_iter().try_for_each(deliver)?;

    unreadable.iter().for_each(|problem| output::error(problem));
    if args.format.is_json() {
        output::json(&serde_json::json!({ "runs": runs, "spans": spans, "unreadable": unreadable }))?;
    } else {
        args.sqlite.iter().for_each(|path| say!("Wrote {} to {}", count(runs, "run"), shown(path)));
        let traced = format!("{} as {}", count(runs, "run"), count(spans, "span"));
        args.otlp_file.iter().for_each(|path| say!("Wrote {traced} to {}", shown(path)));
        collector.iter().for_each(|collector| say!("Sent {traced} to {}", collector.name));
    }
    Ok(ExitCode::from(if unreadable.is_empty() { 0 } else { output::FAILED }))
}
