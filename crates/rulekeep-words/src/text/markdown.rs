//! Markdown's blocks, each linked to the heading, lead-in or bullet that it stands under.
//!
//! Chat messages are not CommonMark: a line break often ends a sentence, and logs are pasted without
//! a fence. So this reads line by line, and leaves out whatever is not the writer's own voice.

use super::script::{Line, shell_lines};
use crate::Origin;

/// A line shorter than this was ended on purpose, not wrapped.
const WRAPPED: usize = 60;

/// What kind of block it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading,
    Paragraph,
    /// A bullet or a table's row or cell.
    Item,
    /// A line of a shell code block, as a code span. It can only complete the sentence above it.
    Command,
    /// A comment in such a block. It can only say when the commands that it stands with are due.
    Comment,
}

/// A run of text.
#[derive(Debug)]
pub struct Block {
    pub kind: Kind,
    pub text: String,
    /// The index of the block that introduces it.
    pub parent: Option<usize>,
    /// It is the first heading, of the first level.
    pub is_title: bool,
    /// Where each source line starts in `text`, and its number.
    lines: Vec<(usize, usize)>,
}

impl Block {
    /// The source line of a place in the text.
    pub fn line(&self, offset: usize) -> usize {
        let index = self.lines.partition_point(|(start, _)| *start <= offset);
        self.lines.get(index.saturating_sub(1)).map_or(1, |(_, line)| *line)
    }

    /// Whether what follows belongs to it: it ends in a colon, or is a bold line used as a heading.
    pub fn introduces(&self) -> bool {
        let bold =
            self.text.ends_with("**") && self.text.matches("**").count() == 2 && self.text.len() < WRAPPED;
        bold || self.text.trim_end_matches(['*', '_', ' ']).ends_with(':')
    }
}

/// Splits a text into blocks.
pub fn blocks(text: &str, origin: Origin) -> Vec<Block> {
    let mut reader = Reader { chat: origin != Origin::File, ..Reader::default() };
    let mut lines = text.lines().zip(1..).peekable();
    while let Some((raw, number)) = lines.next() {
        // In an instruction file a block quote is a call-out. In a message it is someone else's words.
        let raw = if reader.chat { raw } else { raw.trim_start_matches('>') };
        let line = raw.trim();
        let indent =
            raw.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum();
        if let Some(fence) = ["```", "~~~"].into_iter().find(|fence| opens_fence(line, fence)) {
            let fence = &line[..line.len() - line.trim_start_matches(&fence[..1]).len()];
            let body = lines
                .by_ref()
                .take_while(|(line, _)| !line.trim_start_matches([' ', '\t', '>']).starts_with(fence));
            reader.code(line[fence.len()..].trim(), &body.collect::<Vec<_>>(), indent);
        } else if let Some(closer) = hidden_until(line, reader.chat) {
            if !line.contains(&closer) {
                lines.by_ref().find(|(line, _)| line.contains(&closer));
            }
            reader.interrupt();
        } else if line.starts_with('|') {
            let header = lines.next_if(|(next, _)| is_rule(&next.replace(['|', ':'], ""))).is_some();
            reader.row(line, number, header);
        } else if line.is_empty() || is_rule(line) {
            reader.open = None;
            reader.columns.clear();
        } else if let Some((level, title)) = heading(line) {
            reader.heading(level, title, number);
        } else if let Some(item) = bullet(line) {
            reader.item(item, number, indent);
        } else if is_pasted(line) || (indent >= 4 && reader.open.is_none() && reader.items.is_empty()) {
            reader.interrupt();
        } else if let Some((underline, _)) =
            lines.next_if(|(next, _)| reader.open.is_none() && is_underline(next))
        {
            reader.heading(if underline.starts_with('=') { 1 } else { 2 }, line, number);
        } else {
            reader.prose(line, number, indent);
        }
    }
    reader.blocks
}

#[derive(Default)]
struct Reader {
    chat: bool,
    blocks: Vec<Block>,
    /// The level and index of each heading in force.
    headings: Vec<(usize, usize)>,
    /// The indent and index of each bullet in force.
    items: Vec<(usize, usize)>,
    /// The paragraph that introduces what comes next.
    lead: Option<usize>,
    /// A paragraph that stands between a heading and a list, and speaks of that list.
    bridge: Option<usize>,
    /// The length of the last line, while the next may continue its block.
    open: Option<usize>,
    /// The header cells of a table whose columns say "do" and "don't".
    columns: Vec<usize>,
}

