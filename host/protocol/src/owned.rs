//! Copies what a request borrows, so that it can outlive its source.

use std::borrow::Cow;

use crate::{HolderReference, Item, Json, Metadata, Object, Request, Variable};

impl Request<'_> {
    /// The same request, borrowing nothing.
    pub fn into_owned(self) -> Request<'static> {
        Request {
            kind: text(self.kind),
            settings: self.settings,
            variables: self.variables.into_iter().map(variable).collect(),
            items: self.items.into_iter().map(item).collect(),
            deadline: self.deadline,
        }
    }
}

fn text(text: Cow<str>) -> Cow<'static, str> {
    Cow::Owned(text.into_owned())
}

fn variable(variable: Variable) -> Variable<'static> {
    Variable {
        name: text(variable.name),
        value: variable.value.into_owned(),
    }
}

fn item(item: Item) -> Item<'static> {
    Item {
        uid: text(item.uid),
        holder_reference: holder(item.holder_reference),
        object: object(item.object),
        variables: item.variables.into_iter().map(variable).collect(),
    }
}

fn holder(holder: HolderReference) -> HolderReference<'static> {
    HolderReference {
        api_version: text(holder.api_version),
        kind: text(holder.kind),
        namespace: text(holder.namespace),
        name: text(holder.name),
        field_path: text(holder.field_path),
    }
}

fn object(object: Object) -> Object<'static> {
    Object {
        api_version: text(object.api_version),
        kind: text(object.kind),
        metadata: Metadata {
            name: text(object.metadata.name),
            namespace: text(object.metadata.namespace),
            labels: object.metadata.labels.map(Json::into_owned),
            annotations: object.metadata.annotations.map(Json::into_owned),
        },
        spec: object.spec.map(Json::into_owned),
    }
}
