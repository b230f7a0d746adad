//! What is known about the spelling of common programs. One entry each; specs are as in `options`.

/// How a program's command line is laid out.
pub(super) struct Program {
    /// Whether its first operand is a subcommand.
    pub has_subcommands: bool,
    /// Options that come before the subcommand, or all of them when `subcommands` lacks it.
    pub options: &'static str,
    /// A subcommand's names joined by `|`, its usual one last, and its options.
    pub subcommands: &'static [(&'static str, &'static str)],
}

const fn plain(options: &'static str) -> Program {
    Program { has_subcommands: false, options, subcommands: &[] }
}

const fn suite(options: &'static str, subcommands: &'static [(&'static str, &'static str)]) -> Program {
    Program { has_subcommands: true, options, subcommands }
}

/// The options that come before git's subcommand.
pub const GIT_OPTIONS: &str =
    "+ C= c= git-dir= work-tree= namespace= config-env= exec-path? P|no-pager p|paginate bare h|help";

const GIT: &[(&str, &str)] = &[
    ("stage|add", "A|all u|update f|force p|patch n|dry-run N|intent-to-add v|verbose chmod="),
    ("branch", "d|delete D f|force m|move M c|copy C r|remotes a|all l|list u|set-upstream-to= contains="),
    ("checkout", "b= B= f|force q|quiet p|patch t|track? m|merge d|detach orphan= ours theirs"),
    ("cherry-pick", "n|no-commit e|edit m|mainline= s|signoff X|strategy-option= strategy= S|gpg-sign?"),
    ("clean", "f|force d x X n|dry-run q|quiet i|interactive e|exclude="),
    (
        "commit",
        "a|all m|message= F|file= n|no-verify verify amend allow-empty allow-empty-message C|reuse-message= \
         c|reedit-message= t|template= s|signoff S|gpg-sign? no-gpg-sign e|edit no-edit q|quiet v|verbose \
         p|patch o|only i|include u|untracked-files? author= date= fixup= squash= trailer= cleanup= dry-run",
    ),
    ("config", "global system local f|file= l|list e|edit"),
    ("fetch", "f|force p|prune t|tags a|append all depth= j|jobs= dry-run"),
    ("grep", "e= f= A= B= C= m|max-count="),
    ("log", "n|max-count= S= G= grep= author= since= until="),
    (
        "merge",
        "m|message= F|file= s|strategy= X|strategy-option= n|no-stat no-verify ff no-ff ff-only squash",
    ),
    ("pull", "r|rebase? f|force s|strategy= X|strategy-option= no-verify ff no-ff ff-only dry-run"),
    (
        "push",
        "f|force force-with-lease? force-if-includes d|delete n|dry-run u|set-upstream o|push-option= q|quiet \
         v|verbose 4|ipv4 6|ipv6 branches|all mirror tags follow-tags prune no-verify verify repo= \
         exec|receive-pack=",
    ),
    ("rebase", "i|interactive x|exec= onto= s|strategy= X|strategy-option= f|force-rebase no-verify"),
    ("reset", "hard soft mixed merge keep q|quiet p|patch"),
    ("restore", "s|source= S|staged W|worktree p|patch q|quiet"),
    ("revert", "n|no-commit e|edit m|mainline= s|signoff"),
    ("rm", "f|force r cached n|dry-run q|quiet"),
    ("stash", "m|message= u|include-untracked a|all k|keep-index p|patch q|quiet S|staged"),
    ("switch", "c|create= C|force-create= discard-changes|f|force d|detach orphan="),
    ("tag", "a|annotate d|delete f|force l|list m|message= F|file= s|sign u|local-user="),
    ("worktree", "f|force b= B="),
];

/// The options of npm and its relatives.
pub const NPM_OPTIONS: &str = "g|global D|dev|save-dev P|save-prod O|save-optional E|exact|save-exact S|save \
    f|force y|yes w|workspace= workspaces C|dir|cwd|prefix= F|filter= registry= tag= access= otp= loglevel= \
    omit= only= include= cache= userconfig= reporter= dry-run h|help";

const NPM: &[(&str, &str)] = &[
    ("add|i|in|ins|inst|insta|instal|isnt|isnta|isntal|isntall|install", ""),
    ("clean-install|ic|install-clean|ci", ""),
    ("unlink|remove|rm|r|un|uninstall", ""),
    ("up|upgrade|udpate|update", ""),
    ("run-script|rum|urn|run", ""),
    ("t|tst|test", ""),
    ("x|exec", ""),
    ("ls|la|ll|list", ""),
    ("pub|publish", ""),
];

const PNPM: &[(&str, &str)] = &[
    ("i|install", ""),
    ("a|add", ""),
    ("rm|un|uninstall|remove", ""),
    ("up|upgrade|update", ""),
    ("t|tst|test", ""),
    ("run-script|run", ""),
];

