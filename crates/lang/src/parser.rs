//! Tokens to a syntax tree, by precedence climbing.

use crate::lexer::{Token, tokenize};
use crate::syntax::{Node, Operator, Statement, binding};
use crate::{Error, Expression, Span, Syntax};

/// The deepest nesting of brackets, operators and loops.
const MAX_DEPTH: usize = 200;
const MAX_STATEMENTS: usize = 2000;

impl Syntax {
    /// Parses a program whose first byte has the position `origin`.
    pub fn parse(text: &str, origin: usize) -> Result<Self, Error> {
        let statements = Parser::new(tokenize(text, origin)?).statements(Token::End)?;
        Ok(Self { statements })
    }
}

impl Expression {
    /// Parses one expression whose first byte has the position `origin`.
    pub fn parse(text: &str, origin: usize) -> Result<Self, Error> {
        let mut tokens = tokenize(text, origin)?;
        tokens.retain(|(token, _)| *token != Token::EndOfLine);
        let mut parser = Parser::new(tokens);
        let expression = parser.expression(0)?;
        if parser.peek() == Token::End { Ok(expression) } else { Err(parser.expected("an operator")) }
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Span)>,
    position: usize,
    nesting: usize,
    statements: usize,
}

impl<'a> Parser<'a> {
    fn new(tokens: Vec<(Token<'a>, Span)>) -> Self {
        Self { tokens, position: 0, nesting: 0, statements: 0 }
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.position].0
    }

    fn span(&self) -> Span {
        self.tokens[self.position].1
    }

    fn take(&mut self, token: Token) -> bool {
        let found = self.peek() == token;
        self.position += usize::from(found);
        found
    }

    fn take_mark(&mut self, mark: &'static str) -> bool {
        self.take(Token::Mark(mark))
    }

