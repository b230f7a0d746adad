//! A small fixed world for the shell reader, and what must hold of any answer.

use std::path::{Path, PathBuf};

use rulekeep_core::intent::Intent;
use rulekeep_shell::{Entry, Kind, World};

const ENTRIES: [(&str, Kind, &str); 10] = [
    ("/r", Kind::Folder, ""),
    ("/r/.git", Kind::Folder, ""),
    ("/r/app", Kind::Folder, ""),
    ("/r/migrations", Kind::Folder, ""),
    ("/r/db", Kind::Link, "migrations"),
    ("/r/README.md", Kind::File, "# Taskboard é\ndescripton\n"),
    ("/r/app/api.py", Kind::File, "FIELD = 1"),
    ("/r/migrations/0001_init.py", Kind::File, "SQL = ''\n"),
    ("/r/go.sh", Kind::File, "#!/bin/sh\nrm \"$@\"\n"),
    ("/r/package.json", Kind::File, r#"{"scripts": {"test": "npm test"}}"#),
];

struct Board;

fn find(path: &Path) -> Option<(Kind, &'static str)> {
    ENTRIES.iter().find(|entry| path == Path::new(entry.0)).map(|entry| (entry.1, entry.2))
}

impl World for Board {
    fn home(&self) -> Option<&Path> {
        Some(Path::new("/"))
    }

    fn has_variable(&self, name: &str) -> bool {
        name == "PATH"
    }

    fn entry(&self, path: &Path, follow: bool) -> Option<Entry> {
        let (kind, text) = find(path)?;
        let kind = if follow && kind == Kind::Link { Kind::Folder } else { kind };
        Some(Entry { kind, size: Some(text.len() as u64), mode: Some(0o755), modified: None, age: None })
    }

    fn list(&self, folder: &Path) -> Vec<(String, Kind)> {
        let inside = ENTRIES.iter().filter(|entry| Path::new(entry.0).parent() == Some(folder));
        inside.map(|entry| (entry.0.rsplit('/').next().unwrap().to_owned(), entry.1)).collect()
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        find(path).filter(|(kind, _)| *kind == Kind::Link).map(|(_, target)| target.into())
    }

    fn read(&self, path: &Path, _: usize) -> Option<Vec<u8>> {
        find(path).filter(|(kind, _)| *kind == Kind::File).map(|(_, text)| text.into())
    }

    fn git(&self, _: &Path, _: &[&str]) -> Option<String> {
        Some("M\0app/api.py\0".to_owned())
    }
}

pub fn read(command: &str) {
    let Ok(steps) = rulekeep_shell::read(command, Path::new("/r"), &Board) else { return };
    for (index, step) in steps.iter().enumerate() {
        for earlier in step.requires.iter().chain(&step.parent) {
            assert!(*earlier < index && matches!(steps[*earlier].intent, Intent::Run(_)), "{step:?}");
        }
        match &step.intent {
            Intent::File(file) => assert!(file.path.is_absolute(), "{step:?}"),
            Intent::Run(command) if index < 100 => drop(rulekeep_core::command::moment(command)),
            _ => {}
        }
    }
}
