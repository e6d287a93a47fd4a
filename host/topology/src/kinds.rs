//! What is known of a provider's kind, and what the API server would make of an object of it.
//!
//! Templates and rendered objects both come through here. A CRD that the user gave takes the place
//! of a built-in schema, and [`Environment::as_written`] turns off all that is built in.

use std::collections::HashSet;

use capiwasm_manifest::{Diagnostic, FieldPath};
use capiwasm_profile as profile;
use capiwasm_protocol::Role;
use capiwasm_schema::{Emptied, Reason, Violation, emptied_objects};
use serde_json::{Map, Value};

use crate::api::{self, split_api_version};
use crate::crds::Schema;
use crate::kubeadm::{self, Fingerprint, Version};
use crate::{Environment, Rendered, json, nulls, provider};

/// A field, and what is wrong with it.
pub type Fault = (FieldPath, String);

/// What to tell a user whose CRDs or webhooks are not the built-in ones.
const BUILT_IN_NOTE: &str = "capiwasm has the kubeadm kinds built in; if your management cluster's differ, pass --crds or --as-written";

/// Something that the API server has to say about a field.
pub enum Objection {
    /// The CRD has no such field.
    Unknown,
    /// The CRD requires the field, and a webhook that is not known may fill it in.
    Missing,
    /// The schema needs something that capiwasm lacks.
    Unchecked(String),
    /// The profile's default cannot be computed.
    Undefaulted(String),
    Refused(String),
}

/// The rules for one kind in one version.
pub struct Rules<'a> {
    environment: &'a Environment,
    source: SchemaSource<'a>,
    /// Whose webhooks and conversion apply.
    kubeadm: Option<(kubeadm::Kind, Version)>,
}

enum SchemaSource<'a> {
    Given(Schema<'a>),
    BuiltIn(kubeadm::Kind, Version),
}

impl Rendered {
    /// The kubeadm kind of a role's object, unless built-in knowledge is set aside.
    pub fn kubeadm_kind(&self, role: &Role) -> Option<kubeadm::Kind> {
        kubeadm::Kind::of(self.objects.get(role)?).filter(|_| !self.class().is_as_written)
    }
}

impl Environment {
    /// The kubeadm kind of an object, unless built-in knowledge is set aside.
    pub fn kubeadm_kind(&self, object: &Value) -> Option<kubeadm::Kind> {
        kubeadm::Kind::of(object).filter(|_| !self.as_written)
    }

    /// The fields for which the API server would refuse to create an object, as far as its kind is known.
    pub fn refused_fields(&self, object: &Value) -> Vec<FieldPath> {
        let rules = self.rules_for(object).and_then(Result::ok);
        let objections = rules.iter().flat_map(|rules| rules.check(object, None));
        objections
            .filter(|(_, objection)| !matches!(objection, Objection::Unchecked(_)))
            .map(|(path, _)| path)
            .collect()
    }

    /// The objects that become null when `new` is applied server-side over `old`.
    pub fn emptied(&self, old: &Value, new: &Value) -> Vec<Emptied> {
        // Fields are taken away in the old version, and conversion then drops the null. Most objects
        // have nothing empty, and so need no schema.
        if old["apiVersion"] != new["apiVersion"] || !has_empty_object(&new["spec"]) {
            return Vec::new();
        }
        let rules = self.rules_for(new).and_then(Result::ok);
        let schema = rules.as_ref().map(|rules| rules.schema_for(new).compiled);
        emptied_objects(schema, old, new)
    }

