//! find, evaluated against the files.

use std::cell::RefCell;

use super::conditions::{any_of, both};
use super::xargs::with_items;
use super::{Call, Exit};
use crate::escapes;
use crate::eval::{Reader, Walk};
use crate::holes::{HOLE, is_known, known};
use crate::limits::MAX_NESTING;
use crate::regex::{Dialect, compile, translate};
use crate::view::{base_name, folder_name, join};
use crate::wildcard::Wildcard;
use crate::world::Kind;

enum Term<'c> {
    All(Vec<Term<'c>>),
    Any(Vec<Term<'c>>),
    Not(Box<Term<'c>>),
    Constant(Option<bool>),
    Name {
        pattern: Wildcard,
        whole: bool,
        folded: bool,
    },
    Regex(regex_lite::Regex),
    /// A test on the entry, and its argument.
    Test(&'c str, &'c str),
    Prune,
    Quit,
    Delete,
    Print(&'c str),
    Run {
        command: &'c [String],
        in_folder: bool,
        batch: Option<RefCell<Vec<String>>>,
    },
}

#[derive(Default)]
struct Parser<'c> {
    rest: &'c [String],
    depth: usize,
    min_depth: usize,
    max_depth: Option<usize>,
    follows_links: bool,
    is_extended: bool,
    depth_first: bool,
    has_action: bool,
    has_effect: bool,
    is_lost: bool,
    outputs: Vec<&'c str>,
}

impl<'c> Parser<'c> {
    fn take(&mut self) -> &'c str {
        self.rest.split_off_first().map_or("", String::as_str)
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        let found = self.rest.first().is_some_and(|word| words.contains(&word.as_str()));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn alternatives(&mut self) -> Term<'c> {
        let mut choices = Vec::new();
        loop {
            let mut terms = Vec::new();
            while self.rest.first().is_some_and(|word| !matches!(word.as_str(), ")" | "-o" | "-or")) {
                if !self.eat(&["-a", "-and"]) {
                    terms.push(self.term());
                }
            }
            choices.push(Term::All(terms));
            if !self.eat(&["-o", "-or"]) {
                return Term::Any(choices);
            }
        }
    }

    fn term(&mut self) -> Term<'c> {
        self.depth += 1;
        let word = self.take();
        self.has_action |=
            word.starts_with("-print") || word.starts_with("-fp") || matches!(word, "-ls" | "-fls");
        let term = match word {
            _ if self.depth > MAX_NESTING => self.give_up(),
            "!" | "-not" => Term::Not(Box::new(self.term())),
            "(" => {
                let inner = self.alternatives();
                if self.eat(&[")"]) { inner } else { self.give_up() }
            }
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                let folded = word.starts_with("-i");
                known(self.take()).filter(|pattern| pattern.len() < 1024).map_or(
                    Term::Constant(None),
                    |pattern| {
                        let pattern = if folded { pattern.to_lowercase() } else { pattern.to_owned() };
                        let pattern = Wildcard::new(&pattern.replace('(', "\\("));
                        Term::Name { pattern, whole: !matches!(word, "-name" | "-iname"), folded }
                    },
                )
            }
            "-regex" | "-iregex" => {
                // The default syntax is Emacs's: basic, but with plain `+` and `?`.
                let source = match (self.take(), self.is_extended) {
                    (pattern, true) => translate(pattern, Dialect::Extended),
                    (pattern, false) => {
                        translate(&pattern.replace('+', "\\+").replace('?', "\\?"), Dialect::Basic)
                    }
                };
                compile(&format!("^(?:{source})$"), word == "-iregex")
                    .map_or(Term::Constant(None), Term::Regex)
            }
            "-type" | "-xtype" | "-size" | "-newer" | "-mtime" | "-mmin" | "-perm" => {
                Term::Test(word, self.take())
            }
            "-empty" | "-executable" => Term::Test(word, ""),
            "-false" => Term::Constant(Some(false)),
            "-prune" => Term::Prune,
            "-quit" => Term::Quit,
            "-print" => Term::Print("%p\\n"),
            "-print0" => Term::Print("%p\\0"),
            "-printf" => Term::Print(self.take()),
            "-ls" => Term::Print("%?\\n"),
            "-delete" => {
                (self.has_action, self.has_effect, self.depth_first) = (true, true, true);
                Term::Delete
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => self.command(word.ends_with("dir")),
            "-readable" | "-writable" | "-nouser" | "-nogroup" => Term::Constant(None),
            "-user" | "-group" | "-uid" | "-gid" | "-atime" | "-ctime" | "-amin" | "-cmin" | "-newermt"
            | "-anewer" | "-cnewer" | "-links" | "-inum" | "-samefile" | "-lname" | "-ilname" | "-fstype" => {
                self.take();
                Term::Constant(None)
            }
            _ => self.setting(word),
        };
        self.depth -= 1;
        term
    }

    fn setting(&mut self, word: &str) -> Term<'c> {
        match word {
            "-maxdepth" | "-mindepth" => match self.take().parse() {
                Ok(depth) if word == "-maxdepth" => self.max_depth = Some(depth),
                Ok(depth) => self.min_depth = depth,
                Err(_) => return Term::Constant(None),
            },
            "-regextype" => {
                self.is_extended = matches!(self.take(), "posix-extended" | "egrep" | "posix-egrep" | "awk")
            }
            "-depth" | "-d" => self.depth_first = true,
            "-follow" => self.follows_links = true,
            "-fprint" | "-fprint0" | "-fls" | "-fprintf" => {
                let file = self.take();
                self.outputs.push(file);
                if word == "-fprintf" {
                    self.take();
                }
            }
            "-true" | "-xdev" | "-mount" | "-noleaf" | "-nowarn" | "-ignore_readdir_race" => {}
            _ => return self.give_up(),
        }
        Term::Constant(Some(true))
    }

    fn command(&mut self, in_folder: bool) -> Term<'c> {
        let rest = self.rest;
        let ends = |at: &usize| rest[*at] == ";" || (rest[*at] == "+" && rest[*at - 1] == "{}");
        let Some(end) = (1..rest.len()).find(ends) else { return self.give_up() };
        (self.has_action, self.has_effect, self.rest) = (true, true, &rest[end + 1..]);
        let batch = (rest[end] == "+" && !in_folder).then(RefCell::default);
        Term::Run { command: &rest[..end - usize::from(batch.is_some())], in_folder, batch }
    }

    fn give_up(&mut self) -> Term<'c> {
        (self.is_lost, self.rest) = (true, &[]);
        Term::Constant(None)
    }
}

