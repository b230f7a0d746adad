//! Instruction files: which they are, and what part of the repository each speaks for.

use rulekeep_core::prompt_text::FILE_NAMES;

use crate::{Context, Origin, Tree};

/// Whether agents are given this file, and it is the repository's own. `path` is relative to the root.
pub fn is_instruction_file(path: &str) -> bool {
    let foreign = ["node_modules/", "vendor/", "third_party/", "fixtures/", "testdata/", "templates/"];
    is_named_so(path) && !foreign.into_iter().any(|folder| is_under(path, folder))
}

fn is_named_so(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_markdown = name.ends_with(".mdc") || name.ends_with(".md");
    FILE_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
        || (is_markdown
            && [".cursor/rules/", ".claude/rules/", ".github/instructions/"]
                .into_iter()
                .any(|folder| is_under(path, folder)))
}

fn is_under(path: &str, folder: &str) -> bool {
    path.starts_with(folder) || path.contains(&format!("/{folder}"))
}

/// An instruction file, ready to be [compiled](crate::compile).
pub struct Instructions {
    /// Its text, with blank lines for the front matter.
    pub body: String,
    folder: String,
    applies_to: Vec<String>,
}

impl Instructions {
    /// `path` is relative to the repository's root. A file that agents are not given by its name,
    /// such as `docs/rules.md`, speaks for the whole repository wherever it lies.
    pub fn new(path: &str, text: &str) -> Self {
        let (body, globs) = front_matter(text);
        let folder = if is_named_so(path) { folder_of(path) } else { "" };
        let within_folder = |glob: &str| match glob.contains('/') {
            true => format!("{folder}{}", glob.trim_start_matches("./")),
            false if folder.is_empty() => glob.to_owned(),
            false => format!("{folder}**/{glob}"),
        };
        Self { body, folder: folder.to_owned(), applies_to: globs.into_iter().map(within_folder).collect() }
    }

    /// What its text is to be compiled against.
    pub fn context<'a>(&'a self, tree: &'a Tree) -> Context<'a> {
        Context { tree, origin: Origin::File, folder: &self.folder, applies_to: &self.applies_to }
    }
}

/// The folder that an instruction file speaks for, with a final `/`. A hidden folder, such as `.claude/`,
/// holds a tool's settings for the one above it.
fn folder_of(path: &str) -> &str {
    let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    match folder.starts_with('.') {
        true => "",
        false => folder.find("/.").map_or(folder, |slash| &folder[..=slash]),
    }
}

/// The text with its front matter blanked, and the globs named there. Cursor's is not valid YAML
/// (`globs: *.ts,*.tsx`), so it is read by line.
fn front_matter(text: &str) -> (String, Vec<&str>) {
    let text = text.trim_start_matches('\u{feff}');
    let mut lines = text.lines();
    let length = lines
        .next()
        .filter(|first| first.trim_end() == "---")
        .and_then(|_| lines.position(|line| line.trim_end() == "---"));
    let head: Vec<_> = text.lines().skip(1).take(length.unwrap_or(0)).collect();
    let is_field = |line: &&str| {
        line.split_once(':')
            .is_some_and(|(key, _)| key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)))
    };
    if !head.first().is_some_and(is_field) {
        return (text.to_owned(), Vec::new());
    }
    let (mut globs, mut in_list) = (Vec::new(), false);
    for line in &head {
        let value = ["globs:", "applyTo:", "paths:"].iter().find_map(|key| line.strip_prefix(key));
        let item = line.trim_start().strip_prefix("- ").filter(|_| in_list);
        in_list = value.is_some() || item.is_some();
        globs.extend(value.or(item).into_iter().flat_map(split_globs));
    }
    if head.iter().any(|line| line.replace(' ', "") == "alwaysApply:true")
        || globs.iter().any(|glob| matches!(*glob, "**" | "**/*" | "*"))
    {
        globs.clear();
    }
    let body: Vec<_> = text
        .lines()
        .enumerate()
        .map(|(index, line)| if index < head.len() + 2 { "" } else { line })
        .collect();
    (body.join("\n"), globs)
}

fn split_globs(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let separates = move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    list.trim()
        .trim_matches(['[', ']'])
        .split(separates)
        .map(|glob| glob.trim_matches([' ', '"', '\'']))
        .filter(|glob| !glob.is_empty())
}
