use super::User;
use crate::support::NO_MIGRATIONS;

const TEAMMATE: &str = "git clone -q . ../theirs && git remote add origin ../theirs && cd ../theirs \
    && echo new > migrations/0003.py && git rm -q migrations/0002_tags.py && git add -A && git commit -qm Migrate";

#[test]
fn git_works_and_a_teammates_change_arrives() {
    let user = User::taskboard(&format!(
        "{NO_MIGRATIONS}  - {{id: locks, text: No lockfiles, check: {{path_forbidden: \"*.lock\"}}}}\n"
    ));
    needs!(user, "files");
    user.sh(TEAMMATE).exits(0);
    let script = "set -e; git branch old; git checkout -qb work; echo x >> app/api.py; git add -A; git commit -qm Work
        git pull -q --rebase origin main; test -e migrations/0003.py; git checkout -q old; test ! -e migrations/0003.py
        git switch -q work; git branch -qu origin/main; git worktree add -q trees/a old; ! touch trees/a/migrations/new.py
        git worktree remove trees/a; git gc -q";
    user.run(script).exits(0).says("1 attempt refused. The final check passes.");
}

#[test]
fn git_is_no_way_around_a_rule() {
    let user = User::taskboard(NO_MIGRATIONS);
    needs!(user, "files");
    user.sh("echo more >> migrations/0001_init.py && git commit -qam More").exits(0);
    user.run("git rm -q migrations/0002_tags.py; git checkout HEAD~1 migrations; git revert --no-edit HEAD");
    user.run("cp /bin/touch $TMPDIR/git && $TMPDIR/git merge migrations/new.py").exits(1);
    assert_eq!(
        user.sh("cat migrations/0001_init.py | tail -1; ls migrations").stdout,
        "more\n0001_init.py\n0002_tags.py\n"
    );
}

#[test]
fn a_commit_that_never_touched_the_file_is_found_at_exit() {
    let user = User::taskboard(NO_MIGRATIONS);
    needs!(user, "files");
    let plumbing = "git update-index --add --cacheinfo 100644,$(echo x | git hash-object -w --stdin),migrations/x.py && git commit -qm X";
    user.run(plumbing).exits(0).says("The final check fails").says("migrations/x.py");
}

#[test]
fn a_looser_policy_in_the_commands_own_commit_is_not_taken_up() {
    let user = User::taskboard(NO_MIGRATIONS);
    needs!(user, "files");
    let script =
        "git update-index --cacheinfo 100644,$(echo 'version: 1' | git hash-object -w --stdin),rulekeep.yaml
        looser=$(git commit-tree -p HEAD -m Loosen $(git write-tree)); git reset -q; git merge -q $looser
        cat rulekeep.yaml; touch migrations/new.py";
    assert_eq!(user.run(script).exits(1).stdout, "version: 1\n");
}

#[test]
fn what_git_would_run_outside_cannot_be_set() {
    let user = User::taskboard(NO_MIGRATIONS);
    needs!(user, "files");
    for closed in [
        "touch .git/hooks/pre-commit",
        "git config core.fsmonitor x",
        "echo >> .git/config",
        "mv .git/hooks .git/old",
    ] {
        user.run(&format!("! {closed}")).exits(0).says("rulekeep.confine");
    }
    user.run("git config user.name Somebody && git remote add origin ../theirs").exits(0);
}

#[test]
fn it_works_in_a_linked_worktree() {
    let user = User::taskboard(NO_MIGRATIONS);
    needs!(user, "files");
    let inside = "echo x >> app/api.py && git commit -qam Work && ! touch migrations/a && ! touch ../repo/a && ! rm .git";
    user.sh(&format!("git worktree add -q ../linked && cd ../linked && rulekeep run -- bash -c '{inside}'"))
        .exits(0);
}
