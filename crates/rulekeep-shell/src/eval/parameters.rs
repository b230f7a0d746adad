//! `$name` and `${name…}`.

use super::Reader;
use super::expand::Fields;
use crate::holes::{is_hole, is_known};
use crate::syntax::{Operator, Word, bare};
use crate::wildcard::Wildcard;

impl Reader<'_> {
    /// The items of a variable; `None` if it comes from the environment.
    pub fn variable(&mut self, name: &str) -> Option<Vec<String>> {
        let shell = &self.shell;
        let one = |text: &str| Some(vec![text.to_owned()]);
        let all_known = |count: usize| shell.args.iter().take(count).all(|arg| is_known(arg));
        let items = match name {
            "@" | "*" => Some(shell.args.to_vec()),
            "#" => all_known(usize::MAX).then(|| vec![shell.args.len().to_string()]),
            "?" => one("0").filter(|_| self.last.status() == Some(true)),
            "0" => one(&shell.name),
            "PWD" => one(&shell.cwd),
            "BASH_SOURCE" => one(&shell.file),
            _ => match (name.parse::<usize>(), shell.get(name)) {
                (Ok(number), _) => match shell.args.get(number.wrapping_sub(1)) {
                    Some(arg) => one(arg),
                    None => all_known(number).then(Vec::new),
                },
                (_, Some(variable)) => Some(variable.items.clone()),
                _ if name == "HOME" => one(self.view.world.home()?.to_str()?),
                _ => None,
            },
        }?;
        self.view.bytes.spend(items.iter().map(|item| item.len() + 24).sum()).then_some(items)
    }

    pub(super) fn add_parameter(
        &mut self,
        name: &str,
        index: Option<&Word>,
        operator: &Operator,
        (source, quoted): (&str, bool),
        fields: &mut Fields,
    ) {
        let spread =
            index.and_then(|index| bare(index)).or(Some(name)).filter(|sign| matches!(*sign, "@" | "*"));
        let mut items = if self.view.bytes.is_spent() { None } else { self.variable(name) };
        if spread.is_none() {
            let at = index.map_or(Some(0), |index| self.arithmetic_word(index));
            items = items.zip(at).and_then(|(items, at)| item_at(items, at));
        }
        if let Operator::Fallback { sign, colon, word } = operator {
            // A variable that neither the command nor our own environment sets is very likely unset.
            if items.is_none() && self.shell.get(name).is_none() && self.is_absent(name) {
                self.recheck(format!("`{name}` is taken to be unset"));
                items = Some(Vec::new());
            }
            let is_set = items.as_ref().and_then(|items| match &items[..] {
                [item] if *colon && item.chars().all(is_hole) => item.is_empty().then_some(false),
                items => Some(!items.is_empty()),
            });
            match (sign, is_set) {
                (b'-', Some(false)) | (b'+', Some(true)) => return self.add_word(word, quoted, fields),
                (b'=', Some(false)) => {
                    let value = self.expand_text(word);
                    self.set(name, value.clone());
                    items = Some(vec![value]);
                }
                (b'+', Some(false)) => items = Some(Vec::new()),
                (b'?', Some(false)) | (_, None) => {
                    self.expand_text(word);
                    items = None;
                }
                _ => {}
            }
        }
        let is_list = spread.is_some();
        let values = match self.apply(operator, name, items, is_list) {
            None => vec![self.holes.make(source)],
            Some(values) if spread == Some("*") && quoted => {
                let separator = self.shell.value("IFS").unwrap_or(" ").chars().next();
                vec![values.join(&separator.map(String::from).unwrap_or_default())]
            }
            Some(values) if values.is_empty() && !is_list => vec![String::new()],
            Some(values) => values,
        };
        self.add_values(&values, quoted, fields);
    }

    fn is_absent(&self, name: &str) -> bool {
        const SET_BY_BASH: [&str; 9] =
            ["RANDOM", "UID", "EUID", "PPID", "SECONDS", "LINENO", "OSTYPE", "HOSTNAME", "OLDPWD"];
        crate::syntax::name_length(name) == name.len()
            && !name.starts_with("BASH")
            && !SET_BY_BASH.contains(&name)
            && !self.view.bytes.is_spent()
            && !self.view.world.has_variable(name)
    }

    fn apply(
        &mut self,
        operator: &Operator,
        name: &str,
        items: Option<Vec<String>>,
        is_list: bool,
    ) -> Option<Vec<String>> {
        let known =
            |items: Option<Vec<String>>| items.filter(|items| items.iter().all(|item| is_known(item)));
        match operator {
            Operator::Plain | Operator::Fallback { .. } => items,
            Operator::Length if is_list => Some(vec![known(items)?.len().to_string()]),
            Operator::Length => Some(vec![known(items)?.concat().chars().count().to_string()]),
            Operator::Indirect if is_list => {
                Some((0..known(items)?.len()).map(|index| index.to_string()).collect())
            }
            Operator::Indirect => item_at(self.variable(known(items)?.first()?)?, 0),
            Operator::Case { upper, all } => {
                Some(items?.iter().map(|item| change_case(item, *upper, *all)).collect())
            }
            Operator::Trim { from_end, longest, pattern } => {
                let pattern = self.wildcard_for(pattern, items.as_deref(), 1)?;
                Some(
                    known(items)?
                        .iter()
                        .map(|item| trim(item, &pattern, *from_end, *longest).to_owned())
                        .collect(),
                )
            }
            Operator::Replace { mode, pattern, with } => {
                let with = self.expand_text(with);
                let pattern = self.wildcard_for(pattern, items.as_deref(), 2)?;
                let items = known(items).filter(|_| !with.contains('&'))?;
                self.view
                    .bytes
                    .spend(items.iter().map(|item| item.len().saturating_mul(with.len())).sum())
                    .then_some(())?;
                Some(items.iter().map(|item| replace(item, &pattern, *mode, &with)).collect())
            }
            Operator::Slice { offset, length } => {
                let offset = self.arithmetic_word(offset);
                let length = length.as_ref().map(|length| self.arithmetic_word(length));
                let (mut items, length) =
                    (known(items)?, length.map_or(Some(None), |length| length.map(Some))?);
                if matches!(name, "@" | "*") {
                    items.insert(0, self.shell.name.clone());
                }
                Some(match is_list {
                    true => slice(&items, offset?, length).to_vec(),
                    false => vec![
                        slice(&items.concat().chars().collect::<Vec<_>>(), offset?, length).iter().collect(),
                    ],
                })
            }
        }
    }

    /// The pattern, if there is work left to try it at each place (`power` 1) or each span (2) of the items.
    fn wildcard_for(&mut self, pattern: &Word, items: Option<&[String]>, power: u32) -> Option<Wildcard> {
        let pattern = self.expand_pattern(pattern);
        let wildcard = Wildcard::new(&pattern);
        let power = if wildcard.exact().is_some() { 1 } else { power };
        let costs = items?
            .iter()
            .map(|item| wildcard.cost(item.len()).saturating_mul(item.len().saturating_pow(power)));
        let cost = costs.fold(0, usize::saturating_add);
        (is_known(&pattern) && cost < crate::limits::MAX_BYTES && self.view.bytes.spend(cost))
            .then_some(wildcard)
    }
}

