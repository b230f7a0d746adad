//! Runs commands with real bash, and compares what changed with what was predicted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rulekeep_core::glob::{self, Glob};
use rulekeep_core::intent::{Content, Intent, Step, Touch};

use crate::board::Board;

/// Each file's mode and bytes, and then what tells that it was touched at all.
type Files = BTreeMap<PathBuf, ((u32, Vec<u8>), (u64, i64, i64))>;

fn files_under(path: &Path) -> Files {
    let Ok(entry) = path.symlink_metadata() else { return Files::new() };
    if entry.is_dir() {
        let inner = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        return inner.filter(|path| !path.ends_with(".git")).flat_map(|path| files_under(&path)).collect();
    }
    let bytes = fs::read_link(path)
        .map_or_else(|_| fs::read(path).unwrap(), |to| to.into_os_string().into_encoded_bytes());
    Files::from([(
        path.to_owned(),
        ((entry.mode(), bytes), (entry.ino(), entry.mtime(), entry.mtime_nsec())),
    )])
}

/// Follows symlinks as far as the path exists.
fn resolved(path: &Path, follow: bool) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), _, name) if follow || name.is_none() => real,
        (_, Some(parent), Some(name)) => resolved(parent, true).join(name),
        (_, parent, _) => resolved(parent.unwrap(), true).parent().unwrap().to_owned(),
    }
}

/// The files that the steps change, each with its text in the end where the steps tell it.
fn predicted(steps: &[Step], before: &Files) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut changed = BTreeMap::<PathBuf, Option<Vec<u8>>>::new();
    for step in steps {
        let Intent::File(file) = &step.intent else { continue };
        let path = resolved(&file.path, matches!(file.touch, Touch::Write | Touch::Metadata));
        match (file.touch, &file.tree, &file.content) {
            (Touch::Read | Touch::MakeDir, ..) => {}
            (_, Some(tree), content) => {
                let from = if let Some(Content::CopyOf(source)) = content {
                    resolved(source, true)
                } else {
                    path.clone()
                };
                let left_out: Vec<_> = tree.exclude.iter().map(|text| Glob::new(text).unwrap()).collect();
                let known: Vec<_> = before.keys().chain(changed.keys()).cloned().collect();
                let inner = known.iter().filter_map(|name| name.strip_prefix(&from).ok());
                let inner = inner.filter(|name| !glob::any(&left_out, name.to_str().unwrap(), false));
                changed.extend(inner.map(|name| (path.join(name), None)));
            }
            (_, None, Some(Content::Whole(text))) => drop(changed.insert(path, Some(text.clone().into()))),
            (_, None, Some(Content::Append(text))) => {
                let on_disk = || Some(before.get(&path).map_or_else(Vec::new, |file| file.0.1.clone()));
                let old = changed.get(&path).cloned().unwrap_or_else(on_disk);
                changed.insert(path, old.map(|old| [&old, text.as_bytes()].concat()));
            }
            _ => drop(changed.insert(path, None)),
        }
    }
    changed
}

#[derive(Clone, Copy, PartialEq)]
enum Claim {
    /// The files are exactly those predicted, and no step is unknown.
    Complete,
    /// The files are exactly those predicted.
    Exact,
    /// Every change is predicted, or else a step is unknown.
    Sound,
}

struct Trial {
    board: Board,
    clean: Files,
}

impl Trial {
    fn new(setup: &str) -> Self {
        let board = Board::with(&format!(
            "{setup}\nfind . -exec touch -hd 2020-01-01 {{}} + && git status -s && cp -a . ../clean"
        ));
        Self { clean: files_under(&board.root), board }
    }

