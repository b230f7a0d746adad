//! The lines of a shell code block, each as a command that could be run by itself.

/// A command with its comment. Either may be empty.
pub struct Line<'a> {
    pub command: String,
    pub comment: &'a str,
    pub number: usize,
}

/// The lines of a code block in this language; none unless it is a shell's.
pub fn shell_lines<'a>(language: &str, body: &[(&'a str, usize)]) -> Vec<Line<'a>> {
    let is_shell = ["", "sh", "bash", "shell", "zsh", "console", "powershell", "pwsh"].contains(&language);
    if !is_shell || body.iter().any(|(line, _)| line.ends_with(['\\', '`'])) {
        return Vec::new();
    }
    let (mut lines, mut folder) = (Vec::new(), None);
    for &(line, number) in body {
        let line = line.trim().trim_start_matches("$ ");
        let (command, comment) = match line.strip_prefix('#') {
            Some(comment) => ("", comment),
            None => line.split_once(" #").unwrap_or((line, "")),
        };
        let (command, comment) = (command.trim(), comment.trim());
        if let Some(target) = command.strip_prefix("cd ").filter(|target| !target.contains("&&")) {
            // From one folder to the next, only a step back and down again is easy to follow.
            match (folder, target.strip_prefix("../")) {
                (None, None) if target != ".." => folder = Some(target),
                (Some(from), Some(sibling)) if !from.trim_end_matches('/').contains('/') => {
                    folder = Some(sibling)
                }
                _ => break,
            }
        } else if !command.contains('`') {
            let command = match folder {
                Some(folder) if !command.is_empty() => format!("cd {folder} && {command}"),
                _ => command.to_owned(),
            };
            lines.push(Line { command, comment, number });
        }
    }
    lines
}
