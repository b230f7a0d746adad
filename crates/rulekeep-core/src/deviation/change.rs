//! The architectural changes that rule 4 is about, and how people name them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a detector looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Detector"))]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A new table.
    Table,
    /// A table or column is dropped, renamed or retyped.
    Schema,
    /// A new column, which is no rule 4 unless the project says so.
    Column,
    /// A new service in a Compose or Kubernetes file.
    Service,
    /// A new package in the repository.
    Package,
    /// A change to an OpenAPI, protobuf or GraphQL contract.
    Api,
    /// A new external dependency.
    Dependency,
    /// A change under a path that is configured as auth.
    Auth,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 8] = [
        Self::Table,
        Self::Schema,
        Self::Column,
        Self::Service,
        Self::Package,
        Self::Api,
        Self::Dependency,
        Self::Auth,
    ];

    /// The name in settings and subjects.
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Schema => "schema",
            Self::Column => "column",
            Self::Service => "service",
            Self::Package => "package",
            Self::Api => "api",
            Self::Dependency => "dependency",
            Self::Auth => "auth",
        }
    }

    /// The kinds that an `approvals_required` entry such as "new dependency" stands for. Empty
    /// if it says anything more, since half a condition must not look enforced.
    pub fn named(text: &str) -> Vec<Self> {
        const FILLER: &str = "a an any the new add adding added change changes changing to of or and \
            external runtime third party database db contract contracts model public major";
        let text = text.to_lowercase();
        let mut kinds = Vec::new();
        for word in text.split([' ', '_', '-', ',']).map(|word| word.trim_end_matches('.')) {
            kinds.extend_from_slice(match word {
                "table" | "tables" => &[Self::Table],
                "column" | "columns" => &[Self::Column],
                "schema" | "schemas" | "migration" | "migrations" => {
                    &[Self::Table, Self::Schema, Self::Column]
                }
                "service" | "services" => &[Self::Service],
                "package" | "packages" => &[Self::Package, Self::Dependency],
                "api" | "apis" => &[Self::Api],
                "dependency" | "dependencies" | "dep" | "deps" | "library" | "libraries" => {
                    &[Self::Dependency]
                }
                "auth" | "authentication" | "authorization" => &[Self::Auth],
                "architectural" | "architecture" => &[
                    Self::Table,
                    Self::Schema,
                    Self::Service,
                    Self::Package,
                    Self::Api,
                    Self::Dependency,
                    Self::Auth,
                ],
                _ if word.is_empty() || FILLER.split(' ').any(|filler| filler == word) => &[],
                _ => return Vec::new(),
            });
        }
        kinds
    }

    fn is_about_tables(self) -> bool {
        matches!(self, Self::Table | Self::Schema | Self::Column)
    }
}

/// One architectural change. It is written `kind:name`, as in `table:saved_filters`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Change {
    /// What sort of change.
    pub kind: Kind,
    /// The table, service or dependency; for the other kinds, the path. `*` stands for any.
    pub name: String,
}

impl Change {
    /// A change of this kind to the thing with this name.
    pub fn new(kind: Kind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into() }
    }

    /// Whether leave for this change is leave for `other`. Whoever may make a table may shape it,
    /// and `SavedFilter` in a model is `saved_filters` in a migration.
    pub fn covers(&self, other: &Self) -> bool {
        if let Some(prefix) = self.name.strip_suffix('*') {
            return self.kind == other.kind && other.name.starts_with(prefix);
        }
        match (self.kind, other.kind) {
            (mine, theirs) if mine.is_about_tables() && theirs.is_about_tables() => {
                mine <= theirs && table_key(&self.name) == table_key(&other.name)
            }
            (Kind::Dependency, Kind::Dependency) | (Kind::Service, Kind::Service) => {
                let key = |name: &str| name.to_lowercase().replace(['_', '.'], "-");
                key(&self.name) == key(&other.name)
            }
            (Kind::Package, Kind::Package) => {
                other.name == self.name || other.name.rsplit('/').next() == Some(&self.name)
            }
            (mine, theirs) => mine == theirs && self.name == other.name,
        }
    }

    /// Names the change for an approval.
    pub fn subject(&self) -> String {
        format!("change {self}")
    }

    /// The change that a [subject](Self::subject) names, if it names one.
    pub fn of_subject(subject: &str) -> Option<Self> {
        subject.strip_prefix("change ")?.parse().ok()
    }

    /// Whether the file is called after it and nothing else, as `0002_create_saved_filters.sql` is.
    pub(crate) fn is_named_by_file(&self, path: &str) -> bool {
        let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path);
        let is_filler = |word: &str| {
            word.contains(|c: char| c.is_ascii_digit())
                || matches!(word, "add" | "create" | "table" | "deployment" | "service")
        };
        let words: String = stem.split(['_', '-']).filter(|word| !is_filler(word)).collect();
        table_key(&words) == table_key(&self.name)
    }

    /// The change as a clause: `creates the table saved_filters`.
    pub fn describe(&self) -> String {
        let name = &self.name;
        match self.kind {
            Kind::Table => format!("creates the table {name}"),
            Kind::Schema => format!("drops, renames or retypes part of the table {name}"),
            Kind::Column => format!("adds a column to the table {name}"),
            Kind::Service => format!("adds the service {name}"),
            Kind::Package if name == "." => "makes the repository's root a package".into(),
            Kind::Package => format!("adds the package {name}"),
            Kind::Api => format!("changes the API contract in {name}"),
            Kind::Dependency => format!("adds the dependency {name}"),
            Kind::Auth => format!("changes the auth code in {name}"),
        }
    }
}

fn table_key(name: &str) -> String {
    let bare = name.rsplit('.').next().unwrap_or(name);
    let key: String = bare.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    match key.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => key.trim_end_matches(['s', 'e']).to_owned(),
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.kind.name(), self.name)
    }
}

impl From<Change> for String {
    fn from(change: Change) -> Self {
        change.to_string()
    }
}

impl std::str::FromStr for Change {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.trim().split_once([':', ' ']).and_then(|(kind, name)| {
            let kind = Kind::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(kind))?;
            Some(Self::new(kind, name.trim())).filter(|change| !change.name.is_empty())
        });
        parsed.ok_or_else(|| {
            let kinds = Kind::ALL.map(Kind::name).join(", ");
            format!("{text:?} names no change: write KIND:NAME, as in table:saved_filters ({kinds})")
        })
    }
}

impl TryFrom<String> for Change {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
