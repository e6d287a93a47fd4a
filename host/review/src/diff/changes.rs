//! Judged differences as the outcome lists them.

use capiwasm_fields::Sides;
use capiwasm_topology::Rendered;

use super::Change;
use super::causes::Tracer;
use super::comparison::Judged;

/// `sides` need their provenance, unless only the Cluster differs.
pub fn with_causes(judged: &[Judged], sides: Sides<&Rendered>) -> Vec<Change> {
    let mut tracer = Tracer::new(sides);
    judged
        .iter()
        .map(|judged| change(judged, &mut tracer))
        .collect()
}

fn change(judged: &Judged, tracer: &mut Tracer) -> Change {
    let Judged {
        role, difference, ..
    } = judged;
    Change {
        role: role.clone(),
        path: difference.path.clone(),
        before: difference.old.clone(),
        after: difference.new.clone(),
        hidden: false,
        effect: judged.effect,
        reaches: judged.reaches.clone(),
        causes: tracer.causes(judged),
    }
}
