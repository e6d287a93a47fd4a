//! How Cluster API writes a string into kubeadm's configuration file: `yaml_emitter_analyze_scalar`
//! of go-yaml v2. That file is then a block in cloud-init's document.

use super::starts_with_indicator;

/// The line breaks that the encoder writes as they are, though Cluster API does not indent after them.
const SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];

/// How far down a field is in kubeadm's configuration, which decides how the encoder indents it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// One or two keys down, as `nodeRegistration.name` is.
    Shallow,
    /// Further down, as every argument is. The encoder's own indentation is then that of the block.
    Deep,
}

impl Depth {
    /// The depth of a path that starts with its section, such as `joinConfiguration`.
    pub fn of(path: &str) -> Self {
        if path.matches('.').count() > 2 {
            Self::Deep
        } else {
            Self::Shallow
        }
    }
}

/// Whether `text` is put in single quotes because of its punctuation. Text with a control character
/// gets another style.
pub fn uses_single_quotes(text: &str) -> bool {
    let needs_quotes = starts_with_indicator(text)
        || text.starts_with([' ', '#', '&', '[', '{', '"', '\''])
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #");
    needs_quotes && !text.contains(char::is_control)
}

/// Whether a line or paragraph separator in `text` ends the block, or the value inside it.
pub fn breaks_out(text: &str, depth: Depth) -> bool {
    if !text.contains(SEPARATORS) {
        return false;
    }
    // The value passes through JSON that is read as YAML, which folds U+0085 into a space.
    let text = text.replace('\u{85}', " ");
    if uses_escapes(&text) {
        return false;
    }
    if text.ends_with(SEPARATORS) {
        return true;
    }
    if !text.contains('\n') {
        return depth == Depth::Shallow;
    }
    // In a literal block, the text after a separator has lost the outer block's indentation.
    let mut lines = text.split('\n');
    lines.any(|line| line.split(SEPARATORS).skip(1).any(|rest| !rest.is_empty()))
}

/// Whether the text is put in double quotes, where a separator is written as `\L` or `\P`.
fn uses_escapes(text: &str) -> bool {
    let lines = Vec::from_iter(text.split(['\n', SEPARATORS[0], SEPARATORS[1]]));
    let space_before_break = lines[..lines.len() - 1]
        .iter()
        .any(|line| line.ends_with(' '));
    let space_after_break = lines[1..].iter().any(|line| line.starts_with(' '));
    let lacks_own_style = if text.contains('\n') {
        text.ends_with(' ')
    } else {
        space_after_break
    };
    text.contains(is_special) || space_before_break || lacks_own_style
}

fn is_special(character: char) -> bool {
    character.is_control() && character != '\n' || character == '\u{feff}' || character > '\u{fffd}'
}
