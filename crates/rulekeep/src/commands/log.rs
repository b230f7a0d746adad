use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, bail};
use rulekeep_core::journal::{self, Entry, Event, Header, Record};
use rulekeep_core::tally::Tally;
use rulekeep_core::verdict::Level;
use rulekeep_store::journal::recent_runs;
use rulekeep_store::{Error, Repo, atomic};

use crate::describe::{self, line};
use crate::here;
use crate::output::{self, FAINT, FormatFlag, STRONG, paint};

/// Show what happened in a run, step by step
#[derive(clap::Args)]
pub struct Args {
    /// The run's id, or a part of it [default: the last run]
    run: Option<String>,
    /// List the runs instead
    #[arg(long, conflicts_with = "run")]
    list: bool,
    /// Only the steps that concern this rule
    #[arg(long, value_name = "ID")]
    rule: Option<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let runs = recent_runs(&repo);
    if args.list || (runs.is_empty() && args.run.is_none()) {
        return list(&repo, &runs, args.format).map(|()| ExitCode::SUCCESS);
    }
    let id = choose(&runs, args.run.as_deref())?;
    let folder = repo.runs_dir().join(id);
    let path = folder.join(journal::HEADER_FILE);
    let header: Header =
        atomic::read_cache(&path).with_context(|| format!("{} cannot be read", path.display()))?;
    if header.version > journal::VERSION {
        return Err(Error::Newer { path, found: header.version }.into());
    }
    let mut entries: Vec<Entry> = rulekeep_store::log::read_all(&folder.join(journal::TRACE_FILE))?;
    entries.retain(|entry| args.rule.as_ref().is_none_or(|rule| concerns(&entry.event, rule)));
    if args.format.is_json() {
        output::json(&serde_json::json!({ "run": header, "events": entries }))?;
    } else {
        say!("{}  {}", paint(STRONG, id), paint(FAINT, folder.display()));
        entries.iter().for_each(show);
    }
    Ok(ExitCode::SUCCESS)
}

fn choose<'a>(runs: &'a [String], wanted: Option<&str>) -> anyhow::Result<&'a String> {
    let exact = runs.iter().find(|run| wanted.is_none_or(|wanted| wanted == *run));
    let wanted = wanted.unwrap_or_default();
    match (exact, runs.iter().filter(|run| run.contains(wanted)).collect::<Vec<_>>().as_slice()) {
        (Some(run), _) | (None, &[run]) => Ok(run),
        (None, some) => {
            bail!("`{}` names {} runs; `rulekeep log --list` shows them all", line(wanted), some.len())
        }
    }
}

fn list(repo: &Repo, runs: &[String], format: FormatFlag) -> anyhow::Result<()> {
    let record = |id: &String| {
        let [record, trace] =
            [journal::RECORD_FILE, journal::TRACE_FILE].map(|name| repo.runs_dir().join(id).join(name));
        let written = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        // The record is brought up to date only when a turn ends.
        let saved = atomic::read_cache::<Record>(&record).unwrap_or_default();
        if written(&record) > written(&trace) {
            return Record { run_id: id.clone(), ..saved };
        }
        let mut tally = Tally::default();
        let entries: Vec<Entry> = rulekeep_store::log::read_all(&trace).unwrap_or_default();
        entries.iter().for_each(|entry| tally.add(entry.step, &entry.event));
        Record { task_passed: saved.task_passed, ..tally.record(id) }
    };
    let records: Vec<_> = runs.iter().map(record).collect();
    if format.is_json() {
        return output::json(&serde_json::json!({ "runs": records }));
    }
    if records.is_empty() {
        say!("No agent has run here yet. `rulekeep doctor` checks the hooks.");
    }
    for Record { run_id, calls, stopped, broken, .. } in &records {
        let broken = if broken.is_empty() {
            String::new()
        } else {
            format!(", left broken: {}", line(&broken.join(", ")))
        };
        say!("{}  {calls} calls, {stopped} stopped{broken}", paint(STRONG, line(run_id)));
    }
    Ok(())
}

fn concerns(event: &Event, rule: &str) -> bool {
    matches!(event, Event::Pin { rules, .. } if rules.iter().any(|id| id == rule))
        || event
            .decision()
            .is_some_and(|decision| decision.verdict.findings.iter().any(|finding| finding.rule == rule))
}

fn show(Entry { step, agent, event, .. }: &Entry) {
    let (what, detail) = match event {
        Event::Start { source } => ("start", source.clone()),
        Event::Prompt { text, human } => (if *human { "user" } else { "told" }, text.clone()),
        Event::Handoff { boundary, sent, received } => (
            "handoff",
            format!(
                "{boundary}: {}",
                received.as_ref().or(sent.as_ref()).map_or("(not shown by the host)", |text| text)
            ),
        ),
        Event::Pin { boundary, rules, .. } => ("pin", format!("{boundary}: {}", rules.join(", "))),
        Event::Call { tool, input, .. } => {
            let main =
                ["command", "file_path", "filePath", "url"].iter().find_map(|key| input.get(key)?.as_str());
            ("call", format!("{tool} {}", main.unwrap_or_default()))
        }
        Event::Result { ok: Some(false), output, .. } => ("failed", output.clone()),
        Event::Observed { .. } => ("found", "changes on disk".into()),
        Event::Settled { paths, how } => ("settled", format!("{how}: {}", paths.join(", "))),
        Event::Reply { text, held, .. } => (if *held { "held" } else { "reply" }, text.clone()),
        Event::Notice { text } => ("notice", text.clone()),
        Event::End => ("end", String::new()),
        _ => return,
    };
    let who = line(agent.name.as_deref().unwrap_or("?"));
    say!("{} {what:<8} {}", paint(FAINT, format!("{step:>4} {who:<16}")), line(&detail));
    let findings =
        event.decision().iter().flat_map(|decision| &decision.verdict.findings).collect::<Vec<_>>();
    for finding in findings.into_iter().filter(|finding| finding.level > Level::Allow || finding.observed) {
        say!(
            "{:31}{} {} ({})",
            "",
            describe::level(finding.level),
            line(&finding.message),
            line(&finding.rule)
        );
    }
}
