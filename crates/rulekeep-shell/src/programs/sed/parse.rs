//! Reads a sed script.

use std::cell::OnceCell;

use crate::holes::is_hole;
use crate::regex::{Dialect, replacement, translate, unescaped};

#[derive(Default)]
pub struct Script {
    pub(super) commands: Vec<Command>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub runs_commands: bool,
    /// The whole text is one line, as with `perl -0777` and `sed -z`.
    pub takes_whole_text: bool,
    /// A line has its line break, as in Perl.
    pub(super) sees_line_break: bool,
}

pub(super) struct Command {
    pub from: Option<Address>,
    pub to: Option<Address>,
    pub negated: bool,
    pub action: Action,
}

pub(super) enum Address {
    Line(usize),
    Last,
    Match(Pattern),
    Unfollowed,
}

/// Compiled only when the script is run.
pub(super) struct Pattern {
    pub source: String,
    pub ignore_case: bool,
    pub regex: OnceCell<Option<regex_lite::Regex>>,
}

pub(super) enum Action {
    /// `with` is in the syntax of `Captures::expand`.
    Substitute {
        pattern: Pattern,
        with: String,
        all: bool,
        nth: usize,
        print: bool,
    },
    Transliterate(Vec<(char, char)>),
    /// `a`, `i` or `c`.
    Text(char, String),
    /// `d`, `p` or `q`.
    Simple(char),
    /// `{`, with the index of the command after its `}`.
    Block(usize),
    /// One whose effect on the text we do not work out.
    Unfollowed,
}

struct Parser<'s> {
    rest: &'s str,
    dialect: Dialect,
    script: Script,
}

impl Script {
    pub fn parse(source: &str, dialect: Dialect) -> Option<Self> {
        let mut parser = Parser { rest: source, dialect, script: Self::default() };
        let mut blocks = Vec::new();
        loop {
            parser.rest = parser.rest.trim_start_matches(|c: char| c.is_whitespace() || c == ';');
            if parser.rest.is_empty() {
                return blocks.is_empty().then_some(parser.script);
            }
            let count = parser.script.commands.len();
            if parser.eat('}') {
                parser.script.commands[blocks.pop()?..][0].action = Action::Block(count);
            } else if parser.eat('#') {
                parser.line();
            } else {
                let command = parser.command()?;
                blocks.extend(matches!(command.action, Action::Block(_)).then_some(count));
                parser.script.commands.push(command);
            }
        }
    }

    /// Perl code that is nothing but `s///` commands.
    pub fn from_perl(code: &str) -> Option<Self> {
        let only_substitutes = |script: &Self| {
            script
                .commands
                .iter()
                .all(|command| command.from.is_none() && matches!(command.action, Action::Substitute { .. }))
        };
        Self::parse(code, Dialect::Perl)
            .filter(|script| code.starts_with('s') && !script.runs_commands && only_substitutes(script))
            .map(|script| Self { sees_line_break: true, ..script })
    }
}

