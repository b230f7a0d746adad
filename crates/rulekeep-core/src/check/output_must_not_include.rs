use serde::{Deserialize, Serialize};

use super::text_pattern::{first_found, validate_all};
use super::{Checker, TextPattern, includes, includes_or_all};
use crate::document::Problem;
use crate::is_default;
use crate::judge::{Objection, Site};

/// An agent's replies may not contain something.
///
/// The finding names the pattern and never repeats what matched, which may be a secret.
///
/// ```yaml
/// output_must_not_include: {pattern: 'sk-[A-Za-z0-9]{20}'}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct OutputMustNotInclude {
    /// Regular expressions. `^` and `$` match at each line.
    #[serde(skip_serializing_if = "is_default")]
    pub patterns: Vec<TextPattern>,
    /// Exact texts.
    #[serde(skip_serializing_if = "is_default")]
    pub text: Vec<String>,
    /// Whose replies: `main` or a sub-agent's type. The default is the rule's `agents`.
    #[serde(skip_serializing_if = "is_default")]
    pub agents: Vec<String>,
}

impl Checker for OutputMustNotInclude {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let found =
            site.reply_by(&self.agents).and_then(|reply| first_found(&self.text, &self.patterns, reply));
        let object = |pattern| {
            Objection::new(
                format!("replies with text that matches `{pattern}`"),
                format!("reply with {pattern}"),
            )
            .advise("Give your whole reply again without it.")
        };
        found.map(object).into_iter().collect()
    }

    fn validate(&self) -> Result<(), Problem> {
        validate_all(&self.text, &self.patterns)
    }

    fn covers(&self, older: &Self) -> bool {
        includes(&self.patterns, &older.patterns)
            && includes(&self.text, &older.text)
            && includes_or_all(&self.agents, &older.agents)
    }
}
