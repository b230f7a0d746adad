use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use rulekeep_review::{Request, Source, Waiver};

use crate::findings::FormatFlag;
use crate::{here, output};

/// Judge a whole change against the rules and contracts
///
/// It looks at all that differs from the start of the active task, or else from HEAD: committed,
/// staged, unstaged and untracked. It exits with 1 if a finding blocks.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rulekeep check\n  rulekeep check --base origin/main --format markdown\n  \
    git diff | rulekeep check --diff - --contract task.yaml"
)]
pub struct Args {
    /// Compare from the merge base with this revision, and judge by its rules
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Look only at what a commit would hold now
    #[arg(long, alias = "cached", conflicts_with = "diff")]
    staged: bool,
    /// Judge this patch; `-` reads it from standard input
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Also hold the change to this contract; several are merged by least privilege
    #[arg(long, value_name = "FILE")]
    contract: Vec<PathBuf>,
    /// Let the change break this rule, or `all`
    #[arg(long, value_name = "RULE", requires = "by")]
    waive: Vec<String>,
    /// The person who gives the waiver
    #[arg(long, value_name = "WHO", requires = "waive", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    by: Option<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let source = match &args.diff {
        Some(file) => {
            Source::Patch(read(file).with_context(|| format!("cannot read the patch {}", file.display()))?)
        }
        None if args.staged => Source::Staged,
        None => Source::Worktree,
    };
    let waivers =
        args.waive.into_iter().map(|rule| Waiver { rule, by: args.by.clone().unwrap_or_default() }).collect();
    let request = Request { source, base: args.base, contracts: args.contract, waivers };
    let report = rulekeep_review::check(&here::repo()?, &request)?;
    args.format.print(&report)?;
    Ok(output::exit(report.blocks()))
}

fn read(file: &Path) -> std::io::Result<Vec<u8>> {
    if file != "-" {
        return std::fs::read(file);
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}
