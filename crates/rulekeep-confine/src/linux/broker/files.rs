//! Calls that open, make, move and remove files.
//!
//! Landlock holds all of these. So a call that is free, or bound to fail, is left to the kernel,
//! which also gives the exact error.

use rulekeep_core::intent::{Content, FileIntent, Touch, Tree};
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RenameFlags, ResolveFlags};
use rustix::io::Errno;

use super::Broker;
use super::calls::At;
use super::listener::Reply;
use super::place::{Place, shared_inode};

type Outcome = Result<Reply, Errno>;

impl Broker {
    pub(super) fn open(&mut self, at: At, flags: OFlags, mode: u32, resolve: u64) -> Outcome {
        let exclusive = flags.contains(OFlags::CREATE | OFlags::EXCL);
        let place = match self.find(at, !exclusive && !flags.contains(OFlags::NOFOLLOW)) {
            Ok(place) if !flags.contains(OFlags::PATH) => place,
            _ => return Ok(Reply::Proceed),
        };
        if flags.contains(OFlags::TMPFILE) {
            // Not every file system has nameless files, so programs fall back to named ones.
            return if self.is_free(&place.path) { Ok(Reply::Proceed) } else { Err(Errno::OPNOTSUPP) };
        }
        let creates = place.stat.is_none() && flags.contains(OFlags::CREATE) && !place.as_folder;
        let opens =
            !exclusive && !matches!(place.kind(), None | Some(FileType::Directory | FileType::Symlink));
        let writes = creates || (opens && flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::TRUNC));
        let reads = opens && self.settings.judge_reads && !flags.contains(OFlags::WRONLY);
        // The broker must never lend its own access to a process or the kernel.
        if !(reads || writes) || ["/proc", "/sys"].iter().any(|top| place.path.starts_with(top)) {
            return Ok(Reply::Proceed);
        }
        let touches = [(reads, Touch::Read), (writes, Touch::Write)].into_iter().filter(|(does, _)| *does);
        let intents = touches.map(|(_, touch)| FileIntent::new(touch, &place.path)).collect();
        self.permit(intents, place.stat.as_ref().and_then(shared_inode))?;
        if !writes || self.is_free(&place.path) {
            return Ok(Reply::Proceed);
        }
        if resolve != 0 {
            self.check_resolution(at, resolve)?;
        }
        if creates {
            self.take_umask()?;
        }
        let blocks = !matches!(place.kind(), None | Some(FileType::RegularFile));

