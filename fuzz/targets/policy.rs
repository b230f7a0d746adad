//! A policy or contract loads or is refused in words. One that loads survives the hook's cache and can judge.
#![no_main]

use rulekeep_core::contract::Contract;
use rulekeep_core::effect::{Action, Command, Effect, EffectKind, FileEffect, Op, Origin};
use rulekeep_core::facts::Facts;
use rulekeep_core::policy::Policy;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Contract::parse("task.yaml", bytes) {
        Ok(contract) => drop(contract.summary()),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
    let policy = match Policy::parse("rulekeep.yaml", bytes) {
        Ok(policy) => policy,
        Err(error) => return assert!(error.to_string().contains("rulekeep.yaml")),
    };
    let cached: Policy = serde_json::from_str(&serde_json::to_string(&policy).unwrap()).unwrap();
    assert_eq!(cached.hash(), policy.hash());
    assert_eq!(cached.loosenings(&policy), Vec::<String>::new());
    let push =
        Command { program: "git".into(), args: vec!["push".into(), "-f".into()], decides_status: true };
    let kinds = [EffectKind::File(FileEffect::new(Op::Modify, "migrations/é.py")), EffectKind::Run(push)];
    let effects = kinds.map(|kind| Effect::new(kind, Origin::Shell)).into();
    rulekeep_core::judge(&cached, &Action { actor: None, effects }, &Facts::default());
});
