use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::bail;
use clap::ValueEnum;
use rulekeep_core::verdict::{Finding, Level};
use rulekeep_core::wording::count;
use rulekeep_gate::Env;
use rulekeep_run::{AGENTS, Ending, Error, Hold, Outcome, Prepared, Protections, Settings, Summary};
use rulekeep_text::{printable, printable_line};

use crate::here;
use crate::output::{self, BAD, CAUTION, STRONG, paint};

const TIMED_OUT: u8 = 124;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;
/// The findings of each kind that the summary lists.
const MOST_LISTED: usize = 8;

/// Run a command with the rules held in the kernel, whatever program writes
///
/// Outside the repository only a private $TMPDIR, tool caches, the agent's own state and the paths under
/// `confine.writable` can be written. An agent's own sandbox does not start inside: switch it off.
/// It exits as the command did, or with 124 when the time ran out.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  rulekeep run -- claude
  rulekeep run -- codex --sandbox danger-full-access
  rulekeep run --require -- make generate")]
pub struct Args {
    /// Refuse to start unless these hold firmly [default: all but services]
    #[arg(long, value_name = "WHAT", num_args = 0.., value_delimiter = ',')]
    require: Option<Vec<Protection>>,
    /// Also let it write here
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,
    /// Also let it reach this host, or host:port
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    /// Let it reach no host but its model's and those of --allow-host
    #[arg(long)]
    offline: bool,
    /// End it after this long, if the contract's budget does not end it sooner
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// The agent whose state and model it needs [default: the one that the command names]
    #[arg(long, value_parser = clap::builder::PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.name)))]
    agent: Option<String>,
    /// Apply no policy: confine it to the current folder, and record nothing
    #[arg(long)]
    no_rules: bool,
    /// Do without user namespaces
    #[arg(long)]
    no_namespaces: bool,
    /// Print only what went wrong
    #[arg(long, short)]
    quiet: bool,
    /// The command
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Protection {
    /// The rules on writes, and the rest of the disk
    Files,
    /// The rules on reads
    Reads,
    /// The limits on hosts
    Network,
    /// No use of services such as Docker through their sockets
    Services,
    /// The time budget
    Time,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds")
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let program = args
        .command
        .first()
        .map(|name| printable_line(&name.to_string_lossy()).into_owned())
        .unwrap_or_default();
    let settings = Settings {
        command: args.command,
        agent: AGENTS.iter().find(|agent| Some(agent.name) == args.agent.as_deref()),
        writable: args.write,
        hosts: args.allow_host,
        offline: args.offline,
        time_limit: args.time_limit,
        no_rules: args.no_rules,
        no_namespaces: args.no_namespaces,
    };
    let prepared = rulekeep_run::prepare(&Env::current(), &here::folder()?, &settings)?;
    if let Some(required) = &args.require {
        require(&prepared, required)?;
    }
    prepared.troubles.iter().for_each(|trouble| output::warning(&printable(trouble)));
    if !args.quiet {
        tell(&what_holds(&prepared));
    }
    let outcome = match prepared.run() {
        Err(Error::Start(error)) => {
            output::error(&format!("cannot run `{program}`: {error}"));
            return Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound {
                NOT_FOUND
            } else {
                CANNOT_RUN
            }));
        }
        outcome => outcome?,
    };
    report(&outcome, args.quiet);
    Ok(ExitCode::from(match outcome.ending {
        Ending::Exited(code) => code,
        Ending::Signalled(signal) => rulekeep_run::exit_by_signal(signal),
        Ending::TimedOut => TIMED_OUT,
    }))
}

/// The protections that this run has a use for, by name.
fn protections(prepared: &Prepared) -> impl Iterator<Item = (Protection, &'static str, &Hold)> {
    let Protections { writes, outside, reads, network, services, time, .. } = &prepared.protections;
    let time = prepared.time_left.map_or(&Hold::NotAsked, |_| time);
    let all = [
        (Protection::Files, "write rules", writes),
        (Protection::Files, "writes outside the repository", outside),
        (Protection::Reads, "read rules", reads),
        (Protection::Network, "network", network),
        (Protection::Services, "local services", services),
        (Protection::Time, "time budget", time),
    ];
    all.into_iter().filter(|(_, _, hold)| **hold != Hold::NotAsked)
}

fn require(prepared: &Prepared, required: &[Protection]) -> anyhow::Result<()> {
    let is_required =
        |kind| required.contains(&kind) || (required.is_empty() && kind != Protection::Services);
    for (kind, name, hold) in protections(prepared) {
        if let (true, Hold::Partial(why) | Hold::Off(why)) = (is_required(kind), hold) {
            bail!("not started: --require asks for what does not hold firmly here: {name} ({why})");
        }
    }
    Ok(())
}

