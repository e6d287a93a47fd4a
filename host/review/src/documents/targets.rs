//! The Cluster API objects of the inputs, as patches and substitutions find them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use capiwasm_manifest::{Document, json};
use regex::Regex;
use serde_json::Value;

use super::index::Index;
use super::kinds;

/// The start of a variable as Flux substitutes it. A second `$` escapes it.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\$+)\{[# ]*([_[:alpha:]][[:word:]]*)").expect("a valid pattern")
});

/// Which objects a kustomize patch is for. Where it cannot be told, it selects too many.
pub struct Target {
    group: Pattern,
    kind: Pattern,
    name: Pattern,
    /// Its selectors of labels and of annotations.
    selectors: Vec<(&'static str, String)>,
}

/// kustomize reads these fields as anchored regular expressions (`NewSelectorRegex`).
enum Pattern {
    Any,
    Literal(String),
    Expression(Regex),
}

impl Pattern {
    fn new(text: &str) -> Self {
        if text.is_empty() || text.contains("{{") || text.contains("${") {
            return Self::Any;
        }
        // A dot also matches any other character, which no two names of a fleet depend on.
        if text
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "-.".contains(letter))
        {
            return Self::Literal(text.to_owned());
        }
        Regex::new(&format!("^(?:{text})$")).map_or(Self::Any, Self::Expression)
    }

    fn of(value: &Value) -> Self {
        Self::new(value.as_str().unwrap_or_default())
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Literal(literal) => literal == text,
            Self::Expression(expression) => expression.is_match(text),
        }
    }

    /// The entries whose keys match. A literal is looked up, since a fleet may have a patch for each Cluster.
    fn select<'m, T>(
        &'m self,
        by_name: &'m BTreeMap<&str, T>,
    ) -> Box<dyn Iterator<Item = &'m T> + 'm> {
        match self.literal() {
            Some(name) => Box::new(by_name.get(name).into_iter()),
            None => Box::new(
                by_name
                    .iter()
                    .filter(|(name, _)| self.matches(name))
                    .map(|(_, entry)| entry),
            ),
        }
    }

    fn literal(&self) -> Option<&str> {
        match self {
            Self::Literal(literal) => Some(literal),
            Self::Any | Self::Expression(_) => None,
        }
    }
}

impl Target {
    pub fn any() -> Self {
        Self::of_selector(&Value::Null)
    }

    pub fn of_selector(target: &Value) -> Self {
        let fields = [
            ("labels", "labelSelector"),
            ("annotations", "annotationSelector"),
        ];
        let selectors = fields.into_iter();
        Self {
            group: Pattern::of(&target["group"]),
            kind: Pattern::of(&target["kind"]),
            name: Pattern::of(&target["name"]),
            selectors: selectors
                .filter_map(|(of, field)| Some((of, target[field].as_str()?.to_owned())))
                .collect(),
        }
    }

    pub fn of_object(object: &Value) -> Self {
        Self {
            group: Pattern::new(json::group(object)),
            kind: Pattern::of(&object["kind"]),
            name: Pattern::of(&object["metadata"]["name"]),
            selectors: Vec::new(),
        }
    }

    /// Its kind, if it names just one.
    pub fn kind(&self) -> Option<&str> {
        self.kind.literal()
    }

    /// Whether it is for Cluster API's objects, even if the inputs have none that it selects.
    pub fn names_cluster_api(&self) -> bool {
        match self.group.literal() {
            Some(group) => kinds::is_machine_group(group),
            None => self.kind().is_some_and(kinds::is_only_cluster_apis),
        }
    }

    /// A selector with no negation needs one of the keys that it mentions.
    fn may_match_metadata(&self, document: &Document) -> bool {
        self.selectors.iter().all(|(of, selector)| {
            let mut keys = document.value["metadata"][*of]
                .as_object()
                .into_iter()
                .flatten();
            selector.is_empty()
                || ["!", "notin", "{"]
                    .iter()
                    .any(|sign| selector.contains(sign))
                || keys.any(|(key, _)| selector.contains(key.as_str()))
        })
    }
}

/// The Cluster API objects of every side, by group and kind, and then by name.
#[derive(Default)]
pub struct Targets<'a>(BTreeMap<(&'a str, &'a str), BTreeMap<&'a str, Vec<&'a Document>>>);

impl<'a> Targets<'a> {
    pub fn new(indexes: &[Index<'a>]) -> Self {
        let mut targets = Self::default();
        for side in indexes
            .iter()
            .flat_map(|index| [index.sides.old, index.sides.new])
        {
            let clusters = side
                .fleet
                .cluster_names()
                .filter_map(|name| side.fleet.document(name).ok());
            for document in clusters
                .chain(side.documents)
                .filter(|document| kinds::is_cluster_api(document))
            {
                let group = kinds::group_of(document);
                let by_name = targets.0.entry((group, document.kind())).or_default();
                by_name
                    .entry(document.name().unwrap_or_default())
                    .or_default()
                    .push(document);
            }
        }
        targets
    }

    /// Whether `target` selects an object for which `test` holds.
    pub fn any_selected(&self, target: &Target, test: impl Fn(&Document) -> bool) -> bool {
        let kinds = self.0.iter();
        let mut kinds = kinds
            .filter(|((group, kind), _)| target.group.matches(group) && target.kind.matches(kind));
        kinds.any(|(_, by_name)| {
            let mut named = target.name.select(by_name).flatten();
            named.any(|document| target.may_match_metadata(document) && test(document))
        })
    }

    fn all(&self) -> impl Iterator<Item = &'a Document> {
        self.0
            .values()
            .flat_map(BTreeMap::values)
            .flatten()
            .copied()
    }

    /// The variables in their files, whether or not an env file gave those a value.
    pub fn written_variables(&self) -> BTreeSet<String> {
        // The items of a list share one text.
        let mut seen = HashSet::new();
        let texts = self.all().map(|document| document.origin.written());
        texts
            .filter(|text| seen.insert(text.as_ptr()))
            .flat_map(variables_in)
            .collect()
    }

    /// The variables that are still in the objects as they are rendered.
    pub fn remaining_variables(&self) -> BTreeSet<String> {
        self.all()
            .flat_map(|document| variables_in(&document.value.to_string()))
            .collect()
    }
}

fn variables_in(text: &str) -> Vec<String> {
    let found = VARIABLE.captures_iter(text);
    // Each `$$` is one escaped dollar, so only an odd number of them starts a variable.
    let unescaped = found.filter(|variable| variable[1].len() % 2 == 1);
    unescaped.map(|variable| variable[2].to_owned()).collect()
}
