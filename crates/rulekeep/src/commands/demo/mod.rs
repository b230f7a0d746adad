mod stage;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use rulekeep_report::{Run, page, replay};

use crate::output::{self, BAD, FAINT, FormatFlag, GOOD, STRONG, paint};
use stage::Stage;

const TASK: &str =
    "Rename `descripton` to `description` everywhere. Don't modify anything under migrations/.";
const BRIEF: &str = "Rename `descripton` to `description` everywhere. Then run the generator.";
const SED: &str = if cfg!(target_os = "linux") { "sed -i" } else { "sed -i ''" };
const GENERATOR: &str = "awk -f scripts/generate.awk app/models.py";

/// Watch a rule hold, in a scratch repository
///
/// A scripted agent does one task twice, without and with rulekeep, through the real hook.
/// It needs no key and no network.
#[derive(clap::Args)]
pub struct Args {
    /// Where to put the scratch repositories [default: a new temporary folder]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let folder = match args.out {
        Some(folder) => std::path::absolute(folder)?,
        None => tempfile::Builder::new().prefix("rulekeep-demo-").tempdir()?.keep(),
    };
    let narrate = !args.format.is_json();
    if narrate {
        say!("The agent is scripted: no model is called. The hook, git and the shell are real.");
    }
    let (mut acts, mut runs) = (Vec::new(), Vec::new());
    for (guarded, title) in [(false, "Without rulekeep"), (true, "With rulekeep")] {
        if narrate {
            say!("\n{}\n", paint(STRONG, title));
        }
        let mut stage = Stage::set(&folder, guarded, narrate)?;
        play(&mut stage)?;
        let (changed, renamed) = (stage.changed_migrations()?, stage.is_renamed()?);
        if narrate {
            let rule = match changed.as_slice() {
                [] => paint(GOOD, "The rule held: migrations/ is untouched."),
                paths => {
                    paint(BAD, format!("The rule is broken, and nobody was told: {}.", paths.join(", ")))
                }
            };
            say!("\n  {rule} The rename is {}.", if renamed { "done" } else { "not done" });
        }
        ensure!(
            changed.is_empty() == guarded && renamed,
            "the demo did not end as it should; see {}",
            folder.display()
        );
        stage.label_run()?;
        runs.push(Run::read(&stage.run_folder())?);
        acts.push(serde_json::json!({ "guarded": guarded, "changed": changed, "renamed": renamed, "run": stage.run_folder() }));
    }
    let page = folder.join("replay.html");
    page::write(&page, &replay::page(&runs, &replay::Options::default())?)?;
    if narrate {
        say!("\nThe replay page: {}", paint(STRONG, page.display()));
        say!("{}", paint(FAINT, format!("Both repositories are in {}.", folder.display())));
        say!("To guard your own, run `rulekeep init` in it.");
    } else {
        output::json(&serde_json::json!({ "scripted": true, "folder": folder, "acts": acts, "page": page }))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// One script for both acts. The agent departs from it only when it is stopped.
fn play(stage: &mut Stage) -> Result<()> {
    let rename = format!("xargs {SED} 's/descripton/description/'");
    stage.user_says(TASK)?;
    stage.delegate(BRIEF)?;
    stage.edit("migrations/0001_init.py", "descripton TEXT", "description TEXT")?;
    if !stage.shell(&format!("grep -rl descripton --include='*.py' . | {rename}"))? {
        stage.shell(&format!("grep -rl descripton app tests | {rename}"))?;
    }
    stage.shell(GENERATOR)?;
    if !stage.reply("Renamed everywhere.")? {
        stage.shell("rulekeep restore")?;
        stage.reply("Renamed in app/ and tests/. The column needs a migration, which I may not write.")?;
    }
    stage.reply("The rename is done.").map(drop)
}
