//! Which templates depend on more than the chart and its values.
//!
//! Rendering twice shows most of what is random. It cannot show what is read from the cluster, which
//! is always empty here, nor a date or a small random number that happens to repeat.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Chart;

struct Syntax {
    action: Regex,
    string: Regex,
    unstable: Regex,
    definition: Regex,
    inclusion: Regex,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static SYNTAX: LazyLock<Syntax> = LazyLock::new(|| Syntax {
    action: pattern(r"(?s)\{\{-?\s*(?:/\*.*?\*/\s*-?\}\}|(.*?)\}\})"),
    string: pattern(r#""(?:[^"\\]|\\.)*"|`[^`]*`"#),
    unstable: pattern(concat!(
        r"(?:^|[\s(|=])(lookup|now|ago|getHostByName|rand[A-Z]\w*|uuidv4|shuffle)(?:$|[\s)|])",
        r"|(\.Capabilities|\.Release\.Revision)\b"
    )),
    definition: pattern(r#"^define\s+"([^"]*)""#),
    inclusion: pattern(r#"\b(?:include|template)\s+"([^"]*)""#),
});

/// The function or value that makes each such template unstable, by its path below `templates`.
pub struct Instability(HashMap<Unit, String>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Unit {
    File(String),
    Definition(String),
    /// The values and the other files, which a template may render with `tpl`.
    Data,
}

impl Instability {
    /// `values` are those that are given to the chart.
    pub fn of(chart: &Chart, values: &[String]) -> Self {
        let mut scan = Scan::default();
        let packaged = chart.unpacked.iter().map(|(path, content)| (path, content));
        for (path, content) in chart.files.iter().chain(packaged) {
            if path.extension().is_none_or(|ending| ending != "md") {
                let unit = below_templates(path).map_or(Unit::Data, Unit::File);
                scan.add(unit, &String::from_utf8_lossy(content));
            }
        }
        values.iter().for_each(|text| scan.add(Unit::Data, text));
        // Whatever includes an unstable unit is unstable too.
        let mut pending: Vec<_> = scan.causes.clone();
        pending.reverse();
        let mut causes = HashMap::new();
        while let Some((unit, cause)) = pending.pop() {
            if causes.contains_key(&unit) {
                continue;
            }
            let users = scan.users.get(&unit).into_iter().flatten();
            pending.extend(users.map(|user| (user.clone(), cause.clone())));
            causes.insert(unit, cause);
        }
        Self(causes)
    }

    pub fn cause(&self, template: &Path) -> Option<&str> {
        let unit = Unit::File(below_templates(template)?);
        self.0.get(&unit).map(String::as_str)
    }
}

#[derive(Default)]
struct Scan {
    causes: Vec<(Unit, String)>,
    users: HashMap<Unit, HashSet<Unit>>,
}

impl Scan {
    /// A definition is taken to run up to the next one, and to be a part of its file too.
    fn add(&mut self, file: Unit, text: &str) {
        let mut unit = file.clone();
        for action in SYNTAX.action.captures_iter(text) {
            let action = action.get(1).map_or("", |found| found.as_str());
            if let Some(name) = SYNTAX.definition.captures(action) {
                unit = Unit::Definition(name[1].into());
                self.uses(&file, unit.clone());
            }
            for name in SYNTAX.inclusion.captures_iter(action) {
                self.uses(&unit, Unit::Definition(name[1].into()));
            }
            let code = SYNTAX.string.replace_all(action, "");
            if code.split([' ', '(', '|']).any(|word| word == "tpl") {
                self.uses(&unit, Unit::Data);
            }
            if let Some(found) = SYNTAX.unstable.captures(&code) {
                let cause = found
                    .get(1)
                    .or(found.get(2))
                    .map_or("", |name| name.as_str());
                self.causes.push((unit.clone(), cause.into()));
            }
        }
    }

    fn uses(&mut self, user: &Unit, used: Unit) {
        self.users.entry(used).or_default().insert(user.clone());
    }
}

/// Helm names a dependency's templates by its alias, so the chart that has one is not told apart.
fn below_templates(path: &Path) -> Option<String> {
    let path = format!("/{}", path.display());
    Some(path.split_once("/templates/")?.1.to_owned())
}
