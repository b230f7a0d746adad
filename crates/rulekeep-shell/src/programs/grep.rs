//! grep and ripgrep.

use rulekeep_core::command::options::Options;
use rulekeep_core::intent::Tree;

use super::search::{Selection, rules_of, select};
use super::{Call, Exit, is_needed};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::limits::MAX_BYTES;
use crate::regex::{Dialect, compile, translate};
use crate::view::base_name;

const GREP: &str = "e|regexp= f|file= r|recursive R|dereference-recursive l|files-with-matches L|files-without-match \
    q|silent|quiet v|invert-match y|i|ignore-case w|word-regexp x|line-regexp F|fixed-strings E|extended-regexp \
    P|perl-regexp G|basic-regexp Z|null s|no-messages I a|text n|line-number H|with-filename h|no-filename c|count \
    o|only-matching include= exclude= exclude-dir= colour|color? m|max-count= A|after-context= B|before-context= \
    C|context= d|directories= D|devices= binary-files= exclude-from= label=";

const RIPGREP: &str = "e|regexp= f|file= l|files-with-matches files-without-match files q|quiet v|invert-match \
    i|ignore-case S|smart-case s|case-sensitive w|word-regexp x|line-regexp F|fixed-strings P|pcre2 0|null a|text \
    n|line-number N|no-line-number H|with-filename I|no-filename c|count o|only-matching g|glob= iglob= t|type= \
    T|type-not= .|hidden no-ignore-vcs|no-ignore u|unrestricted L|follow no-heading no-messages color= m|max-count= \
    A|after-context= B|before-context= C|context= r|replace= d|max-depth= M|max-columns= j|threads= E|encoding= \
    sort= pre= type-add= ignore-file= max-filesize=";

/// Flags whose effect on the matches we do not work out.
const UNFOLLOWED: &str = "file after-context before-context context exclude-from replace max-depth encoding pre \
    type-add ignore-file max-filesize iglob";

pub fn grep(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(GREP);
    let folders = options.values("exclude-dir").map(|name| format!("{}/", name.trim_end_matches('/')));
    // grep compares each with a bare name, so one with a slash in it leaves nothing out.
    let exclude = options
        .values("exclude")
        .map(str::to_owned)
        .chain(folders)
        .filter(|glob| !glob.trim_end_matches('/').contains('/'));
    let tree = Tree {
        include: options.values("include").map(str::to_owned).collect(),
        exclude: exclude.collect(),
        ..Tree::default()
    };
    let dialect = match () {
        () if options.has("fixed-strings") || call.name == "fgrep" => Dialect::Fixed,
        () if options.has("extended-regexp") || call.name == "egrep" => Dialect::Extended,
        () if options.has("perl-regexp") => Dialect::Perl,
        () => Dialect::Basic,
    };
    let recursive =
        options.has("recursive dereference-recursive") || options.value("directories") == Some("recurse");
    let selection =
        Selection { tree, with_folders: false, follow_links: options.has("dereference-recursive") };
    let skips_binary = options.has("I") || options.value("binary-files") == Some("without-match");
    Search { options, dialect, selection: recursive.then_some(selection), skips_binary, is_sure: true }
        .run(reader, &operands)
}

pub fn ripgrep(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(RIPGREP);
    if options.has("pre") {
        reader.unknown("`rg --pre` runs another program");
    }
    let unrestricted = options.flags.iter().filter(|flag| flag.name == "unrestricted").count();
    let mut tree = Tree {
        skip_ignored: !options.has("no-ignore") && unrestricted == 0,
        skip_hidden: !options.has("hidden") && unrestricted < 2,
        ..Tree::default()
    };
    for glob in options.values("glob") {
        match glob.strip_prefix('!') {
            Some(left_out) => tree.exclude.push(left_out.to_owned()),
            None => tree.include.push(glob.to_owned()),
        }
    }
    tree.include.extend(options.values("type").map(type_glob));
    tree.exclude.extend(options.values("type-not").map(type_glob));
    let is_sure = call.name == "rg"
        && !(options.has("type") && options.values("glob").any(|glob| !glob.starts_with('!')));
    let dialect = if options.has("fixed-strings") { Dialect::Fixed } else { Dialect::Perl };
    let selection = Selection { tree, with_folders: false, follow_links: options.has("follow") };
    let is_filter =
        operands.len() <= usize::from(!options.has("regexp file files")) && reader.has_text_input();
    let skips_binary = !options.has("text");
    Search { options, dialect, selection: (!is_filter).then_some(selection), skips_binary, is_sure }
        .run(reader, &operands)
}

