use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use rulekeep_core::{prompt_text, text_file};
use rulekeep_review::{Finding, Report, Severity};
use rulekeep_store::Repo;
use rulekeep_text::{Class, Mode, printable_line, problems};

use crate::findings::FormatFlag;
use crate::{here, output};

/// A file with more problems than this gets a count of the rest.
const MOST_PER_FILE: usize = 10_000;
/// As git does it: a file is binary if its start holds a zero byte.
const BINARY_PROBE: usize = 8000;

/// Look for hidden characters, chat-template markup and instruction phrases
///
/// In a folder, binary files and what git ignores are passed over, except for instruction files.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  rulekeep scan AGENTS.md
  rulekeep scan --only invisible,control --format sarif .
  git log -1 --format=%B | rulekeep scan -")]
pub struct Args {
    /// Files and folders, or - for standard input
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Refuse every invisible character, even in emoji and in scripts that need joiners
    #[arg(long)]
    strict: bool,
    /// Report only these classes
    #[arg(long, value_name = "CLASS", value_delimiter = ',', value_parser = Class::ALL.map(Class::name))]
    only: Vec<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // A broken policy is no reason to leave a file unscanned.
    let strict = args.strict || here::policy().is_ok_and(|policy| policy.memory.strict);
    let mut scan = Scan { mode: Mode::strict_if(strict), only: &args.only, findings: Vec::new() };
    for path in &args.paths {
        let name = printable_line(&path.to_string_lossy()).into_owned();
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
            scan.bytes("-", &bytes);
        } else if path.is_dir() {
            files_in(path)
                .with_context(|| format!("cannot list {name}"))?
                .iter()
                .try_for_each(|file| scan.file(file, true))?;
        } else if path.exists() {
            scan.file(path, false)?;
        } else {
            bail!("{name}: no such file or folder");
        }
    }
    let report = Report::of(scan.findings);
    args.format.print(&report)?;
    Ok(output::exit(report.blocks()))
}

struct Scan<'a> {
    mode: Mode,
    only: &'a [String],
    findings: Vec<Finding>,
}

impl Scan<'_> {
    fn file(&mut self, path: &Path, skip_binary: bool) -> anyhow::Result<()> {
        let name = path.strip_prefix(".").unwrap_or(path).to_string_lossy();
        let context = || format!("cannot read {}", printable_line(&name));
        let mut file = std::fs::File::open(path).with_context(context)?;
        let mut bytes = Vec::new();
        file.by_ref().take(BINARY_PROBE as u64).read_to_end(&mut bytes).with_context(context)?;
        let is_utf16 = bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF");
        if !(skip_binary && bytes.contains(&0) && !is_utf16) || prompt_text::is_instruction_file(&name) {
            file.read_to_end(&mut bytes).with_context(context)?;
            self.bytes(&printable_line(&name), &bytes);
        }
        Ok(())
    }

    fn bytes(&mut self, name: &str, bytes: &[u8]) {
        let text: Cow<str> = match str::from_utf8(bytes) {
            // UTF-16 without a byte-order mark is valid UTF-8 too.
            Ok(text) if !bytes.iter().take(2).any(|&b| b == 0) => text.into(),
            // Hosts read what they can of a file in another encoding, so that much is scanned.
            _ => text_file::decode_exactly(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Owned),
        };
        let mut found = problems(&text, self.mode);
        found.retain(|problem| {
            self.only.is_empty() || self.only.iter().any(|name| name == problem.class.name())
        });
        let finding = |class: Class, message| Finding {
            advice: class.cure().into(),
            ..Finding::new(&format!("text.{}", class.name()), Severity::Block, Some(name.into()), message)
        };
        self.findings.extend(found.iter().take(MOST_PER_FILE).map(|problem| Finding {
            line: Some(problem.line),
            column: Some(problem.column),
            ..finding(problem.class, problem.summary())
        }));
        let rest = found.get(MOST_PER_FILE..).unwrap_or_default();
        self.findings.extend(
            rest.first().map(|next| finding(next.class, format!("{name} has {} more problems", rest.len()))),
        );
    }
}

/// The regular files under a folder, in order. Symlinks to folders are not followed.
fn files_in(top: &Path) -> std::io::Result<Vec<PathBuf>> {
    let ignored = ignored_in(top);
    let (mut files, mut waiting) = (Vec::new(), vec![top.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            let path = entry.path();
            let is_loaded =
                || prompt_text::is_instruction_file(&path.to_string_lossy()) || is_hosts_folder(&path);
            if entry.file_name() == ".git" || (ignored.binary_search(&path).is_ok() && !is_loaded()) {
                continue;
            } else if entry.file_type()?.is_dir() {
                waiting.push(path);
            } else if path.is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

fn is_hosts_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == ".claude" || name == ".rulekeep")
}

/// What git ignores there, sorted. A folder that is itself ignored was asked for by name.
fn ignored_in(top: &Path) -> Vec<PathBuf> {
    let listed = || {
        let (repo, real) = (Repo::discover(top)?, top.canonicalize().ok()?);
        let under = real.strip_prefix(repo.root()).ok()?;
        let args = ["ls-files", "-zoi", "--exclude-standard", "--directory"];
        let from_top = |name: String| Some(top.join(Path::new(&name).strip_prefix(under).ok()?));
        Some(repo.git()?.records(&args).ok()?.into_iter().filter_map(from_top).collect())
    };
    let mut ignored: Vec<PathBuf> = listed().unwrap_or_default();
    ignored.sort();
    ignored
}
