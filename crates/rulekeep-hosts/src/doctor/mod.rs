//! Proves that an install works, or says what stands in its way.

mod probe;
mod rules;
mod switches;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use rules::examine_rules;
use serde::Serialize;

use crate::install::entries::{self, Hook};
use crate::install::{self, Places, plan};
use crate::{HostKind, Scope};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It works.
    Ok,
    /// A limit that nothing can be done about.
    Note,
    /// Rules hold, but not everywhere that one might think.
    Warning,
    /// Rules do not hold.
    Problem,
}

/// One thing that was looked at.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// How much it matters.
    pub status: Status,
    /// What was found.
    pub message: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cure: Option<String>,
}

impl Finding {
    /// A finding with nothing to do about it.
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), cure: None }
    }

    /// The finding with its cure.
    pub fn cure(self, cure: impl Into<String>) -> Self {
        Self { cure: Some(cure.into()), ..self }
    }
}

/// The hooks of one scope in one file.
struct Installed {
    file: PathBuf,
    /// The scope that they name, or else that of their file.
    scope: Scope,
    hooks: Vec<Hook>,
}

impl Installed {
    fn init_command(&self, host: HostKind) -> String {
        let flag = match self.scope {
            Scope::Shared => " --shared",
            Scope::User => " --user",
            Scope::Personal | Scope::Listed => "",
        };
        format!("run `rulekeep init --host {}{flag}`", host.name())
    }
}

/// Everything about one host; `None` if rulekeep is not registered with it.
pub fn examine(places: &Places, host: HostKind) -> Option<Vec<Finding>> {
    let mut findings = Vec::new();
    let installs = installs(places, host, &mut findings);
    if installs.is_empty() && findings.is_empty() {
        return None;
    }
    for install in &installs {
        findings.extend(examine_install(places, host, install));
    }
    findings.extend(switches::examine(places, host, &installs));
    let has = |scope| installs.iter().any(|install| install.scope == scope);
    let gap = match host {
        _ if installs.is_empty() || has(Scope::User) || has(Scope::Listed) => None,
        HostKind::Claude if has(Scope::Personal) => None,
        HostKind::Claude => Some("when it starts in a subfolder"),
        HostKind::Gemini if has(Scope::Shared) => Some("when it starts in a subfolder"),
        HostKind::Gemini => Some("in subfolders and linked worktrees"),
        HostKind::Codex | HostKind::OpenCode => has(Scope::Personal).then_some("in linked worktrees"),
    };
    findings.extend(gap.map(|gap| {
        Finding::new(Status::Warning, format!("{host} does not read these hooks {gap}"))
            .cure(format!("run `rulekeep init --host {}`", host.name()))
    }));
    findings.extend(limits(host).iter().map(|limit| Finding::new(Status::Note, *limit)));
    Some(findings)
}

fn installs(places: &Places, host: HostKind, findings: &mut Vec<Finding>) -> Vec<Installed> {
    let mut files: Vec<(PathBuf, Scope)> = Vec::new();
    for (scope, file) in
        Scope::ALL.into_iter().filter_map(|scope| Some((scope, places.hook_file(host, scope)?)))
    {
        if files.iter().all(|(seen, _)| *seen != file) {
            files.push((file, scope));
        }
    }
    let mut installs = Vec::new();
    for (file, default) in files {
        let mut by_scope = BTreeMap::<_, Installed>::new();
        match hooks_in(host, &file) {
            Ok(hooks) => hooks.into_iter().for_each(|hook| {
                let scope = hook.from.unwrap_or(default);
                let empty = || Installed { file: file.clone(), scope, hooks: Vec::new() };
                by_scope.entry(scope.name()).or_insert_with(empty).hooks.push(hook);
            }),
            Err(cause) => findings.push(
                Finding::new(Status::Problem, format!("{host} cannot read {}: {cause}", places.show(&file)))
                    .cure("mend that file; none of its hooks run"),
            ),
        }
        installs.extend(by_scope.into_values());
    }
    installs.retain(|install| install.scope != Scope::Listed || install::is_listed(places, host));
    installs
}

fn hooks_in(host: HostKind, file: &Path) -> Result<Vec<Hook>, String> {
    let text = plan::read(file).map_err(|error| error.to_string())?.unwrap_or_default();
    if !text.contains("rulekeep") && !text.contains("--from") {
        return Ok(Vec::new());
    }
    let marked = std::fs::read(file).is_ok_and(|bytes| {
        bytes.contains(&0) || bytes.starts_with(b"\xef\xbb\xbf") && host != HostKind::Claude
    });
    if marked && host != HostKind::OpenCode {
        return Err("it is not saved as plain UTF-8, without a byte-order mark".into());
    }
    entries::check_syntax(host, &text)?;
    entries::found(host, &text)
}

fn examine_install(places: &Places, host: HostKind, install: &Installed) -> Vec<Finding> {
    let shown = places.show(&install.file);
    let cure = install.init_command(host);
    let mut findings = Vec::new();
    let served = |event: &&str| install.hooks.iter().any(|hook| hook.event == *event && !hook.is_narrowed());
    let missing: Vec<_> = entries::events(host).into_iter().filter(|event| !served(event)).collect();
    if !missing.is_empty() {
        let message = format!(
            "{shown} lacks a hook, or has one limited by `matcher` or `async`, for {}",
            missing.join(", ")
        );
        findings.push(Finding::new(Status::Problem, message).cure(&cure));
    }
    let stale = |text: String| !entries::is_current_plugin(&text);
    if host == HostKind::OpenCode && plan::read(&install.file).ok().flatten().is_some_and(stale) {
        findings
            .push(Finding::new(Status::Warning, format!("{shown} is not this version's plugin")).cure(&cure));
    }
    let folder = places.repo.as_ref().map(|repo| repo.root());
    findings.push(match probe::run(host, &install.hooks, folder) {
        Ok(()) => Finding::new(
            Status::Ok,
            format!("{shown} ({}): the probe got its pin, was refused a forbidden write, and was let past with a harmless one", install.scope.name()),
        ),
        Err(probe::Failure::Missing(program)) if install.scope == Scope::Shared => {
            Finding::new(Status::Problem, format!("{shown} runs `{program}`, which is not on the PATH"))
                .cure("put rulekeep on the PATH, or run `rulekeep init` for a personal install")
        }
        Err(probe::Failure::Missing(program)) => {
            let message = format!("{shown} runs {program}, which is missing: the binary was moved or removed");
            Finding::new(Status::Problem, message).cure(cure)
        }
        Err(probe::Failure::Wrong(what)) => Finding::new(Status::Problem, format!("{shown}: {what}")).cure(cure),
    });
    findings
}

/// What a host cannot do. `docs/hosts.md` has the whole table.
fn limits(host: HostKind) -> &'static [&'static str] {
    match host {
        HostKind::Claude => &["`claude --bare` runs no hooks"],
        HostKind::Codex => &[
            "cannot put a question to you: the call is refused until you `rulekeep approve` it",
            "reports no exit status, so a required command counts only through `rulekeep exec`",
            "text typed into a running shell is not gated; what it changes is found at the next check",
            "a sub-agent gets the rules back one call after its compaction",
        ],
        HostKind::Gemini => &[
            "cannot put a question to you: the call is refused until you `rulekeep approve` it",
            "does not say which agent is acting, so a rule for one agent binds them all",
            "`gemini --skip-trust` runs without the project's hooks",
        ],
        HostKind::OpenCode => &[
            "cannot put a question to you: the call is refused until you `rulekeep approve` it",
            "the main agent cannot be held at stop; you are told what is left broken",
        ],
    }
}
