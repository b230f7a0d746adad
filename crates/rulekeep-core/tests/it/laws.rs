//! Properties, on seeded random contracts and changes.

use fastrand::Rng;
use rulekeep_core::effect::{Effect, Op, Origin};
use rulekeep_core::facts::{Answer, Coverage, Facts};
use rulekeep_core::policy::{Contract, Policy};
use serde_json::json;

use crate::support::*;

const GLOBS: [&str; 10] = [
    "app/**",
    "app/auth/",
    "**/*.py",
    "*.md",
    "docs/",
    "README.md",
    "db/*",
    "package.json",
    "**",
    "{app,db}/*.py",
];
const PATHS: [&str; 9] = [
    "app/a.py",
    "app/auth/b.py",
    "app/README.md",
    "README.md",
    "docs/a.md",
    "db/1.py",
    "db/2.sql",
    "package.json",
    "package-lock.json",
];
const HOSTS: [&str; 3] = ["a.example.com", "example.com", "example.org"];
const ROUNDS: usize = 3000;

fn some<'a>(rng: &mut Rng, items: &[&'a str], most: usize) -> Vec<&'a str> {
    let count = rng.usize(..=most);
    rng.choose_multiple(items.iter().copied(), count)
}

fn random_contract(rng: &mut Rng) -> Contract {
    let severity = rng.choice(["note", "warn", "block"]);
    let mut fields = json!({
        "allowed_files": some(rng, &GLOBS, 3),
        "forbidden_files": some(rng, &GLOBS[..8], 1),
        "approvals_required": some(rng, &GLOBS[..8], 1),
        "severity": {rng.choice(GLOBS).unwrap(): severity},
        "docs_paths_soft": some(rng, &GLOBS, 1),
        "violation_budget": rng.u32(..5),
        "max_files": rng.u32(1..6),
        "time_budget_minutes": rng.u32(1..9),
        "network_egress": some(rng, &["*.example.com", ".example.com", "example.org"], 2),
    });
    fields.as_object_mut().unwrap().retain(|key, _| rng.u8(..4) < if key == "allowed_files" { 3 } else { 1 });
    serde_json::from_value(fields).unwrap()
}

fn random_change(rng: &mut Rng) -> Vec<Effect> {
    let mut effects: Vec<Effect> = some(rng, &PATHS, 5)
        .iter()
        .map(|path| file(rng.choice([Op::Modify, Op::Delete]).unwrap(), path))
        .collect();
    effects.extend(some(rng, &HOSTS, 1).into_iter().map(|host| reach(Some(host))));
    effects
}

fn merged(contracts: &[&Contract]) -> Policy {
    Policy { more_contracts: contracts.iter().copied().cloned().collect(), ..Policy::default() }
}

#[test]
fn merging_never_permits_what_one_side_refuses_in_any_order() {
    let (mut rng, mut refusals) = (Rng::with_seed(5), 0);
    for _ in 0..ROUNDS {
        let [a, b, c] = [(); 3].map(|()| random_contract(&mut rng));
        let (change, facts) =
            (random_change(&mut rng), Facts { task_seconds: Some(rng.u64(..150)), ..Facts::default() });
        let level = |policy: &Policy| knowing(&facts, policy, change.clone()).level;
        let all = level(&merged(&[&a, &b, &c]));
        for order in [[&a, &c, &b], [&b, &a, &c], [&c, &b, &a]] {
            assert_eq!(level(&merged(&order)), all);
        }
        for side in [&a, &b, &c].into_iter().filter(|side| level(&merged(&[side])).stops()) {
            assert!(all.stops(), "{side:?} refuses {change:?}");
            refusals += 1;
        }
        // A task can never loosen the project, and only takes from it the defaults that it leaves open.
        let project = Policy { contract: Some(a.clone()), ..Policy::default() };
        let with_task = level(&Policy { task: Some(b.clone()), ..project.clone() });
        let gives_defaults =
            a.violation_budget.is_some() || !a.docs_paths_soft.is_empty() || !a.severity.0.is_empty();
        assert!(with_task.stops() || !level(&project).stops());
        assert!(with_task.stops() || gives_defaults || !level(&merged(&[&b])).stops());
    }
    assert!((ROUNDS / 2..ROUNDS * 2).contains(&refusals), "{refusals}");
}

fn random_policy(rng: &mut Rng) -> Policy {
    let name = rng.choice(["path_forbidden", "files_frozen", "paths_only", "approval_before"]).unwrap();
    let settings = json!({"globs": [rng.choice(GLOBS)], "except": some(rng, &GLOBS, 1)});
    let rule = json!({"id": "r", "text": "t", "mode": rng.choice(["block", "ask", "observe"]), "check": {name: settings}});
    Policy { task: Some(random_contract(rng)), ..Policy::of(vec![serde_json::from_value(rule).unwrap()]) }
}

#[test]
fn gate_and_check_agree() {
    let (mut rng, mut stops) = (Rng::with_seed(6), 0);
    for _ in 0..ROUNDS {
        let (policy, change) = (random_policy(&mut rng), random_change(&mut rng));
        let once = Coverage::Once(vec![format!("write {}", rng.choice(PATHS).unwrap())]);
        let answers = [once, Coverage::Glob(rng.choice(GLOBS).unwrap().into())]
            .map(|covers| answer(covers, rng.bool()));
        let facts = Facts {
            answers: answers.into_iter().filter(|_| rng.bool()).collect::<Vec<Answer>>(),
            spent: some(&mut rng, &PATHS, 2).into_iter().map(Into::into).collect(),
            changed: some(&mut rng, &PATHS, 2).into_iter().map(Into::into).collect(),
            ..Facts::default()
        };
        let diff: Vec<Effect> =
            change.iter().map(|effect| Effect { origin: Origin::Diff, ..effect.clone() }).collect();
        let (gate, check) = (knowing(&facts, &policy, change), knowing(&facts, &policy, diff));
        let stopped = |verdict: &rulekeep_core::verdict::Verdict| {
            let stopping = verdict.findings.iter().filter(|finding| finding.level.stops());
            stopping
                .map(|finding| (finding.rule.clone(), finding.subject.clone(), finding.level))
                .collect::<Vec<_>>()
        };
        assert_eq!((stopped(&gate), &gate.spends), (stopped(&check), &check.spends));
        stops += usize::from(gate.level.stops());
    }
    assert!((ROUNDS / 4..ROUNDS * 9 / 10).contains(&stops), "{stops}");
}

#[test]
fn a_policy_with_no_loosenings_stops_all_that_the_older_did() {
    let (mut rng, mut compared) = (Rng::with_seed(7), 0);
    for _ in 0..ROUNDS {
        let (older, other) = (random_policy(&mut rng), random_policy(&mut rng));
        let newer = if rng.bool() {
            Policy { rules: other.rules, ..older.clone() }
        } else {
            Policy { task: other.task, ..older.clone() }
        };
        if newer.loosenings(&older).is_empty() {
            compared += 1;
            for change in (0..20)
                .map(|_| random_change(&mut rng))
                .filter(|change| level(&older, change.clone()).stops())
            {
                assert!(level(&newer, change.clone()).stops(), "{older:?} to {newer:?} on {change:?}");
            }
        }
    }
    assert!(compared > 100, "{compared}");
}
