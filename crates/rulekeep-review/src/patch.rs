//! A change given as a unified diff.

use rulekeep_core::effect::{Lines, Op, Texts};
use rulekeep_core::text_file;
use rulekeep_shell::patch::{self, FilePatch};
use rulekeep_store::Git;
use rulekeep_store::resolve::Resolver;

use crate::check::text_of;
use crate::diff::objects::{self, ScratchIndex};
use crate::judging::Review;
use crate::{Result, refused};

const PREFIXES: [&str; 8] = ["a", "b", "c", "i", "w", "o", "old", "new"];

/// Adds the files of a patch to the review. `base` is the commit that it is taken to apply to.
pub(crate) fn read(bytes: &[u8], base: &str, review: &mut Review) -> Result<()> {
    let text = text_file::decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned());
    let patches = patch::parse(&text);
    if patches.is_empty() && !text.trim().is_empty() {
        return Err(refused("the patch names no file. Make one with `git diff --no-color`."));
    }
    if let Some(line) = text.lines().find(|line| line.starts_with("Only in ") && line.contains(": ")) {
        let line = rulekeep_text::printable_line(line);
        return Err(refused(format!("the patch leaves a file out (\"{line}\"). Make it with `diff -ruN`.")));
    }
    let folders = compared_folders(&text, &patches);
    let policy = review.widest_policy();
    let resolver = Resolver::new(review.repo, &policy, None);
    for patch in &patches {
        let emptied = is_emptied(&text, patch);
        for (op, path, lines) in touched(patch, emptied, &folders)? {
            let mut file = resolver.named_effect(op, path);
            file.lines = Some(lines);
            if policy.needs(&file.path).texts {
                file.texts = review.repo.git().and_then(|git| whole_texts(git, base, &text, &file.path).ok());
                if file.texts.is_none() {
                    let cure = "Give --base the commit that it was made from.";
                    let path = &file.path;
                    return Err(refused(format!(
                        "a rule needs the whole of {path}, and the patch does not apply to {base}. {cure}"
                    )));
                }
            }
            review.files.push(file);
        }
    }
    review.report.compared_with = Some("the patch's base".into());
    Ok(())
}

/// Whether the file's one hunk leaves no line.
fn is_emptied(text: &str, patch: &FilePatch) -> bool {
    let Some(new) =
        patch.new.as_ref().filter(|_| patch.lines.added.is_empty() && !patch.lines.removed.is_empty())
    else {
        return false;
    };
    let after_header = text.split_once(&format!("\n+++ {new}")).and_then(|(_, rest)| rest.lines().nth(1));
    after_header.is_some_and(|hunk| hunk.contains(" +0,0 @@"))
}

/// What happens to each path of one file's patch. A rename touches both ends.
fn touched(patch: &FilePatch, emptied: bool, folders: &[String]) -> Result<Vec<(Op, String, Lines)>> {
    let inside =
        |path| folders.iter().find_map(|folder| str::strip_prefix(path, folder.as_str())).unwrap_or(path);
    let (old, new) = match without_prefixes(patch) {
        // A move to another folder only looks like two prefixes.
        _ if patch.is_rename && !has_letter(patch) => (patch.old.as_deref(), patch.new.as_deref()),
        names => names,
    };
    let is_whole = (old, new) == (patch.old.as_deref(), patch.new.as_deref()) || patch.is_git;
    let (old, new) = if is_whole { (old.map(inside), new.map(inside)) } else { (old, new) };
    if let Some(path) =
        old.iter().chain(&new).find(|path| path.starts_with('/') || path.split('/').any(|part| part == ".."))
    {
        return Err(refused(format!(
            "the patch names {path}, which is not a path from the repository's root. Make it with `git diff`."
        )));
    }
    let (lines, owned) = (patch.lines.clone(), |path: &str| path.trim_start_matches("./").to_owned());
    Ok(match (old, new) {
        (None, None) => Vec::new(),
        (Some(old), None) => vec![(Op::Delete, owned(old), lines)],
        (Some(old), Some(new)) if patch.is_rename => {
            vec![(Op::Delete, owned(old), Lines::default()), (Op::Create, owned(new), lines)]
        }
        (Some(old), Some(new)) if old == new || !patch.is_git => {
            vec![(if emptied { Op::Delete } else { Op::Modify }, owned(new), lines)]
        }
        (_, Some(new)) => vec![(Op::Create, owned(new), lines)],
    })
}

