//! What a dot stands for: a field, a method, a qualified name, or a macro that Kubernetes enables.

use super::ast::{Access, Expr, Kind, Loop, LoopKind};
use super::parser::{Parsed, function, node};
use super::{Mistake, Value, signatures};

/// `operand.field`, which may also be the name of a type such as `google.protobuf.Duration`.
pub(super) fn select(operand: Expr, field: &str, access: Access, offset: usize) -> Parsed {
    if let Kind::Select {
        operand: root,
        field: package,
        ..
    } = &operand.kind
        && let Kind::Name(root) = &root.kind
        && let name = format!("{root}.{package}.{field}")
        && Value::type_called(&name).is_some()
    {
        return node(Kind::Name(name), offset);
    }
    node(
        Kind::Select {
            operand: operand.into(),
            field: field.to_owned(),
            access,
        },
        offset,
    )
}

/// `receiver.name(args)`, which may also be a macro or a function in a namespace.
pub(super) fn method(receiver: Expr, name: &str, mut args: Vec<Expr>, offset: usize) -> Parsed {
    let (kind, variable_count) = match (name, args.len()) {
        ("all", count @ (2 | 3)) => (LoopKind::All, count - 1),
        ("exists", count @ (2 | 3)) => (LoopKind::Exists, count - 1),
        ("exists_one", count @ (2 | 3)) | ("existsOne", count @ 3) => {
            (LoopKind::ExistsOne, count - 1)
        }
        ("filter", 2) => (LoopKind::Filter, 1),
        ("map", 2 | 3) => (LoopKind::ToList, 1),
        ("transformList", 3 | 4) => (LoopKind::ToList, 2),
        ("transformMap", 3 | 4) => (LoopKind::ToMap, 2),
        ("transformMapEntry", 3 | 4) => (LoopKind::ToEntries, 2),
        ("sortBy", 2) => (LoopKind::SortBy, 1),
        ("optMap", 2) => (LoopKind::OptMap, 1),
        ("optFlatMap", 2) => (LoopKind::OptFlatMap, 1),
        _ => {
            if let Kind::Name(namespace) = &receiver.kind
                && let qualified = format!("{namespace}.{name}")
                && signatures::named(&qualified).next().is_some()
            {
                return function(qualified, args, offset);
            }
            args.insert(0, receiver);
            return node(
                Kind::Call {
                    name: name.to_owned(),
                    args,
                    has_receiver: true,
                },
                offset,
            );
        }
    };
    let body = args.remove(args.len() - 1);
    let filter = args.split_off(variable_count).pop();
    let mut variables = Vec::new();
    for argument in args {
        match argument.kind {
            Kind::Name(name) if variables.contains(&name) => {
                return Err(Mistake::new(
                    argument.offset,
                    format!("duplicate variable name: {name}"),
                ));
            }
            Kind::Name(name) => variables.push(name),
            _ => {
                return Err(Mistake::new(
                    argument.offset,
                    "argument must be a simple name",
                ));
            }
        }
    }
    node(
        Kind::Loop(Box::new(Loop {
            kind,
            range: receiver,
            variables,
            filter,
            body,
        })),
        offset,
    )
}