impl<'s> Parser<'s> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, c: char) -> bool {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        self.rest.strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'s str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn line(&mut self) -> String {
        self.take_while(|c| c != '\n').trim_start().to_owned()
    }

    /// Text up to `end`, which a backslash or a regex's brackets make plain.
    fn delimited(&mut self, end: char, is_regex: bool) -> Option<String> {
        let (mut text, mut bracket) = (String::new(), None);
        loop {
            match self.next()? {
                '\\' if bracket.is_none() => match self.next()? {
                    c if c == end && is_regex && end != '/' => text.extend(['[', c, ']']),
                    c if c == end && end != '&' => text.push(c),
                    c => text.extend(['\\', c]),
                },
                c if c == end && bracket.is_none() => return Some(text),
                c => {
                    bracket = match (c, bracket) {
                        ('[', None) if is_regex && self.dialect != Dialect::Perl => {
                            Some(text.len() + 1 + usize::from(self.rest.starts_with('^')))
                        }
                        (']', Some(start))
                            if text.len() > start
                                && !(text.ends_with(':') && text[start..].contains("[:")) =>
                        {
                            None
                        }
                        _ => bracket,
                    };
                    text.push(c);
                }
            }
        }
    }

    fn pattern(&self, text: &str, ignore_case: bool) -> Pattern {
        // An empty regex means the last one used, and Perl fills variables in: neither is followed.
        let names_variable = |(at, _): (usize, &str)| {
            text[at + 1..].starts_with(char::is_alphabetic) && !text[..at].ends_with('\\')
        };
        let is_open = text.is_empty()
            || (self.dialect == Dialect::Perl && text.match_indices(['$', '@']).any(names_variable));
        let regex = if is_open { OnceCell::from(None) } else { OnceCell::new() };
        Pattern { source: translate(text, self.dialect), ignore_case, regex }
    }

    fn address(&mut self) -> Option<Option<Address>> {
        let end = match () {
            () if self.eat('$') => return Some(Some(Address::Last)),
            () if self.eat('/') => '/',
            () if self.eat('\\') => self.next()?,
            () => {
                let text = self.take_while(|c| c.is_ascii_digit() || matches!(c, '~' | '+') || is_hole(c));
                let line = text.parse().ok().filter(|line| *line > 0 && !text.starts_with('+'));
                return Some((!text.is_empty()).then(|| line.map_or(Address::Unfollowed, Address::Line)));
            }
        };
        let text = self.delimited(end, true)?;
        let ignore_case = self.eat('I');
        Some(Some(Address::Match(self.pattern(&text, ignore_case))))
    }

    fn command(&mut self) -> Option<Command> {
        let from = self.address()?;
        let to = if self.eat(',') { self.address()? } else { None };
        let negated = self.eat('!');
        self.take_while(|c| c == ' ');
        let action = match self.next()? {
            '{' => Action::Block(0),
            's' => self.substitution()?,
            'y' => {
                let end = self.next()?;
                let [from, to] = [self.delimited(end, false)?, self.delimited(end, false)?]
                    .map(|text| crate::escapes::decode(&text));
                Action::Transliterate(from.chars().zip(to.chars()).take(256).collect())
            }
            letter @ ('a' | 'i' | 'c') => Action::Text(letter, self.text()),
            letter @ ('d' | 'p' | 'q') => {
                self.take_while(|c| c.is_ascii_digit());
                Action::Simple(letter)
            }
            letter => {
                match letter {
                    'r' | 'R' | 'w' | 'W' | 'e' => self.outside(letter),
                    ':' | 'b' | 't' | 'T' | 'l' | 'Q' => {
                        _ = self.take_while(|c| !matches!(c, ';' | '\n' | '}'))
                    }
                    _ => "=DFgGhHnNPxz".contains(letter).then_some(())?,
                }
                Action::Unfollowed
            }
        };
        Some(Command { from, to, negated, action })
    }

    fn outside(&mut self, letter: char) {
        let argument = self.line();
        match letter {
            'r' | 'R' => self.script.reads.push(argument),
            'w' | 'W' => self.script.writes.push(argument),
            _ => self.script.runs_commands = true,
        }
    }

    fn text(&mut self) -> String {
        if self.eat('\\') {
            self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
        }
        let mut text = String::new();
        while let Some(c) = self.next().filter(|c| *c != '\n') {
            text.extend(if c == '\\' { self.next().map(unescaped) } else { Some(c) });
        }
        text + "\n"
    }

    fn substitution(&mut self) -> Option<Action> {
        let end = self.next()?;
        let (regex, with) = (self.delimited(end, true)?, self.delimited(end, false)?);
        let letters = if self.dialect == Dialect::Perl { "gimse" } else { "gpiImMe" };
        let flags = self.take_while(|c| letters.contains(c) || c.is_ascii_digit());
        self.script.runs_commands |= flags.contains('e');
        if self.dialect != Dialect::Perl && self.rest.starts_with('w') {
            self.next();
            self.outside('w');
        }
        let nth = flags.matches(|c: char| c.is_ascii_digit()).collect::<String>().parse().unwrap_or(1);
        let regex = if flags.contains(['m', 'M']) && self.dialect != Dialect::Perl {
            String::new()
        } else if flags.contains(['m', 's']) {
            format!("(?{}){regex}", flags.matches(['m', 's']).collect::<String>())
        } else {
            regex
        };
        let pattern = self.pattern(&regex, flags.contains(['i', 'I']));
        let with = replacement(&with, self.dialect == Dialect::Perl);
        Some(Action::Substitute { pattern, with, all: flags.contains('g'), nth, print: flags.contains('p') })
    }
}
