//! Sets one field in a contract's file, and leaves its other lines as they are.

use rulekeep_core::contract::Contract;
use rulekeep_core::text_file;
use serde_json::{Value, json};

use crate::{Error, Result};

/// The text of a contract in YAML or JSON, with this top-level field set.
pub fn with_field(name: &str, bytes: &[u8], key: &str, value: &Value) -> Result<String> {
    let refused =
        |cause: &dyn ToString| Error::Refused(format!("cannot set `{key}` in {name}: {}", cause.to_string()));
    let mut wanted = json!(Contract::parse(name, bytes).map_err(|error| refused(&error))?);
    wanted[key] = value.clone();
    let old = text_file::decode(bytes).map_err(|error| refused(&error))?;
    let new = match serde_json::from_str(&old) {
        Ok(Value::Object(mut fields)) => {
            fields.insert(key.into(), value.clone());
            format!("{:#}\n", Value::Object(fields))
        }
        _ => {
            let mut in_field = false;
            let others = old.lines().filter(|line| {
                in_field = line.split(':').next() == Some(key) || in_field && line.starts_with([' ', '-']);
                !in_field
            });
            others.map(|line| format!("{line}\n")).chain([format!("{key}: {value}\n")]).collect()
        }
    };
    if Contract::parse(name, new.as_bytes()).ok().map(|contract| json!(contract)) != Some(wanted) {
        return Err(refused(&format!("its layout is unusual. Have the user add `{key}: {value}`.")));
    }
    Ok(if bytes.contains(&b'\r') { new.replace('\n', "\r\n") } else { new })
}
