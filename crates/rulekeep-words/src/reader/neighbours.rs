//! What the sentences around a rule add to it: its subject, the command to use instead, an exception.

use crate::frames::{Meaning, Why};
use crate::grammar::Scene;
use crate::grammar::changes::label;
use crate::grammar::commands::{Verb, in_span};
use crate::grammar::deeds::Deed;
use crate::grammar::file_sets::not_shipped;
use crate::grammar::literals::literal;
use crate::grammar::paths::{Paths, Sense, paths};
use crate::grammar::secrets::SECRET;
use crate::grammar::subject;
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::p;
use crate::text::token::{Kind, Token, tokenize};
use crate::{Context, Origin};

/// A sentence in its block.
pub struct Neighbours<'t, 'a> {
    pub lead: &'t [Token<'a>],
    pub sentences: &'t [&'t [Token<'a>]],
    pub number: usize,
    /// The first block that stands under its own.
    pub under: &'t [Token<'a>],
}

impl<'t, 'a> Neighbours<'t, 'a> {
    pub fn sentence(&self) -> &'t [Token<'a>] {
        self.sentences.get(self.number).copied().unwrap_or_default()
    }

    fn previous(&self) -> &'t [Token<'a>] {
        let lead = self.lead.split(|token| token.is_mark(":")).rev().nth(1).unwrap_or_default();
        self.number.checked_sub(1).map_or(lead, |number| self.sentences[number])
    }

    fn next(&self) -> &'t [Token<'a>] {
        let is_exception = Cursor::new(self.under, 0).sees(p!("exception*|except|unless|during|while"));
        self.sentences.get(self.number + 1).copied().unwrap_or(if is_exception { self.under } else { &[] })
    }

    /// The files that "it" refers to: the subject of this sentence, or else of the one before.
    pub fn topic(&self, context: &Context) -> Option<Paths> {
        let scene = Scene::bare(context);
        let points_back =
            p!("[please] <ban>|it|its|they|theyre|this|these|those|generated|auto_generated|leave|keep
             |treat|hands_off");
        let earlier = || {
            let is_about_file =
                !context.applies_to.is_empty() && p!("these files").occurs_in(self.sentence());
            // "`legacy/`: old code. It is unused. Never edit it."
            let opening =
                self.sentences.first().filter(|first| first.get(1).is_some_and(|next| next.is_mark(":-")));
            subject(self.previous(), scene)
                .or_else(|| subject(opening?, scene))
                .or_else(|| is_about_file.then(|| Paths::of(context.applies_to.to_vec())))
        };
        // What is "read" or called "that folder" cannot be a part of a file.
        let is_whole = p!("(read|commit) it|(that|this) (folder|directory)").occurs_in(self.sentence());
        let mentioned =
            || only_mention(self.sentence(), context).or_else(|| only_mention(self.previous(), context));
        subject(self.sentence(), scene)
            .or_else(|| Cursor::new(self.sentence(), 0).sees(points_back).then(earlier)?)
            .or_else(|| (is_whole && context.origin != Origin::Chat).then(mentioned)?)
    }

    /// The code spans that "it" refers to: those that open this sentence, or else the one before.
    pub fn named(&self, context: &Context) -> Option<String> {
        let opening = |sentence: &[Token]| {
            let sentence = &sentence[..sentence.len().min(REACH)];
            let mut at = Cursor::new(sentence, 0);
            at.eat(p!("[the] same (goes for|for)"));
            let found = subject::subject(&mut at, Scene::bare(context))?;
            // "It" could as well be a later one.
            let rest =
                at.ahead().split(|token| p!("never|dont|not").has(token.text)).next().unwrap_or_default();
            (!rest.iter().any(|token| token.kind == Kind::Code) && !p!("has|have").occurs_in(rest))
                .then_some(found)
        };
        let points_back = Cursor::new(self.sentence(), 0).sees(p!("[please] <ban>"));
        opening(if points_back { self.previous() } else { self.sentence() })
    }

    /// The files that this sentence or the one before asks to have changed.
    pub fn assigned(&self, context: &Context) -> Option<Vec<String>> {
        let named = |sentence: &[Token]| -> Vec<String> {
            let order = Cursor::new(sentence, 0).sees(p!("{please|just|only} <task>"));
            let words = sentence
                .iter()
                .take(REACH)
                .take_while(|token| order && !p!("dont|not|never|no|from|like|using|per").has(token.text));
            words.filter_map(|token| literal(token, context)).flatten().collect()
        };
        Some([named(self.previous()), named(self.sentence())].concat()).filter(|globs| !globs.is_empty())
    }

    /// The sentence before, if this one makes no sense without it, as in "Do not edit it."
    pub fn antecedent(&self, context: &Context) -> Option<&'t [Token<'a>]> {
        let scene = Scene::bare(context);
        let sentence = &self.sentence()[..self.sentence().len().min(REACH)];
        let refers_back =
            p!("(<edit>|leave|delete|read) (it|them|this|these|there|<by-hand>|.)").occurs_in(sentence);
        let uses_it =
            p!("[please] <ban> (use|run|call|import|commit) (it|them|this)").longest(sentence).is_some();
        ((refers_back && subject(sentence, scene).is_none() && subject(self.previous(), scene).is_some())
            || (uses_it && self.named(context).is_some()))
        .then(|| self.previous())
    }

    /// Completes the meanings of the sentence with what stands beside them.
    pub fn refine(&self, meanings: &mut [Meaning], from: usize, context: &Context) {
        let next = Cursor::new(self.next(), 0);
        let has_exception = next.sees(p!(
            "[the] [only|one|sole|single] exception*|except|unless|this (applies only|only applies)"
        )) || (next.sees(p!("during|while"))
            && self.sentence().last().is_some_and(|last| last.is_mark(":")));
        let spared = has_exception.then(|| excepted(next, context)).flatten();
        let spares_tests = p!("production|(ok|okay|fine|allowed|acceptable) in tests|tests (may|can)")
            .occurs_in(&[self.sentence(), next.ahead()].concat());
        let home = home(self.sentence().get(..from).unwrap_or_default(), context);
        let is_generated = mentions_generator(self.sentence())
            || (next.sees(p!("it|its|they|theyre|this|these")) && mentions_generator(self.next()));
        let advice = if next.sees(p!("[always] use|instead")) || p!("instead").occurs_in(next.ahead()) {
            self.next()
        } else {
            &[]
        };
        // "Don't edit `package.json`; use `pnpm add`" leaves that command free to.
        let names_writer =
            || [self.sentence(), advice].into_iter().any(|words| !recommended(words).is_empty());
        for meaning in meanings {
            match meaning {
                Meaning::Permit { .. } | Meaning::Drop(_) => {}
                // No file that the sentence names is a place for secrets.
                Meaning::Ban { deed: Deed::Write(lines), .. }
                    if lines.pattern == SECRET && !has_exception => {}
                Meaning::Ban { deed: Deed::Write(lines), .. } if !has_exception || spared.is_some() => {
                    if spares_tests && lines.except.is_empty() {
                        lines.except = not_shipped();
                    }
                    lines.except.extend(spared.iter().flatten().cloned());
                    // "Go through `http.ts`; never call `fetch`" leaves that file free to.
                    let wrappers =
                        source_files(self.sentence(), context).chain(source_files(advice, context));
                    lines.except.extend(
                        wrappers
                            .filter(|file| !lines.globs.contains(file) && !lines.except.contains(file))
                            .collect::<Vec<_>>(),
                    );
                    if let Some(home) =
                        home.clone().filter(|_| lines.globs.iter().all(|glob| !glob.contains('/')))
                    {
                        lines.globs = lines.globs.iter().map(|glob| format!("{home}/{glob}")).collect();
                    }
                }
                Meaning::RunBefore { when_changed, .. } if when_changed.is_empty() && !has_exception => {
                    match label(&mut Cursor::new(self.sentence(), 0), Scene::bare(context)) {
                        Some(files) => *when_changed = files,
                        None => *meaning = Meaning::Unchecked(Why::Conditional),
                    }
                }
                _ if has_exception => *meaning = Meaning::Unchecked(Why::Conditional),
                Meaning::Ban { deed: Deed::Run(run), .. } if run.instead.is_empty() => {
                    let earlier = Some(self.previous())
                        .filter(|earlier| Cursor::new(earlier, 0).sees(p!("[always] (use|run|prefer)")));
                    let recommended = [self.sentence(), advice, earlier.unwrap_or_default()]
                        .into_iter()
                        .flat_map(recommended);
                    run.instead =
                        recommended.filter(|command| !run.commands.contains(command)).take(4).collect();
                }
                Meaning::Ban { deed, .. } => {
                    if let Deed::Files { ops, paths } = deed
                        && (is_generated || names_writer())
                        && paths.except.is_empty()
                    {
                        *deed = Deed::files(ops, Paths { generated: true, ..paths.clone() });
                    }
                }
                _ => {}
            }
        }
    }
}

