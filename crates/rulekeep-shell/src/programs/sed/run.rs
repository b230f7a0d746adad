//! Runs a sed script over a text.

use super::parse::{Action, Address, Command, Pattern, Script};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::limits::MAX_BYTES;
use crate::regex::compile;

impl Pattern {
    /// The regex, if there is work left to run it over `line`.
    fn ready(&self, reader: &mut Reader, line: &str) -> Option<&regex_lite::Regex> {
        let compiles = if self.regex.get().is_none() { 16_384 } else { 0 };
        reader
            .view
            .bytes
            .spend(compiles + line.len().saturating_mul(8 + self.source.len() / 4))
            .then_some(())?;
        self.regex.get_or_init(|| compile(&self.source, self.ignore_case)).as_ref().filter(|_| is_known(line))
    }
}

struct Line<'t> {
    text: &'t str,
    number: usize,
    is_last: bool,
}

impl Address {
    fn holds(&self, reader: &mut Reader, line: &Line) -> Option<bool> {
        match self {
            Self::Line(number) => Some(*number == line.number),
            Self::Last => Some(line.is_last),
            Self::Match(pattern) => Some(pattern.ready(reader, line.text)?.is_match(line.text)),
            Self::Unfollowed => None,
        }
    }
}

impl Command {
    /// `in_range` is whether its range began on an earlier line and has not ended.
    fn selects(&self, reader: &mut Reader, line: &Line, in_range: &mut bool) -> Option<bool> {
        let Some(from) = &self.from else { return Some(!self.negated) };
        let was_in_range = *in_range;
        let selected = was_in_range || from.holds(reader, line)?;
        *in_range = selected
            && match &self.to {
                None => false,
                Some(Address::Line(last)) => line.number < *last,
                Some(Address::Match(_)) if !was_in_range => true,
                Some(to) => !to.holds(reader, line)?,
            };
        Some(selected != self.negated)
    }
}

impl Script {
    /// `None` if the script does something that we do not follow.
    pub fn run(&self, reader: &mut Reader, text: &str, quiet: bool) -> Option<String> {
        let end = if self.takes_whole_text { '\0' } else { '\n' };
        let only_substitutes = self
            .commands
            .iter()
            .all(|command| matches!(command.action, Action::Substitute { print: false, .. }));
        (!self.takes_whole_text || (only_substitutes && !text.contains(end))).then_some(())?;
        let mut output = String::new();
        let mut in_range = vec![false; self.commands.len()];
        let mut lines = text.split_inclusive(end).enumerate().peekable();
        while let Some((index, whole)) = lines.next() {
            reader.view.bytes.spend(32 * self.commands.len() + whole.len()).then_some(())?;
            if !is_known(whole) {
                output.extend([HOLE, "\n"]);
                continue;
            }
            let mut space = whole.strip_suffix(end).unwrap_or(whole).to_owned();
            let (mut appended, mut at, mut deleted, mut quit) = (String::new(), 0, false, false);
            while let Some(command) = self.commands.get(at).filter(|_| !deleted && !quit) {
                let line = Line { text: &space, number: index + 1, is_last: lines.peek().is_none() };
                let selected = command.selects(reader, &line, &mut in_range[at])?;
                at += 1;
                match &command.action {
                    Action::Block(end) if !selected => at = *end,
                    _ if !selected => {}
                    Action::Block(_) => {}
                    Action::Unfollowed => return None,
                    Action::Simple('d') => deleted = true,
                    Action::Simple('q') => quit = true,
                    Action::Simple(_) => output.extend([&space, "\n"]),
                    Action::Text('a', text) => appended.push_str(text),
                    Action::Text(letter, text) => {
                        deleted = *letter == 'c';
                        output.push_str(if deleted && in_range[at - 1] { "" } else { text });
                    }
                    Action::Transliterate(pairs) => {
                        reader.view.bytes.spend(space.len() * pairs.len()).then_some(())?;
                        space = space
                            .chars()
                            .map(|c| pairs.iter().find(|pair| pair.0 == c).map_or(c, |pair| pair.1))
                            .collect();
                    }
                    Action::Substitute { pattern, with, all, nth, print } => {
                        if self.sees_line_break && !self.takes_whole_text && whole.ends_with('\n') {
                            let line = format!("{space}\n");
                            let mut found = pattern.ready(reader, &line)?.find_iter(&line);
                            (!found.any(|hit| !hit.is_empty() && hit.end() == line.len())).then_some(())?;
                        }
                        let found =
                            pattern.ready(reader, &space)?.captures_iter(&space).skip(nth.saturating_sub(1));
                        let (mut changed, mut done, mut count) = (String::new(), 0, 0);
                        for groups in found.take(if *all { usize::MAX } else { 1 }) {
                            let whole = groups.get(0)?;
                            reader
                                .view
                                .bytes
                                .spend(with.len().saturating_mul(1 + whole.len() / 4))
                                .then_some(())?;
                            changed.push_str(&space[done..whole.start()]);
                            groups.expand(with, &mut changed);
                            (done, count) = (whole.end(), count + 1);
                        }
                        space = changed + &space[done..];
                        if *print && count > 0 {
                            output.extend([&space, "\n"]);
                        }
                    }
                }
                (output.len() + space.len() + appended.len() < MAX_BYTES).then_some(())?;
            }
            if !quiet && !deleted {
                output.extend([
                    space.as_str(),
                    if whole.ends_with(end) || !appended.is_empty() { "\n" } else { "" },
                ]);
            }
            output.push_str(&appended);
            if quit {
                break;
            }
        }
        Some(output)
    }
}
