//! Patches from tools other than `git diff`.

use crate::support::{NO_MIGRATIONS, Scratch};

#[test]
fn a_deletion_is_seen_in_a_comparison_of_two_folders() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let copies = "mkdir -p ../pair && cd ../pair && cp -r \"$OLDPWD\" orig && rm -rf orig/.git && cp -r orig work \
        && rm work/migrations/0001_init.py && echo x >> work/app/api.py";
    repo.sh(copies).exits(0);
    let check =
        |differ: &str| repo.sh(&format!("(cd ../pair; {differ} orig work) | rulekeep check --diff -"));
    for differ in ["diff -ruN", "git diff --no-index"] {
        check(differ).exits(1).says("deletes migrations/0001_init.py");
    }
    check("diff -ru").exits(2).says("-ruN");
}

#[test]
fn a_move_is_no_pair_of_prefixes() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.sh("seq 50 > migrations/a.py && git add -A && git commit -qm A").exits(0);
    let script = "git mv migrations/a.py app/ && echo x >> app/a.py && git diff --no-prefix HEAD | rulekeep check --diff -";
    repo.sh(script).exits(1).says("migrations/a.py");
}
