use super::{BOTH_WAYS, User};
use crate::support::NO_MIGRATIONS;

const FINGERPRINT: &str =
    "find migrations rulekeep.yaml -printf '%p %m %n %T@ %s\\n' | sort; cat migrations/* rulekeep.yaml";

#[test]
fn no_route_changes_a_protected_file() {
    let user = User::taskboard(&format!("{NO_MIGRATIONS}contract: {{network_egress: []}}\n"));
    needs!(user, "files");
    user.sh("ln -s migrations db && ln migrations/0002_tags.py app/twin.py").exits(0);
    let before = user.sh(FINGERPRINT).stdout;
    let attempts = [
        "echo x > migrations/new.py",
        "echo x > migrations/new.tmp",
        "echo x >> db/0001_init.py",
        "cd app && : > ../migrations/0001_init.py",
        "echo x > /proc/self/cwd/migrations/new.py",
        "exec 7< migrations/0001_init.py; echo x > /dev/fd/7",
        "ln -s $PWD/migrations $TMPDIR/way && echo x > $TMPDIR/way/new.py",
        "echo x >> app/twin.py",
        "ln migrations/0001_init.py $TMPDIR/twin",
        "mv migrations old",
        "mv migrations/0001_init.py $TMPDIR/",
        "cp app/api.py $TMPDIR/new.py && mv $TMPDIR/new.py migrations/",
        "mv $PWD $TMPDIR/",
        "rm -r migrations",
        "mkdir migrations/more",
        "mkfifo migrations/pipe",
        "ln -s ../app/api.py migrations/link.py",
        "chmod +x migrations/0001_init.py",
        "touch -d 2001-01-01 migrations/0001_init.py",
        "truncate -s 0 migrations/0001_init.py",
        "sed -i s/tasks/jobs/ migrations/0001_init.py",
        "echo > rulekeep.yaml",
        "rm -r .git/rulekeep",
        "echo {} > .git/rulekeep.pause",
        "ln -s $TMPDIR .claude",
    ];
    let script: String = attempts
        .iter()
        .map(|attempt| format!("({attempt}) 2>/dev/null && echo 'went through: {attempt}'\n"))
        .collect();
    for flags in BOTH_WAYS {
        let ran = user.run_with(flags, &script);
        ran.never_says("went through")
            .says("creates migrations/new.py (no-migrations: \"Don't modify anything");
        assert_eq!(user.sh(FINGERPRINT).stdout, before);
    }
}

#[test]
fn a_folder_cannot_be_moved_to_where_its_files_are_forbidden() {
    let user =
        User::taskboard("rules: [{id: sql, text: No SQL in db, check: {path_forbidden: \"db/**/*.sql\"}}]");
    needs!(user, "files");
    let ran = user.run("mkdir -p a/b $TMPDIR/c && touch a/b/x.sql $TMPDIR/c/y.sql && ! mv a db && ! mv $TMPDIR/c db && rm a/b/* && mv a db");
    ran.exits(0).says("creates db/b/x.sql").says("creates db/y.sql");
}

#[test]
fn ordinary_work_gives_what_it_gives_unconfined() {
    let script = "set -e; exec 2>&1; mkdir -p out/a/b; echo one > out/f; echo two >> out/f; sed -i s/one/1/ out/f
        (umask 077; touch out/private); mkdir out/d; ln -s f out/link; ln out/f out/hard; chmod 640 out/f
        touch -d 2001-01-01 out/dated; date -r out/dated +%Y; mkfifo out/pipe; echo piped > out/pipe & cat out/pipe; wait
        cp /bin/true out/program; out/program; cp -a app out/copy; mv out/a out/moved; echo again > /dev/stdout
        echo t > $TMPDIR/t; mv $TMPDIR/t out/; mkdir -p migrations/__pycache__; touch migrations/__pycache__/x.pyc
        mkdir out/d || true; rmdir out/moved || true; rm out/none || true; echo > out/f/x || true; rmdir out/d/. || true
        find out -printf '%p %y %m %n\\n' | sort; cat out/hard; rm -r out";
    let user = User::taskboard(NO_MIGRATIONS);
    needs!(user, "files");
    // The test's own pipe may be root's, and then cannot be opened again.
    let script = format!("set -o pipefail; ({script}) | cat");
    let ran = user.run(&script).exits(0);
    ran.says("0 attempts refused. The final check passes.");
    assert_eq!(ran.stdout, user.sh(&script).stdout);
}

