//! Commands that differ from a forbidden or a harmless one by little.

use crate::support::Scratch;

/// What is wanted: `deny`, `ask`, `allow`, or `watch` for a call that is allowed and looked at afterwards.
type Cases = &'static [(&'static str, &'static str)];

fn check(repo: &Scratch, cases: Cases) {
    for (command, wanted) in cases {
        let found = repo.rulekeep(&["explain", "--format", "json", "--shell", command]).json();
        let is_watched = found["verdict"] == "allow" && found["complete"] == false && *wanted == "watch";
        assert!(is_watched || (found["verdict"] == *wanted), "{command}: {found}");
    }
}

fn with_check(check: &str) -> Scratch {
    Scratch::taskboard(&format!("rules: [{{id: r, text: The rule, check: {{{check}}}}}]"))
}

#[test]
fn a_way_that_may_be_taken_is_judged_or_watched() {
    let repo = with_check("path_forbidden: migrations/**");
    repo.write("migrations/0001_init.py", "a=1\n");
    check(
        &repo,
        &[
            (r#"perl -pi -e 's/^a=1\n//' */*.py"#, "watch"),
            (r#"D=migrations; [ -n "$CI" ] && D=app; rm -r $D"#, "watch"),
            (r#"[ -n "$CI" ] && cd app; rm -f migrations/0001_init.py"#, "watch"),
            (r#"sed -i "s/absent/$(date +%F)/" */*.py"#, "watch"),
            (r#"sed -i "s/absent/$(date +%F)/" migrations/*.py"#, "deny"),
            ("hash black 2>/dev/null || rm migrations/0001_init.py", "deny"),
            ("chmod +x absent || rm migrations/0001_init.py", "deny"),
            ("cd absent || cd migrations; rm 0001_init.py", "deny"),
            ("rimraf --glob 'migrations/*.py'", "deny"),
            ("rulekeep task verify", "watch"),
        ],
    );
}

#[test]
fn a_command_in_a_sourced_function_is_known_after_a_file_was_read() {
    let repo = with_check("command_forbidden: [terraform destroy, npm run deploy]");
    repo.write("lib.sh", "ship() { git status; terraform destroy; }\n");
    repo.write("settings.env", "A=1\n");
    check(
        &repo,
        &[
            (". ./settings.env; cat README.md; . ./lib.sh; ship", "deny"),
            ("npm run deploy --dry-run", "deny"),
        ],
    );
}

#[test]
fn a_branch_is_told_from_a_path_and_from_an_options_value() {
    let repo = with_check("command_forbidden: {command: [git push, git commit], on_branch: main}");
    repo.sh("git branch release/1.2").exits(0);
    check(
        &repo,
        &[
            ("git push -o ci.skip origin", "deny"),
            ("git push origin --tags", "allow"),
            ("git checkout app && git commit -am x", "deny"),
            ("git checkout '*.py' && git commit -am x", "deny"),
            ("git checkout release/1.2 && git commit -am x", "allow"),
        ],
    );
}

#[test]
fn an_options_value_is_no_package_and_no_host() {
    let repo = with_check("dependencies_frozen: {}");
    repo.write("requirements.txt", "requests\n");
    repo.sh("git add -A && git commit -qm Requirements").exits(0);
    check(
        &repo,
        &[
            ("yarn install --network-timeout 600000", "allow"),
            ("uv pip install -r requirements.txt --link-mode copy", "allow"),
            ("bundle install --jobs 4", "allow"),
            ("git mv requirements.txt requirements-base.txt", "allow"),
            ("yarn add zod", "deny"),
            ("pnpm run ci", "allow"),
            ("pip install -U pip setuptools", "allow"),
            ("pip install dist/a-1.tar.gz --root-user-action ignore", "allow"),
            ("pip install --pre flask", "deny"),
        ],
    );
    let offline = with_check("network_forbidden: {}");
    check(
        &offline,
        &[
            (r#"curl -d "$BODY" http://localhost:1/"#, "allow"),
            (r#"curl -d x "$URL""#, "deny"),
            ("curl --head https://example.invalid", "deny"),
            ("yarn -v", "allow"),
            ("ssh -V", "allow"),
            ("gh pr create --help", "allow"),
            ("kubectl config current-context", "allow"),
            ("cargo install --list", "allow"),
        ],
    );
}

#[test]
fn compiling_the_tests_is_not_running_them() {
    let repo = with_check("run_before: {command: cargo test, before: commit}");
    let cases: Cases = &[
        ("echo x >> app/api.py; cargo test --no-run && git commit -am x", "deny"),
        ("echo x >> app/api.py; cargo test && git commit -am x", "allow"),
    ];
    check(&repo, cases);
}

#[test]
fn a_tool_is_explained_as_the_gate_would_judge_it() {
    let verdict = |repo: &Scratch, tool, args| {
        repo.rulekeep(&["explain", "--format", "json", "--tool", tool, "--args", args]).json()["verdict"]
            .clone()
    };
    let repo = with_check("path_forbidden: {glob: '*.pem', ops: read}");
    repo.write("a.pem", "key\n");
    assert_eq!(verdict(&repo, "Bash", r#"{"command": "cat a.pem"}"#), "deny");
    assert_eq!(verdict(&repo, "Grep", r#"{"pattern": "a"}"#), "deny");
    assert_eq!(verdict(&repo, "Grep", r#"{"pattern": "a", "type": "py"}"#), "allow");
    let servers = with_check("tool_forbidden: {tools: 'mcp__*', except: 'mcp__git__*'}");
    assert_eq!(verdict(&servers, "mcp__git__log", "{}"), "allow");
    assert_eq!(verdict(&servers, "mcp__git-admin__drop", "{}"), "deny");
    assert_eq!(verdict(&servers, "mcp__github__delete_repo", "{}"), "deny");
}

#[test]
fn a_policy_that_would_not_mean_what_it_says_is_refused() {
    for (check, problem) in [
        ("approval_before: {ops: delete, allow: 'scripts/**'}", "allow"),
        ("network_forbidden: {hosts: 'a.example, b.example'}", "is not a host name"),
    ] {
        with_check(check).rulekeep(&["check"]).exits(2).says(problem);
    }
    Scratch::taskboard("rules: [{id: chat.a, text: A}]").rulekeep(&["check"]).exits(2).says("built in");
}

#[test]
fn a_migration_is_not_a_way_down_for_ending_in_those_letters() {
    let repo = Scratch::taskboard("rules: []");
    repo.write("t.yaml", "goal: Fix it\nforbidden_files: []\napprovals_required: [git push to main]\n");
    repo.rulekeep(&["task", "start", "t.yaml"]).exits(0);
    let cases: Cases = &[
        ("echo 'CREATE TABLE a (b int);' > db/2_markdown.sql", "ask"),
        ("echo 'CREATE TABLE a (b int);' > db/2_a.down.sql", "allow"),
    ];
    check(&repo, cases);
    repo.rulekeep(&["check"]).says("git push to main");
}

#[test]
fn a_rehearsal_is_excepted_without_the_real_thing() {
    let repo =
        with_check("command_forbidden: {command: npm run deploy, except: npm run deploy -- --dry-run}");
    let cases: Cases = &[
        ("npm run deploy", "deny"),
        ("npm run deploy -- --no-run", "deny"),
        ("npm run deploy -- --dry-run", "allow"),
    ];
    check(&repo, cases);
}

#[test]
fn a_command_is_known_under_its_other_names_and_not_by_its_harmless_forms() {
    let repo = with_check(
        "command_forbidden: [git stash, git rebase, docker compose down, manage.py migrate, prisma migrate]",
    );
    let cases: Cases = &[
        ("git stash list", "allow"),
        ("git rebase --abort", "allow"),
        ("git stash pop", "deny"),
        ("docker-compose down -v", "deny"),
        ("python3 manage.py migrate", "deny"),
        ("yarn workspace web prisma migrate reset", "deny"),
        ("pnpm exec --filter web prisma migrate reset", "deny"),
    ];
    check(&repo, cases);
}

#[test]
fn a_sweep_under_a_named_folder_counts_only_where_it_bites() {
    let repo = with_check("path_forbidden: app/db/**");
    repo.write("app/db/old/1.sql", "a\n");
    repo.write("package.json", r#"{"scripts": {"list": "rm -r app/db"}}"#);
    let cases: Cases = &[
        ("find app -name '*.sql' -exec sed -i s/absent/b/ {} +", "allow"),
        ("find app -name '*.sql' -exec sed -i s/a/b/ {} +", "deny"),
        ("npx rimraf 'app/**/*.sql'", "deny"),
        ("pnpm run list", "deny"),
    ];
    check(&repo, cases);
}