    /// What is wrong with the prediction, if anything.
    fn fault(&mut self, command: &str, claim: Claim) -> Option<String> {
        let root = &self.board.root;
        let steps = self.board.read(command);
        let mut predicted = predicted(&steps, &self.clean);
        predicted.retain(|path, _| path.starts_with(root) && !path.starts_with(root.join(".git")));
        self.board.bash(command);
        let (before, after) = (&self.clean, files_under(root));
        let all: BTreeSet<_> = before.keys().chain(after.keys()).chain(predicted.keys()).collect();
        let unknown = steps
            .iter()
            .find_map(|step| if let Intent::Unknown(why) = &step.intent { Some(why) } else { None });
        let mut faults: Vec<_> = unknown
            .filter(|_| claim == Claim::Complete)
            .map(|why| format!("unknown: {why}"))
            .into_iter()
            .collect();
        for path in all {
            let (old, new, name) =
                (before.get(path), after.get(path), path.strip_prefix(root).unwrap().display());
            match (predicted.get(path), new) {
                (None, _)
                    if old.map(|file| &file.0) != new.map(|file| &file.0)
                        && (claim != Claim::Sound || unknown.is_none()) =>
                {
                    faults.push(format!("missed {name}"));
                }
                // A file that came and went leaves no trace, unless its name is in no part of the command.
                (Some(_), _)
                    if old == new
                        && claim != Claim::Sound
                        && !(old.is_none() && name.to_string().contains("tmp")) =>
                {
                    faults.push(format!("invented {name}"));
                }
                (Some(Some(text)), Some(new)) if *text != new.0.1 && claim != Claim::Sound => {
                    faults.push(format!(
                        "{name} holds {:?}, not {:?}",
                        String::from_utf8_lossy(&new.0.1),
                        String::from_utf8_lossy(text)
                    ));
                }
                _ => {}
            }
        }
        if after != self.clean || command.contains("git") || command.contains("dir") || command.contains("..")
        {
            assert!(self.board.bash("cd .. && rm -rf repo out && cp -a clean repo"));
            self.clean = files_under(root);
        }
        (!faults.is_empty()).then(|| format!("{command}\n    {}", faults.join("\n    ")))
    }
}

