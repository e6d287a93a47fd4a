//! Builds the tree from tokens, checking names and scopes on the way.

mod pipeline;

use std::collections::HashMap;

use capiwasm_gostd::strconv::{quote, quoted};

use super::lexer::{Kind, Token, tokenize};
use super::{Node, Pipeline, Tree, literal, main_name};
use crate::Dialect;
use crate::error::{Error, Fault};
use crate::limits::{NESTING, SOURCE_BYTES, check_length, with_stack};

type Result<T> = std::result::Result<T, Error>;

const KEYWORDS: [&str; 10] = [
    "block", "break", "continue", "define", "else", "end", "if", "range", "template", "with",
];

pub fn parse(source: &str, dialect: Dialect) -> Result<Tree> {
    check_length("a template", source, SOURCE_BYTES).map_err(|fault| fault.at(source, 0))?;
    let (tokens, unreadable) = tokenize(source);
    let mut parser = Parser {
        source,
        dialect,
        tokens,
        unreadable,
        next: 0,
        depth: 0,
        in_range: false,
        variables: vec!["$"],
        templates: HashMap::new(),
    };
    let nodes = parser.nodes()?;
    if parser.peek().kind != Kind::End || parser.unreadable.is_some() {
        return Err(parser.unexpected_terminator());
    }
    parser.define(main_name(dialect).to_vec(), nodes, 0)?;
    Ok(Tree {
        source: source.into(),
        dialect,
        templates: parser.templates,
    })
}

