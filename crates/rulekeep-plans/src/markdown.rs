//! Markdown as a flat list of blocks with their raw text.
//!
//! Briefs give meaning to line breaks (`Run:` above `Expected:`) and hold bare paths such as
//! `__init__.py` and `src/**`, all of which a CommonMark parser would turn into something else.

/// What sort of block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Heading(usize),
    /// A list item, with its indentation.
    Item(usize),
    Text,
    /// A fenced block, with its language.
    Code(String),
    /// A table row, each cell under its column's heading.
    Row(Vec<(String, String)>),
}

/// A heading, item, paragraph, row or piece of code. Wrapped lines are joined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub line: usize,
    pub kind: Kind,
    pub text: String,
}

/// The YAML between the `---` lines at the top, if there is any.
pub(crate) fn front_matter(text: &str) -> Option<String> {
    let mut lines = text.lines().skip_while(|line| line.trim().is_empty());
    lines.next().filter(|line| line.trim_end() == "---")?;
    let length = lines.clone().position(|line| line.trim_end() == "---")?;
    Some(lines.take(length).map(|line| format!("{line}\n")).collect())
}

/// The blocks after the front matter, without HTML comments.
pub(crate) fn blocks(text: &str) -> Vec<Block> {
    let blank_start = text.lines().take_while(|line| line.trim().is_empty()).count();
    let skipped = front_matter(text).map_or(0, |yaml| blank_start + yaml.lines().count() + 2);
    let mut lines = (1..).zip(text.lines()).skip(skipped).peekable();
    let mut blocks: Vec<Block> = Vec::new();
    let mut columns: Option<Vec<String>> = None;
    let mut continues = false;
    while let Some((line, raw)) = lines.next() {
        let text = raw.trim_start_matches([' ', '\t', '>', '\u{a0}']).trim_end();
        let was_open = std::mem::take(&mut continues);
        let mut push = |kind, text: &str| blocks.push(Block { line, kind, text: text.to_owned() });
        if text.starts_with('|') {
            match &columns {
                None => columns = Some(cells(text).iter().map(|cell| plain(cell).to_lowercase()).collect()),
                Some(_) if text.chars().all(|c| "|-: ".contains(c)) => {}
                Some(columns) => push(Kind::Row(columns.iter().cloned().zip(cells(text)).collect()), text),
            }
            continue;
        }
        columns = None;
        if let Some((fence, language)) = opening_fence(text) {
            let closes = |line: &str| {
                line.trim().starts_with(fence) && line.trim().trim_matches(['`', '~']).is_empty()
            };
            let indent = raw.strip_suffix(raw.trim_start()).unwrap_or("");
            let code = lines.by_ref().map(|(_, line)| line).take_while(|line| !closes(line));
            let code: Vec<&str> = code.map(|line| line.strip_prefix(indent).unwrap_or(line)).collect();
            push(Kind::Code(language.to_lowercase()), &code.join("\n"));
        } else if text.starts_with("<!--") {
            if !text.contains("-->") {
                lines.by_ref().find(|(_, line)| line.contains("-->"));
            }
        } else if let Some((level, title)) = heading(text) {
            push(Kind::Heading(level), title);
        } else if text.chars().all(|c| "-=*_ ".contains(c)) {
            // An underline makes the line above a heading; otherwise this is a rule or a blank.
            if let Some(above) =
                blocks.last_mut().filter(|b| was_open && b.kind == Kind::Text && b.line + 1 == line)
                && text.len() >= 3
                && label(&above.text)
                    .is_none_or(|(_, rest)| rest.is_empty() || above.text.starts_with("Task"))
            {
                above.kind = Kind::Heading(if text.starts_with('=') { 1 } else { 2 });
            }
        } else if let Some(item) = item(text) {
            push(Kind::Item(raw.len() - raw.trim_start().len()), item);
            continues = true;
        } else {
            // A wrapped sentence may happen to have a colon after its first words.
            let is_field = label(text).is_some_and(|(name, _)| {
                !text.starts_with(char::is_lowercase) || name == "run" || name == "expected"
            });
            match blocks.last_mut().filter(|_| was_open && !is_field) {
                Some(open) => open.text = format!("{} {text}", open.text),
                None => blocks.push(Block { line, kind: Kind::Text, text: text.to_owned() }),
            }
            continues = true;
        }
    }
    blocks
}

