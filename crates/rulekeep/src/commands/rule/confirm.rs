//! Shows proposed rules, and adds those that the user confirms.

use std::io::{BufRead, Write};

use anyhow::bail;
use rulekeep_core::check::Check;
use rulekeep_core::glob;
use rulekeep_core::policy::Rule;
use rulekeep_core::wording::count;
use rulekeep_store::{POLICY_FILE, Repo};
use rulekeep_text::printable_line;
use rulekeep_words::{Proposal, Tree, unique_id};
use serde_json::json;

use super::list::show;
use super::policy_file::PolicyFile;
use crate::output::{self, FAINT, FormatFlag, GOOD, paint};

const FILES_NAMED: usize = 3;

/// How the user confirms.
#[derive(clap::Args, Default)]
pub struct Confirm {
    /// Add the rules without asking
    #[arg(long, short)]
    yes: bool,
    /// Show the rules, and add none
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
    #[command(flatten)]
    format: FormatFlag,
}

/// The proposals that are new to the policy.
pub struct Offer<'a> {
    repo: &'a Repo,
    tree: &'a Tree,
    new: Vec<Proposal>,
    /// Those that are not, each with the reason.
    skipped: Vec<(Rule, String)>,
}

impl<'a> Offer<'a> {
    /// `lifted` are rules that are not to come back.
    pub fn new(
        repo: &'a Repo,
        tree: &'a Tree,
        proposals: Vec<Proposal>,
        lifted: &[Rule],
    ) -> anyhow::Result<Self> {
        let standing = PolicyFile::read(repo)?.policy.rules;
        let mut offer = Self { repo, tree, new: Vec::new(), skipped: Vec::new() };
        for mut proposal in proposals {
            let rule = &proposal.rule;
            let earlier = || offer.new.iter().map(|proposal| &proposal.rule);
            // The same words count as the same rule, since its check may have been edited since.
            let has_same_words =
                |other: &&Rule| other.text == rule.text && (other.check.is_some() || rule.check.is_none());
            let has_same_check = |other: &&Rule| {
                other.check == rule.check && other.mode >= rule.mode && other.agents.is_empty()
            };
            let is_same =
                |other: &&Rule| has_same_check(other) && (rule.check.is_some() || other.text == rule.text);
            let twin = standing
                .iter()
                .chain(earlier())
                .find(is_same)
                .or_else(|| standing.iter().find(has_same_words));
            if let Some(twin) = twin {
                let is_weaker = twin.mode < rule.mode || !twin.agents.is_empty();
                let cure = if is_weaker { ", which is weaker; change its `mode` or `agents`" } else { "" };
                let reason = format!("it is already there, as {}{cure}", twin.id);
                offer.skipped.push((proposal.rule, reason));
            } else if lifted.iter().any(|other| is_same(&other) || has_same_words(&other)) {
                offer
                    .skipped
                    .push((proposal.rule, "you lifted it; `rulekeep rule add` brings it back".into()));
            } else if let Err(problem) = rulekeep_text::check(&rule.text, rulekeep_text::Mode::Normal) {
                let source = rule.source.clone().unwrap_or_default();
                output::warning(&format!(
                    "{}: left out a sentence that agents must not be given: {problem}",
                    printable_line(&source)
                ));
            } else {
                proposal.rule.id =
                    unique_id(&rule.id, |id| standing.iter().chain(earlier()).any(|other| other.id == id));
                proposal.rule.validate().map_err(|problem| anyhow::anyhow!("{problem}"))?;
                offer.new.push(proposal);
            }
        }
        Ok(offer)
    }

    /// Whether the first new rule goes by this id.
    pub fn names(&self, id: &str) -> bool {
        self.new.first().is_none_or(|first| first.rule.id == id)
    }

    pub fn len(&self) -> usize {
        self.new.len()
    }

    pub fn is_empty(&self) -> bool {
        self.new.is_empty()
    }

