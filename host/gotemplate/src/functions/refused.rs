//! Functions that parse but are never run, and functions that people expect but Cluster API lacks.

use super::call::{Function, refused};

pub const FUNCTIONS: &[Function] = &[
    refused(
        "randInt shuffle bcrypt htpasswd encryptAES genPrivateKey genCA genCAWithKey genSelfSignedCert \
         genSelfSignedCertWithKey genSignedCert genSignedCertWithKey",
        "it is random, so the controller would change the object at every reconcile",
    ),
    refused(
        "ago",
        "it reads the clock, so the controller would keep changing the object",
    ),
];

const NOT_HERMETIC: &str = "date date_in_zone date_modify dateInZone dateModify now htmlDate htmlDateInZone \
    randAlphaNum randAlpha randAscii randNumeric randBytes uuidv4 env expandenv getHostByName";

pub fn why_absent(name: &str) -> Option<String> {
    if NOT_HERMETIC.split(' ').any(|absent| absent == name) {
        return Some(format!(
            "Cluster API has only Sprig's hermetic functions, and `{name}` is not one of them"
        ));
    }
    let instead = match name {
        "toYaml" | "mustToYaml" | "toYamlPretty" => "; use `toJson`, since JSON is YAML too",
        "fromJsonArray" => "; use `fromJson`",
        "include" => "; use the `template` action",
        "required" => "; mark the variable as required, or use `fail`",
        "tpl" | "lookup" | "fromYaml" | "fromYamlArray" | "toToml" | "fromToml" => "",
        _ => return None,
    };
    Some(format!("`{name}` exists only in Helm{instead}"))
}
