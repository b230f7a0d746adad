//! Judges an agent's tool calls inside your own program: `cargo run -p rulekeep-core --example embed`.

use std::io::Write;

use rulekeep_core::effect::{Action, Command, Effect, EffectKind, FileEffect, Op, Origin};
use rulekeep_core::facts::Facts;
use rulekeep_core::judge;
use rulekeep_core::policy::Policy;

const POLICY: &str = "
rules:
  - id: no-migrations
    text: Don't modify anything under migrations/
    check: {path_forbidden: migrations/**}
  - id: ask-to-push
    text: Ask before pushing
    check: {approval_before: {command: git push}}
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let policy = Policy::parse("rulekeep.yaml", POLICY.as_bytes())?;
    let push = Command { program: "git".into(), args: vec!["push".into()], ..Command::default() };
    // Paths are relative to the root, with symlinks resolved. `rulekeep-gate` does that, and reads shell text.
    let calls = [
        ("edit app/api.py", EffectKind::File(FileEffect::new(Op::Modify, "app/api.py"))),
        ("edit a migration", EffectKind::File(FileEffect::new(Op::Modify, "migrations/0001_init.py"))),
        ("git push", EffectKind::Run(push)),
    ];
    let mut out = std::io::stdout();
    for (call, kind) in calls {
        let action = Action { actor: Some("main".into()), effects: vec![Effect::new(kind, Origin::Tool)] };
        let verdict = judge(&policy, &action, &Facts::default());
        writeln!(out, "{call}: {}", verdict.level.name())?;
        for finding in verdict.findings {
            writeln!(out, "  it {}, against \"{}\"", finding.message, finding.text)?;
        }
    }
    Ok(())
}
