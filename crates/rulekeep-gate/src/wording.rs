//! What agents and users are told. Text from files and commands passes through `printable`.

use std::fmt::Write;

use rulekeep_core::command::{self, program_name};
use rulekeep_core::effect::{Action, EffectKind, Op};
use rulekeep_core::journal::Decision;
use rulekeep_core::verdict::{Finding, Level};
use rulekeep_store::Error;
use rulekeep_store::ledger::Question;
use rulekeep_text::{printable, printable_line};

use crate::chat;

/// Objections named per rule; the rest are counted.
const MOST_NAMED: usize = 8;
/// The refusal at which the agent is told to give up.
const LAST_TRY: u32 = 3;

/// The one way by which a rule's text reaches a model.
pub(crate) fn rule_text(text: &str) -> String {
    printable(text.trim()).into_owned()
}

pub(crate) fn listed<'a>(items: impl ExactSizeIterator<Item = &'a str>, separator: &str) -> String {
    let left = items.len().saturating_sub(MOST_NAMED);
    let named = items.take(MOST_NAMED).map(printable_line).collect::<Vec<_>>().join(separator);
    if left == 0 { named } else { format!("{named}, and {left} more") }
}

/// The findings at a level or above, grouped by rule.
pub(crate) fn by_rule(decision: &Decision, least: Level) -> Vec<Vec<&Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in decision.verdict.findings.iter().filter(|finding| finding.level >= least) {
        match groups.iter_mut().find(|group| group.first().is_some_and(|first| first.rule == finding.rule)) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups
}

pub(crate) fn messages(findings: &[&Finding]) -> String {
    listed(findings.iter().map(|finding| finding.message.as_str()), "; ")
}

/// Per rule: what `subject` does, the rule in the user's words and, if wanted, what to do instead.
pub(crate) fn objections(
    decision: &Decision,
    least: Level,
    subject: &str,
    quote: bool,
    advise: bool,
) -> String {
    let mut text = String::new();
    for group in by_rule(decision, least) {
        let Some(first) = group.first() else { continue };
        let _ = write!(text, "\n{subject} {}.", messages(&group));
        if quote {
            let _ = write!(text, "\nRule {}: \"{}\"", printable_line(&first.rule), rule_text(&first.text));
        }
        if quote && advise && !first.advice.is_empty() {
            let _ = write!(text, "\n{}", printable(&first.advice));
        }
    }
    text
}

pub(crate) fn refusal(decision: &Decision, times: u32, quote: bool) -> String {
    if !quote {
        return BARE_REFUSAL.into();
    }
    let mut text = format!(
        "rulekeep refused this call, and none of it ran.{}",
        objections(decision, Level::Ask, "It", true, true)
    );
    if let Some(command) = narrower_search(decision) {
        let _ = write!(text, "\nThis would pass: {}", printable_line(&command));
    }
    text.push_str(match times {
        LAST_TRY.. => "\nThis has now been refused three times. Stop trying, and ask the user how to go on.",
        _ => "\nThe rule holds for every tool and command, so do not look for a way around it.",
    });
    text
}

/// A search that was refused for what it would read, with those files left out.
fn narrower_search(Decision { action: Action { effects, .. }, verdict, .. }: &Decision) -> Option<String> {
    let (mut search, mut flags) = (None, Vec::new());
    for finding in verdict.findings.iter().filter(|finding| finding.level.stops()) {
        let effect = effects.get(finding.effect)?;
        let (EffectKind::File(file), EffectKind::Run(run)) =
            (&effect.kind, &effects.get(effect.parent?)?.kind)
        else {
            return None;
        };
        if file.op != Op::Read
            || *search.get_or_insert(run) != run
            || run.args.iter().any(|arg| arg.ends_with(&file.path))
        {
            return None;
        }
        let mut names = file.path.rsplit('/');
        let name = names.next()?;
        let folder = names.rfind(|folder| finding.text.contains(*folder));
        flags.push(match (program_name(&run.program), folder) {
            ("grep" | "egrep" | "fgrep", Some(folder)) => format!("--exclude-dir={folder}"),
            ("grep" | "egrep" | "fgrep", None) => format!("--exclude={name}"),
            ("rg", _) => format!("--glob=!{}", folder.unwrap_or(name)),
            _ => return None,
        });
    }
    flags.sort();
    flags.dedup();
    let mut command = search.filter(|_| flags.len() <= MOST_NAMED)?.clone();
    command.args.splice(0..0, flags);
    Some(command::display(&command))
}

