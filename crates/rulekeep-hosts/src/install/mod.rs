//! Registering rulekeep with the hosts, and taking it out again.

pub(crate) mod entries;
pub(crate) mod json;
mod originals;
mod places;
pub(crate) mod plan;
pub(crate) mod server;

use std::path::{Path, PathBuf};

use entries::Registration;
pub use originals::{keep_originals, restore_originals};
pub use places::Places;
pub(crate) use places::on_path;
pub use plan::{Change, Error, Plan};
use server::Servers;

use crate::{HostKind, Scope};

const EXCLUDE_MARK: &str = "# rulekeep: personal install";

/// What to install.
#[derive(Debug)]
pub struct Install {
    /// Whom it is for.
    pub scope: Scope,
    /// The absolute path of the program that hooks will run.
    pub program: PathBuf,
    /// Also register `rulekeep mcp`.
    pub with_server: bool,
}

/// This program's path. A link on the PATH is preferred, since package managers move its target.
pub fn this_program() -> std::io::Result<PathBuf> {
    let running = std::env::current_exe()?.canonicalize()?;
    Ok(on_path("rulekeep")
        .filter(|link| link.canonicalize().is_ok_and(|target| target == running))
        .unwrap_or(running))
}

impl Install {
    /// Adds one host's part to a plan.
    pub fn plan(&self, plan: &mut Plan, places: &Places, host: HostKind) -> Result<(), Error> {
        let registration = |scope| Registration { host, scope, program: self.program.clone() };
        let file = places.hook_file(host, self.scope).ok_or(Error::NoPlace)?;
        let about = format!("{host} hooks");
        let personal = self.scope == Scope::Personal;
        // Only Claude Code has a project file that is meant for one person.
        let is_teams = personal
            && host != HostKind::Claude
            && (is_tracked(places, &file)
                || entries::found_in(host, &file).iter().any(|hook| hook.from == Some(Scope::Shared)));
        if is_teams {
            let shown = places.show(&file);
            plan.notes
                .push(format!("{shown} is the team's, so your {host} hooks go in your own settings only."));
        } else {
            if self.scope == Scope::Shared && host != HostKind::Claude {
                plan.edit(&file, &about, |text| {
                    entries::remove_where(host, text, |hook| hook.from == Some(Scope::Personal))
                })?;
            }
            plan.edit(&file, &about, |text| registration(self.scope).add_to(text, self.with_server))?;
            self.set_visibility(plan, places, &file)?;
        }
        if let (true, Some(own), Some(list), Some(line)) =
            (personal, places.hook_file(host, Scope::Listed), places.list_file(host), places.list_line())
        {
            let about = format!("{host} hooks for worktrees and subfolders");
            plan.edit(&own, &about, |text| registration(Scope::Listed).add_to(text, false))?;
            plan.edit(&list, "the repositories where those act", |text| Ok(with_lines(text, &line, true)))?;
        }
        if self.with_server {
            self.plan_server(plan, places, &registration(self.scope), is_teams)?;
        }
        plan.notes.extend(self.next_step(host).map(str::to_owned));
        Ok(())
    }

    fn plan_server(
        &self,
        plan: &mut Plan,
        places: &Places,
        entry: &Registration,
        is_teams: bool,
    ) -> Result<(), Error> {
        let Some(file) = places.server_file(entry.host, self.scope) else { return Ok(()) };
        let servers = Servers { file: &file, under: &[] };
        let shared = servers
            .program(&plan.text(&file)?)
            .ok()
            .flatten()
            .flatten()
            .is_some_and(|name| name == "rulekeep");
        let is_users =
            entry.host == HostKind::Claude && file.exists() && !plan.text(&file)?.contains("rulekeep");
        if self.scope != Scope::Personal || !(is_teams || shared || is_users || is_tracked(places, &file)) {
            plan.edit(&file, "MCP server", |text| servers.add(text, &entry.program()))?;
            return self.set_visibility(plan, places, &file);
        }
        match claude_project(places, entry.host) {
            _ if shared => Ok(()),
            Some((file, root)) => {
                let servers = Servers { file: &file, under: &["projects", &root] };
                plan.edit(&file, "MCP server, for this repository", |text| {
                    servers.add(text, &entry.program())
                })
            }
            None => {
                let host = entry.host;
                plan.notes.push(format!(
                    "The MCP server is not registered with {host}; `--shared` or `--user` does that."
                ));
                Ok(())
            }
        }
    }

    /// Git must not see a personal file, and must see a shared one.
    fn set_visibility(&self, plan: &mut Plan, places: &Places, file: &Path) -> Result<(), Error> {
        match self.scope {
            // Git overwrites an ignored file unasked, so one that the user made stays as visible as it was.
            Scope::Personal if file.exists() => Ok(()),
            Scope::Personal | Scope::Shared => {
                set_excluded(plan, places, self.scope, file, self.scope == Scope::Personal)
            }
            Scope::User | Scope::Listed => Ok(()),
        }
    }

    fn next_step(&self, host: HostKind) -> Option<&'static str> {
        match (host, self.scope) {
            (HostKind::Claude, Scope::Shared) => Some(
                "Claude Code reads shared hooks only when it starts at the repository's root. A personal install covers subfolders too.",
            ),
            (HostKind::Codex, _) => Some(
                "Codex skips hooks that you have not reviewed: start it here, trust the folder, and run /hooks.",
            ),
            (HostKind::Gemini, _) => {
                Some("Gemini CLI runs a project's hooks only in a folder that you have trusted.")
            }
            _ => None,
        }
    }
}

