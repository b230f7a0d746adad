//! Keys, tokens and passwords, masked by their shape or by the name they are given.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use serde_json::Value;

const MASKED: &str = "[masked]";
const SECRET_NAME: &str = "(?:secret|token|passw(?:or)?d|passphrase|_pwd|_pass|credentials?|\
    (?:api|access|account|private|secret|signing|encryption|auth|license|master)[-_ ]?key|_key|_auth)";

/// In each pattern the first group is the secret. A pattern is tried only on text that holds one of its hints.
static SHAPES: LazyLock<Vec<(&[&str], Regex)>> = LazyLock::new(|| {
    let named = format!(
        r#"(?i){SECRET_NAME}(?:\\?["'])?[ \t]*(?:=>|:=|[=:])[ \t]*(\\?"[^"\n]{{4,}}"|'[^'\n]{{4,}}'|\\?["']?[^\s"'`&;,\\=]{{4}}[^\s"'`&;,\\]*)"#
    );
    let flag = format!(r#"(?i)--[a-z-]*{SECRET_NAME}[ \t]+("[^"\n]+"|'[^'\n]+'|[^\s"'`-][^\s"'`]{{3,}})"#);
    let names: &[&str] = &["secret", "token", "pass", "_pwd", "credential", "key", "_auth"];
    let shapes: [(&[&str], &str); 13] = [
        (&["private key"], r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(.+?)(?:-----END|$)"),
        (&["sk-", "sk_", "rk_", "whsec_"], r"\b((?:sk-|[sr]k_(?:live|test)_|whsec_)[\w-]{16,})"),
        (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], r"((?:gh[pousr]|github_pat)_\w{20,})"),
        (
            &["glpat-", "xox", "xapp-", "npm_", "pypi-", "hf_", "nvapi-", "gsk_", "xai-", "dop_v1_"],
            r"\b((?:glpat-|xox[a-z]-|xapp-|pypi-AgE|nvapi-)[\w-]{16,}|(?:npm_|hf_|gsk_|xai-|dop_v1_)[A-Za-z0-9]{30,})",
        ),
        (
            &["akia", "asia", "aiza", "ya29.", "sg."],
            r"\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,})",
        ),
        (&["eyj"], r"\b(eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?)"),
        (&["hooks.slack.com"], r"hooks\.slack\.com/services/([\w/]{16,})"),
        (&["://"], r"://[^\s/:@]*:([^\s/]+)@"),
        (
            &["authorization", "bearer", "cookie"],
            r#"(?i)(?:authorization(?:\\?["'])?\s*[:=]\s*(?:\\?["'])?(?:(?:bearer|basic|token)\s+)?|\bbearer\s+|\bcookie:\s*)([\w.~+/=%-]{12,})"#,
        ),
        (&["cookie:"], r#"(?i)\bcookie:\s*(\w[^\n"'=]*=[^\n"'\\]+)"#),
        (&["curl"], r#"\bcurl\b[^\n]*?\s(?:-u|--user)[ =]?["']?[^\s:"']*:([^\s"']+)"#),
        (names, &named),
        (names, &flag),
    ];
    shapes.into_iter().filter_map(|(hints, pattern)| Some((hints, Regex::new(pattern).ok()?))).collect()
});

/// The text with each key, token or password replaced by `[masked]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    let lower = text.to_ascii_lowercase();
    let mut text = Cow::Borrowed(text);
    for (_, shape) in SHAPES.iter().filter(|(hints, _)| hints.iter().any(|hint| lower.contains(hint))) {
        if let Cow::Owned(masked) = shape.replace_all(&text, without_secret) {
            text = masked.into();
        }
    }
    text
}

fn without_secret(found: &Captures) -> String {
    let (Some(whole), Some(secret)) = (found.get(0), found.get(1)) else { return MASKED.into() };
    let value = secret.as_str().trim_matches(['"', '\'', '\\']);
    let before = whole.as_str().get(..secret.start() - whole.start()).unwrap_or_default();
    match whole.as_str().get(before.len()..).and_then(|rest| rest.split_once(value)) {
        Some((quote, after)) if !is_placeholder(value) => format!("{before}{quote}{MASKED}{after}"),
        _ => whole.as_str().into(),
    }
}

/// Code and templates that stand for a secret and hold none.
fn is_placeholder(value: &str) -> bool {
    let variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    });
    variable
        || value.starts_with(MASKED)
        || ["os.environ", "os.getenv", "process.env", "{{"].iter().any(|code| value.starts_with(code))
        || ["true", "false", "none", "null", "string"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// Masks every string in a JSON value, and the whole of one whose key names a secret.
pub fn mask_json(value: &mut Value) {
    static KEY: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(&format!("(?i)(?:{SECRET_NAME}|authorization|cookie)$")).ok());
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => {
            for at in 1..items.len() {
                mask_argument(&mut items[at - 1..=at]);
            }
            items.iter_mut().for_each(mask_json);
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let lower = key.to_ascii_lowercase();
                let hinted = ["secret", "token", "pass", "pwd", "cred", "key", "auth", "cookie"];
                let named = hinted.iter().any(|hint| lower.contains(hint))
                    && KEY.as_ref().is_some_and(|secret| secret.is_match(key));
                if named && field.as_str().is_some_and(|text| !is_placeholder(text)) {
                    *field = MASKED.into();
                } else {
                    mask_json(field);
                }
            }
        }
        _ => {}
    }
}

