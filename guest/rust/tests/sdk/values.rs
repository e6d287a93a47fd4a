use std::net::IpAddr;

use capiwasm_sdk::prelude::*;

fn cidr(text: &str) -> Cidr {
    text.parse().unwrap()
}

#[test]
fn ranges_contain_and_overlap() -> Result {
    let vpc = cidr("10.0.0.0/16");
    assert!(vpc.contains(cidr("10.0.255.0/24")) && vpc.contains("10.0.0.10".parse::<IpAddr>()?));
    assert!(!vpc.contains(cidr("10.0.0.0/15")) && vpc.overlaps(cidr("10.0.0.0/15")));
    assert!(!vpc.overlaps(cidr("10.1.0.0/16")) && !vpc.overlaps(cidr("::/0")));
    assert_eq!(cidr("10.0.1.2/16").network(), vpc);
    Ok(())
}

#[test]
fn ranges_are_cut_into_parts() {
    for (range, prefix_len, index, part) in [
        ("10.0.0.0/16", 18, 3, Some("10.0.192.0/18")),
        ("10.0.0.0/16", 18, 4, None),
        ("10.0.0.0/16", 15, 0, None),
        ("10.0.0.0/16", 33, 0, None),
        ("0.0.0.0/0", 0, 0, Some("0.0.0.0/0")),
        ("0.0.0.0/0", 32, u32::MAX, Some("255.255.255.255/32")),
        ("2001:db8::/56", 64, 255, Some("2001:db8:0:ff::/64")),
    ] {
        assert_eq!(
            cidr(range).subnet(prefix_len, index),
            part.map(cidr),
            "{range} /{prefix_len} {index}"
        );
    }
}

#[test]
fn malformed_ranges_and_versions_are_refused() {
    for text in [
        "10.0.0.0",
        "10.0.0.0/33",
        "010.0.0.0/8",
        "10.0.0.0/+8",
        "10.0/8",
        "",
    ] {
        assert!(text.parse::<Cidr>().is_err(), "{text}");
    }
    for text in ["v1", "1.2.3.4", "v1.x", ""] {
        assert!(text.parse::<Version>().is_err(), "{text}");
    }
}

#[test]
fn versions_compare_by_number() -> Result {
    assert!("1.9".parse::<Version>()? < "v1.10.2-eksbuild.1".parse()?);
    assert_eq!("v1.33.1+rke2r1".parse::<Version>()?.to_string(), "v1.33.1");
    Ok(())
}

#[test]
fn fields_are_read_as_text_or_parsed() -> Result {
    const SYNTAX: Rule = Rule::error("NET01", "Ranges parse.");
    struct Ranges;
    impl Plugin for Ranges {
        const RULES: &[Rule] = &[SYNTAX];

        fn validate(topology: &Topology) -> Result {
            let spec = topology.template("infrastructure").unwrap().at("")?;
            assert_eq!((spec.text("blank")?, spec.text("bad")?), (None, Some("x")));
            assert_eq!(spec.parse(SYNTAX, "good")?, Some(cidr("10.0.0.0/8")));
            assert_eq!(spec.parse::<Cidr>(SYNTAX, "absent")?, None);
            assert_eq!(spec.parse::<Cidr>(SYNTAX, "bad")?, None);
            Ok(())
        }
    }
    let spec = json!({"blank": "", "good": "10.0.0.0/8", "bad": "x"});
    let outcome = capiwasm_sdk::testing::Fixture::new()
        .template("infrastructure", "example.com/v1", "Network", spec)
        .validate::<Ranges>()?;
    let fields = Vec::from_iter(outcome.findings.iter().map(|finding| &finding.field));
    assert_eq!(fields, ["spec.template.spec.bad"]);
    Ok(())
}