/// A line that starts with `= ` claims a complete answer, `~ ` an exact one, `? ` a sound one. A line
/// that starts with `|` continues the one before.
fn check(setup: &str, listing: &str) {
    let mut trial = Trial::new(setup);
    let listing = listing.replace("\n| ", "\r").replace("\n|", "\r");
    let cases =
        listing.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(|line| {
            let claim = match &line[..2] {
                "= " => Claim::Complete,
                "~ " => Claim::Exact,
                "? " => Claim::Sound,
                _ => panic!("no claim: {line}"),
            };
            trial.fault(&line[2..].replace('\r', "\n"), claim)
        });
    let faults: Vec<_> = cases.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_language_is_read_as_bash_runs_it() {
    check("", include_str!("../commands/language.txt"));
}

#[test]
fn the_usual_programs_change_what_is_predicted() {
    check("", include_str!("../commands/programs.txt"));
}

#[test]
fn git_changes_what_is_predicted() {
    let dirty = "echo x >> app/api.py; echo new > docs/new.md; mkdir build; echo o > build/a.o; echo build/ > .gitignore
                 git add .gitignore; git commit -q --amend --no-edit; git config alias.drop 'rm -q'; git branch old HEAD~1";
    check(dirty, include_str!("../commands/git.txt"));
}

#[test]
#[ignore = "needs Python, Node, Perl, rsync, ripgrep and more: see e2e/shell/run"]
fn other_programs_change_what_is_predicted() {
    check("tar czf ../app.tgz app; zip -qr ../app.zip app", include_str!("../commands/installed.txt"));
}

/// Builds commands from parts that each succeed, so that the prediction must be exact.
struct Generator {
    random: fastrand::Rng,
    files: Vec<&'static str>,
    made: usize,
}

impl Generator {
    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        self.random.choice(choices).unwrap()
    }

    /// One of the ways to write the same path.
    fn spell(&mut self, path: &str) -> String {
        let (folder, name) = path.split_once('/').unwrap();
        let way = self.pick(&[
            "F/N",
            "./F//N",
            "\"F/N\"",
            "F/\"N\"",
            "F\\/N",
            "docs/../F/N",
            "\"$PWD\"/F/N",
            "$(echo F)/N",
            "`echo F/N`",
            "~/repo/F/N",
            "${UNSET_HERE:-F}/N",
            "$(dirname F/x)/$(basename y/N)",
            "\"$(printf %s/%s F N)\"",
        ]);
        let folder = if folder == "migrations" && self.random.bool() { "db" } else { folder };
        way.replace("F/", &format!("{folder}/"))
            .replace("F)", &format!("{folder})"))
            .replace("F}", &format!("{folder}}}"))
            .replace("F\\", &format!("{folder}\\"))
            .replace("F N", &format!("{folder} N"))
            .replace("/N", &format!("/{name}"))
            .replace("\"N", &format!("\"{name}"))
            .replace(" N", &format!(" {name}"))
    }

    fn action(&mut self) -> String {
        let file = self.files.swap_remove(self.random.usize(..self.files.len()));
        self.made += 1;
        let fresh = format!("{}/new{}.txt", self.pick(&["app", "docs", "migrations", "tests"]), self.made);
        let (folder, name) = file.split_once('/').unwrap();
        let action = self.pick(&[
            "echo text > NEW",
            "echo more >> OLD",
            "printf \"%s-\" a b >| OLD",
            ": > OLD",
            "rm OLD",
            "rm -f -- OLD",
            "mv OLD NEW",
            "cp OLD NEW",
            "cat OLD > NEW",
            "echo x | tee -a OLD NEW",
            "touch NEW",
            "chmod +x OLD",
            "sed -i s/./Z/ OLD",
            "sed -i.bak -e 1d OLD",
            "truncate -s 0 OLD",
            "dd if=OLD of=NEW",
            "ln -s nowhere NEW",
            "sort -o NEW OLD",
            "wc -l OLD",
            "grep -c . OLD",
            "sed -n 1p OLD",
            "echo rm OLD",
            "cat <<< \"rm me\" > NEW",
            "find FOLDER -name NAME -delete",
            "find FOLDER -name NAME -exec rm {} +",
            "ls OLD | xargs rm",
            "grep -l . OLD | xargs -I@ cp @ NEW",
            "(cd FOLDER && rm NAME)",
            "for f in OLD; do rm \"$f\"; done",
            "echo OLD | while read -r f; do rm \"$f\"; done",
            "f=OLD; rm \"${f%.*}\".\"${f##*.}\"",
        ]);
        let (old, new) = (self.spell(file), self.spell(&fresh));
        action.replace("FOLDER", folder).replace("NAME", name).replace("OLD", &old).replace("NEW", &new)
    }

    fn command(&mut self, depth: usize) -> String {
        if depth == 0 {
            return self.action();
        }
        let shape = self.pick(&[
            "<A>; <B>",
            "<A>\n<B>",
            "{ <A>; } && { <B>; }",
            "{ <A>; true; } || { <B>; }",
            "false && { <A>; }; <B>",
            "(<A>)",
            "! { <A>; }; <B>",
            "if [ -d app ]; then <A>; else <B>; fi",
            "if test -f app; then <A>; elif true; then <B>; fi",
            "out=$(<A> ); <B>",
            "case a.py in *.js) <A>;; *.py) <B>;; esac",
            "for i in 1; do <A>; break; <B>; done",
            "bash -c <Q>",
            "eval <Q>",
            "env X=1 nice bash -c <Q>",
            "echo <Q> | bash",
            "echo <Q> >/dev/null; <B>",
            "f<D>() { <A>; }; g<D>() { <B>; }; f<D>",
            "(exit 0; <A>); <B>",
            "n=0; while ((n++ < 1)); do <A>; break; done",
            "{ <A>; } & wait",
        ]);
        let (a, b) = (self.command(depth - 1), self.command(depth - 1));
        let shape =
            shape.replace("<D>", &depth.to_string()).replace("$(<A>", "$( <A>").replace("(<A>", "( <A>");
        shape.replace("<Q>", &rulekeep_core::command::quote(&a)).replace("<A>", &a).replace("<B>", &b)
    }
}

/// `SHELL_ROUNDS` asks for a longer run.
#[test]
fn generated_commands_change_what_is_predicted() {
    const FILES: [&str; 8] = [
        "app/api.py",
        "app/serializers.py",
        "tests/test_api.py",
        "docs/migrations.md",
        "migrations/0001_init.py",
        "migrations/0002_tags.py",
        "migrations_old/notes.txt",
        "scripts/generate.py",
    ];
    let rounds = std::env::var("SHELL_ROUNDS").map_or(120, |rounds| rounds.parse().unwrap());
    let mut trial = Trial::new("");
    let faults: Vec<_> = (0..rounds)
        .filter_map(|seed| {
            let mut generator =
                Generator { random: fastrand::Rng::with_seed(seed), files: FILES.to_vec(), made: 0 };
            let command = generator.command(seed as usize % 4);
            trial.fault(&command, if command.contains("UNSET_HERE") { Claim::Exact } else { Claim::Complete })
        })
        .collect();
    assert!(faults.is_empty(), "{} of {rounds}:\n{}", faults.len(), faults.join("\n"));
}