/// The walk's place and what it has done so far.
struct Visit<'v> {
    path: &'v str,
    root: &'v str,
    kind: Kind,
    /// Every test so far was decided. If not, an action is taken on an unknown path.
    is_sure: bool,
    pruned: bool,
    quit: bool,
}

impl Term<'_> {
    fn apply(&self, reader: &mut Reader, visit: &mut Visit) -> Option<bool> {
        let path = if visit.is_sure { visit.path } else { HOLE };
        match self {
            Term::All(terms) | Term::Any(terms) => {
                let goes_on = matches!(self, Term::All(_));
                let (mut answer, was_sure) = (Some(goes_on), visit.is_sure);
                for term in terms {
                    answer = (if goes_on { both } else { any_of })(answer, term.apply(reader, visit));
                    if answer == Some(!goes_on) {
                        break;
                    }
                    visit.is_sure &= answer.is_some();
                }
                visit.is_sure = was_sure;
                return answer;
            }
            Term::Not(term) => return term.apply(reader, visit).map(|answer| !answer),
            Term::Constant(answer) => return *answer,
            Term::Name { pattern, whole, folded } => {
                let text = known(if *whole { visit.path } else { base_name(visit.path) })?;
                reader.view.bytes.spend(pattern.cost(text.len()) / 8).then_some(())?;
                return Some(if *folded {
                    pattern.matches(&text.to_lowercase())
                } else {
                    pattern.matches(text)
                });
            }
            Term::Regex(regex) => {
                return reader
                    .view
                    .bytes
                    .spend(regex.as_str().len() * 8)
                    .then_some(regex.is_match(known(visit.path)?));
            }
            Term::Test(test, argument) => return entry_test(reader, visit, test, argument),
            Term::Prune => visit.pruned = true,
            Term::Quit => visit.quit = true,
            // Without `-r` only an empty folder goes, and what was in it has been reported.
            Term::Delete
                if visit.kind == Kind::Folder && entry_test(reader, visit, "-empty", "") != Some(true) => {}
            Term::Delete => reader.remove(path),
            Term::Print(format) => reader.print(&printed(format, path, visit.root)),
            Term::Run { batch: Some(batch), .. } => batch.borrow_mut().push(path.to_owned()),
            Term::Run { command, in_folder, .. } => {
                let item =
                    if *in_folder && visit.is_sure { join(".", base_name(path)) } else { path.to_owned() };
                let argv = with_items(reader, command, Some("{}"), &[item])?;
                let folder = in_folder.then(|| if visit.is_sure { folder_name(path) } else { HOLE });
                let tested = std::mem::replace(&mut reader.tested, true);
                let outcome = reader.spawn(&argv, folder);
                reader.tested = tested;
                return outcome.status();
            }
        }
        Some(true)
    }

    fn run_batches(&self, reader: &mut Reader) {
        match self {
            Term::All(terms) | Term::Any(terms) => terms.iter().for_each(|term| term.run_batches(reader)),
            Term::Not(term) => term.run_batches(reader),
            Term::Run { command, batch: Some(batch), .. } => {
                let mut paths = batch.take();
                paths.dedup();
                if !paths.is_empty() {
                    reader.spawn(&[command, &paths[..]].concat(), None);
                }
            }
            _ => {}
        }
    }
}

