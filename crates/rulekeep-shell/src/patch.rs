//! Which files a patch changes, and by which lines.

use std::path::Path;

use rulekeep_core::effect::Lines;
use rulekeep_core::intent::{Content, FileIntent, Intent, Touch};

/// The part of a patch that concerns one file. Names keep their `a/` and `b/`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FilePatch {
    /// `None` for a new file.
    pub old: Option<String>,
    /// `None` for a deleted file.
    pub new: Option<String>,
    /// The lines added and removed.
    pub lines: Lines,
    /// It has git's header, so its names start at the top of the repository.
    pub is_git: bool,
    /// The old name goes away. Otherwise two different names are a copy, or two spellings of one file.
    pub is_rename: bool,
}

impl FilePatch {
    /// The patch that undoes this one.
    pub fn reversed(self) -> Self {
        let lines = Lines { added: self.lines.removed, removed: self.lines.added };
        Self { old: self.new, new: self.old, lines, ..self }
    }
}

/// Reads unified, git and context diffs. Text around them, such as a mail's, is skipped.
pub fn parse(text: &str) -> Vec<FilePatch> {
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let mut patches = Vec::<FilePatch>::new();
    let (mut rest, mut in_git_header) = (&lines[..], false);
    while let [line, after @ ..] = rest {
        rest = after;
        if let Some(names) = line.strip_prefix("diff --git ") {
            let (old, new) = git_names(names);
            patches.push(FilePatch { old, new, is_git: true, ..FilePatch::default() });
            in_git_header = true;
        } else if let Some((old, new)) = after.first().and_then(|next| file_header(line, next)) {
            if !std::mem::take(&mut in_git_header) {
                patches.push(FilePatch::default());
            }
            patches.last_mut().into_iter().for_each(|patch| (patch.old, patch.new) = (name(old), name(new)));
            rest = &after[1..];
        } else if let Some(patch) = patches.last_mut() {
            if line.starts_with("@@") {
                rest = hunk(line, rest, &mut patch.lines);
                in_git_header = false;
            } else if in_git_header {
                git_header(line, patch);
            }
        }
    }
    patches
}

fn file_header<'t>(line: &'t str, next: &'t str) -> Option<(&'t str, &'t str)> {
    let unified = line.strip_prefix("--- ").zip(next.strip_prefix("+++ "));
    unified.or_else(|| {
        line.strip_prefix("*** ").zip(next.strip_prefix("--- ")).filter(|_| !line.ends_with("****"))
    })
}

fn git_header(line: &str, patch: &mut FilePatch) {
    let named =
        |start: &str, side: &str| name(line.strip_prefix(start)?).map(|name| format!("{side}/{name}"));
    patch.is_rename |= line.starts_with("rename from ");
    if line.starts_with("new file mode") {
        patch.old = None;
    } else if line.starts_with("deleted file mode") {
        patch.new = None;
    } else if let Some(old) = named("rename from ", "a").or_else(|| named("copy from ", "a")) {
        patch.old = Some(old);
    } else if let Some(new) = named("rename to ", "b").or_else(|| named("copy to ", "b")) {
        patch.new = Some(new);
    }
}

/// Names with spaces are not quoted here, but both are the same unless later lines say otherwise.
fn git_names(names: &str) -> (Option<String>, Option<String>) {
    let halves =
        names.split_at_checked(names.len() / 2).and_then(|(old, new)| Some((old, new.strip_prefix(' ')?)));
    halves.or_else(|| names.split_once(' ')).map_or((None, None), |(old, new)| (name(old), name(new)))
}

fn name(text: &str) -> Option<String> {
    let (text, stamp) = text.split_once('\t').unwrap_or((text, ""));
    let name = match text.trim_end().strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
        Some(quoted) => unquote(quoted),
        None => text.trim_end().to_owned(),
    };
    // `diff -N` marks a missing file with the first second of 1970.
    (name != "/dev/null" && !stamp.starts_with("1970-01-01 00:00:00.000000000")).then_some(name)
}

