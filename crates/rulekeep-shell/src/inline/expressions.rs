//! Parses expressions.

use std::rc::Rc;

use super::statements::{Parser, assign, unknown};
use super::tokens::Token;
use super::{Expression, Function, Language, Statement};

/// Longer chains of operators or calls are unknown values, so that the tree stays shallow.
const MAX_CHAIN: usize = 48;

/// Each operator, what it is called in the tree, and its precedence.
const OPERATORS: [(&str, &str, u8); 29] = [
    ("or", "or", 1),
    ("||", "or", 1),
    ("??", "or", 1),
    ("and", "and", 2),
    ("&&", "and", 2),
    ("==", "==", 4),
    ("===", "==", 4),
    ("is", "==", 4),
    ("eq", "==", 4),
    ("!=", "!=", 4),
    ("!==", "!=", 4),
    ("in", "in", 4),
    ("not", "not in", 4),
    ("<", "<", 4),
    (">", ">", 4),
    ("<=", "other", 4),
    (">=", "other", 4),
    ("instanceof", "other", 4),
    ("|", "|", 5),
    ("&", "other", 5),
    ("^", "other", 5),
    ("+", "+", 6),
    (".", "+", 6),
    ("-", "other", 6),
    ("*", "other", 7),
    ("/", "/", 7),
    ("//", "other", 7),
    ("%", "%", 7),
    ("**", "other", 7),
];

fn function(parameters: Vec<Expression>, body: Vec<Statement>) -> Expression {
    Expression::Function(Rc::new(Function { parameters, body }))
}

fn one_or_list(mut items: Vec<Expression>) -> Expression {
    if items.len() == 1 { items.remove(0) } else { Expression::List(items) }
}

