//! `rule add`, `import`, `list`, `lift` and `history`, and the offer in `init`.

use serde_json::Value;

use crate::support::Scratch;

const POLICY: &str =
    "# Ours.\nversion: 1\nrules:\n  # Since the outage.\n  - id: calm\n    text: Stay calm   # please\n";
const AGENTS: &str =
    "# Guide\n\nThe app lives in `app/`.\n\n## Never\n\n- Edit the migrations folder\n- Break the build\n";

fn verdict(repo: &Scratch, flag: &str, value: &str) -> String {
    repo.rulekeep(&["explain", flag, value, "--format", "json"]).json()["verdict"].as_str().unwrap().into()
}

fn ids(repo: &Scratch) -> Vec<String> {
    let listed = repo.rulekeep(&["rule", "list", "--format", "json"]).json();
    listed["rules"].as_array().unwrap().iter().map(|rule| rule["id"].as_str().unwrap().into()).collect()
}

/// Each line of the fixture is a text, with actions that its rules must stop and must let pass.
#[test]
fn sentences_become_rules_that_stop_what_they_forbid_and_nothing_else() {
    let repo = Scratch::taskboard("");
    repo.write("app/serializers.py", "x = 1\n");
    repo.sh("git add -A && git commit -qm More").exits(0);
    let mut wrong = Vec::new();
    for line in include_str!("rule_sentences.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        repo.write("rulekeep.yaml", "version: 1\n");
        repo.rulekeep(&["rule", "add", case["text"].as_str().unwrap(), "--yes"]).exits(0);
        for (wanted, actions) in ["stop", "pass"].map(|key| (key, case[key].as_array().unwrap())) {
            for (how, what) in actions.iter().flat_map(|action| action.as_object().unwrap()) {
                let found = verdict(&repo, &format!("--{how}"), what.as_str().unwrap());
                if matches!(found.as_str(), "ask" | "deny") != (wanted == "stop") {
                    wrong.push(format!("{}: {how} {what} should {wanted}, and got {found}", case["text"]));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_rule_is_shown_with_its_files_and_added_only_on_a_yes() {
    let repo = Scratch::taskboard(POLICY);
    let add = |answer| repo.rulekeep_with_input(&["rule", "add", "Hands off the migrations."], answer);
    add("n\n")
        .exits(0)
        .says("path_forbidden: no changes to migrations/**")
        .says("covers 2 files today: migrations/0001_init.py");
    add("").exits(2).says("--yes");
    assert_eq!(repo.read("rulekeep.yaml"), POLICY);
    add("y\n").exits(0).says("1 enforced");
    assert!(repo.read("rulekeep.yaml").starts_with(POLICY));
    assert_eq!(verdict(&repo, "--write", "migrations/0001_init.py"), "deny");
    add("").exits(0).says("already there, as no-edit-migrations");
}

#[test]
fn what_cannot_be_enforced_is_said_so() {
    let repo = Scratch::repo(&[("README.md", "")]);
    repo.rulekeep(&["rule", "add", "The app is nice.", "--yes"]).exits(0).says("states no rule");
    assert!(!repo.path("rulekeep.yaml").exists());
    repo.rulekeep(&["rule", "add", "During a release, don't push.", "--yes"]).exits(0).says("a condition");
    repo.rulekeep(&["rule", "add", "Write British English.", "--pin", "--id", "british", "--yes"]).exits(0);
    repo.rulekeep(&["rule", "list"])
        .says("\"During a release, don't push.\"\n    pinned, not enforced")
        .says("british");
    assert_eq!(verdict(&repo, "--shell", "git push"), "allow");
    repo.rulekeep(&["rule", "add", " ", "--yes"]).exits(2).says("empty");
}

#[test]
fn importing_again_adds_only_what_is_new_and_removes_nothing() {
    let repo = Scratch::taskboard(POLICY);
    repo.write("AGENTS.md", AGENTS);
    repo.write("CLAUDE.md", AGENTS);
    repo.write("app/AGENTS.md", "Never edit `api.py`.\n");
    repo.rulekeep(&["rule", "import", "--yes"])
        .exits(0)
        .says("AGENTS.md:7")
        .says("2 enforced, 1 only pinned");
    assert_eq!(ids(&repo), ["calm", "no-edit-migrations", "break-build", "no-edit-app-api-py"]);

    let edited = repo.read("rulekeep.yaml").replace("migrations/**", "migrations/*.py");
    repo.write("rulekeep.yaml", &edited);
    repo.rulekeep(&["rule", "import", "AGENTS.md", "--yes"]).exits(0).says("Nothing new");
    assert_eq!(repo.read("rulekeep.yaml"), edited);

    repo.rulekeep(&["rule", "lift", "break-build"]).exits(0);
    repo.write("AGENTS.md", "## Never\n- Break the build\n- Force-push\n");
    repo.sh("cd app && rulekeep rule import ../AGENTS.md AGENTS.md --yes").exits(0);
    assert_eq!(ids(&repo), ["calm", "no-edit-migrations", "no-edit-app-api-py", "no-git-push-force"]);
    let history = repo.rulekeep(&["rule", "history", "--format", "json"]).json();
    let hows: Vec<_> =
        history["history"].as_array().unwrap().iter().map(|entry| entry["how"].as_str().unwrap()).collect();
    assert_eq!(hows, ["added", "added", "added", "lifted", "added"]);
}

#[test]
fn rules_can_be_picked_and_files_read_as_people_save_them() {
    let repo = Scratch::taskboard(POLICY);
    let utf16: Vec<u8> = format!("\u{feff}{}", AGENTS.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    repo.write("GEMINI.md", utf16);
    repo.rulekeep_with_input(&["rule", "import", "GEMINI.md"], "p\nn\ny\n").exits(0).says("GEMINI.md:8");
    assert_eq!(ids(&repo), ["calm", "break-build"]);
}

#[test]
fn bad_input_changes_nothing() {
    let repo = Scratch::taskboard(POLICY);
    repo.rulekeep(&["rule", "import", "--yes"]).exits(2).says("found no AGENTS.md");
    repo.rulekeep(&["rule", "import", "nowhere.md", "--yes"]).exits(2).says("cannot read nowhere.md");
    repo.rulekeep(&["rule", "lift", "calm", "nope"]).exits(2).says("no such rule");
    repo.write("AGENTS.md", "Never push \u{1b}[2J\u{202e}.");
    repo.rulekeep(&["rule", "import", "--yes"]).exits(0).says("AGENTS.md:1").never_says("\u{1b}[2J");
    assert_eq!(repo.read("rulekeep.yaml"), POLICY);
    repo.write("rulekeep.yaml", "rules: [");
    repo.rulekeep(&["rule", "add", "Never push.", "--yes"]).exits(2).says("rulekeep.yaml");
    assert_eq!(repo.read("rulekeep.yaml"), "rules: [");
}

#[test]
fn init_offers_the_import_and_adds_no_rule_unseen() {
    let repo = Scratch::repo(&[("AGENTS.md", AGENTS), ("migrations/1.py", "")]);
    repo.rulekeep(&["init", "--host", "claude", "--yes"])
        .exits(0)
        .says("Found 2 rules in AGENTS.md")
        .says("rulekeep rule import");
    assert!(ids(&repo).is_empty());
    repo.rulekeep(&["rule", "import", "--yes"]).exits(0);
    repo.rulekeep(&["init", "--host", "claude", "--yes"]).exits(0).never_says("Found");
}

#[test]
fn importing_warns_of_characters_that_hide_a_rule() {
    let repo = Scratch::repo(&[("AGENTS.md", "# Rules\n\u{1b}[32mNever force-push.\n")]);
    repo.rulekeep(&["rule", "import", "--dry-run"]).exits(0).says("AGENTS.md:2: ").says("may be missed");
}

#[test]
fn an_id_that_is_taken_is_refused() {
    let repo = Scratch::taskboard("rules: [{id: taken, text: Be kind}]");

    repo.rulekeep(&["rule", "add", "Never edit app/", "--id", "taken", "--yes"])
        .exits(2)
        .says("choose another");
}

#[test]
fn a_rule_about_commit_messages_reads_the_message() {
    let repo = Scratch::repo(&[("a.py", "")]);
    repo.rulekeep(&["rule", "add", "Use Conventional Commits (`feat:`, `deps:`).", "--yes"]).exits(0);
    for command in
        ["git commit -m 'Add the parser'", "git commit -qam wip", "git commit --message='Note: fix: a'"]
    {
        assert_eq!(verdict(&repo, "--shell", command), "deny", "{command}");
    }
    for command in [
        "git commit -m 'fix(api)!: trim it' -m 'And a body'",
        "git commit -am 'deps: raise serde'",
        "git commit -m \"$(cat <<'EOF'\nfeat: add it\n\nWhy.\nEOF\n)\"",
        "git commit -m \"$MESSAGE\"",
        "git commit --amend --no-edit",
    ] {
        assert_eq!(verdict(&repo, "--shell", command), "allow", "{command}");
    }
}
