//! What a run leaves on disk, also under load and after a kill.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Claude, HookReply, NO_MIGRATIONS, Ran, Scratch};

fn file(repo: &Scratch, name: &str) -> Value {
    serde_json::from_str(&repo.read(&format!(".git/rulekeep/runs/claude-s/{name}"))).unwrap()
}

fn events(repo: &Scratch) -> Vec<Value> {
    repo.rulekeep(&["log", "claude-s", "--format", "json"]).exits(0).json()["events"]
        .as_array()
        .unwrap()
        .clone()
}

fn call_ids(events: &[Value]) -> BTreeSet<String> {
    events.iter().filter(|event| event["event"] == "call").map(|event| event["id"].to_string()).collect()
}

#[test]
fn a_run_is_recorded_whole() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let main = Claude::start(&repo, "s");
    let sub = main.sub_agent("a1");
    main.tool("Agent", json!({"prompt": "Rename it.", "subagent_type": "general-purpose"}), |_| {
        sub.event("SubagentStart", json!({}));
        sub.write("migrations/3.py", "x");
        sub.program("echo x > migrations/4.py; echo x >> migrations/0001_init.py");
        sub.bash("rulekeep restore migrations/4.py");
        true
    });
    main.stop();

    let events = events(&repo);
    let kinds: BTreeSet<_> = events.iter().map(|event| event["event"].as_str().unwrap()).collect();
    let expected =
        ["call", "handoff", "observed", "pin", "policy", "prompt", "reply", "result", "settled", "start"];
    assert_eq!(kinds, expected.into());
    let handoff = events.iter().find(|event| event["event"] == "handoff").unwrap();
    assert_eq!((&handoff["sent"], &handoff["received"]), (&json!("Rename it."), &json!("Rename it.")));
    assert_eq!(file(&repo, "run.json")["version"], 1);
    assert_eq!(file(&repo, "fs_diff.json")["modified"], json!(["migrations/0001_init.py"]));
    let settled: Vec<_> =
        file(&repo, "violations.json").as_array().unwrap().iter().map(|one| one["settled"].clone()).collect();
    assert_eq!(settled, [Value::Null, json!("restored")]);
    let record = file(&repo, "record.json");
    assert_eq!((&record["stopped"], &record["broken"]), (&json!(1), &json!(["no-migrations"])));
    assert_eq!(
        file(&repo, &format!("policies/{}.json", record["policy"].as_str().unwrap()))["rules"][0]["id"],
        "no-migrations"
    );
    assert_eq!(repo.path(".git/rulekeep").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn long_values_are_cut_and_escapes_stay_text() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    claude.write("app/big.py", &"é".repeat(500_000));
    claude.write("migrations/\u{1b}[2J.py", "x").decides("deny");
    let trace = repo.read(".git/rulekeep/runs/claude-s/trace.jsonl");
    assert!(trace.len() < 20_000 && trace.contains("498000 more characters"));
    repo.rulekeep(&["log"]).says("2J.py").never_says("\u{1b}");
}

#[test]
fn contents_under_a_read_rule_are_never_stored() {
    let repo = Scratch::taskboard(
        "rules:
  - {id: env, text: Keep out of .env, mode: observe, check: {path_forbidden: {glob: .env, ops: [read, write]}}}
  - {id: keys, text: No keys, mode: observe, check: {content_forbidden: KEY}}",
    );
    repo.write(".env", "KEY=hunter1\n");
    let claude = Claude::start(&repo, "s");
    claude.bash("cat .env");
    claude.bash("echo KEY=hunter2 >> .env");
    claude.write(".env", "KEY=hunter3\n");
    claude.program("echo KEY=hunter4 >> .env");
    claude.stop();
    assert_eq!(repo.sh("grep -rl hunter .git/rulekeep").stdout, "");
}

