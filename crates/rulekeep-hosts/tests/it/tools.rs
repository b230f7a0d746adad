use std::path::Path;

use rulekeep_core::intent::{Content, Intent};
use rulekeep_gate::event::Deed;
use rulekeep_hosts::tools::deeds;
use serde_json::{Value, json};

/// A call's deeds in a few words, with paths relative to this crate.
fn gist(tool: &str, input: Value) -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let short = |path: &Path| path.strip_prefix(root).unwrap_or(path).display().to_string();
    let describe = |deed| match deed {
        Deed::Shell { command, cwd } => format!("sh {command} @{}", short(&cwd)),
        Deed::Direct(Intent::File(file)) => {
            let tree = file
                .tree
                .map(|tree| format!("/** {:?} {:?}", tree.include, tree.exclude))
                .unwrap_or_default();
            let content = match file.content {
                Some(Content::Whole(text)) => format!(" ={text}"),
                Some(Content::Append(text)) => format!(" +{text}"),
                Some(Content::Replace { old, new, all }) => {
                    format!(" {old}>{new}{}", if all { "*" } else { "" })
                }
                _ => String::new(),
            };
            format!("{:?} {}{tree}{content}", file.touch, short(&file.path))
        }
        Deed::Direct(Intent::Network(host)) => format!("net {}", host.as_deref().unwrap_or("?")),
        Deed::Direct(Intent::Unknown(_)) => "?".into(),
        other => format!("{other:?}"),
    };
    deeds(tool, &input, root).into_iter().map(describe).collect::<Vec<_>>().join("; ")
}

#[test]
fn the_hosts_own_tools() {
    #[rustfmt::skip]
    let cases = [
        ("Monitor", json!({"command": "ls"}), "sh ls @"),
        ("run_shell_command", json!({"command": "ls", "dir_path": "src"}), "sh ls @src"),
        ("bash", json!({"command": "ls", "workdir": "/srv"}), "sh ls @/srv"),
        ("shell", json!({"command": ["bash", "-c", "rm a"]}), "sh bash -c 'rm a' @"),
        ("write_file", json!({"file_path": "a", "content": ""}), "Write a ="),
        ("replace", json!({"file_path": "a", "old_string": "x", "new_string": "y", "allow_multiple": true}), "Write a x>y*"),
        ("edit", json!({"filePath": "a", "oldString": "", "newString": "y"}), "Write a =y"),
        ("MultiEdit", json!({"file_path": "a", "edits": [{"old_string": "1", "new_string": "2"}, {}]}), "Write a 1>2; Write a"),
        ("NotebookEdit", json!({"notebook_path": "n.ipynb"}), "Write n.ipynb"),
        ("apply_patch", json!({"patchText": "*** Begin Patch\n*** Delete File: a\n*** End Patch"}), "Remove a"),
        ("Grep", json!({"pattern": "x", "path": "src", "glob": "*.{a,b} *.c,!*.d"}), r#"Read src/** ["*.{a,b}", "*.c"] ["*.d"]"#),
        ("grep", json!({"pattern": "x", "path": "Cargo.toml"}), "Read Cargo.toml"),
        ("read_many_files", json!({"include": ["src/*.rs", "Cargo.toml"]}), r#"Read /** ["/src/*.rs"] []; Read Cargo.toml"#),
        ("Glob", json!({"pattern": "private/*"}), ""),
        ("WebFetch", json!({"url": "https://pypi.org@Evil.example:8/x"}), "net evil.example"),
        ("web_fetch", json!({"prompt": "compare (https://a.example), http://b.example."}), "net a.example; net b.example"),
        ("WebSearch", json!({"query": "x"}), "net ?"),
        ("Write", json!({"renamed": "a"}), "?"),
        ("SomethingNew", json!(null), "?"),
    ];
    for (tool, input, expected) in cases {
        assert_eq!(gist(tool, input), expected, "{tool}");
    }
}

#[test]
fn mcp_tools_are_read_by_name_and_still_checked_afterwards() {
    #[rustfmt::skip]
    let cases = [
        ("mcp__fs__write_file", json!({"path": "a", "content": "x"}), "Write a =x; ?"),
        ("mcp_dc_write_file", json!({"path": "a", "content": "x", "mode": "append"}), "Write a +x; ?"),
        ("mcp__fs__edit_file", json!({"path": "a", "edits": [], "dryRun": true}), "Read a; ?"),
        ("mcp__fs__move_file", json!({"source": "Cargo.toml", "destination": "b"}), "Replace b; Remove Cargo.toml; ?"),
        ("mcp__fs__create_directory", json!({"path": "d"}), "MakeDir d; ?"),
        ("fs_read_multiple_files", json!({"paths": ["a", "b"]}), "Read a; Read b; ?"),
        ("mcp__serena__delete_lines", json!({"relative_path": "a"}), "Write a; ?"),
        ("mcp__ide__deleteFile", json!({"filePath": "src"}), "Remove src/** [] []; ?"),
        ("mcp__dc__start_process", json!({"command": "rm a"}), "sh rm a @; ?"),
        ("mcp__browser__navigate", json!({"url": "https://a.example"}), "net a.example; ?"),
        ("mcp__fs__list_directory", json!({"path": "private"}), "?"),
        ("mcp__github__create_or_update_file", json!({"owner": "o", "repo": "r", "path": "db/a"}), "?"),
        ("mcp__mail__move_message", json!({"from": "inbox", "to": "db"}), "?"),
        ("mcp__rulekeep__status", json!({}), ""),
    ];
    for (tool, input, expected) in cases {
        assert_eq!(gist(tool, input), expected, "{tool}");
    }
}
