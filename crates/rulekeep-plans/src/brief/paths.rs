//! Picks paths out of a line of a file list.

use crate::markdown;

const BARE_NAMES: [&str; 12] = [
    "Makefile",
    "Dockerfile",
    "Justfile",
    "justfile",
    "Gemfile",
    "Rakefile",
    "Procfile",
    "Pipfile",
    "Jenkinsfile",
    "LICENSE",
    "README",
    "CODEOWNERS",
];

/// The paths in `` `a.py:40-55` (add the route), `b.py` `` or `a.py, b.py`. What a note mentions is not listed.
pub(crate) fn listed(text: &str) -> Vec<String> {
    let pieces = markdown::pieces(text);
    if pieces.first().is_some_and(|(_, first)| {
        pieces.len() == 1 || !bare(first).is_empty() && !first.ends_with(['[', '*'])
    }) {
        return bare(text);
    }
    let mut paths = Vec::new();
    let (mut depth, mut is_branch) = (0, false);
    for (is_code, piece) in pieces {
        if is_code && depth == 0 && !is_branch {
            paths.extend(
                clean(piece).filter(|path| is_path(path) || paths.is_empty() && !path.contains([' ', '('])),
            );
        } else if !is_code {
            let outside = without_notes(piece, &mut depth);
            is_branch = outside.ends_with("branch ");
            // After a dash or a colon comes an explanation, unless a further path follows a semicolon.
            if !paths.is_empty()
                && ["—", "–", " - ", " -- ", ": ", ". "].iter().any(|dash| outside.contains(dash))
            {
                break;
            }
        }
    }
    paths
}

/// Every path in a sentence, in a code span or not.
pub(super) fn mentioned(text: &str) -> Vec<String> {
    let words = markdown::pieces(text).into_iter().flat_map(|(is_code, piece)| match is_code {
        true => vec![piece],
        false => piece
            .split_whitespace()
            .map(|word| word.trim_end_matches(['.', ',', ';', ':']))
            .filter(|w| has_extension(w) || w.ends_with('/'))
            .collect(),
    });
    words.filter_map(clean).filter(|path| is_path(path) && !path.contains(' ')).collect()
}

fn without_notes(text: &str, depth: &mut usize) -> String {
    let mut outside = String::new();
    let mut previous = ' ';
    for c in text.chars() {
        match c {
            // Brackets inside a path, as in `app/(shop)/page.tsx`, are part of it.
            '(' | '（' if previous != '/' => *depth += 1,
            ')' | '）' if *depth > 0 => *depth -= 1,
            _ if *depth == 0 => outside.push(c),
            _ => {}
        }
        previous = c;
    }
    outside
}

fn bare(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for line in text.lines() {
        let line = without_notes(&line.replace("](", " ("), &mut 0);
        let words =
            split_outside_braces(&line).into_iter().filter(|word| !matches!(*word, "" | "-" | "*" | "and"));
        let words = words.map(|word| word.trim_end_matches(['.', ';', ':']).trim_matches('`'));
        let words = words.map(|word| if word.contains(']') { word } else { word.trim_start_matches('[') });
        paths.extend(words.map_while(|word| clean(word).filter(|path| is_path(path))));
    }
    paths
}

fn split_outside_braces(text: &str) -> Vec<&str> {
    let mut in_braces = false;
    let parts = text.split(|c: char| {
        in_braces = c == '{' || in_braces && c != '}';
        c.is_whitespace() || matches!(c, ',' | '，' | '、') && !in_braces
    });
    parts.collect()
}

/// The path without a line range, a symbol or a leading `./`.
fn clean(text: &str) -> Option<String> {
    if text.contains("://") {
        return None;
    }
    let text = text.trim().trim_matches(['"', '\'', '“', '”']).replace('\\', "/");
    let drive = if text.get(1..3) == Some(":/") { 2 } else { 0 };
    let (drive, rest) = text.split_at(drive);
    let rest = [":", "#L", " (", " L"].iter().fold(rest, |rest, sign| match rest.split_once(sign) {
        Some((path, after)) if *sign != " L" || after.starts_with(|c: char| c.is_ascii_digit()) => path,
        _ => rest,
    });
    let path = format!("{drive}{}", rest.trim_start_matches("./"));
    (!path.is_empty()).then_some(path)
}

fn has_extension(text: &str) -> bool {
    let name = text.rsplit('/').next().unwrap_or(text);
    name.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(|c: char| c.is_ascii_lowercase() || c == '{')
            && extension.len() <= 16
            && (extension.starts_with('{')
                || extension.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-'))
    })
}

fn is_path(text: &str) -> bool {
    let first = text.split(' ').next().unwrap_or(text);
    (first.contains('/') || has_extension(first) || BARE_NAMES.contains(&text))
        && !text.contains(['=', '|', ';'])
        && !["n/a", "e.g", "i.e", "and/or", "/"].contains(&text.to_lowercase().as_str())
}

/// The path as a contract's glob, or why it cannot be one.
pub(crate) fn as_glob(path: &str) -> Result<String, &'static str> {
    if path.starts_with(['/', '~']) || path.contains(":/") || path.split('/').any(|part| part == "..") {
        return Err("the path is not inside the repository; write it relative to the root");
    }
    let mut glob = String::new();
    let mut rest = path;
    while let Some(c) = rest.chars().next() {
        rest = rest.split_at(c.len_utf8()).1;
        // `<timestamp>` and `{name}` stand for a part that is not known yet.
        let placeholder = match c {
            '<' => rest.split_once('>'),
            '{' => rest.split_once('}').filter(|(inside, _)| !inside.contains(',')),
            _ => None,
        };
        match (placeholder, c) {
            (Some((_, after)), _) => {
                glob.push('*');
                rest = after;
            }
            // In a brief, `[id]` is a route's folder and not a character class.
            (None, '[') => glob.push_str("[[]"),
            (None, _) => glob.push(c),
        }
    }
    let glob = glob.replace("/.../", "/**/").replace("/…/", "/**/");
    Ok(if glob.ends_with('/') { format!("{glob}**") } else { glob })
}
