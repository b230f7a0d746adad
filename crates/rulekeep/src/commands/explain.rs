use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use rulekeep_core::effect::EffectKind;
use rulekeep_core::intent::{FileIntent, Intent, Touch, Tree};
use rulekeep_core::journal::Decision;
use rulekeep_gate::event::{Call, Deed};
use rulekeep_text::printable_line;

use crate::output::{self, FAINT, FormatFlag, paint};
use crate::{describe, here};

/// Effects listed as text; JSON has them all.
const MOST_SHOWN: usize = 20;

/// Say what would happen to an action, without doing it
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action").required(true).multiple(true))]
#[command(after_help = "Examples:\n  rulekeep explain --write migrations/0003.py\n  \
    rulekeep explain --shell \"sed -i s/a/b/ */*.py\"")]
pub struct Args {
    /// Write this file with an edit tool
    #[arg(long, group = "action", value_name = "PATH")]
    write: Vec<PathBuf>,
    /// Read this file, or search this folder
    #[arg(long, group = "action", value_name = "PATH")]
    read: Vec<PathBuf>,
    /// Delete this file or folder
    #[arg(long, group = "action", value_name = "PATH")]
    delete: Vec<PathBuf>,
    /// Run this shell text; `-` reads it from standard input
    #[arg(long, group = "action", value_name = "COMMAND", allow_hyphen_values = true)]
    shell: Option<String>,
    /// Call this tool
    #[arg(long, group = "action", value_name = "NAME")]
    tool: Option<String>,
    /// The tool's arguments
    #[arg(long, requires = "tool", value_name = "JSON", value_parser = |text: &str| text.parse::<serde_json::Value>())]
    args: Option<serde_json::Value>,
    /// Who acts: `main` or a sub-agent's type [default: bound by every rule]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let cwd = here::folder()?;
    let mut deeds = Vec::new();
    for (touch, paths) in [(Touch::Write, args.write), (Touch::Read, args.read), (Touch::Remove, args.delete)]
    {
        let intent =
            |path| FileIntent { tree: Some(Tree::default()), ..FileIntent::new(touch, cwd.join(path)) };
        deeds.extend(paths.into_iter().map(|path: PathBuf| Deed::Direct(Intent::File(intent(path)))));
    }
    if let (Some(tool), Some(input)) = (&args.tool, &args.args) {
        deeds.extend(rulekeep_hosts::tools::deeds(tool, input, &cwd));
    }
    if let Some(command) = args.shell {
        let command = if command == "-" { std::io::read_to_string(std::io::stdin())? } else { command };
        deeds.push(Deed::Shell { command, cwd });
    }
    let call = Call {
        id: String::new(),
        tool: args.tool.unwrap_or_default(),
        input: args.args.unwrap_or_default(),
        deeds,
    };
    let mut inspector = here::inspector()?;
    let decision = inspector.explain_call(args.agent.as_deref(), &call)?;
    inspector.troubles().iter().for_each(|trouble| output::warning(&trouble.to_string()));
    drop(inspector);

    let Decision { action, verdict, .. } = &decision;
    let complete = !action.effects.iter().any(|effect| matches!(effect.kind, EffectKind::Unknown { .. }));
    if args.format.is_json() {
        let behind =
            verdict.findings.iter().filter(|finding| finding.level > Default::default() || finding.observed);
        output::json(&serde_json::json!({
            "verdict": verdict.level,
            "rules": behind.map(|finding| &finding.rule).collect::<BTreeSet<_>>(),
            "effects": action.effects,
            "complete": complete,
            "findings": verdict.findings,
        }))?;
    } else {
        show(&decision, complete);
    }
    Ok(output::exit(verdict.level.stops()))
}

fn show(Decision { action, verdict, .. }: &Decision, complete: bool) {
    say!("{}", describe::level(verdict.level));
    for finding in &verdict.findings {
        let mode = if finding.observed { ", observe mode" } else { "" };
        say!("  {}", printable_line(&finding.message));
        say!(
            "    \"{}\" {}",
            printable_line(&finding.text),
            paint(FAINT, format!("({}{mode})", printable_line(&finding.rule)))
        );
    }
    if !action.effects.is_empty() {
        say!("\nEffects:");
    }
    for effect in action.effects.iter().take(MOST_SHOWN) {
        say!("  {}", describe::effect(&effect.kind));
    }
    if action.effects.len() > MOST_SHOWN {
        say!("  and {} more", action.effects.len() - MOST_SHOWN);
    }
    if !complete {
        say!("\nNot all of this can be known beforehand. What it changes is checked after the call.");
    }
}
