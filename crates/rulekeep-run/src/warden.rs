//! Puts each system call to the repository's judge.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rulekeep_confine::{Network, Request, Ruling};
use rulekeep_core::check::Check;
use rulekeep_core::effect::{Effect, EffectKind, FileEffect, Op, Origin};
use rulekeep_core::intent::{FileIntent, Intent, Step, Touch, Tree};
use rulekeep_core::judge::ids;
use rulekeep_core::verdict::{Finding, Verdict};
use rulekeep_core::{confine, glob, guard};
use rulekeep_gate::kernel::{Kernel, files};
use rulekeep_store::Result;

use crate::temporary::looks_temporary;
use crate::walls::{Walls, Zone};

/// How many files of a folder are tried, to learn whether a temporary one there could have a use.
const MOST_SIBLINGS: usize = 200;

/// The names of each file, by device and inode.
type HardLinks = HashMap<(u64, u64), Vec<PathBuf>>;

pub struct Warden {
    pub kernel: Kernel,
    walls: Walls,
    /// Under which policy they were listed, and the files in its reach that have several names.
    hard_links: Option<(String, HardLinks)>,
    /// The first error that made it refuse a call unjudged.
    pub failure: Option<String>,
    /// Under which policy they were last looked for, and the limits that any policy so far has asked for.
    pub asked: (String, Limits),
}

/// The limits that can only be set up before the command starts.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub reads: bool,
    pub network: bool,
}

impl Warden {
    pub fn new(kernel: Kernel, walls: Walls) -> Self {
        Self { kernel, walls, hard_links: None, failure: None, asked: Default::default() }
    }

    pub fn files(&mut self, request: &Request) -> Ruling {
        self.judge_files(request).unwrap_or_else(|error| {
            self.fail(&error);
            Ruling::Refuse
        })
    }

    pub fn connection(&mut self, host: &str) -> Result<(), String> {
        let mut effects = vec![Effect::new(EffectKind::Network { host: Some(host.into()) }, Origin::Kernel)];
        let decided = self.kernel.refresh().and_then(|()| {
            let first = self.kernel.first_verdict(&mut effects);
            if self.kernel.is_settled(&effects, &first) {
                Ok(Ok(()))
            } else {
                self.kernel.decide(&effects, "a connection")
            }
        });
        decided.unwrap_or_else(|error| Err(self.fail(&error)))
    }

    pub fn time_left(&mut self) -> Option<Duration> {
        self.refresh();
        self.kernel.time_left()
    }

    /// Takes up a changed policy, and notes what it asks for.
    pub fn refresh(&mut self) {
        if let Err(error) = self.kernel.refresh() {
            self.fail(&error);
        }
        let (hash, limits) = &mut self.asked;
        if hash != self.kernel.policy_hash() {
            let policy = self.kernel.policy();
            self.kernel.policy_hash().clone_into(hash);
            limits.reads |= !policy.watch().reads.is_empty();
            limits.network |= crate::plan::network(Some(policy), &[], false) != Network::Open;
        }
    }

    pub fn fail(&mut self, error: &rulekeep_store::Error) -> String {
        self.failure.get_or_insert_with(|| error.to_string()).clone()
    }

    fn judge_files(&mut self, request: &Request) -> Result<Ruling> {
        self.kernel.refresh()?;
        let mut effects = Vec::new();
        for intent in request.intents {
            let reads = intent.touch == Touch::Read;
            let zone = self.walls.zone(self.kernel.repo(), intent, request.pid);
            if !reads && matches!(zone, Zone::Worktree(_) | Zone::Git) {
                self.kernel.begin()?;
            }
            match zone {
                Zone::Closed if is_not_worth_a_word(intent, request.pid) => return Ok(Ruling::Refuse),
                Zone::Closed => effects.push(self.closed(intent)),
                Zone::Git => {}
                Zone::Worktree(inside)
                    if intent.tree.is_none() && !self.kernel.may_care(&inside.to_string_lossy(), reads) => {}
                Zone::Granted if reads && !self.kernel.may_care_outside(&intent.path) => {}
                Zone::Worktree(_) | Zone::Granted => {
                    effects.extend(self.kernel.effects(&[step(intent.clone())]))
                }
            }
        }
        effects.extend(self.through_other_names(request));
        if effects.is_empty() {
            return Ok(Ruling::Allow);
        }

        let first = self.kernel.first_verdict(&mut effects);
        if !self.kernel.is_settled(&effects, &first) {
            if self.is_gits_business(request, &effects) {
                self.kernel.note_git(&effects);
                return Ok(Ruling::Allow);
            }
            if self.is_on_the_way(request, &first)? && self.kernel.consider(&effects)?.level.stops() {
                return Ok(Ruling::Temporary);
            }
            if self.kernel.decide(&effects, &program(request.pid))?.is_err() {
                return Ok(Ruling::Refuse);
            }
        }
        self.kernel.note(&effects);
        Ok(Ruling::Allow)
    }

    fn closed(&self, intent: &FileIntent) -> Effect {
        let op = match intent.touch {
            Touch::Remove => Op::Delete,
            _ if intent.path.symlink_metadata().is_ok() => Op::Modify,
            _ => Op::Create,
        };
        let file = FileEffect { closed: true, ..FileEffect::new(op, self.kernel.name(&intent.path)) };
        Effect::new(EffectKind::File(file), Origin::Kernel)
    }