struct Parser<'a> {
    source: &'a str,
    dialect: Dialect,
    tokens: Vec<Token<'a>>,
    /// Why the tokens end early. It is reported when the parser gets there.
    unreadable: Option<Fault>,
    next: usize,
    depth: usize,
    in_range: bool,
    variables: Vec<&'a str>,
    templates: HashMap<Vec<u8>, Vec<Node>>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next]
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek().clone();
        self.next += usize::from(token.kind != Kind::End);
        token
    }

    fn accept(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    fn end_of_last_token(&self) -> usize {
        self.tokens[self.next - 1].span.end
    }

    fn error(&self, offset: usize, message: impl Into<String>) -> Error {
        Fault::parse(message).at(self.source, offset)
    }

    fn unexpected(&self, context: &str) -> Error {
        let token = self.peek();
        let shown = match token.kind {
            Kind::End => return self.unexpected_terminator(),
            Kind::Close => quoted("}}"),
            // Go shows a keyword in angle brackets, and counts the dot as one.
            kind if kind == Kind::Dot || KEYWORDS.contains(&token.text) => {
                format!("<{}>", token.text)
            }
            _ => quoted(token.text),
        };
        self.error(token.span.start, format!("unexpected {shown} in {context}"))
    }

    /// For when [`Self::nodes`] stopped at something other than what was due.
    fn unexpected_terminator(&self) -> Error {
        let token = self.peek();
        let fault = match (token.kind, &self.unreadable) {
            (Kind::End, Some(fault)) => fault.clone(),
            (Kind::End, None) => Fault::parse("unexpected EOF").help("an {{ end }} is missing"),
            _ => Fault::parse(format!("unexpected {{{{{}}}}}", token.text)),
        };
        fault.at(self.source, token.span.start)
    }

    fn close(&mut self, context: &str) -> Result<()> {
        if self.peek().kind != Kind::Close {
            return Err(self.unexpected(context));
        }
        self.advance();
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        if self.accept("end") {
            self.close("end")
        } else {
            Err(self.unexpected_terminator())
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == NESTING {
            let fault = Fault::limit(format!(
                "the template is nested deeper than the limit of {NESTING}"
            ));
            return Err(fault.at(self.source, self.peek().span.start));
        }
        self.depth += 1;
        let parsed = with_stack(|| parse(self));
        self.depth -= 1;
        parsed
    }

    /// Parses up to the word `else` or `end`, or the end of the source.
    fn nodes(&mut self) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        loop {
            let token = self.advance();
            match token.kind {
                Kind::End => return Ok(nodes),
                Kind::Text => nodes.push(Node::Text(token.span)),
                _ => {
                    if matches!(self.peek().text, "else" | "end") {
                        return Ok(nodes);
                    }
                    // Only the top level may define a template.
                    if self.depth == 0 && self.accept("define") {
                        let name = self.template_name("define clause")?;
                        self.close("define clause")?;
                        self.definition(name, token.span.start)?;
                    } else {
                        nodes.push(self.action()?);
                    }
                }
            }
        }
    }

    fn action(&mut self) -> Result<Node> {
        let first = self.peek().clone();
        let parse = match first.text {
            "if" | "with" => Self::branch,
            "range" => Self::range,
            "template" | "block" => Self::call,
            "break" | "continue" => Self::jump,
            _ => return self.closed_pipeline("command").map(Node::Action),
        };
        self.advance();
        parse(self, &first)
    }

    fn branch(&mut self, keyword: &Token) -> Result<Node> {
        let scope = self.variables.len();
        let (mut arms, mut otherwise) = (Vec::new(), Vec::new());
        loop {
            arms.push((
                self.closed_pipeline(keyword.text)?,
                self.nested(Self::nodes)?,
            ));
            if !self.accept("else") {
                break;
            }
            if !self.accept(keyword.text) {
                otherwise = self.otherwise()?;
                break;
            }
        }
        self.end()?;
        self.variables.truncate(scope);
        Ok(Node::Branch {
            sets_dot: keyword.text == "with",
            arms,
            otherwise,
        })
    }

    fn otherwise(&mut self) -> Result<Vec<Node>> {
        let is_other_chain = matches!(self.peek().text, "if" | "with");
        self.close(if is_other_chain { "input" } else { "else" })?;
        self.nested(Self::nodes)
    }

    fn range(&mut self, _keyword: &Token) -> Result<Node> {
        let scope = self.variables.len();
        let over = self.closed_pipeline("range")?;
        let was_in_range = std::mem::replace(&mut self.in_range, true);
        let body = self.nested(Self::nodes)?;
        self.in_range = was_in_range;
        let otherwise = if self.accept("else") {
            self.otherwise()?
        } else {
            Vec::new()
        };
        self.end()?;
        self.variables.truncate(scope);
        Ok(Node::Range {
            over,
            body,
            otherwise,
        })
    }

    fn jump(&mut self, keyword: &Token) -> Result<Node> {
        let action = format!("{{{{{}}}}}", keyword.text);
        self.close(&action)?;
        if !self.in_range {
            return Err(self.error(
                keyword.span.start,
                format!("{action} outside {{{{range}}}}"),
            ));
        }
        Ok(if keyword.text == "break" {
            Node::Break
        } else {
            Node::Continue
        })
    }

    fn call(&mut self, keyword: &Token) -> Result<Node> {
        let context = format!("{} clause", keyword.text);
        let name = self.template_name(&context)?;
        let span = keyword.span.start..self.end_of_last_token();
        let is_block = keyword.text == "block";
        let has_argument = is_block || self.peek().kind != Kind::Close;
        let argument = has_argument.then(|| self.pipeline(&context)).transpose()?;
        self.close(&context)?;
        if is_block {
            self.definition(name.clone(), span.start)?;
        }
        Ok(Node::Call {
            span,
            name,
            argument,
        })
    }

    fn template_name(&mut self, context: &str) -> Result<Vec<u8>> {
        if self.peek().kind != Kind::String {
            return Err(self.unexpected(context));
        }
        let token = self.advance();
        literal::string(token.text).map_err(|fault| fault.at(self.source, token.span.start))
    }

    /// The body of a `define` or `block`, which sees nothing of what surrounds it.
    fn definition(&mut self, name: Vec<u8>, offset: usize) -> Result<()> {
        let variables = std::mem::replace(&mut self.variables, vec!["$"]);
        let in_range = std::mem::take(&mut self.in_range);
        let nodes = self.nested(Self::nodes)?;
        self.end()?;
        (self.variables, self.in_range) = (variables, in_range);
        self.define(name, nodes, offset)
    }

    fn define(&mut self, name: Vec<u8>, nodes: Vec<Node>, offset: usize) -> Result<()> {
        // A second definition is an error only if neither is blank. See `Tree.add`.
        if self
            .templates
            .get(&name)
            .is_none_or(|earlier| self.is_blank(earlier))
        {
            self.templates.insert(name, nodes);
        } else if !self.is_blank(&nodes) {
            return Err(self.error(
                offset,
                format!(
                    "multiple definition of template {}",
                    quote(&name, '"', false)
                ),
            ));
        }
        Ok(())
    }

    /// `IsEmptyTree`.
    fn is_blank(&self, nodes: &[Node]) -> bool {
        nodes.iter().all(
            |node| matches!(node, Node::Text(span) if self.source[span.clone()].trim().is_empty()),
        )
    }

    fn closed_pipeline(&mut self, context: &str) -> Result<Pipeline> {
        let pipeline = self.pipeline(context)?;
        self.close(context)?;
        Ok(pipeline)
    }
}
