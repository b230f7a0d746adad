use super::User;
use crate::support::Ran;

/// Succeeds if no process with one of the ids in this file is alive.
const ALL_ENDED: &str = "for pid in $(cat pids); do ! kill -0 $pid 2>/dev/null || exit 1; done";

#[test]
fn streams_and_exit_codes_pass_through() {
    let user = User::taskboard("version: 1");
    let ran = Ran::of(&mut user.confined("--quiet", "cat; echo oops >&2; exit 7"), b"hello");
    assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.as_str()), (7, "hello", "oops\n"));
    user.sh("rulekeep run -- bash -c 'kill -USR1 $$'; exit $?").exits(138);
    user.sh("rulekeep run -- no-such-program").exits(127).says("cannot run `no-such-program`");
    user.sh("rulekeep run -- ./README.md").exits(126);
}

#[test]
fn the_time_budget_ends_the_whole_tree_politely_first() {
    let user = User::taskboard("contract: {time_budget_minutes: 0.03}");
    needs!(user, "files");
    let script = "setsid bash -c 'trap \"\" TERM; echo $$ >> pids; exec sleep 600' &
        (setsid sleep 600 & echo $! >> pids); trap 'echo cleaned > note; exit' TERM; sleep 600 & wait";
    user.run(script).exits(124).says("time budget is used up");
    assert_eq!((user.repo.read("note").as_str(), user.repo.read("pids").lines().count()), ("cleaned\n", 2));
    user.sh(ALL_ENDED).exits(0);
}

#[test]
fn a_signal_reaches_the_command() {
    let user = User::taskboard("version: 1");
    let mut inside = user.session();
    inside.sh("trap 'exit 42' TERM").exits(0);
    let input = inside.child.stdin.take();
    user.sh(&format!("kill {}", inside.child.id())).exits(0);
    assert_eq!(inside.child.wait().unwrap().code(), Some(42));
    drop(input);
}

#[test]
fn killing_rulekeep_leaves_no_process_and_no_file() {
    let user =
        User::taskboard("rules: [{id: api, text: Only these, check: {paths_only: [app/api.py, pids]}}]");
    needs!(user, "files");
    for group in ["", "-"] {
        let mut inside = user.session();
        inside.sh("setsid sleep 600 >/dev/null & echo $$ $! > pids; touch $TMPDIR/a app/sedAbc123").exits(0);
        user.sh(&format!("kill -KILL -- {group}{}", inside.child.id())).exits(0);
        user.eventually("[ -z \"$(ls -A ../tmp)\" ]");
        user.sh(ALL_ENDED).exits(0);
        assert_eq!(user.sh("git status --short").stdout, "?? pids\n");
    }
}

#[test]
fn a_program_keeps_its_cores_when_it_is_handed_a_file() {
    let user = User::taskboard("rules: []");
    needs!(user, "files");
    let script = "for n in 1 2 3; do echo $n > app/new$n; grep Cpus_allowed: /proc/self/status; done | uniq";
    let outside = user.sh(script).exits(0).stdout;
    assert_eq!(user.sh(&format!("rulekeep run --quiet -- sh -c '{script}'")).exits(0).stdout, outside);
}
