//! The durations of v1beta1, which are whole seconds in v1beta2.

use capiwasm_gostd::time;

/// The whole seconds of a duration such as `1h30m`. As in Cluster API's `ConvertToSeconds`, a
/// fraction is cut off, and the result is limited to 32 bits.
pub fn parse_seconds(text: &str) -> Option<i64> {
    let seconds = time::duration(text)? / time::SECOND as i64;
    let most = i64::from(i32::MAX);
    Some(seconds.clamp(-most, most))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_and_written_as_go_does() {
        let table: Vec<(String, Option<(i64, String)>)> =
            serde_json::from_str(include_str!("durations.json")).unwrap();
        for (text, expected) in table {
            let got = parse_seconds(&text).map(|seconds| (seconds, time::format_seconds(seconds)));
            assert_eq!(got, expected, "{text:?}");
        }
    }
}