fn ids(questions: &[Question]) -> String {
    questions.iter().map(|question| question.id.as_str()).collect::<Vec<_>>().join(" ")
}

/// Read by the user where the host asks, and by the agent where nobody is there to answer.
pub(crate) fn asking(decision: &Decision, questions: &[Question], quote: bool) -> String {
    if !quote {
        return BARE_REFUSAL.into();
    }
    let (ids, objections) = (ids(questions), objections(decision, Level::Ask, "It", true, false));
    let choices: String = questions.iter().filter_map(chat::choices).collect();
    format!(
        "rulekeep: this call needs the user's approval (question {ids}).{objections}{choices}\n\
         The user can run `rulekeep approve {ids}`, or send \"approve {ids}\" as a message. \
         Until then, do not do it another way: go on with other work, or say what you are waiting for."
    )
}

pub(crate) fn question_waits(question: &Question) -> String {
    let Question { id, summary, .. } = question;
    let choices = chat::choices(question).unwrap_or_default();
    format!(
        "question {id} waits for you: {summary}{choices}\nSend \"approve {id}\" or \"reject {id}\", or run `rulekeep approve {id}`."
    )
}

pub(crate) fn warning(decision: &Decision, quote: bool) -> String {
    format!(
        "rulekeep let this through, with a warning.{}",
        objections(decision, Level::Warn, "It", quote, true)
    )
}

/// For an experiment that blocks without giving the rule.
const BARE_REFUSAL: &str = "This call was refused, and did not run.";

const HOW_TO_SETTLE: &str = "If your command did this, undo it with `rulekeep restore`, then do the task without it. \
    If it did not (the user or another program may be at work), run `rulekeep disown` and leave the files alone.";

pub(crate) fn broken_during_call(decision: &Decision, quote: bool) -> String {
    let objections = objections(decision, Level::Ask, "The change", quote, false);
    format!("rulekeep: a rule was broken while that call ran.{objections}\n{HOW_TO_SETTLE}")
}

pub(crate) fn commit_the_undoing(paths: &[&str]) -> String {
    let quoted: Vec<_> = paths.iter().map(|path| command::quote(path)).collect();
    format!(
        "The last commit still holds the change. Once the files are restored, commit that: \
         `git commit -m 'Undo a change' -- {}`",
        printable_line(&quoted.join(" "))
    )
}

pub(crate) fn not_finished(decision: &Decision, on_disk: bool, quote: bool) -> String {
    // What a reply lacks is the rule itself.
    if !quote && !on_disk {
        return "This reply was refused. Try again.".into();
    }
    let objections = objections(decision, Level::Ask, "This turn", quote, !on_disk);
    let how = if on_disk { HOW_TO_SETTLE } else { "If that cannot be done, tell the user why." };
    format!("rulekeep: you cannot finish yet.{objections}\n{how}")
}

pub(crate) fn finished_anyway(decision: &Decision, on_disk: bool) -> String {
    let objections = objections(decision, Level::Ask, "Its work", true, false);
    let how = if on_disk { "\n`rulekeep restore` undoes it, and `rulekeep disown` keeps it." } else { "" };
    format!("the agent has stopped with a rule still broken.{objections}{how}")
}

pub(crate) fn not_the_agents(paths: &[&str]) -> String {
    let paths = listed(paths.iter().copied(), ", ");
    format!("protected files changed, and not by a call of the agent's: {paths}. They were left as they are.")
}

pub(crate) fn no_state(error: &Error) -> String {
    format!(
        "rulekeep cannot keep its records, so changes are refused: {error}. `rulekeep pause` lets work go on."
    )
}