/// No item for an index past the end. A hole in an array may stand for several items.
fn item_at(mut items: Vec<String>, at: i64) -> Option<Vec<String>> {
    if at != 0 && !items.iter().all(|item| is_known(item)) {
        return None;
    }
    let at = usize::try_from(if at < 0 { at + i64::try_from(items.len()).ok()? } else { at }).ok()?;
    Some(if at < items.len() { vec![items.swap_remove(at)] } else { Vec::new() })
}

fn slice<T>(items: &[T], offset: i64, length: Option<i64>) -> &[T] {
    let size = |number: i64| usize::try_from(number.unsigned_abs()).unwrap_or(usize::MAX);
    let start =
        if offset < 0 { items.len().checked_sub(size(offset)).unwrap_or(items.len()) } else { size(offset) };
    let end = match length {
        None => items.len(),
        Some(length @ ..0) => items.len().saturating_sub(size(length)),
        Some(length) => start.saturating_add(size(length)).min(items.len()),
    };
    items.get(start..end).unwrap_or(&[])
}

fn change_case(text: &str, upper: bool, all: bool) -> String {
    let (head, tail) =
        text.split_at(if all { text.len() } else { text.chars().next().map_or(0, char::len_utf8) });
    (if upper { head.to_uppercase() } else { head.to_lowercase() }) + tail
}

fn cuts(text: &str) -> impl DoubleEndedIterator<Item = usize> {
    (0..=text.len()).filter(|&at| text.is_char_boundary(at))
}

fn trim<'t>(text: &'t str, pattern: &Wildcard, from_end: bool, longest: bool) -> &'t str {
    let mut kept = cuts(text).filter_map(|at| {
        let (head, tail) = text.split_at(at);
        if from_end { pattern.matches(tail).then_some(head) } else { pattern.matches(head).then_some(tail) }
    });
    (if from_end == longest { kept.next() } else { kept.next_back() }).unwrap_or(text)
}

fn replace(text: &str, pattern: &Wildcard, mode: Option<u8>, with: &str) -> String {
    if let Some(end @ (b'#' | b'%')) = mode {
        let kept = trim(text, pattern, end == b'%', true);
        let matched = kept.len() < text.len() || pattern.matches("");
        return if !matched {
            text.into()
        } else if end == b'#' {
            format!("{with}{kept}")
        } else {
            format!("{kept}{with}")
        };
    }
    let most = if mode.is_some() { usize::MAX } else { 1 };
    if let Some(exact) = pattern.exact() {
        return text.replacen(exact, with, if exact.is_empty() { 0 } else { most });
    }
    let (mut result, mut rest, mut count) = (String::new(), text, 0);
    while let Some(c) = rest.chars().next().filter(|_| count < most) {
        let after = trim(rest, pattern, false, true);
        if after.len() < rest.len() {
            result.push_str(with);
            (rest, count) = (after, count + 1);
        } else {
            result.push(c);
            rest = &rest[c.len_utf8()..];
        }
    }
    result + rest
}
