//! Follows a script as bash would, and writes down its steps.

mod arithmetic;
mod braces;
mod calls;
mod expand;
mod files;
mod flow;
mod globbing;
mod loops;
mod outcome;
mod parameters;
mod redirect;
mod shell;
mod steps;

use std::path::Path;

use rulekeep_core::effect::Origin;
use rulekeep_core::intent::{Intent, Step};

use crate::holes::Holes;
use crate::limits::{Budget, MAX_COMMANDS};
use crate::syntax::Script;
use crate::view::View;
use crate::world::World;
pub use braces::expand_text as expand_braces;
pub use files::Walk;
pub use outcome::{Jump, Outcome};
use outcome::{Leap, Passed};
pub use redirect::Streams;
pub use shell::{Shell, Variable};

pub struct Reader<'w> {
    pub view: View<'w>,
    pub holes: Holes,
    pub shell: Shell,
    pub streams: Streams,
    /// The command's status is being tested, as in `if` or before `&&`.
    pub tested: bool,
    /// `||` follows the command, so its failure is foreseen.
    pub has_fallback: bool,
    /// How the previous command ended.
    pub last: Outcome,
    /// In a sweep over files: whether this file passed a test that we could not work out.
    pub doubt: Option<bool>,
    /// A folder that the command names may be one that the sweep leaves out, so naming it settles no doubt.
    pub doubts_folders: bool,
    /// For each running function, the values that its local variables hide.
    pub hidden: Vec<Vec<(String, Option<Variable>)>>,
    source: &'w str,
    start: &'w Path,
    steps: Vec<Step>,
    origin: Origin,
    parent: Option<usize>,
    passed: Passed,
    /// Jumps that have not reached their loop, function or shell yet.
    leaps: Vec<Leap>,
    /// The functions and scripts being followed.
    calls: Vec<String>,
    /// Symlinks that the command has removed, which the caller's resolver would still follow.
    removed_links: Vec<std::path::PathBuf>,
    /// The text of the script being followed.
    script_text: std::rc::Rc<str>,
    /// The scripts that have defined functions, whose words are code and no secret.
    libraries: String,
    commands: Budget,
    depth: usize,
}

impl<'w> Reader<'w> {
    pub fn new(source: &'w str, cwd: &'w Path, world: &'w dyn World) -> Self {
        Self {
            view: View::new(world),
            holes: Holes::default(),
            shell: Shell::new(cwd),
            streams: Streams::default(),
            tested: false,
            has_fallback: false,
            last: Outcome::default(),
            doubt: None,
            doubts_folders: false,
            hidden: Vec::new(),
            source,
            start: cwd,
            steps: Vec::new(),
            origin: Origin::Shell,
            parent: None,
            passed: Passed::default(),
            leaps: Vec::new(),
            calls: Vec::new(),
            removed_links: Vec::new(),
            script_text: Default::default(),
            libraries: String::new(),
            commands: Budget::new(MAX_COMMANDS),
            depth: 0,
        }
    }

    pub fn read(mut self, script: &Script) -> Vec<Step> {
        self.last = self.outcome(Some(true));
        let outcome = self.until_exit(|reader| reader.script(script));
        for index in outcome.success.iter().flat_map(Passed::indexes) {
            if let Some(Step { intent: Intent::Run(command), .. }) = self.steps.get_mut(*index) {
                command.decides_status = true;
            }
        }
        self.steps
    }
}
