//! `Cargo.toml`.

use super::{Declared, ManifestError, parse_toml, select, table_entries};

pub(super) fn parse(text: &str) -> Result<Declared, ManifestError> {
    let root = parse_toml(text)?;
    let kinds =
        ["dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"];
    let places = kinds.into_iter().flat_map(|kind| [kind.to_owned(), format!("target.*.{kind}")]);
    let places = places.chain(["workspace.dependencies", "patch.*"].map(str::to_owned));
    Ok(places.flat_map(|place| select(&root, &place)).flat_map(table_entries).collect())
}