/// The files of a type that ripgrep knows by name.
pub fn type_glob(name: &str) -> String {
    let extensions = match name {
        "py" | "python" => "py,pyi",
        "js" => "js,jsx,mjs,cjs,vue",
        "ts" | "typescript" => "ts,tsx,cts,mts",
        "rust" => "rs",
        "ruby" => "rb,gemspec",
        "md" | "markdown" => "md,markdown,mdx",
        "yaml" => "yaml,yml",
        "html" => "html,htm,ejs",
        "css" => "css,scss",
        "c" => "c,h",
        "cpp" => "cpp,cc,cxx,hpp,hh,h",
        "sh" => "sh,bash,zsh",
        other => other,
    };
    if extensions.contains(',') { format!("*.{{{extensions}}}") } else { format!("*.{extensions}") }
}

struct Search<'c> {
    options: Options<'c>,
    dialect: Dialect,
    /// Set when folders are searched.
    selection: Option<Selection>,
    skips_binary: bool,
    is_sure: bool,
}

enum Matcher {
    Plain(Box<memchr::memmem::Finder<'static>>),
    Regex(regex_lite::Regex),
}

impl Search<'_> {
    fn run(&self, reader: &mut Reader, operands: &[&str]) -> Exit {
        let options = &self.options;
        let takes_pattern = !options.has("regexp file files");
        let Some((first, named)) = operands.split_at_checked(usize::from(takes_pattern)) else {
            return Exit::unsure();
        };
        let named = if !named.is_empty() {
            named
        } else if self.selection.is_some() {
            &[""]
        } else {
            &["-"]
        };
        options.values("file").for_each(|file| reader.read_file(file));
        let mut walks = false;
        for file in named.iter().filter(|_| !options.has("files")) {
            let file = if file.is_empty() { "." } else { file };
            let tree = self
                .selection
                .as_ref()
                .filter(|_| reader.is_folder(file))
                .map(|selection| selection.tree.clone());
            walks |= tree.is_some();
            reader.read_tree(file, tree);
        }
        let lists = options.has("files-with-matches files-without-match files");
        // Walking a tree for `grep -r x . && echo found` would be work for nothing.
        let is_worth_it = reader.streams.wanted || (is_needed(reader) && (!walks || options.has("quiet")));
        let is_sure =
            self.is_sure && !options.has(UNFOLLOWED) && options.flags.iter().all(|flag| flag.listed);
        let patterns: Vec<_> =
            first.iter().copied().chain(options.values("regexp")).flat_map(|text| text.split('\n')).collect();
        let Some(matcher) = (is_worth_it && is_sure).then(|| self.matcher(&patterns)).flatten() else {
            return Exit::Own { status: None, output: if options.has("quiet") { "" } else { HOLE }.into() };
        };
        let shows_name =
            options.has("with-filename") || ((walks || named.len() > 1) && !options.has("no-filename"));
        let (mut output, mut matched, mut is_open) =
            (String::new(), false, reader.view.stale && named != ["-"]);
        for file in self.files(reader, named) {
            let hits = match self.text(reader, &file) {
                Some(text) if options.has("files") => Some(vec![(0, text)]),
                Some(text) => self.hits(reader, &matcher, &text, lists || options.has("quiet")),
                None => None,
            };
            let Some(hits) = hits else {
                is_open = true;
                output.push_str(if reader.is_missing(&file) { "" } else { "\u{100000}\n" });
                continue;
            };
            is_open |= hits.iter().any(|(_, line)| !is_known(line));
            matched |= hits.iter().any(|(_, line)| is_known(line));
            let prefix = if shows_name { format!("{file}:") } else { String::new() };
            if lists && hits.is_empty() == options.has("files-without-match") {
                output.extend([file.as_str(), if options.has("null") { "\0" } else { "\n" }]);
            } else if !lists && options.has("count") {
                let count = if is_open { HOLE.into() } else { hits.len().to_string() };
                output.extend([&prefix, &count, "\n"]);
            }
            for (number, line) in hits.iter().filter(|_| !lists && !options.has("count")) {
                let number = if options.has("line-number") { format!("{number}:") } else { String::new() };
                output.extend([&prefix, &number, line, "\n"]);
            }
            if output.len() > MAX_BYTES {
                return Exit::unsure();
            }
        }
        let status = (!is_open && !options.has("files-without-match")).then_some(matched);
        Exit::Own { status, output: if options.has("quiet") { String::new() } else { output } }
    }

