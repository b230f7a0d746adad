//! A clause, sorted into its occasion, its order and its explanation.

use super::due::title;
use crate::grammar::Scene;
use crate::grammar::changes::{label, placed_label};
use crate::grammar::commands::{Verb, in_span};
use crate::grammar::languages::language;
use crate::grammar::literals::literal;
use crate::grammar::tail::idle;
use crate::grammar::triggers::{Trigger, triggers};
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// A clause with its occasions and asides taken out.
#[derive(Default)]
pub struct Step<'a> {
    pub words: Vec<Token<'a>>,
    /// What follows the command or file, and says what it is for.
    pub purpose: Vec<Token<'a>>,
    pub when: Option<Trigger>,
    /// The files that its label names.
    area: Vec<String>,
}

impl<'a> Step<'a> {
    /// `None` if the clause has a condition that is not understood.
    pub fn of(clause: &'a [Token<'a>], scene: Scene) -> Option<Self> {
        (clause.len() <= 2 * REACH).then_some(())?;
        let (mut at, mut step) = (Cursor::new(clause, 0), Self::default());
        (!at.sees(p!("for|on|<in>"))
            || at.sees(p!("<everywhere>|<before-work>|for (all|any|every) change*"))
            || triggers(&mut { at }, scene, &mut Trigger::default()))
        .then_some(())?;
        step.area = at.attempt(|at| placed_label(at, scene)).or_else(|| label(&mut at, scene))?;
        while let Some(token) = at.peek() {
            if step.occasion(&mut at, scene)
                || idle(&mut at)
                || at.eat(p!("<overruled>|[with|and] <no-findings>"))
            {
                continue;
            }
            if let Some(inside) = at.aside() {
                step.aside(inside, scene)?;
                continue;
            }
            let explains = !step.purpose.is_empty() || step.is_explained_at(at, scene);
            let limits = match explains || at.sees(p!("<reason>|without (errors|warnings)")) {
                true => at.sees(p!("if|only|unless|when|optional|as needed")),
                false => {
                    at.sees(p!("<condition>|prior|depending|otherwise|as (needed|appropriate)"))
                        || (at.sees(p!("for"))
                            && !at.sees(p!(
                                "for (a|all|any|every|each|errors|issues|(this|the) (project|repo*))"
                            )))
                }
            };
            (!limits).then_some(())?;
            // "Format the C++ sources with …"
            let mut kind = at;
            let files = language(&mut kind, scene.context).filter(|_| kind.sees(p!("source*|file*|code")));
            step.area.extend(files.filter(|_| !explains));
            if explains { &mut step.purpose } else { &mut step.words }.push(*token);
            at.take(Some);
        }
        Some(step)
    }

    /// What follows a command or a file and a dash, a colon or "to" says what it is for.
    fn is_explained_at(&self, at: Cursor, scene: Scene) -> bool {
        let starts = at.sees(p!(":|-|<reason>|without (errors|warnings)|to|which|so
             |and (fix|ensure|make sure|verify|check|confirm|resolve|include|share|report)"));
        let for_check = at.sees(p!("for {static|code|style|type} (<check>|checking|analysis)"));
        let reads = p!("<study>").occurs_in(&self.words);
        let is_file = |word: &Token| literal(word, scene.context).is_some();
        match () {
            () if at.sees(p!("- (run|must|always|read)")) => false,
            () if reads && (starts || at.sees(p!("for"))) && self.words.iter().any(is_file) => true,
            () => (starts || for_check) && !commands(&self.words).is_empty(),
        }
    }

    pub fn limit(&self, when: &mut Trigger) {
        if !self.area.is_empty() {
            when.changed.clone_from(&self.area);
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
        inside.eat(p!("{always|must|run|pass|required|mandatory|be green|this}"));
        if self.occasion(&mut inside, scene) {
            self.words.extend(all.iter().take_while(|word| p!("always|must|run|mandatory").has(word.text)));
        } else if p!("definition of done").longest(all) == Some(all.len()) {
            self.when = title(all);
        } else if matches!(all, [only] if only.kind == Kind::Code) && self.takes_another_command() {
            self.words.extend(all);
        } else if inside
            .sees(p!("<condition>|optional|recommended|or|as needed|for (<hedge>|ui|backend|frontend)"))
        {
            return None;
        }
        Some(())
    }

    /// In "unit tests (`a`) and UI tests (`b`)" each aside has a command of its own.
    fn takes_another_command(&self) -> bool {
        let since = self.words.rsplit(|word| p!("and").has(word.text)).next().unwrap_or_default();
        commands(since).is_empty()
    }

    /// Whether it denies, offers a choice, or tells what something else does.
    pub fn is_doubtful(&self) -> bool {
        let is_choice = |index| {
            let at = Cursor::new(&self.words, index);
            let is_label = at.ahead().iter().take(3).any(|next| next.is_mark(":"));
            at.sees(p!("or"))
                && !is_label
                && self.words[index].source != "/"
                && !at
                    .back()
                    .sees(p!("(add|create|write|update|new) or (add|create|write|update|updated|refresh)"))
        };
        let is_promise = p!("i (must|always|should)").occurs_in(&self.words);
        p!("shouldnt|mustnt|neednt|wont|doesnt|cant|cannot|unnecessary|ideally|feel free|too slow|<consult>
             |not|never|dont|no|avoid|skip|instead|rather|either|one of|can|may|could|might|consider
             |prefer~*|try
             |recommended|<hedge>|example*|such as|like|runs|ran|will|(runs|run|is|are) automatically|uses
             |executes
             |fails|we|(is|are|gets) run|husky [pre_commit|pre_push] hook*|backend|frontend|?")
        .occurs_in(&self.words)
            || (0..self.words.len()).any(is_choice)
            || (p!("i").occurs_in(&self.words) && !is_promise)
            || (p!("ci").occurs_in(&self.words) && !p!("ci (checks|gate*|lint)").occurs_in(&self.words))
    }

    /// Whether it insists.
    pub fn is_firm(&self) -> bool {
        p!("must|always|mandatory").occurs_in(&self.words)
    }

    /// "Run `a` and `b`", and not a word more.
    pub fn is_plain_order(&self) -> bool {
        let rest = |word: &Token| word.kind != Kind::Word || p!("and|then|locally").has(word.text);
        Cursor::new(&self.words, 0).sees(p!("run")) && self.words.iter().skip(1).all(rest)
    }

    /// "…, always run:"
    pub fn is_bare_order(&self) -> bool {
        let end = self.words.iter().rposition(|word| word.kind != Kind::Mark);
        end.is_some_and(|end| p!("run|execute|read").has(self.words[end].text))
    }

    /// "Make sure that the types are right by running:"
    pub fn assures_by_running(&self) -> bool {
        Cursor::new(&self.words, 0).sees(p!("[always] (ensure|make sure)"))
            && p!("by running :").occurs_in(&self.words)
            && p!("<check>|pass*").occurs_in(&self.words)
    }

    /// The places in its words where an order can start, past any "always" or "you must".
    pub fn orders(&self) -> impl Iterator<Item = Cursor<'_>> {
        (0..self.words.len()).filter_map(|index| {
            let mut at = Cursor::new(&self.words, index);
            // In "maintainers run it" the verb opens no clause.
            (index == 0 || at.follows(",:;-(") || at.follows_word(p!("and|then|so|must|always")))
                .then_some(())?;
            at.eat(p!(
                "{<agent>|i|must|should|[will] need to|always|please|first|then|also|carefully|automatically
                 |immediately|additionally|critical|important
                 |(be sure|make sure|remember|dont forget|is required) to|make sure you [have]}"
            ));
            Some(at)
        })
    }
}

/// The commands in the code spans among these words.
pub fn commands(words: &[Token]) -> Vec<String> {
    let spans = words.iter().enumerate().filter(|(_, token)| matches!(token.kind, Kind::Code | Kind::Quote));
    let read = |(index, token): (usize, &Token)| {
        let (at, after) = (Cursor::new(words, index), Cursor::new(words, index + 1));
        // "Lint: `selene lua`", "`dialyze all` must pass"
        let is_labelled =
            at.follows(":") && at.back().follows_word(p!("<check>")) && token.text.contains(' ');
        let is_run = at.follows_word(p!("run~|execute"))
            || is_labelled
            || (after.sees(p!("<passing>")) && token.text.contains(' '));
        in_span(token, if is_run { Verb::Run } else { Verb::Use })
    };
    spans.filter_map(read).flatten().collect()
}