impl Parser<'_> {
    /// A whole expression statement. In Python, commas make a tuple on either side of `=`.
    pub fn assignment(&mut self) -> Expression {
        let left = self.tuple();
        if self.language == Language::Python && self.is_annotation() {
            self.expression();
        }
        if self.language == Language::Python && self.eat("=") {
            assign(left, self.nested(Self::assignment))
        } else {
            left
        }
    }

    pub fn tuple(&mut self) -> Expression {
        let mut items = vec![self.expression()];
        while self.eat(",") {
            items.push(self.expression());
        }
        one_or_list(items)
    }

    /// The names that a loop binds.
    pub fn targets(&mut self) -> Expression {
        let mut items = vec![self.postfix()];
        while self.eat(",") {
            items.push(self.postfix());
        }
        one_or_list(items)
    }

    pub fn expression(&mut self) -> Expression {
        self.nested(|parser| {
            let left = parser.binary(0);
            let is_python = parser.language == Language::Python;
            if (!is_python && parser.eat("=")) || parser.eat(":=") {
                return assign(left, parser.expression());
            }
            if let Some(sign) = ["+=", "/=", "-="].into_iter().find(|sign| parser.eat(sign)) {
                let old = if let Expression::Name(name) = &left {
                    Expression::Name(name.clone())
                } else {
                    unknown()
                };
                return assign(
                    left,
                    Expression::Binary(&sign[..1], Box::new(old), Box::new(parser.expression())),
                );
            }
            if parser.eat("=>") {
                let parameters = if let Expression::List(items) = left { items } else { vec![left] };
                return function(
                    parameters,
                    if parser.is_at("{") {
                        parser.block()
                    } else {
                        vec![Statement::Return(parser.expression())]
                    },
                );
            }
            let (condition, yes) = match () {
                () if is_python && parser.eat("if") => (parser.binary(0), left),
                () if !is_python && parser.eat("?") => (left, parser.expression()),
                () => return left,
            };
            parser.eat(if is_python { "else" } else { ":" });
            let choice = Statement::If(
                condition,
                vec![Statement::Return(yes)],
                vec![Statement::Return(parser.expression())],
            );
            Expression::Call(Box::new(function(Vec::new(), vec![choice])), Vec::new())
        })
    }

    fn binary(&mut self, above: u8) -> Expression {
        let mut left = match () {
            () if self.eat("not") => Expression::Not(Box::new(self.nested(|parser| parser.binary(3)))),
            () => self.unary(),
        };
        for links in 0.. {
            let next =
                OPERATORS.into_iter().find(|(sign, _, precedence)| *precedence > above && self.eat(sign));
            let Some((sign, name, precedence)) = next else { break };
            let name = if sign == "is" && self.eat("not") { "!=" } else { name };
            let _ = sign == "not" && self.eat("in");
            let right = self.nested(|parser| parser.binary(precedence));
            left = Expression::Binary(name, Box::new(self.within_limit(left, links)), Box::new(right));
        }
        left
    }

    fn within_limit(&mut self, chain: Expression, links: usize) -> Expression {
        let is_within = links == 0 || !links.is_multiple_of(MAX_CHAIN);
        self.is_whole &= is_within;
        if is_within { chain } else { unknown() }
    }

    fn unary(&mut self) -> Expression {
        let prefixes = ["!", "await", "new", "my", "-", "+", "*", "**", "...", "++", "--", "typeof", "@"];
        match prefixes.into_iter().find(|prefix| self.eat(prefix)) {
            None => self.postfix(),
            Some("!") => Expression::Not(Box::new(self.nested(Self::unary))),
            Some("*" | "...") => Expression::Spread(Box::new(self.nested(Self::unary))),
            Some("await" | "new" | "my") => self.nested(Self::unary),
            Some(sign) => match self.nested(Self::unary) {
                Expression::Number(number) if sign == "-" => Expression::Number(-number),
                other => Expression::Other(vec![other]),
            },
        }
    }

    fn postfix(&mut self) -> Expression {
        let mut value = self.primary();
        let is_loose = matches!(self.language, Language::Perl | Language::Ruby);
        for links in 0.. {
            value = self.within_limit(value, links);
            let is_callee = matches!(&value, Expression::Name(name) | Expression::Member(_, name) if !name.starts_with('$'));
            let starts_argument = match self.peek() {
                Some(Token::Name(name)) => {
                    name.starts_with(|c: char| c == '$' || c.is_uppercase()) || matches!(*name, "my" | "glob")
                }
                next => matches!(next, Some(Token::Text(_) | Token::Number(_))),
            };
            value = if (self.language != Language::Perl && self.eat("."))
                || self.eat("?.")
                || (is_loose && (self.eat("::") || self.eat("->")))
            {
                Expression::Member(Box::new(value), self.name().unwrap_or("").to_owned())
            } else if self.eat("(") {
                Expression::Call(Box::new(value), self.arguments(")"))
            } else if self.eat("[") {
                Expression::Index(Box::new(value), Box::new(self.index()))
            } else if self.eat("++") || self.eat("--") {
                assign(value, unknown())
            } else if is_loose && is_callee && starts_argument {
                let mut arguments = vec![(String::new(), self.nested(|parser| parser.binary(2)))];
                while self.eat(",") {
                    arguments.push((String::new(), self.nested(|parser| parser.binary(2))));
                }
                Expression::Call(Box::new(value), arguments)
            } else {
                break;
            };
        }
        value
    }

    /// What is in square brackets. A slice is a list of its two ends.
    fn index(&mut self) -> Expression {
        let mut ends = Vec::new();
        loop {
            ends.push(if self.is_at(":") || self.is_at("]") {
                Expression::Name("None".into())
            } else {
                self.expression()
            });
            if !self.eat(":") && !self.eat(",") {
                self.is_whole &= self.eat("]");
                return one_or_list(ends);
            }
        }
    }

    /// Items up to `end`, each with its keyword or key if it has one.
    pub fn arguments(&mut self, end: &str) -> Vec<(String, Expression)> {
        let mut items = Vec::new();
        while !self.eat(end) {
            let first = self.expression();
            let is_typed = end == ")" && self.language == Language::Python && self.eat(":");
            if is_typed {
                self.expression();
            }
            items.push(match first {
                Expression::Name(key) | Expression::Text(key) if self.eat("=") || self.eat(":") => {
                    (key, self.expression())
                }
                Expression::Name(key) if end == "}" => (key.clone(), Expression::Name(key)),
                key if self.eat(":") => {
                    (crate::holes::HOLE.to_owned(), Expression::Other(vec![key, self.expression()]))
                }
                item if self.is_at("for") => {
                    (String::new(), Expression::Collect(vec![self.comprehension(item)]))
                }
                item => (String::new(), item),
            });
            if !self.eat(",") && !self.is_at(end) {
                self.skip_to(end);
                break;
            }
        }
        items
    }

    fn skip_to(&mut self, end: &str) {
        self.is_whole = false;
        let mut open = 0_usize;
        while open > 0 || !self.eat(end) {
            match self.take() {
                Some(Token::Sign("(" | "[" | "{")) => open += 1,
                Some(Token::Sign(")" | "]" | "}")) if open > 0 => open -= 1,
                None => return,
                _ => {}
            }
        }
    }

    fn comprehension(&mut self, item: Expression) -> Statement {
        self.nested(|parser| {
            if parser.eat("for") {
                let target = parser.targets();
                parser.eat("in");
                Statement::For(target, parser.binary(0), vec![parser.comprehension(item)])
            } else if parser.eat("if") {
                Statement::If(parser.binary(0), vec![parser.comprehension(item)], Vec::new())
            } else {
                Statement::Return(item)
            }
        })
    }

    fn primary(&mut self) -> Expression {
        let values =
            |items: Vec<(String, Expression)>| items.into_iter().map(|(_, value)| value).collect::<Vec<_>>();
        if matches!(self.peek(), Some(Token::Sign(sign)) if !matches!(*sign, "(" | "[" | "{")) {
            return unknown();
        }
        match self.take() {
            Some(Token::Sign("(")) => {
                let has_comma = self.is_one_with_comma();
                let items = values(self.arguments(")"));
                if has_comma { Expression::List(items) } else { one_or_list(items) }
            }
            Some(Token::Sign("[")) => match values(self.arguments("]")) {
                items if matches!(items[..], [Expression::Collect(_)]) => one_or_list(items),
                items => Expression::List(items),
            },
            Some(Token::Sign(_)) => match self.arguments("}") {
                items if items.iter().any(|(key, _)| key.is_empty()) && self.language == Language::Python => {
                    Expression::List(values(items))
                }
                entries => Expression::Map(entries),
            },
            Some(Token::Name("async")) => self.nested(Self::primary),
            Some(Token::Name("function")) => {
                self.name();
                self.function()
            }
            Some(Token::Name("lambda")) if self.language == Language::Python => {
                let parameters = std::iter::from_fn(|| (self.name(), self.eat(",")).0)
                    .map(|name| Expression::Name(name.to_owned()))
                    .collect();
                self.eat(":");
                function(parameters, vec![Statement::Return(self.expression())])
            }
            Some(Token::Name(name)) => Expression::Name(name.to_owned()),
            Some(Token::Number(digits)) => digits.parse().map_or_else(|_| unknown(), Expression::Number),
            Some(Token::Regex(source, flags)) => {
                Expression::Regex { source: source.to_owned(), flags: flags.to_owned() }
            }
            Some(Token::Text(pieces)) => self.text(pieces),
            None => unknown(),
        }
    }

    /// Python joins strings that stand side by side.
    fn text(&mut self, mut pieces: Vec<String>) -> Expression {
        while self.language == Language::Python
            && matches!(self.peek(), Some(Token::Text(_)))
            && let Some(Token::Text(more)) = self.take()
        {
            pieces.push("''".to_owned());
            pieces.extend(more);
        }
        if let [only] = &mut pieces[..] {
            return Expression::Text(std::mem::take(only));
        }
        let each = pieces.into_iter().enumerate().map(|(index, piece)| {
            if index % 2 == 0 {
                return Expression::Text(piece);
            }
            let mut inner = Parser::new(&piece, self.language, self.depth);
            let value = inner.expression();
            if inner.peek().is_none() { value } else { Expression::Other(vec![value]) }
        });
        Expression::Template(each.collect())
    }
}