impl Reader {
    fn add(&mut self, kind: Kind, text: &str, number: usize, parent: Option<usize>) -> usize {
        self.blocks.push(Block {
            kind,
            text: text.to_owned(),
            parent,
            is_title: false,
            lines: vec![(0, number)],
        });
        self.blocks.len() - 1
    }

    fn section(&self) -> Option<usize> {
        self.headings.last().map(|(_, index)| *index)
    }

    fn parent_at(&mut self, indent: usize) -> Option<usize> {
        self.items.retain(|(outer, _)| *outer < indent);
        self.items.last().map(|(_, index)| *index).or(self.lead).or(self.section())
    }

    fn interrupt(&mut self) {
        (self.open, self.lead) = (None, None);
    }

    fn heading(&mut self, level: usize, title: &str, number: usize) {
        let is_title = self.headings.is_empty() && level == 1;
        self.headings.retain(|(outer, _)| *outer < level);
        let index = self.add(Kind::Heading, title, number, self.section());
        self.blocks[index].is_title = is_title;
        self.headings.push((level, index));
        self.bridge = None;
        self.items.clear();
        self.interrupt();
    }

    fn item(&mut self, text: &str, number: usize, indent: usize) {
        let parent = self.parent_at(indent);
        let parent = self.bridge.filter(|_| parent == self.section()).or(parent);
        let index = self.add(Kind::Item, text, number, parent);
        self.items.push((indent, index));
        self.open = Some(text.len() + indent);
    }

    fn prose(&mut self, line: &str, number: usize, indent: usize) {
        let continues = self.open.is_some_and(|length| self.continues(length, line, indent));
        if let Some(block) = self.blocks.last_mut().filter(|_| continues) {
            block.text.push(' ');
            block.lines.push((block.text.len(), number));
            block.text.push_str(line);
        } else {
            // Lines straight under a lead-in are a list without bullets.
            let follows_lead = self.lead.is_some_and(|lead| lead + 1 == self.blocks.len());
            let listed =
                self.lead.is_some() && (follows_lead || self.open.is_some()) && self.items.is_empty();
            self.lead = self.lead.filter(|_| listed || (indent > 0 && !self.items.is_empty()));
            let points_ahead = line.split(' ').any(|word| {
                let starts =
                    |cue: &str| word.get(..cue.len()).is_some_and(|start| start.eq_ignore_ascii_case(cue));
                ["these", "following", "below"].into_iter().any(starts)
            });
            if indent == 0 && (points_ahead || !self.items.is_empty()) {
                self.bridge = Some(self.blocks.len());
            }
            let parent = self.parent_at(indent);
            self.add(
                if listed && self.open.is_some() { Kind::Item } else { Kind::Paragraph },
                line,
                number,
                parent,
            );
        }
        if self.items.is_empty()
            && self.blocks.last().is_some_and(|block| line.len() > 1 && block.introduces())
        {
            self.lead = Some(self.blocks.len() - 1);
        }
        self.open = Some(line.len());
    }

    fn continues(&self, last_length: usize, line: &str, indent: usize) -> bool {
        const LINKS: [&str; 12] = [
            "unless", "until", "except", "if", "when", "while", "without", "or", "in", "on", "for", "during",
        ];
        let Some(last) = self.blocks.last() else { return false };
        let lower = !line.trim_start_matches('*').starts_with(char::is_uppercase);
        if last.text.ends_with(',') || line.split(' ').next().is_some_and(|word| LINKS.contains(&word)) {
            return true;
        }
        let in_bullet = indent > 0 && !self.items.is_empty();
        match self.chat {
            _ if last.text.ends_with(':') && !in_bullet => false,
            true => in_bullet || (lower && last_length >= WRAPPED),
            false => in_bullet || lower || last_length >= WRAPPED,
        }
    }

    fn row(&mut self, line: &str, number: usize, header: bool) {
        let parent = self.parent_at(0);
        let row = line.trim_matches(['|', ' ']);
        let cells = || row.split('|').map(str::trim);
        self.open = None;
        if header {
            if cells().any(|cell| crate::frames::is_label(&super::token::tokenize(cell))) {
                self.columns = cells().map(|cell| self.add(Kind::Heading, cell, number, parent)).collect();
            }
        } else if self.columns.is_empty() {
            self.add(Kind::Item, row, number, parent);
        } else {
            for (cell, column) in cells().zip(self.columns.clone()) {
                self.add(Kind::Item, cell, number, Some(column));
            }
        }
    }

