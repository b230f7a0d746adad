//! A scratch repository, and what real bash does in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rulekeep_core::intent::Step;
use rulekeep_shell::Disk;

pub struct Board {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
}

impl Board {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("repo");
        std::fs::create_dir(&root).unwrap();
        let board = Self { _folder: folder, root };
        assert!(board.bash(include_str!("../board.sh")));
        board
    }

    pub fn with(setup: &str) -> Self {
        let board = Self::new();
        assert!(board.bash(setup), "{setup}");
        board
    }

    pub fn home(&self) -> &Path {
        self.root.parent().unwrap()
    }

    pub fn bash(&self, command: &str) -> bool {
        let mut bash = Command::new("bash");
        bash.args(["-c", command]).current_dir(&self.root).env_clear().env("HOME", self.home());
        bash.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        bash.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()
    }

    pub fn read(&self, command: &str) -> Vec<Step> {
        rulekeep_shell::read(command, &self.root, &Disk::new(Some(self.home().into()))).unwrap()
    }
}
