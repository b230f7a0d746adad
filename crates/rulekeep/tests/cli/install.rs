//! `init`, `uninstall` and `doctor`.

use serde_json::{Value, json};

use crate::support::{Claude, HookReply, NO_MIGRATIONS, Ran, Scratch};

const ALL: &str = "--host=claude,codex,gemini,opencode";
const LOCAL: &str = ".claude/settings.local.json";

/// Every file and folder of the repository and the home, with a checksum.
fn everything(repo: &Scratch) -> String {
    let list =
        "find . ~ -name .git -prune -o -type f -exec cksum {} + -o -name '.[cgo]*' ! -name .config -print";
    repo.sh(&format!("({list}; cat .git/info/exclude) | sort")).exits(0).stdout
}

fn settings(repo: &Scratch, file: &str) -> Value {
    serde_json::from_str(&repo.read(file)).unwrap()
}

fn command(settings: &Value, event: &str) -> String {
    settings["hooks"][event].as_array().unwrap().last().unwrap()["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .into()
}

fn through(repo: &Scratch, command: &str, payload: &str) -> Ran {
    Ran::of(repo.command("sh").args(["-c", command]), payload.as_bytes())
}

/// A copy of the program in a folder whose name needs quoting, and the install that it makes.
fn init_from_a_copy(repo: &Scratch) {
    let copy = r#"~/"my tool's""#;
    repo.sh(&format!(
        r#"mkdir {copy} && cp "$(command -v rulekeep)" {copy} && {copy}/rulekeep init --host claude -y"#
    ))
    .exits(0);
}

#[test]
fn init_shows_its_plan_and_waits_for_a_yes() {
    let repo = Scratch::repo(&[("GEMINI.md", "Be brief.\n")]);
    let before = everything(&repo);
    repo.rulekeep(&["init"]).exits(2).says("Gemini CLI").says(".gemini/settings.json").says("--yes");
    repo.rulekeep_with_input(&["init"], "n\n").exits(0).says("Nothing was changed");
    repo.rulekeep(&["init", "--dry-run"]).exits(0).says("hook gemini");
    assert_eq!(everything(&repo), before);
    repo.rulekeep_with_input(&["init"], "y\n").exits(0);
    assert_eq!(repo.sh("git status --porcelain").stdout, "?? rulekeep.yaml\n");
    repo.rulekeep(&["explain", "--write", "a.txt"]).exits(0);
}

#[test]
fn init_is_idempotent_and_uninstall_leaves_no_trace() {
    for scope in ["--personal", "--shared", "--user"] {
        let repo = Scratch::repo(&[("app/main.py", "")]);
        let before = everything(&repo);
        repo.sh(&format!("cd app && rulekeep init {ALL} {scope} --yes")).exits(0);
        let installed = everything(&repo);
        repo.rulekeep(&["init", ALL, scope, "--yes"]).exits(0).says("already set up");
        assert_eq!(everything(&repo), installed);
        repo.rulekeep(&["uninstall", scope, "--yes"]).exits(0);
        assert_eq!(everything(&repo), before, "{scope}");
    }
}

#[test]
fn settings_come_back_byte_for_byte() {
    let theirs = json!({"model": "x", "hooks": {"BeforeTool": [{"matcher": "glob", "hooks": [{"type": "command", "command": "mine"}]}]}});
    let pretty = format!("{theirs:#}\n");
    for original in [
        pretty.clone(),
        theirs.to_string(),
        "{}".into(),
        r#"{"hooks": {"AfterTool": []}, "mcpServers": {}}"#.into(),
        pretty.replace("  ", "\t").replace('\n', "\r\n"),
        pretty.replace("\"x\",", "\"é\", // why, and how\n  /* more, */"),
        "{\n  \"model\": \"x\" // last\n}".into(),
        "{\n  // nothing yet\n}\n".into(),
        "// mine\n{\n  \"big\": 1.10e400,\n}\n".into(),
    ] {
        let repo = Scratch::taskboard(NO_MIGRATIONS);
        repo.write(".gemini/settings.json", &original);
        repo.rulekeep(&["init", "--host", "gemini", "--shared", "--yes"]).exits(0);
        let merged = repo.read(".gemini/settings.json");
        assert_eq!(merged.contains("\"mine\""), original.contains("\"mine\""));
        assert!(!original.contains('\r') || !merged.replace("\r\n", "").contains('\n'), "{merged}");
        repo.rulekeep(&["doctor", "--host", "gemini"]).says("the probe got its pin");
        repo.rulekeep(&["uninstall", "--yes"]).exits(0);
        assert_eq!(repo.read(".gemini/settings.json"), original);
    }
}

#[test]
fn uninstall_keeps_what_was_added_since() {
    let repo = Scratch::repo(&[]);
    repo.write(".codex/config.toml", "# mine\nmodel = \"x\"\n");
    repo.rulekeep(&["init", "--host=claude,codex", "--yes"]).exits(0);
    assert!(repo.read(".codex/config.toml").contains("[mcp_servers.rulekeep]"));
    assert_eq!(settings(&repo, ".mcp.json")["mcpServers"]["rulekeep"]["args"], json!(["mcp"]));
    let mut edited = settings(&repo, LOCAL);
    edited["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(json!({"command": "mine"}));
    edited["model"] = "x".into();
    repo.write(LOCAL, edited.to_string());
    repo.write("rulekeep.yaml", NO_MIGRATIONS);
    repo.rulekeep(&["uninstall", "--yes"]).exits(0);
    assert_eq!(
        settings(&repo, LOCAL),
        json!({"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}, "model": "x"})
    );
    assert_eq!(repo.read(".codex/config.toml"), "# mine\nmodel = \"x\"\n");
    assert_eq!(repo.read("rulekeep.yaml"), NO_MIGRATIONS);
}

#[test]
fn a_damaged_file_stops_init_before_anything_is_written() {
    for (text, cause) in [
        ("{\n  \"a\": 1\n  \"b\": 2}", "line 2"),
        ("[]", "JSON object"),
        ("{\"hooks\": []}", "`hooks` should be an object"),
    ] {
        let repo = Scratch::repo(&[]);
        repo.write(".gemini/settings.json", text);
        let before = everything(&repo);
        repo.rulekeep(&["init", ALL, "--yes"]).exits(2).says(".gemini/settings.json").says(cause);
        assert_eq!(everything(&repo), before);
    }
}

#[test]
fn a_file_that_the_host_would_pass_over_is_named() {
    let repo = Scratch::repo(&[]);
    repo.write(LOCAL, "{\n  // mine\n}");
    repo.rulekeep(&["init", "--host", "claude", "--yes"]).exits(2).says("line 2").says("no comments");
    repo.rulekeep(&["init", "--host", "codex", "--yes"]).exits(0);
    repo.write(".codex/hooks.json", format!("\u{feff}{}", repo.read(".codex/hooks.json")));
    repo.rulekeep(&["doctor", "--host", "codex"]).exits(1).says("byte-order mark");
}

#[test]
fn settings_in_other_encodings_keep_their_values() {
    let text = "\u{feff}{\"name\": \"Zoë\"}";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let repo = Scratch::repo(&[]);
        repo.write(LOCAL, bytes);
        repo.rulekeep(&["init", "--host", "claude", "--yes"]).exits(0);
        assert_eq!(settings(&repo, LOCAL)["name"], "Zoë");
    }
}

#[test]
fn a_personal_install_leaves_the_teams_files_alone() {
    let repo = Scratch::repo(&[
        ("rulekeep.yaml", NO_MIGRATIONS),
        (".gemini/settings.json", "{}"),
        (".mcp.json", "{}"),
    ]);
    repo.rulekeep(&["init", "--host=claude,gemini", "--yes"]).exits(0).says("is the team's");
    assert_eq!(repo.sh("git status --porcelain").stdout, "");
    let own = settings(&repo, "../home/.claude.json");
    assert_eq!(
        own["projects"][repo.root.to_str().unwrap()]["mcpServers"]["rulekeep"]["args"],
        json!(["mcp"])
    );

    let hook = command(&settings(&repo, "../home/.gemini/settings.json"), "BeforeTool");
    let decision_in = |folder: &str| {
        let payload = json!({"hook_event_name": "BeforeTool", "session_id": "s", "tool_name": "write_file",
            "tool_input": {"file_path": "migrations/a.py", "content": "x"}});
        through(&repo, &format!("cd {folder}; {hook}"), &payload.to_string()).exits(0).json()["decision"]
            .take()
    };
    repo.sh("git worktree add -q ../linked && git clone -q . ../other").exits(0);
    assert_eq!(
        [decision_in("."), decision_in("../linked"), decision_in("../other")],
        [json!("deny"), json!("deny"), json!(null)]
    );
    assert!(!repo.path("../other/.git/rulekeep").exists());

    repo.sh("cd ../other && rulekeep init --host gemini -y && cd ../linked && rulekeep uninstall -y")
        .exits(0);
    assert_eq!([decision_in("."), decision_in("../other")], [json!(null), json!("deny")]);
}

#[test]
fn a_shared_install_holds_no_path_and_never_locks_a_teammate_out() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.rulekeep(&["init", ALL, "--yes"]).exits(0);
    repo.rulekeep(&["init", ALL, "--shared", "--yes"]).exits(0);
    let folder = std::path::Path::new(env!("CARGO_BIN_EXE_rulekeep")).parent().unwrap().to_str().unwrap();
    let staged = repo.sh("git add -A && git diff --cached").exits(0);
    staged.says(".codex/hooks.json").says(".mcp.json").says("plugins/rulekeep.js").never_says(folder);

    let shared = settings(&repo, ".claude/settings.json");
    let without =
        |event| through(&repo, &format!("PATH=/usr/bin:/bin; {}", command(&shared, event)), "{}").exits(0);
    assert_eq!(without("PreToolUse").stdout, "");
    HookReply::of(&without("SessionStart")).notifies("not on your PATH");
}

#[test]
fn a_hook_registered_twice_acts_once() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::new(&repo, "s");
    let both = |event, fields: Value| {
        let payload = claude.payload(event, fields);
        ["personal", "shared"].map(|from| {
            HookReply::of(&repo.rulekeep_with_input(&["hook", "claude", "--from", from], &payload))
        })
    };
    let pins = both("SessionStart", json!({"source": "startup"}));
    assert_eq!(pins.map(|reply| reply.told.contains("migrations/")), [true, false]);
    let refused = both("PreToolUse", Claude::call("Bash", json!({"command": "rm -r migrations"})));
    assert_eq!(refused.map(|reply| reply.stopped()), [true, true]);
    assert_eq!(repo.sh(r#"cat .git/rulekeep/runs/*/trace.jsonl | grep -c '"event":"call"'"#).stdout, "1\n");
    claude.program("touch migrations/new.py");
    let holds = [(); 4]
        .map(|()| both("Stop", json!({"last_assistant_message": "Done."})).map(|reply| reply.stopped()));
    assert_eq!(holds, [[true, false], [true, false], [true, false], [false, false]]);
}

#[test]
fn two_copies_of_one_registration_pin_once() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    repo.write("../payload", claude.sub_agent("a").payload("SubagentStart", json!({})));
    let both = repo.sh("rulekeep hook claude <../payload & rulekeep hook claude <../payload; wait");
    assert_eq!(both.stdout.matches("additionalContext").count(), 1);
    claude.sub_agent("b").event("SubagentStart", json!({})).tells("migrations/");
}

#[test]
fn doctor_proves_every_host_and_leaves_no_journal() {
    let repo = Scratch::taskboard(&format!("{NO_MIGRATIONS}  - {{id: kind, text: Be kind}}\n"));
    repo.rulekeep(&["doctor"]).exits(1).says("not installed").says("rulekeep init");
    repo.rulekeep(&["init", ALL, "--yes"]).exits(0);
    let report = repo.rulekeep(&["doctor", "--format", "json"]).exits(1).json();
    let subjects = |status: &str, words: &str| {
        let found = report["findings"].as_array().unwrap().iter();
        let matching =
            found.filter(|row| row["status"] == status && row["message"].as_str().unwrap().contains(words));
        let mut subjects: Vec<_> = matching.map(|row| row["subject"].as_str().unwrap()).collect();
        subjects.dedup();
        subjects.join(" ")
    };
    assert_eq!(subjects("ok", "probe"), "claude codex gemini opencode");
    assert_eq!(subjects("problem", ""), "codex gemini");
    assert_eq!(subjects("problem", "untrusted"), "codex gemini");
    assert_eq!(subjects("warning", "kind is pinned, not enforced"), "rules");
    assert_eq!(subjects("note", "held at stop"), "opencode");
    assert!(!repo.path(".git/rulekeep/runs").exists());
}

#[test]
fn doctor_finds_a_moved_binary_and_init_mends_it() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    init_from_a_copy(&repo);
    repo.rulekeep(&["doctor", "--host", "claude"]).exits(0);
    repo.sh("mv ~/my* ~/elsewhere").exits(0);
    repo.rulekeep(&["doctor", "--host", "claude"]).exits(1).says("my tool's/rulekeep, which is missing");
    repo.rulekeep(&["init", "--host", "claude", "--yes"]).exits(0);
    repo.rulekeep(&["doctor", "--host", "claude"]).exits(0);
    assert!(!repo.read(LOCAL).contains("my tool") && !repo.read(".mcp.json").contains("my tool"));
}

#[test]
fn doctor_is_not_fooled_by_a_hook_that_does_nothing() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.rulekeep(&["init", "--host", "claude", "--yes"]).exits(0);
    let good = settings(&repo, LOCAL);
    let hook = command(&good, "PreToolUse");
    for (pointer, value, diagnosis) in [
        (
            "/hooks/PreToolUse/0/hooks/0/command",
            json!(format!("{hook} >/dev/null")),
            "let a forbidden write through",
        ),
        ("/hooks/PreToolUse/0/hooks/0/command", json!(format!("echo hello; {hook}")), "not JSON"),
        (
            "/hooks/PreToolUse/0",
            json!({"matcher": "Bash", "hooks": good["hooks"]["PreToolUse"][0]["hooks"]}),
            "for PreToolUse",
        ),
        ("/hooks/Stop", json!([]), "for Stop"),
    ] {
        let mut edited = good.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        repo.write(LOCAL, edited.to_string());
        repo.rulekeep(&["doctor", "--host", "claude"]).exits(1).says(diagnosis);
        repo.rulekeep(&["init", "--host", "claude", "--yes"]).exits(0);
        repo.rulekeep(&["doctor", "--host", "claude"]).exits(0);
    }
    repo.write("rulekeep.yaml", "version: 1\nrulez: []\n");
    repo.rulekeep(&["doctor", "--host", "claude"]).exits(1).says("rulekeep.yaml:2");
}

#[test]
fn doctor_reports_a_repository_that_git_will_not_read() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.rulekeep(&["init", "--yes", "--host", "claude"]).exits(0);
    repo.write(".git/index", "not an index");
    repo.rulekeep(&["doctor"]).exits(1).says("scripts cannot be checked").says("git ls-files");
}

#[test]
fn a_file_that_the_user_made_is_not_hidden_from_git() {
    let repo = Scratch::taskboard("rules: []");
    repo.write(".mcp.json", r#"{"mcpServers": {"mine": {"command": "mine"}}}"#);
    repo.rulekeep(&["init", "--host", "claude", "--yes"]).exits(0);
    repo.sh("git status --porcelain").says("?? .mcp.json");
    assert!(!repo.read(".mcp.json").contains("rulekeep"));
}
