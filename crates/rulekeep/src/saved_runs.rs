//! What the commands over saved runs share: finding the runs, times, progress, and where pages go.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::bail;
use indicatif::{ProgressBar, ProgressStyle};
use rulekeep_report::{find_runs, last_active};
use rulekeep_text::printable_line;

use crate::here::repo;

/// The runs that a command works on.
#[derive(clap::Args)]
pub struct Selection {
    /// Run folders, folders of runs, or parts of run ids [default: all of this repository's]
    #[arg(value_name = "RUN")]
    pub runs: Vec<PathBuf>,
    /// Only runs that were active since then: 30d, 12h or 2026-01-31
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    pub since: Option<SystemTime>,
}

impl Selection {
    pub fn folders(&self) -> anyhow::Result<Vec<PathBuf>> {
        let mut folders = locate(&self.runs)?;
        folders.retain(|folder| self.since.is_none() || last_active(folder) >= self.since);
        if folders.is_empty() {
            bail!("no run was active since then");
        }
        Ok(folders)
    }
}

/// The runs with these names, or else all of the repository's. There is at least one.
pub fn locate(names: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    if names.is_empty() {
        let own = own_runs()?;
        if own.is_empty() {
            bail!(
                "no runs are saved here yet. `rulekeep init` records new ones, \
                 and `rulekeep import` reads the transcripts that your agents already keep"
            );
        }
        return Ok(own);
    }
    let mut folders = named(&names[0])?;
    if names.len() > 1 {
        for name in &names[1..] {
            folders.extend(named(name)?);
        }
        let mut seen = std::collections::HashSet::new();
        folders.retain(|folder| seen.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())));
    }
    Ok(folders)
}

fn own_runs() -> anyhow::Result<Vec<PathBuf>> {
    let folder = repo()?.runs_dir();
    Ok(if folder.exists() { find_runs(&folder)? } else { Vec::new() })
}

fn named(name: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let (part, shown) = (name.to_string_lossy(), shown(name));
    if name.is_dir() {
        let found = find_runs(name)?;
        return if found.is_empty() { bail!("{shown} holds no run folders") } else { Ok(found) };
    }
    if name.exists() {
        bail!("{shown} is a file; name the run's folder");
    }
    let id = |folder: &PathBuf| folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut found = own_runs()?;
    let exact = found.iter().any(|folder| id(folder) == part);
    found.retain(|folder| if exact { id(folder) == part } else { id(folder).contains(&*part) });
    match found.as_slice() {
        [] => bail!("there is no folder or run named {shown}. `rulekeep log --list` shows them"),
        [_] => Ok(found),
        [one, other, ..] => bail!("{shown} could be {}, {} or more; give more of the id", id(one), id(other)),
    }
}

/// A date, a time, or a length of time ago.
pub fn moment(text: &str) -> Result<SystemTime, String> {
    if let Some(number) = text.strip_suffix('m').filter(|number| number.parse::<u64>().is_ok()) {
        return Err(format!("write {number}mo for months, or {number}min for minutes"));
    }
    let now = jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC);
    let ago = || now.checked_sub(text.parse::<jiff::Span>().ok().filter(|span| !span.is_negative())?).ok();
    let day = || text.parse::<jiff::civil::DateTime>().ok()?.to_zoned(jiff::tz::TimeZone::UTC).ok();
    let time = text.parse::<jiff::Timestamp>().ok().or_else(|| Some(ago().or_else(day)?.timestamp()));
    time.map(Into::into).ok_or("give an age such as 30d, 2w or 12h, or a date such as 2026-01-31".into())
}

/// A bar on standard error, drawn only for a terminal.
pub fn progress(verb: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{wide_bar}] {human_pos}/{human_len} runs, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    ProgressBar::new(total as u64).with_style(style).with_message(verb)
}

/// Where a page goes unless the user says: beside the runs, so that it is no change to the worktree.
pub fn page_path(given: Option<PathBuf>, name: &str) -> anyhow::Result<PathBuf> {
    let state = || repo().map(|repo| repo.state_dir().to_owned());
    Ok(match given {
        Some(path) => path,
        None if state()?.is_dir() => state()?.join("pages").join(name),
        None => name.into(),
    })
}

pub fn shown(path: &Path) -> String {
    printable_line(&path.to_string_lossy()).into_owned()
}
