use capiwasm_manifest::terminal_safe;

use super::{Inspection, fields, summary_with_effect};

impl Inspection {
    /// Leaves out the digest and size, so that a page changes only when the plugin's interface does.
    pub fn markdown(&self) -> String {
        let about = &self.description;
        let mut page = format!(
            "# {} {}\n\n{}\n",
            prose(&about.name),
            prose(&about.version),
            prose(&about.summary)
        );
        let fields = self.variables.iter().flat_map(fields::of);
        let rows = fields.map(|field| {
            [
                prose(&format!("`{}`", field.path)),
                literal(&field.shape),
                prose(&field.description),
            ]
        });
        page += &table("Variables", ["Field", "Type", "Meaning"], rows);
        let rows = about.rules.iter().map(|rule| {
            [
                literal(&rule.id),
                rule.level.to_string(),
                prose(&summary_with_effect(rule)),
            ]
        });
        page += &table("Rules", ["Rule", "Level", "What must hold"], rows);
        if let Some(profile) = &self.profile {
            let rows = profile
                .kinds
                .iter()
                .map(|kind| [literal(&kind.kind), literal(&kind.api_versions.join(", "))]);
            let title = format!("Profile of {}", literal(&profile.headline()));
            page += &table(&title, ["Kind", "API versions"], rows);
        }
        page
    }
}

fn table<const COLUMNS: usize>(
    title: &str,
    heading: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> String {
    let body: String = rows
        .map(|row| format!("| {} |\n", row.join(" | ")))
        .collect();
    if body.is_empty() {
        body
    } else {
        format!(
            "\n## {title}\n\n| {} |\n|{}\n{body}",
            heading.join(" | "),
            "---|".repeat(COLUMNS)
        )
    }
}

/// Keeps `code spans`, which descriptions use by convention. All else stays text.
fn prose(text: &str) -> String {
    let pieces: Vec<_> = text.split('`').collect();
    let runs_together = pieces.len() > 2 && pieces[1..pieces.len() - 1].contains(&"");
    if pieces.len() % 2 == 0 || runs_together || text.contains("\\|") {
        return literal(text);
    }
    // Text and code take turns between the backticks.
    let mut prose = String::new();
    for pair in pieces.chunks(2) {
        prose += &literal(pair[0]);
        if let Some(code) = pair.get(1) {
            prose += &format!("`{}`", terminal_safe(code).replace('|', "\\|"));
        }
    }
    prose
}

/// With a backslash before each character that Markdown or a table could take for markup.
fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for character in terminal_safe(text).chars() {
        if "\\`*_[]<>|&~#$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
