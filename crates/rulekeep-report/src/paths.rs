//! Paths as text, for files that may be long gone.

/// The path without `.`, `..` and doubled or trailing slashes.
pub fn tidy(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match (part, parts.last()) {
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            ("..", None) if path.starts_with('/') => {}
            _ => parts.push(part),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// The rest of a path that is `folder` or lies under it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    rest.strip_prefix('/').or(rest.is_empty().then_some(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_read_without_the_disk() {
        assert_eq!([tidy("//a/./b/../c/"), tidy("../../a"), tidy("/../a")], ["/a/c", "../../a", "/a"]);
        assert_eq!(["/a/b", "/a", "/ab"].map(|path| below(path, "/a/")), [Some("b"), Some(""), None]);
    }
}
