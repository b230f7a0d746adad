use std::collections::BTreeSet;
use std::process::ExitCode;

use rulekeep_core::effect::Action;
use rulekeep_core::policy::{FILE_NAME, Kind, Mode, Rule};
use rulekeep_gate::Inspector;
use rulekeep_store::journal::recent_runs;
use rulekeep_store::ledger::Question;
use rulekeep_store::now;
use rulekeep_store::pause::Pause;
use rulekeep_text::printable_line;
use serde::Serialize;

use crate::here;
use crate::output::{self, BAD, CAUTION, FAINT, FormatFlag, STRONG, paint};

/// Show what is in force, the budget left, open questions and the next step
#[derive(Default, clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

#[derive(Serialize)]
struct Status {
    rules: Vec<RuleStatus>,
    task: Option<String>,
    /// The contracts, as agents are given them.
    contract: Vec<String>,
    budget: Budget,
    questions: Vec<Question>,
    /// Files whose change by an agent breaks a rule.
    violations: BTreeSet<String>,
    paused_seconds: Option<u64>,
    warnings: Vec<String>,
    next: &'static str,
}

#[derive(Serialize)]
struct RuleStatus {
    id: String,
    text: String,
    enforced: bool,
    how: &'static str,
}

/// What is left; `None` where there is no such budget.
#[derive(Serialize)]
struct Budget {
    off_scope_files: Option<u64>,
    files: Option<u64>,
    seconds: Option<u64>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let status = Status::of(&here::inspector()?);
    if args.format.is_json() {
        output::json(&status)?
    } else {
        status.show()
    }
    Ok(ExitCode::SUCCESS)
}

impl RuleStatus {
    fn of(rule: &Rule) -> Self {
        let how = match (&rule.check, rule.mode) {
            (None, _) if rule.kind == Kind::Fact => "pinned",
            (None, _) => "pinned, not enforced",
            (Some(_), Mode::Observe) => "observed, not enforced",
            (Some(_), Mode::Ask) => "asks",
            (Some(_), Mode::Block) => "enforced",
        };
        let enforced = rule.check.is_some() && rule.mode != Mode::Observe;
        Self { id: rule.id.clone(), text: rule.text.clone(), enforced, how }
    }
}

impl Status {
    fn of(inspector: &Inspector) -> Self {
        let (repo, policy) = (inspector.repo(), inspector.policy());
        let (scope, facts) = (policy.scope(), inspector.facts(&Action::default()));
        let left = |limit: u32, spent: usize| u64::from(limit).saturating_sub(spent as u64);
        let has_allow_list = policy.contracts().any(|contract| contract.allowed_files.is_some());
        let time = scope.time_budget().zip(facts.task_seconds);
        let tracked =
            repo.git().and_then(|git| git.records(&["ls-files", "-zco", "--exclude-standard"]).ok());
        let troubles = inspector.troubles().iter().map(ToString::to_string);
        let mut status = Self {
            rules: policy.all_rules().map(RuleStatus::of).collect(),
            task: inspector.task().map(|task| task.id.clone()),
            contract: policy.contracts().flat_map(|contract| contract.summary()).collect(),
            budget: Budget {
                off_scope_files: has_allow_list.then(|| left(scope.violation_budget(), facts.spent.len())),
                files: scope.max_files().map(|limit| left(limit, facts.changed.len())),
                seconds: time.map(|(limit, seconds)| limit.as_secs().saturating_sub(seconds)),
            },
            questions: inspector.ledger().state().questions.clone(),
            violations: inspector.violations(),
            paused_seconds: Pause::current(repo, now())
                .map(|pause| pause.until.saturating_sub(now()).div_ceil(1000)),
            warnings: troubles.chain(tracked.into_iter().flat_map(|paths| policy.warnings(&paths))).collect(),
            next: "",
        };
        status.next = status.next_step(inspector);
        status
    }

    fn next_step(&self, inspector: &Inspector) -> &'static str {
        let repo = inspector.repo();
        if !inspector.troubles().is_empty() {
            "Deal with the warning above."
        } else if !self.questions.is_empty() {
            "Answer with `rulekeep approve ID` or `rulekeep reject ID`."
        } else if !self.violations.is_empty() {
            "Undo those changes with `rulekeep restore`, or keep them with `rulekeep disown`."
        } else if self.task.is_some() {
            "When the work is done, run `rulekeep task verify`, then `rulekeep task close`."
        } else if !repo.policy_path().exists() {
            "Run `rulekeep init` to guard the agents used here, or `rulekeep demo` to see what that does."
        } else if self.rules.is_empty() && self.contract.is_empty() {
            "Add a rule: rulekeep rule add \"Don't modify anything under migrations/\""
        } else if recent_runs(repo).is_empty() {
            "No agent has run here yet. `rulekeep doctor` checks the hooks."
        } else {
            "Nothing waits for you. `rulekeep log` shows the last run."
        }
    }

    fn show(&self) {
        if let Some(seconds) = self.paused_seconds {
            say!(
                "{} for another {}: nothing is stopped.\n",
                paint(CAUTION, "Paused"),
                output::duration(seconds)
            );
        }
        say!(
            "{}",
            if self.rules.is_empty() {
                format!("No rules are in force ({FILE_NAME}).")
            } else {
                paint(STRONG, "Rules")
            }
        );
        for RuleStatus { id, text, how, .. } in &self.rules {
            say!(
                "  {} {}",
                printable_line(text.trim()),
                paint(FAINT, format!("({}; {how})", printable_line(id)))
            );
        }
        if !self.contract.is_empty() {
            say!("\n{}", paint(STRONG, "Contract"));
            self.contract.iter().for_each(|line| say!("  {}", printable_line(line)));
        }
        let Budget { off_scope_files, files, seconds } = self.budget;
        let count = |noun| move |left| rulekeep_core::wording::count(left as usize, noun);
        let left = [
            off_scope_files.map(count("off-scope file")),
            files.map(count("file")),
            seconds.map(output::duration),
        ];
        let left: Vec<_> = left.into_iter().flatten().collect();
        if !left.is_empty() {
            say!("\n{} {}", paint(STRONG, "Budget left:"), left.join(", "));
        }
        if !self.violations.is_empty() {
            say!("\n{}", paint(BAD, "Changed against a rule"));
            self.violations.iter().for_each(|path| say!("  {}", printable_line(path)));
        }
        if !self.questions.is_empty() {
            say!("\n{}", paint(CAUTION, "Waiting for you"));
            self.questions.iter().for_each(super::questions::show);
        }
        self.warnings.iter().for_each(|warning| output::warning(warning));
        say!("\n{} {}", paint(STRONG, "Next:"), self.next);
    }
}
