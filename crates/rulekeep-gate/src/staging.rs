//! `git add -A` names no file, so a ban on `git add .env` is put to each file that it would take in.

use std::path::{Path, PathBuf};

use rulekeep_core::check::Check;
use rulekeep_core::command::options::Options;
use rulekeep_core::command::{Pattern, git_args};
use rulekeep_core::effect::{Command, Effect, EffectKind, Op};

use crate::calls::{Prepared, commands};
use crate::event::Deed;
use crate::setting::Setting;

/// A refusal names no more files than this.
const MOST_NAMED: usize = 8;

/// The files that a command stages without naming them.
struct Sweep {
    /// Absolute folders.
    folders: Vec<PathBuf>,
    takes_new: bool,
    takes_ignored: bool,
}

impl Setting {
    /// Adds a `git add FILE` after the call's effects for each file that it sweeps up and a rule names.
    pub fn add_staged_files(&self, prepared: &Prepared, effects: &mut Vec<Effect>) {
        let cwd = prepared.call.deeds.iter().find_map(|deed| match deed {
            Deed::Shell { cwd, .. } => Some(Path::new(cwd)),
            _ => None,
        });
        let stages =
            commands(effects).any(|command| git_args(command, &["add", "stage", "commit"]).is_some());
        let Some(cwd) = cwd.filter(|_| stages) else { return };
        let patterns = self.bans_on_staging();
        if patterns.is_empty() {
            return;
        }
        let (mut folder, mut staged) = (cwd.to_owned(), Vec::new());
        for (index, effect) in effects.iter().enumerate() {
            let EffectKind::Run(command) = &effect.kind else { continue };
            if matches!(command.program.as_str(), "cd" | "pushd") {
                folder.push(command.args.last().map_or("~", String::as_str));
            }
            let Some(sweep) = Sweep::of(command, &folder, self.repo.root()) else { continue };
            let named = self.swept_up(&sweep, &effects[..index]).into_iter().map(adding);
            let banned = named.filter(|add| patterns.iter().any(|pattern| pattern.matches(add)));
            staged.extend(banned.take(MOST_NAMED).map(|add| Effect {
                kind: EffectKind::Run(add),
                origin: effect.origin,
                requires: effect.requires.clone(),
                parent: Some(index),
            }));
        }
        effects.append(&mut staged);
    }

    /// The patterns that are about adding some files, not about `git add` as such.
    fn bans_on_staging(&self) -> Vec<&Pattern> {
        let patterns = self.policy().all_rules().flat_map(|rule| match &rule.check {
            Some(Check::CommandForbidden(check)) => check.commands.as_slice(),
            Some(Check::ApprovalBefore(check)) => check.commands.as_slice(),
            _ => &[],
        });
        let names_files = |pattern: &&Pattern| {
            pattern
                .as_str()
                .strip_prefix("git add ")
                .is_some_and(|rest| !rest.starts_with('-') && !matches!(rest, "." | "*"))
        };
        patterns.filter(names_files).collect()
    }

    fn swept_up(&self, sweep: &Sweep, earlier: &[Effect]) -> Vec<String> {
        let root = self.repo.root();
        let mut args = vec!["ls-files", "-z", "--modified"];
        args.extend(sweep.takes_new.then_some("--others"));
        args.extend((!sweep.takes_ignored).then_some("--exclude-standard"));
        args.push("--");
        args.extend(sweep.folders.iter().filter_map(|folder| folder.to_str()));
        let mut files = self.repo.git().and_then(|git| git.records(&args).ok()).unwrap_or_default();
        // Staging a deletion takes the file out of git, which is what the rule wants.
        files.retain(|file| root.join(file).symlink_metadata().is_ok());
        for effect in earlier {
            let EffectKind::File(file) = &effect.kind else { continue };
            files.retain(|other| file.op != Op::Delete || *other != file.path);
            let is_taken = matches!(file.op, Op::Create | Op::Modify)
                && sweep.takes_new
                && (sweep.takes_ignored || !file.ignored)
                && sweep.folders.iter().any(|folder| root.join(&file.path).starts_with(folder));
            files.extend((is_taken && !files.contains(&file.path)).then(|| file.path.clone()));
        }
        files
    }
}

impl Sweep {
    /// `None` unless the command stages whole folders of the repository at `root`.
    fn of(command: &Command, folder: &Path, root: &Path) -> Option<Self> {
        let (args, is_commit) = match git_args(command, &["add", "stage"]) {
            Some(args) => (args, false),
            None => (git_args(command, &["commit"])?, true),
        };
        let own = Options::parse("+ C= c=", &command.args);
        let moves = own.flags.iter().filter(|flag| flag.name == "C").filter_map(|flag| flag.value);
        let folder = moves.fold(folder.to_owned(), |folder, next| folder.join(next)).canonicalize().ok()?;
        let options = Options::parse("A|a|all u|update f|force n|dry-run p|patch m|message= F|file=", args);
        let has = |name| options.flags.iter().any(|flag| flag.name == name);
        let specs: Vec<_> = options.operands.iter().map(|&at| args[at].as_str()).collect();
        let is_all = specs.is_empty() && (has("all") || (has("update") && !is_commit));
        let resolved = |spec: &str| {
            if spec == ":/" { Some(root.to_owned()) } else { folder.join(spec).canonicalize().ok() }
        };
        let mut folders: Vec<_> = specs.into_iter().filter(|_| !is_commit).filter_map(resolved).collect();
        folders.extend(is_all.then(|| root.to_owned()));
        folders.retain(|named| named.is_dir() && named.starts_with(root));
        // A folder with a `.git` of its own is another repository.
        let is_ours = folder.ancestors().find(|above| above.join(".git").exists()) == Some(root);
        let is_rehearsal = !is_commit && (has("dry-run") || has("patch"));
        (is_ours && !is_rehearsal && !folders.is_empty()).then(|| Self {
            folders,
            takes_new: !is_commit && !has("update"),
            takes_ignored: !is_commit && has("force"),
        })
    }
}

fn adding(file: String) -> Command {
    Command { program: "git".into(), args: vec!["add".into(), file], ..Command::default() }
}
