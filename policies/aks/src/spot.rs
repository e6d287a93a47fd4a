//! Pools of Spot virtual machines.

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::pool;
use crate::resource::{Api, Resource};

pub const PRICE: Rule = Rule::error("AKS24", "`spotMaxPrice` is -1, or above 0.");
pub const PRICE_UNUSED: Rule = Rule::warning(
    "AKS25a",
    "A pool with a `spotMaxPrice` has the priority Spot.",
);
pub const SYSTEM: Rule = Rule::warning("AKS25b", "A System pool is not a Spot pool.");

/// Makes this a pool of Spot virtual machines, which cost less and may be evicted; `{}` is enough.
/// It cannot be added or removed later, and is not for a System pool.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Spot {
    /// The most to pay for a node, in US dollars an hour, as a string such as `"0.05"`. With
    /// `"-1"`, or with no price here or in the template, no node is evicted for its price.
    #[schemars(length(max = 15), pattern(r"^-?[0-9]+(\.[0-9]+)?$"))]
    max_price: Option<String>,
}

impl Spot {
    pub fn apply(&self, editor: &mut Editor) -> Result {
        editor.set("scaleSetPriority", "Spot")?;
        let Some(text) = &self.max_price else {
            return Ok(());
        };
        let price = match (editor.api, text.parse::<f64>()) {
            // The CRD has a Quantity here, which takes a fraction only as a string.
            (Api::Managed, Ok(_)) => json!(text),
            // Go writes a whole number back without its fraction, which would look like a change.
            (Api::Aso, Ok(price)) if price.fract() == 0.0 => json!(price as i64),
            (Api::Aso, Ok(price)) => json!(price),
            (_, Err(_)) => {
                return Err(Error::new(format_args!(
                    "aksPool.spot.maxPrice: {text:?} is not a number such as \"0.05\""
                )));
            }
        };
        editor.set("spotMaxPrice", price)
    }
}

pub fn validate(pool: &Resource) -> Result {
    let is_spot = pool.get("scaleSetPriority")? == Some("Spot");
    if is_spot && pool::is_system(pool)? {
        let why = "is Spot, which AKS allows only for User pools";
        pool.report(SYSTEM, "scaleSetPriority", why);
    }
    if let Some(price) = pool.at("spotMaxPrice")?.value() {
        let amount = price.as_str().map_or_else(|| price.as_f64(), quantity);
        if !amount.is_some_and(|amount| amount == -1.0 || amount > 0.0) {
            let why = format_args!("is {price}; it must be -1, or above 0");
            pool.report(PRICE, "spotMaxPrice", why);
        }
        if !is_spot {
            let why = format_args!("{price} has no effect unless scaleSetPriority is Spot");
            pool.report(PRICE_UNUSED, "spotMaxPrice", why);
        }
    }
    Ok(())
}

/// The value of a Kubernetes Quantity. CAPZ stores a template's `0.05` as `50m`.
fn quantity(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let factor = match &text[number.len()..] {
        "n" => 1e-9,
        "u" => 1e-6,
        "m" => 1e-3,
        "Ki" => 1024.0,
        suffix => match suffix.strip_suffix('i') {
            Some(prefix) => 1024_f64.powi(power_of(prefix).filter(|&power| power > 1)? as i32),
            None => 1000_f64.powi(power_of(suffix)? as i32),
        },
    };
    Some(number.parse::<f64>().ok()? * factor)
}

/// The power of 1000, or of 1024, that a prefix stands for. Kubernetes writes `k` but `Ki`.
fn power_of(prefix: &str) -> Option<usize> {
    ["", "k", "M", "G", "T", "P", "E"]
        .iter()
        .position(|known| *known == prefix)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Aks;
    use crate::tests::*;

    #[test]
    fn the_price_has_the_type_of_its_field_and_may_stay_unset() -> Result {
        for (api, given, written) in [
            (Managed, Some("0.05"), json!("0.05")),
            (Managed, Some("-1"), json!("-1")),
            (Managed, None, Value::Null),
            (Aso, Some("0.05"), json!(0.05)),
            (Aso, Some("-1.0"), json!(-1)),
            (Aso, None, Value::Null),
        ] {
            let spot = json!({"spot": {"maxPrice": given}});
            let fixture = api
                .pool(json!({}))
                .variable_for("MachinePool/user", "aksPool", spot);
            assert_clean(&fixture);
            let outcome = fixture.settle::<Aks>()?;
            let settings = api.settings(&outcome, USER);
            assert_eq!(settings["scaleSetPriority"], "Spot");
            assert_eq!(settings["spotMaxPrice"], written);
        }
        let words = json!({"spot": {"maxPrice": "cheap"}});
        assert_refused(&Aso.cluster().variable("aksPool", words), "is not a number");
        Ok(())
    }

    #[test]
    fn rules() {
        let priced = |price: Value| json!({"scaleSetPriority": "Spot", "spotMaxPrice": price});
        for (bad, good) in [
            ("0", "1n"),
            ("-1m", "-1000m"),
            ("-1e1", "5e-2"),
            ("1x", "1Mi"),
        ] {
            Managed.assert_pool_rule(PRICE, priced(json!(bad)), priced(json!(good)));
        }
        for api in [Managed, Aso] {
            api.assert_pool_rule(PRICE, priced(json!(-2)), priced(json!(-1)));
            api.assert_pool_rule(PRICE_UNUSED, json!({"spotMaxPrice": 1}), priced(json!(1)));
            let spot = |mode| json!({"scaleSetPriority": "Spot", "mode": mode});
            api.assert_pool_rule(SYSTEM, spot("System"), spot("User"));
        }
    }
}
