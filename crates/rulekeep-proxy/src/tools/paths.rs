//! Paths as an agent spells them, which may start from a virtual root.

use std::path::{Path, PathBuf};

use crate::Workspace;

pub(crate) struct Paths<'a> {
    pub workspace: &'a Workspace,
    pub cwd: &'a Path,
}

impl Paths<'_> {
    /// Where relative paths start. An agent with a virtual root starts at the root.
    pub fn start(&self) -> &Path {
        if self.workspace.tools.root.is_some() { &self.workspace.root } else { self.cwd }
    }

    /// The real places that `path` may mean; never none.
    pub fn resolve(&self, path: &str) -> Vec<PathBuf> {
        let (path, root) = (Path::new(path), &self.workspace.root);
        let Ok(rooted) = path.strip_prefix("/") else {
            let at_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
            return vec![at_home.unwrap_or_else(|| self.start().join(path))];
        };
        if path.starts_with(root) {
            return vec![path.into()];
        }
        if let Some(virtual_root) = &self.workspace.tools.root {
            return vec![
                path.strip_prefix(virtual_root).map_or_else(|_| path.into(), |inside| root.join(inside)),
            ];
        }
        // Deep Agents calls its folder `/`. Unless the policy says, the first name tells which `/` is meant.
        let Some(first) = rooted.iter().next() else { return vec![self.cwd.into()] };
        match (self.cwd.join(first).exists(), Path::new("/").join(first).exists()) {
            (false, true) => vec![path.into()],
            (true, true) if rooted.iter().count() > 1 && path.exists() => {
                vec![self.cwd.join(rooted), path.into()]
            }
            _ => vec![self.cwd.join(rooted)],
        }
    }

    /// Shell text with the real root wherever a word starts with the virtual one. In a shell, `/` is the machine's.
    pub fn in_shell(&self, text: &str) -> String {
        let virtual_root = self.workspace.tools.root.as_deref().unwrap_or_default().trim_end_matches('/');
        if virtual_root.is_empty() {
            return text.to_owned();
        }
        let in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        // A root that would need quoting is named by the folder that the command starts in.
        let real = self.workspace.root.to_str().filter(|root| root.chars().all(|c| in_name(c) || c == '/'));
        let mut out = String::with_capacity(text.len());
        let mut done = 0;
        for (start, _) in text.match_indices(virtual_root) {
            let end = start + virtual_root.len();
            if !text[..start].ends_with(|c| in_name(c) || c == '/') && !text[end..].starts_with(in_name) {
                out.push_str(&text[done..start]);
                out.push_str(real.unwrap_or("."));
                done = end;
            }
        }
        out + &text[done..]
    }
}
