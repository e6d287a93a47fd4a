//! A lower bound of Kubernetes' estimate of a rule's worst case.
//!
//! It follows Kubernetes' arithmetic for loops and text over values whose size the schema gives,
//! and counts nothing for what it does not model. So a rule that is over budget here is over
//! budget there.

use super::ast::{Access, Expr, Kind, Literal, Loop, LoopKind};
use super::{Shape, types, with_stack};

pub(super) fn cost(expr: &Expr, schema: &dyn Shape) -> u64 {
    let this = Estimate::of(Some(schema));
    Estimator {
        variables: vec![("self", this), ("oldSelf", this)],
    }
    .estimate(expr)
    .cost
}

#[derive(Clone, Copy, Default)]
struct Estimate<'s> {
    cost: u64,
    /// Bytes of a string, or items of a list or map.
    size: u64,
    schema: Option<&'s dyn Shape>,
}

impl<'s> Estimate<'s> {
    fn of(schema: Option<&'s dyn Shape>) -> Self {
        Self {
            cost: 0,
            size: schema.map_or(0, Shape::max_size),
            schema,
        }
    }

    fn plus(self, cost: u64) -> Self {
        Self {
            cost: self.cost.saturating_add(cost),
            ..self
        }
    }

    fn element(self) -> Self {
        Self::of(
            self.schema
                .and_then(|schema| schema.form().items.or(schema.form().values)),
        )
    }

    fn is_list(self) -> bool {
        self.schema
            .is_some_and(|schema| schema.form().items.is_some())
    }
}

struct Estimator<'s> {
    variables: Vec<(&'s str, Estimate<'s>)>,
}

impl<'s> Estimator<'s> {
    fn estimate(&mut self, expr: &'s Expr) -> Estimate<'s> {
        with_stack(|| match &expr.kind {
            Kind::Literal(Literal::String(text)) => Estimate {
                size: text.chars().count() as u64,
                ..Estimate::default()
            },
            Kind::Name(name) => {
                let variable = self
                    .variables
                    .iter()
                    .rfind(|(variable, _)| variable == name);
                variable
                    .map(|(_, estimate)| estimate.plus(1))
                    .unwrap_or_default()
            }
            Kind::Select {
                operand,
                field,
                access: Access::Plain,
            } => {
                let operand = self.estimate(operand);
                let selected = Estimate::of(
                    operand
                        .schema
                        .and_then(|schema| types::field(schema, field)),
                );
                selected
                    .plus(operand.cost)
                    .plus(operand.schema.is_some().into())
            }
            Kind::Index {
                operand,
                key,
                access: Access::Plain,
            } => {
                let operand = self.estimate(operand);
                operand
                    .element()
                    .plus(operand.cost)
                    .plus(self.estimate(key).cost)
                    .plus(1)
            }
            Kind::Call { name, args, .. } => call(
                name,
                &args
                    .iter()
                    .map(|arg| self.estimate(arg))
                    .collect::<Vec<_>>(),
            ),
            Kind::Loop(each) => self.each(each),
            other => {
                let (size, cost) = if let Kind::List(items) = other {
                    (items.len() as u64, 10)
                } else {
                    (0, 0)
                };
                let children = other.children().into_iter();
                children.fold(
                    Estimate {
                        cost,
                        size,
                        schema: None,
                    },
                    |sum, child| sum.plus(self.estimate(child).cost),
                )
            }
        })
    }

    fn each(&mut self, each: &'s Loop) -> Estimate<'s> {
        let range = self.estimate(&each.range);
        let outer = self.variables.len();
        self.variables.extend(
            each.variables
                .iter()
                .map(|name| (name.as_str(), Estimate::default())),
        );
        if let Some((_, last)) = self
            .variables
            .last_mut()
            .filter(|_| range.is_list() || each.variables.len() == 2)
        {
            *last = range.element();
        }
        let body = each
            .filter
            .iter()
            .chain([&each.body])
            .fold(Estimate::default(), |sum, part| {
                sum.plus(self.estimate(part).cost)
            });
        self.variables.truncate(outer);
        // What the macro's expansion adds to each turn, and the size of its result.
        let (overhead, size) = match each.kind {
            LoopKind::All => (3, 0),
            LoopKind::Exists => (4, 0),
            LoopKind::ExistsOne => (2, 0),
            LoopKind::Filter | LoopKind::ToList => (12, range.size),
            _ => (0, 0),
        };
        Estimate {
            cost: range.size.saturating_mul(body.plus(overhead).cost),
            size,
            schema: None,
        }
        .plus(range.cost)
    }
}

/// See `EstimateCallCost` in Kubernetes' CEL library, and `functionCost` in cel-go's checker.
fn call<'s>(name: &str, args: &[Estimate<'s>]) -> Estimate<'s> {
    let (cost, size) = match (name, args) {
        ("_?_:_", [condition, then, otherwise]) => {
            return Estimate::default()
                .plus(condition.cost)
                .plus(then.cost.max(otherwise.cost));
        }
        ("matches" | "find" | "findAll", [text, pattern, ..]) => (
            scan(text.size.saturating_add(1)).saturating_mul(pattern.size.div_ceil(4)),
            0,
        ),
        ("contains", [text, part]) => (scan(text.size).saturating_mul(scan(part.size)), 0),
        ("startsWith" | "endsWith", [_, text])
        | ("isIP" | "isCIDR" | "cidr" | "ip" | "url" | "isQuantity" | "quantity", [text]) => {
            (scan(text.size), 0)
        }
        ("_==_" | "_!=_", [left, right]) => (scan(left.size.min(right.size)), 0),
        ("lowerAscii" | "upperAscii" | "trim" | "substring", [text, ..]) => {
            (scan(text.size), text.size)
        }
        ("split", [text, _]) => (text.size.div_ceil(5), text.size),
        ("@in", [_, list]) if list.is_list() => (list.size, 0),
        ("isSorted" | "sum" | "min" | "max", [list]) => (list.size, 0),
        ("size" | "!_", _) => (1, 0),
        _ => (0, 0),
    };
    args.iter().fold(
        Estimate {
            cost,
            size,
            schema: None,
        },
        |sum, arg| sum.plus(arg.cost),
    )
}

/// The cost of reading a text once: `StringTraversalCostFactor` is a tenth for each byte.
fn scan(size: u64) -> u64 {
    size.div_ceil(10)
}
