//! Comparing the snapshot with the disk, and booking each difference.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use rulekeep_core::glob::{Glob, is_by_product};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::history::{GitState, History};
use super::snapshot::{Header, Snapshot};
use super::versions::{self, Version, Versions};
use super::{Activity, Changes, Doubt, Ignores, Reach, Shift, Stage, Window};
use crate::{Repo, Result};

/// Why a change no longer counts against the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Settled {
    /// The file is as it was.
    Undone,
    /// Somebody else has worked on the file since.
    Unattributed,
}

/// One run's view of a worktree's snapshot. Hold the [lock](Repo::lock) for as long as it lives.
#[derive(Debug)]
pub struct Watcher {
    pub(super) repo: Repo,
    pub(super) run: String,
    secret: Vec<Glob>,
    snapshot: Snapshot,
    /// The run's changes; [`Self::save`] stores edits to them.
    pub changes: Changes,
    saved: Changes,
    /// Raised doubts that looks have ended.
    pub settled: Vec<(Settled, String)>,
    /// Whether a look has found any file changed.
    pub saw_change: bool,
}

/// What differs since the last look.
#[derive(Default)]
struct Differences {
    /// In the worktree.
    shifts: Vec<Shift>,
    /// In the index or a commit alone. Their `before` is the worktree's version.
    unseen: Vec<Shift>,
    foreign: BTreeSet<String>,
}

impl Watcher {
    /// Takes a first look. Copies are never kept of `secret` files. A `new_run` starts from a new
    /// baseline, unless another agent is in the middle of a call.
    pub fn open(
        repo: &Repo,
        run: &str,
        reach: &Reach,
        secret: &[Glob],
        new_run: bool,
        call: &str,
    ) -> Result<Self> {
        let (snapshot, existed) = match Snapshot::open(repo) {
            Some(snapshot) => (snapshot, true),
            None => (Snapshot::take(repo, reach.clone(), secret)?, false),
        };
        let changes = Changes::load(repo, run);
        let (repo, run, secret, saved) = (repo.clone(), run.into(), secret.into(), changes.clone());
        let mut watcher =
            Self { repo, run, secret, snapshot, changes, saved, settled: Vec::new(), saw_change: false };
        if !existed {
            return watcher.snapshot.save(&watcher.repo).map(|()| watcher);
        }
        watcher.look(call)?;
        if new_run {
            // What was dirty before the run is the user's, and no news to them.
            watcher.changes.strays.clear();
            let millis =
                |file: Metadata| (file.ctime() * 1000 + file.ctime_nsec() / 1_000_000).unsigned_abs();
            let dated = |path: String| {
                (
                    watcher.repo.root().join(&path).symlink_metadata().map_or_else(|_| crate::now(), millis),
                    path,
                )
            };
            let earlier = std::mem::take(&mut watcher.changes.unattributed).into_iter().map(dated);
            watcher.changes.before_run = earlier.collect();
            watcher.save()?;
        }
        let alone = new_run && !Activity::of(&watcher.repo).windows().iter().any(Window::is_open);
        if alone || !watcher.snapshot.header.reach.covers(reach) {
            let mut reach = reach.clone();
            if !alone {
                reach.extend(&watcher.snapshot.header.reach);
            }
            watcher.snapshot = Snapshot::take(&watcher.repo, reach, &watcher.secret)?;
            watcher.snapshot.save(&watcher.repo)?;
            // The new baseline may show files that the last one left out.
            watcher.reconcile();
            watcher.save()?;
        }
        Ok(watcher)
    }

    /// Books what has changed since the last look. Where several calls could have done it, `call` is asked.
    pub fn look(&mut self, call: &str) -> Result<()> {
        let activity = Activity::of(&self.repo);
        let windows = activity.windows();
        let head = self.snapshot.header.git.head.clone();
        let differences = self.differences(&windows)?;
        if let Some(differences) = &differences {
            self.saw_change |= differences.shifts.iter().any(|shift| !self.is_output(&shift.path));
            self.book(differences, &windows, call, head.as_ref())?;
        }
        self.reconcile();
        // In this order a kill makes the next look see a difference again, and never miss one.
        self.save()?;
        if differences.is_some() {
            self.snapshot.save(&self.repo)?;
        }
        activity.trim(windows)
    }

    /// Stores the run's changes, if they differ from what is stored.
    pub fn save(&mut self) -> Result<()> {
        if self.changes != self.saved {
            self.changes.save(&self.repo, &self.run)?;
            self.saved = self.changes.clone();
        }
        Ok(())
    }

