//! Generates the JSON Schemas and the manual of checks from the types' doc comments.
//!
//! The tests here fail when a generated file is stale. `RULEKEEP_UPDATE=1 cargo test -p rulekeep-core manual`
//! writes them afresh.

use std::fmt::Write;
use std::path::Path;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::check::Check;
use crate::document::spellings;
use crate::policy::{Contract, Policy};

const CHECKS_INTRO: &str = "# Checks

<!-- Generated from the doc comments in crates/rulekeep-core/src/check. Edit those. -->

A rule's `check` says how it is enforced; see [the policy](policy.md) for the rest of a rule. Each check is
judged before the call where it can be, and otherwise from the changes or the replies.

One value may stand for a list, and a key may be singular or plural. A value written straight after the
check's name goes to its first key, so `path_forbidden: migrations/` is enough.
";

fn plain_schema<T: JsonSchema>() -> Value {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value()
}

/// The schema of what the reader accepts, which is more than the types themselves do.
fn lenient_schema<T: JsonSchema>() -> String {
    let mut schema = plain_schema::<T>();
    if let Some(definitions) = schema["definitions"].as_object_mut() {
        definitions.values_mut().for_each(loosen);
        let short_forms = Check::NAMES.iter().map(|name| type_name(name)).chain(["Example".to_owned()]);
        for name in short_forms {
            let Some(full) = definitions.get_mut(&name) else { continue };
            let first = full["properties"].as_object().and_then(|keys| keys.values().next().cloned());
            *full = json!({"anyOf": [full, first, {"enum": [true, null]}]});
        }
        if let Some(forms) = definitions.get_mut("Check").and_then(|check| check["oneOf"].as_array_mut()) {
            forms.push(json!({"enum": Check::NAMES}));
            forms.push(json!({"type": "object", "properties": {"type": {"enum": Check::NAMES}}, "required": ["type"]}));
        }
    }
    loosen(&mut schema);
    serde_json::to_string_pretty(&schema).unwrap() + "\n"
}

/// Lets one value stand for a list, and adds the other spellings of each key and value.
fn loosen(schema: &mut Value) {
    if let Some(choices) = schema.get_mut("oneOf").and_then(Value::as_array_mut) {
        let names: Vec<&str> = choices.iter().filter_map(|choice| choice["const"].as_str()).collect();
        let others: Vec<String> = names.iter().flat_map(|name| spellings::others(name, &names)).collect();
        choices.extend((!others.is_empty()).then(|| json!({"enum": others})));
    }
    schema.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten().for_each(loosen);
    let Some(properties) = schema.get("properties").and_then(Value::as_object).cloned() else { return };
    let names: Vec<&str> = properties.keys().map(String::as_str).collect();
    let (mut loosened, mut patterns) = (Map::new(), Map::new());
    for (name, property) in &properties {
        let mut property = property.clone();
        let fields = property.as_object_mut().unwrap();
        fields.shift_remove("default");
        if let Some(items) = fields.shift_remove("items") {
            fields.shift_remove("type");
            fields.insert("anyOf".into(), json!([{"type": ["array", "null"], "items": items}, items]));
        }
        let others = Vec::from_iter(spellings::others(name, &names));
        if !others.is_empty() {
            patterns.insert(format!("^({})$", others.join("|")), property.clone());
        }
        loosened.insert(name.clone(), property);
    }
    patterns.insert("^(x-|\\$schema$)".into(), json!(true));
    (schema["properties"], schema["patternProperties"]) = (loosened.into(), patterns.into());
}

fn type_name(check: &str) -> String {
    check.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap()
}

fn checks_manual() -> String {
    let schema = plain_schema::<Policy>();
    let definition = |name: &str| &schema["definitions"][type_name(name)];
    let mut page = format!("{CHECKS_INTRO}\n| Check | Says |\n|---|---|\n");
    for name in Check::NAMES {
        let summary = description(definition(name)).split("\n\n").next().unwrap().replace('\n', " ");
        writeln!(page, "| [`{name}`](#{name}) | {summary} |").unwrap();
    }
    for name in Check::NAMES {
        write!(page, "\n## {name}\n\n{}\n\n| Key | Meaning |\n|---|---|\n", description(definition(name)))
            .unwrap();
        for (key, property) in definition(name)["properties"].as_object().unwrap() {
            writeln!(page, "| `{key}` | {} |", description(property).replace('\n', " ")).unwrap();
        }
    }
    page
}

#[test]
fn generated_files_are_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (path, wanted) in [
        ("schema/policy.schema.json", lenient_schema::<Policy>()),
        ("schema/contract.schema.json", lenient_schema::<Contract>()),
        ("../../docs/checks.md", checks_manual()),
    ] {
        if std::env::var_os("RULEKEEP_UPDATE").is_some() {
            std::fs::write(root.join(path), &wanted).unwrap();
        }
        let is_current = std::fs::read_to_string(root.join(path)).is_ok_and(|found| found == wanted);
        assert!(is_current, "{path} is stale: run `RULEKEEP_UPDATE=1 cargo test -p rulekeep-core manual`");
    }
}

#[test]
fn each_section_has_an_example_that_loads() {
    let manual = checks_manual();
    let examples = manual.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let checks: Vec<Check> =
        examples.map(|yaml| crate::document::parse("checks.md", yaml.as_bytes()).unwrap()).collect();
    checks.iter().for_each(|check| check.validate().unwrap());
    assert_eq!(checks.iter().map(Check::name).collect::<Vec<_>>(), Check::NAMES);
}
