//! Makes a task's contract from a brief: a checklist, a plan of numbered tasks, or a tagged plan.

mod bans;
mod checks;
pub(crate) mod paths;
mod sections;
mod steps;
mod tagged;

pub use steps::is_command;

use rulekeep_core::deviation::{self, Change};
use rulekeep_core::document;
use serde::Serialize;
use serde_json::{Value, json};

use crate::saved::Saved;
use crate::{Error, markdown};

/// What a brief asks for, under the field names of a contract.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Brief {
    /// From the file's name, and the task's number if one was picked.
    pub task_id: String,
    /// The goal, or else the title.
    pub goal: String,
    /// Globs for the files that are created, changed or deleted.
    pub allowed_files: Vec<String>,
    /// Globs for the files that the brief says to leave alone.
    pub forbidden_files: Vec<String>,
    /// Files that are given complete.
    pub frozen_files: Vec<String>,
    /// Files that the agent is told not to open.
    #[serde(skip)]
    pub unreadable_files: Vec<String>,
    /// What must hold at the end.
    pub acceptance_criteria: Vec<Criterion>,
    /// The branch to work on.
    pub branch: Option<String>,
    /// The working tree must be clean at the start.
    pub clean_tree: bool,
    /// The subject of the task's commit.
    pub commit_subject: Option<String>,
    /// When to stop and report.
    pub stop_if: Vec<String>,
    /// The phase of a tagged plan.
    pub phase: Option<String>,
    /// The plan's number in its phase.
    pub plan: Option<String>,
    /// The feature that the task works on.
    pub feature: Option<String>,
    /// Tasks that come first.
    pub depends_on: Vec<String>,
    /// Architectural changes that the brief itself spells out.
    pub planned_changes: Vec<Change>,
    /// Lines that look like instructions and did not become part of the contract.
    #[serde(skip)]
    pub not_understood: Vec<Remark>,
}

/// One thing that must hold at the end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Criterion {
    /// A command that must succeed.
    Run {
        /// Shell text.
        run: String,
        /// What its output must contain.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        prints: Vec<String>,
    },
    /// Something for a human to judge.
    Manual {
        /// In the brief's words.
        manual: String,
    },
}

/// A line of the brief that the contract does not enforce.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remark {
    /// Counted from 1.
    pub line: usize,
    /// The line.
    pub text: String,
    /// Why not.
    pub why: String,
}

/// Whether a file of this name is a brief rather than a contract.
pub fn is_brief(path: &str) -> bool {
    let path = path.to_lowercase();
    [".md", ".markdown", ".mdx", ".txt", ".xml"].iter().any(|extension| path.ends_with(extension))
}

/// The criteria in a sentence such as `` `make verify` prints `ok` ``.
pub fn criteria(text: &str) -> Vec<Criterion> {
    steps::done_when(text)
}

/// A task id made of the text's letters and digits.
pub fn slug(text: &str) -> String {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").chars().take(56).collect();
    if slug.is_empty() { "task".into() } else { slug.trim_end_matches('-').to_owned() }
}

impl Brief {
    /// Reads the brief at `path`: the task numbered `task`, or else all of them.
    pub fn read(path: &str, bytes: &[u8], task: Option<&str>) -> Result<Self, Error> {
        let text = Saved::read(path, bytes)?.unix_text();
        let mut brief = Self::default();
        let listed = brief.take_front_matter(&text, task.is_none());
        let numbers = if tagged::is_tagged(&text) {
            tagged::read(&text, task, &mut brief)
        } else {
            sections::read(&text, task, &mut brief)
        };
        if let Some(task) = task.filter(|task| !numbers.iter().any(|number| same_number(number, task))) {
            let problem = match numbers.as_slice() {
                [] => "it has no numbered tasks; leave out --task".to_owned(),
                _ => format!("it has no task {task}; its tasks are {}", numbers.join(", ")),
            };
            return Err(Error::new(path, None, problem));
        }
        if task.is_none() || brief.allowed_files.is_empty() {
            listed.iter().for_each(|file| brief.allow(1, file));
        }
        brief.task_id = task_id(path, task);
        brief.tidy();
        if brief.allowed_files.is_empty() {
            let why = brief
                .not_understood
                .first()
                .map(|r| format!(" (line {}: {})", r.line, r.why))
                .unwrap_or_default();
            let subject = task.map_or("it".to_owned(), |task| format!("task {task}"));
            let problem = format!(
                "{subject} names no files to change{why}; list them under a \"Files\" heading, as in \
                 \"- Modify: `src/app.py`\", or in <files> or files_modified"
            );
            return Err(Error::new(path, None, problem));
        }
        Ok(brief)
    }

