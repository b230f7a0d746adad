//! Paths that are spelled out: telling them from identifiers, and finding what they name.

use rulekeep_core::glob::Glob;

use crate::Context;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// More folders of one name than this are written as one floating glob.
const MOST_LISTED: usize = 4;

/// The globs for a token, if it is a path and not an identifier, a branch, a package or a URL.
pub fn literal(token: &Token, context: &Context) -> Option<Vec<String>> {
    let quoted = matches!(token.kind, Kind::Code | Kind::Quote);
    let text = token.text;
    if token.kind == Kind::Mark || !(quoted || text.contains(['/', '.', '\\']) || is_famous_name(text)) {
        return None;
    }
    let text = text.replace('\\', "/");
    let text = placeholders_as_wildcards(&text);
    let text = context.tree.relative(&text).unwrap_or(&text);
    let path = text.trim_start_matches('@').trim_start_matches("./");
    if path.is_empty()
        || path.contains(|c| ":=\"'|;$!#".contains(c))
        || path.starts_with('-')
        || path.contains("..")
    {
        return None;
    }
    let found = existing(path.trim_start_matches('/'), context);
    let globs = match () {
        () if !found.is_empty() => found,
        () if text.starts_with('@')
            || path.contains([' ', '('])
            || !looks_like_path(path, quoted, context) =>
        {
            return None;
        }
        () => vec![unseen(path, context)],
    };
    globs.iter().all(|glob| Glob::new(glob).is_ok()).then_some(globs)
}

/// The globs for real folders (ending in `/`) and files that all go by one name.
pub fn globs_of(paths: &[&str], context: &Context) -> Vec<String> {
    match paths {
        [first, ..] if paths.len() > MOST_LISTED => {
            let name = first.trim_end_matches('/').rsplit('/').next().unwrap_or(first);
            let rest = if first.ends_with('/') { "/**" } else { "" };
            vec![format!("{}**/{}{rest}", escape(context.folder), escape(name))]
        }
        _ => paths.iter().map(|path| glob_of(path)).collect(),
    }
}

/// A glob for this name anywhere in the folder that the text speaks for.
pub fn floating(name: &str, context: &Context) -> String {
    match context.folder {
        "" if !name.trim_end_matches('/').contains('/') => name.to_owned(),
        folder => format!("{}**/{name}", escape(folder)),
    }
}

/// A glob for this path, taken from the folder that the text speaks for.
pub fn anchored(path: &str, context: &Context) -> String {
    let folder = if path.starts_with(context.folder) { "" } else { context.folder };
    let rest = if path.ends_with('/') { "**" } else { "" };
    format!("{}{path}{rest}", escape(folder))
}

/// The glob for files with this extension, written `.pem`, `*.pem` or `pem`.
pub fn extension(token: &Token, context: &Context) -> Option<String> {
    let ending = token.text.trim_start_matches('*');
    let plain = ending.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let dot = if ending.contains('.') { "" } else { "." };
    (plain && token.kind != Kind::Mark && ending.len() > 1)
        .then(|| floating(&format!("*{dot}{ending}"), context))
}

fn existing(path: &str, context: &Context) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path);
    if name == path && (is_lockfile(name) || name.starts_with(".env")) || path.contains(['*', '{']) {
        return Vec::new();
    }
    let mut found = context.tree.ending_in(path);
    found.retain(|real| real.ends_with('/') || !path.ends_with('/'));
    let is_at = |real: &str, folder: &str| {
        real.trim_end_matches('/').len() == folder.len() + path.trim_end_matches('/').len()
    };
    let here = found.iter().find(|real| real.starts_with(context.folder) && is_at(real, context.folder));
    let inside: Vec<_> = found.iter().copied().filter(|real| real.starts_with(context.folder)).collect();
    match (here, found.iter().find(|real| is_at(real, ""))) {
        (Some(real), _) => vec![glob_of(real)],
        (None, Some(real)) if inside.is_empty() && path.trim_end_matches('/').contains('/') => {
            vec![glob_of(real)]
        }
        // `Config` in a code span is a type, even where there is a `config/`.
        _ if !path.contains(['/', '.']) => {
            globs_of(&inside.into_iter().filter(|real| real.contains(path)).collect::<Vec<_>>(), context)
        }
        _ => globs_of(&inside, context),
    }
}

fn unseen(path: &str, context: &Context) -> String {
    let is_system =
        ["/etc/", "/usr/", "/var/", "/opt/", "/home/", "/tmp/", "~/"].iter().any(|top| path.starts_with(top));
    match path {
        _ if is_system => format!("{path}{}", if path.ends_with('/') { "**" } else { "" }),
        // People write `*/mocks/` for any depth.
        _ if path.starts_with("*/") => anchored(&format!("*{path}"), context),
        _ if path.contains('/') => anchored(path.trim_start_matches('/'), context),
        _ if path.strip_prefix('.').and_then(|rest| rest.split('.').next()).is_some_and(is_extension)
            && !path.starts_with(".env") =>
        {
            floating(&format!("*{path}"), context)
        }
        _ => floating(path, context),
    }
}

