//! Prometheus's text format. The `prometheus-client` crate writes only OpenMetrics, whose counters
//! `promtool check metrics` refuses.

use std::fmt::{Display, Write};

pub(crate) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

type Labels<'a> = &'a [(&'a str, &'a str)];

/// Counts of values up to each bound.
pub(super) struct Histogram {
    buckets: Vec<(f64, u64)>,
    count: u64,
    sum: f64,
}

impl Histogram {
    pub fn new(bounds: &[f64]) -> Self {
        Self {
            buckets: bounds.iter().map(|bound| (*bound, 0)).collect(),
            count: 0,
            sum: 0.0,
        }
    }

    pub fn observe(&mut self, value: f64) {
        for (bound, count) in &mut self.buckets {
            *count += u64::from(value <= *bound);
        }
        self.count += 1;
        self.sum += value;
    }
}

/// A page of metrics. Samples belong to the family that was begun last.
#[derive(Default)]
pub(super) struct Page {
    pub text: String,
    family: &'static str,
}

impl Page {
    pub fn family(&mut self, name: &'static str, kind: &str, help: &str) -> &mut Self {
        self.family = name;
        let _ = writeln!(self.text, "# HELP {name} {help}\n# TYPE {name} {kind}");
        self
    }

    pub fn sample(&mut self, labels: Labels, value: impl Display) {
        self.line("", labels, value);
    }

    pub fn histogram(&mut self, labels: Labels, histogram: &Histogram) {
        let bounds = histogram
            .buckets
            .iter()
            .map(|(bound, count)| (bound.to_string(), *count));
        for (bound, count) in bounds.chain([("+Inf".to_owned(), histogram.count)]) {
            self.line("_bucket", &[labels, &[("le", &bound)]].concat(), count);
        }
        self.line("_sum", labels, histogram.sum);
        self.line("_count", labels, histogram.count);
    }

    fn line(&mut self, suffix: &str, labels: Labels, value: impl Display) {
        self.text.extend([self.family, suffix]);
        for (index, (name, value)) in labels.iter().enumerate() {
            let value = value
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n");
            self.text.extend([
                if index == 0 { "{" } else { "," },
                name,
                "=\"",
                &value,
                "\"",
            ]);
        }
        let close = if labels.is_empty() { "" } else { "}" };
        let _ = writeln!(self.text, "{close} {value}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_are_cumulative_and_labels_are_escaped() {
        let mut histogram = Histogram::new(&[0.5, 1.0]);
        for value in [0.5, 1.0, 2.0] {
            histogram.observe(value);
        }
        let mut page = Page::default();
        page.family("a", "histogram", "Help.")
            .histogram(&[("v", "\"\\\n")], &histogram);
        let expected = r#"# HELP a Help.
# TYPE a histogram
a_bucket{v="\"\\\n",le="0.5"} 1
a_bucket{v="\"\\\n",le="1"} 2
a_bucket{v="\"\\\n",le="+Inf"} 3
a_sum{v="\"\\\n"} 3.5
a_count{v="\"\\\n"} 3
"#;
        assert_eq!(page.text, expected);
    }
}