    /// The same effects on the file's other names, where a rule could care about those.
    fn through_other_names(&mut self, request: &Request) -> Vec<Effect> {
        let Some(inode) = request.shared_inode else { return Vec::new() };
        if self.hard_links.as_ref().is_none_or(|(hash, _)| hash != self.kernel.policy_hash()) {
            self.hard_links = Some((self.kernel.policy_hash().into(), self.list_hard_links()));
        }
        let others = self.hard_links.iter().filter_map(|(_, links)| links.get(&inode)).flatten();
        let others =
            others.filter(|path| path.symlink_metadata().is_ok_and(|file| (file.dev(), file.ino()) == inode));
        let intents = request.intents.iter().filter(|intent| intent.touch != Touch::Replace);
        let same = |path: &'_ PathBuf| {
            let intents = intents.clone().filter(|intent| intent.path != *path);
            intents.map(|intent| step(FileIntent::new(intent.touch, path))).collect::<Vec<_>>()
        };
        self.kernel.effects(&others.flat_map(same).collect::<Vec<_>>())
    }

    fn list_hard_links(&self) -> HardLinks {
        let root = self.kernel.repo().root();
        let all = |touch| step(FileIntent { tree: Some(Tree::default()), ..FileIntent::new(touch, root) });
        let mut links = HardLinks::new();
        for file in files(&self.kernel.effects(&[all(Touch::Metadata), all(Touch::Read)])) {
            let path = root.join(&file.path);
            if let Some(found) =
                path.symlink_metadata().ok().filter(|found| found.is_file() && found.nlink() > 1)
            {
                links.entry((found.dev(), found.ino())).or_default().push(path);
            }
        }
        links
    }

    /// Git reads tracked files to compare them, and writes what a teammate has committed.
    fn is_gits_business(&self, request: &Request, effects: &[Effect]) -> bool {
        let is_state = |file: &FileEffect| glob::is_within(&file.path, ".rulekeep/state");
        if files(effects).any(|file| file.closed || glob::is_outside(&file.path) || is_state(file))
            || !self.walls.git().is(request.pid)
        {
            return false;
        }
        let is_tracked = |file: &FileEffect| {
            let listed =
                self.kernel.repo().git().and_then(|git| git.line(&["ls-files", "--", &file.path]).ok());
            listed.is_some_and(|listed| !listed.is_empty())
        };
        files(effects).filter(|file| !file.is_change()).all(is_tracked)
            && (!files(effects).any(FileEffect::is_change) || self.walls.git().brings_in_commits(request.pid))
    }

    /// Whether the call makes a temporary file in a folder where some real one may be written.
    fn is_on_the_way(&mut self, request: &Request, first: &Verdict) -> Result<bool> {
        let Some(FileIntent { touch: Touch::Write | Touch::Replace, path, tree: None, .. }) =
            request.intents.last()
        else {
            return Ok(false);
        };
        let stopping = || first.findings.iter().filter(|finding| finding.level.stops());
        let name = self.kernel.name(path);
        let is_wall = |finding: &Finding| [guard::RULE, confine::RULE].contains(&finding.rule.as_str());
        if !path.file_name().is_some_and(|name| looks_temporary(&name.to_string_lossy()))
            || path.symlink_metadata().is_ok()
            || stopping().any(|finding| is_wall(finding) || finding.path.as_ref() != Some(&name))
        {
            return Ok(false);
        }
        // A list of what is allowed says nothing against the folder.
        let is_allow_list = |finding: &Finding| {
            let check = self.kernel.policy().rule(&finding.rule).and_then(|rule| rule.check.as_ref());
            finding.rule == ids::SCOPE || matches!(check, Some(Check::PathsOnly(_)))
        };
        if stopping().all(is_allow_list) {
            return Ok(true);
        }
        let siblings = fs::read_dir(path.parent().unwrap_or(path)).into_iter().flatten().flatten();
        let siblings =
            siblings.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).take(MOST_SIBLINGS);
        let steps: Vec<_> = siblings.map(|entry| step(FileIntent::new(Touch::Write, entry.path()))).collect();
        let effects = self.kernel.effects(&steps);
        let verdict = self.kernel.consider(&effects)?;
        let is_stopped =
            |index| verdict.findings.iter().any(|finding| finding.effect == index && finding.level.stops());
        Ok(!(0..effects.len()).all(is_stopped))
    }
}

/// Python's caches beside a system library, say, or rulekeep finding its state read-only.
fn is_not_worth_a_word(intent: &FileIntent, pid: u32) -> bool {
    let is_rulekeep = || fs::read_link(format!("/proc/{pid}/exe")).ok() == std::env::current_exe().ok();
    intent.path.iter().any(|name| name == "__pycache__") || is_rulekeep()
}

fn program(pid: u32) -> String {
    let name = fs::read_link(Path::new("/proc").join(pid.to_string()).join("exe")).unwrap_or_default();
    name.file_name().map_or_else(|| "a program".into(), |name| name.to_string_lossy().into_owned())
}

fn step(intent: FileIntent) -> Step {
    Step::new(Intent::File(intent), Origin::Kernel)
}
