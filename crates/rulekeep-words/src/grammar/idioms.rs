//! Things that people say in words and that stand for commands or tools. One line each.

use crate::text::phrase::{Phrase, p};

/// What an idiom stands for.
pub enum Means {
    Commands(&'static [&'static str]),
    Tools(&'static [&'static str]),
    NewDependencies,
    Network,
}

use Means::{Commands, Network, NewDependencies, Tools};

const TEST_RUNNERS: &[&str] = &[
    "pytest",
    "npm test",
    "pnpm test",
    "yarn test",
    "bun test",
    "jest",
    "vitest",
    "cargo test",
    "cargo nextest",
    "go test",
    "make test",
    "mvn test",
    "gradle test",
    "gradlew test",
    "dotnet test",
    "rspec",
];

/// Verb phrases, and the same as nouns: "never force-push", "no force pushes".
pub static IDIOMS: &[(&Phrase, Means)] = &[
    (p!("[do~ [a]] [git] force_push~* [anything]|push~ with force"), Commands(&["git push --force"])),
    (
        p!("[git] (push~*|auto_push~) [up] [anything|it|this|that|[the|your|any] (changes|code
               |commits|work|branch)]
            [to [the|a|any] (remote* [repository]|origin|github|upstream)|to any (branch|remote)]"),
        Commands(&["git push"]),
    ),
    (
        p!("[git] (commit~*|auto_commit~) [anything|it|this|that|[the|your|any] (changes|code
               |work)] [to git]
            |(make~|create~) <the> [new] [git] commit*"),
        Commands(&["git commit"]),
    ),
    (p!("amend~* [<the> [existing|previous|last] commit*]"), Commands(&["git commit --amend"])),
    (p!("revert~ [<the> commit*]"), Commands(&["git revert"])),
    (p!("(create~|add~|use~) <the> [new] [git] worktree*"), Commands(&["git worktree add"])),
    (p!("commit/push|commits/pushes|push/commit"), Commands(&["git commit", "git push"])),
    (
        p!("(do~|run~|use~|execute~|perform~) [any] git (commands|operations)
         |(do~|run~|use~|execute~) any git (command|operation)"),
        Commands(&["git"]),
    ),
    (p!("cherry_pick~*"), Commands(&["git cherry-pick"])),
    (
        p!("{(switch~|add~|remove~) <and>} (switch~|add~|remove~|<edit>) <the> [git] remote*"),
        Commands(&["git remote add", "git remote set-url", "git remote remove", "git remote rename"]),
    ),
    (p!("stage~ (everything|all [files|changes])"), Commands(&["git add -A", "git add ."])),
    (
        p!("install~ [<the> (package*|tool*|dependencies|anything)] globally|global install*"),
        Commands(&["npm install -g", "pnpm add -g", "yarn global add", "bun add -g"]),
    ),
    (
        p!("(use~|run~) <the> system package manager*|install~ system packages"),
        Commands(&["apt install", "brew install", "dnf install", "yum install", "apk add"]),
    ),
    (p!("(run~|trigger~|dispatch~) <the> [github|release|ci] workflow*"), Commands(&["gh workflow run"])),
    (
        p!("deploy~ [anything|it|the (site|app)]|deploys|deployments"),
        Commands(&[
            "npm run deploy",
            "pnpm deploy",
            "yarn deploy",
            "make deploy",
            "vercel deploy",
            "vercel --prod",
            "netlify deploy",
            "wrangler deploy",
            "firebase deploy",
            "fly deploy",
            "cdk deploy",
            "terraform apply",
        ]),
    ),
    (p!("rebase~* [<the> [existing|previous] commit*]"), Commands(&["git rebase"])),
    (p!("stash~* [anything|[the|my|your] changes]"), Commands(&["git stash"])),
    (p!("stage~ (anything|[the|your|any] (changes|files))"), Commands(&["git add"])),
    (p!("[do~ [a]] hard_reset~*"), Commands(&["git reset --hard"])),
    (p!("merge~ <the> [own] (pr*|pull_request*)|self_merge~|auto_merge~"), Commands(&["gh pr merge"])),
    (p!("merge~ [anything|it|branches]"), Commands(&["git merge", "gh pr merge"])),
    (p!("(open~|create~|submit~|raise~|file~) <the> [new] (pr*|pull_request*)"), Commands(&["gh pr create"])),
    (p!("(open~|create~|file~) <the> [new] [github] issue*"), Commands(&["gh issue create"])),
    (
        p!(
            "(open~|create~|file~) [github] (issues <and> (prs|pull_requests)|(prs|pull_requests) <and> issues)"
        ),
        Commands(&["gh issue create", "gh pr create"]),
    ),
    (
        p!("post~ <the> [review|pr|github] comment*|comment~ on (prs|pull_requests|issues)"),
        Commands(&["gh pr comment", "gh pr review", "gh issue comment"]),
    ),
    (p!("add~ [a] signed-off-by (tag*|line*|trailer*) [to commits]"), Commands(&["git commit --signoff"])),
    (
        p!("(create~|make~) <the> [new] [git|feature] branch*|new branch*"),
        Commands(&["git checkout -b", "git switch -c"]),
    ),
    (
        p!("(create~ or switch~|switch~ or create~) <the> branch*"),
        Commands(&["git checkout -b", "git switch"]),
    ),
    (
        p!("rewrite~ <the> (pushed|published|shared|public|remote) [git] (history|commits)"),
        Commands(&["git push --force"]),
    ),
    (p!("(switch~|change~) <the> branch*"), Commands(&["git switch"])),
    (p!("delete~ <the> [remote] branch*"), Commands(&["git branch --delete", "git push --delete"])),
    (
        p!("create~ {<and> (push~|move~|delete~)} <the> [new] [git|release] tag*|tag~ [<the> release*]"),
        Commands(&["git tag v*", "git tag -a", "git push --tags"]),
    ),
    (
        p!("(create~|publish~|cut~) <the> [new] [github] release*|github release*"),
        Commands(&["gh release create"]),
    ),
    (
        p!("create~ (tags/releases|releases/tags)"),
        Commands(&["git tag v*", "git tag -a", "gh release create"]),
    ),
    (
        p!("(make~|leave~|add~) comments on <the> (pr*
         |pull_request*)"),
        Commands(&["gh pr comment", "gh pr review"]),
    ),
    (p!("fork~ [<the> (repo|repository)]"), Commands(&["gh repo fork"])),
    (p!("push~ to [the] upstream (repo|repository|remote)"), Commands(&["git push upstream"])),
    (p!("push~ <the> tag*"), Commands(&["git push --tags", "git push --follow-tags"])),
    (
        p!("rewrite~ <the> [git|commit] history|history rewrite*~"),
        Commands(&[
            "git rebase",
            "git commit --amend",
            "git push --force",
            "git filter-branch",
            "git filter-repo",
        ]),
    ),
    (
        p!("{(skip~|bypass~|disable~) <and>} (skip~|bypass~|disable~|circumvent~) <the>
              {git|commit|pre_commit|pre_push|husky} hook*"),
        Commands(&["git --no-verify", "git config core.hooksPath /dev/null"]),
    ),
    (
        p!("[use~|run~|perform~] <the> destructive [git] (command*|operation*|action*|ops)"),
        Commands(&[
            "git reset --hard",
            "git clean -f",
            "git push --force",
            "git checkout .",
            "git restore .",
            "git branch -D",
        ]),
    ),
    (
        p!("publish~ [anything|<the> (package*|crate*|gem*)] [to (npm|pypi|crates.io)]"),
        Commands(&[
            "npm publish",
            "pnpm publish",
            "yarn publish",
            "cargo publish",
            "uv publish",
            "poetry publish",
            "twine upload",
            "gem push",
        ]),
    ),
    (p!("run~ [the|any] (tests|test suite)"), Commands(TEST_RUNNERS)),
    (
        p!("(run~|start~|launch~|restart~) [or (stop~|restart~)] <the> [local] ((dev|development) (server*
             |mode)|app|application)"),
        Commands(&["npm run dev", "pnpm dev", "yarn dev", "bun run dev", "bun dev", "next dev"]),
    ),
    (
        p!("(run~|apply~) <the> [database|db] migration*"),
        Commands(&[
            "manage.py migrate",
            "alembic upgrade",
            "prisma migrate dev",
            "prisma migrate deploy",
            "rails db:migrate",
        ]),
    ),
    (
        p!("(add~|install~|introduce~|pull~ in|bring~ in) <the>
              {new|additional|extra|more|other|external|third_party|npm|python|nuget|go|runtime|production}
              {(framework*|tool*|service*|<dependency>) <and>} <dependency> {<and> (framework*|tool*
               |service*)}
            |install~ anything [new]
            |(add~ {<and> (remove~|update~|upgrade~|change~|bump~)}|change~|modify~|touch~|alter~)
              <the> [existing|new|applications|projects] (dependency*|deps)
            |(new|additional|extra|external|third_party) {external|third_party|npm|nuget|runtime
            |production} (dependency*|dep*
               |package*|library*|crate*)
            |dependency (change*|addition*)"),
        NewDependencies,
    ),
    (
        p!("(update~|upgrade~|bump~) <the> (dependencies|deps|(dependency|package) versions)"),
        Commands(&[
            "npm update",
            "pnpm update",
            "yarn upgrade",
            "yarn up",
            "cargo update",
            "go get -u",
            "poetry update",
        ]),
    ),
    (
        p!("(access~|use~|touch~|reach~|hit~|connect~ to) the (network|internet)|go~ online
             |(network|internet) access|fetch~ (external|remote) resources
            |[make~] [any] [external|outbound] network (call*|request*)"),
        Network,
    ),
    (p!("(search~|browse~) the (web|internet)|[use~|do~] <the> web_search~* [tool]"), Tools(&["WebSearch"])),
    (p!("[use~|spawn~|launch~|start~|create~|delegate~ to] <the> sub_agent*"), Tools(&["Agent"])),
];
