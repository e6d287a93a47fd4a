//! What the fuzz targets share. `scripts/fuzz.sh` runs them.

use std::sync::Once;

use capiwasm_manifest::{
    Diagnostic, Document, Error, FieldPath, Input, Loader, Variables, terminal_safe_lines,
};
use serde_json::Value;

/// Cuts an input at its lines of `===`, so that seeds stay readable. A missing part is empty.
pub fn parts<const N: usize>(input: &str) -> [&str; N] {
    let mut parts = input.splitn(N, "\n===\n");
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

/// Every field of `value` with its path, the root first.
pub fn fields(value: &Value) -> Vec<(FieldPath, &Value)> {
    let mut found = vec![(FieldPath::root(), value)];
    let mut next = 0;
    while let Some((path, value)) = found.get(next).cloned() {
        match value {
            Value::Object(map) => {
                found.extend(map.iter().map(|(key, field)| (path.key(key), field)));
            }
            Value::Array(items) => {
                found.extend((0..).zip(items).map(|(at, item)| (path.index(at), item)));
            }
            _ => {}
        }
        next += 1;
    }
    found
}

/// Handing each input to another thread would cost more than reading it.
pub fn use_one_thread() {
    static ONE_THREAD: Once = Once::new();
    ONE_THREAD.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        pool.use_current_thread().build_global().unwrap();
    });
}

/// The objects of a manifest.
pub fn load(text: &str, variables: Option<Variables>) -> Result<Vec<Document>, Error> {
    use_one_thread();
    let loader = Loader {
        variables,
        ..Loader::default()
    };
    let input = Input::Text {
        name: "input".into(),
        text: text.into(),
    };
    loader.load(&[input]).map(|loaded| loaded.documents)
}

/// All that a user sees of a diagnostic.
///
/// # Panics
/// If that would act on a terminal.
pub fn shown(diagnostic: &Diagnostic) -> String {
    let shown = format!("{diagnostic}\n{}", diagnostic.render(false));
    assert_eq!(terminal_safe_lines(&shown), shown);
    shown
}

/// [`shown`] for each diagnostic of an error, which must have one.
pub fn show_all(error: &Error) {
    assert!(!error.diagnostics.is_empty());
    for diagnostic in &error.diagnostics {
        shown(diagnostic);
    }
}

/// # Panics
/// Unless `text` has this place, or ends just before it. Both numbers count from 1.
pub fn assert_within(text: &str, line: usize, column: usize) {
    let found = text.split('\n').nth(line - 1).expect("a line of the text");
    assert!((1..=found.chars().count() + 1).contains(&column));
}
