//! The expressions of `x-kubernetes-validations`, whose `self` and `oldSelf` have the type of a schema.

use crate::eval::Evaluator;
use crate::types::Type;
use crate::{Budget, CompileError, Evaluated, Program, Shape, Value, estimate};

/// Which of a rule's two expressions a source is.
#[derive(Clone, Copy)]
pub enum RuleField {
    /// `rule`, which gives a bool.
    Rule,
    /// `messageExpression`, which gives a string.
    MessageExpression,
}

/// A compiled expression of a validation rule.
#[derive(Debug)]
pub struct RuleProgram {
    program: Program,
    estimated_cost: u64,
}

impl RuleProgram {
    /// Compiles an expression whose `self` is described by `shape`.
    pub fn compile(
        source: &str,
        shape: &dyn Shape,
        optional_old_self: bool,
        field: RuleField,
    ) -> Result<Self, CompileError> {
        let (wanted, complaint) = match field {
            RuleField::Rule => ("bool", "cel expression must evaluate to a bool"),
            RuleField::MessageExpression => {
                ("string", "messageExpression must evaluate to a string")
            }
        };
        let this = Type::of(shape).ok_or_else(|| {
            CompileError::of_whole(
                "a rule needs a schema with a type, for its items and values too",
            )
        })?;
        let old = if optional_old_self {
            Type::optional(this.clone())
        } else {
            this.clone()
        };
        let variables = vec![("oldSelf", old), ("self", this)];
        let (program, found) = Program::compile(source, variables, None, |found| found.parts().0)?;
        if found != wanted {
            return Err(CompileError::of_whole(complaint));
        }
        Ok(Self {
            estimated_cost: estimate::cost(&program.expr, shape),
            program,
        })
    }

    /// Whether it is a transition rule.
    pub fn uses_old_self(&self) -> bool {
        self.program.reads("oldSelf")
    }

    /// Never more than Kubernetes' estimate of the worst case.
    pub fn estimated_cost(&self) -> u64 {
        self.estimated_cost
    }

    /// Evaluates the expression. `budget` is shared by all rules of one object.
    pub fn run(&self, this: &Value, old: Option<&Value>, budget: &mut Budget) -> Evaluated {
        budget.start_rule();
        let mut variables = vec![("self", this.clone())];
        variables.extend(old.map(|old| ("oldSelf", old.clone())));
        Evaluator {
            declared: variables.len(),
            variables,
            budget,
            notes: &self.program.notes,
            definitions: &[],
            known: &mut [],
            trace: None,
        }
        .eval(&self.program.expr)
    }
}
