//! Duties that a file lays out rather than phrases: the checklist under "Before committing", or a command
//! with its occasion anywhere in the sentence. Words that are not understood may stand around them, but none
//! that could limit, deny or merely describe the duty.

use rulekeep_core::effect::Moment;

use super::Meaning;
use super::duty::{Duty, files, is_by_tool, meanings, readings};
use crate::grammar::Scene;
use crate::grammar::changes::label;
use crate::grammar::commands::{Verb, command, in_span, is_check};
use crate::grammar::languages::language;
use crate::grammar::literals::anchored;
use crate::grammar::routines::routines;
use crate::grammar::tail::idle;
use crate::grammar::triggers::{Trigger, triggers};
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::p;
use crate::text::token::{Kind, Token, render};

/// When the steps under a heading or lead-in fall due.
#[derive(Clone, Default)]
pub enum Due {
    /// Nothing was said.
    #[default]
    Open,
    /// The heading is about checking one's work, so a plain order under it is due before finishing.
    Implied,
    /// Under a condition that no check can test.
    Unknown,
    At {
        when: Trigger,
        /// The words that said so.
        words: String,
        /// They ask for the listed files to be read.
        reading: bool,
    },
}

/// A clause with its occasions and asides taken out.
struct Step<'a> {
    words: Vec<Token<'a>>,
    when: Option<Trigger>,
    /// The files that its label names.
    area: Vec<String>,
}

impl Due {
    /// What the sentences of a heading or lead-in make of the steps under it. Any of them may name the
    /// occasion, and the last may limit it.
    pub fn under(&self, lead: &[&[Token]], is_heading: bool, scene: Scene) -> Self {
        let Some((last, earlier)) = lead.split_last() else { return self.clone() };
        let mut named =
            earlier.iter().take(REACH / 8).map(|sentence| self.after(sentence, is_heading, scene));
        let named = named.find(|due| matches!(due, Self::At { .. }));
        // "Run these before you push. CI fails on any of them:"
        let points_ahead = earlier
            .iter()
            .take(REACH / 8)
            .any(|sentence| p!("run (these|the following|them)|gates").occurs_in(sentence));
        match named {
            Some(named) if points_ahead && !p!("<condition>|can|may|<hedge>|or").occurs_in(last) => named,
            named => named.as_ref().unwrap_or(self).after(last, is_heading, scene),
        }
    }

    fn after(&self, lead: &[Token], is_heading: bool, scene: Scene) -> Self {
        let Some(step) = Step::of(lead, scene).filter(|_| !matches!(self, Self::Unknown)) else {
            // "For developers" limits nothing, but it does end a checklist.
            let limits = p!("<condition>").occurs_in(lead) || matches!(self, Self::Unknown);
            return if limits { Self::Unknown } else { Self::Open };
        };
        if step.is_doubtful() || !commands(&step.words).is_empty() {
            return Self::Open;
        }
        let reading = p!("read~").occurs_in(&step.words);
        let mut due = match (step.when.clone().or_else(|| title(&step.words)), self) {
            (Some(when), _) => Self::At { when: self.narrowed_by(when), words: render(lead), reading },
            (None, Self::Implied) if !is_heading && is_plain_order(&step.words) => {
                Self::At { when: Trigger::default(), words: render(lead), reading }
            }
            (None, Self::Open | Self::Implied) if is_heading && is_about_checks(&step.words) => Self::Implied,
            (None, Self::Implied) => Self::Open,
            (None, _) if !is_heading || p!("<check>").occurs_in(lead) => self.clone(),
            (None, _) => Self::Open,
        };
        if let Self::At { when, .. } = &mut due {
            step.limit(when);
        }
        due
    }

    fn at(&self) -> Option<&Trigger> {
        if let Self::At { when, .. } = self { Some(when) } else { None }
    }

    fn narrowed_by(&self, own: Trigger) -> Trigger {
        let Some(when) = self.at() else { return own };
        Trigger {
            before: if own.before.is_empty() { when.before.clone() } else { own.before },
            changed: if own.changed.is_empty() { when.changed.clone() } else { own.changed },
            ..own
        }
    }
}