    /// The contract as JSON, with `source` as the brief's path in the repository.
    pub fn contract(&self, source: Option<&str>) -> Value {
        let mut contract = json!(self);
        if let Some(fields) = contract.as_object_mut() {
            fields.insert("brief".into(), json!(source));
            let globs = &self.unreadable_files;
            let text = format!(
                "Do not open `{}`. Copying it into place and compiling it is fine.",
                globs.join("`, `")
            );
            let check = json!({"path_forbidden": {"globs": globs, "ops": ["read"], "by_hand": true}});
            let rule = (!self.unreadable_files.is_empty())
                .then(|| json!([{"id": "do-not-open", "text": text, "check": check}]));
            fields.insert("rules".into(), json!(rule));
            let is_unset = |value: &Value| value.is_null() || *value == json!([]) || *value == json!(false);
            fields.retain(|name, value| name == "forbidden_files" || !is_unset(value));
        }
        contract
    }

    /// Takes the fields of the front matter, and returns the files that it lists.
    fn take_front_matter(&mut self, text: &str, whole: bool) -> Vec<String> {
        let Some(yaml) = markdown::front_matter(text) else { return Vec::new() };
        // Field by field, so that a slip in one that we do not need costs nothing, and `03` stays `03`.
        let field = |name: &str| -> Vec<String> {
            let mut lines = yaml.lines().skip_while(|line| line.split(':').next() != Some(name));
            let inline = lines.next().and_then(|line| line.split_once(':')).map_or("", |(_, value)| value);
            let nested = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
            let source = nested.fold(inline.to_owned(), |source, line| format!("{source}\n{line}"));
            document::parse::<Vec<String>>("front matter", source.trim_start_matches(' ').as_bytes())
                .unwrap_or_else(|_| {
                    let items =
                        source.split(['\n', ',']).map(|item| item.trim_matches([' ', '-', '[', ']', '"']));
                    items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
                })
        };
        self.phase = field("phase").pop();
        self.plan = field("plan").pop();
        self.branch = field("branch").pop();
        self.depends_on = field("depends_on").iter().map(|task| slug(task)).collect();
        if whole {
            self.goal = field("goal").pop().unwrap_or_default();
        }
        let lists =
            ["files_modified", "files-modified", "files_created", "files_deleted", "files", "allowed_files"];
        lists.into_iter().flat_map(field).flat_map(|item| paths::listed(&format!("`{item}`"))).collect()
    }

    fn remark(&mut self, line: usize, text: &str, why: &str) {
        let mut text = markdown::plain(text);
        if let Some((cut, _)) = text.char_indices().nth(160) {
            text.replace_range(cut.., "…");
        }
        self.not_understood.push(Remark { line, text, why: why.to_owned() });
    }

    /// The path as a glob; one that cannot be is remarked on.
    fn glob(&mut self, line: usize, path: &str) -> Option<String> {
        paths::as_glob(path).inspect_err(|why| self.remark(line, path, why)).ok()
    }

    fn allow(&mut self, line: usize, path: &str) {
        let glob = self.glob(line, path);
        self.allowed_files.extend(glob);
    }

    /// Notes the tables, services and dependencies that a part of the brief spells out.
    fn take_planned(&mut self, text: &str) {
        self.planned_changes.extend(deviation::spelled_out(text));
    }

    fn tidy(&mut self) {
        self.planned_changes.extend(deviation::asked_for(&self.goal));
        // A ban on a folder cannot be meant for the files in it that the brief lists.
        let allowed = self.allowed_files.clone();
        self.forbidden_files.retain(|ban| !allowed.contains(ban));
        for list in [
            &mut self.allowed_files,
            &mut self.forbidden_files,
            &mut self.frozen_files,
            &mut self.unreadable_files,
        ] {
            drop_repeats(list);
        }
        drop_repeats(&mut self.acceptance_criteria);
        drop_repeats(&mut self.planned_changes);
        drop_repeats(&mut self.not_understood);
        self.not_understood.sort_by_key(|remark| remark.line);
    }
}

fn drop_repeats<T: PartialEq>(list: &mut Vec<T>) {
    for item in std::mem::take(list) {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn same_number(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|number| number.trim_start_matches(['T', 't', '0']));
    one.eq_ignore_ascii_case(other)
}

/// The number in a title such as `Task 2: Remove the script`, and the rest of it.
fn numbered(title: &str) -> Option<(&str, &str)> {
    let title = title.trim_start_matches(|c: char| !c.is_alphanumeric());
    let rest = ["Task", "task", "TASK", "任务"]
        .iter()
        .find_map(|word| title.strip_prefix(word))?
        .trim_start_matches([' ', '#', '\u{a0}']);
    let (number, name) =
        rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(rest.len()));
    let name = name.trim_matches([':', '：', '-', '—', '–', ' ', '*']);
    number.contains(|c: char| c.is_ascii_digit()).then(|| (number.trim_end_matches('.'), name))
}

fn task_id(path: &str, task: Option<&str>) -> String {
    let mut parts = path.rsplit(['/', '\\']);
    let name = parts.next().unwrap_or(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let stem = match stem.to_lowercase().as_str() {
        // A folder of plans names each by its folder.
        "plan" | "brief" | "task" | "tasks" => {
            parts.next().filter(|folder| !folder.starts_with('.')).unwrap_or(stem)
        }
        _ => stem.strip_suffix("-PLAN").unwrap_or(stem),
    };
    task.map_or_else(|| slug(stem), |task| format!("{}-task-{}", slug(stem), slug(task)))
}