    fn matcher(&self, patterns: &[&str]) -> Option<Matcher> {
        let options = &self.options;
        let is_lower = !patterns.iter().any(|pattern| pattern.contains(char::is_uppercase));
        let ignore_case = options.has("ignore-case") || (options.has("smart-case") && is_lower);
        if let [only] = patterns
            && is_known(only)
            && (self.dialect == Dialect::Fixed || !only.contains(|c| ".[]*^$\\+?(){}|".contains(c)))
            && !ignore_case
            && !options.has("word-regexp line-regexp only-matching")
        {
            return Some(Matcher::Plain(Box::new(memchr::memmem::Finder::new(only).into_owned())));
        }
        let any =
            patterns.iter().map(|pattern| translate(pattern, self.dialect)).collect::<Vec<_>>().join("|");
        let source = match () {
            () if options.has("line-regexp") => format!("^(?:{any})$"),
            () if options.has("word-regexp") => format!(r"\b{{start-half}}(?:{any})\b{{end-half}}"),
            () => any,
        };
        compile(&source, ignore_case).map(Matcher::Regex)
    }

    fn files(&self, reader: &mut Reader, named: &[&str]) -> Vec<String> {
        let mut files = Vec::new();
        let globs = |name| self.options.values(name).map(str::to_owned).collect::<Vec<_>>();
        let (include, exclude) = (rules_of(&globs("include")), rules_of(&globs("exclude")));
        for file in named {
            if file.is_empty() || reader.is_folder(file) {
                let found = self.selection.iter().flat_map(|selection| select(reader, file, selection));
                files.extend(found.map(|(path, _)| path));
            } else if !exclude.is_ignored(base_name(file), false)
                && (!self.options.has("include") || include.is_ignored(base_name(file), false))
            {
                files.push((*file).to_owned());
            }
        }
        files
    }

    fn text(&self, reader: &mut Reader, file: &str) -> Option<String> {
        if file == "-" {
            return Some(reader.take_input(None));
        }
        let path = reader.path(file)?;
        if self.options.has("files") {
            return Some(String::new());
        }
        let bytes = reader.view.bytes_of(&path, MAX_BYTES).filter(|bytes| bytes.len() < MAX_BYTES)?;
        if self.skips_binary && memchr::memchr(0, &bytes).is_some() {
            return Some(String::new());
        }
        String::from_utf8(bytes).map_or_else(
            |binary| Some(String::from_utf8_lossy(binary.as_bytes()).into_owned()),
            |text| is_known(&text).then_some(text),
        )
    }

    /// The selected lines with their numbers. A line with a hole is passed on as a hole.
    fn hits(
        &self,
        reader: &mut Reader,
        matcher: &Matcher,
        text: &str,
        first_only: bool,
    ) -> Option<Vec<(usize, String)>> {
        let inverts = self.options.has("invert-match");
        match matcher {
            Matcher::Plain(finder)
                if !inverts && finder.find(text.as_bytes()).is_none() && is_known(text) =>
            {
                return Some(Vec::new());
            }
            Matcher::Plain(_) => reader.view.bytes.spend(text.len()),
            Matcher::Regex(regex) => {
                reader.view.bytes.spend(text.len().saturating_mul(8 + regex.as_str().len() / 4))
            }
        }
        .then_some(())?;
        let most = self.options.value("max-count").map_or(Some(usize::MAX), |count| count.parse().ok())?;
        let mut hits = Vec::new();
        for (index, line) in text.split_terminator('\n').enumerate() {
            if hits.len() >= most || (first_only && !hits.is_empty()) {
                break;
            }
            match matcher {
                _ if !is_known(line) => hits.push((index + 1, HOLE.to_owned())),
                Matcher::Regex(regex) if self.options.has("only-matching") => {
                    hits.extend(
                        regex
                            .find_iter(line)
                            .filter(|found| !found.is_empty())
                            .map(|found| (index + 1, found.as_str().to_owned())),
                    );
                }
                Matcher::Regex(regex) if regex.is_match(line) == inverts => {}
                Matcher::Plain(finder) if finder.find(line.as_bytes()).is_some() == inverts => {}
                _ => hits.push((index + 1, line.to_owned())),
            }
        }
        reader.view.bytes.spend(hits.len() * 64).then_some(hits)
    }
}