/// Where a sentence stands.
pub struct Place<'t, 'a> {
    pub due: &'t Due,
    /// The sentence that opens its block, in which "run it" finds its command.
    pub opening: &'t [Token<'a>],
    /// No section of the file limits it.
    pub at_top: bool,
    /// It is a line of a shell block.
    pub is_command: bool,
}

/// The duties in a sentence.
pub fn duties(sentence: &[Token], place: &Place, scene: Scene) -> Vec<Meaning> {
    let clauses = sentence.split(|token| token.is_mark(";")).take(REACH / 8);
    clauses
        .enumerate()
        .filter_map(|(index, clause)| duty(clause, index == 0, place, scene))
        .flatten()
        .collect()
}

fn duty(clause: &[Token], is_first: bool, place: &Place, scene: Scene) -> Option<Vec<Meaning>> {
    let step = Step::of(clause, scene).filter(|step| !step.is_doubtful())?;
    let opens = is_first && place.opening.first().map(|token| token.offset) == Some(clause.first()?.offset);
    let is_listed = match place.due {
        Due::Unknown => return None,
        Due::At { .. } => opens,
        Due::Implied => opens && step.when.is_none() && is_plain_order(&step.words),
        Due::Open => false,
    };
    let mut at = Cursor::new(&step.words, 0);
    at.attempt(|at| (at.skip_until(p!("<verb>")).len() == 1 && at.sees(p!(": read"))).then_some(()));
    at.eat(p!("{,|:|-|<agent>|must|should|always|please|first|then|also|carefully|critical|important}"));
    let starts =
        at.eat(p!("(start|begin) by")) || at.behind().iter().any(|word| p!("always|first").has(word.text));
    // "Check `.nvmrc`, which has the version" says where to look, not what to read first.
    let is_pointer = at.sees(p!("check|consult"));
    let reads = at.eat(p!("(read~|consult|review|check) [and (consult|follow|understand)] [through]"))
        || (is_listed && matches!(place.due, Due::At { reading: true, .. }));
    let sources = at.attempt(|at| readings(at, scene).filter(|_| reads));
    let is_first_thing = sources.is_some()
        && place.at_top
        && (at.at_end()
            || at.sees(p!("first"))
            || (!is_pointer && at.sees(p!("which")))
            || (starts && !at.sees(p!("for|to"))));
    let mut when = match &step.when {
        Some(own) => place.due.narrowed_by(own.clone()),
        None if is_listed => place.due.at().cloned().unwrap_or_default(),
        None if is_first_thing => Trigger { ahead_of_change: true, ..Trigger::default() },
        None => step.is_standing().then(Trigger::default)?,
    };
    step.limit(&mut when);
    if let Some(sources) = sources {
        return meanings(Duty::Read(sources), when);
    }
    let mut found = step.commands(at, place);
    if found.is_empty()
        && is_listed
        && let Some(usual) =
            at.attempt(|at| routines(at).filter(|_| at.eat(p!("[must] [pass*]")) && at.at_end()))
    {
        return meanings(Duty::Usual(usual), when);
    }
    if found.is_empty() && at.eat(p!("update")) {
        return meanings(Duty::Update(files(&mut at, scene).filter(|_| !is_by_tool(at))?), when);
    }
    // "`cd web && make lint`" is about that folder.
    let folder = found.iter().find_map(|command| command.strip_prefix("cd "));
    if let Some(folder) = folder.filter(|_| when.changed.is_empty()) {
        let folder = folder.trim_start_matches("./").trim_end_matches('/');
        when.changed.push(anchored(&format!("{folder}/"), scene.context));
    }
    found.retain(|command| is_check(command));
    (!found.is_empty() && (is_listed || step.is_order())).then(|| meanings(Duty::Run(found), when))?
}

