//! `matchConstraints` and a Binding's `matchResources`. See `matching.go` and `rules.go` in k8s.io/apiserver.

use capiwasm_manifest::Location;

use super::field::{Field, Read, needs_a_server};
use crate::{REVIEW_GROUP, Selector, Write};

const ANY: &str = "*";

pub struct Matcher {
    /// With none, as a Binding may have, every resource matches.
    pub rules: Vec<ResourceRule>,
    excluded: Vec<ResourceRule>,
    selector: Selector,
    /// `matchPolicy: Equivalent`, under which a rule is for every version of its resources.
    is_equivalent: bool,
}

pub struct ResourceRule {
    groups: Vec<String>,
    versions: Vec<String>,
    operations: Vec<String>,
    resources: Vec<String>,
    names: Vec<String>,
    scope: String,
    pub location: Location,
}

pub enum Match<'a> {
    No,
    Yes,
    /// The API server would first convert the object to a version that this rule lists.
    InOtherVersion(&'a ResourceRule),
}

impl Matcher {
    pub fn read(field: &Field) -> Read<Self> {
        field.allow_keys(&[
            "resourceRules",
            "excludeResourceRules",
            "objectSelector",
            "namespaceSelector",
            "matchPolicy",
        ])?;
        // The API server adds an empty one, so an exported policy has it.
        let namespaces = field.get("namespaceSelector");
        if !read_selector(&namespaces)?.is_empty() {
            return Err(needs_a_server(&namespaces, "a namespace's labels")
                .help("use `objectSelector`, or test `request.namespace` in `matchConditions`"));
        }
        Ok(Self {
            rules: ResourceRule::read_all(&field.get("resourceRules"))?,
            excluded: ResourceRule::read_all(&field.get("excludeResourceRules"))?,
            selector: read_selector(&field.get("objectSelector"))?,
            is_equivalent: field.get("matchPolicy").choice(&["Exact", "Equivalent"])?
                != Some("Exact"),
        })
    }

    pub fn matches(&self, write: &Write) -> Match<'_> {
        let matched = match &self.rules[..] {
            [] => Match::Yes,
            rules => self.best_match(rules, write),
        };
        if matches!(matched, Match::No)
            || !matches!(self.best_match(&self.excluded, write), Match::No)
        {
            return Match::No;
        }
        // Either object's labels count, so a write cannot escape a policy by dropping one.
        let mut objects = write.old.iter().chain(&write.new);
        if objects.any(|object| self.selector.selects(object.json)) {
            matched
        } else {
            Match::No
        }
    }

    fn best_match<'a>(&self, rules: &'a [ResourceRule], write: &Write) -> Match<'a> {
        let mut best = Match::No;
        for rule in rules.iter().filter(|rule| rule.covers(write)) {
            if lists(&rule.versions, write.target.version) {
                return Match::Yes;
            }
            if self.is_equivalent {
                best = Match::InOtherVersion(rule);
            }
        }
        best
    }
}

fn read_selector(field: &Field) -> Read<Selector> {
    if !field.is_set() {
        return Ok(Selector::default());
    }
    Selector::of_manifest(field.value).map_err(|problem| field.error(problem))
}

impl ResourceRule {
    fn read_all(list: &Field) -> Read<Vec<Self>> {
        list.items()?.iter().map(Self::read).collect()
    }

    fn read(field: &Field) -> Read<Self> {
        field.allow_keys(&[
            "apiGroups",
            "apiVersions",
            "operations",
            "resources",
            "resourceNames",
            "scope",
        ])?;
        let operations = field.get("operations").required_items()?;
        for operation in &operations {
            operation.choice(&["CREATE", "UPDATE", "DELETE", "CONNECT", ANY])?;
        }
        for key in ["apiGroups", "apiVersions", "operations"] {
            let items = field.get(key).items()?;
            if items.len() > 1 && items.iter().any(|item| item.value == ANY) {
                return Err(field
                    .get(key)
                    .error("beside `*` there can be no other item"));
            }
        }
        let scope = field.get("scope").choice(&["Cluster", "Namespaced", ANY])?;
        let rule = Self {
            groups: texts(&field.get("apiGroups").required_items()?)?,
            versions: texts(&field.get("apiVersions").required_items()?)?,
            operations: texts(&operations)?,
            resources: texts(&field.get("resources").required_items()?)?,
            names: texts(&field.get("resourceNames").items()?)?,
            scope: scope.unwrap_or(ANY).to_owned(),
            location: field.get("resources").location(),
        };
        if rule.groups == [REVIEW_GROUP] && !lists(&rule.operations, "CREATE") {
            let problem =
                "a change always has the operation CREATE, so this rule would never match";
            return Err(field.get("operations").error(problem));
        }
        Ok(rule)
    }

    pub fn names(&self, group: &str, resource: &str) -> bool {
        self.resources
            .iter()
            .any(|written| is_resource(written, resource))
            && self.groups.iter().any(|written| is_group(written, group))
    }

    /// Whether it matches, versions aside.
    fn covers(&self, write: &Write) -> bool {
        let target = write.target;
        self.names(target.group, &target.resource)
            && lists(&self.operations, write.operation().name())
            && (self.names.is_empty() || self.names.iter().any(|name| name == target.name()))
            && (self.scope == ANY || (self.scope == "Namespaced") == target.namespace().is_some())
    }
}

/// A rule for one subresource, such as `clusters/status`, is not about the resource itself.
fn is_resource(written: &str, resource: &str) -> bool {
    let (name, subresource) = written.split_once('/').unwrap_or((written, ANY));
    (name == resource || name == ANY) && subresource == ANY
}

/// `*` leaves out our own group: a policy for every object of a cluster was not written for changes.
fn is_group(written: &str, group: &str) -> bool {
    written == group || written == ANY && group != REVIEW_GROUP
}

fn texts(fields: &[Field]) -> Read<Vec<String>> {
    fields
        .iter()
        .map(|field| field.text().map(str::to_owned))
        .collect()
}

fn lists(written: &[String], wanted: &str) -> bool {
    written.iter().any(|item| item == wanted || item == ANY)
}
