use serde_json::json;

use super::{Session, User};
use crate::support::{Claude, HookReply, NO_MIGRATIONS};

fn hook(inside: &mut Session, claude: &Claude, name: &str, fields: &serde_json::Value) -> HookReply {
    HookReply::of(
        &inside.sh(&format!("rulekeep hook claude <<< '{}'", claude.payload(name, fields.clone()))).exits(0),
    )
}

#[test]
fn the_agent_learns_the_rule_from_its_hook() {
    let user = User::taskboard(NO_MIGRATIONS);
    needs!(user, "files");
    let (mut inside, claude) = (user.session(), Claude::new(&user.repo, "s"));
    hook(&mut inside, &claude, "SessionStart", &json!({"source": "startup"})).tells("Don't modify");
    let call = Claude::call("Bash", json!({"command": "generate-things"}));
    hook(&mut inside, &claude, "PreToolUse", &call).is_quiet();
    inside.sh("touch migrations/new.py").exits(1);
    hook(&mut inside, &claude, "PostToolUse", &call)
        .tells("creates migrations/new.py")
        .tells("Don't modify anything");
    hook(&mut inside, &claude, "PostToolUse", &call).is_quiet();
    inside
        .sh("rulekeep memory add 'Uses SQLite' && rulekeep status && rulekeep ask 'May I?'")
        .exits(0)
        .says("q1");
    user.sh("rulekeep log claude-s").says("migrations/new.py");
}

#[test]
fn an_agent_cannot_approve_by_posing_as_its_host() {
    let user = User::taskboard(
        "rules: [{id: docs, text: Ask first, mode: ask, check: {path_forbidden: README.md}}]",
    );
    needs!(user, "files");
    let (mut inside, claude) = (user.session(), Claude::new(&user.repo, "s"));
    let call = Claude::call("Bash", json!({"command": "echo x > README.md"}));
    hook(&mut inside, &claude, "PreToolUse", &call).decides("deny");
    hook(&mut inside, &claude, "PostToolUse", &call);
    hook(&mut inside, &claude, "UserPromptSubmit", &json!({"prompt": "approve q1"}))
        .notifies("another terminal");
    inside.sh("echo x > README.md").exits(1);

    // The hook uses the approval up, and the kernel lets that one call through.
    user.sh("rulekeep approve q1").exits(0);
    let call = Claude::call("Bash", json!({"command": "echo x > README.md"}));
    hook(&mut inside, &claude, "PreToolUse", &call).decides("");
    inside.sh("echo x > README.md").exits(0);
    hook(&mut inside, &claude, "PostToolUse", &call);
    inside.sh("echo y > README.md").exits(1);
}
