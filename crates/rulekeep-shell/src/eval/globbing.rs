//! Matches a pattern against the files.

use super::{Reader, Walk};
use crate::holes::HOLE;
use crate::view::join;
use crate::wildcard::Wildcard;
use crate::world::Kind;

impl Reader<'_> {
    /// As [`Self::glob`], for a program that has its own settings and not the shell's.
    pub fn glob_as_program(
        &mut self,
        pattern: &str,
        is_deep: bool,
        with_hidden: bool,
    ) -> Option<Vec<String>> {
        let outer = std::mem::take(&mut self.shell.settings);
        (self.shell.settings.globstar, self.shell.settings.dotglob) = (is_deep, with_hidden);
        let found = self.glob(pattern);
        self.shell.settings = outer;
        found
    }

    /// The sorted paths that match, with a hole if the search was cut short. `None` if the pattern is plain text.
    pub fn glob(&mut self, pattern: &str) -> Option<Vec<String>> {
        let settings = self.shell.settings;
        let parts: Vec<_> = pattern
            .split('/')
            .filter(|part| !part.is_empty())
            .map(|part| (part, Wildcard::new(part)))
            .collect();
        if parts.iter().all(|(_, wildcard)| wildcard.exact().is_some()) {
            return None;
        }
        let mut paths = vec![if pattern.starts_with('/') { "/" } else { "" }.to_owned()];
        let mut complete = true;
        for (index, (part, wildcard)) in parts.iter().enumerate() {
            let is_last = index + 1 == parts.len();
            if let Some(name) = wildcard.exact() {
                paths.iter_mut().for_each(|path| *path = join(path, name));
                paths.retain(|path| self.view.entries.spend(1) && self.kind(path, false).is_some());
                continue;
            }
            let is_deep = *part == "**" && settings.globstar;
            let folded = settings.nocaseglob.then(|| Wildcard::new(&part.to_lowercase()));
            let mut found = Vec::new();
            for folder in &paths {
                found.extend((is_deep && !is_last).then(|| folder.clone()));
                complete &= self.walk(folder, &mut |reader, path, kind, _| {
                    let name = crate::view::base_name(path);
                    let is_shown = settings.dotglob || !name.starts_with('.') || part.starts_with('.');
                    let is_match = is_shown
                        && reader.view.bytes.spend(wildcard.cost(name.len()) + path.len())
                        && folded.as_ref().map_or_else(
                            || wildcard.matches(name),
                            |folded| folded.matches(&name.to_lowercase()),
                        );
                    if is_match && (is_last || kind == Kind::Folder || (kind == Kind::Link && !is_deep)) {
                        found.push(path.to_owned());
                    }
                    if is_deep && is_shown && kind == Kind::Folder { Walk::Enter } else { Walk::Skip }
                });
            }
            paths = found;
        }
        if pattern.ends_with('/') {
            paths.retain(|path| self.is_folder(path));
            paths.iter_mut().for_each(|path| path.push('/'));
        }
        paths.sort_unstable();
        paths.extend(
            (!complete || self.view.bytes.is_spent() || self.view.entries.is_spent())
                .then(|| HOLE.to_owned()),
        );
        Some(paths)
    }
}