/// The files in "The only exception is `env.ts`."
fn excepted(mut at: Cursor, context: &Context) -> Option<Vec<String>> {
    at.need(p!("[the] [only|one|sole|single] exception* (is|are|:)"))?;
    paths(&mut at, Scene::bare(context), Sense::Doubtful).map(|found| found.globs)
}

/// The source files that a sentence names one by one.
fn source_files<'s>(sentence: &'s [Token], context: &'s Context) -> impl Iterator<Item = String> + 's {
    let named = sentence.iter().take(REACH).filter_map(|token| literal(token, context)).flatten();
    named.filter(|glob| !glob.contains('*') && !glob.ends_with(".md") && context.tree.has_match(glob, &[]))
}

/// The folder that a ban on code is about in "`core/` must stay pure: no `Date.now()`".
fn home(before: &[Token], context: &Context) -> Option<String> {
    let before = &before[before.len().saturating_sub(REACH)..];
    let is_subject = |(index, _): &(usize, &Token)| {
        let at = Cursor::new(before, *index);
        (*index == 0 || at.follows(":-") || at.follows_word(p!("keep")))
            && Cursor::new(before, index + 1).sees(p!("must|is|stays|should|pure|:|-"))
    };
    let globs =
        before.iter().enumerate().filter(is_subject).find_map(|(_, token)| literal(token, context))?;
    match globs.as_slice() {
        [folder] if folder.ends_with("/**") => Some(folder.clone()),
        _ => None,
    }
}