impl<'a> Step<'a> {
    /// `None` if the clause has a condition that is not understood.
    fn of(clause: &'a [Token<'a>], scene: Scene) -> Option<Self> {
        (clause.len() <= 2 * REACH).then_some(())?;
        let (mut at, mut step) =
            (Cursor::new(clause, 0), Self { words: Vec::new(), when: None, area: Vec::new() });
        (!at.sees(p!("for|on|<in>"))
            || at.sees(p!("<everywhere>|<before-work>|for (all|any|every) change*"))
            || triggers(&mut { at }, scene, &mut Trigger::default()))
        .then_some(())?;
        step.area = label(&mut at, scene)?;
        // What follows a command and a dash or colon says what the command does.
        let mut explains = false;
        while let Some(token) = at.peek() {
            if step.occasion(&mut at, scene) || idle(&mut at) {
                continue;
            }
            if let Some(inside) = at.aside() {
                step.aside(inside, scene)?;
                continue;
            }
            let limits = match explains || at.sees(p!("<reason>|without (errors|warnings)")) {
                true => at.sees(p!("if|only|unless|when|optional|as needed")),
                false => {
                    at.sees(p!("<condition>|prior|depending|otherwise|as (needed|appropriate)"))
                        || (at.sees(p!("for")) && !at.sees(p!("for (a|all|any|every|each|errors|issues)")))
                }
            };
            (!limits).then_some(())?;
            explains |= (token.is_mark(":-")
                || at.sees(p!("<reason>|without (errors|warnings)"))
                || at.sees(p!("to|which|so|and (fix|ensure|make sure|verify|check)")))
                && !commands(&step.words).is_empty()
                && !at.sees(p!("- (run|must|always)"));
            // "Format the C++ sources with …"
            let mut kind = at;
            let files = language(&mut kind, scene.context).filter(|_| kind.sees(p!("source*|file*|code")));
            step.area.extend(files.filter(|_| !explains));
            step.words.extend((!explains).then_some(*token));
            at.take(Some);
        }
        Some(step)
    }

    fn limit(&self, when: &mut Trigger) {
        if !self.area.is_empty() {
            when.changed.clone_from(&self.area);
        }
    }

    /// Those that it names, or the one that its "run it" refers to.
    fn commands(&self, mut at: Cursor, place: &Place) -> Vec<String> {
        let refers_back = at.eat(p!("run [it|this|them|both]|do this [as (a|the) (final|last) step]"));
        match self.words.as_slice() {
            [line] if place.is_command => in_span(line, Verb::Run).unwrap_or_default(),
            _ if refers_back && at.at_end() => {
                command(&mut Cursor::new(place.opening, 0), Verb::Use).unwrap_or_default()
            }
            words => commands(words),
        }
    }

    fn occasion(&mut self, at: &mut Cursor, scene: Scene) -> bool {
        let mut when = self.when.clone().unwrap_or_default();
        let found = at.attempt(|at| {
            if at.eat(p!("(to|always) (validate|verify) <work>")) {
                return Some(());
            }
            at.eat(p!("only|once [,]|immediately"));
            triggers(at, scene, &mut when).then_some(())
        });
        if found.is_some() {
            self.when = Some(when);
        }
        found.is_some()
    }

    /// An aside may give the occasion or the command. Unless it starts with a condition, the rest is comment.
    fn aside(&mut self, mut inside: Cursor<'a>, scene: Scene) -> Option<()> {
        let all = inside.ahead();
        inside.eat(p!("{always|must|run}"));
        if self.occasion(&mut inside, scene) {
            self.words.extend(all.iter().take_while(|word| p!("always|must|run").has(word.text)));
        } else if p!("definition of done").longest(all) == Some(all.len()) {
            self.when = title(all);
        } else if matches!(all, [only] if only.kind == Kind::Code) && commands(&self.words).is_empty() {
            self.words.extend(all);
        } else if inside
            .sees(p!("<condition>|optional|recommended|or|as needed|for (<hedge>|ui|backend|frontend)"))
        {
            return None;
        }
        Some(())
    }

    /// Whether it denies, offers a choice, or tells what something else does.
    fn is_doubtful(&self) -> bool {
        p!("shouldnt|mustnt|neednt|wont|doesnt|cant|cannot|unnecessary|ideally|feel free|too slow|<consult>
             |not|never|dont|no|avoid|skip|instead|or|either|one of|can|may|could|might|consider|prefer~*|try
             |recommended|<hedge>|example*|such as|like|runs|ran|will|automatically|uses|executes|fails|i|we
             |(is|are|gets) run|husky [pre_commit|pre_push] hook*|backend|frontend|?")
        .occurs_in(&self.words)
            || (p!("ci").occurs_in(&self.words) && !p!("ci (checks|gate*|lint)").occurs_in(&self.words))
    }

    /// Whether it is a duty even with no occasion: "Always run `a`", "Ensure the tests pass: `a`".
    fn is_standing(&self) -> bool {
        let mut at = Cursor::new(&self.words, 0);
        if self.words.get(1..).is_some_and(|rest| Cursor::new(rest, 0).sees(p!("must (pass|succeed)"))) {
            return true;
        }
        match at.eat(p!("always run|<agent> must (run|execute)")) {
            true => at.ahead().iter().all(|token| token.kind != Kind::Word || p!("and").has(token.text)),
            false => at.eat(p!("[always] (ensure|make sure)")) && p!("pass*|formatted").occurs_in(at.ahead()),
        }
    }

    fn is_order(&self) -> bool {
        let is_label = self.words.first().is_some_and(|first| first.is_mark(":") || first.kind == Kind::Code)
            || self.words.windows(2).any(|pair| pair[0].is_mark(":") && pair[1].kind == Kind::Code);
        // In "maintainers run it" the verb opens no clause.
        let opens_order = |index: usize| {
            let at = Cursor::new(&self.words, index);
            (index == 0 || at.follows(",:;-(") || at.follows_word(p!("and|then")))
                && at.sees(p!("{<agent>|should|need to|please|first|then|also|(be sure|remember) to}
                    (run|re_run|do this|use|execute|verify|validate|check|ensure|make sure|format|regenerate)"))
        };
        is_label || p!("must|always|pass*").occurs_in(&self.words) || (0..self.words.len()).any(opens_order)
    }
}

/// The occasion that a checklist's name implies.
fn title(words: &[Token]) -> Option<Trigger> {
    let before = |moment| Trigger { before: vec![moment], ..Trigger::default() };
    let mut at = Cursor::new(words, 0);
    let titles = [
        (p!("(pr|pull_request|pre_push|pre_pr|pre_merge) (checklist|checks)"), before(Moment::Push)),
        (
            p!("definition of done|(completion|final|validation|verification|review|done) (checklist|gate*) [for agents]
                 |(mandatory|required) (validation|verification|checks|quality checks) [steps]|validation steps"),
            before(Moment::Finish),
        ),
        (p!("read [these|this] first|required reading|(start|begin) by reading"), Trigger { ahead_of_change: true, ..Trigger::default() }),
    ];
    at.choose(&titles).filter(|_| at.at_pause() || at.sees(p!("="))).cloned()
}

fn is_about_checks(heading: &[Token]) -> bool {
    let checks = p!(
        "[testing and|required] (validation|verification|quality (gates|checks)) [and (handoff|completion)]"
    );
    checks.longest(heading) == Some(heading.len())
}

/// "Run `a` and `b`", and not a word more.
fn is_plain_order(words: &[Token]) -> bool {
    let rest = |word: &Token| word.kind != Kind::Word || p!("and|then|locally").has(word.text);
    Cursor::new(words, 0).sees(p!("run")) && words.iter().skip(1).all(rest)
}

fn commands(words: &[Token]) -> Vec<String> {
    let spans = words.iter().enumerate().filter(|(_, token)| token.kind == Kind::Code);
    let read = |(index, token): (usize, &Token)| {
        let is_run = Cursor::new(words, index).follows_word(p!("run~|execute"));
        in_span(token, if is_run { Verb::Run } else { Verb::Use })
    };
    spans.filter_map(read).flatten().collect()
}
