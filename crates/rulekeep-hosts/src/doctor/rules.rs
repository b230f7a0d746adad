//! Whether the repository's rules are in force.

use rulekeep_core::policy::Mode;
use rulekeep_store::in_force::{InForce, Occasion};
use rulekeep_store::pause::Pause;
use rulekeep_store::{Ledger, POLICY_FILE, Repo};

use super::{Finding, Status};

/// Everything about the policy and the state folder.
pub fn examine_rules(repo: &Repo) -> Vec<Finding> {
    let in_force = {
        let _lock = repo.lock_to_read();
        Ledger::open(repo).and_then(|ledger| InForce::load(repo, ledger.task(repo), Occasion::Look))
    };
    let InForce { policy, troubles, .. } = match in_force {
        Ok(in_force) => in_force,
        Err(error) => return vec![Finding::new(Status::Problem, format!("calls cannot be judged: {error}"))],
    };
    let mut findings: Vec<_> =
        troubles.iter().map(|trouble| Finding::new(Status::Problem, trouble.to_string())).collect();
    let now = rulekeep_store::now();
    findings.extend(Pause::current(repo, now).map(|pause| {
        let minutes = (pause.until - now).div_ceil(60_000);
        Finding::new(
            Status::Warning,
            format!("rules are not enforced for {minutes} more min: {} paused them", pause.by),
        )
    }));
    let mut enforced = 0;
    for rule in policy.all_rules() {
        match (&rule.check, rule.mode) {
            (None, _) => findings.push(
                Finding::new(
                    Status::Warning,
                    format!("{} is pinned, not enforced: \"{}\"", rule.id, rule.text),
                )
                .cure("give it a `check`, if one fits"),
            ),
            (Some(_), Mode::Observe) => {
                findings
                    .push(Finding::new(Status::Warning, format!("{} is observed, not enforced", rule.id)));
            }
            (Some(_), Mode::Ask | Mode::Block) => enforced += 1,
        }
    }
    let listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    match repo.git().map(|git| git.records(&listing)) {
        Some(Ok(paths)) => findings.extend(
            policy.warnings(&paths).into_iter().map(|warning| Finding::new(Status::Warning, warning)),
        ),
        Some(Err(error)) => {
            findings.push(Finding::new(Status::Problem, format!("scripts cannot be checked: {error}")));
        }
        None => {}
    }
    let contract = if policy.contracts().next().is_some() { " and a contract" } else { "" };
    if enforced > 0 || !contract.is_empty() {
        let rules = if enforced == 1 { "rule" } else { "rules" };
        findings.insert(0, Finding::new(Status::Ok, format!("{enforced} {rules}{contract} enforced")));
    } else if findings.is_empty() {
        let message = format!("there are no rules in {POLICY_FILE}; those said in chat still hold");
        findings.push(
            Finding::new(Status::Note, message).cure("run `rulekeep rule add \"Don't touch migrations/\"`"),
        );
    }
    findings
}