    fn require(&mut self, mark: &'static str) -> Result<(), Error> {
        if self.take_mark(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn expected(&self, wanted: &str) -> Error {
        let previous = self.position.checked_sub(1).map(|index| self.tokens[index].0);
        let after_value = matches!(previous, Some(Token::Number(_) | Token::Name(_) | Token::Mark(")")));
        let (found, help) = match self.peek() {
            Token::Number(_) => ("a number".into(), after_value.then_some("multiplication needs a `*`")),
            Token::Name(name) => (format!("`{name}`"), after_value.then_some("multiplication needs a `*`")),
            Token::Mark("(") => ("`(`".into(), after_value.then_some("multiplication needs a `*`")),
            Token::Mark(mark) => (format!("`{mark}`"), None),
            Token::EndOfLine => ("the end of the line".into(), Some("a line continues only inside brackets")),
            Token::End => ("the end".into(), None),
        };
        Error::new(self.span(), format!("expected {wanted}, found {found}")).with_help(help.map(String::from))
    }

    fn too_deep(span: Span) -> Error {
        Error::new(span, format!("nested more than {MAX_DEPTH} levels deep"))
            .with_help("give some parts a name of their own".to_string())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.nesting == MAX_DEPTH {
            return Err(Self::too_deep(self.span()));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// Closes a node that began at `start` and ends with the last token taken.
    fn finish(&self, start: Span, node: Node) -> Result<Expression, Error> {
        let span = start.to(self.tokens[self.position - 1].1);
        let depth = 1 + node.children().iter().map(|child| child.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH { Err(Self::too_deep(span)) } else { Ok(Expression { node, span, depth }) }
    }

    fn statements(&mut self, closing: Token) -> Result<Vec<Statement>, Error> {
        let mut statements = Vec::new();
        loop {
            while self.take(Token::EndOfLine) {}
            if self.peek() == closing || self.peek() == Token::End {
                return Ok(statements);
            }
            self.statements += 1;
            if self.statements > MAX_STATEMENTS {
                return Err(Error::new(self.span(), format!("a program may have {MAX_STATEMENTS} statements"))
                    .with_help("use arrays or a loop".to_string()));
            }
            statements.push(if self.take_mark("for") { self.nested(Self::for_loop)? } else { self.assignment()? });
            if ![closing, Token::EndOfLine, Token::End].contains(&self.peek()) {
                return Err(self.expected("an operator or the end of the line"));
            }
        }
    }

    fn for_loop(&mut self) -> Result<Statement, Error> {
        let Token::Name(name) = self.peek() else { return Err(self.expected("a name")) };
        self.position += 1;
        self.require("in")?;
        let first = self.expression(0)?;
        self.require(":")?;
        let last = self.expression(0)?;
        while self.take(Token::EndOfLine) {}
        self.require("{")?;
        let body = self.statements(Token::Mark("}"))?;
        self.require("}")?;
        Ok(Statement::For { name: name.into(), first, last, body })
    }

    fn assignment(&mut self) -> Result<Statement, Error> {
        let target = self.expression(0)?;
        let forms = || {
            "a line is `name = …`, `f(x) = …`, `x[i] = …` or `for i in 1:n { … }`, and continues only inside brackets"
                .to_string()
        };
        if !self.take_mark("=") {
            return Err(Error::new(target.span, "this value is not given a name").with_help(forms()));
        }
        let value = self.expression(0)?;
        let name_of = |part: &Expression| {
            part.as_name().map(String::from).ok_or_else(|| Error::new(part.span, "expected a name").with_help(forms()))
        };
        Ok(match (&target.node, value.node.clone()) {
            (Node::Call(name, parameters), _) => Statement::Define {
                name: name.clone(),
                parameters: parameters.iter().map(name_of).collect::<Result<_, _>>()?,
                body: value,
            },
            (Node::Index(array, subscripts), _) => {
                Statement::AssignAt { name: name_of(array)?, span: target.span, subscripts: subscripts.clone(), value }
            }
            (_, Node::Lambda(parameter, body)) => {
                Statement::Define { name: name_of(&target)?, parameters: vec![parameter], body: *body }
            }
            _ => Statement::Assign { name: name_of(&target)?, value },
        })
    }

    /// Parses operators that bind at least as tightly as `weakest`.
    fn expression(&mut self, weakest: u8) -> Result<Expression, Error> {
        let start = self.span();
        let mut left = self.nested(Self::operand)?;
        let mut compared = false;
        while let Some((operator, _, strength)) = Operator::TABLE
            .into_iter()
            .find(|(_, mark, strength)| self.peek() == Token::Mark(mark) && *strength >= weakest)
        {
            if compared && strength == binding::COMPARISON {
                return Err(Error::new(self.span(), "comparisons do not chain")
                    .with_help("write `a < b and b < c`".to_string()));
            }
            compared = strength == binding::COMPARISON;
            self.position += 1;
            let right = self.nested(|parser| parser.expression(strength + u8::from(operator != Operator::Power)))?;
            left = self.finish(start, Node::Binary(operator, left.into(), right.into()))?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression, Error> {
        let (token, start) = self.tokens[self.position];
        if !matches!(token, Token::Number(_) | Token::Name(_) | Token::Mark("-" | "+" | "not" | "(" | "[")) {
            return Err(self.expected("a value"));
        }
        self.position += 1;
        let node = match token {
            Token::Number(number) => Node::Number(number),
            Token::Name(name) if self.take_mark("->") => Node::Lambda(name.into(), self.expression(0)?.into()),
            Token::Name(name) if self.take_mark("(") => {
                Node::Call(name.into(), self.items(")", |parser| parser.expression(0))?)
            }
            Token::Name(name) => Node::Name(name.into()),
            Token::Mark("-") => Node::Negate(self.expression(binding::SIGN)?.into()),
            Token::Mark("+") => self.expression(binding::SIGN)?.node,
            Token::Mark("not") => Node::Not(self.expression(binding::NOT)?.into()),
            Token::Mark("[") => Node::List(self.items("]", |parser| parser.expression(0))?),
            _ => {
                let inner = self.expression(0)?;
                self.require(")")?;
                inner.node
            }
        };
        let mut operand = self.finish(start, node)?;
        loop {
            let node = if self.take_mark("[") {
                Node::Index(operand.into(), self.items("]", Self::subscript)?)
            } else if self.take_mark(".") {
                if !self.take(Token::Name("T")) {
                    return Err(self.expected("`T`").with_help(
                        "`.` is only for the transpose `X.T`; `*`, `/` and `^` already act on each entry".to_string(),
                    ));
                }
                Node::Transpose(operand.into())
            } else {
                return Ok(operand);
            };
            operand = self.finish(start, node)?;
        }
    }

    fn subscript(&mut self) -> Result<Expression, Error> {
        let start = self.span();
        if self.take_mark(":") {
            return self.finish(start, Node::Everything);
        }
        let first = self.expression(0)?;
        if !self.take_mark(":") {
            return Ok(first);
        }
        let last = self.expression(0)?;
        self.finish(start, Node::Range(first.into(), last.into()))
    }

    fn items(
        &mut self,
        closing: &'static str,
        item: fn(&mut Self) -> Result<Expression, Error>,
    ) -> Result<Vec<Expression>, Error> {
        let mut items = Vec::new();
        while !self.take_mark(closing) {
            items.push(item(self)?);
            if !self.take_mark(",") && self.peek() != Token::Mark(closing) {
                return Err(self.expected(&format!("`,` or `{closing}`")));
            }
        }
        Ok(items)
    }
}
