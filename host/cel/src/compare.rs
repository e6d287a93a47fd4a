//! Equality and order of values.

use std::cmp::Ordering;

use super::value::{List, Value};
use super::{Budget, Evaluated, Failure, fail};
use crate::ListType;

impl Value {
    pub(super) fn as_whole_number(&self) -> Option<i128> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Uint(number) => Some(number.into()),
            Self::Double(number) => (number.fract() == 0.0).then_some(number as i128),
            _ => None,
        }
    }

    pub(super) fn as_double(&self) -> Option<f64> {
        match *self {
            Self::Double(number) => Some(number),
            _ => self.as_whole_number().map(|number| number as f64),
        }
    }

    pub(super) fn equals(&self, other: &Self, budget: &mut Budget) -> Evaluated<bool> {
        Ok(match (self, other) {
            (Self::Invalid(why), _) | (_, Self::Invalid(why)) => return fail(&**why),
            (Self::Null, Self::Null) | (Self::Optional(None), Self::Optional(None)) => true,
            (Self::Optional(Some(ours)), Self::Optional(Some(theirs))) => {
                ours.equals(theirs, budget)?
            }
            (Self::Hidden(ours), Self::Hidden(theirs))
            | (Self::Format(ours), Self::Format(theirs)) => {
                budget.spend_on_text(ours.len())?;
                ours == theirs
            }
            (Self::List(ours), Self::List(theirs)) => ours.equals(theirs, budget)?,
            (Self::Map(ours), Self::Map(theirs)) => {
                ours.entries.len() == theirs.entries.len()
                    && all(&ours.entries, |(key, ours)| {
                        budget.spend(1)?;
                        // Kubernetes overlooks a hidden member that only one side has.
                        let is_hidden = matches!(ours, Self::Hidden(_));
                        theirs
                            .entries
                            .get(key)
                            .map_or(Ok(is_hidden), |theirs| ours.equals(theirs, budget))
                    })?
            }
            (Self::Type(ours), Self::Type(theirs)) => ours == theirs,
            (Self::Ip(ours), Self::Ip(theirs)) => ours == theirs,
            (Self::Cidr(ours), Self::Cidr(theirs)) => ours == theirs,
            (Self::Url(ours), Self::Url(theirs)) => ours == theirs,
            _ => self.partial_order(other, budget)? == Some(Ordering::Equal),
        })
    }

    pub(super) fn order(&self, other: &Self, budget: &mut Budget) -> Evaluated<Ordering> {
        match self.partial_order(other, budget)? {
            Some(order) => Ok(order),
            None if self.as_double().and(other.as_double()).is_some() => {
                fail("NaN values cannot be ordered")
            }
            None => Err(Failure::no_overload()),
        }
    }

    fn partial_order(&self, other: &Self, budget: &mut Budget) -> Evaluated<Option<Ordering>> {
        Ok(match (self, other) {
            (Self::String(ours), Self::String(theirs)) => {
                bytewise(ours.as_bytes(), theirs.as_bytes(), budget)?
            }
            (Self::Bytes(ours), Self::Bytes(theirs)) => bytewise(ours, theirs, budget)?,
            (Self::Bool(ours), Self::Bool(theirs)) => Some(ours.cmp(theirs)),
            (Self::Duration(ours), Self::Duration(theirs)) => Some(ours.cmp(theirs)),
            (Self::Timestamp(ours), Self::Timestamp(theirs)) => Some(ours.cmp(theirs)),
            (Self::Quantity(ours), Self::Quantity(theirs)) => Some(ours.nanos.cmp(&theirs.nanos)),
            (Self::Semver(ours), Self::Semver(theirs)) => Some(ours.cmp_precedence(theirs)),
            // Not as doubles, which cannot tell large integers apart.
            (Self::Int(_) | Self::Uint(_), Self::Int(_) | Self::Uint(_)) => {
                Some(self.as_whole_number().cmp(&other.as_whole_number()))
            }
            _ => self
                .as_double()
                .zip(other.as_double())
                .and_then(|(ours, theirs)| ours.partial_cmp(&theirs)),
        })
    }
}

fn bytewise(ours: &[u8], theirs: &[u8], budget: &mut Budget) -> Evaluated<Option<Ordering>> {
    budget.spend_on_text(ours.len().min(theirs.len()))?;
    Ok(Some(ours.cmp(theirs)))
}

impl List {
    /// The order of the items does not count in a list of type `set` or `map`.
    fn equals(&self, other: &Self, budget: &mut Budget) -> Evaluated<bool> {
        if self.items.len() != other.items.len() {
            return Ok(false);
        }
        all(self.items.iter().zip(&other.items), |(ours, theirs)| {
            budget.spend(1)?;
            Ok(ours.equals(theirs, budget)?
                || (self.list_type != ListType::Atomic && contains(&self.items, theirs, budget)?))
        })
    }
}

pub(super) fn all<T>(
    items: impl IntoIterator<Item = T>,
    mut holds: impl FnMut(T) -> Evaluated<bool>,
) -> Evaluated<bool> {
    items
        .into_iter()
        .map(&mut holds)
        .find(|result| !matches!(result, Ok(true)))
        .unwrap_or(Ok(true))
}

/// How many of `items` come before the first that equals `wanted`.
pub(super) fn position<'a>(
    items: impl IntoIterator<Item = &'a Value>,
    wanted: &Value,
    budget: &mut Budget,
) -> Evaluated<Option<usize>> {
    for (index, item) in items.into_iter().enumerate() {
        budget.spend(1)?;
        if wanted.equals(item, budget)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

pub(super) fn contains(items: &[Value], wanted: &Value, budget: &mut Budget) -> Evaluated<bool> {
    Ok(position(items, wanted, budget)?.is_some())
}