fn entry_test(reader: &mut Reader, visit: &Visit, test: &str, argument: &str) -> Option<bool> {
    let path = || reader.path(visit.path);
    let is_of_type = |kind| {
        let letter = match kind {
            Kind::File => 'f',
            Kind::Folder => 'd',
            Kind::Link => 'l',
            Kind::Other => {
                return argument.contains(['p', 's', 'b', 'c']).then_some(()).map_or(Some(false), |()| None);
            }
        };
        known(argument).filter(|_| is_known(visit.path)).map(|letters| letters.contains(letter))
    };
    if test == "-type" {
        return is_of_type(visit.kind);
    }
    let path = path()?;
    let entry = reader.view.entry(&path, test == "-xtype")?;
    let compare = |value: u64, spelled: &str| {
        let number: u64 = spelled.trim_start_matches(['+', '-']).parse().ok()?;
        Some(if spelled.starts_with('+') {
            value > number
        } else if spelled.starts_with('-') {
            value < number
        } else {
            value == number
        })
    };
    match test {
        "-xtype" => is_of_type(entry.kind),
        "-empty" if entry.kind == Kind::Folder => Some(reader.view.list(&path)?.is_empty()),
        "-empty" => Some(entry.kind == Kind::File && entry.size? == 0),
        "-executable" => Some(entry.mode? & 0o111 != 0),
        "-perm" => Some(entry.mode? == u32::from_str_radix(argument, 8).ok()?),
        "-newer" => Some(entry.modified? > reader.view.entry(&reader.path(argument)?, false)?.modified?),
        "-mtime" => compare(entry.age?.as_secs() / 86_400, argument),
        "-mmin" if argument.starts_with('-') => compare(entry.age?.as_secs() / 60, argument),
        "-mmin" => compare(entry.age?.as_secs() / 60 + 1, argument),
        _ => {
            let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
            let with_unit =
                units.into_iter().find_map(|(suffix, unit)| Some((argument.strip_suffix(suffix)?, unit)));
            let (number, unit) = with_unit.unwrap_or((argument, 512));
            compare(entry.size?.div_ceil(unit), number)
        }
    }
}

