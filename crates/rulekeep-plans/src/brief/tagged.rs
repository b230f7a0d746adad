//! Plans with `<task>` tags. They are no XML: a bare `<` or `&` is common, and so is `&amp;`.

use super::{Brief, Criterion, bans, numbered, paths, same_number, steps};
use crate::markdown::{self, Kind, plain};

/// An element, with the line on which its content starts.
#[derive(Clone, Copy)]
struct Element<'a> {
    line: usize,
    attributes: &'a str,
    content: &'a str,
}

impl<'a> Element<'a> {
    /// The elements of this name inside it. One that is not closed ends where the next starts.
    fn all(self, name: &str) -> Vec<Self> {
        let (open, close) = (format!("<{name}"), format!("</{name}>"));
        let mut found: Vec<Self> = Vec::new();
        let (mut line, mut rest) = (self.line, self.content);
        while let Some((before, after)) = rest.split_once(&open) {
            line += before.matches('\n').count();
            rest = after;
            // In backticks, a tag is only talked about.
            let is_tag = after.starts_with(['>', ' ', '\n']) && !before.ends_with('`');
            let Some((attributes, inside)) = after.split_once('>').filter(|_| is_tag) else { continue };
            let content = inside.split(&close).next().unwrap_or(inside);
            let content = content.split(&format!("\n{open} ")).next().unwrap_or(content);
            found.push(Self { line, attributes, content });
        }
        found
    }

    fn text(self) -> String {
        let text = self.content.trim().trim_start_matches("<![CDATA[").trim_end_matches("]]>");
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&#39;", "'"), ("&amp;", "&")]
            .iter()
            .fold(text.to_owned(), |text, (entity, sign)| text.replace(entity, sign))
    }
}

/// Whether the text has a `<task>` outside its code, or its tasks in a fence and nowhere else.
pub(super) fn is_tagged(text: &str) -> bool {
    let opens = |text: &str| ["<task ", "<task>", "<tasks>"].iter().any(|tag| text.contains(tag));
    let blocks = markdown::blocks(text);
    let is_numbered =
        blocks.iter().any(|b| matches!(b.kind, Kind::Heading(2..)) && numbered(&b.text).is_some());
    blocks.iter().any(|block| match &block.kind {
        Kind::Code(language) => {
            language == "xml" && !is_numbered && opens(&block.text) && block.text.contains("files>")
        }
        _ => opens(&markdown::prose(&block.text)),
    })
}

/// Reads the plan, and returns the numbers of its tasks.
pub(super) fn read(text: &str, wanted: Option<&str>, brief: &mut Brief) -> Vec<String> {
    let plan = Element { line: 1, attributes: "", content: text };
    if let Some(objective) = plan.all("objective").first() {
        brief.goal =
            markdown::blocks(&objective.text()).first().map(|first| plain(&first.text)).unwrap_or_default();
    }
    if brief.goal.is_empty() {
        let title = markdown::blocks(text).into_iter().find(|block| block.kind == Kind::Heading(1));
        brief.goal = title.map(|title| plain(&title.text)).unwrap_or_default();
    }
    let mut numbers = Vec::new();
    let mut actions = Vec::new();
    for (position, task) in (1..).zip(plan.all("task")) {
        let name = task.all("name").first().map(|name| name.text()).unwrap_or_default();
        let position: String = usize::to_string(&position);
        let (number, title) = numbered(&name).unwrap_or((&position, &name));
        numbers.push(number.to_owned());
        if wanted.is_some_and(|wanted| !same_number(number, wanted)) {
            continue;
        }
        if brief.goal.is_empty() || wanted.is_some() && !title.is_empty() {
            brief.goal = plain(title);
        }
        read_task(task, brief);
        actions.extend(task.all("action"));
    }
    for action in actions {
        for block in markdown::blocks(&action.text()) {
            let is_code = matches!(block.kind, Kind::Code(_));
            if is_code || !markdown::says(&block.text, &["not", "don't", "never", "no"]) {
                brief.take_planned(&block.text);
            }
            // What one task must leave alone, another may be there to change.
            if !is_code && (wanted.is_some() || numbers.len() == 1) {
                bans::read(action.line + block.line - 1, &block.text, brief);
            }
        }
    }
    if wanted.is_none() {
        for closing in ["verification", "success_criteria"].into_iter().flat_map(|name| plan.all(name)) {
            criteria(&closing.text(), brief);
        }
    }
    numbers
}