fn what_holds(prepared: &Prepared) -> String {
    let mut groups: Vec<(&Hold, Vec<String>)> = Vec::new();
    for (kind, name, hold) in protections(prepared) {
        let name = match (kind, prepared.time_left) {
            (Protection::Network, _) if !prepared.extra_hosts.is_empty() => {
                format!("{name} (also open: {})", printable_line(&prepared.extra_hosts.join(", ")))
            }
            (Protection::Time, Some(left)) if left.as_secs() < 120 => {
                format!("{name} ({} s left)", left.as_secs_f64().round())
            }
            (Protection::Time, Some(left)) => format!("{name} ({} min left)", left.as_secs() / 60),
            _ => name.into(),
        };
        match groups.iter_mut().find(|(other, _)| *other == hold) {
            Some((_, names)) => names.push(name),
            None => groups.push((hold, vec![name])),
        }
    }
    let said = groups.into_iter().map(|(hold, names)| match hold {
        Hold::Partial(why) => format!("{} ({why}): {}.", paint(CAUTION, "Partly enforced"), names.join(", ")),
        Hold::Off(why) => format!("{} ({why}): {}.", paint(BAD, "Not enforced"), names.join(", ")),
        Hold::Firm | Hold::NotAsked => format!("Enforced: {}.", names.join(", ")),
    });
    let open = (prepared.protections.network == Hold::NotAsked).then(|| "The network is not limited.".into());
    let checked =
        matches!(prepared.protections.writes, Hold::Off(_)).then(|| "Changes are checked at exit.".into());
    said.chain(open).chain(checked.filter(|_| prepared.has_rules())).collect::<Vec<_>>().join(" ")
}

fn report(outcome: &Outcome, quiet: bool) {
    if outcome.ending == Ending::TimedOut {
        tell("the time budget is used up, so the command was ended.");
    }
    if let Some(failure) = &outcome.failure {
        output::error(&format!(
            "some calls were refused because they could not be judged: {}",
            printable(failure)
        ));
    }
    if !outcome.too_late.is_empty() {
        let limits = outcome.too_late.join(" and ");
        output::warning(&format!(
            "the {limits} came after the start, so only hooks held them. A new `run` takes them up."
        ));
    }
    if let Some(folder) = &outcome.leftovers {
        tell(&format!("half-saved files were moved to {}.", printable_line(&folder.to_string_lossy())));
    }
    match &outcome.summary {
        Some(Ok(summary)) => summarise(summary, quiet),
        Some(Err(error)) => output::error(&format!("the final check could not be made: {error}")),
        None => {}
    }
}

fn summarise(summary: &Summary, quiet: bool) {
    let (refused, warned): (Vec<_>, Vec<_>) =
        summary.attempts.iter().partition(|finding| finding.level.stops());
    let findings = summary.findings.iter().flatten();
    let (broken, slips): (Vec<_>, Vec<_>) = findings.partition(|finding| finding.level > Level::Warn);
    if quiet && refused.is_empty() && broken.is_empty() {
        return;
    }
    let check = match (&summary.findings, broken.len()) {
        (None, _) => "Nothing in the repository was changed.".into(),
        (_, 0) => "The final check passes.".into(),
        (_, number) => paint(BAD, format!("The final check fails, with {}.", count(number, "violation"))),
    };
    tell(&format!("{} refused. {check}", count(refused.len(), "attempt")));
    list("refused", &refused);
    list("warning", &[warned, slips].concat());
    list("broken", &broken);
    for (id, question) in &summary.questions {
        line(&format!("  question {id} waits: {}", printable_line(question)));
    }
    if let Some(run) = summary.runs.first().filter(|_| refused.len() + broken.len() > 0) {
        line(&format!("  `rulekeep log {run}` has the details."));
    }
}

fn list(label: &str, findings: &[&Finding]) {
    for Finding { message, rule, text, .. } in findings.iter().take(MOST_LISTED) {
        line(&format!("  {label}: {}", printable_line(&format!("{message} ({rule}: \"{}\")", text.trim()))));
    }
    if findings.len() > MOST_LISTED {
        line(&format!("  {label}: {} more", findings.len() - MOST_LISTED));
    }
}

fn tell(text: &str) {
    line(&format!("{} {text}", paint(STRONG, "rulekeep:")));
}

/// Standard output is the command's.
fn line(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}
