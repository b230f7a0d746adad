use std::path::Path;

use serde_json::json;

use super::*;
use crate::Workspace;

/// The deeds of a call in words, with the repository as `R`.
fn read_call(tools: Value, name: &str, arguments: Value) -> String {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    ["db", "etc"].iter().for_each(|name| std::fs::create_dir(root.join(name)).unwrap());
    let workspace = Workspace { root: root.into(), tools: serde_json::from_value(tools).unwrap() };
    let offered = br#"[{"name": "coder", "parameters": {"title": "AgentAsToolInput"}}, {"name": "echo"}]"#;
    let words = |deed: Deed| match deed {
        Deed::Direct(Intent::File(file)) => {
            format!(
                "{:?} {}{}",
                file.touch,
                file.path.display(),
                if file.tree.is_some() { "/**" } else { "" }
            )
        }
        Deed::Direct(other) => format!("{other:?}"),
        Deed::Shell { command, cwd } => format!("{} $ {command}", cwd.components().as_path().display()),
        Deed::Handoff { to, brief, .. } => format!("{to} <- {}", brief.unwrap_or_default()),
    };
    let deeds = deeds(name, &arguments, offered, &Paths { workspace: &workspace, cwd: root });
    deeds.into_iter().map(words).collect::<Vec<_>>().join("; ").replace(root.to_str().unwrap(), "R")
}

#[test]
fn the_common_tools_are_known() {
    let moving = "*** Begin Patch\n*** Delete File: /db/a\n*** Add File: b\n+x\n*** End Patch";
    let cases = [
        ("write_file", json!({"file_path": "/db/a", "content": "x"}), "Write R/db/a"),
        ("write_file", json!({"file_path": "/new/a", "content": "x"}), "Write R/new/a"),
        ("Edit", json!({"file_path": "db/a", "old_string": "x", "new_string": "y"}), "Write R/db/a"),
        ("read_file", json!({"file_path": "/usr/a"}), "Read /usr/a"),
        ("read_file", json!({"file_path": "/etc/passwd"}), "Read R/etc/passwd; Read /etc/passwd"),
        ("delete", json!({"file_path": "/db"}), "Remove R/db/**"),
        ("grep", json!({"pattern": "x", "path": "/"}), "Read R/**"),
        ("move_file", json!({"source_path": "a", "destination_path": "db"}), "R $ mv -- R/a R/db"),
        ("str_replace_based_edit_tool", json!({"command": "view", "path": "a"}), "Read R/a"),
        ("str_replace_based_edit_tool", json!({"command": "insert", "path": "a"}), "Write R/a"),
        ("apply_patch", json!({"input": moving}), "Remove R/db/a; Write R/b"),
        (
            "apply_patch",
            json!({"operation": {"type": "create_file", "path": "db/a", "diff": "+x"}}),
            "Write R/db/a",
        ),
        ("exec_command", json!({"cmd": "rm a", "workdir": "db"}), "R/db $ rm a"),
        ("shell", json!({"commands": ["ls", "rm a"]}), "R $ ls\nrm a"),
        ("local_shell", json!({"command": ["sh", "-c", "rm 'a'"]}), r"R $ sh -c 'rm '\''a'\'''"),
        ("fetch_url", json!({"url": "https://me@Docs.Example:8/a"}), r#"Network(Some("docs.example"))"#),
        ("task", json!({"description": "Go", "subagent_type": "coder"}), "coder <- Go"),
        ("transfer_to_coder", json!({}), "coder <- "),
        ("coder", json!({"input": "Go"}), "coder <- Go"),
        ("ls", json!({"path": "/db"}), ""),
    ];
    for (name, arguments, expected) in cases {
        assert_eq!(read_call(json!({}), name, arguments), expected, "{name}");
    }
}

#[test]
fn a_known_name_with_other_arguments_is_unmapped() {
    assert!(
        read_call(json!({}), "execute", json!({"query": "DROP TABLE a"}))
            .contains("the tool execute does is not known")
    );
    assert!(read_call(json!({}), "echo", json!({"input": "Go"})).contains("the tool echo does is not known"));
    assert!(read_call(json!({}), "write_file", json!([1])).contains("the tool write_file does is not known"));
}

#[test]
fn the_policy_maps_tools_and_a_root() {
    let tools = json!({"root": "/box/", "map": {
        "save": {"write": "files.name"}, "ls": {"shell": "line"}, "clock": {}, "ask": {"brief": "q", "to": "coder"},
    }});
    let cases = [
        (
            "save",
            json!({"files": [{"name": "/box/db/a"}, {"name": "/boxes/b"}]}),
            "Write R/db/a; Write /boxes/b",
        ),
        ("ls", json!({"line": "rm /box/db/a '/box' /boxes /my/box"}), "R $ rm R/db/a 'R' /boxes /my/box"),
        ("clock", json!({}), ""),
        ("ask", json!({"q": "Go"}), "coder <- Go"),
        (
            "save",
            json!({}),
            r#"Unknown("tools.map.save names the argument `files.name`, which a call lacks")"#,
        ),
    ];
    for (name, arguments, expected) in cases {
        assert_eq!(read_call(tools.clone(), name, arguments), expected, "{name}");
    }
}

#[test]
fn a_command_passes_only_by_its_frameworks_own_status_line() {
    let command = [Deed::Shell { command: "make".into(), cwd: Path::new("/").into() }];
    let cases = [
        ("ok\n[Command succeeded with exit code 0]", Some(true)),
        ("[Command succeeded with exit code 0]\n[Command failed with exit code 10]", Some(false)),
        ("Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 0\nOutput:\nok", Some(true)),
        ("Wall time: 1 seconds\nOutput:\nProcess exited with code 0", None),
        ("ok", None),
    ];
    for (output, expected) in cases {
        assert_eq!(succeeded(&command, output), expected, "{output}");
    }
}

#[test]
fn a_shell_whose_folder_is_uncertain_is_judged_in_both_or_watched() {
    let lines = read_call(json!({}), "shell", json!({"commands": ["cd db", "rm a"]}));
    assert_eq!(lines, "R $ cd db\nrm a; R $ rm a");
    assert!(read_call(json!({}), "bash", json!({"command": "rm a"})).contains(KEEPS_ITS_FOLDER));
}
