//! What `sed -i`, `perl -i` and their like have in common.

use rulekeep_core::intent::{Touch, Tree};

use super::sed::Script;
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::limits::MAX_SCRIPT_BYTES;
use crate::view::{Change, base_name, folder_name, join};
use crate::world::Kind;

pub struct InPlace<'e> {
    /// `None` when we cannot work out the new text.
    pub script: Option<&'e Script>,
    pub quiet: bool,
    pub backup_suffix: &'e str,
    pub follows_links: bool,
}

impl InPlace<'_> {
    pub fn edit(&self, reader: &mut Reader, file: &str) {
        let kind = reader.kind(file, true);
        if kind == Some(Kind::Folder) || reader.is_unmatched(file) {
            return;
        }
        if !self.backup_suffix.is_empty() {
            let backup = match self.backup_suffix.contains('*') {
                true => join(folder_name(file), &self.backup_suffix.replacen('*', base_name(file), 1)),
                false => format!("{file}{}", self.backup_suffix),
            };
            reader.copy(file, &backup, Touch::Write, Tree::default());
        }
        let before = self.script.and_then(|_| reader.view.bytes_of(&reader.path(file)?, MAX_SCRIPT_BYTES));
        let before = before
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .filter(|text| text.len() < MAX_SCRIPT_BYTES && is_known(text));
        let after =
            self.script.zip(before.as_ref()).and_then(|(script, text)| script.run(reader, text, self.quiet));
        if !self.follows_links && reader.kind(file, false) == Some(Kind::Link) {
            if let Some(path) = reader.path_to_change(file) {
                reader.report(Touch::Replace, &path, None, None);
                reader.view.change(path.clone(), Change::Remove);
                reader.view.change(path, Change::Write(HOLE.into()));
            }
            return;
        }
        rewrite(reader, file, before.as_deref(), after);
    }
}

/// A sweep such as `sed -i s/a/b/ */*.py` leaves most files as they were, and only the others count.
/// A file that the command is aimed at counts either way.
pub fn rewrite(reader: &mut Reader, file: &str, before: Option<&str>, after: Option<String>) {
    if after.is_none() && reader.path(file).is_some_and(|path| !reader.is_aimed_at(&path)) {
        reader.unknown("which files an edit changes is only known afterwards");
    } else if after.is_none() || after.as_deref() != before {
        reader.write(file, after.unwrap_or_else(|| HOLE.into()), false);
    } else if let Some(path) = reader.path(file).filter(|path| reader.is_aimed_straight_at(path)) {
        reader.report(Touch::Write, &path, None, None);
    } else if reader.view.stale {
        reader.recheck("an edit may change files that it would not change now");
    }
}
