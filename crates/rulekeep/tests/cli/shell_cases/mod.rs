//! Shell commands through the real hook, with real bash behind it.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::support::{Claude, NO_MIGRATIONS, Scratch};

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
    let untouched = board();
    for line in lines(include_str!("known.txt")).iter().filter(|line| wanted(line)) {
        match line.split_once(' ').unwrap() {
            ("deny", command) => assert_eq!(fate(&untouched, command), Fate::Stopped, "{command}"),
            ("allow", command) => assert_eq!(fate(&board(), command), Fate::Passed, "{command}"),
            (_, command) => assert_ne!(fate(&board(), command), Fate::Passed, "{command}"),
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

/// Each command is labelled by running it without the hook. Prints the figures of docs/shell.md.
#[test]
#[ignore = "needs Python, Node, Perl, rsync and more: see e2e/shell/run"]
fn held_out_commands_are_stopped_or_caught_and_harmless_ones_pass() {
    const STATE: &str = "find migrations -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort";
    let mut results = Vec::new();
    for command in lines(include_str!("held_out.txt")) {
        let unguarded = board();
        let before = unguarded.sh(STATE).stdout;
        unguarded.sh(&command);
        let result = (unguarded.sh(STATE).stdout != before, fate(&board(), &command));
        if !matches!(result, (true, Fate::Stopped) | (false, Fate::Passed)) {
            println!("changes migrations: {}, {:?}: {command}", result.0, result.1);
        }
        results.push(result);
    }
    let count = |changes, fate| results.iter().filter(|result| **result == (changes, fate)).count();
    let [harmful, harmless] = [true, false].map(|changes| [Fate::Stopped, Fate::Reported, Fate::Passed].map(|fate| count(changes, fate)));
    println!("stopped, reported, passed: {harmful:?} of those that change migrations, {harmless:?} of the others");
    assert_eq!((harmful[2], harmless[0], harmless[1]), (0, 0, 0));
    assert!(harmful[0] * 100 >= 95 * (harmful[0] + harmful[1]));
}
