use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use rulekeep_core::text_file;
use rulekeep_core::wording::count;
use rulekeep_store::Repo;
use rulekeep_text::{Mode, printable_line};
use rulekeep_words::instructions::{Instructions, is_instruction_file};
use rulekeep_words::{Proposal, Tree};

use super::confirm::{Confirm, Offer};
use super::history;
use super::model::ModelFlags;
use crate::{here, output};

/// Take the rules from AGENTS.md, CLAUDE.md, GEMINI.md, or Cursor and Copilot rule files
///
/// The rules of a nested file are relative to its folder. Importing again adds only what is new,
/// removes nothing, and does not bring back a rule that you lifted.
#[derive(clap::Args)]
pub struct Args {
    /// The files [default: every instruction file of the repository]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Leave out the rules that could only be pinned
    #[arg(long)]
    enforced_only: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    confirm: Confirm,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let tree = rulekeep_gate::chat::tree(&repo);
    let files = if args.files.is_empty() { instruction_files(&repo, &tree) } else { args.files };
    ensure!(
        !files.is_empty(),
        "found no AGENTS.md, CLAUDE.md, GEMINI.md, Cursor or Copilot rule file here; name one"
    );
    let mut proposals = read(&repo, &tree, &files, &args.model)?;
    proposals.retain(|proposal| proposal.rule.check.is_some() || !args.enforced_only);
    Offer::new(&repo, &tree, proposals, &history::lifted(&repo)?)?
        .settle(&args.confirm, "Found no rules there.")?;
    Ok(ExitCode::SUCCESS)
}

/// The end of `init`. Rules are added only after the user has seen them, so without `ask` it gives the command.
pub fn offer(repo: &Repo, ask: bool) -> anyhow::Result<()> {
    let tree = rulekeep_gate::chat::tree(repo);
    let files = instruction_files(repo, &tree);
    if files.is_empty() {
        return Ok(());
    }
    let proposals = read(repo, &tree, &files, &ModelFlags::default())?;
    let offer = Offer::new(repo, &tree, proposals, &history::lifted(repo)?)?;
    if offer.is_empty() {
        return Ok(());
    }
    let names: Vec<_> =
        files.iter().take(3).map(|file| printable_line(&name_of(repo, file)).into_owned()).collect();
    let more = if files.len() > names.len() { " and others" } else { "" };
    say!("\nFound {} in {}{more}.", count(offer.len(), "rule"), names.join(", "));
    if ask {
        return offer.settle(&Confirm::default(), "");
    }
    say!("`rulekeep rule import` shows them, and adds those you confirm.");
    Ok(())
}

fn instruction_files(repo: &Repo, tree: &Tree) -> Vec<PathBuf> {
    let mut files: Vec<_> = tree.files().iter().filter(|path| is_instruction_file(path)).collect();
    files.sort_by_key(|path| (path.matches('/').count(), *path));
    files.into_iter().map(|path| repo.root().join(path)).filter(|path| path.is_file()).collect()
}

fn read(repo: &Repo, tree: &Tree, files: &[PathBuf], model: &ModelFlags) -> anyhow::Result<Vec<Proposal>> {
    let mut all = Vec::new();
    for file in files {
        let name = name_of(repo, file);
        let cannot_read = || format!("cannot read {}", printable_line(&name));
        let text =
            text_file::decode(&std::fs::read(file).with_context(cannot_read)?).with_context(cannot_read)?;
        if let Err(problem) = rulekeep_text::check(&text, Mode::Normal) {
            let (name, line, what) = (printable_line(&name), problem.line, problem.summary());
            output::warning(&format!(
                "{name}:{line}: {what}; a rule there may be missed. See `rulekeep scan {name}`"
            ));
        }
        let instructions = Instructions::new(&name, &text);
        let mut proposals = rulekeep_words::compile(&instructions.body, &instructions.context(tree));
        model.complete(&mut proposals, &instructions.body, &instructions.context(tree))?;
        for proposal in &mut proposals {
            proposal.rule.source = Some(format!("{name}:{}", proposal.line));
        }
        all.append(&mut proposals);
    }
    Ok(all)
}

/// The path from the repository's root. A file elsewhere goes by its name, and speaks for the whole repository.
fn name_of(repo: &Repo, file: &Path) -> String {
    let folder =
        file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")).canonicalize();
    let inside = folder
        .ok()
        .and_then(|folder| Some(folder.strip_prefix(repo.root().canonicalize().ok()?).ok()?.to_owned()));
    inside.unwrap_or_default().join(file.file_name().unwrap_or_default()).to_string_lossy().into_owned()
}
