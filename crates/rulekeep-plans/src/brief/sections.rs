//! Briefs in Markdown: a checklist for one task, or a plan of numbered tasks.

use super::bans::{self, Ban};
use super::{Brief, numbered, paths, same_number, steps};
use crate::markdown::{self, Block, Kind, label, plain, says};

/// What the blocks under a heading or a label are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Other,
    Goal,
    Files,
    /// Files to consult, which the task does not change.
    Reading,
    Banned(Ban),
    /// A "Do not" heading, whose items lack the negation.
    DoNot,
    Done,
    StopIf,
}

const EDITS: [&str; 27] = [
    "create",
    "created",
    "modify",
    "modified",
    "edit",
    "update",
    "change",
    "add",
    "new",
    "delete",
    "remove",
    "rename",
    "move",
    "copy",
    "test",
    "tests",
    "write",
    "rewrite",
    "replace",
    "generate",
    "generated",
    "extend",
    "docs",
    "append",
    "touch",
    "output",
    "fill",
];
const GIVEN_COMPLETE: [&str; 6] = ["complete", "finished", "verbatim", "as is", "nothing to fill", "frozen"];

fn section(title: &str) -> Section {
    let title = plain(title).to_lowercase().replace('-', " ");
    let title = title.split('(').next().unwrap_or("").trim_matches(|c: char| !c.is_alphabetic());
    let has = |phrases: &[&str]| says(title, phrases);
    let negated = has(&["not", "don't", "never"]);
    let starts =
        |words: &[&str]| words.iter().any(|word| title == *word || title.starts_with(&format!("{word} ")));
    match title {
        "do not" | "don't" | "never" => Section::DoNot,
        "goal" | "goals" | "objective" | "purpose" | "目标" => Section::Goal,
        "verify" | "verification" | "validation" | "done" | "final verification" | "checks" => Section::Done,
        _ if starts(&["step", "task"]) => Section::Other,
        _ if starts(&["stop"]) || has(&["stop and report", "when to stop"]) => Section::StopIf,
        _ if has(&["done when", "definition of done", "acceptance", "success criteria", "exit criteria"]) => {
            Section::Done
        }
        _ if negated && has(&["open", "read"]) => Section::Banned(Ban::Read),
        _ if negated && has(&["touch", "modify", "change", "edit", "yours"])
            || has(&["forbidden", "off limits", "protected files"]) =>
        {
            Section::Banned(Ban::Change)
        }
        _ if starts(&["read", "reference", "references", "context", "consult", "see"]) => Section::Reading,
        _ if has(&["files"]) && has(&["read", "reference", "context", "unchanged", "untouched"]) => {
            Section::Reading
        }
        "file" | "file structure" | "file map" | "file list" | "file changes" | "write scope"
        | "allowed paths" | "文件" => Section::Files,
        _ if has(&["files"]) && !negated && title.split(' ').count() <= 5 => Section::Files,
        _ => Section::Other,
    }
}

/// Reads the brief, and returns the numbers of its tasks.
pub(super) fn read(text: &str, wanted: Option<&str>, brief: &mut Brief) -> Vec<String> {
    let blocks = markdown::blocks(text);
    let mut numbers = Vec::new();
    let mut current: Option<(usize, &str)> = None;
    let mut kept: Vec<(bool, &Block)> = Vec::new();
    let mut title = None;
    for block in &blocks {
        if let Kind::Heading(level) = block.kind {
            current = current.filter(|(task_level, _)| level > *task_level);
            title = title.or(Some(plain(&block.text)));
            if let Some((number, name)) = numbered(&block.text) {
                numbers.push(number.to_owned());
                // A task within the wanted one is part of it.
                if !current.is_some_and(|(_, outer)| wanted.is_some_and(|wanted| same_number(outer, wanted)))
                {
                    current = Some((level, number));
                }
                if wanted.is_some_and(|wanted| same_number(number, wanted)) {
                    brief.goal = plain(name);
                }
            }
        }
        match (current, wanted) {
            (Some((_, number)), Some(wanted)) if !same_number(number, wanted) => {}
            _ => kept.push((wanted.is_none() || current.is_some(), block)),
        }
    }
    let mut reader = Reader {
        brief,
        heading: (0, Section::Other),
        labelled: None,
        step: "",
        later: Vec::new(),
        added: Vec::new(),
    };
    let mut rest = kept.as_slice();
    while let [(is_own, block), after @ ..] = rest {
        let following: Vec<&Block> = after.iter().take(3).map(|(_, block)| *block).collect();
        let used = reader.take(block, &following, *is_own);
        rest = after.get(used..).unwrap_or_default();
    }
    reader.finish();
    if brief.goal.is_empty() {
        brief.goal = title.unwrap_or_default();
    }
    numbers
}

