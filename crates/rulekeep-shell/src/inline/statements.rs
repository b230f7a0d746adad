//! Parses statements.

use std::rc::Rc;

use super::tokens::{Token, tokens};
use super::{Expression, Function, Language, Statement};

const MAX_DEPTH: usize = 32;

pub struct Parser<'t> {
    /// In reverse, so that the next one is popped.
    tokens: Vec<Token<'t>>,
    pub language: Language,
    pub depth: usize,
    /// Nothing has been skipped.
    pub is_whole: bool,
}

/// The statements, and whether all of the code was understood.
pub fn parse(code: &str, language: Language) -> (Vec<Statement>, bool) {
    let mut parser = Parser::new(code, language, 0);
    (parser.until(&Token::Sign("end of code")), parser.is_whole)
}

pub fn assign(target: Expression, value: Expression) -> Expression {
    Expression::Assign(Box::new(target), Box::new(value))
}

pub fn unknown() -> Expression {
    Expression::Other(Vec::new())
}

/// Statements that may or may not run.
fn perhaps(body: Vec<Statement>) -> Statement {
    Statement::If(unknown(), body, Vec::new())
}

impl<'t> Parser<'t> {
    pub fn new(code: &'t str, language: Language, depth: usize) -> Self {
        let mut tokens = tokens(code, language);
        tokens.reverse();
        Self { tokens, language, depth, is_whole: true }
    }

