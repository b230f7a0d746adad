//! The Markdown form: `**1. [Rule 1 - Bug] Title**` with its details, under a "Deviations" heading.

use rulekeep_core::deviation::{Deviation, Status, Type};

use crate::Error;
use crate::markdown::{self, Kind, label, plain, says};

pub(super) fn read(file: &str, text: &str) -> Result<Vec<Deviation>, Error> {
    let mut found: Vec<Deviation> = Vec::new();
    let mut section = None;
    let (mut subheading, mut is_open) = (String::new(), false);
    for block in markdown::blocks(text) {
        let text = plain(&block.text);
        if let Kind::Heading(level) = block.kind {
            section = section.filter(|outer| level > *outer).or(says(
                &text,
                &["deviations", "deviation", "auto fixed"],
            )
            .then_some(level));
            (subheading, is_open) = (text.clone(), false);
        }
        let entry = match &block.kind {
            Kind::Code(_) => continue,
            Kind::Row(cells) if section.is_some() => row(cells),
            _ if section.is_some() => title(&text).or_else(|| untagged(&block.text, &subheading)),
            _ => title(&text).filter(|_| text.contains("[Rule")),
        };
        let Some((rule, tag, rest)) = entry else {
            if let Some(open) = found.last_mut().filter(|_| is_open) {
                detail(&block.text, open);
            }
            continue;
        };
        let kind = match rule {
            Some(4) if says(&tag, &["uncertain", "unsure"]) => Type::Uncertain,
            Some(rule) => Type::of_rule(rule)
                .ok_or_else(|| Error::new(file, Some(block.line), super::listed::no_such_rule(rule)))?,
            None => Type::Noted,
        };
        // Some writers put the details on the title's line.
        let mut parts = rest.split(" | ").flat_map(|part| part.split(" — Found during"));
        let mut deviation = Deviation::new(kind, parts.next().unwrap_or("").trim());
        deviation.security = says(&tag, &["security"]);
        if rule == Some(4) {
            deviation.status =
                Some(claimed(&format!("{subheading} {tag} {rest}")).unwrap_or(Status::PendingApproval));
        }
        parts.for_each(|part| detail(part, &mut deviation));
        found.push(deviation);
        is_open = true;
    }
    Ok(found)
}

/// Splits `1. [Rule 2 - Missing Critical] Added a bound` into the rule, the tag and the rest.
pub(super) fn title(text: &str) -> Option<(Option<u8>, String, String)> {
    let start = text.trim_start_matches(|c: char| !c.is_alphabetic() && c != '[' && c != '(');
    let number = |tag: &str| {
        let digits = tag.to_lowercase().split_once("rule")?.1.trim_start_matches(['s', ' ', '#']).to_owned();
        digits.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u8>().ok()
    };
    let separators = [' ', ':', '-', '—', '–', '.'];
    for (open, close) in [('[', ']'), ('(', ')')] {
        let Some((before, rest)) = start.split_once(open) else { continue };
        let Some((tag, after)) = rest.split_once(close) else { continue };
        let is_ends = before.is_empty()
            || after.trim_matches(separators).is_empty() && label(before).is_none()
            || open == '[' && before.len() < 16 && label(before).is_none();
        if let Some(rule) = number(tag).filter(|_| is_ends && !says(before, &["total", "none", "no"])) {
            let description = if after.trim_matches(separators).is_empty() { before } else { after };
            return Some((
                Some(rule),
                tag.to_owned(),
                description.trim_start_matches(separators).trim().to_owned(),
            ));
        }
    }
    let (tag, rest) = start.split_once(':').filter(|(tag, _)| tag.starts_with("Rule ") && tag.len() < 40)?;
    Some((Some(number(tag)?), tag.to_owned(), rest.trim().to_owned())).filter(|(_, _, rest)| !rest.is_empty())
}

/// A numbered entry that names no rule.
fn untagged(raw: &str, subheading: &str) -> Option<(Option<u8>, String, String)> {
    let (number, rest) = raw.strip_prefix("**")?.split_once(". ")?;
    number.parse::<u32>().ok()?;
    let rule = title(&format!("[{subheading}]")).and_then(|(rule, ..)| rule);
    Some((rule, String::new(), plain(rest.split("**").next()?)))
}

fn row(cells: &[(String, String)]) -> Option<(Option<u8>, String, String)> {
    let cell = |names: &[&str]| cells.iter().find(|(name, _)| says(name, names)).map(|(_, cell)| plain(cell));
    let tag = cell(&["rule", "type"])?;
    let rule = tag.chars().find_map(|c| c.to_digit(10)).and_then(|digit| u8::try_from(digit).ok());
    let files =
        cell(&["file", "files", "location"]).map(|files| format!(" | Files: {files}")).unwrap_or_default();
    Some((rule, tag, cell(&["description", "issue", "deviation", "what", "summary"])? + &files))
}

fn claimed(text: &str) -> Option<Status> {
    if says(text, &["rejected", "declined"]) {
        Some(Status::Rejected)
    } else if says(text, &["not approved", "pending", "pending_approval", "awaiting"]) {
        Some(Status::PendingApproval)
    } else {
        says(text, &["approved"]).then_some(Status::Approved)
    }
}

fn detail(text: &str, deviation: &mut Deviation) {
    let Some((name, value)) = label(text) else { return };
    let is_rule_4 = deviation.rule == Some(4);
    if is_rule_4 && says(&name, &["status", "decision", "approval", "resolution", "approved by"]) {
        deviation.status = claimed(&format!("{name} {value}")).or(deviation.status);
    }
    let field = match name.as_str() {
        "issue" | "reason" | "why" | "problem" => &mut deviation.reason,
        // Backticks in such prose hold file names and commands as often as they hold the added code.
        "fix" if deviation.rule == Some(2) => {
            return deviation.added = format!("Fix: {}", plain(value).replace('`', ""));
        }
        "added" => &mut deviation.added,
        "fix" | "proposed" | "proposal" | "change" if is_rule_4 => &mut deviation.proposed,
        "current" => &mut deviation.current,
        "question" => &mut deviation.question,
        "command" => &mut deviation.command,
        "approved by" => &mut deviation.approved_by,
        _ if name.starts_with("file") || name == "location" => {
            deviation.location = crate::brief::paths::listed(value).join(", ");
            return;
        }
        _ => return,
    };
    *field = plain(value);
}
