//! What the run's history says of a call's files: which are the agent's own, ignored, or only being put back.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use rulekeep_core::effect::{Effect, EffectKind, FileEffect, Op};
use rulekeep_core::glob::{is_outside, is_within};
use rulekeep_core::intent::{Content, Intent, Step};
use rulekeep_store::resolve::text_after;
use rulekeep_store::watch::{Activity, Change, Changes, Ignores};

use crate::request::TERMINAL_RUN;
use crate::setting::Setting;

/// More paths than this are not listed to git one by one.
const FEW: usize = 64;

impl Setting {
    /// `sources` gives, for each effect, its index in `steps`.
    pub fn apply_hindsight(&self, effects: &mut [Effect], sources: &[usize], steps: &[Step]) {
        let paths: Vec<_> = files(effects).filter(|path| !is_outside(path)).map(String::from).collect();
        if paths.is_empty() {
            return;
        }
        let roots: Vec<_> = paths.iter().map(|path| path.trim_end_matches('/')).collect();
        let ignores = Ignores::of_baseline(&self.repo, if roots.len() > FEW { &[""] } else { &roots });
        let changes = Changes::load(&self.repo, &self.run_id);
        // Calls that the gate saw through are booked only at the next look.
        let windows = Activity::of(&self.repo).windows().into_iter();
        let unbooked = windows.filter(|window| window.run == self.run_id && (window.ended || !window.asked));
        let mut made: BTreeSet<_> = unbooked.flat_map(|window| window.creates).collect();
        made.retain(|path| !changes.files.contains_key(path));
        made.extend(
            changes.files.iter().filter(|(_, change)| change.before.is_none()).map(|(path, _)| path.clone()),
        );

        let at_baseline = LazyCell::new(|| self.at_baseline(&roots));

        for (effect, source) in effects.iter_mut().zip(sources) {
            let EffectKind::File(file) = &mut effect.kind else { continue };
            ignores.mark(file);
            let content = match steps.get(*source).map(|step| &step.intent) {
                Some(Intent::File(intent)) => intent.content.as_ref(),
                _ => None,
            };
            match (file.op, changes.files.get(&file.path), content) {
                (Op::Read, ..) => {}
                (Op::Delete, ..) if made.contains(&file.path) => file.undo = true,
                (_, Some(change), Some(content)) if self.puts_back(&file.path, change, content) => {
                    file.undo = true
                }
                (Op::Modify, ..) if made.contains(&file.path) => file.op = Op::Create,
                (Op::Modify, ..)
                    if is_ordinary(file)
                        && !self.predates_task(&file.path)
                        && at_baseline.as_ref().is_some_and(|there| !there.contains(&file.path)) =>
                {
                    file.op = Op::Create;
                }
                (_, None, Some(content)) => file.undo = self.takes_back_a_slip(&file.path, content),
                _ => {}
            }
        }
    }

    /// Whether the file has not been touched since before the task began, which spares asking git.
    fn predates_task(&self, path: &str) -> bool {
        let entry = std::fs::symlink_metadata(self.repo.root().join(path)).ok();
        self.task.as_ref().zip(entry).is_some_and(|(task, entry)| {
            u64::try_from(entry.ctime()).is_ok_and(|seconds| (seconds + 1) * 1000 < task.started)
        })
    }

    /// Which of these files the baseline has, where that is older than the run: a task's, or with no run `HEAD`.
    fn at_baseline(&self, paths: &[&str]) -> Option<BTreeSet<String>> {
        let of_task = self.task.as_ref().and_then(|task| task.baseline.as_deref());
        let baseline = of_task.or((self.run_id == TERMINAL_RUN).then_some("HEAD"))?;
        let git = self.repo.git().filter(|_| paths.len() <= FEW)?;
        let list = |tree| git.records(&[&["ls-tree", "-rz", "--name-only", tree], paths].concat()).ok();
        // What has been committed since may be a teammate's.
        let mut there = BTreeSet::from_iter(list(baseline)?);
        there.extend(list("HEAD").into_iter().flatten());
        Some(there)
    }

    fn puts_back(&self, path: &str, change: &Change, content: &Content) -> bool {
        let target = change.doubt.as_ref().map_or(&change.before, |doubt| &doubt.target);
        let wanted = target.as_ref().and_then(|version| version.bytes(&self.repo, path));
        wanted.is_some() && wanted == self.bytes_after(path, content)
    }

    fn takes_back_a_slip(&self, path: &str, content: &Content) -> bool {
        let paid = self.account().and_then(|account| account.spent.get(path).or(account.changed.get(path)));
        let before = paid.and_then(|original| original.digest.as_ref());
        before.is_some() && before == self.bytes_after(path, content).map(rulekeep_store::digest).as_ref()
    }

    fn bytes_after(&self, path: &str, content: &Content) -> Option<Vec<u8>> {
        match content {
            Content::Committed => {
                self.repo.git()?.run(&["cat-file", "--filters", &format!("HEAD:{path}")]).ok()
            }
            _ => {
                let now = crate::budget::contents(&self.repo, path).unwrap_or_default();
                text_after(&String::from_utf8_lossy(&now), content).map(String::into_bytes)
            }
        }
    }
}

/// Whether git would know of the file, had it been there.
fn is_ordinary(file: &FileEffect) -> bool {
    !file.ignored && !is_outside(&file.path) && !file.path.ends_with('/') && !is_within(&file.path, ".git")
}

fn files(effects: &[Effect]) -> impl Iterator<Item = &str> {
    effects.iter().filter_map(|effect| match &effect.kind {
        EffectKind::File(file) => Some(file.path.as_str()),
        _ => None,
    })
}
