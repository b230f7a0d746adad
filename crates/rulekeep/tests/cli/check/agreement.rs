//! The gate and the diff check, each through its own reading of the files.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Scratch;

const FILES: [&str; 6] =
    ["app/a.py", "app/gen/b.py", "db/1.sql", "docs/a b.md", "README.md", "lib/README.md"];
const GLOBS: [&str; 8] =
    ["app/", "app/gen/**", "*.py", "/db", "link/**", "README.md", "{docs,lib}/*.md", "**"];

fn stopping(findings: &Value, key: &str, stops: &[&str]) -> BTreeSet<String> {
    let findings =
        findings.as_array().unwrap().iter().filter(|finding| stops.contains(&finding[key].as_str().unwrap()));
    findings.map(|finding| format!("{} {}", finding["rule"], finding["path"])).collect()
}

#[test]
fn for_the_same_edit_or_delete_gate_and_check_agree() {
    let (repo, mut rng) = (Scratch::repo(&FILES.map(|name| (name, "text\n"))), fastrand::Rng::with_seed(8));
    repo.sh("ln -s db link && git add -A && git commit -qm Link").exits(0);
    let mut blocked = 0;
    for _ in 0..40 {
        let [a, b, c] = [(); 3].map(|()| rng.choice(GLOBS).unwrap());
        let name = rng.choice(["path_forbidden", "approval_before"]).unwrap();
        let ops = rng.choice(["write", "delete", "[modify, delete]"]).unwrap();
        let rule =
            format!("{{id: r, text: T, check: {{{name}: {{glob: '{a}', ops: {ops}, except: '{b}'}}}}}}");
        let policy =
            format!("rules: [{rule}]\ncontract: {{allowed_files: '{c}', violation_budget: {}}}", rng.u8(..2));
        repo.write("rulekeep.yaml", &policy);
        let verb = rng.choice(["echo more >>", "rm ", ": >"]).unwrap();
        let command = format!("{verb}'{}'", rng.choice(FILES).unwrap());

        let gate = repo.rulekeep(&["explain", "--shell", &command, "--format", "json"]);
        let check =
            repo.sh(&format!("{command}; rulekeep check --format json; code=$?; git restore .; exit $code"));
        let (before, after) = (
            stopping(&gate.json()["findings"], "level", &["ask", "deny"]),
            stopping(&check.json()["findings"], "severity", &["block"]),
        );
        assert_eq!((gate.code, before), (check.code, after), "{command} under\n{policy}");
        blocked += check.code;
    }
    assert!((8..32).contains(&blocked), "{blocked}");
}
