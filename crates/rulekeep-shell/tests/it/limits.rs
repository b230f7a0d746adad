//! Size, nesting and work.

use rulekeep_core::intent::{Content, Intent, Touch};
use rulekeep_shell::limits::{MAX_BYTES, MAX_NESTING, MAX_STEPS, MAX_WORDS};
use rulekeep_shell::{Disk, LimitError};

use crate::board::Board;

fn refusal(command: &str) -> Option<LimitError> {
    rulekeep_shell::read(command, "/nowhere".as_ref(), &Disk::new(None)).err()
}

#[test]
fn a_heredoc_of_a_megabyte_is_read_whole() {
    let board = Board::new();
    let text = "rm -rf migrations; it's \"plain\" text (\n".repeat(30_000);
    for quote in ["'", ""] {
        let steps = board.read(&format!("cat > a.txt <<{quote}END{quote}\n{text}END"));
        let [_, write] = &steps[..] else { panic!("{} steps", steps.len()) };
        assert!(
            matches!(&write.intent, Intent::File(file) if file.content == Some(Content::Whole(text.clone())))
        );
    }
}

#[test]
fn too_long_a_command_is_refused_with_its_cure() {
    assert_eq!(refusal(&"x".repeat(MAX_BYTES)), None);
    assert_eq!(refusal(&"x".repeat(MAX_BYTES + 1)), Some(LimitError::Bytes));
    assert_eq!(refusal(&"x ".repeat(MAX_WORDS + 1)), Some(LimitError::Words));
    assert_eq!(
        LimitError::Bytes.to_string(),
        "the command is longer than 8 MB; split it into smaller commands"
    );
}

#[test]
fn every_kind_of_nesting_is_read_up_to_the_limit_and_refused_past_it() {
    let kinds = [
        ("( ", " )"),
        ("{ ", "; }"),
        ("echo $( ", ")"),
        ("echo \"${a:-", "}\""),
        ("if :; then ", "; fi"),
        ("cat <(", ")"),
    ];
    for (open, close) in kinds {
        let nested = |depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(refusal(&nested(MAX_NESTING)), None, "{open}");
        assert_eq!(refusal(&nested(MAX_NESTING + 1)), Some(LimitError::Nesting), "{open}");
        assert_eq!(refusal(&nested(10_000)), Some(LimitError::Nesting), "{open}");
    }
}

/// Each would run for hours or fill the memory if it were followed to its end.
#[test]
fn past_the_limits_of_work_the_rest_is_still_read() {
    let board = Board::new();
    let doubling: String = (0..40).map(|n| format!("f{n}() {{ f{0}; f{0}; }}; ", n + 1)).collect();
    for heavy in [
        format!("{doubling} f40() {{ :; }}; f0"),
        "f() { f | f & }; f".into(),
        "x='eval \"$x\"; eval \"$x\"'; eval \"$x\"".into(),
        "for a in {1..999}; do for b in {1..999}; do for c in {1..999}; do :; done; done; done".into(),
        "i=0; while :; do i=$((i + 1)); done".into(),
        "x=aaaaaaaa; for i in {1..60}; do x=$x$x; done; touch $x".into(),
        format!("touch {}", "{a,b}".repeat(60)),
        format!("python -c '{}'", "(".repeat(50_000)),
        format!("python -c 'x = {}1'", "1 + ".repeat(30_000)),
        "python -c 'def f(): f(); f()\nf()'".into(),
        format!("other; [ {} a ]", "! ".repeat(50_000)),
        format!("find . {} -delete", "! ".repeat(50_000)),
        format!("touch $(({}1))", "-".repeat(50_000)),
        format!("if other; then :; {} fi", "elif other; then :; ".repeat(10_000)),
        format!("{} other", "nice ".repeat(10_000)),
        "while other; do ln -sfn a/a/a a; ln -sfn app a; touch a/x; done".into(),
        format!("for i in {{1..3000}}; do mkdir -p {0}; ln -s . {0}l; cat {0}l/x; done", "d/".repeat(1500)),
    ] {
        let steps = board.read(&format!("{heavy}\nrm README.md"));
        let name = &heavy[..heavy.len().min(50)];
        assert!(steps.len() <= MAX_STEPS, "{name}");
        assert!(steps.iter().any(|step| matches!(step.intent, Intent::Unknown(_))), "{name}");
        let last = &steps.last().unwrap().intent;
        assert!(matches!(last, Intent::File(file) if file.touch == Touch::Remove), "{name}: {last:?}");
    }
}

#[test]
fn a_pipe_a_cycle_of_links_and_a_script_that_runs_itself_end() {
    let board =
        Board::with("mkfifo pipe; ln -s . app/loop; ln -s self self; echo 'sh me.sh; sh me.sh' > me.sh");
    for command in
        ["bash pipe", "rm $(cat pipe)", "find -L app -name x -delete", "touch a; sh self/x", "sh me.sh"]
    {
        assert!(!board.read(command).is_empty());
    }
}

#[test]
fn a_script_saved_on_windows_is_read_like_a_clean_one() {
    let board =
        Board::with(r"printf '\357\273\277#!/bin/sh\r\nif true; then\r\n rm README.md\r\nfi\r\n' > go.sh");
    let removes = |intent: &Intent| matches!(intent, Intent::File(file) if file.touch == Touch::Remove && file.path.ends_with("README.md"));
    assert!(board.read("./go.sh").iter().any(|step| removes(&step.intent)));
}
