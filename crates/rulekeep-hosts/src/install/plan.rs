//! Changes to files, worked out in full before the first is made.

use std::path::{Path, PathBuf};

use rulekeep_store::atomic;

/// Why an install cannot be planned or carried out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A settings file holds something that must not be overwritten.
    #[error("cannot use {}: {cause}\nNothing was changed. Mend that file and try again.", path.display())]
    Settings {
        /// The file.
        path: PathBuf,
        /// What is wrong in it.
        cause: String,
    },
    /// A user-wide install needs a home folder, and the others a project.
    #[error("there is no home folder to install in; set HOME")]
    NoPlace,
    /// Reading or writing failed.
    #[error(transparent)]
    Store(#[from] rulekeep_store::Error),
}

/// One file's change.
#[derive(Debug)]
pub struct Change {
    /// The file.
    pub path: PathBuf,
    /// What it holds now; `None` if it is not there.
    pub before: Option<String>,
    /// What it will hold. A file that is left empty is deleted.
    pub after: String,
    /// What the change is about, in a few words each.
    pub about: Vec<String>,
}

/// Everything that `init` or `uninstall` will do.
#[derive(Debug, Default)]
pub struct Plan {
    changes: Vec<Change>,
    /// What the user should know or still has to do.
    pub notes: Vec<String>,
}

pub(crate) fn read(path: &Path) -> Result<Option<String>, Error> {
    let decode = |bytes: Vec<u8>| match rulekeep_core::text_file::decode(&bytes) {
        // Decoding may also even out line ends, which must survive here.
        Ok(text) => Ok(std::str::from_utf8(&bytes)
            .ok()
            .filter(|raw| !raw.contains('\0'))
            .map_or_else(|| text.to_string(), |raw| raw.trim_start_matches('\u{feff}').to_owned())),
        Err(cause) => Err(Error::Settings { path: path.into(), cause: cause.to_string() }),
    };
    atomic::read(path)?.map(decode).transpose()
}

impl Plan {
    /// The files that will differ.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.before.as_deref().unwrap_or_default() != change.after)
    }

    /// A file's text once the plan so far is carried out.
    pub(crate) fn text(&self, path: &Path) -> Result<String, Error> {
        match self.changes.iter().find(|change| change.path == path) {
            Some(change) => Ok(change.after.clone()),
            None => Ok(read(path)?.unwrap_or_default()),
        }
    }

    /// Adds an edit to the plan. A missing file reads as empty.
    pub fn edit(
        &mut self,
        path: &Path,
        about: &str,
        edit: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<(), Error> {
        let old = self.text(path)?;
        let after = edit(&old).map_err(|cause| Error::Settings { path: path.into(), cause })?;
        match self.changes.iter_mut().find(|change| change.path == path) {
            _ if after == old => {}
            Some(change) => {
                change.after = after;
                change.about.push(about.into());
                change.about.dedup();
            }
            None => {
                let before = path.exists().then_some(old);
                self.changes.push(Change { path: path.into(), before, after, about: vec![about.into()] });
            }
        }
        Ok(())
    }

    /// Writes the files, unless one has changed while the user was reading the plan.
    pub fn apply(&self) -> Result<(), Error> {
        for Change { path, before, .. } in self.changes() {
            if read(path)? != *before {
                return Err(Error::Settings { path: path.clone(), cause: "it has just been changed".into() });
            }
        }
        for Change { path, after, .. } in self.changes() {
            if !after.is_empty() {
                atomic::write(path, after)?;
            } else if path.is_symlink() {
                let is_json = path.extension().is_some_and(|extension| extension == "json");
                atomic::write(path, if is_json { "{}\n" } else { "" })?;
            } else {
                delete(path)?;
            }
        }
        Ok(())
    }
}

/// Deletes a file, and the host's folders that held nothing else.
fn delete(path: &Path) -> Result<(), Error> {
    use rulekeep_store::At;
    std::fs::remove_file(path).at(path)?;
    let is_hosts = |folder: &&Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name == "plugins" || crate::HostKind::named(name.trim_start_matches('.')).is_some()
    };
    for folder in path.ancestors().skip(1).take_while(is_hosts) {
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}