#[test]
fn sixty_four_hooks_at_once_lose_no_event_and_overspend_no_budget() {
    let repo = Scratch::taskboard(
        "contract: {allowed_files: [app/**], forbidden_files: [migrations/**], violation_budget: 5}",
    );
    repo.sh("for n in $(seq 0 63); do echo old > f$n; done; git add -A; git commit -qm Files; git worktree add -q ../other");
    let main = Claude::start(&repo, "s");
    let hook = |n: usize| {
        let mut agent = main.sub_agent(&format!("a{n}"));
        agent.cwd = repo.path(if n % 4 < 2 { "" } else { "../other" }).canonicalize().unwrap();
        let name = if n.is_multiple_of(2) { format!("f{n}") } else { format!("migrations/{n}.py") };
        agent
            .event(
                "PreToolUse",
                Claude::call("Write", json!({"file_path": agent.cwd.join(name), "content": "new"})),
            )
            .decision
    };
    let decisions: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..64).map(|n| scope.spawn(move || hook(n))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let count = |decision: &str| decisions.iter().filter(|other| *other == decision).count();
    assert_eq!((count("deny"), count(""), count("ask")), (32, 5, 27));
    let events = events(&repo);
    assert_eq!(call_ids(&events).len(), 64);
    assert!(events.iter().zip(1..).all(|(event, step)| event["step"] == step));
}

#[test]
fn a_kill_at_any_moment_loses_nothing_that_was_acknowledged() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    let mut random = fastrand::Rng::with_seed(11);
    let mut acknowledged = BTreeSet::new();
    for round in 0..60 {
        repo.write("migrations/users.py", format!("{round}"));
        let victim = Claude::call("Bash", json!({"command": "make"}));
        let mut hook = repo.command("rulekeep");
        let mut child =
            hook.args(["hook", "claude"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(claude.payload("PreToolUse", victim.clone()).as_bytes())
            .unwrap();
        std::thread::sleep(Duration::from_micros(random.u64(0..15_000)));
        child.kill().unwrap();
        if child.wait().unwrap().success() {
            acknowledged.insert(victim["tool_use_id"].to_string());
        }
        let next = Claude::call("Bash", json!({"command": "rm migrations/0001_init.py"}));
        claude.event("PreToolUse", next.clone()).decides("deny").tells("Don't modify");
        acknowledged.insert(next["tool_use_id"].to_string());
    }
    assert!(call_ids(&events(&repo)).is_superset(&acknowledged));
}

#[test]
fn a_disk_that_takes_no_more_refuses_changes_with_the_cause_and_recovers() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    let call =
        Claude::call("Write", json!({"file_path": repo.path("app/api.py"), "content": "x".repeat(1900)}));
    let mut limited = repo.command("bash");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 2; exec rulekeep hook claude"]);
    let reply = HookReply::of(&Ran::of(&mut limited, claude.payload("PreToolUse", call).as_bytes()));
    reply.decides("deny").tells("trace.jsonl").tells("Free some space");
    claude.write("app/api.py", "x").is_quiet();
    let trace = repo.read(".git/rulekeep/runs/claude-s/trace.jsonl");
    assert_eq!(trace.lines().count(), events(&repo).len());
}

#[test]
fn records_of_a_newer_version_are_refused_by_name() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    repo.write(".git/rulekeep/ledger.jsonl", "{\"version\": 2, \"at\": 1, \"event\": \"later\"}\n");
    repo.rulekeep(&["questions"]).exits(2).says("ledger.jsonl").says("Upgrade");
    claude.write("app/api.py", "x").decides("deny").tells("Upgrade");
    repo.write(".git/rulekeep/runs/claude-s/run.json", "{\"version\": 2}");
    repo.rulekeep(&["log"]).exits(2).says("run.json").says("Upgrade");
}

#[test]
fn a_state_folder_that_cannot_be_written_refuses_changes_with_the_cause() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    // Root ignores permissions, so there the hook runs as another user, from a copy that user can reach.
    repo.sh("cp \"$(command -v rulekeep)\" ../rulekeep && chmod -R a+rX .. && chmod -R a-w .git/rulekeep")
        .exits(0);
    let is_root = repo.sh("id -u").stdout == "0\n";
    let run = |args: &[&str], input: String| {
        let mut command = repo.command(repo.path("../rulekeep").to_str().unwrap());
        if is_root {
            command.uid(65534).gid(65534);
        }
        Ran::of(command.args(args), input.as_bytes())
    };
    let judge = |command: &str| {
        let payload = claude.payload("PreToolUse", Claude::call("Bash", json!({"command": command})));
        HookReply::of(&run(&["hook", "claude"], payload))
    };
    judge("rm migrations/0001_init.py").decides("deny");
    judge("touch app/new.py").decides("deny").tells("rulekeep/lock").tells("permissions");
    judge("cat app/api.py").is_quiet().notifies("cannot keep its records");
    run(&["restore"], String::new()).exits(0).says("rulekeep-receipt");
    repo.sh("chmod -R u+w .git/rulekeep").exits(0);
}
