//! SARIF 2.1.0, for code scanning.

use serde_json::{Value, json};

use super::explanation;
use crate::{Finding, Report, Severity};

/// A path as a relative URI reference.
fn uri(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte);
    path.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

/// In a SARIF message, braces are placeholders and brackets are links.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")})
}

fn result(finding: &Finding, rule_index: usize) -> Value {
    let level = match finding.severity {
        Severity::Block => "error",
        Severity::Warn => "warning",
        Severity::Note => "note",
    };
    // GitHub drops a result that has no place, so one about the whole change points at the policy.
    let path = finding.path.as_deref().unwrap_or(rulekeep_core::policy::FILE_NAME);
    let region = json!({"startLine": finding.line.unwrap_or(1), "startColumn": finding.column.unwrap_or(1)});
    let mut result = json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": level,
        "message": message(&explanation(finding)),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(path)}, "region": region}}],
    });
    if let Some(by) = &finding.waived_by {
        result["suppressions"] = json!([{"kind": "external", "justification": format!("Waived by {by}")}]);
    }
    result
}

/// One run, with a rule for each id among the findings.
pub fn sarif(report: &Report) -> Value {
    let (mut rules, mut results) = (Vec::<Value>::new(), Vec::new());
    for finding in &report.findings {
        let index = rules.iter().position(|rule| rule["id"] == finding.rule).unwrap_or_else(|| {
            let text = if finding.text.is_empty() { &finding.rule } else { &finding.text };
            rules.push(json!({"id": finding.rule, "shortDescription": message(&rulekeep_text::printable_line(text))}));
            rules.len() - 1
        });
        results.push(result(finding, index));
    }
    let driver = json!({"name": "rulekeep", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    })
}
