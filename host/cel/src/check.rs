//! The type checker. It stops at the first mistake.

mod loops;

use std::collections::{HashMap, HashSet};

use capiwasm_gostd::regexp;
use capiwasm_gostd::suggest::did_you_mean;

use super::ast::{Access, Entry, Expr, Kind, Literal};
use super::types::{self, Type};
use super::value::Value;
use super::{
    Budget, DEFINITIONS, Failure, MAX_NESTING, Mistake, Shape, escape, library, signatures,
    with_stack,
};

type Checked<'s> = Result<Type<'s>, Mistake>;

/// What checking finds out that running needs.
#[derive(Debug, Default)]
pub(super) struct Notes {
    /// The declared variables that the expression names.
    pub reads: HashSet<String>,
    /// The names that it reads under `variables`.
    pub definitions: HashSet<String>,
    /// The regular expressions that are written as literals.
    pub patterns: HashSet<String>,
    /// The type of each `sum()`, by its offset, as an empty list does not tell which zero to give.
    pub sum_types: HashMap<usize, &'static str>,
}

pub(super) struct Checker<'s> {
    /// The declared variables, and then those of the loops around this point.
    variables: Vec<(&'s str, Type<'s>)>,
    declared: usize,
    /// The names and types under `variables`, if there is such a thing.
    definitions: Option<Vec<(&'s str, Type<'s>)>>,
    /// The items of a literal must be of one type, except in the arguments of `format`.
    allows_mixed_literals: bool,
    pub notes: Notes,
}

fn mismatch(expr: &Expr, wanted: &Type<'_>, found: &Type<'_>) -> Mistake {
    Mistake::new(
        expr.offset,
        format!("expected type '{wanted}' but found '{found}'"),
    )
}

fn undeclared<'a>(name: &str, offset: usize, known: impl Iterator<Item = &'a str>) -> Mistake {
    let message = format!("undeclared reference to '{name}' (in container '')");
    Mistake {
        suggestion: did_you_mean(name, known).map(String::from),
        ..Mistake::new(offset, message)
    }
}

/// The type of a call. Where several signatures fit and disagree, only running it will tell.
fn resolve<'s>(name: &str, has_receiver: bool, args: &[Type<'s>], offset: usize) -> Checked<'s> {
    let results =
        signatures::named(name).filter_map(|signature| signature.apply(has_receiver, args));
    results
        .reduce(|first, next| if first == next { first } else { Type::DYN })
        .ok_or_else(|| {
            let (receiver, args) = args.split_at(usize::from(has_receiver));
            let receiver: String = receiver
                .iter()
                .map(|receiver| format!("{receiver}."))
                .collect();
            Mistake::new(
                offset,
                format!(
                    "found no matching overload for '{name}' applied to '{receiver}({})'",
                    types::listed(args)
                ),
            )
        })
}

impl<'s> Checker<'s> {
    pub(super) fn new(
        variables: Vec<(&'s str, Type<'s>)>,
        definitions: Option<Vec<(&'s str, Type<'s>)>>,
    ) -> Self {
        Self {
            declared: variables.len(),
            definitions,
            variables,
            allows_mixed_literals: false,
            notes: Notes::default(),
        }
    }

    pub(super) fn check(&mut self, expr: &'s Expr) -> Checked<'s> {
        let found = with_stack(|| self.infer(expr))?;
        if found.weight() > MAX_NESTING {
            return Err(Mistake::new(
                expr.offset,
                format!("the type of this value has more than {MAX_NESTING} parts"),
            ));
        }
        Ok(found)
    }

    fn expect(&mut self, expr: &'s Expr, wanted: &Type<'s>) -> Checked<'s> {
        let found = self.check(expr)?;
        wanted
            .join(&found)
            .ok_or_else(|| mismatch(expr, wanted, &found))
    }

    fn infer(&mut self, expr: &'s Expr) -> Checked<'s> {
        match &expr.kind {
            Kind::Literal(Literal::Null) => Ok(Type::plain("null")),
            Kind::Literal(literal) => Ok(Type::plain(Value::from(literal).type_name())),
            Kind::Name(name) => self.name(name, expr.offset),
            Kind::Select {
                operand,
                field,
                access,
            } if self.is_definitions(operand) => self.definition(field, *access, expr.offset),
            Kind::Select {
                operand,
                field,
                access,
            } => select(&self.check(operand)?, field, *access, expr.offset),
            Kind::Index {
                operand,
                key,
                access,
            } => {
                let name = if *access == Access::Optional {
                    "_[?_]"
                } else {
                    "_[_]"
                };
                resolve(
                    name,
                    false,
                    &[self.check(operand)?, self.check(key)?],
                    expr.offset,
                )
            }
            Kind::Call {
                name,
                args,
                has_receiver,
            } => self.call(name, args, *has_receiver, expr.offset),
            Kind::Logic { terms, .. } => {
                terms
                    .iter()
                    .try_for_each(|term| self.expect(term, &Type::BOOL).map(drop))?;
                Ok(Type::BOOL)
            }
            Kind::List(items) => Ok(Type::list(
                self.common_type(items.iter().map(Entry::parts))?,
            )),
            Kind::Map(entries) => Ok(Type::map(
                self.common_type(entries.iter().map(|(key, _)| (key, false)))?,
                self.common_type(entries.iter().map(|(_, entry)| entry.parts()))?,
            )),
            Kind::Loop(each) => self.each(each, expr.offset),
        }
    }

    /// Whether `expr` is the name `variables`, and no loop has taken that name.
    fn is_definitions(&self, expr: &Expr) -> bool {
        self.definitions.is_some()
            && matches!(&expr.kind, Kind::Name(name) if name == DEFINITIONS)
            && self.variables.iter().all(|(name, _)| *name != DEFINITIONS)
    }

    fn definition(&mut self, name: &str, access: Access, offset: usize) -> Checked<'s> {
        let definitions = self.definitions.iter().flatten();
        let Some((_, found)) = definitions.clone().rfind(|(known, _)| *known == name) else {
            return Err(Mistake {
                suggestion: did_you_mean(name, definitions.map(|(known, _)| *known))
                    .map(String::from),
                ..Mistake::new(offset, format!("undefined field '{name}'"))
            });
        };
        self.notes.definitions.insert(name.to_owned());
        Ok(match access {
            Access::Plain => found.clone(),
            Access::Optional => Type::optional(found.clone()),
            Access::Presence => Type::BOOL,
        })
    }

