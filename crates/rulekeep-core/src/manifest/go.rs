//! `go.mod`. Modules marked `// indirect` are left out, as the entries of a lockfile would be.

use super::{Declared, ManifestError};

pub(super) fn parse(text: &str) -> Result<Declared, ManifestError> {
    let (mut required, mut replaced, mut block) = (Declared::new(), Vec::new(), None);
    for (index, line) in text.lines().enumerate() {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        if let Some(directive) = code.trim_end().strip_suffix('(') {
            block = Some(directive.trim());
            continue;
        }
        let words: Vec<_> =
            block.into_iter().chain(code.split_whitespace().map(|word| word.trim_matches('"'))).collect();
        match words[..] {
            [_, ")"] => block = None,
            ["require", _, _] if comment.split(';').next().map(str::trim) == Some("indirect") => {}
            ["require", module, version] => required.push((module.to_owned(), version.to_owned())),
            ["require"] | ["require", "()"] => {}
            ["require", ..] => {
                return Err(ManifestError(format!("line {}: expected a module and its version", index + 1)));
            }
            ["replace", module, ref rest @ ..] => replaced.push((module, rest.join(" "))),
            _ => {}
        }
    }
    if block.is_some() {
        return Err(ManifestError("a `(` is not closed".to_owned()));
    }
    let replaced: std::collections::BTreeMap<_, _> = replaced.into_iter().collect();
    required.retain_mut(|(module, version)| {
        let Some(replacement) = replaced.get(module.as_str()) else { return true };
        *version = format!("{version} {replacement}");
        !replacement.contains("=> .")
    });
    Ok(required)
}