    /// `None` if nothing is known of the object's kind.
    pub(crate) fn rules_for(&self, object: &Value) -> Option<Result<Rules<'_>, Diagnostic>> {
        let source = match self.crds.schema(object) {
            Some(given) => given.map(SchemaSource::Given),
            None => self.built_in_schema(object)?,
        };
        Some(source.map(|source| Rules {
            environment: self,
            source,
            kubeadm: self.kubeadm_kind(object).zip(Version::of(object)),
        }))
    }

    fn built_in_schema(&self, object: &Value) -> Option<Result<SchemaSource<'_>, Diagnostic>> {
        let kind = kubeadm::Kind::in_any_version(object).filter(|_| !self.as_written)?;
        let Some(version) = Version::of(object) else {
            let (_, version) = split_api_version(json::text(object, "apiVersion"));
            let (release, kind) = (self.capi_version, kind.name());
            let problem = format!("Cluster API {release} does not serve {kind} as {version}");
            let problem = Diagnostic::error(problem).note(BUILT_IN_NOTE);
            return Some(Err(problem.help("use v1beta2 or v1beta1")));
        };
        Some(Ok(SchemaSource::BuiltIn(kind, version)))
    }
}

impl Rules<'_> {
    fn schema_for(&self, object: &Value) -> Schema<'_> {
        match self.source {
            SchemaSource::Given(schema) => schema,
            SchemaSource::BuiltIn(kind, version) => {
                kubeadm::schema_for(kind, version, self.environment.capi_version, object)
            }
        }
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.source, SchemaSource::BuiltIn(..))
    }

    /// Whether the webhook, which works in v1beta2, has something to fill in.
    fn comes_back_converted(&self, object: &Value) -> bool {
        self.kubeadm == Some((kubeadm::Kind::ControlPlane, Version::V1Beta1))
            && object["spec"]["replicas"].is_null()
    }

    /// The fields for which a server-side apply of a kubeadm kind is refused, because they are null.
    /// Another provider's webhook may remove them.
    pub fn null_fields(&self, object: &Value) -> Vec<FieldPath> {
        if self.kubeadm.is_none() || self.comes_back_converted(object) {
            return Vec::new();
        }
        nulls::not_allowed(object, || self.schema_for(object).compiled)
    }

    /// Prunes, defaults and validates an object, in the order of the API server and its webhooks.
    pub fn admit(
        &self,
        object: &mut Value,
        profile: Option<profile::Kind>,
    ) -> Vec<(FieldPath, Objection)> {
        let schema = self.schema_for(object).compiled;
        let mut unknown = schema.prune(object);
        schema.apply_defaults(object);
        let mut found = Vec::new();
        if let Some(kind) = profile {
            found = fill_defaults(kind, object);
            // The user's CRD may be of a release that lacks a field which the profile fills in.
            schema.prune(object);
            schema.apply_defaults(object);
        }
        let is_converted = self.comes_back_converted(object);
        if let Some((kubeadm::Kind::ControlPlane, version)) = self.kubeadm {
            kubeadm::default_control_plane(object, version);
        }
        let mut violations = schema.validate(object, None);
        // What the webhook changes comes back through conversion, which can drop a required list.
        if is_converted && violations.is_empty() {
            let converted = kubeadm::read_as(kubeadm::Kind::ControlPlane, object, Version::V1Beta1);
            violations = self
                .schema_for(&converted)
                .compiled
                .validate(&converted, None);
        }
        drop_keys_of_mistyped(&mut unknown, &violations);
        for violation in violations {
            let objection = self.objection_to(&violation);
            found.push((violation.path, objection));
        }
        // A validating webhook sees only what the schema admits.
        if let Some((kind, version)) = self.kubeadm
            && !found
                .iter()
                .any(|(_, objection)| matches!(objection, Objection::Refused(_)))
        {
            let faults = kubeadm::faults(kind, version, object).into_iter();
            found.extend(faults.map(|(path, fault)| (path, Objection::Refused(fault))));
        }
        unknown
            .into_iter()
            .map(|path| (path, Objection::Unknown))
            .chain(found)
            .collect()
    }

    fn objection_to(&self, violation: &Violation) -> Objection {
        match violation.reason {
            // We know all that the kubeadm kinds' webhooks fill in. Another provider's may set the field.
            Reason::Required if self.kubeadm.is_none() => Objection::Missing,
            Reason::Required => Objection::Refused("is required, and is not set".into()),
            Reason::Unchecked => Objection::Unchecked(violation.message()),
            _ => Objection::Refused(violation.message()),
        }
    }

    /// What [`admit`](Self::admit) would say of a rendered object. The built-in rules leave its
    /// metadata to the caller, and do not check the same spec twice.
    pub fn check(
        &self,
        object: &Value,
        profile: Option<profile::Kind>,
    ) -> Vec<(FieldPath, Objection)> {
        let fingerprint = self
            .kubeadm
            .filter(|_| self.is_built_in() && profile.is_none())
            .map(|(kind, _)| Fingerprint::of(kind, object, self.environment.capi_version));
        if fingerprint.is_some_and(Fingerprint::was_accepted) {
            return Vec::new();
        }
        let mut object = object.clone();
        if fingerprint.is_some() {
            json::take(&mut object, "metadata");
        }
        let nulls = self.null_fields(&object);
        let mut objections = self.admit(&mut object, profile);
        objections.extend(nulls.into_iter().map(|path| {
            let fault = "is null, which server-side apply does not drop; leave the field out";
            (path, Objection::Refused(fault.into()))
        }));
        if let Some(fingerprint) = fingerprint.filter(|_| objections.is_empty()) {
            fingerprint.accept();
        }
        objections
    }

    /// An admitted object as the API server returns it in `api_version`, if its conversion is known.
    pub fn read_as(&self, object: &Value, api_version: &str) -> Option<Value> {
        let (kind, _) = self.kubeadm?;
        let given = self.environment.crds.get(api_version, kind.name());
        if given.is_some_and(|crd| !crd.is_converted_to("v1beta2")) {
            return None;
        }
        let version = Version::in_api_version(api_version)?;
        Some(kubeadm::read_as(kind, object, version))
    }

    /// Whether two objects of a kubeadm kind differ only in what storage drops or fills in.
    pub fn stores_alike(&self, one: &Value, other: &Value) -> bool {
        let Some((kind, _)) = self.kubeadm else {
            return false;
        };
        self.as_stored(kind, one) == self.as_stored(kind, other)
    }

    fn as_stored(&self, kind: kubeadm::Kind, object: &Value) -> Value {
        let mut object = object.clone();
        self.schema_for(&object).compiled.prune(&mut object);
        kubeadm::in_short(kind, &object, Version::V1Beta2)
    }

    /// Adds to a message about an unknown field what may have been meant.
    pub fn explain_unknown(&self, problem: Diagnostic, path: &FieldPath) -> Diagnostic {
        let schema = match self.source {
            SchemaSource::Given(schema) => schema,
            SchemaSource::BuiltIn(kind, version) => {
                kubeadm::whole_schema(kind, version, self.environment.capi_version)
            }
        };
        let problem = api::suggest_field(problem, schema.source, path);
        if self.is_built_in() && problem.help.is_none() {
            return problem.note(BUILT_IN_NOTE);
        }
        problem
    }
}

fn has_empty_object(value: &Value) -> bool {
    value.as_object().is_some_and(Map::is_empty) || json::children(value).any(has_empty_object)
}

/// Does what the provider's mutating webhook does.
pub fn fill_defaults(kind: profile::Kind, object: &mut Value) -> Vec<(FieldPath, Objection)> {
    let name = &kind.about().provider;
    let failures = provider::fill(kind, object).into_iter();
    failures
        .map(|failed| {
            let objection = Objection::Undefaulted(format!("the profile {name} {failed}"));
            (json::field_path("spec"), objection)
        })
        .collect()
}

/// The keys of a map that should have been a list or a string are no faults of their own.
fn drop_keys_of_mistyped(unknown: &mut Vec<FieldPath>, violations: &[Violation]) {
    let mistyped: HashSet<_> = violations
        .iter()
        .filter(|violation| violation.reason == Reason::TypeInvalid)
        .map(|violation| violation.path.segments())
        .collect();
    unknown.retain(|path| {
        let parent = path.segments().split_last().map(|(_, parent)| parent);
        parent.is_none_or(|parent| !mistyped.contains(parent))
    });
}
