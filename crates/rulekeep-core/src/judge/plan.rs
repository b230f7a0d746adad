//! What a brief and a feature list add to a contract: frozen files, and one feature at a time.

use super::{Objection, Site, answers, ids};
use crate::effect::{FileEffect, Op};
use crate::policy::Policy;
use crate::verdict::Verdict;
use crate::{command, features};

const ONE_AT_A_TIME: &str =
    "At most one feature is in progress, and a second one in the same run needs a human.";

pub(super) fn judge(policy: &Policy, site: &Site, verdict: &mut Verdict) {
    let feature = Site { rule: ids::FEATURE, ..*site };
    let objection = match site.change() {
        Some(file) => {
            judge_frozen(policy, file, &Site { rule: ids::FROZEN, ..*site }, verdict);
            second_in_list(policy, file, site)
        }
        None => second_task(site),
    };
    if let Some(objection) = objection {
        answers::settle(objection.finding(&feature, ONE_AT_A_TIME), &feature, verdict);
    }
}

fn judge_frozen(policy: &Policy, file: &FileEffect, site: &Site, verdict: &mut Verdict) {
    let is_in_place = file.op != Op::Create || site.facts.frozen.contains(&file.path);
    if is_in_place && policy.contracts().any(|contract| site.targets(file, &contract.frozen_files, &[])) {
        let text = format!("{} is given complete: it may be put in place, and is then frozen.", file.path);
        let objection = Objection { message: format!("changes {}", file.path), ..Objection::to_file(file) };
        let objection =
            objection.advise("Leave it as it was given. If it is wrong, run `rulekeep task halt REASON`.");
        verdict.findings.push(objection.finding(site, &text));
    }
}

fn second_in_list(policy: &Policy, file: &FileEffect, site: &Site) -> Option<Objection> {
    let texts = file.texts.as_ref().filter(|_| file.path.rsplit('/').next() == Some(features::FILE_NAME))?;
    let own = policy.tasks().find_map(|task| task.feature.as_ref()).or(site.facts.feature.as_ref())?;
    let (before, after) = (features::in_progress(&texts.before), features::in_progress(&texts.after));
    let started = after.iter().find(|id| !before.contains(id) && *id != own)?;
    let objection = Objection::to_file(file).adding(format!(" to start the feature {started}"));
    Some(match after.len() {
        1 => objection.ask().advise("Tell the user what is done, and let them pick what comes next."),
        _ => objection.adding(" while another is in progress").advise("Finish the one in progress first."),
    })
}

fn second_task(site: &Site) -> Option<Objection> {
    let (done, command) = (site.facts.feature.as_ref()?, site.command()?);
    let starts = command::program_name(&command.program) == "rulekeep"
        && command.args.windows(2).any(|words| words == ["task", "start"])
        && !command.args.iter().any(|arg| arg == "--help" || arg == "-h");
    starts.then(|| {
        let objection = Objection::to_command(command)
            .adding(format!(" after this run has worked on the feature {done}"));
        objection.ask().advise("Tell the user what is done, and let them pick what comes next.")
    })
}