/// Git writes each byte of an unusual character in octal.
fn unquote(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, after) = match rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | (c & 7), after)
            }
            [b'\\', b't', after @ ..] => (b'\t', after),
            [b'\\', b'n', after @ ..] => (b'\n', after),
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
}

/// Returns what follows the hunk. Models often miscount, so a wrong count never hides the next file.
fn hunk<'l, 't>(header: &str, mut rest: &'l [&'t str], lines: &mut Lines) -> &'l [&'t str] {
    let count = |sign| {
        let range = header.split(' ').find_map(|word| word.strip_prefix(sign))?;
        range.split_once(',').map_or(Some(1), |(_, count)| count.parse::<usize>().ok())
    };
    let (mut old, mut new) = (count('-').unwrap_or(0), count('+').unwrap_or(0));
    while let [line, after @ ..] = rest {
        let is_counted = old + new > 0;
        let starts_file = after.first().is_some_and(|next| file_header(line, next).is_some())
            && (!is_counted || after.get(1).is_some_and(|third| third.starts_with("@@")));
        let (uses_old, uses_new) = match line.split_at_checked(1) {
            _ if starts_file || (!is_counted && *line == "-- ") => break,
            Some(("+", text)) => {
                lines.added.push(text.to_owned());
                (0, 1)
            }
            Some(("-", text)) => {
                lines.removed.push(text.to_owned());
                (1, 0)
            }
            Some((" ", _)) => (1, 1),
            Some(("\\", _)) => (0, 0),
            _ if line.is_empty() && is_counted => (1, 1),
            _ => break,
        };
        (old, new, rest) = (old.saturating_sub(uses_old), new.saturating_sub(uses_new), after);
    }
    rest
}

/// The intents of a patch in Codex's `*** Begin Patch` format, whose paths start at `cwd`.
pub fn apply_patch(text: &str, cwd: &Path) -> Vec<Intent> {
    let mut sections = Vec::<(&str, &str, Option<&str>, Lines)>::new();
    for line in text.lines() {
        // In an update, a line that starts with a space is context, whatever follows.
        let is_context =
            line.starts_with(' ') && sections.last().is_some_and(|(verb, ..)| *verb == "Update File");
        let header =
            line.trim().strip_prefix("*** ").and_then(|rest| rest.split_once(':')).filter(|_| !is_context);
        match (header, sections.last_mut()) {
            (Some((verb @ ("Add File" | "Update File" | "Delete File"), path)), _) => {
                sections.push((verb, path.trim(), None, Lines::default()))
            }
            (Some(("Move to", path)), Some((_, _, target, _))) => *target = Some(path.trim()),
            (_, Some((.., lines))) => {
                lines.added.extend(line.strip_prefix('+').map(str::to_owned));
                lines.removed.extend(line.strip_prefix('-').map(str::to_owned));
            }
            _ => {}
        }
    }
    let intent = |touch, path: &str, content| {
        Intent::File(FileIntent { content, ..FileIntent::new(touch, cwd.join(path)) })
    };
    let mut intents = Vec::new();
    for (verb, path, target, lines) in sections {
        match (verb, target.filter(|target| *target != path)) {
            ("Delete File", _) => intents.push(intent(Touch::Remove, path, None)),
            ("Add File", _) => {
                let text = lines.added.iter().flat_map(|line| [line, "\n"]).collect();
                intents.push(intent(Touch::Write, path, Some(Content::Whole(text))));
            }
            (_, target) => {
                intents.push(intent(Touch::Write, target.unwrap_or(path), Some(Content::Patch(lines))));
                intents.extend(target.map(|_| intent(Touch::Remove, path, None)));
            }
        }
    }
    if intents.is_empty() {
        intents.push(Intent::Unknown("the patch names no file".to_owned()));
    }
    intents
}
