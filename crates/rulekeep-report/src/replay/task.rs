//! The user's message, from a file.

use std::path::Path;

use crate::error::{Error, InFile};
use crate::files;

const MESSAGE_KEYS: [&str; 7] =
    ["user_message", "message", "prompt", "user_prompt", "request", "task", "goal"];

/// Reads the user's message: the whole of a text file, or the message in a YAML or JSON task.
pub fn task_message(path: &Path) -> Result<String, Error> {
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default().to_ascii_lowercase();
    let message = if ["yaml", "yml", "json"].contains(&extension.as_str()) {
        let task = files::required(path, files::yaml)?;
        let message = task.as_str().or_else(|| MESSAGE_KEYS.iter().find_map(|key| task.get(key)?.as_str()));
        let cure = || format!("no message found; put it under one of: {}", MESSAGE_KEYS.join(", "));
        message.ok_or_else(cure).in_file(path)?.to_owned()
    } else {
        files::required(path, files::text)?.replace("\r\n", "\n")
    };
    match message.trim() {
        "" => Err(Error::in_file(path, "the message is empty")),
        message => Ok(message.into()),
    }
}