pub(super) struct Reader<'a> {
    pub brief: &'a mut Brief,
    /// The heading in force, with its level.
    heading: (usize, Section),
    /// A label such as `**Files:**` in force within it, and the indentation that its items exceed.
    labelled: Option<(Section, Option<usize>)>,
    /// The title of the step being read.
    pub step: &'a str,
    /// Text that may hold bans, which need the file lists.
    later: Vec<(usize, Option<Ban>, String)>,
    /// What `git add` steps name.
    added: Vec<(usize, String)>,
}

impl<'a> Reader<'a> {
    /// Reads one block and returns how many of the following it has used. What stands outside the
    /// wanted task is not its own: its files and checks are other tasks' too.
    fn take(&mut self, block: &'a Block, following: &[&Block], is_own: bool) -> usize {
        let (line, text) = (block.line, block.text.as_str());
        let is_step = says(text.get(..12).unwrap_or(text), &["step"])
            || text.trim_start_matches('*').starts_with(|c: char| c.is_ascii_digit());
        match block.kind {
            Kind::Heading(level) => {
                let found = section(text);
                let inherits =
                    found == Section::Other && level > self.heading.0 && numbered(text).is_none() && !is_step;
                if !inherits || self.heading.0 <= 1 {
                    self.heading = (level, if level == 1 { Section::Other } else { found });
                }
                (self.labelled, self.step) = (None, text);
                return 0;
            }
            Kind::Item(_) | Kind::Text if is_step && text.starts_with(['*', 'S']) => {
                (self.labelled, self.step) = (None, text)
            }
            Kind::Item(indent) => {
                self.labelled = self.labelled.filter(|(_, outer)| outer.is_none_or(|outer| indent > outer))
            }
            Kind::Text => self.labelled = None,
            Kind::Code(_) | Kind::Row(_) => {}
        }
        if is_own {
            self.note_commands(block);
        }
        let mut section = self.section();
        let mut text = text;
        if matches!(block.kind, Kind::Item(_) | Kind::Text) {
            if says(text, &["tree", "worktree", "checkout"])
                && says(text, &["must be clean", "clean working tree", "clean tree", "should be clean"])
                && section != Section::Done
            {
                self.brief.clean_tree = true;
            }
            let bold = text
                .strip_prefix("**")
                .and_then(|text| text.strip_suffix("**"))
                .map(|name| (name.to_lowercase(), ""));
            if let Some((name, rest)) = label(text).or(bold) {
                if self.field(line, &name, rest) {
                    return 0;
                }
                let opened = self::section(&name);
                let is_edit = says(name.split(' ').next().unwrap_or(""), &EDITS);
                let lists_files = is_edit
                    && (section == Section::Files
                        || rest.starts_with('`')
                            && paths::mentioned(rest).first().is_some_and(|path| {
                                rest.starts_with(&format!("`{path}"))
                                    && (name != "output" || !path.contains('/') || path.ends_with(".md"))
                            })
                            && !steps::is_command(rest.trim_start_matches('`')));
                if opened != Section::Other || lists_files && rest.is_empty() {
                    section = if opened == Section::Other { Section::Files } else { opened };
                    let indent = if let Kind::Item(indent) = block.kind { Some(indent) } else { None };
                    if rest.is_empty() {
                        self.labelled = Some((section, indent));
                    }
                    text = rest;
                } else if lists_files {
                    section = Section::Files;
                } else if name == "run" && section == Section::Files {
                    (self.labelled, section) = (None, Section::Other);
                }
            }
        }
        if text.is_empty() {
            return 0;
        }
        let is_prose = matches!(block.kind, Kind::Item(_) | Kind::Text);
        match section {
            Section::Goal if self.brief.goal.is_empty() && is_prose => self.brief.goal = plain(text),
            Section::StopIf if is_prose => self.brief.stop_if.push(plain(text)),
            Section::Banned(ban) => self.later.push((line, Some(ban), text.to_owned())),
            Section::DoNot if is_prose && paths::mentioned(text).is_empty() => {
                self.later.push((line, Some(Ban::Change), format!("Do not: {text}")))
            }
            Section::DoNot if is_prose && text.starts_with('`') => {
                self.later.push((line, Some(Ban::Change), text.to_owned()))
            }
            Section::DoNot if is_prose => self.later.push((line, None, format!("Do not {text}"))),
            Section::Files if is_own => self.files(block, text),
            Section::Done if is_own => return self.done(block, text, following),
            _ if is_prose => self.later.push((line, None, text.to_owned())),
            _ => {}
        }
        if is_own && matches!(section, Section::Other) { self.run(block, following) } else { 0 }
    }