        let open = move || {
            let ours = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC | OFlags::NOCTTY;
            let fd = fs::openat(&place.folder, &place.name, ours, Mode::from_raw_mode(mode))?;
            Ok(Reply::Opened { fd, close_on_exec: flags.contains(OFlags::CLOEXEC) })
        };
        if blocks { Ok(Reply::Later(Box::new(open))) } else { open() }
    }

    /// Fails where the limits that `openat2` was given would make it fail.
    fn check_resolution(&self, at: At, resolve: u64) -> Result<(), Errno> {
        let resolve = ResolveFlags::from_bits_retain(resolve);
        if resolve.contains(ResolveFlags::IN_ROOT) {
            return Err(Errno::NOSYS);
        }
        let (folder, path) = (self.caller.pin(at.folder)?, self.caller.string(at.address)?);
        match fs::openat2(folder, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), resolve) {
            Ok(_) | Err(Errno::NOENT) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub(super) fn make_folder(&mut self, at: At, mode: u32) -> Outcome {
        let make = |place: &Place| fs::mkdirat(&place.folder, &place.name, Mode::from_raw_mode(mode));
        self.make(self.find(at, false), Touch::MakeDir, make)
    }

    pub(super) fn make_node(&mut self, at: At, mode: u32) -> Outcome {
        let kind = match FileType::from_raw_mode(mode) {
            FileType::BlockDevice | FileType::CharacterDevice => return Err(Errno::PERM),
            FileType::Unknown => FileType::RegularFile,
            kind => kind,
        };
        let make =
            |place: &Place| fs::mknodat(&place.folder, &place.name, kind, Mode::from_raw_mode(mode), 0);
        self.make(self.find(at, false), Touch::Replace, make)
    }

    pub(super) fn symlink(&mut self, target: u64, at: At) -> Outcome {
        let target = self.caller.string(target)?;
        self.make(self.find(at, false), Touch::Replace, |place| {
            fs::symlinkat(target, &place.folder, &place.name)
        })
    }

    /// Makes something under a name that must be new.
    pub(super) fn make(
        &mut self,
        place: Result<Place, Errno>,
        touch: Touch,
        make: impl FnOnce(&Place) -> Result<(), Errno>,
    ) -> Outcome {
        let fits = |place: &Place| place.stat.is_none() && (touch == Touch::MakeDir || !place.as_folder);
        let Some(place) = place.ok().filter(|place| fits(place) && !self.is_free(&place.path)) else {
            return Ok(Reply::Proceed);
        };
        self.permit(vec![FileIntent::new(touch, &place.path)], None)?;
        self.take_umask()?;
        make(&place).map(|()| Reply::Done)
    }

    pub(super) fn link(&mut self, from: At, to: At, flags: i32) -> Outcome {
        let (Ok(from), Ok(to)) =
            (self.find(from, flags & libc::AT_SYMLINK_FOLLOW != 0), self.find(to, false))
        else {
            return Ok(Reply::Proceed);
        };
        let fails = from.stat.is_none() || from.is_folder() || to.stat.is_some() || to.as_folder;
        if fails || (self.is_free(&from.path) && self.is_free(&to.path)) {
            return Ok(Reply::Proceed);
        }
        // Whoever has the new name can read and write the file through it.
        let mut intents = vec![FileIntent::new(Touch::Metadata, &from.path)];
        intents.extend(self.settings.judge_reads.then(|| FileIntent::new(Touch::Read, &from.path)));
        intents.push(arrival(&from, &to));
        self.permit(intents, from.stat.as_ref().and_then(shared_inode))?;
        fs::linkat(&from.folder, &from.name, &to.folder, &to.name, AtFlags::empty()).map(|()| Reply::Done)
    }

    pub(super) fn remove(&mut self, at: At, flags: u32) -> Outcome {
        let flags = AtFlags::from_bits_retain(flags);
        let place = match self.find_entry(at) {
            Some(place) if place.stat.is_some() && !self.is_free(&place.path) => place,
            _ => return Ok(Reply::Proceed),
        };
        match (place.is_folder(), flags.contains(AtFlags::REMOVEDIR)) {
            (true, false) => return Err(Errno::ISDIR),
            (false, true) => return Err(Errno::NOTDIR),
            // Programs try this on every parent of what they removed, and it breaks no rule.
            (true, true)
                if std::fs::read_dir(&place.path).is_ok_and(|mut entries| entries.next().is_some()) =>
            {
                return Err(Errno::NOTEMPTY);
            }
            _ => {}
        }
        self.permit(vec![whole(Touch::Remove, &place, &place)], None)?;
        fs::unlinkat(&place.folder, &place.name, flags)?;
        self.vacated(&place.path);
        Ok(Reply::Done)
    }

    pub(super) fn rename(&mut self, from: At, to: At, flags: u32) -> Outcome {
        let flags = RenameFlags::from_bits_retain(flags);
        let (Some(from), Some(to)) = (self.find_entry(from), self.find_entry(to)) else {
            return Ok(Reply::Proceed);
        };
        let exchange = flags.contains(RenameFlags::EXCHANGE);
        let fails = from.stat.is_none()
            || (flags.contains(RenameFlags::NOREPLACE) && to.stat.is_some())
            || (exchange && to.stat.is_none())
            || (to.as_folder && !from.is_folder());
        if fails || (self.is_free(&from.path) && self.is_free(&to.path)) {
            return Ok(Reply::Proceed);
        }
        // Landlock's right would follow a free folder to its new place. Programs copy instead.
        let is_top = |place: &Place| self.settings.free.iter().any(|free| free.starts_with(&place.path));
        if is_top(&from) || (exchange && is_top(&to)) {
            return Err(Errno::XDEV);
        }
        let mut intents = Vec::new();
        for (from, to) in [(&from, &to), (&to, &from)].into_iter().take(1 + usize::from(exchange)) {
            intents.extend((!exchange).then(|| whole(Touch::Remove, from, from)));
            intents.extend(self.settings.judge_reads.then(|| whole(Touch::Read, from, from)));
            intents.push(arrival(from, to));
        }
        self.permit(intents, None)?;
        // A folder in a free place can be filled while it is judged, so what arrived is judged again.
        let unsteady = self.is_free(&from.path) || (exchange && self.is_free(&to.path));
        fs::renameat_with(&from.folder, &from.name, &to.folder, &to.name, flags)?;
        if unsteady && let Err(refusal) = self.judge_arrived(&[&from, &to]) {
            fs::renameat_with(&to.folder, &to.name, &from.folder, &from.name, flags & RenameFlags::EXCHANGE)?;
            return Err(refusal);
        }
        if !exchange {
            self.vacated(&from.path);
        }
        Ok(Reply::Done)
    }

    fn judge_arrived(&mut self, ends: &[&Place]) -> Result<(), Errno> {
        let folders = ends.iter().filter(|end| end.path.symlink_metadata().is_ok_and(|found| found.is_dir()));
        let intents = folders.map(|end| FileIntent { tree: Some(Tree::default()), ..arrival(end, end) });
        self.ask(intents.collect(), None)
    }

    /// A folder's entry by its own name. The kernel refuses to move or remove `.` and `..`.
    fn find_entry(&self, at: At) -> Option<Place> {
        let path = self.caller.string(at.address).ok()?;
        let last = path.as_encoded_bytes().rsplit(|&b| b == b'/').find(|part| !part.is_empty())?;
        if matches!(last, b"." | b"..") {
            return None;
        }
        Place::find(self.caller, &self.caller.absolute(at.folder, &path).ok()?, false).ok()
    }
}

/// An intent on `place` that takes in all that is under it, if `like` is a folder.
fn whole(touch: Touch, place: &Place, like: &Place) -> FileIntent {
    FileIntent { tree: like.is_folder().then(Tree::default), ..FileIntent::new(touch, &place.path) }
}

fn arrival(from: &Place, to: &Place) -> FileIntent {
    FileIntent { content: Some(Content::CopyOf(from.path.clone())), ..whole(Touch::Replace, to, from) }
}
