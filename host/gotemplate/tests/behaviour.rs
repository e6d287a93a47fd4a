//! What Go cannot be asked about: limits, refusals, warnings, advice and the paths that are read.

use capiwasm_gotemplate::{Dialect, Error, ErrorKind, Position, Rendered, Template};

fn run(source: &str) -> Result<Rendered, Error> {
    let data = serde_json::from_str(include_str!("tables/data.json")).unwrap();
    Template::parse(source, Dialect::Patch)?.render(&data)
}

#[track_caller]
fn assert_fails(source: &str, kind: ErrorKind, words: &str) {
    let error = run(source)
        .map(|rendered| rendered.text.len())
        .expect_err(source);
    assert!(
        error.kind == kind && error.message.contains(words),
        "{source}: {error:?}"
    );
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), middle, &close.repeat(depth)].concat()
}

#[test]
fn each_limit_allows_what_is_just_under_it() {
    let countdown = |depth: usize| {
        format!(
            r#"{{{{define "t"}}}}{{{{if .}}}}{{{{template "t" sub . 1}}}}{{{{end}}}}{{{{end}}}}{{{{template "t" {}}}}}"#,
            depth - 1
        )
    };
    let lists = |depth| {
        format!(
            "{{{{$l := 1}}}}{{{{range {depth}}}}}{{{{$l = list $l}}}}{{{{end}}}}{{{{toJson $l}}}}{{{{$l}}}}"
        )
    };
    type OfSize<'a> = &'a dyn Fn(usize) -> String;
    let limits: [(OfSize, usize, &str); 9] = [
        (&|size| "x".repeat(size), 64 << 10, "limit of 65536"),
        (
            &|size| format!(r#"{{{{semver (repeat {size} "0")}}}}"#),
            512,
            "limit of 512",
        ),
        (
            &|size| format!(r#"{{{{regexMatch (repeat {size} "*") ""}}}}"#),
            64 << 10,
            "limit of 65536",
        ),
        (
            &|depth| nested("{{if 1}}", "x", "{{end}}", depth),
            100,
            "limit of 100",
        ),
        (
            &|depth| format!("{{{{{}}}}}", nested("(not ", "1", ")", depth)),
            100,
            "limit of 100",
        ),
        (&countdown, 1000, "template depth (1000)"),
        (&lists, 200, "limit of 200"),
        (
            &|size| format!(r#"{{{{repeat {size} "x"}}}}"#),
            4 << 20,
            "4 MiB",
        ),
        (
            &|millions| format!("{{{{len (until {millions}000000)}}}}"),
            4,
            "5000000 steps",
        ),
    ];
    for (template, most, words) in limits {
        assert!(run(&template(most)).is_ok(), "{words}");
        assert_fails(&template(most + 1), ErrorKind::Limit, words);
    }
}

#[test]
fn a_key_has_numbers_of_16384_bits_and_no_headers() {
    let element = |tag: u8, content: &[u8]| {
        let [high, low] = u16::try_from(content.len()).unwrap().to_be_bytes();
        [&[tag, 0x82, high, low], content].concat()
    };
    let with_key = |headers: &str, bytes: usize| {
        let numbers = [[2, 1, 1].repeat(5), element(2, &vec![1; bytes])].concat();
        let body = data_encoding::BASE64.encode(&element(0x30, &numbers));
        let key = format!(
            "-----BEGIN DSA PRIVATE KEY-----\n{headers}{body}\n-----END DSA PRIVATE KEY-----"
        );
        let certificate = include_str!("throwaway-keys/dsa.crt");
        format!("{{{{ buildCustomCert (b64enc `{certificate}`) (b64enc `{key}`) }}}}")
    };
    assert!(run(&with_key("", 2048)).is_ok());
    assert_fails(&with_key("", 2049), ErrorKind::Unsupported, "private key");
    assert_fails(
        &with_key("Comment: a\n\n", 2048),
        ErrorKind::Unsupported,
        "PEM block",
    );
}

#[test]
fn endless_and_huge_templates_meet_a_limit() {
    for (source, words) in [
        ("{{ range 9000000000000 }}{{ end }}", "steps"),
        ("{{ untilStep 1 9223372036854775807 2 }}", "steps"),
        ("{{ seq 9000000000000 }}", "steps"),
        (
            "{{ $l := list 1 }}{{ range 99 }}{{ $l = concat $l $l }}{{ end }}",
            "steps",
        ),
        (
            "{{ $l := list }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ deepCopy $l }}",
            "steps",
        ),
        (
            "{{ $l := list }}{{ range 9000000 }}{{ $l = list $l }}{{ end }}",
            "steps",
        ),
        (
            r#"{{ range 9000 }}{{ $_ := repeat 4000000 "x" }}{{ end }}"#,
            "steps",
        ),
        (
            r#"{{ regexMatch "(a|b){999}c" (repeat 4000000 "a") }}"#,
            "steps",
        ),
        (r#"{{ regexMatch "\\pL{999}" "a" }}"#, "10 MiB"),
        (
            r#"{{ define "t" }}{{ template "t" }}{{ end }}{{ template "t" }}"#,
            "template depth",
        ),
        (r#"{{ repeat 9223372036854775807 "abc" }}"#, "4 MiB"),
        (r#"{{ indent 4000000 (repeat 1000 "\n") }}"#, "4 MiB"),
        (
            r#"{{ $s := repeat 100000 "x" }}{{ replace "" $s $s }}"#,
            "4 MiB",
        ),
        (
            r#"{{ $s := repeat 100000 "x" }}{{ wrapWith 1 $s $s }}"#,
            "4 MiB",
        ),
        (
            r#"{{ $s := repeat 100000 "x" }}{{ regexReplaceAll "x" $s $s }}"#,
            "4 MiB",
        ),
        (r#"{{ join (repeat 100000 "x") (until 1000) }}"#, "4 MiB"),
        (r#"{{ printf "%999999d" (until 1000) }}"#, "4 MiB"),
        (
            r#"{{ $s := "x" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}"#,
            "4 MiB",
        ),
        (r#"{{ range 9000 }}{{ repeat 1000 "x" }}{{ end }}"#, "4 MiB"),
        (r#"{{ $d := dict }}{{ set $d "self" $d }}"#, "limit of 200"),
        (
            r#"{{ $d := dict }}{{ set $d "self" $d | toJson }}"#,
            "limit of 200",
        ),
    ] {
        assert_fails(source, ErrorKind::Limit, words);
    }
}

#[test]
fn a_long_chain_of_else_if_is_not_nesting() {
    let source = format!(
        "{{{{if 0}}}}{}{{{{else}}}}last{{{{end}}}}",
        "{{else if 0}}".repeat(4000)
    );
    assert_eq!(run(&source).unwrap().text, "last");
}

/// Each example in the table of refusals in the documentation.
#[test]
fn the_documented_differences_are_refused() {
    let page = include_str!("../../../docs/reference/go-templates.md");
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with("What is refused"))
        .unwrap();
    let examples: Vec<_> = section
        .split('`')
        .filter(|code| code.starts_with("{{"))
        .collect();
    assert!(examples.len() > 20);
    for example in examples {
        assert_fails(example, ErrorKind::Unsupported, "cannot reproduce");
    }
}

#[test]
fn key_order_is_warned_about_where_it_reaches_the_output() {
    for (source, text, columns) in [
        (
            "{{ keys .labels }}",
            "[app example.com/team tier]",
            &[4][..],
        ),
        (r#"{{ values .labels | join "," }}"#, "shop,a&b,web", &[4]),
        (
            "{{ range 2 }}{{ keys $.labels | first }}{{ end }}",
            "appapp",
            &[17],
        ),
        (
            r#"{{ eq (keys .labels | last) "example.com/team" }}"#,
            "false",
            &[8],
        ),
        (
            "{{ keys .labels | len }} {{ values .labels | last }}",
            "3 web",
            &[29],
        ),
        (
            r#"{{ if eq (keys .labels | first) "tier" }}{{ fail "no" }}{{ end }}"#,
            "",
            &[11],
        ),
        (
            "{{ keys .labels | sortAlpha }}",
            "[app example.com/team tier]",
            &[],
        ),
        (
            "{{ keys .labels .labels | uniq | sortAlpha | first }}",
            "app",
            &[],
        ),
        (r#"{{ has "app" (keys .labels) }}"#, "true", &[]),
        ("{{ $unused := keys .labels | first }}", "", &[]),
        (
            "{{ $d := dict }}{{ range values .labels }}{{ $_ := set $d . 1 }}{{ end }}{{ $d }}",
            "map[a&b:1 shop:1 web:1]",
            &[],
        ),
        (r#"{{ keys (dict "only" 1) }}"#, "[only]", &[]),
    ] {
        let rendered = run(source).unwrap();
        let warned: Vec<_> = rendered
            .warnings
            .iter()
            .map(|warning| warning.position.column)
            .collect();
        assert_eq!((&*rendered.text, &*warned), (text, columns), "{source}");
    }
}

#[test]
fn a_dependence_on_one_place_in_a_large_dict_can_go_unnoticed() {
    let warnings = |letters: &str| {
        let fill = format!(
            r#"{{{{ $d := dict }}}}{{{{ range splitList "" "{letters}" }}}}{{{{ $_ := set $d . 1 }}}}{{{{ end }}}}"#
        );
        run(&(fill + r#"{{ eq (keys $d | first) "i" }}"#))
            .unwrap()
            .warnings
            .len()
    };
    assert_eq!(warnings("bcdefghi"), 1);
    assert_eq!(warnings("abcdefghijklmnopqrstuvwxyz"), 0);
}

#[test]
fn an_order_that_is_too_costly_to_try_is_warned_about() {
    let warnings = |size: usize| {
        let source =
            format!(r#"{{{{ $_ := repeat {size} "x" }}}}"#).repeat(8) + "{{ keys .labels | len }}";
        run(&source).unwrap().warnings.len()
    };
    assert_eq!((warnings(1_000_000), warnings(4_000_000)), (0, 1));
}

#[test]
fn errors_from_libraries_have_words_of_our_own() {
    for (source, words) in [
        (r#"{{ mustFromJson "{" }}"#, "invalid JSON"),
        (
            r#"{{ mustDateModify "x" (toDate "" "") }}"#,
            "time: invalid duration",
        ),
        (r#"{{ mustToDate "2006" "x" }}"#, "does not fit the layout"),
    ] {
        assert_fails(source, ErrorKind::Execute, words);
    }
}

#[test]
fn times_are_in_utc_whatever_the_machines_zone() {
    const NAME: &str = "times_are_in_utc_whatever_the_machines_zone";
    const ZONE: &str = "EST5";
    if std::env::var("TZ").is_ok_and(|zone| zone == ZONE) {
        let rendered = run(r#"{{ toDate "2006" "2024" }}"#).unwrap();
        return assert_eq!(rendered.text, "2024-01-01 00:00:00 +0000 UTC");
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let report = again.arg(NAME).env("TZ", ZONE).output().unwrap().stdout;
    assert!(String::from_utf8(report).unwrap().contains("ok. 1 passed"));
}

#[test]
fn errors_have_a_line_and_a_column_in_characters() {
    let error = run("a: 1\né: {{ eq .n 3 }}").unwrap_err();
    let expected = "template:2:7: at <eq .n 3>: error calling eq: incompatible types for comparison: float64 and int";
    assert_eq!(error.to_string(), expected);
    assert_eq!(
        run("{{ if 1 }}\n  {{ 1 | nope }}{{ end }}")
            .unwrap_err()
            .position,
        Position {
            line: 2,
            column: 10
        }
    );
    assert_eq!(
        run("x\n{{ .s").unwrap_err().position,
        Position { line: 2, column: 1 }
    );
}

#[test]
fn common_mistakes_get_advice() {
    for (source, advice) in [
        ("{{ toYaml . }}", "only in Helm; use `toJson`"),
        ("{{ semvercompare 1 }}", "did you mean `semverCompare`?"),
        ("{{ qoute 1 }}", "did you mean `quote`?"),
        ("{{ eq .n 3 }}", "float64"),
        ("{{ until .n }}", "float64"),
        ("{{ .my-key }}", "index"),
        ("{{ upper .unset }}", "missing"),
    ] {
        assert!(
            run(source).unwrap_err().help.unwrap().contains(advice),
            "{source}"
        );
    }
    assert_eq!(run("{{ zzzzzzzz }}").unwrap_err().help, None);
    assert!(
        Template::parse("{{ upper .a }}", Dialect::Name)
            .unwrap_err()
            .help
            .unwrap()
            .contains("naming templates")
    );
}

#[test]
fn errors_leave_out_values_that_go_would_show() {
    for source in [
        "{{ range .s }}{{ end }}",
        "{{ eq (list .s) (list .s) }}",
        r#"{{ urlParse (print "//" .s) }}"#,
        r#"{{ mustToDate "2006" .s }}"#,
    ] {
        assert!(
            !format!("{:?}", run(source).unwrap_err()).contains("hello"),
            "{source}"
        );
    }
}

#[test]
fn reads_lists_the_paths_that_can_matter() {
    for (source, expected) in [
        ("plain", &[][..]),
        (
            "{{ .a.b }}{{ if .c }}{{ .builtin.cluster.name }}{{ end }}",
            &["a.b", "builtin.cluster.name", "c"],
        ),
        ("{{ .a.b }}{{ .a }}", &["a"]),
        (
            "{{ range .a }}{{ .inner }}{{ $.b }}{{ else }}{{ .c }}{{ end }}",
            &["a", "b", "c"],
        ),
        (
            "{{ with .a }}{{ .inner }}{{ else with .b }}{{ . }}{{ end }}",
            &["a", "b"],
        ),
        (
            r#"{{ index . "a" "b" .c }}{{ hasKey $ "d" }}"#,
            &["a.b", "c", "d"],
        ),
        (
            r#"{{ define "t" }}{{ .inner }}{{ end }}{{ template "t" .a }}"#,
            &["a"],
        ),
        ("{{ .a }}{{ toJson . }}", &[""]),
    ] {
        let reads = Template::parse(source, Dialect::Patch).unwrap().reads();
        assert_eq!(
            reads.iter().map(|path| path.join(".")).collect::<Vec<_>>(),
            expected,
            "{source}"
        );
    }
}

#[test]
fn renderings_share_nothing_even_across_threads() {
    let template =
        Template::parse(r#"{{ .n }}{{ $_ := set . "n" 2 }}{{ .n }}"#, Dialect::Patch).unwrap();
    let data = serde_json::from_str(r#"{"n": 1}"#).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(template.render(&data).unwrap().text, "12"));
        }
    });
}
