//! Walks a checked expression.

use std::collections::BTreeMap;

use super::ast::{Access, Entry, Expr, Kind, Loop, LoopKind};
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

/// An index or key, and the item or value at it. A loop with one variable binds `single`.
struct Turn<'r> {
    range: &'r Value,
    key: Value,
    item: Value,
    single: Value,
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

    fn each(&mut self, each: &'a Loop) -> Evaluated {
        let range = self.eval(&each.range)?;
        let turn = |key, item: &Value| Turn {
            range: &range,
            key,
            item: item.clone(),
            single: item.clone(),
        };
        match (&range, each.kind) {
            (Value::Optional(None), LoopKind::OptMap | LoopKind::OptFlatMap) => Ok(range.clone()),
            (Value::Optional(Some(inner)), LoopKind::OptFlatMap) => {
                self.within(each, &turn(Value::Null, inner), &each.body)
            }
            (Value::Optional(Some(inner)), LoopKind::OptMap) => Ok(Value::optional(Some(
                self.within(each, &turn(Value::Null, inner), &each.body)?,
            ))),
            (_, LoopKind::OptMap | LoopKind::OptFlatMap) => Err(Failure::no_overload()),
            (Value::List(list), _) => self.fold(
                each,
                (0..)
                    .zip(&list.items)
                    .map(|(index, item)| turn(Value::Int(index), item)),
            ),
            (Value::Map(map), _) => {
                let visible = map
                    .entries
                    .iter()
                    .filter(|(_, value)| !matches!(value, Value::Hidden(_)));
                self.fold(
                    each,
                    visible.map(|(key, value)| Turn {
                        single: key.into(),
                        ..turn(key.into(), value)
                    }),
                )
            }
            _ => Err(mismatch::of_range(&range)),
        }
    }

    /// Evaluates `expr` with the loop's variables bound.
    fn within(&mut self, each: &'a Loop, turn: &Turn<'_>, expr: &'a Expr) -> Evaluated {
        self.budget.spend(1)?;
        if let Some(trace) = &mut self.trace {
            trace.record(turn.range, &turn.key, Access::Plain);
        }
        let outer = self.variables.len();
        let values = if each.variables.len() == 1 {
            [&turn.single; 2]
        } else {
            [&turn.key, &turn.item]
        };
        self.variables.extend(
            each.variables
                .iter()
                .map(String::as_str)
                .zip(values.into_iter().cloned()),
        );
        let value = self.eval(expr);
        self.variables.truncate(outer);
        value
    }

    fn fold<'r>(&mut self, each: &'a Loop, turns: impl Iterator<Item = Turn<'r>>) -> Evaluated {
        if matches!(each.kind, LoopKind::All | LoopKind::Exists) {
            return decide(
                each.kind == LoopKind::Exists,
                turns.map(|turn| self.within(each, &turn, &each.body)),
            );
        }
        let mut results = Vec::new();
        for turn in turns {
            if let Some(filter) = &each.filter
                && !self.within(each, &turn, filter)?.as_bool()?
            {
                continue;
            }
            let result = self.within(each, &turn, &each.body)?;
            if !matches!(each.kind, LoopKind::Filter | LoopKind::ExistsOne) || result.as_bool()? {
                results.push((turn, result));
            }
        }
        let results = results.into_iter();
        match each.kind {
            LoopKind::ExistsOne => Ok(Value::Bool(results.len() == 1)),
            LoopKind::Filter => Ok(Value::list(results.map(|(turn, _)| turn.single))),
            LoopKind::SortBy => {
                let pairs: Vec<_> = results.map(|(turn, key)| (key, turn.single)).collect();
                let charge = charges::all_pairs(pairs.len(), pairs.first().map(|(key, _)| key));
                self.budget
                    .spend_at_least(charge, |budget| library::sort_by_key(pairs, budget))
            }
            LoopKind::ToMap => {
                let entries = results.map(|(turn, value)| Ok((Key::of(&turn.key)?, value)));
                Ok(Value::map(entries.collect::<Evaluated<_>>()?, false))
            }
            LoopKind::ToEntries => self.merge(results.map(|(_, map)| map)),
            _ => Ok(Value::list(results.map(|(_, item)| item))),
        }
    }

    fn merge(&mut self, maps: impl Iterator<Item = Value>) -> Evaluated {
        let mut merged = BTreeMap::new();
        for map in maps {
            let Value::Map(map) = map else {
                return Err(Failure::no_overload());
            };
            self.budget.spend(map.entries.len())?;
            for (key, value) in &map.entries {
                if merged.insert(key.clone(), value.clone()).is_some() {
                    return fail(format!(
                        "insert failed: key {} already exists",
                        library::to_text(&key.into())?
                    ));
                }
            }
        }
        Ok(Value::map(merged, false))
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
    match found {
        _ if access == Access::Presence => Ok(Value::Bool(found.is_some())),
        _ if is_optional => Ok(Value::optional(found)),
        Some(found) => Ok(found),
        None => fail(format!("{complaint}: {}", library::to_text(key)?)),
    }
}
