//! Policies as one test meets them.

use std::sync::Arc;

use capiwasm_policy::{InForce, Policies};
use capiwasm_topology::Fleet;

use crate::diff::{Finding, Gate};

/// They see real values. What a failure shows of their messages is masked with the rest of it.
pub struct Gates<'a> {
    /// For the inputs as they are.
    pub unchanged: Gate<'a>,
    /// For the inputs with the test's changes: their update with `apply`, and else their creation.
    pub changed: Gate<'a>,
    /// With `apply`, the findings on the update of all of the test's Clusters together.
    pub of_fleet: Vec<Finding>,
}

impl<'a> Gates<'a> {
    pub fn new(
        fleet: &'a Fleet,
        changed: &'a Fleet,
        policies: &Arc<Policies>,
        is_update: bool,
    ) -> Self {
        let in_force = InForce::of(policies.clone());
        Self {
            unchanged: Gate::for_creation(fleet, in_force.clone(), None),
            changed: if is_update {
                Gate::new(fleet, changed, in_force, None)
            } else {
                Gate::for_creation(changed, in_force, None)
            },
            of_fleet: Vec::new(),
        }
    }
}