fn read_task(task: Element<'_>, brief: &mut Brief) {
    for files in ["files", "write_files"].into_iter().flat_map(|name| task.all(name)) {
        for line in files.text().lines().map(|line| line.trim().trim_start_matches("- ")) {
            let line = line.strip_prefix('<').and_then(|line| line.strip_suffix('>')).unwrap_or(line);
            let listed = paths::listed(markdown::label(line).map_or(line, |(_, rest)| rest));
            if listed.is_empty()
                && line.contains(char::is_alphabetic)
                && !markdown::says(line, &["none", "n a", "no files"])
            {
                brief.remark(files.line, line, "it is in a file list and names no path");
            }
            listed.iter().for_each(|path| brief.allow(files.line, path));
        }
    }
    let is_for_human = task.attributes.contains("checkpoint");
    let mut prose: Vec<Element<'_>> = task.all("how-to-verify");
    for verify in task.all("verify") {
        let automated = verify.all("automated");
        let manual: Vec<_> =
            ["manual", "human", "human-check"].into_iter().flat_map(|name| verify.all(name)).collect();
        match (automated.is_empty() && manual.is_empty(), is_for_human) {
            (true, true) => prose.push(verify),
            (true, false) => criteria(&verify.text(), brief),
            (false, _) => prose.extend(manual),
        }
        for element in automated {
            let is_red = task.all("done").iter().any(|done| {
                markdown::says(
                    &done.text(),
                    &["tests fail", "test fails", "are red", "is red", "red state", "red phase"],
                )
            });
            command(element, is_red, brief);
        }
    }
    prose.extend(task.all("done"));
    let manual = prose.into_iter().map(|element| plain(&element.text())).filter(|text| !text.is_empty());
    brief.acceptance_criteria.extend(manual.map(|manual| Criterion::Manual { manual }));
}

fn command(automated: Element<'_>, expected_to_fail: bool, brief: &mut Brief) {
    let text = automated.text();
    let fenced = markdown::blocks(&text).into_iter().find(|block| matches!(block.kind, Kind::Code(_)));
    let code = fenced.map_or_else(|| text.trim_matches('`').to_owned(), |block| block.text);
    for run in steps::script(&code) {
        if expected_to_fail {
            brief.remark(automated.line, &run, "this task expects it to fail");
        } else if steps::acts(&run) {
            brief.remark(automated.line, &run, "it changes something, so it is not run again as a check");
        } else if run.starts_with(char::is_uppercase)
            && !run.split(' ').next().is_some_and(|word| word.contains('='))
        {
            brief.remark(automated.line, &run, "it is no command");
        } else if !run.is_empty() {
            brief.acceptance_criteria.push(Criterion::Run { run, prints: Vec::new() });
        }
    }
}

/// Free text that may hold commands, one to a line or in fences.
fn criteria(text: &str, brief: &mut Brief) {
    let lines = text.lines().map(str::trim);
    let apart: Vec<String> = lines
        .map(|line| if steps::is_command(line) { format!("\n{line}\n") } else { line.to_owned() })
        .collect();
    let text = if text.contains("```") { text.to_owned() } else { apart.join("\n") };
    for block in markdown::blocks(&text) {
        match block.kind {
            Kind::Code(_) => {
                let commands = steps::script(&block.text)
                    .into_iter()
                    .filter(|run| steps::is_command(run) && !steps::acts(run));
                brief
                    .acceptance_criteria
                    .extend(commands.map(|run| Criterion::Run { run, prints: Vec::new() }));
            }
            Kind::Item(_) | Kind::Text if !block.text.ends_with(':') => {
                brief.acceptance_criteria.extend(steps::done_when(&block.text));
            }
            _ => {}
        }
    }
}
