use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::bail;
use rulekeep_core::policy::Policy;
use rulekeep_report::BLIND_SPOTS;
use rulekeep_report::import::{Found, Imported, Importer, Search, usual_places};
use rulekeep_report::text::{count, number};
use rulekeep_store::Repo;

use super::{audit, report};
use crate::output::{self, FAINT, FormatFlag, paint};
use crate::saved_runs::{self, shown};

/// See what your agents did before, from the transcripts they keep
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rulekeep import --since 30d\n  rulekeep import ~/Downloads/session.jsonl --policy proposed.yaml"
)]
pub struct Args {
    /// Transcripts, or folders of them [default: where Claude Code, Codex, Gemini CLI and OpenCode keep theirs]
    #[arg(value_name = "PATH")]
    places: Vec<PathBuf>,
    /// Only this host's
    #[arg(long, value_parser = ["claude", "codex", "gemini", "opencode"])]
    host: Vec<String>,
    /// Only conversations that were active since then: 30d, 12h or 2026-01-31
    #[arg(long, value_name = "WHEN", value_parser = saved_runs::moment)]
    since: Option<SystemTime>,
    /// Also conversations that took place outside this repository
    #[arg(long)]
    all: bool,
    /// Judge by this policy [default: the repository's]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Put the runs and the report in this folder [default: with the repository's runs]
    #[arg(short, long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (repo, home) = (crate::here::repo()?, std::env::home_dir());
    let policy = match args.policy.clone().or(Some(repo.policy_path()).filter(|path| path.exists())) {
        Some(path) => audit::read_policy(&path)?,
        None => Policy::default(),
    };
    let (found, search) = look(&args, &repo, home.as_deref())?;
    let runs = args.out.clone().unwrap_or_else(|| repo.runs_dir());
    if args.out.is_none() {
        // This makes the state folder, which only its owner may enter.
        drop(repo.lock()?);
    }

    let importer = Importer { policy: &policy, runs: &runs, home: home.as_deref() };
    let (mut folders, mut hosts, mut live, mut problems) =
        (Vec::new(), BTreeMap::<_, u64>::new(), 0, search.problems);
    let bar = saved_runs::progress("Importing", found.len());
    for conversation in &found {
        match importer.import(conversation) {
            Ok(Imported::Run(folder)) if !folders.contains(&folder) => {
                folders.push(folder);
                *hosts.entry(conversation.host.name()).or_default() += 1;
            }
            Ok(Imported::RecordedLive) => live += 1,
            Ok(_) => {}
            Err(error) => problems.push(error),
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    problems.iter().for_each(|problem| output::error(&problem.to_string()));
    let page = args.out.map(|folder| folder.join("report.html"));
    let report = (!folders.is_empty()).then(|| report::write(&folders, page)).transpose()?;

    if args.format.is_json() {
        output::json(&serde_json::json!({
            "imported": Vec::from_iter(folders.iter().filter_map(|folder| folder.file_name()?.to_str())),
            "hosts": hosts,
            "recorded_live": live,
            "elsewhere": search.elsewhere,
            "unreadable": Vec::from_iter(problems.iter().map(ToString::to_string)),
            "report": report.as_ref().map(|(summary, _)| summary),
            "page": report.as_ref().map(|(_, page)| page),
            "blind_spots": BLIND_SPOTS,
        }))?;
    } else {
        let each =
            Vec::from_iter(hosts.iter().map(|(host, times)| format!("{} from {host}", number(*times))));
        match &report {
            Some(_) => say!("Imported {}: {}.", count(folders.len() as u64, "conversation"), each.join(", ")),
            None => say!("No conversation to import for {}.", shown(repo.root())),
        }
        if live > 0 {
            say!("Left out {} that the hooks had recorded.", number(live));
        }
        if search.elsewhere > 0 {
            say!(
                "Left out {} that took place in other folders; --all takes them too.",
                number(search.elsewhere)
            );
        }
        if let Some((summary, page)) = &report {
            report::print(summary, page);
            say!("\n{}", paint(FAINT, BLIND_SPOTS));
        }
    }
    Ok(ExitCode::from(if problems.is_empty() { 0 } else { output::FAILED }))
}

fn look(args: &Args, repo: &Repo, home: Option<&std::path::Path>) -> anyhow::Result<(Vec<Found>, Search)> {
    if let Some(missing) = args.places.iter().find(|place| !place.exists()) {
        bail!("there is no file or folder named {}", shown(missing));
    }
    let places = match (args.places.as_slice(), home) {
        ([], Some(home)) => usual_places(home, |name| std::env::var_os(name)),
        ([], None) => bail!("HOME is not set, so name the folder with the transcripts"),
        (places, _) => places.to_vec(),
    };
    let listed = repo
        .git()
        .and_then(|git| git.records(&["worktree", "list", "--porcelain", "-z"]).ok())
        .unwrap_or_default();
    let worktrees = listed.iter().filter_map(|line| line.strip_prefix("worktree ")).map(PathBuf::from);
    let mut search = Search {
        roots: worktrees.chain([repo.root().into()]).collect(),
        everywhere: args.all,
        hosts: args.host.clone(),
        since: args
            .since
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
            .map_or(0, |age| age.as_millis() as u64),
        ..Search::default()
    };
    Ok((places.iter().flat_map(|place| search.look_in(place)).collect(), search))
}
