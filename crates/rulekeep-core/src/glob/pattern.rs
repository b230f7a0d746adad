//! One glob without braces, matched segment by segment.

use super::segment::{class, wildcard_matches};
use super::{is_outside, is_within};

/// What is wrong with a glob, and the cure.
pub(super) type Fault = (&'static str, &'static str);

const RELATIVE: &str =
    "Write it relative to the repository's root, or start it with `~/` for the home folder.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    /// Without a leading slash, and without a final `/` or `/**`.
    body: String,
    /// How many bytes of the body are whole segments without wildcards.
    literal: usize,
    /// The longest run of plain characters in the body, which every match must hold.
    needle: std::ops::Range<usize>,
    /// It may start at any depth.
    floats: bool,
    /// It was written with a leading slash, so it may also be an absolute path.
    rooted: bool,
    /// It matches what is inside the folder, and not a file of that name.
    inside: bool,
}

impl Pattern {
    pub fn new(text: &str, permitting: bool) -> Self {
        let rooted = text.starts_with('/');
        let text = if text == "." { "./" } else { text };
        let (mut body, dotted) = text.strip_prefix("./").map_or((text, false), |rest| (rest, true));
        let mut inside = body.ends_with('/');
        body = body.trim_matches('/');
        let mut floats = !(rooted || dotted || body.contains('/') || (permitting && !has_wildcard(body)));
        while let Some(rest) = body.strip_prefix("**/") {
            (body, floats) = (rest, true);
        }
        // A final `**` needs one more name, and with a slash after it that name is a folder's.
        while let Some(rest) = body.strip_suffix("/**").filter(|rest| !inside || rest.ends_with("**")) {
            (body, inside) = (rest, inside || !rest.ends_with("**"));
        }
        let body = match body.strip_suffix("**").filter(|rest| rest.is_empty() || rest.ends_with('/')) {
            Some(folder) => format!("{folder}*"),
            None if body.is_empty() => {
                inside = false;
                "*".to_owned()
            }
            None => body.to_owned(),
        };
        floats &= body != "~";
        let literal = match body.find(is_wildcard) {
            None => body.len(),
            Some(at) => body[..at].rfind('/').unwrap_or(0),
        };
        Self { needle: longest_plain_run(&body), body, literal, floats, rooted, inside }
    }

    pub fn literal_prefix(&self) -> &str {
        if self.floats { "" } else { &self.body[..self.literal] }
    }

    pub fn is_plain(&self) -> bool {
        self.literal == self.body.len() && !self.inside
    }

    /// The path as this pattern sees it; `None` when it lies where the pattern does not reach.
    fn reach<'a>(&self, path: &'a str) -> Option<&'a str> {
        if !is_outside(path) {
            return Some(path);
        }
        match path.strip_prefix('/') {
            Some(rest) => (self.rooted && !self.literal_prefix().is_empty()).then_some(rest),
            None => is_within(&self.body, "~").then_some(path),
        }
    }

    pub fn matches(&self, path: &str, fold_case: bool) -> bool {
        let Some(path) = self.reach(path) else { return false };
        let is_candidate =
            || is_within(path, self.literal_prefix()) && path.contains(&self.body[self.needle.clone()]);
        if !fold_case && !is_candidate() {
            return false;
        }
        let (mut parts, mut names) = (self.body.split('/'), path.split('/'));
        let mut retry = self.floats.then(|| (parts.clone(), names.clone()));
        loop {
            let matched = match parts.next() {
                None if !self.inside || names.next().is_some() => return true,
                None => false,
                Some("**") => {
                    retry = Some((parts.clone(), names.clone()));
                    true
                }
                Some(part) => names.next().is_some_and(|name| wildcard_matches(part, name, fold_case)),
            };
            if !matched {
                // Let the last `**` take one more folder.
                let Some((after, taken)) = &mut retry else { return false };
                if taken.next().is_none() {
                    return false;
                }
                (parts, names) = (after.clone(), taken.clone());
            }
        }
    }

    pub fn may_match_under(&self, folder: &str) -> bool {
        let Some(folder) = self.reach(if folder == "~" { "~/" } else { folder }) else { return false };
        let names = folder.split('/').filter(|name| !name.is_empty());
        let fixed = self.body.split('/').take_while(|part| *part != "**");
        self.floats || fixed.zip(names).all(|(part, name)| wildcard_matches(part, name, true))
    }

    pub fn names(&self, name: &str, fold_case: bool) -> bool {
        let mut named = self.body.split('/').filter(|part| !part.bytes().all(|byte| byte == b'*'));
        named.any(|part| wildcard_matches(part, name, fold_case))
    }

    pub fn covers(&self, other: &Self) -> bool {
        if self.body == "*" && !self.inside {
            return !is_within(&other.body, "~");
        }
        if self.body == other.body {
            return (self.floats || !other.floats) && (other.inside || !self.inside);
        }
        if other.floats && !self.floats {
            return false;
        }
        // Whatever matches the folder that `other` is confined to matches all that is in it.
        let folder = &other.body[..other.literal];
        let goes_deeper = other.inside || other.literal < other.body.len();
        !folder.is_empty()
            && (self.matches(folder, false)
                || (goes_deeper
                    && self.inside
                    && Self { inside: false, ..self.clone() }.matches(folder, false)))
    }
}

fn is_wildcard(c: char) -> bool {
    matches!(c, '*' | '?' | '[' | '\\')
}

fn longest_plain_run(body: &str) -> std::ops::Range<usize> {
    let plain = body.split(['[', '\\']).next().unwrap_or_default();
    let (mut longest, mut start) = (0..0, 0);
    for run in plain.split(['*', '?', '/']) {
        if run.len() > longest.len() {
            longest = start..start + run.len();
        }
        start += run.len() + 1;
    }
    longest
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// Refuses what could never match, so that no glob is inert in silence.
pub(super) fn validate(text: &str) -> Result<(), Fault> {
    if text.is_empty() {
        return Err(("is empty", "Name a file or a folder; `**` is everything."));
    }
    if matches!(text.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic()) {
        return Err(("is an absolute path", RELATIVE));
    }
    if text.starts_with("/home/") || text.starts_with("/Users/") {
        return Err(("is an absolute path that differs between machines", RELATIVE));
    }
    if text.starts_with("$HOME/") || text.starts_with("${") || text.starts_with("$PWD/") {
        return Err(("starts with a variable, which is not expanded", RELATIVE));
    }
    if text.contains('\n') {
        return Err(("has more than one line", "Make it a list, with one glob in each item."));
    }
    if text.contains(", ") {
        return Err(("looks like several globs", "Make it a list, or write `[,]` for a comma in a name."));
    }
    if text.starts_with(['\u{201c}', '\u{2018}', '`']) {
        return Err(("starts with a quote that YAML does not know", "Use straight quotes: \"src/**\"."));
    }
    let inner = text.strip_prefix("./").unwrap_or(text).trim_matches('/');
    if text != "." && !inner.is_empty() && inner.split('/').any(|part| matches!(part, "" | "." | "..")) {
        return Err(("has an empty, `.` or `..` part", RELATIVE));
    }
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        if c == '\\' && !chars.next().is_some_and(|next| "?[]{}!#, \\".contains(next)) {
            return Err(("has a backslash", "Separate folders with `/` on every system."));
        }
        if c == '[' {
            let unclosed =
                ("has a `[` that is never closed", "Add the `]`, or write `\\[` for the character.");
            chars = class(chars.as_str(), ' ', false).ok_or(unclosed)?.1.chars();
        }
    }
    Ok(())
}
