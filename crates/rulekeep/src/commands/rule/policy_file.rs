//! Changing `rulekeep.yaml` on a human's word, and recording that in the history.

use rulekeep_core::policy::{Policy, Rule};
use rulekeep_gate::Env;
use rulekeep_store::in_force::{InForce, Occasion};
use rulekeep_store::ledger::LedgerEvent;
use rulekeep_store::{Ledger, POLICY_FILE, Repo, atomic};
use rulekeep_words::policy_text;

use crate::output;

/// The policy file as it is on disk.
pub struct PolicyFile {
    bytes: Vec<u8>,
    pub policy: Policy,
}

impl PolicyFile {
    /// A missing file is an empty one.
    pub fn read(repo: &Repo) -> anyhow::Result<Self> {
        let bytes = atomic::read(&repo.policy_path())?.unwrap_or_default();
        let policy = match bytes.is_empty() {
            true => Policy::default(),
            false => Policy::parse_in(&repo.root().to_string_lossy(), POLICY_FILE, &bytes)?,
        };
        Ok(Self { bytes, policy })
    }

    /// `how` is the word for the history.
    pub fn add(repo: &Repo, rules: &[Rule], how: &str) -> anyhow::Result<()> {
        Self::edit(repo, how, |bytes| Ok((policy_text::append(bytes, rules)?, rules.to_vec()))).map(drop)
    }

    /// Takes out all of these rules, or none.
    pub fn lift(repo: &Repo, ids: &[String]) -> anyhow::Result<Vec<Rule>> {
        Self::edit(repo, "lifted", |bytes| {
            let (mut bytes, mut rules) = (bytes.to_vec(), Vec::new());
            for id in ids {
                let (rest, rule) = policy_text::remove(&bytes, id)?;
                bytes = rest;
                rules.push(rule);
            }
            Ok((bytes, rules))
        })
    }

    fn edit(
        repo: &Repo,
        how: &str,
        change: impl FnOnce(&[u8]) -> anyhow::Result<(Vec<u8>, Vec<Rule>)>,
    ) -> anyhow::Result<Vec<Rule>> {
        let _lock = repo.lock()?;
        let mut ledger = Ledger::open(repo)?;
        let (bytes, rules) = change(&Self::read(repo)?.bytes)?;
        // This edit is a human's even in the middle of an agent's call, but it vouches for no other.
        let is_settled = InForce::load(repo, ledger.task(repo), Occasion::Event)?.troubles.is_empty();
        atomic::write(&repo.policy_path(), bytes)?;
        let in_force = InForce::load(
            repo,
            ledger.task(repo),
            if is_settled { Occasion::Accept } else { Occasion::Event },
        )?;
        in_force
            .troubles
            .iter()
            .for_each(|trouble| output::warning(&rulekeep_text::printable(&trouble.to_string())));
        for rule in &rules {
            ledger.record(LedgerEvent::Rule {
                how: how.into(),
                rule: Box::new(rule.clone()),
                by: Env::current().user,
            })?;
        }
        Ok(rules)
    }
}
