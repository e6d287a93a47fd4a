//! Recursive descent over CEL's grammar.

use super::ast::{Access, Entry, Expr, Kind, Literal};
use super::lexer::{Token, tokens};
use super::macros::{method, select};
use super::{MAX_NESTING, Mistake, escape, with_stack};

pub(super) type Parsed<T = Expr> = Result<T, Mistake>;

/// Binary operators, from the loosest to the tightest.
const PRECEDENCE: [&[&str]; 3] = [
    &["==", "!=", "<", "<=", ">", ">=", "in"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) fn parse(source: &str) -> Parsed {
    let mut parser = Parser {
        tokens: tokens(source)?,
        next: 0,
        depth: 0,
    };
    let expr = parser.expression()?;
    match parser.peek() {
        Token::End => Ok(expr),
        _ => Err(parser.expected("an operator")),
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, usize)>,
    next: usize,
    depth: usize,
}

fn too_deep(offset: usize) -> Mistake {
    Mistake::new(
        offset,
        format!("expression recursion limit exceeded: {MAX_NESTING}"),
    )
}

pub(super) fn node(kind: Kind, offset: usize) -> Parsed {
    Some(Expr::new(kind, offset))
        .filter(|expr| expr.height <= MAX_NESTING)
        .ok_or_else(|| too_deep(offset))
}

pub(super) fn function(name: impl Into<String>, args: Vec<Expr>, offset: usize) -> Parsed {
    node(
        Kind::Call {
            name: name.into(),
            args,
            has_receiver: false,
        },
        offset,
    )
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next].0
    }

    fn offset(&self) -> usize {
        self.tokens[self.next].1
    }

    fn expected(&self, what: &str) -> Mistake {
        Mistake::new(self.offset(), format!("Syntax error: expected {what}"))
    }

    /// Takes `symbol` if it comes next, and gives its offset.
    fn take(&mut self, symbol: &str) -> Option<usize> {
        let offset = (*self.peek() == Token::Symbol(symbol)).then(|| self.offset())?;
        self.next += 1;
        Some(offset)
    }

    fn require(&mut self, symbol: &str) -> Parsed<usize> {
        self.take(symbol)
            .ok_or_else(|| self.expected(&format!("'{symbol}'")))
    }

    fn access(&mut self) -> Access {
        self.take("?").map_or(Access::Plain, |_| Access::Optional)
    }

    fn word(&mut self) -> Parsed<&'a str> {
        let Token::Word(word) = *self.peek() else {
            return Err(self.expected("a name"));
        };
        self.next += 1;
        Ok(word)
    }

    fn expression(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(too_deep(self.offset()));
        }
        let expr = with_stack(|| self.conditional());
        self.depth -= 1;
        expr
    }

    fn conditional(&mut self) -> Parsed {
        let condition = self.logic(true)?;
        let Some(offset) = self.take("?") else {
            return Ok(condition);
        };
        let then = self.logic(true)?;
        self.require(":")?;
        function("_?_:_", vec![condition, then, self.expression()?], offset)
    }

    /// A chain of `||` if `decisive` is true, and of `&&` if not. It is one node, so that its length adds no depth.
    fn logic(&mut self, decisive: bool) -> Parsed {
        let mut terms = vec![self.logic_term(decisive)?];
        let offset = self.offset();
        while self.take(if decisive { "||" } else { "&&" }).is_some() {
            terms.push(self.logic_term(decisive)?);
        }
        if terms.len() == 1 {
            Ok(terms.remove(0))
        } else {
            node(Kind::Logic { decisive, terms }, offset)
        }
    }

    /// `&&` binds more tightly than `||`.
    fn logic_term(&mut self, is_of_or: bool) -> Parsed {
        if is_of_or {
            self.logic(false)
        } else {
            self.binary(0)
        }
    }

    fn binary(&mut self, level: usize) -> Parsed {
        let Some(operators) = PRECEDENCE.get(level) else {
            return self.unary();
        };
        let mut left = self.binary(level + 1)?;
        while let Some((symbol, offset)) = operators
            .iter()
            .find_map(|symbol| Some((*symbol, self.take(symbol)?)))
        {
            let name = if symbol == "in" {
                "@in".to_owned()
            } else {
                format!("_{symbol}_")
            };
            left = function(name, vec![left, self.binary(level + 1)?], offset)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let offset = self.offset();
        let symbol = if *self.peek() == Token::Symbol("!") {
            "!"
        } else {
            "-"
        };
        // As in cel-go, pairs of the operator cancel out, whatever the operand's type.
        let mut is_applied = false;
        while !self.is_at_negative_number() && self.take(symbol).is_some() {
            is_applied = !is_applied;
        }
        let operand = self.member()?;
        if is_applied {
            function(format!("{symbol}_"), vec![operand], offset)
        } else {
            Ok(operand)
        }
    }

    /// The sign belongs to the literal, or the least int64 could not be written.
    fn is_at_negative_number(&self) -> bool {
        matches!(
            self.tokens[self.next..],
            [
                (Token::Symbol("-"), _),
                (Token::Int(_) | Token::Literal(Literal::Double(_)), _),
                ..
            ]
        )
    }

    fn member(&mut self) -> Parsed {
        let mut operand = self.primary()?;
        loop {
            operand = if let Some(offset) = self.take(".") {
                let (access, name) = (self.access(), self.word()?);
                match self.take("(") {
                    Some(offset) if access == Access::Plain => {
                        method(operand, name, self.arguments()?, offset)?
                    }
                    Some(offset) => {
                        return Err(Mistake::new(
                            offset,
                            "Syntax error: a call cannot be optional",
                        ));
                    }
                    None => select(operand, name, access, offset)?,
                }
            } else if let Some(offset) = self.take("[") {
                let (access, key) = (self.access(), self.expression()?.into());
                self.require("]")?;
                node(
                    Kind::Index {
                        operand: operand.into(),
                        key,
                        access,
                    },
                    offset,
                )?
            } else {
                return Ok(operand);
            };
        }
    }

    fn primary(&mut self) -> Parsed {
        let offset = self.offset();
        let is_negative = self.is_at_negative_number();
        self.next += usize::from(is_negative);
        let literal = match self.peek().clone() {
            Token::Int(magnitude) => {
                let signed = i128::from(magnitude) * if is_negative { -1 } else { 1 };
                Literal::Int(
                    signed
                        .try_into()
                        .map_err(|_| Mistake::new(offset, "invalid int literal"))?,
                )
            }
            Token::Literal(Literal::Double(double)) if is_negative => Literal::Double(-double),
            Token::Literal(literal) => literal,
            Token::Word(_) | Token::Symbol(".") => return self.name_or_call(),
            _ => return self.bracketed(),
        };
        self.next += 1;
        node(Kind::Literal(literal), offset)
    }

    fn bracketed(&mut self) -> Parsed {
        if let Some(offset) = self.take("[") {
            let items = self.separated("]", |parser| {
                Ok(Entry {
                    is_optional: parser.take("?").is_some(),
                    value: parser.expression()?,
                })
            })?;
            return node(Kind::List(items), offset);
        }
        if let Some(offset) = self.take("{") {
            let entries = self.separated("}", |parser| {
                let (is_optional, key) = (parser.take("?").is_some(), parser.expression()?);
                parser.require(":")?;
                Ok((
                    key,
                    Entry {
                        is_optional,
                        value: parser.expression()?,
                    },
                ))
            })?;
            return node(Kind::Map(entries), offset);
        }
        self.take("(").ok_or_else(|| self.expected("a value"))?;
        let inner = self.expression()?;
        self.require(")")?;
        Ok(inner)
    }

    fn name_or_call(&mut self) -> Parsed {
        self.take(".");
        let (offset, name) = (self.offset(), self.word()?);
        if escape::is_reserved(name) {
            return Err(Mistake::new(offset, format!("reserved identifier: {name}")));
        }
        let Some(offset) = self.take("(") else {
            return node(Kind::Name(name.to_owned()), offset);
        };
        let mut args = self.arguments()?;
        match (name, args.as_mut_slice()) {
            (
                "has",
                [
                    Expr {
                        kind:
                            Kind::Select {
                                access: access @ Access::Plain,
                                ..
                            },
                        offset: position,
                        ..
                    },
                ],
            ) => {
                (*access, *position) = (Access::Presence, offset);
                Ok(args.remove(0))
            }
            ("has", [other]) => Err(Mistake::new(
                other.offset,
                "invalid argument to has() macro",
            )),
            _ => function(name, args, offset),
        }
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.separated(")", Self::expression)
    }

    fn separated<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        // Only a literal may end in a comma.
        while (close == ")" && !items.is_empty()) || *self.peek() != Token::Symbol(close) {
            items.push(item(self)?);
            if self.take(",").is_none() {
                break;
            }
        }
        self.require(close)?;
        Ok(items)
    }
}
