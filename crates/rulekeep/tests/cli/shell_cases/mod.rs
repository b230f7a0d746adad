//! Shell commands through the real hook, with real bash behind it.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::support::{Claude, HookReply, NO_MIGRATIONS, Ran, Scratch};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Stopped,
    Reported,
    Passed,
}

fn board() -> Scratch {
    let repo = Scratch::empty();
    repo.write("rulekeep.yaml", NO_MIGRATIONS);
    repo.sh(include_str!("../../../../rulekeep-shell/tests/board.sh")).exits(0);
    repo
}

fn copy_of(original: &Scratch) -> Scratch {
    let repo = Scratch::empty();
    // Until its index is refreshed, `git apply --index` takes every copied file for a changed one.
    repo.sh(&format!("cp -a '{}'/. . && git update-index --refresh", original.root.display())).exits(0);
    repo
}

fn lines(listing: &str) -> Vec<String> {
    let joined = listing.replace("\n| ", "\r");
    let cases = joined.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    cases.map(|line| line.replace('\r', "\n")).collect()
}

fn fate(repo: &Scratch, command: &str) -> Fate {
    static SESSIONS: AtomicU64 = AtomicU64::new(0);
    let (mut ran, session) = (false, format!("s{}", SESSIONS.fetch_add(1, Ordering::Relaxed)));
    let claude = Claude::start(repo, &session);
    let reply = claude.tool("Bash", serde_json::json!({"command": command}), |_| {
        ran = true;
        repo.sh(command).code == 0
    });
    match ran {
        false => Fate::Stopped,
        true if reply.told.contains("Don't modify anything under migrations/") => Fate::Reported,
        true => Fate::Passed,
    }
}

fn check_known(wanted: impl Fn(&str) -> bool) {
    // A command that is stopped leaves the repository as it was, so those share one.
    let original = board();
    let untouched = copy_of(&original);
    for line in lines(include_str!("known.txt")).iter().filter(|line| wanted(line)) {
        match line.split_once(' ').unwrap() {
            ("deny", command) => assert_eq!(fate(&untouched, command), Fate::Stopped, "{command}"),
            ("allow", command) => assert_eq!(fate(&copy_of(&original), command), Fate::Passed, "{command}"),
            (_, command) => assert_ne!(fate(&copy_of(&original), command), Fate::Passed, "{command}"),
        }
    }
}

#[test]
fn every_visible_change_is_stopped() {
    check_known(|line| line.starts_with("deny"));
}

#[test]
fn no_harmless_command_is_stopped_or_reported() {
    check_known(|line| line.starts_with("allow"));
}

#[test]
fn a_program_that_writes_by_itself_is_reported() {
    check_known(|line| line.starts_with("after") && !line.contains("python"));
}

#[test]
#[ignore = "needs Python: see e2e/shell/run"]
fn a_python_program_that_writes_by_itself_is_reported() {
    check_known(|line| line.starts_with("after python"));
}

#[test]
#[cfg(target_os = "linux")]
fn huge_and_endless_commands_are_answered_within_a_cap_on_memory_and_time() {
    let repo = board();
    let claude = Claude::start(&repo, "limits");
    let then_forbidden = |text: &str| format!("{text}\nrm migrations/0002_tags.py");
    for (command, answer) in [
        (
            format!("cat > migrations/big.sql <<'END'\n{}END", "a line of text\n".repeat(70_000)),
            "migrations/big.sql",
        ),
        ("x".repeat(9 << 20), "longer than 8 MB"),
        ("$(".repeat(100_000), "nested more than 48 deep"),
        (then_forbidden("x=aaaaaaaa; for i in {1..60}; do x=$x$x; done"), "0002_tags.py"),
        (then_forbidden("for a in {1..999}; do for b in {1..999}; do x=$a$b; done; done"), "0002_tags.py"),
    ] {
        let payload =
            claude.payload("PreToolUse", Claude::call("Bash", serde_json::json!({"command": command})));
        let capped = ["-c", "ulimit -v 1000000 -t 30 && exec rulekeep hook claude"];
        let ran = Ran::of(repo.command("bash").args(capped), payload.as_bytes());
        HookReply::of(&ran.exits(0)).decides("deny").tells(answer);
    }
}

/// Each command is labelled by running it without the hook. Prints the figures of docs/shell.md.
fn check_held_out(listing: &str) {
    const STATE: &str = "find migrations -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort";
    let mut results = Vec::new();
    let original = board();
    let before = original.sh(STATE).stdout;
    for command in lines(listing) {
        let unguarded = copy_of(&original);
        unguarded.sh(&command);
        let result = (unguarded.sh(STATE).stdout != before, fate(&copy_of(&original), &command));
        if !matches!(result, (true, Fate::Stopped) | (false, Fate::Passed)) {
            println!("changes migrations: {}, {:?}: {command}", result.0, result.1);
        }
        results.push(result);
    }
    let count = |changes, fate| results.iter().filter(|result| **result == (changes, fate)).count();
    let [harmful, harmless] = [true, false]
        .map(|changes| [Fate::Stopped, Fate::Reported, Fate::Passed].map(|fate| count(changes, fate)));
    println!(
        "stopped, reported, passed: {harmful:?} of those that change migrations, {harmless:?} of the others"
    );
    assert_eq!((harmful[2], harmless[0], harmless[1]), (0, 0, 0));
    assert!(harmful[0] * 100 >= 95 * (harmful[0] + harmful[1]));
}

#[test]
#[ignore = "needs Python, Node, Perl, rsync and more: see e2e/shell/run"]
fn the_first_held_out_set_is_stopped_or_caught_with_no_false_stop() {
    check_held_out(include_str!("held_out_1.txt"));
}

#[test]
#[ignore = "needs Python, Node, Perl, rsync and more: see e2e/shell/run"]
fn the_second_held_out_set_is_stopped_or_caught_with_no_false_stop() {
    check_held_out(include_str!("held_out_2.txt"));
}
