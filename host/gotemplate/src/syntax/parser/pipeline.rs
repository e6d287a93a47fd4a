//! Parses pipelines: declarations, commands and operands.

use capiwasm_gostd::strconv::quoted;

use super::{KEYWORDS, Parser, Result};
use crate::error::Fault;
use crate::functions;
use crate::syntax::lexer::Kind;
use crate::syntax::{Command, Operand, Pipeline, Term, literal};

impl Parser<'_> {
    fn at_pipeline_end(&self) -> bool {
        self.peek().kind == Kind::Close || self.peek().text == ")"
    }

    pub(super) fn pipeline(&mut self, context: &str) -> Result<Pipeline> {
        let start = self.peek().span.start;
        let (variables, assigns) = self.declarations(context)?;
        let mut commands = Vec::new();
        while !self.at_pipeline_end() {
            let command = self.command(context)?;
            if !commands.is_empty() && !command.operands[0].can_take_arguments() {
                let message = format!(
                    "non executable command in pipeline stage {}",
                    commands.len() + 1
                );
                return Err(self.error(command.span.start, message));
            }
            commands.push(command);
        }
        if commands.is_empty() {
            return Err(self.error(start, format!("missing value for {context}")));
        }
        Ok(Pipeline {
            span: start..self.end_of_last_token(),
            variables,
            assigns,
            commands,
        })
    }

    /// The variables before `:=` or `=`, and whether it was `=`.
    fn declarations(&mut self, context: &str) -> Result<(Vec<String>, bool)> {
        let mut names = Vec::new();
        while self.peek().kind == Kind::Variable
            && matches!(self.tokens[self.next + 1].text, ":=" | "=" | ",")
        {
            let (variable, symbol) = (self.advance(), self.advance());
            names.push(variable.text.to_owned());
            self.variables.push(variable.text);
            if symbol.text != "," {
                return Ok((names, symbol.text == "="));
            }
            if context != "range" || names.len() > 1 {
                return Err(self.error(
                    symbol.span.start,
                    format!("too many declarations in {context}"),
                ));
            }
            if self.peek().kind != Kind::Variable {
                return Err(self.error(symbol.span.start, "range can only initialize variables"));
            }
        }
        Ok((names, false))
    }

    fn command(&mut self, context: &str) -> Result<Command> {
        let mut operands = vec![self.operand(context)?];
        let mut span = operands[0].span.clone();
        while !self.at_pipeline_end() && !self.accept("|") {
            if !self.peek().follows_space {
                return Err(self.unexpected("operand"));
            }
            operands.push(self.operand("operand")?);
            span.end = self.end_of_last_token();
        }
        Ok(Command { span, operands })
    }

    fn operand(&mut self, context: &str) -> Result<Operand> {
        let first = self.peek().clone();
        let term = self.term(context)?;
        let fields = if first.kind == Kind::Field {
            vec![first.text[1..].to_owned()]
        } else {
            Vec::new()
        };
        let mut operand = Operand {
            span: first.span.start..self.end_of_last_token(),
            term,
            fields,
        };
        while self.peek().kind == Kind::Field && !self.peek().follows_space {
            if !operand.can_take_arguments() {
                return Err(self.error(
                    operand.span.end,
                    format!("unexpected . after term {}", quoted(first.text)),
                ));
            }
            let field = self.advance();
            operand.fields.push(field.text[1..].to_owned());
            operand.span.end = field.span.end;
        }
        Ok(operand)
    }

    fn term(&mut self, context: &str) -> Result<Term> {
        if self.accept("(") {
            let pipeline = self.nested(|parser| parser.pipeline("parenthesized pipeline"))?;
            self.advance();
            return Ok(Term::Pipeline(pipeline));
        }
        let text = self.peek().text;
        let term = match self.peek().kind {
            Kind::Dot | Kind::Field => Ok(Term::Dot),
            Kind::Number => literal::number(text).map(Term::Number),
            Kind::Character => literal::character(text).map(Term::Number),
            Kind::String => literal::string(text).map(Term::String),
            Kind::Variable if self.variables.contains(&text) => Ok(Term::Variable(text.into())),
            Kind::Variable => Err(Fault::parse(format!("undefined variable {}", quoted(text)))),
            Kind::Word if text == "nil" => Ok(Term::Nil),
            Kind::Word if text == "true" || text == "false" => Ok(Term::Bool(text == "true")),
            Kind::Word if !KEYWORDS.contains(&text) => {
                functions::find(text, self.dialect).map(Term::Function)
            }
            _ => return Err(self.unexpected(context)),
        };
        let offset = self.advance().span.start;
        term.map_err(|fault| fault.at(self.source, offset))
    }
}