fn mentions_generator(tokens: &[Token]) -> bool {
    p!("generated|auto_generated|regenerate*|regenerated|generator|codegen
         |(build|compiled) (output|artifact*|product*)|regenerates
         |(written|produced|emitted|managed|updated|synced) by")
    .occurs_in(&tokens[..tokens.len().min(REACH)])
}

fn subject(sentence: &[Token], scene: Scene) -> Option<Paths> {
    let sentence = &sentence[..sentence.len().min(REACH)];
    let mut at = Cursor::new(sentence, 0);
    // In "`api.py` has a retry loop, don't remove it", "it" is not the file.
    let found =
        paths(&mut at, scene, Sense::Doubtful).filter(|found| !found.is_everything(scene)).filter(|_| {
            let holds_foreign_code = at.sees(p!("contains|holds|has"))
                && p!("generated|vendored|third_party").occurs_in(at.ahead());
            at.at_pause() || at.sees(p!("is|are|belongs to|comes from")) || holds_foreign_code
        });
    // "Run `make gen` to regenerate `api.ts`; never edit it"
    let output = || only_mention(sentence, scene.context);
    // "Make the tests pass without editing them"
    let goal = || {
        let mut at = Cursor::new(sentence, 0);
        at.need(p!("make|get"))?;
        paths(&mut at, scene, Sense::Doubtful).filter(|_| at.sees(p!("[to] (pass~|green)")))
    };
    // "The translations in `po/` come from Weblate"
    let supplied = || {
        let mut at = Cursor::new(sentence, 0);
        let named = subject::subject(&mut at, scene).filter(|_| p!("<provenance>").occurs_in(at.ahead()))?;
        paths(&mut Cursor::new(&tokenize(&named), 0), scene, Sense::Doubtful)
    };
    let found = found
        .or_else(goal)
        .or_else(supplied)
        .or_else(|| p!("regenerate*|generates").occurs_in(sentence).then(output)?)?;
    Some(Paths { generated: found.generated || mentions_generator(sentence), ..found })
}

/// The one path that a sentence spells out.
fn only_mention(sentence: &[Token], context: &Context) -> Option<Paths> {
    let mut mentions = sentence.iter().take(REACH).filter_map(|token| literal(token, context));
    mentions.next().filter(|_| mentions.next().is_none()).map(Paths::of)
}

/// The commands that a sentence tells the reader to use.
fn recommended(sentence: &[Token]) -> Vec<String> {
    let sentence = &sentence[..sentence.len().min(2 * REACH)];
    let has_instead = p!("instead").occurs_in(sentence);
    let in_clause = |clause: &[Token]| {
        let advises = p!("use|through|via|prefer|run with").occurs_in(clause)
            || (has_instead && p!("run").occurs_in(clause));
        let praised = clause
            .split(|token| p!("not|never|dont|no|avoid|without|of|than").has(token.text))
            .next()
            .unwrap_or_default();
        let spans = praised.iter().filter(|token| advises && token.kind == Kind::Code);
        spans
            .filter_map(|token| in_span(token, Verb::Use))
            .flatten()
            .filter(|command| !command.starts_with('*'))
            .collect::<Vec<_>>()
    };
    sentence.split(|token| token.kind == Kind::Mark).flat_map(in_clause).collect()
}
