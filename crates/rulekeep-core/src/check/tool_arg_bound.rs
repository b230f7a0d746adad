use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Checker, TextPattern, require};
use crate::document::Problem;
use crate::judge::{Objection, Site};
use crate::tool_name;
use crate::wording::excerpt;

/// An argument of a tool must stay within a bound.
///
/// A call whose argument is missing, or of another type than the value, is refused too.
///
/// ```yaml
/// tool_arg_bound: {tool: mcp__shop__refund, argument: amount, operator: "<=", value: 100}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ToolArgBound {
    /// The tools, named as for `tool_forbidden`.
    pub tools: Vec<String>,
    /// The argument's name. Dots reach into objects and lists: `order.items.0.price`.
    pub argument: String,
    /// What must hold: `<`, `<=`, `>`, `>=`, `==` (the default), `!=`, `in`, `not_in` or `matches`.
    pub operator: Operator,
    /// What it is compared with: a list for `in` and `not_in`, a regular expression for `matches`.
    pub value: Value,
}

/// How an argument is compared with a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Operator {
    /// Less than.
    #[serde(rename = "<")]
    Less,
    /// At most.
    #[serde(rename = "<=")]
    AtMost,
    /// Greater than.
    #[serde(rename = ">")]
    Greater,
    /// At least.
    #[serde(rename = ">=")]
    AtLeast,
    /// Equal to.
    #[default]
    #[serde(rename = "==")]
    Equal,
    /// Not equal to.
    #[serde(rename = "!=")]
    Unequal,
    /// One of.
    #[serde(rename = "in")]
    In,
    /// None of.
    #[serde(rename = "not_in")]
    NotIn,
    /// Text in which the regular expression is found.
    #[serde(rename = "matches")]
    Matches,
}

impl Operator {
    fn in_words(self) -> &'static str {
        match self {
            Self::Less => "be less than",
            Self::AtMost => "be at most",
            Self::Greater => "be greater than",
            Self::AtLeast => "be at least",
            Self::Equal => "be",
            Self::Unequal => "differ from",
            Self::In => "be one of",
            Self::NotIn => "be none of",
            Self::Matches => "match",
        }
    }
}

/// Whether two values are equal; `None` when their types differ.
fn equal(a: &Value, b: &Value) -> Option<bool> {
    let same_type = std::mem::discriminant(a) == std::mem::discriminant(b);
    same_type.then(|| a == b || ((a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64()))
}

impl ToolArgBound {
    fn find<'a>(&self, args: &'a Value) -> Option<&'a Value> {
        let step =
            |value: &'a Value, key: &str| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?));
        args.get(&self.argument).or_else(|| self.argument.split('.').try_fold(args, step))
    }

    /// Whether the bound holds; `None` when the argument has the wrong type.
    fn holds(&self, given: &Value) -> Option<bool> {
        let order = || given.as_f64()?.partial_cmp(&self.value.as_f64()?);
        let is_listed = || self.value.as_array()?.iter().filter_map(|item| equal(given, item)).max();
        Some(match self.operator {
            Operator::Less => order()?.is_lt(),
            Operator::AtMost => order()?.is_le(),
            Operator::Greater => order()?.is_gt(),
            Operator::AtLeast => order()?.is_ge(),
            Operator::Equal => equal(given, &self.value)?,
            Operator::Unequal => !equal(given, &self.value)?,
            Operator::In => is_listed()?,
            Operator::NotIn => !is_listed()?,
            Operator::Matches => TextPattern::new(self.value.as_str()?).is_match(given.as_str()?),
        })
    }
}

impl Checker for ToolArgBound {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let Some((name, args)) = site.tool().filter(|(name, _)| tool_name::any(&self.tools, name)) else {
            return Vec::new();
        };
        let argument = &self.argument;
        let fault = match self.find(args).map(|given| (excerpt(&given.to_string()), self.holds(given))) {
            Some((_, Some(true))) => return Vec::new(),
            Some((given, Some(false))) => format!(" with `{argument}` set to {given}"),
            Some((given, None)) => format!(" with `{argument}` set to {given}, which has the wrong type"),
            None => format!(" without `{argument}`"),
        };
        let advice = format!("`{argument}` must {} {}.", self.operator.in_words(), self.value);
        vec![Objection::to_tool(name, args).adding(fault).advise(advice)]
    }

    fn validate(&self) -> Result<(), Problem> {
        require(!self.tools.is_empty(), "tool: refund")?;
        require(!self.argument.is_empty(), "argument: amount")?;
        require(!self.value.is_null(), "value: 100")?;
        let wanted = match (self.operator, &self.value) {
            (Operator::Equal | Operator::Unequal, _) => return Ok(()),
            (Operator::Matches, Value::String(pattern)) => return TextPattern::new(pattern).validate(),
            (Operator::Matches, _) => "a regular expression",
            (Operator::In | Operator::NotIn, Value::Array(items)) if !items.is_empty() => return Ok(()),
            (Operator::In | Operator::NotIn, _) => "a list",
            (_, Value::Number(_)) => return Ok(()),
            _ => "a number without quotes",
        };
        Err(Problem::new("the value does not suit the operator", format!("Give {wanted}.")).near("value"))
    }

    fn covers(&self, older: &Self) -> bool {
        let is_order = matches!(
            self.operator,
            Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast
        );
        super::includes(&self.tools, &older.tools)
            && (&self.argument, self.operator) == (&older.argument, older.operator)
            && (self.value == older.value || (is_order && older.holds(&self.value) == Some(true)))
    }
}