    /// A sum over the chosen files' content, by-products aside, to which each adds its own [share](Self::share).
    pub fn content_sum(&mut self, chosen: impl Fn(&str) -> bool) -> u64 {
        self.snapshot.load();
        let records =
            self.snapshot.loaded().filter(|record| chosen(record.path) && !self.is_output(record.path));
        records.fold(0, |sum, record| sum ^ Self::share(record.path, record.id))
    }

    /// Whether a watched file is ignored or a by-product. Only a glob brings such a file in.
    pub fn is_output(&self, path: &str) -> bool {
        let Header { reach, ignores, .. } = &self.snapshot.header;
        reach.globs.iter().any(|glob| glob.matches(path, true))
            && (is_by_product(path) || ignores.is_ignored(path, false))
    }

    /// What one file adds to a [sum](Self::content_sum), by exclusive or.
    pub fn share(path: &str, content_id: &str) -> u64 {
        xxh3_64_with_seed(path.as_bytes(), xxh3_64(content_id.as_bytes()))
    }

    /// What git ignored at the baseline.
    pub fn ignores(&self) -> &Ignores {
        &self.snapshot.header.ignores
    }

    /// Those of these paths that git's index holds.
    pub fn tracked(&self, paths: &[&str]) -> BTreeSet<String> {
        self.repo.git().map(|git| versions::in_index(git, paths).into_keys().collect()).unwrap_or_default()
    }

    fn differences(&mut self, windows: &[Window]) -> Result<Option<Differences>> {
        let shifts = self.snapshot.refresh(&self.repo, &self.secret)?;
        let then = self.snapshot.header.git.clone();
        if then.is_current(&self.repo) && (shifts.is_none() || self.repo.operation_under_way().is_none()) {
            return Ok(shifts.map(|shifts| Differences { shifts, ..Differences::default() }));
        }
        let mut found = Differences { shifts: shifts.unwrap_or_default(), ..Differences::default() };
        let now = GitState::take(&self.repo);
        if let Some(history) = History::between(&self.repo, &then, &now) {
            let mut recorded = history.recorded();
            let walk = self.snapshot.walk(&self.repo);
            recorded.retain(|shift| walk.takes(&shift.path) && !self.repo.root().join(&shift.path).is_dir());
            if !recorded.is_empty() {
                let paths: BTreeSet<_> = recorded.iter().map(|shift| shift.path.clone()).collect();
                let on_disk = self.snapshot.versions(|path| paths.contains(path));
                let earlier: BTreeMap<_, _> =
                    found.shifts.iter().map(|shift| (&shift.path, &shift.before)).collect();
                recorded.iter_mut().for_each(|shift| shift.before = on_disk.get(&shift.path).cloned());
                recorded.retain(|shift| {
                    shift.after != shift.before && earlier.get(&shift.path) != Some(&&shift.after)
                });
                found.unseen = recorded;
            }
            let sources: Vec<_> =
                windows.iter().flat_map(|window| &window.sources).map(String::as_str).collect();
            found.foreign =
                history.foreign(&found.shifts.iter().chain(&found.unseen).collect::<Vec<_>>(), &sources);
        }
        self.snapshot.header.git = now;
        Ok(Some(found))
    }

    fn book(
        &mut self,
        found: &Differences,
        windows: &[Window],
        call: &str,
        head: Option<&String>,
    ) -> Result<()> {
        let blind = windows.iter().filter(|window| window.blind && (window.ended || window.is_open()));
        let suspect = blind.max_by_key(|window| (window.ended, window.run == self.run, window.call == call));
        let mut others: BTreeMap<String, Changes> = BTreeMap::new();
        let all = found
            .shifts
            .iter()
            .map(|shift| (shift, true))
            .chain(found.unseen.iter().map(|shift| (shift, false)));
        for (shift, on_disk) in all {
            if found.foreign.contains(&shift.path) {
                if on_disk {
                    self.follow_git(shift);
                }
                continue;
            }
            // An edit that has not ended may never have run, and then a script that has ended is likelier.
            let is_likely = |edit: &&Window| {
                edit.ended
                    || edit.blind
                    || !edit.approvals.is_empty()
                    || suspect.is_none_or(|script| !script.ended)
            };
            let foreseen = windows
                .iter()
                .rev()
                .filter(is_likely)
                .find(|window| window.foresaw(&shift.path, shift.after.is_none()));
            let Some(window) = foreseen.or(suspect) else {
                if on_disk && self.changes.unattributed.insert(shift.path.clone()) {
                    self.changes.strays.push(shift.clone());
                }
                continue;
            };
            let changes = match window.run == self.run {
                true => &mut self.changes,
                false => {
                    others.entry(window.run.clone()).or_insert_with(|| Changes::load(&self.repo, &window.run))
                }
            };
            let unchanged = Shift { after: shift.before.clone(), ..shift.clone() };
            let change = changes.book(if on_disk { shift } else { &unchanged });
            if foreseen.is_none() {
                change.suspect(shift, window, head);
            } else if change.doubt.is_none() {
                changes.clear(&shift.path);
            }
        }
        others.iter().try_for_each(|(run, changes)| changes.save(&self.repo, run))
    }