fn has_letter(patch: &FilePatch) -> bool {
    patch.old.as_deref().and_then(|old| old.split_once('/')).is_some_and(|(top, _)| PREFIXES.contains(&top))
}

/// The two folders that `diff -r` or `git diff --no-index` compared. An added or deleted file names only one.
fn compared_folders(text: &str, patches: &[FilePatch]) -> Vec<String> {
    let pair = |old: &str, new: &str| {
        let ((old_top, old_rest), (new_top, new_rest)) = (old.split_once('/')?, new.split_once('/')?);
        (old_top != new_top && old_rest == new_rest)
            .then(|| vec![format!("{old_top}/"), format!("{new_top}/")])
    };
    let of_diff = |line: &str| {
        let mut words = line.strip_prefix("diff -").filter(|rest| !rest.starts_with("-git"))?.rsplit(' ');
        pair(words.next()?, words.next()?)
    };
    let of_git = |patch: &FilePatch| {
        let (old, new) = without_prefixes(patch);
        let is_edit = patch.is_git && !patch.is_rename && !text.contains("\ncopy from ");
        pair(old?, new?).filter(|_| is_edit)
    };
    text.lines().find_map(of_diff).or_else(|| patches.iter().find_map(of_git)).unwrap_or_default()
}

/// The two names without `a/` and `b/`, or the folders that `diff -r` compared.
fn without_prefixes(patch: &FilePatch) -> (Option<&str>, Option<&str>) {
    let (old, new) = (patch.old.as_deref(), patch.new.as_deref());
    let split = |name| Option::and_then(name, |name: &str| name.split_once('/'));
    let has_prefixes = match (split(old), split(new)) {
        (Some((old_top, old_rest)), Some((new_top, new_rest))) => {
            old_top != new_top && (old_rest == new_rest || patch.is_git)
        }
        // With `diff.mnemonicPrefix`, git writes other letters.
        (Some((top, _)), None) | (None, Some((top, _))) => old.and(new).is_none() && PREFIXES.contains(&top),
        (None, None) => false,
    };
    if has_prefixes {
        (split(old).map(|(_, rest)| rest), split(new).map(|(_, rest)| rest))
    } else {
        (old, new)
    }
}

/// A file before and after the patch, which is applied to an index of our own.
fn whole_texts(git: Git, base: &str, patch: &str, path: &str) -> Result<Texts> {
    let index = ScratchIndex::of(git, base)?;
    let only = format!("--include={}", path.replace('[', "\\["));
    let has_prefixes = patch.contains(&format!("/{path}")) && !patch.contains(&format!("+++ {path}"));
    let strip = if has_prefixes { "-p1" } else { "-p0" };
    index.feed(
        &["apply", "--cached", "--ignore-whitespace", "--whitespace=nowarn", strip, &only],
        patch.as_bytes(),
    )?;
    let shift = objects::tree_diff(git, base, &index.feed(&["write-tree"], b"")?)?
        .into_iter()
        .find(|shift| shift.name == path.as_bytes());
    let shift = shift.ok_or_else(|| refused("the patch leaves the file as it is"))?;
    let mut texts = objects::blobs(git, &[shift.old, shift.new])?.into_iter().map(|bytes| text_of(&bytes));
    Ok(Texts { before: texts.next().unwrap_or_default(), after: texts.next().unwrap_or_default() })
}
