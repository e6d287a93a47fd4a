//! Rules for `files`, whoever wrote them.

use capiwasm_sdk::prelude::*;

use crate::limits;

pub const COUNT: Rule = Rule::error("KUB01a", "A template has at most 200 files.");
pub const UNIQUE_PATH: Rule = Rule::error("KUB01b", "No two files have the same path.");
pub const PATH_LENGTH: Rule = Rule::error("KUB01c", "A file's path has 1 to 512 characters.");
pub const CONTENT_LENGTH: Rule = Rule::error(
    "KUB01d",
    "A file's inline content has 1 to 10,240 characters. A longer file must come from a Secret.",
);
pub const ONE_SOURCE: Rule = Rule::error(
    "KUB01e",
    "A file does not have both `content` and `contentFrom`.",
);

pub fn validate(config: &Field) -> Result {
    let files = limits::at_most(COUNT, config, "files", 200)?;
    limits::unique(UNIQUE_PATH, &files, "path")?;
    for file in files {
        limits::length(PATH_LENGTH, &file, "path", 1..=512)?;
        if file.has("content")? {
            limits::length(CONTENT_LENGTH, &file, "content", 1..=10240)?;
            if file.has("contentFrom")? {
                file.report(ONE_SOURCE, "", "has both content and contentFrom; keep one");
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn rules() {
        let one = |file: Value| json!({"files": [file]});
        assert_limit(
            COUNT,
            200,
            |n| json!({"files": numbered(n, |name| json!({"path": name}))}),
        );
        assert_limit(PATH_LENGTH, 512, |n| one(json!({"path": "é".repeat(n)})));
        assert_limit(CONTENT_LENGTH, 10240, |n| {
            one(json!({"path": "/a", "content": "x".repeat(n)}))
        });
        assert_rule(
            CONTENT_LENGTH,
            one(json!({"path": "/a", "content": ""})),
            one(json!({"path": "/a"})),
        );
        let two = |path: &str| json!({"files": [{"path": "/a"}, {"path": path}]});
        assert_rule(UNIQUE_PATH, two("/a"), two("/A"));
        let from = json!({"secret": secret()});
        assert_rule(
            ONE_SOURCE,
            one(json!({"path": "/a", "contentFrom": from, "content": "x"})),
            one(json!({"path": "/a", "contentFrom": from})),
        );
    }
}
