//! Walks a checked expression.

mod loops;

use std::collections::BTreeMap;

use super::ast::{Access, Entry, Expr, Kind};
use super::check::Notes;
use super::environment::Definition;
use super::trace::Trace;
use super::value::{Key, Value};
use super::{
    Budget, DEFINITIONS, Evaluated, Failure, MAX_NESTING, charges, fail, library, mismatch,
    with_stack,
};

pub(super) struct Evaluator<'a> {
    pub variables: Vec<(&'a str, Value)>,
    pub budget: &'a mut Budget,
    pub notes: &'a Notes,
    /// The values of the first `declared` variables are those of the whole run.
    pub declared: usize,
    pub definitions: &'a [Definition],
    /// The result of each definition that was read so far.
    pub known: &'a mut [Option<Evaluated>],
    pub trace: Option<&'a mut Trace>,
}

/// `||` over `terms` if `decisive` is true, and `&&` if not. A decisive term overrules errors.
fn decide(decisive: bool, terms: impl Iterator<Item = Evaluated>) -> Evaluated {
    let mut first_error = None;
    for term in terms {
        match term.and_then(|term| term.as_bool()) {
            Ok(truth) if truth == decisive => return Ok(Value::Bool(decisive)),
            Ok(_) => {}
            Err(error @ Failure::Error(_)) => first_error = first_error.or(Some(error)),
            Err(fatal) => return Err(fatal),
        }
    }
    first_error.map_or(Ok(Value::Bool(!decisive)), Err)
}

impl<'a> Evaluator<'a> {
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Evaluated {
        self.budget.spend(1)?;
        let value = with_stack(|| self.step(expr))?;
        if value.depth() > MAX_NESTING {
            return Err(Failure::Limit(format!(
                "a value was nested more than {MAX_NESTING} levels deep"
            )));
        }
        Ok(value)
    }

    fn step(&mut self, expr: &'a Expr) -> Evaluated {
        match &expr.kind {
            Kind::Literal(literal) => {
                // Copying is far cheaper than the other work on text.
                self.budget
                    .spend(expr.as_text().map_or(0, str::len) / 1000)?;
                Ok(literal.into())
            }
            Kind::Name(name) => match self
                .variables
                .iter()
                .rfind(|(variable, _)| variable == name)
            {
                Some((_, value)) => value.read(),
                None => Value::type_called(name)
                    .map_or_else(|| fail(format!("no such attribute(s): {name}")), Ok),
            },
            Kind::Select {
                operand,
                field,
                access,
            } => {
                if let Some(index) = self.definition_named(operand, field) {
                    let value = self.definition(index)?;
                    return Ok(match access {
                        Access::Plain => value,
                        Access::Optional => Value::optional(Some(value)),
                        Access::Presence => Value::Bool(true),
                    });
                }
                let operand = self.eval(operand)?;
                self.look_up(&operand, &Value::text(field), *access)
            }
            Kind::Index {
                operand,
                key,
                access,
            } => {
                let operand = self.eval(operand)?;
                let key = self.eval(key)?;
                self.look_up(&operand, &key, *access)
            }
            Kind::Call { name, args, .. } => self.call(name, args, expr.offset),
            Kind::Logic { decisive, terms } => {
                decide(*decisive, terms.iter().map(|term| self.eval(term)))
            }
            Kind::List(items) => {
                let items = items.iter().filter_map(|item| self.entry(item).transpose());
                Ok(Value::list(items.collect::<Evaluated<Vec<_>>>()?))
            }
            Kind::Map(pairs) => {
                let mut entries = BTreeMap::new();
                for (key, entry) in pairs {
                    let key = Key::of(&self.eval(key)?)?;
                    match self.entry(entry)? {
                        Some(value) => entries.insert(key, value),
                        None => entries.remove(&key),
                    };
                }
                Ok(Value::map(entries, false))
            }
            Kind::Loop(each) => self.each(each),
        }
    }

    /// The definition that `operand.field` names, if `operand` is `variables` and no loop has taken that name.
    fn definition_named(&self, operand: &Expr, field: &str) -> Option<usize> {
        let is_definitions = matches!(&operand.kind, Kind::Name(name) if name == DEFINITIONS)
            && self.variables.iter().all(|(name, _)| *name != DEFINITIONS);
        let mut definitions = self.definitions.iter();
        is_definitions.then(|| definitions.rposition(|known| known.name == field))?
    }

