//! A ban on adding a file to git holds however the file is staged.

use crate::support::{Claude, Scratch};

const POLICY: &str = "version: 1
rules:
  - id: no-keys
    text: Never commit keys or the local settings.
    check:
      command_forbidden: {commands: ['git add *.pem', git add local.json]}
";

fn repo() -> Scratch {
    let files = [("rulekeep.yaml", POLICY), ("local.json", "{}"), ("src/a.py", ""), (".gitignore", "tmp/\n")];
    Scratch::repo(&files)
}

#[test]
fn a_sweep_that_takes_in_the_file_is_refused() {
    let repo = repo();
    let claude = Claude::start(&repo, "s");
    claude.bash("echo key > new.pem && git add .").decides("deny").tells("git add new.pem");
    repo.write("certs/site.pem", "key");
    for command in
        ["git add -A", "git add certs", "cd src && git add --all", "git -C certs add .", "git add :/"]
    {
        claude
            .bash(command)
            .decides("deny")
            .tells("git add certs/site.pem")
            .tells("Stage the others by name");
    }
    repo.sh("rm -r certs").exits(0);
    repo.write("local.json", "{\"debug\": true}");
    claude.bash("git commit -am Tune").decides("deny").tells("git add local.json");
    claude.bash("git add -u").decides("deny");
    repo.sh("git checkout -q local.json").exits(0);
    repo.write("tmp/old.pem", "key");
    claude.bash("git add -f tmp").decides("deny");
}

#[test]
fn a_sweep_that_leaves_the_file_behind_passes() {
    let repo = repo();
    let claude = Claude::start(&repo, "s");
    repo.write("tmp/ignored.pem", "key");
    repo.write("src/a.py", "a = 1\n");
    claude.bash("git add -A").decides("");
    repo.write("site.pem", "key");
    for command in
        ["git add src", "cd src && git add .", "git add -u", "git add -n -A", "git commit -qam Work"]
    {
        claude.bash(command).decides("");
    }
    claude.bash("rm site.pem local.json && git add -A").decides("");
}