    fn name(&mut self, name: &str, offset: usize) -> Checked<'s> {
        match self
            .variables
            .iter()
            .rposition(|(variable, _)| *variable == name)
        {
            Some(index) => {
                if index < self.declared {
                    self.notes.reads.insert(name.to_owned());
                }
                Ok(self.variables[index].1.clone())
            }
            None if Value::type_called(name).is_some() => Ok(Type::plain("type")),
            None => Err(undeclared(
                name,
                offset,
                self.variables.iter().map(|(variable, _)| *variable),
            )),
        }
    }

    /// The type of a literal's items. Kubernetes turns on `ValidateHomogeneousAggregateLiterals`.
    fn common_type(&mut self, items: impl Iterator<Item = (&'s Expr, bool)>) -> Checked<'s> {
        let mut common = Type::OPEN;
        for (item, is_optional) in items {
            let found = if is_optional {
                self.inside_optional(item)?
            } else {
                self.check(item)?
            };
            if !self.allows_mixed_literals && !common.is_like(&found) {
                return Err(mismatch(item, &common, &found));
            }
            common = common.join(&found).unwrap_or(Type::DYN);
        }
        Ok(common)
    }

    fn inside_optional(&mut self, expr: &'s Expr) -> Checked<'s> {
        let optional = self.expect(expr, &Type::optional(Type::OPEN))?;
        Ok(optional.parts().1.first().cloned().unwrap_or(Type::DYN))
    }

    fn call(
        &mut self,
        name: &str,
        args: &'s [Expr],
        has_receiver: bool,
        offset: usize,
    ) -> Checked<'s> {
        if signatures::named(name).next().is_none() {
            // A mistake in the receiver comes first in the text.
            args.iter()
                .take(has_receiver.into())
                .try_for_each(|receiver| self.check(receiver).map(drop))?;
            return Err(undeclared(name, offset, signatures::names()));
        }
        let outer = self.allows_mixed_literals;
        self.allows_mixed_literals |= name == "format";
        let types = args
            .iter()
            .map(|arg| self.check(arg))
            .collect::<Result<Vec<_>, _>>()?;
        self.allows_mixed_literals = outer;

        let result = resolve(name, has_receiver, &types, offset)?;
        self.check_literal_arguments(name, args, offset)?;
        if name == "sum" {
            self.notes.sum_types.insert(offset, result.parts().0);
        }
        Ok(result)
    }

    /// Kubernetes refuses a rule whose literals are certain to fail.
    fn check_literal_arguments(
        &mut self,
        name: &str,
        args: &[Expr],
        offset: usize,
    ) -> Result<(), Mistake> {
        match (name, args) {
            ("matches" | "find" | "findAll", [_, pattern, ..]) => {
                if let Some(source) = pattern.as_text() {
                    if let Err(capiwasm_gostd::Error::Invalid(why)) = regexp::check(source) {
                        return Err(Mistake::new(
                            pattern.offset,
                            format!("invalid {name} argument: {why}"),
                        ));
                    }
                    self.notes.patterns.insert(source.to_owned());
                }
            }
            ("duration" | "timestamp" | "int" | "uint" | "double" | "bool", [arg]) => {
                if let Kind::Literal(literal) = &arg.kind
                    && library::call(name, &[literal.into()], &mut Budget::default()).is_err()
                {
                    return Err(Mistake::new(arg.offset, format!("invalid {name} argument")));
                }
            }
            ("format", [template, values]) => {
                if let (Some(text), Kind::List(items)) = (template.as_text(), &values.kind)
                    && let Err(Failure::Error(error)) = library::check_format(text, items.len())
                {
                    return Err(Mistake::new(offset, error));
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The type of `operand.field`. Once a step is optional, so are all that follow it.
fn select<'s>(operand: &Type<'s>, field: &str, access: Access, offset: usize) -> Checked<'s> {
    let (operand, is_optional) = match operand.parts() {
        ("optional_type", [inner]) => (inner, true),
        _ => (operand, access == Access::Optional),
    };
    let found = match (operand, operand.parts()) {
        (Type::Object(schema), _) => types::field(*schema, field)
            .and_then(Type::of)
            .ok_or_else(|| undefined_field(*schema, field, offset))?,
        (_, ("map", [_, value])) => value.clone(),
        (_, ("dyn" | "?", _)) => Type::DYN,
        _ => {
            return Err(Mistake::new(
                offset,
                format!("type '{operand}' does not support field selection"),
            ));
        }
    };
    if access == Access::Presence {
        return Ok(Type::BOOL);
    }
    Ok(if is_optional {
        Type::optional(found)
    } else {
        found
    })
}

fn undefined_field(object: &dyn Shape, field: &str, offset: usize) -> Mistake {
    let known = object.property_names().into_iter().map(escape::field_for);
    Mistake {
        suggestion: did_you_mean(field, known),
        ..Mistake::new(offset, format!("undefined field '{field}'"))
    }
}
