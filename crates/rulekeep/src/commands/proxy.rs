use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use rulekeep_gate::{Env, Inspector};
use rulekeep_proxy::{BaseUrl, Config, Proxy, RepoGate, Upstream};
use rulekeep_store::Repo;
use rulekeep_text::printable;

use crate::output::{self, STRONG, paint};

/// Sit between any agent and its model: pin the rules and judge each tool call
///
/// Start it in the repository that the agent works in, and give the agent its address as the base URL. It speaks
/// OpenAI Chat Completions, OpenAI Responses and Anthropic Messages. Keys pass through and are never stored.
#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8787")]
    listen: String,
    /// The base URL that the agent used before, such as https://api.openai.com/v1
    #[arg(long, value_name = "URL")]
    upstream: String,
    /// The folder that the agent works in
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    cwd: PathBuf,
    /// How often the model may try again after a refusal
    #[arg(long, value_name = "N", default_value_t = 3)]
    retries: u8,
    /// How long the upstream may stay silent
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let upstream: BaseUrl = args.upstream.parse()?;
    let cwd = args.cwd.canonicalize().with_context(|| format!("cannot work in {}", args.cwd.display()))?;
    let repo = Repo::discover(&cwd).with_context(|| {
        format!(
            "{} is in no repository and has no rulekeep.yaml: give the agent's folder with --cwd",
            cwd.display()
        )
    })?;
    let env = Env { projects: Vec::new(), ..Env::current() };
    let inspector = Inspector::open(&env, &cwd)?;
    inspector.troubles().iter().for_each(|trouble| output::warning(&printable(&trouble.to_string())));
    let rules = inspector.policy().all_rules().count();
    drop(inspector);
    if !repo.policy_path().exists() {
        output::warning(&format!(
            "{} has no rulekeep.yaml, so only rules given in chat apply",
            repo.root().display()
        ));
    }

    let config = Config {
        listen: if args.listen.parse::<u16>().is_ok() {
            format!("127.0.0.1:{}", args.listen)
        } else {
            args.listen
        },
        upstream: Upstream::Remote(upstream.clone()),
        cwd,
        retries: args.retries.into(),
        patience: Duration::from_secs(args.timeout.into()),
        run: None,
    };
    let notice = |text: &str| output::warning(&printable(text.trim_start_matches("rulekeep: ")));
    let proxy = Proxy::start(config, Arc::new(RepoGate::new(env, repo.clone(), notice)))?;
    let address = proxy.address();
    if !address.ip().is_loopback() {
        output::warning(
            "other machines can reach this address, and the proxy has neither TLS nor a login of its own",
        );
    }
    proxy.wait_for_signal(|| {
        say!("Listening on {} for {upstream}", paint(STRONG, format!("http://{address}")));
        say!(
            "{} of {} in force. Give the agent one of:",
            rulekeep_report::text::count(rules as u64, "rule"),
            repo.root().display()
        );
        say!("  OPENAI_BASE_URL=http://{address}/v1\n  ANTHROPIC_BASE_URL=http://{address}");
    })?;
    proxy.stop();
    Ok(ExitCode::SUCCESS)
}