/// Adds to a plan the removal of what one scope's install added for one host.
pub fn plan_removal(plan: &mut Plan, places: &Places, host: HostKind, scope: Scope) -> Result<(), Error> {
    let remove_hooks = |plan: &mut Plan, scope| match places.hook_file(host, scope) {
        Some(file) => plan.edit(&file, &format!("{host} hooks"), |text| {
            // Somebody else's damaged file is no reason to fail.
            if !text.contains(" hook ") && !text.contains("\"hook\"") {
                return Ok(text.into());
            }
            entries::remove_where(host, text, |hook| hook.from == Some(scope))
        }),
        None => Ok(()),
    };
    let remove_server = |plan: &mut Plan, servers: Servers| {
        let ours = |program: &str| (program == "rulekeep") == (scope == Scope::Shared);
        let edit =
            |text: &str| if text.contains("rulekeep") { servers.remove(text, ours) } else { Ok(text.into()) };
        plan.edit(servers.file, "MCP server", edit)
    };
    remove_hooks(plan, scope)?;
    if let Some(file) = places.server_file(host, scope) {
        remove_server(plan, Servers { file: &file, under: &[] })?;
    }
    if scope != Scope::Personal {
        return Ok(());
    }
    for file in [places.hook_file(host, scope), places.server_file(host, scope)].into_iter().flatten() {
        set_excluded(plan, places, scope, &file, false)?;
    }
    if let Some((file, root)) = claude_project(places, host) {
        remove_server(plan, Servers { file: &file, under: &["projects", &root] })?;
    }
    if let (Some(list), Some(line)) = (places.list_file(host), places.list_line()) {
        plan.edit(&list, "this repository", |text| Ok(with_lines(text, &line, false)))?;
        if plan.text(&list)?.is_empty() {
            remove_hooks(plan, Scope::Listed)?;
        }
    }
    Ok(())
}

/// The hook files that will still run rulekeep in this repository once the plan is carried out.
pub fn still_registered(plan: &Plan, places: &Places) -> Vec<PathBuf> {
    let slots = HostKind::ALL.into_iter().flat_map(|host| Scope::ALL.map(|scope| (host, scope)));
    let remains = |(host, scope)| {
        let file = places.hook_file(host, scope)?;
        let hooks = entries::found(host, &plan.text(&file).ok()?).ok()?;
        hooks.iter().any(|hook| hook.from != Some(Scope::Listed)).then_some(file)
    };
    let mut files: Vec<_> = slots.filter_map(remains).collect();
    files.dedup();
    files
}

/// Where Claude Code keeps one user's servers for one project: the file, and the project's key in it.
fn claude_project(places: &Places, host: HostKind) -> Option<(PathBuf, String)> {
    let file = places.server_file(host, Scope::User).filter(|_| host == HostKind::Claude)?;
    Some((file, places.worktree(Scope::Personal)?.root().to_string_lossy().into()))
}

/// Whether git tracks a file of the main worktree.
pub fn is_tracked(places: &Places, file: &Path) -> bool {
    let listed = || {
        let repo = places.worktree(Scope::Personal)?;
        repo.git()?.records(&["ls-files", "-z", "--", file.strip_prefix(repo.root()).ok()?.to_str()?]).ok()
    };
    listed().is_some_and(|names| !names.is_empty())
}

fn set_excluded(
    plan: &mut Plan,
    places: &Places,
    scope: Scope,
    file: &Path,
    excluded: bool,
) -> Result<(), Error> {
    let Some(repo) = places.worktree(scope) else { return Ok(()) };
    let (Some(folder), Ok(name)) = (repo.common_dir(), file.strip_prefix(repo.root())) else { return Ok(()) };
    let lines = format!("{EXCLUDE_MARK}\n/{}", name.display());
    plan.edit(&folder.join("info/exclude"), "hides personal files from git", |text| {
        Ok(with_lines(text, &lines, excluded))
    })
}

/// The text with or without some whole lines.
fn with_lines(text: &str, lines: &str, present: bool) -> String {
    let lines = format!("{lines}\n");
    match (format!("\n{text}").find(&format!("\n{lines}")), present) {
        (Some(at), false) => [&text[..at], &text[at + lines.len()..]].concat(),
        (None, true) if text.is_empty() || text.ends_with('\n') => format!("{text}{lines}"),
        (None, true) => format!("{lines}{text}"),
        _ => text.into(),
    }
}

/// Whether the repository has a personal install that [`Scope::Listed`] hooks should act for.
pub(crate) fn is_listed(places: &Places, host: HostKind) -> bool {
    let list = places.list_file(host).and_then(|file| std::fs::read_to_string(file).ok());
    list.zip(places.list_line()).is_some_and(|(list, own)| list.lines().any(|line| line == own))
}

/// Whether Claude Code, on reloading the file of the scope `changed`, would stop running the hook `from`.
pub(crate) fn unhooks(places: &Places, file: &Path, changed: Scope, from: Option<Scope>) -> bool {
    let host = HostKind::Claude;
    let settings = plan::read(file)
        .ok()
        .flatten()
        .and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
    if settings.as_ref().is_some_and(|settings| settings["disableAllHooks"] == true) {
        return true;
    }
    let hooks = if settings.is_some() { entries::found_in(host, file) } else { Vec::new() };
    match from {
        Some(scope) if scope == changed => {
            let serves =
                |hook: &entries::Hook, event| hook.event == event && hook.from == from && !hook.is_narrowed();
            !entries::events(host).into_iter().all(|event| hooks.iter().any(|hook| serves(hook, event)))
        }
        Some(_) => false,
        // A hook that was registered by hand does not know its file.
        None => {
            let others = Scope::ALL.into_iter().filter(|scope| *scope != changed);
            let mut elsewhere = others.filter_map(|scope| places.hook_file(host, scope));
            hooks.is_empty() && elsewhere.all(|file| entries::found_in(host, &file).is_empty())
        }
    }
}
