//! Tells a person's words from the other text that hosts send through the same hook.

/// Starts each message of rulekeep's that a host hands back as a prompt.
const SIGNATURE: &str = "[rulekeep]";

/// Elements in which hosts wrap notifications, other agents' messages and command output.
const MACHINE_TAGS: &[&str] = &[
    "agent-message",
    "bash-input",
    "bash-stderr",
    "bash-stdout",
    "channel",
    "cross-session-message",
    "hook_prompt",
    "local-command-stderr",
    "local-command-stdout",
    "state_snapshot",
    "subagent_notification",
    "task-notification",
    "teammate-message",
];

/// Elements that hosts put before or after what was typed.
const ADDED: &[&str] = &["hook_context", "system-reminder"];

/// Gemini CLI pastes the files named with `@` after this line.
const PASTED_FILES: &str = "--- Content from referenced files ---";

/// How hosts begin the prompts that they write themselves.
const MACHINE_OPENINGS: &[&str] = &[
    SIGNATURE,
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
    "[SYSTEM NOTIFICATION",
];

/// A prompt without what the host or its hooks have added.
pub fn without_additions(prompt: &str) -> &str {
    let mut text = prompt.split_once(PASTED_FILES).map_or(prompt, |(typed, _)| typed).trim();
    while let Some(shorter) = ADDED.iter().find_map(|name| {
        let (open, close) = (format!("<{name}>"), format!("</{name}>"));
        let leading = text.strip_prefix(&open).and_then(|rest| rest.split_once(&close)).map(|parts| parts.1);
        leading.or_else(|| Some(text.strip_suffix(&close)?.rsplit_once(&open)?.0))
    }) {
        text = shorter.trim();
    }
    text
}

/// The words that a person typed, or `None` if the prompt is a machine's.
pub fn human_words(prompt: &str) -> Option<&str> {
    let text = without_additions(prompt);
    // A host may put a line of its own before the element, so every line's start counts.
    let wrapped = text.lines().filter_map(|line| line.strip_prefix('<')).any(|line| {
        let tag = line.split(['>', ' ']).next().unwrap_or_default();
        MACHINE_TAGS.contains(&tag)
    });
    let opening = MACHINE_OPENINGS.iter().any(|opening| text.starts_with(opening));
    (!text.is_empty() && !wrapped && !opening).then_some(text)
}

/// Marks a message so that it is not taken for the user's when it comes back as a prompt.
pub(crate) fn signed(text: &str) -> String {
    let text = text.strip_prefix(SIGNATURE).or(text.strip_prefix("rulekeep:")).unwrap_or(text);
    format!("{SIGNATURE} {}", text.trim_start())
}
