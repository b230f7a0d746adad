//! `rulekeep hook`: runs once per tool call, so `main` comes here without building the parser.

use std::io::{IsTerminal, Read, Write};
use std::process::ExitCode;

use rulekeep_hosts::adapters::{self, Adapter};
use rulekeep_hosts::{Scope, hook};

/// Answer an agent host's hook; `init` sets this up
///
/// Reads the host's payload on standard input and replies in that host's format, always with exit code 0.
/// `generic` speaks a small JSON protocol for any other framework.
#[derive(clap::Args)]
pub struct Args {
    /// Whose payload it is
    #[arg(value_parser = ["claude", "codex", "gemini", "opencode", "generic"])]
    host: String,
    /// Which install this is, so that a hook registered twice acts once
    #[arg(long, value_name = "SCOPE", value_parser = Scope::ALL.map(Scope::name))]
    from: Option<String>,
}

/// Answers at once if the program was started as a hook.
///
/// Flags that a newer `init` may have written are passed over: a usage error exits with 2, for which
/// hosts drop the user's prompt.
pub fn shortcut() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1).map(|word| word.into_string().unwrap_or_default());
    words.next().filter(|command| command == "hook")?;
    let adapter = adapters::named(&words.next()?)?;
    let flags: Vec<_> = words.collect();
    if flags.iter().any(|flag| flag == "--help" || flag == "-h") || std::io::stdin().is_terminal() {
        return None;
    }
    let from = flags.iter().find_map(|flag| Scope::named(flag.strip_prefix("--from=").unwrap_or(flag)));
    Some(answer(adapter, from))
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let adapter =
        adapters::named(&args.host).ok_or_else(|| anyhow::anyhow!("no host is called {}", args.host))?;
    crate::output::warning("waiting for a payload on standard input; `rulekeep doctor` sends one for you");
    Ok(answer(adapter, args.from.as_deref().and_then(Scope::named)))
}

fn answer(adapter: &'static Adapter, from: Option<Scope>) -> ExitCode {
    let mut input = Vec::with_capacity(8 * 1024);
    // Input that breaks off is a payload that is cut off, and is answered as one.
    let _ = std::io::stdin().lock().read_to_end(&mut input);
    let reply = serde_json::Value::Object(hook::respond(adapter, from, &input));
    let _ = std::io::stdout().lock().write_all(format!("{reply}\n").as_bytes());
    ExitCode::SUCCESS
}