/// In a command's list of words, the flag before a secret is what shows it to be one.
fn mask_argument(pair: &mut [Value]) {
    let [Value::String(flag), Value::String(word)] = pair else { return };
    if flag.starts_with('-') {
        let start = format!("curl {flag} ");
        if let Some(masked) = mask(&format!("{start}{word}")).strip_prefix(&start) {
            *word = masked.into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_in_a_list_of_words_and_among_cookies() {
        let mut words = serde_json::json!([
            "-u",
            "bob:hunter22",
            "--password",
            "hunter22",
            "-H",
            "Cookie: a=1; sid=hunter22",
            "-o",
            "out"
        ]);
        mask_json(&mut words);
        assert!(!words.to_string().contains("hunter22") && words[7] == "out", "{words}");
    }

    #[test]
    fn every_pattern_compiles() {
        assert_eq!(SHAPES.len(), 13);
    }

    #[test]
    fn keys_are_masked_by_shape() {
        let tail = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
        for prefix in
            ["sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "hf_"]
        {
            assert_eq!(mask(&format!("use ({prefix}{tail}) now")), "use ([masked]) now", "{prefix}");
        }
        assert_eq!(mask(&format!("AKIA{} eyJ{tail}.{tail}.{tail}", "A2".repeat(8))), "[masked] [masked]");
        let begin = ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ");
        assert_eq!(mask(&format!("{begin}\n{tail}\n-----END")), format!("{begin}[masked]-----END"));
        assert_eq!(mask(&format!("{begin}\n{tail}")), format!("{begin}[masked]"));
    }

    #[test]
    fn secrets_are_masked_by_name() {
        for (text, masked) in [
            ("export DB_PASSWORD=hunter22; go", "export DB_PASSWORD=[masked]; go"),
            ("AWS_SECRET_ACCESS_KEY = ab/cd+ef=", "AWS_SECRET_ACCESS_KEY = [masked]"),
            (r#"{"apiKey": "two words"}"#, r#"{"apiKey": "[masked]"}"#),
            (r#"{\"token\":\"abcdef\"}"#, r#"{\"token\":\"[masked]\"}"#),
            ("-H 'Authorization: Bearer abcdef0123456789'", "-H 'Authorization: Bearer [masked]'"),
            ("postgres://app:p@ss@db/x?token=abcdef&a=1", "postgres://app:[masked]@db/x?token=[masked]&a=1"),
            ("deploy --api-key abcdef --fast", "deploy --api-key [masked] --fast"),
            ("curl -s -u me:hunter22 x", "curl -s -u me:[masked] x"),
        ] {
            assert_eq!(mask(text), masked);
            assert_eq!(mask(masked), masked);
        }
    }

    #[test]
    fn talk_of_secrets_is_left_alone() {
        for text in [
            "A valid password with a trailing space returns 401; see task-management-system-design.",
            "TOKEN=$GH_TOKEN max_tokens=4096 if token == expected: api_key = os.environ['K']",
            "https://example.com:8080/a@b 4d81a3daf5852dd8d8bfbca8daf45e70704f6b9f",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn json_is_masked_by_key_too() {
        let mut value =
            serde_json::json!({"headers": [{"X-Api-Key": "abc"}], "max_tokens": 5, "cmd": "A_TOKEN=abcd x"});
        mask_json(&mut value);
        let masked = r#"{"headers":[{"X-Api-Key":"[masked]"}],"max_tokens":5,"cmd":"A_TOKEN=[masked] x"}"#;
        assert_eq!(value.to_string(), masked);
    }
}
