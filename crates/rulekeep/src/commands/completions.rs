use std::process::ExitCode;

use clap_complete::Shell;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  rulekeep completions bash > ~/.local/share/bash-completion/completions/rulekeep
  rulekeep completions zsh > \"${fpath[1]}/_rulekeep\"
  rulekeep completions fish > ~/.config/fish/completions/rulekeep.fish")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // Not straight to the terminal: the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::cli::definition(), "rulekeep", &mut script);
    say!("{}", String::from_utf8_lossy(&script).trim_end());
    Ok(ExitCode::SUCCESS)
}
