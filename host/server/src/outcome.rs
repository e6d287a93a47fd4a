use std::collections::BTreeMap;

use capiwasm_protocol::wire::Reply;
use capiwasm_protocol::{ClusterName, Failure, Finding, Level, LogLine, Usage};

/// How many findings of each level are kept for the log.
const EXAMPLES: usize = 20;

/// What metrics and the log need of a reply.
///
/// A plugin can give megabytes of findings. Its own worker boils them down to this, so that they
/// take no time on the I/O thread and no memory in the log's backlog.
pub(crate) struct Outcome {
    pub cluster: Option<ClusterName>,
    pub failure: Option<Failure>,
    pub usage: Option<Usage>,
    pub logs: Vec<LogLine>,
    /// How many findings each rule had.
    pub counts: BTreeMap<(String, Level), u64>,
    /// The first few of them.
    pub examples: Vec<Finding>,
    /// Whether the caller asked for a version of the plugin that this replica does not have.
    pub is_for_another_replica: bool,
}

impl Outcome {
    /// The response's body, and the rest.
    pub fn split(reply: Reply) -> (Vec<u8>, Self) {
        let (mut counts, mut examples) = (BTreeMap::new(), Vec::<Finding>::new());
        for finding in reply.answer.findings {
            if examples
                .iter()
                .filter(|example| example.level == finding.level)
                .count()
                < EXAMPLES
            {
                examples.push(Finding {
                    field: cut(&finding.field),
                    message: cut(&finding.message),
                    ..finding.clone()
                });
            }
            *counts.entry((finding.rule, finding.level)).or_default() += 1;
        }
        let outcome = Self {
            cluster: reply.cluster.map(shortened),
            failure: reply.answer.result.err(),
            usage: reply.answer.usage,
            logs: reply.answer.logs,
            counts,
            examples,
            is_for_another_replica: false,
        };
        (reply.body, outcome)
    }

    /// The findings of one level, for the log. Without `in_full` they are only rules and roles: a
    /// field's path can hold a key from a variable's value.
    pub fn findings(&self, level: Level, in_full: bool) -> Option<String> {
        let examples = self
            .examples
            .iter()
            .filter(|finding| finding.level == level);
        let mut named: Vec<_> = examples
            .map(|finding| match &finding.role {
                _ if in_full => finding.to_string(),
                Some(role) => format!("{} {role}", finding.rule),
                None => finding.rule.clone(),
            })
            .collect();
        let counts = self
            .counts
            .iter()
            .filter(|((_, its_level), _)| *its_level == level);
        let more = counts.map(|(_, count)| count).sum::<u64>() - named.len() as u64;
        named.dedup();
        if more > 0 {
            named.push(format!("and {more} more"));
        }
        (!named.is_empty()).then(|| named.join("; "))
    }
}

/// A request may claim any name. No real one is cut.
pub(crate) fn shortened(cluster: ClusterName) -> ClusterName {
    ClusterName {
        namespace: cut(&cluster.namespace),
        name: cut(&cluster.name),
    }
}

fn cut(text: &str) -> String {
    text[..text.floor_char_boundary(512)].to_owned()
}

#[cfg(test)]
mod tests {
    use capiwasm_protocol::{Cause, Hook, Role};

    use super::*;

    #[test]
    fn a_flood_of_findings_is_counted_whole_and_kept_in_part() {
        let finding = |level| Finding {
            level,
            plugin: "a".into(),
            rule: "A1".into(),
            role: Some(Role::Infrastructure),
            field: String::new(),
            message: "é".repeat(1000),
        };
        let mut reply = Reply::failed(Hook::ValidateTopology, Cause::Refused, "");
        reply.answer.findings = [
            vec![finding(Level::Error); 1000],
            vec![finding(Level::Warning)],
        ]
        .concat();
        let (_, outcome) = Outcome::split(reply);
        assert_eq!(outcome.counts[&("A1".into(), Level::Error)], 1000);
        assert_eq!(
            outcome.findings(Level::Error, false).unwrap(),
            "A1 infrastructure; and 980 more"
        );
        assert_eq!(
            outcome.findings(Level::Warning, true).unwrap(),
            format!("A1 infrastructure: {}", "é".repeat(256))
        );
    }
}