fn looks_like_path(path: &str, quoted: bool, context: &Context) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let first = path.trim_start_matches('/').split('/').next().unwrap_or(path);
    let has_extension =
        name.rsplit_once('.').is_some_and(|(_, ending)| is_extension(ending) || ending.contains(['*', '{']));
    if path.contains('/') {
        let is_ref_or_host = p!("origin|upstream|refs|feature|feat|fix|release|hotfix").has(first)
            || [".com", ".org", ".io", ".dev", ".net"].iter().any(|domain| first.ends_with(domain));
        let starts_in_tree = || context.tree.ending_in(first).iter().any(|real| real.ends_with('/'));
        let is_route = path.starts_with("/api/");
        return (!is_ref_or_host || (name.is_empty() && !first.contains('.')))
            && !is_route
            && (name.is_empty() || has_extension || path.contains('*') || quoted || starts_in_tree());
    }
    is_file_name(name)
        || (has_extension && name.contains(['*', '{']))
        || (is_dotfile(name) && !is_identifier(name))
}

/// Whether a text with no `/` is the name of a file.
pub fn is_file_name(name: &str) -> bool {
    let has_extension = name.rsplit_once('.').is_some_and(|(_, ending)| is_extension(ending));
    (has_extension || is_famous_name(name)) && !is_identifier(name) && !name.contains(['/', ' ', '('])
}

fn is_identifier(name: &str) -> bool {
    p!("console.log|process.env|import.meta.env|logger.log|math.log|node.js|next.js|vue.js|nuxt.js
         |react.js|three.js
         |res.json|response.json|req.json|os.env|.only|.skip|.net|.then|.unwrap|.expect|.forEach")
    .has(name)
}

fn is_dotfile(name: &str) -> bool {
    name.strip_prefix('.').is_some_and(|rest| rest.len() > 2 && !rest.contains(char::is_uppercase))
}

fn is_extension(ending: &str) -> bool {
    !ending.contains(char::is_uppercase)
        && p!("py|pyi|ipynb|js|jsx|mjs|cjs|ts|tsx|mts|vue|svelte|astro|rs|go|mod|sum|java|kt|kts|gradle
             |scala|rb|php|cs
             |csproj|sln|c|h|cc|cpp|hpp|swift|m|dart|ex|exs|zig|lua|sh|ps1|bat|sql|prisma|proto|graphql
             |json|jsonc|jsonl
             |yaml|yml|toml|ini|cfg|conf|xml|plist|pbxproj|properties|env|lock|lockb|md|mdx|mdc|rst|txt
             |csv|tsv|html|css
             |scss|svg|png|jpg|pdf|pem|key|crt|p12|pfx|jks|tf|tfvars|tfstate|nix|snap|log|db|sqlite|po
             |bazel|mk|cmake|map|work|sol|gd|tscn|godot|unity|prefab|tex|zip|fsproj|xcodeproj")
        .has(ending)
}

fn is_famous_name(name: &str) -> bool {
    let files =
        ["Makefile", "Dockerfile", "Gemfile", "Jenkinsfile", "Justfile", "Procfile", "LICENSE", "CODEOWNERS"];
    files.contains(&name) || ["node_modules", "__pycache__"].contains(&name)
}

/// Whether a glob names prose.
pub fn is_document(glob: &str) -> bool {
    [".md", ".txt", ".rst", ".log"].iter().any(|ending| glob.ends_with(ending))
}

/// Whether a package manager writes this file.
pub fn is_lockfile(name: &str) -> bool {
    [".lock", "-lock.json", "-lock.yaml", ".lockb", "go.sum"].iter().any(|ending| name.ends_with(ending))
}

/// `packages/<name>/dist` stands for every package.
fn placeholders_as_wildcards(text: &str) -> String {
    match text.split_once('<').and_then(|(head, rest)| Some((head, rest.split_once('>')?.1))) {
        Some((head, tail)) if text.contains('/') => format!("{head}*{}", placeholders_as_wildcards(tail)),
        _ => text.to_owned(),
    }
}

fn glob_of(real: &str) -> String {
    match escape(real) {
        folder if folder.ends_with('/') => folder + "**",
        file if file.contains('/') => file,
        file => format!("/{file}"),
    }
}

/// A real name as a glob: the brackets of `app/[id]/` are no character class.
pub fn escape(path: &str) -> String {
    if path.is_empty() {
        String::new()
    } else {
        Glob::literal(path).as_str().trim_start_matches('/').to_owned()
    }
}
