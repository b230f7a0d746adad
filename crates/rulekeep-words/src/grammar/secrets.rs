//! Keys and passwords that must stay out of the code: "never commit secrets", "no hard-coded API keys".

use super::Scene;
use super::deeds::{Deed, Lines};
use super::file_sets::{MADE_UP, TEXTS, source_and};
use super::literals::floating;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

/// A private key, a token with a well-known prefix, or a random-looking text that is given a secret's name.
/// The digit keeps out placeholders such as `sk-your-key-goes-here`.
pub const SECRET: &str = concat!(
    r"-----BEGIN [A-Z ]*PRIVATE KEY",
    r"|\b(sk-|sk_live_|gh[opsu]_|github_pat_|glpat-|xox[bp]-|hf_|AIza)[\w-]{5,}\d[A-Za-z0-9]{8}|\bAKIA[A-Z0-9]{15}[A-DF-Z0-9]\b",
    r#"|(?i:secret|token|password|api_?key)["']?\s*[:=]\s*["'][A-Za-z1-9][A-Za-z0-9]{2,}\d[A-Za-z0-9+/]{7,}[A-Za-z]"#,
);

/// A ban on lines that hold a secret, and after "commit" on adding key files to git.
pub fn secrets(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    let from = *at;
    let writes = p!("commit~|check~ in|push~|hard_code~|embed~");
    let places =
        p!("include~|add~|put~|store~|expose~|leave~|write~|use~|introduce~|paste~|print~|log~|share~|leak~");
    at.list(|at| (at.eat(writes) || at.eat(places)).then_some(()));
    let verbs = at.since(from);
    at.eat(p!("{:}"));
    let nouns = *at;
    at.list(|at| {
        at.need(p!(
            "<the> {real|actual|live|raw|production|plaintext|hard_coded|sensitive|other|database|cloud}
             (secret*|credential*|password*|[api|access|auth|bot] token*|[api|private|secret|signing|ssh] key*
               |connection strings)"
        ))
    })?;
    let nouns = at.since(nouns);
    // Alone, "keys" and "tokens" may be those of a map or a theme.
    p!("secret*|credential*|password*|(api|private|access) (key*|token*)").occurs_in(nouns).then_some(())?;
    at.attempt(|at| at.aside().filter(|inside| !inside.sees(p!("<condition>"))));
    let is_in_code = at.eat(p!("[directly] (in|into|to) <the> {source|committed|tracked|version_controlled}
         (code|codebase|repo|repository|git|files|(source|version) control|commits|source)
         {<and> [to|in] <the> (live app|code|docs|tests|logs|output|comments|commits|config*
              |[example] [env|config] files)}"));
    let is_written = writes.occurs_in(verbs) || p!("hard_coded").occurs_in(nouns) || is_in_code;
    // "Don't add secrets" needs no place. "Don't include secrets" may be about a reply or a log.
    (is_written || (p!("add~").occurs_in(verbs) && at.at_pause())).then_some(())?;
    let globs = vec![floating(&source_and(TEXTS), scene.context)];
    let mut deeds = vec![Deed::Write(Lines {
        pattern: SECRET.into(),
        globs,
        except: MADE_UP.map(String::from).into(),
        until: None,
    })];
    if p!("commit~|check~ in").occurs_in(verbs) {
        let kinds = [".env", ".env.local", "*.pem", "*.key", "*.p12", "*.jks"];
        deeds.push(Deed::run(kinds.map(|kind| format!("git add {kind}")).into()));
    }
    Some(deeds)
}