fn printed(format: &str, path: &str, root: &str) -> String {
    let (mut text, mut chars) = (String::new(), format.chars().take(256).collect::<String>());
    chars.extend((chars.len() < format.len()).then_some(HOLE));
    let mut chars = chars.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => escapes::decode_one(&mut chars, &mut text),
            '%' => text.push_str(match chars.next().filter(|_| is_known(path)) {
                Some('p') => path,
                Some('f') => base_name(path),
                Some('h') => folder_name(path),
                Some('P') => path.strip_prefix(root).unwrap_or(path).trim_start_matches('/'),
                _ => HOLE,
            }),
            _ => text.push(c),
        }
    }
    text
}

pub fn find(reader: &mut Reader, call: &Call) -> Exit {
    let mut parser = Parser { rest: call.args, ..Parser::default() };
    let mut follows_roots = false;
    while let Some(option) = ["-L", "-H", "-P", "-E"].into_iter().find(|option| parser.eat(&[option])) {
        parser.follows_links |= option == "-L";
        parser.is_extended |= option == "-E";
        follows_roots |= matches!(option, "-L" | "-H");
    }
    let count = parser
        .rest
        .iter()
        .take_while(|word| !word.starts_with('-') && !matches!(word.as_str(), "(" | "!"))
        .count();
    let roots: Vec<_> = if count == 0 { vec!["."] } else { (0..count).map(|_| parser.take()).collect() };
    let mut expression = parser.alternatives();
    parser.outputs.iter().for_each(|file| reader.write_unknown(file));
    if parser.is_lost || !parser.rest.is_empty() {
        return super::unknown_program(reader, "find");
    }
    if !parser.has_effect && !reader.streams.wanted {
        return Exit::unsure();
    }
    if !parser.has_action {
        expression = Term::All(vec![expression, Term::Print("%p\\n")]);
    }
    let mut search = Search { expression: &expression, settings: &parser, root: "", quit: false };
    for root in roots {
        search.root = root;
        match reader.kind(root, follows_roots) {
            Some(kind) => search.visit(reader, root, kind, 0),
            None if reader.is_missing(root) => {}
            None => search.apply(reader, HOLE, Kind::File, false).map_or((), drop),
        }
    }
    expression.run_batches(reader);
    Exit::status(None)
}

struct Search<'s, 'c> {
    expression: &'s Term<'c>,
    settings: &'s Parser<'c>,
    root: &'s str,
    quit: bool,
}

impl Search<'_, '_> {
    /// `None` if what is under the path is to be left out.
    fn apply(&mut self, reader: &mut Reader, path: &str, kind: Kind, is_sure: bool) -> Option<()> {
        let is_sure = is_sure && reader.view.bytes.spend(64 + self.settings.depth);
        let mut visit = Visit { path, root: self.root, kind, is_sure, pruned: false, quit: false };
        self.expression.apply(reader, &mut visit);
        self.quit |= visit.quit;
        (!visit.pruned).then_some(())
    }

    fn visit(&mut self, reader: &mut Reader, path: &str, kind: Kind, depth: usize) {
        let settings = self.settings;
        let kind = if kind == Kind::Link && settings.follows_links {
            reader.kind(path, true).unwrap_or(kind)
        } else {
            kind
        };
        let applies = depth >= settings.min_depth;
        if self.quit || (applies && !settings.depth_first && self.apply(reader, path, kind, true).is_none()) {
            return;
        }
        if kind == Kind::Folder && settings.max_depth.is_none_or(|most| depth < most) {
            let complete = depth < MAX_NESTING
                && reader.walk(path, &mut |reader, inner, kind, _| {
                    self.visit(reader, inner, kind, depth + 1);
                    Walk::Skip
                });
            if !complete {
                self.apply(reader, HOLE, Kind::File, false);
                self.quit |= reader.view.entries.is_spent();
            }
        }
        if applies && settings.depth_first && !self.quit {
            self.apply(reader, path, kind, true);
        }
    }
}
