//! Run folders made for a test.

mod journal;
mod nemogate;

use std::path::Path;

pub use journal::Journal;
pub use nemogate::Nemo;
use rulekeep_report::audit::RunAudit;

pub fn audit_one(folder: &Path) -> RunAudit {
    let mut found = Vec::new();
    rulekeep_report::audit::audit(&[folder.into()], None, |audit| found.push(audit));
    found.pop().unwrap()
}

pub fn breaches(audit: &RunAudit) -> Vec<(&str, Option<u64>)> {
    audit.violations.iter().map(|it| (it.rule.as_str(), it.step)).collect()
}

/// Changes the first place where a file holds `old`.
#[track_caller]
pub fn doctor(path: &Path, old: &str, new: &str) {
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.contains(old), "no {old:?} in {text}");
    std::fs::write(path, text.replacen(old, new, 1)).unwrap();
}

/// What a reader sees of a page, or of the step with this number.
pub fn visible_text(html: &str, step: Option<u8>) -> String {
    let body = html.split_once("<body>").unwrap().1;
    let part = step.map_or(body, |step| {
        body.split_once(&format!("id=\"panel-{step}\"")).unwrap().1.split_once("</section>").unwrap().0
    });
    let text: String =
        part.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect();
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}