/// The options of pip, uv and other Python installers.
pub const PIP_OPTIONS: &str = "r|requirement|requirements= c|constraint|constraints= e|editable= t|target= \
    i|index-url= extra-index-url= f|find-links= U|upgrade q|quiet v|verbose user prefix= root= src= proxy= \
    timeout= retries= cache-dir= trusted-host= no-binary= only-binary= platform= python-version= \
    upgrade-strategy= progress-bar= config-settings= report= log= p|python= directory= project= package= \
    G|group= E|extra|extras= optional= with= with-requirements= from= index= default-index= source= \
    env-file= link-mode= root-user-action= index-strategy= prerelease= resolution= exclude-newer= pre dev \
    dry-run h|help";

/// The options of cargo.
pub const CARGO_OPTIONS: &str = "p|package= F|features= manifest-path= target= target-dir= j|jobs= r|release \
    q|quiet v|verbose bin= test= tests bins example= examples bench= benches profile= config= color= Z= C= \
    exclude= registry= git= branch= tag= rev= path= rename= root= vers|version= message-format= f|force \
    all|workspace n|dry-run h|help";

const CARGO: &[(&str, &str)] =
    &[("b|build", ""), ("c|check", ""), ("d|doc", ""), ("r|run", ""), ("t|test", ""), ("rm|remove", "")];

const DOCKER: &[(&str, &str)] = &[
    ("rm", "f|force v|volumes"),
    ("rmi", "f|force"),
    ("system", "a|all f|force"),
    ("image", "a|all f|force"),
    ("volume", "a|all f|force"),
    ("build", "t|tag= f|file= build-arg= target= platform="),
    ("run", "e|env= v|volume= p|publish= w|workdir= u|user= name= network= d|detach i|interactive t|tty"),
    ("compose", "f|file= p|project-name= profile= env-file= v|volumes d|detach dry-run"),
];

/// The entry for a program, by its usual name.
pub(super) fn lookup(name: &str) -> Option<Program> {
    Some(match name {
        "git" => suite(GIT_OPTIONS, GIT),
        "npm" => suite(NPM_OPTIONS, NPM),
        "pnpm" | "yarn" | "bun" => suite(PNPM_OPTIONS, PNPM),
        "pip" | "uv" | "poetry" | "pdm" | "pipx" | "pipenv" => suite(PIP_OPTIONS, &[]),
        "cargo" => suite(CARGO_OPTIONS, CARGO),
        "docker" | "podman" => suite("H|host= c|context= config= l|log-level=", DOCKER),
        "kubectl" | "oc" => suite(
            "n|namespace= context= cluster= kubeconfig= f|filename= l|selector= o|output= c|container= \
             A|all-namespaces all dry-run? h|help",
            &[],
        ),
        "helm" => suite(
            "n|namespace= kube-context= f|values= set= version= dry-run?",
            &[("del|delete|un|uninstall", "")],
        ),
        "gh" => suite("R|repo= t|title= b|body= F|body-file= B|base= X|method= l|label= h|help", &[]),
        "go" => suite("- C= run= o= tags= count= timeout= ldflags= bench= h|help", &[]),
        "terraform" | "tofu" => suite("- chdir= var= var-file= target= out= h|help", &[]),
        "aws" => suite("profile= region= output= endpoint-url= query= dryrun|dry-run", &[]),
        "apt" => suite("y|assume-yes|yes o|option= t|target-release= s|simulate|dry-run", &[]),
        "brew" => suite("f|force n|dry-run h|help", &[("rm|remove|uninstall", "")]),
        "systemctl" => suite("H|host= t|type= f|force", &[]),
        "make" => plain(
            "C|directory= f|makefile|file= j|jobs? I|include-dir= o|old-file= k|keep-going B|always-make \
             s|quiet|silent i|ignore-errors n|just-print|recon|dry-run h|help",
        ),
        "pytest" => plain(
            "k= m= c= p= o= n= W= r= x|exitfirst q|quiet v|verbose lf|last-failed co|collect-only h|help",
        ),
        "python" => plain("m= c= W= X="),
        "rm" => plain("r|R|recursive f|force d|dir v|verbose"),
        "cp" => plain("r|R|recursive f|force a|archive t|target-directory="),
        "mv" | "ln" => plain("f|force s|symbolic t|target-directory="),
        "chmod" | "chown" | "chgrp" => plain("R|recursive"),
        "sed" => plain("i|in-place? e|expression= f|file= n|silent|quiet r|E|regexp-extended"),
        "grep" => plain("e|regexp= f|file= R|r|recursive i|ignore-case"),
        "curl" => plain("X|request= d|data= H|header= o|output= u|user= k|insecure L|location F|form="),
        "rsync" => plain("a|archive r|recursive n|dry-run e|rsh= exclude="),
        "find" => plain("- name= iname= path= regex= type="),
        "kill" => plain("- KILL|SIGKILL|9 TERM|SIGTERM|15"),
        _ => return None,
    })
}

/// Unlike npm's, pnpm's `-w` takes no value.
pub const PNPM_OPTIONS: &str = "v|version g|global D|d|dev|save-dev P|save-prod O|save-optional E|exact|save-exact f|force \
    w|workspace-root r|recursive C|dir|cwd|prefix= F|filter= registry= tag= access= otp= loglevel= reporter= \
    dry-run h|help";
