//! Env files, and what substitution does to messages.

use capiwasm_manifest::{Diagnostic, FieldPath, Loader, Variables};

use crate::{load_with, refusal, shown};

fn loader(pairs: &[(&str, &str)]) -> Loader {
    Loader {
        variables: Some(pairs.iter().copied().collect()),
        ..Loader::default()
    }
}

#[test]
fn env_files_are_read_as_people_write_them() {
    let text = r#"
# comment
export A=old
A=ssh-ed25519 AAAA== user@example.com  # comment
  export B = "say \"\$x\" \n" # comment
C='${D} \"'
D=
E=["10.0.0.0/8"]
F=pa$$#word
G="one
two"
"#;
    let expected = Variables::from_iter([
        ("A", "ssh-ed25519 AAAA== user@example.com"),
        ("B", r#"say "$x" \n"#),
        ("C", r#"${D} \""#),
        ("D", ""),
        ("E", r#"["10.0.0.0/8"]"#),
        ("F", "pa$$#word"),
        ("G", "one\ntwo"),
    ]);
    assert_eq!(Variables::parse("vars.env", text).unwrap(), expected);
    assert_eq!(
        Variables::parse("vars.env", &text.replace('\n', "\r\n")).unwrap(),
        expected
    );
    assert!(!format!("{expected:?}").contains("word"));
}

#[test]
fn a_bad_line_is_named_and_not_shown() {
    let cases = [
        ("hunter2", "expected NAME=value"),
        ("A B=hunter2", "expected NAME=value"),
        ("A='hunter2", "never closed"),
        ("A='x'hunter2", "closing quote"),
        ("A=${B}hunter2", "single quotes"),
        ("A=\"$(cat hunter2)\"", "single quotes"),
    ];
    for (line, words) in cases {
        let shown = shown(&Variables::parse("vars.env", &format!("B=1\n{line}\n")).unwrap_err());
        assert!(
            shown.contains("vars.env:2:") && shown.contains(words) && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[test]
fn every_unset_variable_is_reported_and_the_environment_is_not_read() {
    let error = load_with(
        &loader(&[("REGION", "x")]),
        "a: ${ REGON }\n---\nb: [${PATH}, ${REGON}]\n",
    )
    .unwrap_err();
    assert_eq!(
        error.to_string(),
        "in.yaml:1:4: the variable REGON is not set (did you mean `REGION`?)\n\
         in.yaml:3:5: the variable PATH is not set (add `PATH=...` to the env file)"
    );
}

#[test]
fn nothing_is_substituted_unless_asked() {
    assert_eq!(
        crate::documents("apiVersion: v1\nkind: A\na: ${A} $$")[0].value["a"],
        "${A} $$"
    );
}

#[test]
fn places_and_excerpts_are_those_of_the_file_as_written() {
    let loader = loader(&[
        ("LINES", "x\nb: 2\nc: 3"),
        ("TOKEN", "hunter2"),
        ("BROKEN", "hunter2: x"),
    ]);
    let text = "apiVersion: v1\nkind: A\na: ${ LINES }\nd: {e: $$, token: ${TOKEN}}\n";
    let document = &load_with(&loader, text).unwrap().documents[0];
    assert_eq!(
        document.locate(&FieldPath::keys(["c"])).to_string(),
        "in.yaml:3:4"
    );
    let token = Diagnostic::error("bad")
        .at(document.locate(&FieldPath::keys(["d", "token"])))
        .render(false);
    assert!(
        token.contains("in.yaml:4:12") && token.contains("token: ${TOKEN}}"),
        "{token}"
    );

    let broken = shown(&load_with(&loader, "a: ${LINES}\nz: ${BROKEN}\n").unwrap_err());
    assert!(
        broken.contains("2 | z: ${BROKEN}") && !broken.contains("hunter2"),
        "{broken}"
    );
}

#[test]
fn a_variable_that_breaks_the_yaml_points_to_the_env_file() {
    for value in ["{name: ${NAME}}", "[${NAME}]"] {
        let text = format!("apiVersion: v1\nkind: A\nspec: {value}\n");
        assert!(refusal(&text).contains("only with --env-file"), "{value}");
        load_with(&loader(&[("NAME", "a")]), &text).unwrap();
        let broken = load_with(&loader(&[("NAME", "'")]), &text).unwrap_err();
        assert!(!shown(&broken).contains("--env-file"), "{value}");
    }
    assert!(!refusal("a: ${NAME}\nb: [}\n").contains("--env-file"));
}

/// Go's `strings.ToUpper("ᾳß")` is `ᾼß`. Rust has no single capital for either letter.
#[test]
fn case_changes_as_in_go() {
    let variables = Variables::from_iter([("A", "ᾳß")]);
    assert_eq!(variables.substitute("text", "${A^^}").unwrap(), "ᾼß");
}
