use serde::{Deserialize, Serialize};

use super::text_pattern::validate_all;
use super::{Checker, TextPattern, includes, includes_or_all};
use crate::document::Problem;
use crate::is_default;
use crate::judge::{Objection, Site};
use crate::wording::quoted;

/// An agent's reply must contain something.
///
/// One such reply in a run is enough, unless `each` is set. A sub-agent's failing reply is sent back
/// at most twice, then passed on and recorded.
///
/// ```yaml
/// output_must_include: {pattern: '^RISK:', agent: reviewer, each: true}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct OutputMustInclude {
    /// Regular expressions that must all be found. `^` and `$` match at each line.
    #[serde(skip_serializing_if = "is_default")]
    pub patterns: Vec<TextPattern>,
    /// Exact texts that must all be found.
    #[serde(skip_serializing_if = "is_default")]
    pub text: Vec<String>,
    /// Whose replies: `main` or a sub-agent's type. The default is the rule's `agents`.
    #[serde(skip_serializing_if = "is_default")]
    pub agents: Vec<String>,
    /// Every reply must have it.
    #[serde(skip_serializing_if = "is_default")]
    pub each: bool,
}

impl OutputMustInclude {
    fn missing(&self, reply: &str) -> Vec<&str> {
        let texts = self.text.iter().map(String::as_str).filter(|text| !reply.contains(text));
        texts
            .chain(self.patterns.iter().filter(|pattern| !pattern.is_match(reply)).map(TextPattern::as_str))
            .collect()
    }

    /// Whether this reply satisfies the check for the rest of the run.
    pub(crate) fn is_met_for_good(&self, site: &Site) -> bool {
        !self.each && site.reply_by(&self.agents).is_some_and(|reply| self.missing(reply).is_empty())
    }
}

impl Checker for OutputMustInclude {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let missing = site.reply_by(&self.agents).map(|reply| self.missing(reply)).unwrap_or_default();
        if missing.is_empty() || (!self.each && site.facts.met.contains(&site.met_key())) {
            return Vec::new();
        }
        let missing = quoted(missing);
        let advice = format!("Give your whole reply again, with text that matches {missing}.");
        vec![
            Objection::new(format!("replies without {missing}"), format!("reply without {missing}"))
                .advise(advice),
        ]
    }

    fn validate(&self) -> Result<(), Problem> {
        validate_all(&self.text, &self.patterns)
    }

    fn covers(&self, older: &Self) -> bool {
        includes(&self.patterns, &older.patterns)
            && includes(&self.text, &older.text)
            && includes_or_all(&self.agents, &older.agents)
            && (self.each || !older.each)
    }
}
