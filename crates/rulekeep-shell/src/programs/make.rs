//! make. The recipes of plain targets are followed as local scripts; a makefile that computes its
//! rules is left to the check afterwards.

use std::collections::{BTreeMap, BTreeSet};

use super::shells::script_text;
use super::{Call, Exit, unknown_program};
use crate::eval::Reader;
use crate::holes::HOLE;
use crate::limits::MAX_SCRIPT_BYTES;
use crate::view::join;

const MAX_DEPTH: usize = 8;

#[derive(Default)]
struct Makefile<'m> {
    variables: BTreeMap<&'m str, &'m str>,
    /// Each target's prerequisites and recipe lines.
    rules: BTreeMap<&'m str, (Vec<&'m str>, Vec<&'m str>)>,
    first_target: Option<&'m str>,
}

impl<'m> Makefile<'m> {
    fn parse(text: &'m str) -> Option<Self> {
        let (mut makefile, mut targets, mut conditions) = (Self::default(), Vec::new(), 0_usize);
        for line in text.lines() {
            let word = line.split([' ', '(']).next().unwrap_or("");
            let code = line.split('#').next().unwrap_or("").trim();
            if let Some(recipe) = line.strip_prefix('\t') {
                for target in &targets {
                    makefile.rules.get_mut(target)?.1.push(if conditions > 0 { HOLE } else { recipe });
                }
            } else if matches!(word, "define" | ".ONESHELL:" | ".RECIPEPREFIX") {
                return None;
            } else if word.starts_with("if") && (word.ends_with("eq") || word.ends_with("def")) {
                conditions += 1;
            } else if word == "endif" {
                conditions = conditions.saturating_sub(1);
            } else if let Some((name, value)) = code.split_once('=') {
                let is_plain = conditions == 0
                    && !name.ends_with(['+', '!'])
                    && !name.trim_end_matches(':').contains(':');
                let name = name.trim_end_matches([':', '?', '+', '!', ' ']).rsplit([' ', ':']).next()?;
                let is_first = !makefile.variables.contains_key(name);
                makefile.variables.insert(name, if is_plain && is_first { value.trim() } else { HOLE });
            } else if let Some((names, needed)) = code.split_once(':') {
                targets = names.split_whitespace().take(16).collect();
                let (needed, recipe) =
                    needed.split_once(';').map_or((needed, None), |(needed, recipe)| (needed, Some(recipe)));
                for target in &targets {
                    let rule = makefile.rules.entry(target).or_default();
                    rule.0.extend(needed.split_whitespace().filter(|_| conditions == 0));
                    rule.1.extend(recipe.filter(|_| conditions == 0));
                }
                makefile.first_target =
                    makefile.first_target.or(targets.iter().copied().find(|name| !name.starts_with('.')));
            }
        }
        Some(makefile)
    }

    /// Fills in plain variables. Functions and the rest become holes.
    fn expand(&self, mut text: &str, target: &str, depth: usize, out: &mut String) {
        while let Some((before, after)) = text.split_once('$').filter(|_| out.len() < MAX_SCRIPT_BYTES) {
            out.push_str(before);
            let mut open = 0_usize;
            let last = after.char_indices().find(|(_, c)| {
                open = (open + usize::from(matches!(c, '(' | '{')))
                    .saturating_sub(usize::from(matches!(c, ')' | '}')));
                open == 0
            });
            let (reference, rest) = after.split_at(last.map_or(after.len(), |(at, c)| at + c.len_utf8()));
            match reference.trim_matches(['(', ')', '{', '}']) {
                "$" => out.push('$'),
                "@" => out.push_str(target),
                name => match self.variables.get(name).filter(|_| depth < MAX_DEPTH) {
                    // A value that refers to many others goes less deep, which bounds the work.
                    Some(value) if value.contains('$') => {
                        self.expand(value, target, depth + 1 + value.matches('$').count(), out)
                    }
                    Some(value) => out.push_str(value),
                    None if name == "MAKE" => out.push_str("make"),
                    None if name == "RM" => out.push_str("rm -f"),
                    None => out.push_str(HOLE),
                },
            }
            text = rest;
        }
        out.push_str(if out.len() < MAX_SCRIPT_BYTES { text } else { HOLE });
    }

    /// Adds the lines that surely run for `target`: a target that is a file may be up to date.
    fn plan(
        &self,
        reader: &mut Reader,
        target: &str,
        done: &mut BTreeSet<String>,
        depth: usize,
        lines: &mut Vec<String>,
    ) {
        let is_phony = self.rules.get(".PHONY").is_some_and(|rule| rule.0.contains(&target));
        let Some((needed, recipe)) =
            self.rules.get(target).filter(|_| depth < MAX_DEPTH && done.insert(target.to_owned()))
        else {
            return;
        };
        needed.iter().for_each(|name| self.plan(reader, name, done, depth + 1, lines));
        for line in recipe.iter().filter(|_| is_phony || reader.kind(target, true).is_none()).take(256) {
            let mut text = String::new();
            self.expand(line, target, 0, &mut text);
            let command = text.trim_start_matches(['@', '-', '+', ' ', '\t']);
            let may_fail = text[..text.len() - command.len()].contains('-');
            if !command.is_empty() && !command.starts_with('#') && lines.len() < 256 {
                lines.push(format!("{{ ( {command}\n){}; }}", if may_fail { " || true" } else { "" }));
            }
        }
    }
}

pub fn make(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) =
        call.parse("C|directory= f|makefile|file= j|jobs? s|quiet|silent B|always-make no-print-directory");
    let folder = options.values("directory").fold(String::new(), |folder, next| join(&folder, next));
    let mut names = options
        .value("file")
        .map_or(vec!["GNUmakefile", "makefile", "Makefile"], |file| vec![file])
        .into_iter();
    let is_plain = options.flags.iter().all(|flag| flag.listed) && !call.has_open_argument();
    let text = names.find_map(|name| is_plain.then(|| script_text(reader, &join(&folder, name)))?);
    let text = text.map(|text| text.replace("\r\n", "\n").replace("\\\n", " "));
    if let Some(mut makefile) = text.as_deref().and_then(Makefile::parse) {
        let (settings, mut targets): (Vec<_>, Vec<_>) =
            operands.into_iter().partition(|word| word.contains('='));
        makefile.variables.extend(settings.into_iter().filter_map(|setting| setting.split_once('=')));
        if targets.is_empty() {
            targets.extend(makefile.variables.get(".DEFAULT_GOAL").copied().or(makefile.first_target));
        }
        reader.in_new_shell(reader.shell.child("sh", &[]), |reader| {
            reader.enter(&folder);
            let (mut done, mut lines) = (BTreeSet::new(), Vec::new());
            targets.iter().for_each(|target| makefile.plan(reader, target, &mut done, 0, &mut lines));
            reader.eval_file(&format!("make {}", targets.join(" ")), &lines.join(" && "))
        });
    }
    unknown_program(reader, call.name)
}
