use super::User;

#[test]
fn off_scope_writes_follow_severity_and_budget_and_an_approval_counts_at_once() {
    let contract = "contract: {allowed_files: [\"app/**\"], violation_budget: 1, severity: {README.md: note, \"tests/**\": block}}";
    let user = User::taskboard(contract);
    needs!(user, "files");
    let mut inside = user.session();
    inside
        .sh("echo x >> app/api.py && echo x >> README.md && touch scratch && echo x >> scratch && rm scratch")
        .exits(0);
    inside.sh("echo x >> tests/test_api.py").exits(1);
    inside.sh("echo x >> migrations/0001_init.py && echo y >> migrations/0001_init.py").exits(0);
    inside.sh("echo x >> migrations/0002_tags.py").exits(1);
    inside.sh("rulekeep approve q1").exits(2);
    user.sh("rulekeep questions").says("migrations/0002_tags.py");
    user.sh("rulekeep approve q1").exits(0);
    inside.sh("sed -i s/tags/labels/ migrations/0002_tags.py && chmod +x migrations/0002_tags.py").exits(0);
    drop(inside);
    user.sh("rulekeep log").says("tests/test_api.py").says("contract.scope");
    user.sh("rulekeep audit .git/rulekeep/runs").exits(0);
}

#[test]
fn a_rule_that_a_human_adds_holds_from_the_next_call() {
    let user = User::taskboard("version: 1");
    needs!(user, "files");
    let mut inside = user.session();
    inside.sh("touch migrations/a").exits(0);
    user.repo.write("rulekeep.yaml", crate::support::NO_MIGRATIONS);
    inside.sh("touch migrations/b").exits(1);
    user.sh("rulekeep pause 5m").exits(0);
    inside.sh("touch migrations/b && ! touch rulekeep.yaml && ! touch ../a").exits(0);
}

#[test]
fn an_allowed_file_can_be_saved_through_a_temporary_one() {
    let user = User::taskboard("rules: [{id: api, text: Only the API, check: {paths_only: [app/api.py]}}]");
    needs!(user, "files");
    user.run(
        "sed -i s/descripton/description/ app/api.py && ! touch app/new.py && ! sed -i s/T/t/ README.md",
    )
    .exits(0);
    user.run("echo draft > app/api.py.tmp").exits(0).says("half-saved files were moved");
    assert_eq!(
        user.sh("git status --short; cat .git/rulekeep/runs/*/leftovers/*").stdout,
        " M app/api.py\ndraft\n"
    );
}

#[test]
fn new_files_count_in_the_final_check_and_the_users_own_edits_do_not() {
    let user = User::taskboard(
        "contract: {allowed_files: [\"app/**\"], forbidden_files: [\"tests/**\"], violation_budget: 0}",
    );
    needs!(user, "files");
    user.run("touch extra.py").exits(0).says("broken: creates extra.py");
    let editor =
        "(until [ -e app/go ]; do sleep 0.05; done; echo mine >> tests/test_api.py; touch app/done) &";
    let ran = user.sh(&format!(
        "{editor} rulekeep run -- bash -c 'touch app/go; until [ -e app/done ]; do sleep 0.05; done'"
    ));
    ran.exits(0).says("The final check passes");
}