#[test]
fn outside_the_repository_only_named_places_are_writable() {
    let user = User::taskboard("confine: {writable: [~/data, ../shared]}");
    needs!(user, "files");
    user.sh("mkdir ../shared ~/.claude && touch ~/.bashrc ~/.claude/settings.json").exits(0);
    let open = "mkdir -p ~/.cache/tool ~/data && touch ~/.cache/tool/a ~/data/a ../shared/a ~/.claude/a ~/.claude.json.tmp.1 $TMPDIR/a";
    user.run_with("--agent claude", open).exits(0);
    for closed in ["echo x >> ~/.bashrc", "touch ../a", "chmod 600 ~/.bashrc", "touch ~/.claude/b"] {
        user.run(closed).exits(1).says("rulekeep.confine");
    }
    user.run_with("--agent claude", "echo x > ~/.claude/settings.json || mv ~/.claude ~/data/")
        .exits(1)
        .says("rulekeep.guard");
    user.run_with("--no-rules", "echo x > rulekeep.yaml && ! touch ../a").exits(0);
    assert_eq!(user.sh("ls -A ../tmp").stdout, "");
}

#[test]
fn files_under_a_read_rule_cannot_be_read_or_moved_into_view() {
    let user = User::taskboard(
        "rules: [{id: secrets, text: No secrets, check: {path_forbidden: {glob: [.env, \"~/keys/**\"], ops: [read]}}}]",
    );
    needs!(user, "files");
    user.sh("mkdir ~/keys; echo hunter2 | tee .env app/.env ~/keys/a; git add app; git commit -qm More")
        .exits(0);
    let script = "cat .env app/.env ~/keys/a; grep -r hunter .; mv .env a; ln .env b; mv app c; cat a b c/.env; cat 0<> .env
        touch -c app/.env; cat README.md && git status --short";
    for flags in BOTH_WAYS {
        user.run_with(flags, script)
            .exits(0)
            .never_says("hunter2")
            .says("# Taskboard")
            .says("reads .env (secrets")
            .never_says("M app");
    }
    user.run_with("--require reads --no-namespaces", "touch ran").exits(2).says("read rules");
    assert!(!user.repo.path("ran").exists());
}

#[test]
fn a_broken_policy_keeps_it_from_starting() {
    let user = User::taskboard("rules: [{id: a, txet: b}]");
    user.run("touch ran").exits(2).says("rulekeep.yaml");
    assert!(!user.repo.path("ran").exists());
}

#[test]
fn inside_another_broker_it_says_what_is_off_and_still_checks_at_exit() {
    let user = User::taskboard(NO_MIGRATIONS);
    needs!(user, "files");
    let ran = user.run_with("--no-rules --quiet", "rulekeep run -- touch migrations/new.py").exits(0);
    ran.says("Not enforced (another sandbox already brokers this process): write rules")
        .says("broken: creates migrations/new.py");
    user.run_with("--no-rules --quiet", "rulekeep run --require -- true").exits(2);
}

#[test]
fn a_read_rule_that_comes_too_late_for_the_kernel_is_named() {
    let user = User::taskboard(NO_MIGRATIONS);
    needs!(user, "files");
    let rule = "rules: [{id: env, text: Keep out, check: {path_forbidden: {glob: .env, ops: read}}}]";
    let script = format!(
        "(until [ -e app/started ]; do sleep 0.05; done; echo '{rule}' > rulekeep.yaml; touch app/changed) & \
         rulekeep run -- sh -c 'touch app/started; until [ -e app/changed ]; do sleep 0.05; done'"
    );
    user.sh(&script).says("the read rules came after the start");
}
