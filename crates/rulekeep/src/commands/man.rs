use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

/// Print the man page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rulekeep man | man -l -\n  rulekeep man --out ~/.local/share/man/man1")]
pub struct Args {
    /// Write rulekeep.1 and a page for each command into this folder
    #[arg(short, long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let program = crate::cli::definition().after_help(crate::cli::closing_help());
    match args.out {
        Some(folder) => {
            let write =
                || std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(program, &folder));
            write().with_context(|| folder.display().to_string())?;
        }
        None => {
            let mut page = Vec::new();
            clap_mangen::Man::new(program).render(&mut page)?;
            say!("{}", String::from_utf8_lossy(&page).trim_end());
        }
    }
    Ok(ExitCode::SUCCESS)
}