    /// A definition runs when it is first read, with a cost limit of its own, and sees only the definitions before it.
    fn definition(&mut self, index: usize) -> Evaluated {
        if let Some(known) = &self.known[index] {
            return known.clone();
        }
        let Definition { name, program, .. } = &self.definitions[index];
        let result = self.budget.apart(|budget| {
            Evaluator {
                variables: self.variables[..self.declared].to_vec(),
                budget,
                notes: &program.notes,
                declared: self.declared,
                definitions: &self.definitions[..index],
                known: self.known,
                trace: self.trace.as_deref_mut(),
            }
            .eval(&program.expr)
        });
        let result = result.map_err(|failure| match failure {
            Failure::Error(error) => Failure::Error(format!(
                "composited variable {name:?} fails to evaluate: {error}"
            )),
            fatal => fatal,
        });
        self.known[index].insert(result).clone()
    }

    fn look_up(&mut self, operand: &Value, key: &Value, access: Access) -> Evaluated {
        if let Some(trace) = &mut self.trace {
            trace.record(operand, key, access);
        }
        look_up(operand, key, access)
    }

    fn entry(&mut self, entry: &'a Entry) -> Evaluated<Option<Value>> {
        let value = self.eval(&entry.value)?;
        Ok(if entry.is_optional {
            value.as_optional()?.cloned()
        } else {
            Some(value)
        })
    }

    fn call(&mut self, name: &str, args: &'a [Expr], offset: usize) -> Evaluated {
        // These three are lazy: they evaluate only the argument that they need.
        match (name, args) {
            ("_?_:_", [condition, then, otherwise]) => {
                let chosen = if self.eval(condition)?.as_bool()? {
                    then
                } else {
                    otherwise
                };
                self.eval(chosen)
            }
            ("or" | "orValue", [optional, fallback]) => {
                let optional = self.eval(optional)?;
                match optional.as_optional()? {
                    None => self.eval(fallback),
                    Some(_) if name == "or" => Ok(optional),
                    Some(inner) => Ok(inner.clone()),
                }
            }
            _ => {
                let args = args
                    .iter()
                    .map(|arg| self.eval(arg))
                    .collect::<Evaluated<Vec<_>>>()?;
                match name {
                    "matches" | "find" | "findAll" => {
                        library::search(name, &args, &self.notes.patterns, self.budget)
                    }
                    "sum" if matches!(&args[..], [Value::List(list)] if list.items.is_empty()) => {
                        Ok(match self.notes.sum_types.get(&offset) {
                            Some(&"uint") => Value::Uint(0),
                            Some(&"double") => Value::Double(0.0),
                            Some(&"duration") => Value::Duration(0),
                            _ => Value::Int(0),
                        })
                    }
                    _ => self
                        .budget
                        .spend_at_least(charges::call(name, &args), |budget| {
                            library::call(name, &args, budget)
                        })
                        .map_err(|failure| mismatch::of_call(failure, name, &args)),
                }
            }
        }
    }
}

/// `a.b` and `a[b]`. Once a step is optional, so are all that follow it.
fn look_up(operand: &Value, key: &Value, access: Access) -> Evaluated {
    let (container, is_optional) = match operand {
        Value::Optional(inner) => (inner.as_deref(), true),
        _ => (Some(operand), access == Access::Optional),
    };
    let (found, complaint) = match container {
        None => (None, ""),
        Some(Value::Map(map)) => (map.get(key)?, "no such key"),
        Some(Value::List(list)) => {
            let index = key
                .as_whole_number()
                .ok_or_else(|| mismatch::of_index(key))?;
            let item = usize::try_from(index)
                .ok()
                .and_then(|index| list.items.get(index));
            (item.map(Value::read).transpose()?, "index out of bounds")
        }
        Some(_) => (None, "no such key"),
    };
    if access == Access::Presence {
        return Ok(Value::Bool(found.is_some()));
    }
    if is_optional {
        return Ok(Value::optional(found));
    }
    match found {
        Some(found) => Ok(found),
        None => fail(format!("{complaint}: {}", library::to_text(key)?)),
    }
}
