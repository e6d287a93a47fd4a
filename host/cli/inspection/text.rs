use capiwasm_manifest::terminal_safe;

use super::{Inspection, fields, summary_with_effect};

impl Inspection {
    pub fn text(&self) -> String {
        let about = &self.description;
        let mut lines = vec![
            format!("Name:      {}", about.name),
            format!("Version:   {}", about.version),
            format!("Summary:   {}", about.summary),
            format!("Digest:    {}", self.digest),
            format!("Size:      {} bytes", self.size),
            format!("Contract:  {}", self.contract_version),
            format!("Hooks:     {}", self.hooks.join(", ")),
        ];
        let fields = self.variables.iter().flat_map(fields::of);
        let rows = fields.flat_map(|field| {
            [
                format!("  {} ({})", field.path, field.shape),
                format!("      {}", field.description),
            ]
        });
        add_section(
            &mut lines,
            "Variables",
            rows.filter(|row| !row.trim().is_empty()).collect(),
        );
        let width = about
            .rules
            .iter()
            .map(|rule| rule.id.len())
            .max()
            .unwrap_or(0);
        let rows = about.rules.iter().map(|rule| {
            format!(
                "  {:width$}  {:7}  {}",
                rule.id,
                rule.level.to_string(),
                summary_with_effect(rule)
            )
        });
        add_section(&mut lines, "Rules", rows.collect());
        if let Some(profile) = &self.profile {
            let kinds = profile.kinds.iter();
            let rows =
                kinds.map(|kind| format!("  {} ({})", kind.kind, kind.api_versions.join(", ")));
            add_section(
                &mut lines,
                &format!("Profile of {}", profile.headline()),
                rows.collect(),
            );
        }
        lines
            .iter()
            .map(|line| terminal_safe(line.trim_end()).into_owned() + "\n")
            .collect()
    }
}

fn add_section(lines: &mut Vec<String>, title: &str, rows: Vec<String>) {
    let none = if rows.is_empty() { " none" } else { "" };
    lines.extend([String::new(), format!("{title}:{none}")]);
    lines.extend(rows);
}
