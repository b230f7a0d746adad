//! The scripts of a `package.json`, which are local shell scripts by another name.

use rulekeep_core::command::quote;

use super::shells::script_text;
use crate::eval::{Outcome, Reader};
use crate::view::join;

/// Follows a script with the hooks around it. `None` if the folder's manifest has no such script.
pub fn run(
    reader: &mut Reader,
    folder: &str,
    name: &str,
    args: &[&str],
    with_hooks: bool,
) -> Option<Outcome> {
    let file = join(folder, "package.json");
    let manifest: serde_json::Value =
        serde_json::from_str(script_text(reader, &file)?.trim_start_matches('\u{feff}')).ok()?;
    let script = |name: &str| manifest.get("scripts")?.get(name)?.as_str();
    let main = args.iter().fold(script(name)?.to_owned(), |text, arg| text + " " + &quote(arg));
    let hook = |when: &str| script(&format!("{when}{name}")).filter(|_| with_hooks);
    let parts = [hook("pre"), Some(&main), hook("post")].into_iter().flatten();
    let text = parts.map(|part| format!("( {part}\n)")).collect::<Vec<_>>().join(" && ");
    let outcome = reader.in_new_shell(reader.shell.child("sh", &[]), |reader| {
        reader.enter(folder);
        reader.eval_file(&format!("{file} {name}"), &text)
    });
    Some(if outcome.success.is_some() {
        outcome.or(reader.outcome(Some(false)))
    } else {
        reader.outcome(None)
    })
}
