//! The syntax of a template. It accepts exactly what Go's parser does, since the webhook refuses a
//! class with a template that does not parse.

mod lexer;
mod literal;
mod parser;

use std::collections::HashMap;

pub use literal::Number;
pub use parser::parse;

use crate::Dialect;
use crate::functions::Function;

/// Byte offsets into the source.
pub type Span = std::ops::Range<usize>;

#[derive(Debug)]
pub struct Tree {
    pub source: String,
    pub dialect: Dialect,
    /// What `define` and `block` made, and the template itself.
    pub templates: HashMap<Vec<u8>, Vec<Node>>,
}

impl Tree {
    pub fn main(&self) -> &[Node] {
        &self.templates[main_name(self.dialect)]
    }
}

/// The name that the controller gives a template, by which it can call itself.
fn main_name(dialect: Dialect) -> &'static [u8] {
    match dialect {
        Dialect::Patch => b"tpl",
        Dialect::Name => b"template name generator",
    }
}

#[derive(Debug)]
pub enum Node {
    Text(Span),
    Action(Pipeline),
    /// `if` or `with`, and an arm for each `else if` or `else with`.
    Branch {
        sets_dot: bool,
        arms: Vec<(Pipeline, Vec<Node>)>,
        otherwise: Vec<Node>,
    },
    Range {
        over: Pipeline,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
    /// `template` or `block`.
    Call {
        span: Span,
        name: Vec<u8>,
        argument: Option<Pipeline>,
    },
    Break,
    Continue,
}

#[derive(Debug)]
pub struct Pipeline {
    pub span: Span,
    pub variables: Vec<String>,
    /// `=` rather than `:=`.
    pub assigns: bool,
    /// Never empty.
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub span: Span,
    /// Never empty.
    pub operands: Vec<Operand>,
}

/// A term and the fields after it. `.a.b` is the dot with two fields.
#[derive(Debug)]
pub struct Operand {
    pub span: Span,
    pub term: Term,
    pub fields: Vec<String>,
}

impl Operand {
    fn can_take_arguments(&self) -> bool {
        !self.fields.is_empty()
            || matches!(
                self.term,
                Term::Variable(_) | Term::Function(_) | Term::Pipeline(_)
            )
    }
}

#[derive(Debug)]
pub enum Term {
    Dot,
    Nil,
    Bool(bool),
    Number(Number),
    String(Vec<u8>),
    Variable(String),
    Function(&'static Function),
    Pipeline(Pipeline),
}