    /// Shows, asks and adds. `nothing` is what to say if no rule was found at all.
    pub fn settle(self, confirm: &Confirm, nothing: &str) -> anyhow::Result<()> {
        let as_json = confirm.format.is_json();
        if as_json && !confirm.yes && !confirm.dry_run {
            bail!("with --format json nobody can be asked; add --yes or --dry-run");
        }
        if !as_json {
            self.new.iter().for_each(|proposal| self.show(proposal));
        }
        let chosen = match (confirm.dry_run || self.is_empty(), confirm.yes) {
            (true, _) => Vec::new(),
            (_, true) => self.new.iter().map(|proposal| proposal.rule.clone()).collect(),
            _ => self.ask()?,
        };
        if !chosen.is_empty() {
            PolicyFile::add(self.repo, &chosen, "added")?;
        }
        if as_json {
            let proposed = self.new.iter().map(|Proposal { rule, line, unchecked }| {
                let not_enforced = unchecked.map(|why| why.to_string());
                json!({"rule": rule, "line": line, "not_enforced": not_enforced, "files": self.covered(rule)})
            });
            let skipped =
                self.skipped.iter().map(|(rule, reason)| json!({"text": rule.text, "reason": reason}));
            let added: Vec<_> = chosen.iter().map(|rule| &rule.id).collect();
            let (proposed, skipped): (Vec<_>, Vec<_>) = (proposed.collect(), skipped.collect());
            return output::json(&json!({"added": added, "proposed": proposed, "skipped": skipped}));
        }
        let pinned = chosen.iter().filter(|rule| rule.check.is_none()).count();
        match self.skipped.as_slice() {
            _ if !chosen.is_empty() => {
                let (added, enforced) = (count(chosen.len(), "rule"), chosen.len() - pinned);
                say!(
                    "{} {added} to {POLICY_FILE}: {enforced} enforced, {pinned} only pinned.",
                    paint(GOOD, "Added")
                );
            }
            _ if !self.is_empty() => say!("Nothing was added."),
            [] => say!("{nothing}"),
            [(_, reason)] => say!("Nothing was added: {}.", printable_line(reason)),
            skipped => say!("Nothing new: all {} are already there, or were lifted.", skipped.len()),
        }
        Ok(())
    }

    fn show(&self, proposal: &Proposal) {
        show(&proposal.rule);
        if let Some(why) = proposal.unchecked {
            let start =
                if proposal.rule.check.is_some() { "the rest of the sentence is only pinned" } else { "why" };
            say!("    {}", paint(FAINT, format!("{start}: {why}")));
        }
        if let Some(files) = self.covered(&proposal.rule) {
            let names: Vec<_> = files.iter().take(FILES_NAMED).map(|file| printable_line(file)).collect();
            let more = if files.len() > names.len() { ", …" } else { "" };
            match files.len() {
                0 => say!("    covers no tracked file today"),
                number => say!("    covers {} today: {}{more}", count(number, "file"), names.join(", ")),
            }
        }
        say!();
    }

    /// The files that a rule's globs match; `None` for a rule that has none.
    fn covered(&self, rule: &Rule) -> Option<Vec<&str>> {
        let check = rule.check.as_ref()?;
        let lists: Vec<_> = check.globs().into_iter().filter(|globs| !globs.is_empty()).collect();
        let except = match check {
            Check::PathForbidden(check) => check.except.as_slice(),
            Check::ApprovalBefore(check) => &check.except,
            _ => &[],
        };
        let is_covered = |file: &&str| {
            lists.iter().any(|globs| glob::any(globs, file, false)) && !glob::any(except, file, false)
        };
        (!lists.is_empty()).then(|| self.tree.files().iter().map(String::as_str).filter(is_covered).collect())
    }

    fn ask(&self) -> anyhow::Result<Vec<Rule>> {
        let rules = self.new.iter().map(|proposal| proposal.rule.clone());
        let question = match self.len() {
            1 => "Add this rule? [y/N] ".to_owned(),
            many => format!("Add these {many} rules? [y]es, [e]nforced ones only, [p]ick, [N]o: "),
        };
        match answer(&question)?.as_str() {
            "y" | "yes" => Ok(rules.collect()),
            "e" => Ok(rules.filter(|rule| rule.check.is_some()).collect()),
            "p" | "pick" => {
                let pick = |rule: Rule| {
                    let reply = answer(&format!("{}: {} [y/N] ", rule.id, crate::describe::line(&rule.text)));
                    reply.map(|reply| matches!(reply.as_str(), "y" | "yes").then_some(rule)).transpose()
                };
                rules.filter_map(pick).collect()
            }
            _ => Ok(Vec::new()),
        }
    }
}

fn answer(question: &str) -> anyhow::Result<String> {
    write!(std::io::stderr(), "{question}")?;
    let mut answer = String::new();
    if std::io::stdin().lock().read_line(&mut answer)? == 0 {
        bail!("nobody answered, so nothing was added; add --yes to go ahead without being asked");
    }
    Ok(answer.trim().to_lowercase())
}
