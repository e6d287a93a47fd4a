//! The types of macros that bind variables, such as `all` and `map`.

use super::{Checked, Checker, resolve};
use crate::Mistake;
use crate::ast::{Loop, LoopKind};
use crate::types::Type;

impl<'s> Checker<'s> {
    pub(super) fn each(&mut self, each: &'s Loop, offset: usize) -> Checked<'s> {
        let Loop {
            kind,
            range,
            variables,
            filter,
            body,
        } = each;
        // Two variables get `key` and `item`. One gets `single`: a list's item, or a map's key.
        let (key, item, single) = if matches!(kind, LoopKind::OptMap | LoopKind::OptFlatMap) {
            (Type::DYN, Type::DYN, self.inside_optional(range)?)
        } else {
            let found = self.check(range)?;
            match found.parts() {
                ("list", [item]) => (Type::INT, item.clone(), item.clone()),
                ("map", [key, value]) if *kind != LoopKind::SortBy => {
                    (key.clone(), value.clone(), key.clone())
                }
                ("dyn" | "?", _) => (Type::DYN, Type::DYN, Type::DYN),
                _ => {
                    let message = format!(
                        "expression of type '{found}' cannot be range of a comprehension (must be list, map, or dynamic)"
                    );
                    return Err(Mistake::new(range.offset, message));
                }
            }
        };
        let outer = self.variables.len();
        let bound = if variables.len() == 1 {
            vec![single.clone()]
        } else {
            vec![key.clone(), item]
        };
        self.variables
            .extend(variables.iter().map(String::as_str).zip(bound));
        if let Some(filter) = filter {
            self.expect(filter, &Type::BOOL)?;
        }
        let result = match kind {
            LoopKind::All | LoopKind::Exists | LoopKind::ExistsOne => {
                self.expect(body, &Type::BOOL).map(|_| Type::BOOL)?
            }
            LoopKind::Filter => self.expect(body, &Type::BOOL).map(|_| Type::list(single))?,
            LoopKind::ToList => Type::list(self.check(body)?),
            LoopKind::ToMap => Type::map(key, self.check(body)?),
            LoopKind::ToEntries => self.expect(body, &Type::map(Type::OPEN, Type::OPEN))?,
            LoopKind::SortBy => resolve("sort", true, &[Type::list(self.check(body)?)], offset)
                .map(|_| Type::list(single))?,
            LoopKind::OptMap => Type::optional(self.check(body)?),
            LoopKind::OptFlatMap => Type::optional(self.inside_optional(body)?),
        };
        self.variables.truncate(outer);
        Ok(result)
    }
}
