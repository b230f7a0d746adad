//! Walks through one sentence and tries the frames wherever a clause starts.

use crate::Origin;
use crate::frames::{FRAMES, Frame, Meaning, RIDERS, Why};
use crate::grammar::Scene;
use crate::grammar::work::ordinary;
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// What earlier words make of the clauses that follow.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    /// They hold only sometimes: "During a release, …".
    pub conditional: bool,
    /// They are someone else's words, or a question.
    pub reported: bool,
    /// They yield to the user's word: "Unless I say so, …".
    pub asks: bool,
}

/// What a sentence says.
#[derive(Default)]
pub struct Reading {
    pub meanings: Vec<Meaning>,
    /// The token at which the first of them starts.
    pub from: Option<usize>,
}

/// Whether any frame could match. Most sentences of a message end here.
pub fn has_cue(tokens: &[Token]) -> bool {
    p!("not|dont|donts|never|no|nos|nothing|mustnt|shouldnt|didnt|nobody|stop|sync|avoid|refrain
         |without|except|but|besides|excluding|apart|other|only
         |exclusively|instead|rather|always|must|should|keep|stay|steer|stick|leave|treat|consider
         |limit|restrict|confine|scope|hands
         |hands-off|off|off-limits|frozen|read-only|readonly|immutable|untouched|untouchable
         |append-only|protected|restricted
         |forbidden|prohibited|banned|disallowed|before|prior|after|if|when|whenever|pre-commit|sure
         |ensure|pass|use|sign|import|define|declare|unchanged|stays|stdlib|all|everything|any|every|each|ask
         |need*|require*|approval|approved|cannot|cant|doesnt|branch*|through [a] pr*|prefix|catch
         |sign-off|per commit|pin|read|can|may|free|fine|ok|okay|allowed|ahead|push|commit
         |force-push|merge|rebase|amend|publish
         |run|open|create|game|unfrozen|editable|drop|lift|forget|remove|cancel|scrap|ignore|your|safe
         |welcome|alright|conventional")
    .occurs_in(tokens)
}

/// What a heading or lead-in makes of everything under it.
pub fn setting_of_lead(words: &[Token], is_heading: bool) -> Setting {
    let at = Cursor::new(words, 0);
    let opens = if is_heading { at.sees(p!("after|in|on|for")) } else { starts_condition(at) };
    let limits_from = |index| {
        let at = Cursor::new(words, index);
        let limits = at.sees(p!("if|when|whenever|while|during|until|unless|in case|only (to|for|in)"))
            || (at.sees(p!("for")) && at.follows_word(p!("rules")));
        (limits || (index == 0 && opens)) && !is_idle(at)
    };
    let names_occasion = is_heading && p!("(review|plan|planning|debug) mode|docs_only").occurs_in(words);
    let conditional = names_occasion || (0..words.len()).any(limits_from);
    let is_sample =
        p!("example*|sample*").occurs_in(words) && words.len() <= 4 && !p!("<rules>").occurs_in(words);
    Setting { conditional, reported: is_sample || (!is_heading && is_report(words)), asks: false }
}

/// Whether a paragraph that opens so is about one occasion: "When you review a change, …".
pub fn opens_occasion(sentence: &[Token]) -> bool {
    let at = Cursor::new(sentence, 0);
    at.sees(p!("when|while|during")) && !is_idle(at)
}

/// Reads a sentence whose first `lead` tokens come from the lead-ins above it.
pub fn read(tokens: &[Token], lead: usize, scene: Scene, inherited: Setting) -> Reading {
    let (setting, reading) = (Setting::default(), Reading::default());
    let mut walk = Walk { tokens, lead, scene, inherited, setting, mood: Mood::Open, reading };
    let mut index = 0;
    while index < tokens.len() {
        index = walk.step(index).unwrap_or(index).max(index + 1);
    }
    walk.reading
}

/// What sort of main clause came last. It tells "fix it and never …" from "they read it and never …".
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mood {
    Open,
    Order,
    /// An order to change files.
    Task,
    Description,
    /// "The tests are flaky": no verb for a later "don't …" to run parallel to.
    State,
}

struct Walk<'a> {
    tokens: &'a [Token<'a>],
    lead: usize,
    scene: Scene<'a>,
    inherited: Setting,
    setting: Setting,
    mood: Mood,
    reading: Reading,
}

