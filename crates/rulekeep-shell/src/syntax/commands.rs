//! Lists, pipelines, compound commands and redirections.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::{Heredoc, Parser, ends_word};
use super::*;

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    pub fn script(&mut self) -> List {
        let list = self.list();
        if !self.rest.is_empty() {
            self.fail("a word or bracket is out of place");
        }
        list
    }

    /// Reads commands up to a word or bracket that closes them.
    pub fn list(&mut self) -> List {
        let mut list = List::new();
        loop {
            self.skip_lines();
            if matches!(self.peek(), None | Some(b')' | b';')) || CLOSERS.contains(&self.peek_keyword()) {
                return list;
            }
            let links = self.chain();
            let background = self.eat("&");
            list.push(Chain { links, background });
            let ends_arm = self.rest.starts_with(";;") || self.rest.starts_with(";&");
            if ends_arm || !(background || self.eat(";") || self.peek() == Some(b'\n')) {
                return list;
            }
        }
    }

    fn chain(&mut self) -> Vec<(Joint, Pipeline)> {
        let mut links = vec![(Joint::And, self.pipeline())];
        loop {
            let joint = match () {
                () if self.eat("&&") => Joint::And,
                () if self.eat("||") => Joint::Or,
                () => return links,
            };
            self.skip_lines();
            links.push((joint, self.pipeline()));
        }
    }

    fn pipeline(&mut self) -> Pipeline {
        let mut negated = false;
        loop {
            if self.eat_keyword("!") {
                negated = !negated;
            } else if self.eat_keyword("time") || self.eat_keyword("coproc") {
                self.eat_keyword("-p");
            } else {
                break;
            }
        }
        let mut stages = vec![self.stage()];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines();
            stages.push(self.stage());
        }
        Pipeline { negated, stages }
    }

    fn stage(&mut self) -> Stage {
        self.skip_blanks();
        self.count_word();
        let keyword = self.peek_keyword();
        let opens =
            matches!(keyword, "{" | "if" | "while" | "until" | "for" | "select" | "case" | "function" | "[[");
        if !opens && self.peek() != Some(b'(') {
            return self.simple();
        }
        self.take(keyword.len());
        let command = self.nested(|parser| parser.compound(keyword));
        let mut redirects = Vec::new();
        self.skip_blanks();
        while let Some(redirect) = self.redirect() {
            redirects.push(redirect);
            self.skip_blanks();
        }
        Stage { command, redirects }
    }

    fn compound(&mut self, keyword: &str) -> Command {
        match keyword {
            "{" => Command::Group(self.list_until("}")),
            "if" => self.conditional(),
            "while" | "until" => {
                Command::While { until: keyword == "until", condition: self.list(), body: self.body() }
            }
            "for" | "select" => self.for_loop(),
            "case" => self.case(),
            "[[" => self.test(),
            "function" => {
                self.skip_blanks();
                let name = self.take_until(ends_word).to_owned();
                self.function(name)
            }
            _ => match self.arithmetic() {
                Some(expression) => Command::Arithmetic(expression),
                None => {
                    self.expect("(");
                    let list = self.list();
                    self.expect(")");
                    Command::Subshell(list)
                }
            },
        }
    }

    fn list_until(&mut self, closer: &str) -> List {
        let list = self.list();
        self.expect_keyword(closer);
        list
    }

    fn body(&mut self) -> List {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("{") {
            return self.list_until("}");
        }
        self.expect_keyword("do");
        self.list_until("done")
    }

    fn conditional(&mut self) -> Command {
        let mut arms = vec![(self.list_until("then"), self.list())];
        while self.eat_keyword("elif") {
            self.count_word();
            arms.push((self.list_until("then"), self.list()));
        }
        let otherwise = if self.eat_keyword("else") { self.list() } else { List::new() };
        self.expect_keyword("fi");
        Command::If { arms, otherwise }
    }

    fn for_loop(&mut self) -> Command {
        self.skip_blanks();
        if let Some(header) = self.arithmetic() {
            return Command::Count { header, body: self.body() };
        }
        let name = self.take_until(ends_word).to_owned();
        self.skip_lines();
        let words = self.eat_keyword("in").then(|| {
            std::iter::from_fn(|| {
                self.skip_blanks();
                self.word()
            })
            .collect()
        });
        Command::For { name, words, body: self.body() }
    }

    fn case(&mut self) -> Command {
        self.skip_blanks();
        let subject = self.word().unwrap_or_default();
        self.expect_keyword("in");
        let mut arms = Vec::new();
        self.skip_lines();
        while !self.rest.is_empty() && self.peek_keyword() != "esac" {
            self.eat("(");
            let mut patterns = Vec::new();
            loop {
                self.skip_blanks();
                patterns.extend(self.word());
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")");
            let body = self.list();
            let ends = [(";;&", ArmEnd::TestNext), (";;", ArmEnd::Stop), (";&", ArmEnd::RunNext)];
            let end = ends.into_iter().find(|(text, _)| self.eat(text)).map_or(ArmEnd::Stop, |(_, end)| end);
            arms.push(CaseArm { patterns, body, end });
            self.skip_lines();
        }
        self.expect_keyword("esac");
        Command::Case { subject, arms }
    }

    fn test(&mut self) -> Command {
        let mut words = Vec::<Word>::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("]]") {
                return Command::Test(words);
            }
            let word = if words.last().is_some_and(|word| bare(word) == Some("=~")) {
                Some(self.regex_word())
            } else if let Some(operator) =
                ["&&", "||", "(", ")", "<", ">"].into_iter().find(|text| self.eat(text))
            {
                self.count_word();
                Some(vec![Part::Bare(operator.to_owned())])
            } else {
                self.word()
            };
            let Some(word) = word else {
                self.fail("`[[` is not closed");
                return Command::Test(words);
            };
            words.push(word);
        }
    }

    fn function(&mut self, name: String) -> Command {
        self.eat_empty_brackets();
        self.skip_lines();
        Command::Function { name, body: Rc::new(self.nested(Self::stage)) }
    }

    fn eat_empty_brackets(&mut self) -> bool {
        self.skip_blanks();
        let after =
            self.rest.strip_prefix('(').and_then(|rest| rest.trim_start_matches(' ').strip_prefix(')'));
        after.map(|after| self.rest = after).is_some()
    }

    fn simple(&mut self) -> Stage {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::<Word>::new(), Vec::new());
        loop {
            self.skip_blanks();
            let declares = |word: &Word| {
                matches!(bare(word), Some("export" | "local" | "declare" | "typeset" | "readonly"))
            };
            if let Some(redirect) = self.redirect() {
                redirects.push(redirect);
            } else if words.first().is_none_or(declares)
                && let Some(assignment) = self.assignment()
            {
                assignments.push(assignment);
            } else if let Some(word) = self.word() {
                if words.is_empty()
                    && let Some(name) = bare(&word)
                    && self.eat_empty_brackets()
                {
                    return Stage { command: self.function(name.to_owned()), redirects };
                }
                words.push(word);
            } else {
                break;
            }
        }
        if assignments.is_empty() && words.is_empty() && redirects.is_empty() {
            self.fail("a command is missing");
        }
        Stage { command: Command::Simple { assignments, words }, redirects }
    }

    fn assignment(&mut self) -> Option<Assignment> {
        let (name, after) = self.rest.split_at(name_length(self.rest));
        let (index, after) = match after.strip_prefix('[') {
            Some(inside) => {
                let end = inside.bytes().position(|byte| byte == b']' || ends_word(byte))?;
                (Some(&inside[..end]), inside[end..].strip_prefix(']')?)
            }
            None => (None, after),
        };
        let append = after.starts_with("+=");
        self.rest = after[usize::from(append)..].strip_prefix('=').filter(|_| !name.is_empty())?;
        self.count_word();
        let index =
            index.map(|text| self.nested(|outer| outer.aside(text, |inner| inner.word_until(|_| false))));
        let value = if self.eat("(") {
            let items = std::iter::from_fn(|| {
                self.skip_lines();
                self.word()
            });
            let items = items.collect();
            self.expect(")");
            Assigned::Array(items)
        } else {
            Assigned::One(self.word().unwrap_or_default())
        };
        Some(Assignment { name: name.to_owned(), index, append, value })
    }

    fn redirect(&mut self) -> Option<Redirect> {
        use RedirectKind::*;
        const OPERATORS: [(&str, RedirectKind); 12] = [
            ("<<<", HereString),
            ("<<-", Heredoc),
            ("<<", Heredoc),
            ("<>", ReadWrite),
            ("<&", Duplicate),
            ("<", Read),
            (">>", Append),
            (">&", Duplicate),
            (">|", Write),
            (">", Write),
            ("&>>", Append),
            ("&>", Write),
        ];
        let named =
            self.rest.strip_prefix('{').map(name_length).filter(|&n| self.rest[n + 1..].starts_with('}'));
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (number, after) = self.rest.split_at(named.map_or(digits, |length| length + 2));
        if !after.starts_with(['<', '>', '&'])
            || after[1..].starts_with('(')
            || (!number.is_empty() && after.starts_with('&'))
        {
            return None;
        }
        let (operator, kind) = OPERATORS.into_iter().find(|(text, _)| after.starts_with(text))?;
        let descriptor = if number.is_empty() {
            u32::from(!operator.starts_with('<'))
        } else {
            number.parse().unwrap_or(10)
        };
        self.take(number.len() + operator.len());
        self.skip_blanks();
        let (before, target) = (self.rest, Rc::new(OnceCell::new()));
        let Some(word) = self.word() else {
            self.fail("a redirection has no file");
            return None;
        };
        if kind == Heredoc {
            let spelled = &before[..before.len() - self.rest.len()];
            let delimiter = spelled.replace(['\'', '"', '\\'], "");
            let (quoted, strip_tabs) = (delimiter != spelled, operator == "<<-");
            self.heredocs.push(self::Heredoc { delimiter, quoted, strip_tabs, text: Rc::clone(&target) });
        } else {
            target.get_or_init(|| word);
        }
        Some(Redirect { descriptor, kind, target })
    }
}