/// The fence and the language, if the line opens a piece of code.
pub(crate) fn opening_fence(line: &str) -> Option<(&str, &str)> {
    let sign = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (fence, language) = line.split_at(line.len() - line.trim_start_matches(sign).len());
    (fence.len() >= 3 && !language.contains('`')).then(|| (fence, language.trim()))
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    (level > 0 && title.starts_with(char::is_whitespace))
        .then(|| (level, title.trim().trim_end_matches(" #")))
}

fn item(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let signs: &[char] = if after_number.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    let rest = after_number.strip_prefix(signs).filter(|rest| rest.starts_with(char::is_whitespace))?.trim();
    Some(["[ ]", "[x]", "[X]"].iter().find_map(|tick| rest.strip_prefix(tick)).unwrap_or(rest).trim())
}

fn cells(row: &str) -> Vec<String> {
    let row = row.replace("\\|", "\0");
    row.trim_matches('|').split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

/// Splits `**Files:** a, b` or `Copy (tests): a` into the label, in lower case, and the rest.
pub(crate) fn label(text: &str) -> Option<(String, &str)> {
    let (name, rest) = text.split_once([':', '：'])?;
    let is_bold = name.starts_with("**") || name.starts_with("__");
    let rest =
        if is_bold { rest.strip_prefix("**").or(rest.strip_prefix("__")).unwrap_or(rest) } else { rest };
    let name = name.trim_matches(['*', '_', ' ']);
    let head = name.split('(').next().unwrap_or(name);
    let is_label = head.starts_with(char::is_alphabetic)
        && head.split_whitespace().count() <= 5
        && !head.contains(['`', '.', '"'])
        && !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/' || c == ':');
    is_label.then(|| (plain(name).to_lowercase(), rest.trim()))
}

/// The text in pieces, each marked as a code span or not.
pub(crate) fn pieces(text: &str) -> Vec<(bool, &str)> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find('`') {
        let (before, opened) = rest.split_at(start);
        let (ticks, inside) = opened.split_at(opened.len() - opened.trim_start_matches('`').len());
        let Some((code, after)) = inside.split_once(ticks) else { break };
        pieces.extend([(false, before), (true, code.trim())]);
        rest = after;
    }
    pieces.push((false, rest));
    pieces
}

/// The code spans of a text.
pub(crate) fn spans(text: &str) -> Vec<&str> {
    pieces(text).into_iter().filter(|(is_code, _)| *is_code).map(|(_, code)| code).collect()
}

/// The text on one line and without bold marks. Code spans stay as they are.
pub(crate) fn plain(text: &str) -> String {
    let pieces = pieces(text).into_iter();
    let joined: String = pieces
        .map(|(is_code, piece)| if is_code { format!("`{piece}`") } else { piece.replace("**", "") })
        .collect();
    joined.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether the text holds one of the phrases as whole words, in any case.
pub(crate) fn says(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    let words: Vec<&str> = text
        .split(|c: char| !c.is_alphanumeric() && c != '\'' && c != '_')
        .filter(|w| !w.is_empty())
        .collect();
    let spaced = format!(" {} ", words.join(" "));
    phrases.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}

/// The words outside code spans.
pub(crate) fn prose(text: &str) -> String {
    pieces(text)
        .into_iter()
        .filter(|(is_code, _)| !is_code)
        .map(|(_, piece)| piece)
        .collect::<Vec<_>>()
        .join(" ")
}