impl<'a> Walk<'a> {
    /// Reads what starts at this token, and gives the index to go on from.
    fn step(&mut self, index: usize) -> Option<usize> {
        let mut at = Cursor::new(self.tokens, index);
        let token = at.peek()?;
        if token.kind == Kind::Mark {
            self.pause(index);
            return None;
        }
        let (after_pause, after_comma) = (index == 0 || at.follows(",;:-()"), at.follows(","));
        let joined = at.eat(p!("and|but|so|then"));
        let polite = at.sees(p!("please|pls|plz"));
        if self.mood == Mood::Task
            && let Some(next) = self.apply(RIDERS, at)
        {
            return Some(next);
        }
        // People leave out the comma: "fix the bug just dont touch the tests".
        let runs_on = matches!(self.mood, Mood::Task | Mood::Order) && at.sees(p!("just (dont|do not)"));
        if !(after_pause || joined || polite || runs_on) {
            return None;
        }
        at.eat(p!("{please|pls|plz|also|just|now|ok|okay|yes|yeah|sure|oh|btw|again|then|and|but|really
               |absolutely|definitely|seriously
              |important|critical|whatever you do|obviously|still|simply|generally|therefore|finally
              |likewise|which (means|is why)|for that reason
              |in addition}"));
        // "2.1 Agents must not …"
        at.take(|token| {
            (token.text.contains('.') && token.text.chars().all(|c| c.is_ascii_digit() || c == '.'))
                .then_some(())
        });
        let is_parallel = !polite && (after_comma || joined) && !p!("so").has(token.text);
        let is_about_subject = is_parallel
            && match self.mood {
                Mood::Description => {
                    at.sees(p!("never|no|only"))
                        || (joined && at.sees(p!("dont|do not|must|should|leave|keep|stay")))
                }
                Mood::State => joined && at.sees(p!("never")),
                _ => false,
            };
        // "…, and never `git push --tags`" has no verb that could describe anything.
        let names_command = !p!("note that").occurs_in(at.behind())
            && at.sees(p!("never|no"))
            && at.ahead().get(1).is_some_and(|next| next.kind == Kind::Code);
        // Nor does a note such as "third-party code, never edit".
        let mut note = at;
        let is_note = after_comma
            && !joined
            && note.eat(p!("never (edit|modify|touch|hand_edit) [<by-hand>]"))
            && note.at_pause();
        // Among rules, "four spaces, no tabs" describes nothing.
        let is_terse = self.scene.among_rules
            && after_comma
            && at.sees(p!("no|never"))
            && !p!("is|are|has|have|uses|returns|it|they").occurs_in(at.behind());
        if (names_command || is_terse || is_note || !is_about_subject)
            && let Some(next) = self.apply(FRAMES, at)
        {
            self.mood = Mood::Order;
            return Some(next);
        }
        // In a file, a prohibition on an unknown subject is still one to pin.
        if is_about_subject
            && self.scene.context.origin == Origin::File
            && at.sees(p!("do not|must (not|never)"))
        {
            self.reading.meanings.push(Meaning::Unchecked(Why::NotUnderstood));
            self.reading.from.get_or_insert(index.max(self.lead));
        }
        self.observe(at);
        Some(at.position() + usize::from(!at.at_pause()))
    }

    fn pause(&mut self, index: usize) {
        let token = &self.tokens[index];
        if token.is_mark(":") && index >= self.lead {
            let before = &self.tokens[self.lead.max(index.saturating_sub(REACH / 2))..index];
            self.setting.reported |=
                before.rsplit(|token| token.is_mark(":;-")).next().is_some_and(is_report);
        }
        if token.is_mark(";") || index + 1 == self.lead {
            // What a lead-in implies is inherited; its own clauses are over.
            self.setting.conditional = false;
            self.setting.reported &= index >= self.lead;
        }
        if token.is_mark(";:-") {
            self.mood = Mood::Open;
        }
    }

    /// Notes what a clause that states no rule means for the next one.
    fn observe(&mut self, at: Cursor) {
        let clause = at.ahead().split(|token| token.kind == Kind::Mark).next().unwrap_or_default();
        let asks =
            p!("why|what|how|which|who|(is|are|was|were|does|did|should|can|could|would|will|do) (i|we|it
               |that|this|the|there|they)");
        let is_question = at.sees(asks) && self.tokens.last().is_some_and(|token| token.is_mark("?"));
        let reports =
            p!("says|said|say that|claims|told (me|us|him|her|them)|tell~* (me|us|users|them|people) to");
        if at.sees(p!("<consent>")) {
            self.setting.asks = true;
        } else if starts_condition(at)
            && (self.mood == Mood::Open || at.sees(p!("if|when|during|while|in|on")))
        {
            self.setting.conditional |= !is_idle(at);
        } else if is_question
            || (reports.occurs_in(clause) && !p!("(i|we) [already|just] said").occurs_in(clause))
        {
            self.setting.reported = true;
        } else if at.sees(p!(
            "[(can|could|would) you [please]|(i|we) (need|want) [you] to|lets|try to|go ahead and] <task>"
        )) {
            self.mood = Mood::Task;
        } else if at.sees(p!("<imperative>")) && !at.sees(p!("note that")) && self.mood != Mood::Description {
            self.mood = if self.mood == Mood::Task { Mood::Task } else { Mood::Order };
        } else if self.mood == Mood::Open && clause.len() > 1 {
            let is_state = p!("is|are|its|theyre|im|thats|looks|seems|i|we").occurs_in(clause);
            self.mood = if is_state { Mood::State } else { Mood::Description };
        }
    }

    fn apply(&mut self, frames: &[Frame], from: Cursor<'a>) -> Option<usize> {
        let (meanings, at) = frames.iter().find_map(|frame| {
            let mut at = from;
            let meanings = frame(&mut at, self.scene)?;
            // What lies wholly in the lead-in was read with it.
            (at.position() >= self.lead.max(1)).then_some((meanings, at))
        })?;
        let so_far = &self.tokens[at.position().saturating_sub(REACH)..at.position()];
        let is_question = at.peek().is_some_and(|token| token.is_mark("?"))
            && !p!("(can|could|would) you|ok|okay|please").occurs_in(so_far);
        if self.setting.reported || is_question {
            return Some(at.position());
        }
        // A duty that starts in the lead-in has read the lead-in's condition as its trigger.
        let has_trigger = from.position() < self.lead
            && meanings.iter().all(|meaning| !matches!(meaning, Meaning::Ban { .. }));
        let conditional = self.setting.conditional || (self.inherited.conditional && !has_trigger);
        let starts_for_now = Cursor::new(self.tokens, self.lead).sees(p!("<for-now>"));
        let asks = self.setting.asks || self.inherited.asks;
        self.reading.meanings.extend(meanings.into_iter().filter_map(|meaning| match meaning {
            Meaning::Permit { .. } | Meaning::Drop(_) if conditional => None,
            _ if conditional => Some(Meaning::Unchecked(Why::Conditional)),
            Meaning::Ban { deed, ask, for_now } => {
                Some(Meaning::Ban { deed, ask: ask || asks, for_now: for_now || starts_for_now })
            }
            meaning => Some(meaning),
        }));
        self.reading.from.get_or_insert(from.position());
        Some(at.position())
    }
}

fn starts_condition(at: Cursor) -> bool {
    at.sees(p!("<condition>|<in>|on|for|at|with|otherwise|as (a|an|the)")) && !at.sees(p!("only"))
}

/// Whether a clause only looks like a condition.
fn is_idle(mut at: Cursor) -> bool {
    let mut work = at;
    if work.eat(p!("when|whenever|while")) && ordinary(&mut work).is_some_and(|work| !work.is_major) {
        return true;
    }
    at.eat(p!("<everywhere>|<for-now>|for that reason|for (python|javascript) (scripts|commands)
         |for [all|other] (<agent>|ais|llms|developers)
         |in (general|particular|short|the meantime)
         |for (safety|security|the record|(security|safety) reasons)
         |while (youre|you are) at it|as (always|usual|a rule|a reminder)
         |(before|when) you (start|begin)
         |(on|at) (session (boot|start)|the start of (a|each|every) (session|task))
         |<idle>"))
        && (at.at_pause() || at.sees(p!("<imperative>")))
}

/// Whether these words, before a colon, announce a quotation.
fn is_report(words: &[Token]) -> bool {
    let reporting =
        p!("says|said|saying|reads|wrote|prints|printed|shows|returns|returned|replied|log*|output|error*
         |message|traceback|quote|comment
         |banner|header|text|sentence|translate|(i|we) (get|got|see)");
    let is_label = p!("<ban>|rule*|handle~|guideline*|convention*|(i|we) [already] said").occurs_in(words);
    let is_short_report =
        p!("<the> (log*|output|error|traceback)|it says|i (get|got)").longest(words) == Some(words.len());
    is_specification(words)
        || (!is_label && reporting.occurs_in(words) && (words.len() > 2 || is_short_report))
}

/// "Add a `--dry-run` option:" and "Write a guide with these rules:" say what to build.
fn is_specification(words: &[Token]) -> bool {
    let is_flag = |word: &Token| word.text.starts_with("--");
    let builds = Cursor::new(words, 0).sees(p!("[please] (add|write|create|draft|implement)"));
    matches!(words, [only] if is_flag(only))
        || (builds
            && (words.iter().any(is_flag) || p!("option|flag|mode|rule*|guideline*|hook").occurs_in(words)))
}