    /// Git has put other content in a file, and the baseline moves with it.
    fn follow_git(&mut self, shift: &Shift) {
        let Changes { files, shelved, .. } = &mut self.changes;
        match files.remove(&shift.path) {
            Some(change) if change.doubt.is_some() || change.before == shift.after => {
                shelved.insert(shift.path.clone(), change);
            }
            Some(mut change) => {
                change.now.clone_from(&shift.after);
                files.insert(shift.path.clone(), change);
            }
            None if shelved.get(&shift.path).is_some_and(|change| change.now == shift.after) => {
                files.extend(shelved.remove_entry(&shift.path));
            }
            None => {}
        }
    }

    /// Ends the doubts about files that are back as they were, or that somebody else has since changed.
    fn reconcile(&mut self) {
        if self.changes.seen != self.snapshot.header.sum && !self.changes.files.is_empty() {
            let on_disk = self.snapshot.versions(|path| self.changes.files.contains_key(path));
            for (path, change) in self.changes.files.clone() {
                let now = on_disk.get(&path).cloned();
                // Another run's baseline may leave the file out, which says nothing about it.
                if now == change.now || !self.snapshot.walk(&self.repo).takes(&path) {
                    continue;
                }
                match change.doubt {
                    Some(doubt) if doubt.target != now => {
                        self.settled.extend(
                            (doubt.stage != Stage::Fresh).then(|| (Settled::Unattributed, path.clone())),
                        );
                        self.changes.disown(&path);
                    }
                    None if change.before == now => drop(self.changes.files.remove(&path)),
                    _ => drop(self.changes.book(&Shift { path, before: None, after: now })),
                }
            }
            self.changes.seen = self.snapshot.header.sum;
        }
        let is_back = |(path, doubt): &(&String, &Doubt)| self.changes.files[*path].now == doubt.target;
        let back: Vec<_> =
            self.changes.doubts().filter(is_back).map(|(path, doubt)| (path.clone(), doubt.stage)).collect();
        let in_git = self.left_in_git(&back.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>());
        for (path, stage) in back {
            if !in_git.staged.contains(&path) && !in_git.committed.contains(&path) {
                self.changes.clear(&path);
                self.settled.extend((stage != Stage::Fresh).then_some((Settled::Undone, path)));
            }
        }
    }

    /// Where git still holds what the agent made of these doubted files.
    pub(super) fn left_in_git(&self, paths: &[&str]) -> LeftInGit {
        let mut left = LeftInGit::default();
        let Some(git) = self.repo.git().filter(|_| !paths.is_empty()) else { return left };
        let (index, head) = (versions::in_index(git, paths), versions::in_commit(git, "HEAD", paths));
        let mut earlier: BTreeMap<Option<String>, Versions> = BTreeMap::new();
        for (path, doubt) in self.changes.doubts().filter(|(path, _)| paths.contains(&path.as_str())) {
            let read =
                || doubt.head.iter().flat_map(|commit| versions::in_commit(git, commit, paths)).collect();
            let original = earlier.entry(doubt.head.clone()).or_insert_with(read).get(path);
            let is_made =
                |version: Option<&Version>| version != original && doubt.made.contains(&version.cloned());
            left.staged.extend(is_made(index.get(path)).then(|| path.clone()));
            left.committed.extend(is_made(head.get(path)).then(|| path.clone()));
            left.original.extend(original.map(|version| (path.clone(), version.clone())));
        }
        left
    }

    /// Those of these doubted files whose change is in the last commit.
    pub fn committed(&self, paths: &[&str]) -> BTreeSet<String> {
        self.left_in_git(paths).committed
    }
}

#[derive(Default)]
pub(super) struct LeftInGit {
    pub staged: BTreeSet<String>,
    pub committed: BTreeSet<String>,
    /// The files as they were committed before the agent's change.
    pub original: Versions,
}
