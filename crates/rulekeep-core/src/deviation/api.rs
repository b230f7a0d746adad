//! Changes to OpenAPI, protobuf and GraphQL contracts. Comments, descriptions and layout are none.

use serde_json::Value;

use super::source;
use crate::document;

const GRAPHQL: [&str; 3] = ["graphql", "graphqls", "gql"];

/// Whether a file of this name can be an API contract.
pub(super) fn may_hold(path: &str) -> bool {
    let extension = source::extension(path);
    GRAPHQL.contains(&extension.as_str()) || matches!(extension.as_str(), "proto" | "yml" | "yaml" | "json")
}

/// Whether the two texts are an API contract that differs. `listed` says that the project calls it one.
pub(super) fn differs(path: &str, before: &str, after: &str, listed: bool) -> bool {
    let extension = source::extension(path);
    let both = [before, after];
    if GRAPHQL.contains(&extension.as_str()) {
        // A client's queries live in such files too.
        let [before, after] = both.map(|text| words(path, &without_descriptions(text)));
        return before != after && (listed || both.into_iter().any(defines_types));
    }
    if !matches!(extension.as_str(), "yml" | "yaml" | "json") {
        return (listed || extension == "proto") && words(path, before) != words(path, after);
    }
    if !(listed || is_named_openapi(path) || both.into_iter().any(declares_openapi)) {
        return false;
    }
    match both
        .map(|text| document::parse::<Value>(path, text.as_bytes()).map(|value| contract_of(value, false)))
    {
        [Ok(before), Ok(after)] => before != after,
        _ => words(path, before) != words(path, after),
    }
}

/// Whether the name alone says that the file is an API contract.
pub(super) fn is_named_as_one(path: &str) -> bool {
    let extension = source::extension(path);
    extension == "proto" || GRAPHQL.contains(&extension.as_str()) || may_hold(path) && is_named_openapi(path)
}

fn is_named_openapi(path: &str) -> bool {
    let path = path.to_lowercase();
    let mut parts = path.split(['/', '.']);
    !path.starts_with('.') && parts.any(|part| matches!(part, "openapi" | "swagger" | "asyncapi"))
}

fn declares_openapi(text: &str) -> bool {
    ["openapi", "swagger", "asyncapi"].iter().any(|key| {
        text.split(key).skip(1).any(|after| {
            let version = after.trim_start_matches(['"', ' ']).strip_prefix(':');
            version.is_some_and(|v| v.trim_start_matches(['"', '\'', ' ']).starts_with(['2', '3']))
        })
    }) && (text.contains("paths") || text.contains("channels") || text.contains("webhooks"))
}

fn defines_types(text: &str) -> bool {
    const KEYWORDS: [&str; 8] = ["type", "input", "enum", "interface", "union", "scalar", "extend", "schema"];
    text.lines().filter_map(|line| line.split_once(' ')).any(|(first, _)| KEYWORDS.contains(&first))
}

fn without_descriptions(text: &str) -> String {
    let outside: String = text.split("\"\"\"").step_by(2).collect();
    outside.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('"')).collect()
}

fn words(path: &str, text: &str) -> String {
    source::without_comments(path, text).chars().filter(|c| !c.is_whitespace()).collect()
}

/// The document without its prose. Under `properties`, a key named `description` is a field.
fn contract_of(value: Value, keys_are_fields: bool) -> Value {
    const PROSE: [&str; 7] =
        ["description", "summary", "example", "examples", "externalDocs", "info", "title"];
    match value {
        Value::Object(entries) => entries
            .into_iter()
            .filter(|(key, _)| keys_are_fields || !PROSE.contains(&key.as_str()))
            .map(|(key, value)| {
                let holds_fields = !keys_are_fields && matches!(key.as_str(), "properties" | "schemas");
                (key, contract_of(value, holds_fields))
            })
            .collect(),
        Value::Array(items) => items.into_iter().map(|item| contract_of(item, false)).collect(),
        other => other,
    }
}
