//! The README and docs/ are held to the program: their commands run, their YAML loads and their links lead somewhere.

use std::path::{Path, PathBuf};

use rulekeep_core::policy::{Contract, Policy};

use crate::support::{Claude, NO_MIGRATIONS, Scratch};

/// Commands with one of these need a server, an agent or Python, so only their options are checked.
const NEEDS_MORE: &[&str] =
    &[" proxy ", "--otlp http", "--model", " run ", " lab run", " lab plan ", " lab report ", " import"];

const TASK: &str = "task_id: login\ngoal: Fix it.\nallowed_files: [app/**]\nforbidden_files: []\n";

/// The files that the examples speak of.
const PROPS: &[(&str, &str)] = &[
    ("proposed.yaml", NO_MIGRATIONS),
    ("login.yaml", TASK),
    ("AGENTS.md", "Never edit `tests/`.\n"),
    ("SUMMARY.md", "# Summary\n\n## Deviations\n\nNone.\n"),
    ("src/paging.ts", "export {}\n"),
    ("src/list.ts", "export {}\n"),
    (
        "docs/plans/export.md",
        "# Export\n\n### Task 1: Read\n\n**Files:**\n- Modify: `app/api.py`\n\n### Task 2: Write\n\n**Files:**\n- Create: `app/export.py`\n",
    ),
    (
        "feature_list.json",
        r#"[{"id": "login-401", "description": "Log in", "passes": false}, {"id": 2, "description": "Export", "files": ["app/api.py"], "passes": false}]"#,
    ),
];

struct Page {
    path: PathBuf,
    text: String,
}

fn pages() -> Vec<Page> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([root.join("README.md")]);
    paths.map(|path| Page { text: std::fs::read_to_string(&path).unwrap(), path }).collect()
}

impl Page {
    fn name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }

    fn blocks<'a>(&'a self, language: &'a str) -> impl Iterator<Item = &'a str> {
        let fenced = self.text.split("\n```").skip(1).step_by(2);
        fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
    }

    /// The lines that run rulekeep, without their comments.
    fn commands(&self) -> Vec<String> {
        let scripts = self.blocks("sh").map(|block| block.replace("\\\n", " "));
        let typed = self
            .blocks("console")
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("$ "))
            .map(String::from);
        let lines: Vec<_> = scripts
            .chain(typed)
            .flat_map(|text| text.lines().map(String::from).collect::<Vec<_>>())
            .collect();
        let own = lines.iter().filter(|line| line.starts_with("rulekeep") || line.contains("&& rulekeep"));
        own.map(|line| line.split(" #").next().unwrap().trim().to_owned()).collect()
    }
}

/// A guarded repository in which an agent has run.
fn stage() -> Scratch {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    PROPS.iter().for_each(|(path, text)| repo.write(path, text));
    repo.sh("mkdir .claude; git add -A; git commit -qm Props; git update-ref refs/remotes/origin/main HEAD")
        .exits(0);
    let claude = Claude::start(&repo, "s");
    claude.write("migrations/0003.py", "x");
    claude.stop();
    let copy = "cp -r .git/rulekeep/runs team-runs; mkdir runs; for to in ungated gated; do cp -r team-runs/claude-s runs/$to; done";
    repo.sh(&format!("{copy}; printf 'runs/\\nteam-runs/\\n' >> .git/info/exclude")).exits(0);
    repo
}

#[test]
fn every_command_in_the_manual_does_its_job() {
    let (mut ran, mut failures) = (0, Vec::new());
    for page in pages().iter().filter(|page| !page.commands().is_empty()) {
        let repo = stage();
        for command in page.commands() {
            if command.contains(" deviate ") {
                repo.rulekeep(&["task", "start", "login.yaml"]);
            } else if command.contains(" task start ") {
                repo.rulekeep(&["task", "abandon"]);
            }
            let own_part =
                command.split(" | ").next().unwrap().split(" -- ").next().unwrap().trim_end_matches('&');
            let script = match () {
                () if NEEDS_MORE.iter().any(|part| command.contains(part)) => format!("{own_part} --help"),
                // With no terminal there is nobody to confirm.
                () if [" init", " rule add ", " rule keep "].iter().any(|verb| command.contains(verb)) => {
                    format!("{command} --yes")
                }
                () => command.clone(),
            };
            let result = repo.sh(&script);
            ran += 1;
            failures
                .extend((result.code > 1).then(|| format!("{}: {script}\n{}", page.name(), result.stderr)));
        }
    }
    assert!(ran > 30 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_policy_and_contract_in_the_manual_loads() {
    let mut loaded = 0;
    for page in pages() {
        for block in page.blocks("yaml") {
            let key = block
                .lines()
                .find(|line| !line.starts_with('#'))
                .unwrap_or_default()
                .split(':')
                .next()
                .unwrap();
            let error = match key {
                "task_id" => Contract::parse(page.name(), block.as_bytes()).err(),
                "rules" | "contract" | "tools" | "memory" | "confine" => {
                    Policy::parse(page.name(), block.as_bytes()).err()
                }
                "version" if block.contains("\nrules:") => Policy::parse(page.name(), block.as_bytes()).err(),
                _ => continue,
            };
            assert!(error.is_none(), "{}", error.unwrap());
            loaded += 1;
        }
    }
    assert!(loaded >= 3);
}

#[test]
fn every_link_in_the_manual_leads_somewhere_and_the_readme_lists_every_page() {
    let pages = pages();
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        kept.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let mut broken = Vec::new();
    for page in &pages {
        let prose: String =
            page.text.split("\n```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let text = std::fs::read_to_string(&target).unwrap_or_default();
            let has_anchor = text.lines().any(|line| line.starts_with('#') && anchor(line) == fragment);
            broken.extend(
                (!target.exists() || !(fragment.is_empty() || has_anchor))
                    .then(|| format!("{}: {link}", page.name())),
            );
        }
    }
    let (readme, docs) = pages.split_last().unwrap();
    broken.extend(
        docs.iter().map(|page| format!("docs/{}", page.name())).filter(|link| !readme.text.contains(link)),
    );
    assert_eq!(broken, Vec::<String>::new());
}
