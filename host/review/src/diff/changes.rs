//! Judged differences as the outcome lists them.

use capiwasm_topology::Rendered;

use super::causes::Tracer;
use super::comparison::Judged;
use super::sides::Sides;
use super::{Change, secrets};

/// `sides` need their provenance, unless only the Cluster differs.
pub fn with_causes(judged: &[Judged], sides: Sides<&Rendered>) -> Vec<Change> {
    let mut tracer = Tracer::new(sides);
    judged
        .iter()
        .map(|judged| change(judged, sides, &mut tracer))
        .collect()
}

fn change(judged: &Judged, sides: Sides<&Rendered>, tracer: &mut Tracer) -> Change {
    let Judged {
        role, difference, ..
    } = judged;
    let mut change = Change {
        role: role.clone(),
        path: difference.path.clone(),
        before: difference.old.clone(),
        after: difference.new.clone(),
        hidden: false,
        effect: judged.effect,
        causes: tracer.causes(judged),
    };
    let places = [
        (sides.old.objects.get(role), &difference.places.old),
        (sides.new.objects.get(role), &difference.places.new),
    ];
    if places.into_iter().any(|(object, place)| {
        object.is_some_and(|object| secrets::is_within_secret(object, place))
    }) {
        change.hide_values();
    }
    change
}