    fn code(&mut self, language: &str, body: &[(&str, usize)], indent: usize) {
        let last = self.blocks.len().checked_sub(1);
        let is_its_item = |&index: &usize| {
            self.blocks[index].introduces() || (indent > 0 && Some(index) == last && !self.chat)
        };
        let last_item = self.items.last().map(|(_, index)| *index).filter(is_its_item);
        let last_paragraph = last.filter(|&index| !self.chat && self.blocks[index].kind == Kind::Paragraph);
        let parent = last_paragraph.or(last_item).or_else(|| self.parent_at(indent));
        let mut above = parent;
        for Line { command, comment, number } in shell_lines(language, body) {
            let mut commented = |parent| match comment {
                "" => parent,
                _ => Some(self.add(Kind::Comment, comment, number, parent)),
            };
            if command.is_empty() {
                above = commented(parent);
            } else {
                let parent = commented(above);
                self.add(Kind::Command, &format!("`{command}`"), number, parent);
            }
        }
        self.interrupt();
    }
}

fn opens_fence(line: &str, fence: &str) -> bool {
    line.starts_with(fence) && !line.trim_start_matches(&fence[..1]).contains(fence)
}

/// What ends a comment, or a tagged passage such as an editor's selection, that starts on this line.
fn hidden_until(line: &str, chat: bool) -> Option<String> {
    if line.starts_with("<!--") {
        return Some("-->".to_owned());
    }
    let tag = line.strip_prefix('<')?.split_once('>')?.0.split(' ').next()?;
    let own_words =
        ["rules", "constraints", "instructions", "task", "important", "user_query"].contains(&tag);
    let is_name = tag.len() > 2 && tag.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c));
    (is_name && !own_words && (chat || tag.contains("example") || tag == "pre")).then(|| format!("</{tag}>"))
}

fn is_rule(line: &str) -> bool {
    line.trim().len() >= 2
        && (line.chars().all(|c| "- ".contains(c)) || line.chars().all(|c| "*_= ".contains(c)))
}

fn is_underline(line: &str) -> bool {
    let line = line.trim_end();
    line.len() >= 3 && (line.bytes().all(|byte| byte == b'=') || line.bytes().all(|byte| byte == b'-'))
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let title = title
        .strip_prefix(char::is_whitespace)
        .filter(|_| (1..=6).contains(&level))?
        .trim_matches([' ', '#']);
    Some((level, bullet(title).unwrap_or(title)))
}

fn bullet(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - numbered.len() {
        0 if line.starts_with(['❌', '🚫', '⛔', '✅']) => return Some(line),
        0 => line.strip_prefix(['-', '*', '+', '•'])?,
        1..=3 => numbered.strip_prefix(['.', ')'])?,
        _ => return None,
    };
    let text = rest.strip_prefix(char::is_whitespace)?.trim_start();
    Some(["[ ] ", "[x] ", "[X] "].iter().find_map(|tick| text.strip_prefix(tick)).unwrap_or(text))
}

/// Whether a line is quoted, or looks like a log, a terminal or a comment in source code.
fn is_pasted(line: &str) -> bool {
    const LEVELS: [&str; 12] = [
        "error", "err", "warn", "warning", "fatal", "info", "debug", "trace", "hint", "remote", "panic",
        "fail",
    ];
    let first = line.split([' ', '\t']).next().unwrap_or_default();
    let name = first.trim_matches(['[', ']', ':']).split('[').next().unwrap_or_default();
    // People write "WARNING:" and "Warning:" themselves; programs mostly write "warning:" or "WARN".
    let is_level = LEVELS.iter().any(|level| name.eq_ignore_ascii_case(level))
        && !matches!(name, "WARNING" | "Warning" | "Hint")
        && (name.len() < first.len() || name.bytes().all(|byte| byte.is_ascii_uppercase()));
    let digits = first.bytes().filter(u8::is_ascii_digit).count();
    let is_stamp_or_place =
        digits > 0 && (first.matches(':').count() >= 2 || (digits >= 8 && first.contains('-')));
    is_level
        || is_stamp_or_place
        || ["Error:", "Exception:"].iter().any(|end| first.ends_with(end))
        || [">", "$ ", "// ", "/* ", "npm ERR!", "npm WARN", "E   "]
            .iter()
            .any(|start| line.starts_with(start))
}
