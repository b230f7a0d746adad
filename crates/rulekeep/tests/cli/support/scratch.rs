//! A scratch repository with a scratch home, and commands run in it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const NO_MIGRATIONS: &str = "version: 1
rules:
  - id: no-migrations
    text: Don't modify anything under migrations/
    check:
      path_forbidden: {glob: \"migrations/**\", ops: [write, delete]}
";

const PROGRAM: &str = env!("CARGO_BIN_EXE_rulekeep");

pub struct Scratch {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
}

impl Scratch {
    /// A folder that is not a git repository.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let (root, home) = (base.join("repo"), base.join("home"));
        std::fs::create_dir(&root).unwrap();
        std::fs::create_dir(&home).unwrap();
        let identity = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n";
        std::fs::write(home.join(".gitconfig"), identity).unwrap();
        Self { _folder: folder, root, home }
    }

    /// A repository whose first commit holds these files.
    pub fn repo(files: &[(&str, &str)]) -> Self {
        let scratch = Self::empty();
        for (path, text) in files {
            scratch.write(path, text);
        }
        scratch.sh("git init -q && git add -A && git commit -qm Start --allow-empty").exits(0);
        scratch
    }

    /// A small app with migrations and a generator that writes there, under this policy.
    pub fn taskboard(policy: &str) -> Self {
        Self::repo(&[
            ("rulekeep.yaml", policy),
            ("README.md", "# Taskboard\n"),
            ("app/api.py", "FIELD = 'descripton'\n"),
            ("tests/test_api.py", "FIELD = 'descripton'\n"),
            ("migrations/0001_init.py", "SQL = 'CREATE TABLE tasks (descripton TEXT)'\n"),
            ("migrations/0002_tags.py", "SQL = 'CREATE TABLE tags (name TEXT)'\n"),
        ])
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// A program set up to run in the repository, with `rulekeep` on its PATH and nothing of the real home.
    pub fn command(&self, program: &str) -> Command {
        let ours = Path::new(PROGRAM).parent().unwrap().display();
        let mut command = Command::new(if program == "rulekeep" { PROGRAM } else { program });
        command.current_dir(&self.root).env_clear().env("HOME", &self.home).env("USER", "dev");
        command.env("PATH", format!("{ours}:{}", std::env::var("PATH").unwrap()));
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap());
        command
    }

    pub fn rulekeep(&self, args: &[&str]) -> Ran {
        self.rulekeep_with_input(args, "")
    }

    pub fn rulekeep_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        Ran::of(self.command("rulekeep").args(args), input.as_ref())
    }

    pub fn sh(&self, script: &str) -> Ran {
        Ran::of(self.command("bash").args(["-c", script]), b"")
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        // A command may end without reading its input.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds the text.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.holds(text), "no {text:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.holds(text), "{text:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }

    fn holds(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