    pub fn peek(&self) -> Option<&Token<'t>> {
        self.tokens.last()
    }

    /// Whether `: type =` comes next, as in `p: Path = …`.
    pub fn is_annotation(&mut self) -> bool {
        matches!(self.tokens[..], [.., Token::Sign("="), Token::Name(_), Token::Sign(":")]) && self.eat(":")
    }

    /// Whether the brackets hold one item and a comma: a tuple, not a group.
    pub fn is_one_with_comma(&self) -> bool {
        matches!(self.tokens[..], [.., Token::Sign(")"), Token::Sign(","), _])
    }

    pub fn take(&mut self) -> Option<Token<'t>> {
        self.tokens.pop()
    }

    /// Whether a sign or keyword comes next.
    pub fn is_at(&self, word: &str) -> bool {
        matches!(self.peek(), Some(Token::Sign(next) | Token::Name(next)) if *next == word)
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.is_at(word) && self.take().is_some()
    }

    pub fn name(&mut self) -> Option<&'t str> {
        let Some(&Token::Name(name)) = self.peek() else { return None };
        self.take();
        Some(name)
    }

    /// Past the limit the rest of the code is dropped, which ends the recursion.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.tokens.clear();
            self.is_whole = false;
        }
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn until(&mut self, end: &Token) -> Vec<Statement> {
        let mut body = Vec::new();
        while self.peek().is_some_and(|next| next != end) {
            let left = self.tokens.len();
            if !(self.eat(";") || self.eat("\n")) {
                self.nested(|parser| parser.statement(&mut body));
            }
            if self.tokens.len() == left {
                self.take();
                self.is_whole = false;
            }
        }
        if *end != Token::Sign("\n") {
            self.take();
        }
        body
    }

    pub fn block(&mut self) -> Vec<Statement> {
        let mut body = Vec::new();
        let language = self.language;
        match language {
            Language::Python => {
                self.eat(":");
                let is_indented = self.eat("\n") && self.eat("indent");
                body = self.until(&Token::Sign(if is_indented { "dedent" } else { "\n" }));
                self.eat("\n");
            }
            _ if self.eat("{") => body = self.until(&Token::Sign("}")),
            Language::Ruby => body = self.until(&Token::Name("end")),
            _ => {
                self.nested(|parser| parser.statement(&mut body));
                self.eat(";");
            }
        }
        body
    }

    fn statement(&mut self, body: &mut Vec<Statement>) {
        const KEYWORDS: [&str; 26] = [
            "if", "for", "foreach", "while", "try", "finally", "do", "else", "except", "catch", "switch",
            "match", "class", "def", "function", "sub", "with", "import", "from", "return", "raise", "throw",
            "break", "continue", "unless", "assert",
        ];
        while ["async", "export", "const", "let", "var", "global"].into_iter().any(|word| self.eat(word)) {}
        let is_python = self.language == Language::Python;
        let is_call = |word| {
            matches!(word, "import" | "match" | "sub")
                && matches!(self.tokens[..], [.., Token::Sign("(" | "=" | "."), _])
        };
        let Some(keyword) = KEYWORDS.into_iter().find(|word| self.is_at(word) && !is_call(*word)) else {
            let action = Statement::Do(self.assignment());
            // Perl and Ruby put a condition after the statement.
            let is_guarded =
                !is_python && self.language != Language::JavaScript && (self.eat("if") || self.eat("unless"));
            return body.push(if is_guarded {
                Statement::If(Expression::Other(vec![self.expression()]), vec![action], Vec::new())
            } else {
                action
            });
        };
        self.take();
        match keyword {
            "if" => body.push(self.conditional()),
            "for" | "foreach" => body.push(self.for_loop()),
            "try" | "finally" | "do" => body.extend(self.block()),
            "with" => {
                while let (value, true) = (self.expression(), !self.tokens.is_empty()) {
                    body.push(Statement::Do(if self.eat("as") {
                        assign(self.expression(), value)
                    } else {
                        value
                    }));
                    if !self.eat(",") {
                        break;
                    }
                }
                body.extend(self.block());
            }
            "def" | "function" | "sub" => {
                let name = Expression::Name(self.name().unwrap_or("").to_owned());
                body.push(Statement::Do(assign(name, self.function())));
            }
            "import" | "from" if is_python => self.python_import(keyword == "from", body),
            "import" => body.push(Statement::Do(self.module_import())),
            "return" => body.push(Statement::Return(self.expression())),
            "raise" | "throw" => body.push(Statement::Do(Expression::Call(
                Box::new(Expression::Import("exit".into())),
                Vec::new(),
            ))),
            "assert" => body.push(Statement::Do(self.assignment())),
            "break" => body.push(Statement::Break),
            "continue" => body.push(Statement::Continue),
            _ => {
                let head = if self.is_at("{") { unknown() } else { self.head() };
                if self.eat("as") || self.eat("extends") {
                    self.expression();
                }
                let inner = self.block();
                body.extend(
                    [Statement::Do(head)].into_iter().chain((keyword != "class").then(|| perhaps(inner))),
                );
            }
        }
    }

    /// The condition of a block, which in JavaScript ends with its bracket.
    fn head(&mut self) -> Expression {
        if self.language == Language::Python || !self.eat("(") {
            return self.expression();
        }
        let condition = self.expression();
        self.is_whole &= self.eat(")");
        condition
    }

    fn conditional(&mut self) -> Statement {
        let (condition, then) = (self.head(), self.block());
        let otherwise = match () {
            () if self.eat("elif") || self.eat("elsif") => vec![self.nested(Self::conditional)],
            () if self.eat("else") => self.block(),
            () => Vec::new(),
        };
        Statement::If(condition, then, otherwise)
    }

    fn for_loop(&mut self) -> Statement {
        self.eat("await");
        let is_bracketed = self.language != Language::Python && self.eat("(");
        while ["const", "let", "var", "my"].into_iter().any(|word| self.eat(word)) {}
        let target = self.targets();
        let is_each = self.eat(if self.language == Language::JavaScript { "of" } else { "in" });
        let items = if is_each { self.tuple() } else { unknown() };
        let mut open = usize::from(is_bracketed);
        while open > 0 {
            match self.take() {
                Some(Token::Sign("(")) => open += 1,
                Some(Token::Sign(")")) | None => open -= 1,
                _ => {}
            }
        }
        Statement::For(target, items, self.block())
    }

    /// Parameters in brackets, then the body.
    pub fn function(&mut self) -> Expression {
        let listed = if self.eat("(") { self.arguments(")") } else { Vec::new() };
        let parameters = listed.into_iter().map(|(name, default)| {
            if name.is_empty() { default } else { assign(Expression::Name(name), default) }
        });
        let parameters = parameters.collect();
        if self.eat("->") {
            self.expression();
        }
        Expression::Function(Rc::new(Function { parameters, body: self.block() }))
    }

    fn dotted_name(&mut self) -> String {
        let mut name = self.name().unwrap_or("").to_owned();
        while self.eat(".") {
            name.extend([".", self.name().unwrap_or("")]);
        }
        name
    }

    fn python_import(&mut self, is_from: bool, body: &mut Vec<Statement>) {
        let module = if is_from { self.dotted_name() + "." } else { String::new() };
        self.eat("import");
        self.eat("(");
        loop {
            let name = self.dotted_name();
            let alias = if self.eat("as") { self.name() } else { is_from.then_some(name.as_str()) };
            body.extend(alias.map(|alias| {
                Statement::Do(assign(
                    Expression::Name(alias.to_owned()),
                    Expression::Import(format!("{module}{name}")),
                ))
            }));
            if !self.eat(",") || module.len() > 256 {
                break;
            }
        }
        self.eat(")");
    }

    /// `import a from "m"`, `import * as a from "m"` or `import { a, b as c } from "m"`.
    fn module_import(&mut self) -> Expression {
        let target = if self.eat("{") {
            let mut names = Vec::new();
            while let Some(name) = self.name() {
                let alias = if self.eat("as") { self.name().unwrap_or(name) } else { name };
                names.push((name.to_owned(), Expression::Name(alias.to_owned())));
                self.eat(",");
            }
            self.eat("}");
            Expression::Map(names)
        } else {
            let _ = self.eat("*") && self.eat("as");
            Expression::Name(self.name().unwrap_or("").to_owned())
        };
        self.eat("from");
        let module = vec![(String::new(), self.expression())];
        assign(target, Expression::Call(Box::new(Expression::Import("require".into())), module))
    }
}
