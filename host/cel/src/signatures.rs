//! The functions that Kubernetes declares, read from `signatures.txt`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::types::Type;

pub(super) struct Signature {
    has_receiver: bool,
    args: Vec<Type<'static>>,
    result: Type<'static>,
}

static SIGNATURES: LazyLock<BTreeMap<&str, Vec<Signature>>> = LazyLock::new(|| {
    let mut table = BTreeMap::<_, Vec<_>>::new();
    let lines = include_str!("signatures.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    for (call, result) in lines.filter_map(|line| line.split_once(" -> ")) {
        let (name, args) = call.split_once(' ').unwrap_or((call, ""));
        let (result, choices) = result.split_once(" for ").unwrap_or((result, "T"));
        let count = args.split_whitespace().count();
        for choice in choices.split(' ') {
            // A last argument that ends in `?` gives one signature without it, and one with it.
            for count in count - usize::from(args.ends_with('?'))..=count {
                let args = args.trim_end_matches('?').split_whitespace().take(count);
                table
                    .entry(name.trim_start_matches('.'))
                    .or_default()
                    .push(Signature {
                        has_receiver: name.starts_with('.'),
                        args: args.map(|arg| read(arg, choice)).collect(),
                        result: read(result, choice),
                    });
            }
        }
    }
    table
});

fn read(text: &'static str, choice: &'static str) -> Type<'static> {
    match text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        Some(("map", inner)) => Type::Named(
            "map",
            inner
                .splitn(2, ',')
                .map(|part| read(part, choice))
                .collect(),
        ),
        Some((name, inner)) => Type::Named(name, vec![read(inner, choice)]),
        None if text == "T" => read(choice, choice),
        None => Type::plain(text),
    }
}

pub(super) fn named(name: &str) -> impl Iterator<Item = &'static Signature> + use<> {
    // The four comparisons have the same signatures, so the table lists only one.
    let name = if matches!(name, "_<=_" | "_>_" | "_>=_") {
        "_<_"
    } else {
        name
    };
    SIGNATURES.get(name).into_iter().flatten()
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    SIGNATURES.keys().copied()
}

/// The types that `A` and `B` stand for in one call.
struct Bindings<'s>([Type<'s>; 2]);

impl Signature {
    /// The type of the result, if the call fits.
    pub(super) fn apply<'s>(&self, has_receiver: bool, args: &[Type<'s>]) -> Option<Type<'s>> {
        let mut bindings = Bindings([Type::OPEN, Type::OPEN]);
        let fits = self.has_receiver == has_receiver
            && self.args.len() == args.len()
            && self
                .args
                .iter()
                .zip(args)
                .all(|(wanted, given)| bindings.bind(wanted, given));
        fits.then(|| bindings.fill(&self.result))
    }
}

fn parameter(name: &str) -> Option<usize> {
    ["A", "B"].iter().position(|parameter| *parameter == name)
}

impl<'s> Bindings<'s> {
    fn bind(&mut self, wanted: &Type<'static>, given: &Type<'s>) -> bool {
        let (name, inner) = wanted.parts();
        if let Some(index) = parameter(name) {
            return self.0[index]
                .join(given)
                .map(|joined| self.0[index] = joined)
                .is_some();
        }
        match given.parts() {
            ("dyn" | "?", _) => inner.iter().all(|wanted| self.bind(wanted, given)),
            (given_name, given) if given_name == name => inner
                .iter()
                .zip(given)
                .all(|(wanted, given)| self.bind(wanted, given)),
            _ => name == "dyn",
        }
    }

    fn fill(&self, result: &Type<'static>) -> Type<'s> {
        let (name, inner) = result.parts();
        match parameter(name) {
            Some(index) => self.0[index].clone(),
            None => Type::Named(name, inner.iter().map(|inner| self.fill(inner)).collect()),
        }
    }
}