    /// Takes a field such as `**Branch:**`, if it is one.
    fn field(&mut self, line: usize, name: &str, rest: &str) -> bool {
        let span = markdown::spans(rest).first().map(|span| (*span).to_owned());
        match name {
            "branch" | "working branch" | "git branch" => {
                let branch = span
                    .or_else(|| rest.split(" (").next().map(|name| name.trim_end_matches('.').to_owned()));
                self.brief.branch =
                    branch.filter(|name| !name.is_empty() && !name.contains([' ', '<', '{', '*']));
                if self.brief.branch.is_none() {
                    self.brief.remark(line, rest, "it names no one branch");
                }
            }
            "commit subject" | "commit message" | "commit title" if !rest.is_empty() => {
                let subject = span
                    .filter(|_| rest.starts_with('`'))
                    .unwrap_or_else(|| rest.trim_matches(['"', '“', '”']).to_owned());
                self.brief.commit_subject =
                    Some(subject).filter(|subject| subject.contains(char::is_alphanumeric));
            }
            _ => return false,
        }
        true
    }

    fn files(&mut self, block: &Block, text: &str) {
        let line = block.line;
        let (note, list) = match &block.kind {
            Kind::Row(cells) => {
                let is_path = |(name, _): &&(String, String)| says(name, &["file", "files", "path"]);
                let action =
                    cells.iter().find(|(name, _)| says(name, &["action", "status", "op", "operation"]));
                let list = cells.iter().find(is_path).or(cells.first());
                (
                    action.map(|(_, cell)| cell.to_lowercase()).unwrap_or_default(),
                    list.map_or("", |(_, cell)| cell),
                )
            }
            Kind::Code(_) if text.contains(['├', '└']) || text.lines().any(|line| line.starts_with(' ')) =>
            {
                return self.brief.remark(line, text, "a drawn tree is not read; list each file by its path");
            }
            _ => label(text).or_else(|| verb_first(text)).unwrap_or((String::new(), text)),
        };
        if section(&note) == Section::Reading
            || says(&note, &["unchanged", "none", "no change", "keep", "existing", "run", "verify"])
                && !says(&note, &EDITS)
        {
            return;
        }
        let listed = paths::listed(list);
        if listed.is_empty()
            || block.kind == Kind::Text
                && text == block.text
                && note.is_empty()
                && list.starts_with(char::is_uppercase)
        {
            if !says(list.get(..5).unwrap_or(list), &["none", "n a"]) && block.kind != Kind::Text {
                self.brief.remark(line, text, "it is in a file list and names no path");
            }
            return self.later.push((line, None, text.to_owned()));
        }
        let words = format!("{note} {}", markdown::prose(list));
        let is_given = says(&note, &["copy", "given", "provided"]);
        let mut bans = bans::in_note(&words);
        if is_given
            && says(&words, &GIVEN_COMPLETE)
            && !says(&words, &["not complete", "to complete", "skeleton"])
        {
            bans.push(Ban::Change);
        }
        for path in listed {
            // "Modify `a.py` (do not change the signature)" bans only a part of it.
            if is_given || !bans.contains(&Ban::Change) || says(&note, &EDITS) {
                self.brief.allow(line, &path);
            }
            for ban in bans.iter().filter(|ban| is_given || **ban == Ban::Read || !says(&note, &EDITS)) {
                bans::apply(*ban, line, &path, self.brief);
            }
        }
    }

    /// What the block being read belongs to.
    pub(super) fn section(&self) -> Section {
        self.labelled.map_or(self.heading.1, |(section, _)| section)
    }

    fn note_commands(&mut self, block: &Block) {
        let code = match &block.kind {
            Kind::Code(_) => block.text.clone(),
            _ if says(&block.text, &["not", "don't", "never", "no"]) => return,
            _ => markdown::spans(&block.text).join("\n"),
        };
        self.brief.take_planned(&code);
        for command in code.split(['\n', '&']).filter_map(|command| command.trim().strip_prefix("git add ")) {
            self.added.extend(paths::mentioned(command).into_iter().map(|path| (block.line, path)));
        }
    }

    fn finish(self) {
        for (line, ban, text) in self.later {
            match ban {
                None => bans::read(line, &text, self.brief),
                Some(ban) => bans::listed(ban, line, &text, self.brief),
            }
        }
        for (line, path) in self.added {
            if paths::as_glob(&path).is_ok_and(|glob| {
                !self.brief.allowed_files.iter().any(|file| file.starts_with(glob.trim_end_matches('*')))
            }) {
                self.brief.remark(line, &path, "a step commits it, and no file list has it");
            }
        }
    }
}

/// Splits ``Modify `a.py` `` like a label.
fn verb_first(text: &str) -> Option<(String, &str)> {
    let (verb, rest) = text.split_once(' ')?;
    let verb = plain(verb).to_lowercase();
    (EDITS.contains(&verb.as_str()) || verb == "read").then_some((verb, rest))
}
