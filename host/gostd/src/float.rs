//! `strconv.FormatFloat`.

use crate::{Result, refuse};

/// No float64 has a digit other than zero this far from its first.
const EXACT_PLACES: usize = 1100;

/// A number as `d.ddd × 10^exponent`.
pub struct Digits {
    /// The digits, without the point.
    pub digits: String,
    /// The power of ten of the first digit.
    pub exponent: i32,
}

impl Digits {
    /// The fewest digits that read back as `number`.
    pub fn shortest(number: f64) -> Self {
        let shortest = Self::read(&format!("{number:e}"));
        // Between two candidates that are equally near, Rust takes the greater and Go the even one.
        let nearest = format!("{number:.*e}", shortest.digits.len() - 1);
        if nearest.parse() == Ok(number) {
            Self::read(&nearest)
        } else {
            shortest
        }
    }

    fn rounded(number: f64, places: usize) -> Self {
        let mut rounded = Self::read(&format!("{number:.*e}", places.min(EXACT_PLACES)));
        rounded.digits += &"0".repeat(places.saturating_sub(EXACT_PLACES));
        rounded
    }

    fn read(scientific: &str) -> Self {
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
        Self {
            digits: mantissa.replace('.', ""),
            exponent: exponent.parse().unwrap_or(0),
        }
    }

    /// Like `1.5e+06`, with at least `exponent_width` digits in the exponent.
    pub fn scientific(&self, exponent_width: usize) -> String {
        let (first, rest) = self.digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        format!(
            "{first}{point}{rest}e{:+0width$}",
            self.exponent,
            width = exponent_width + 1
        )
    }

    /// Like `1500000`.
    pub fn plain(&self) -> String {
        let digits = &self.digits;
        match usize::try_from(self.exponent) {
            Err(_) => format!(
                "0.{}{digits}",
                "0".repeat(self.exponent.unsigned_abs() as usize - 1)
            ),
            Ok(last) if last + 1 < digits.len() => {
                format!("{}.{}", &digits[..=last], &digits[last + 1..])
            }
            Ok(last) => format!("{digits:0<width$}", width = last + 1),
        }
    }
}

/// `number` is finite and has no sign. `verb` is one of `v b e f g x`.
pub fn format(number: f64, verb: char, precision: Option<usize>) -> Result<String> {
    Ok(match (verb, precision) {
        ('e', _) => Digits::rounded(number, precision.unwrap_or(6)).scientific(2),
        ('f', _) => {
            let places = precision.unwrap_or(6);
            format!("{number:.*}", places.min(EXACT_PLACES))
                + &"0".repeat(places.saturating_sub(EXACT_PLACES))
        }
        ('b', _) => {
            let (mantissa, exponent) = binary(number);
            format!("{mantissa}p{exponent:+}")
        }
        ('x', None) => hexadecimal(number),
        ('x', Some(_)) => return refuse("%x of a float with a precision"),
        (_, None) => compact(&Digits::shortest(number), 6),
        (_, Some(precision)) => {
            let mut rounded = Digits::rounded(number, precision.max(1) - 1);
            rounded
                .digits
                .truncate(rounded.digits.trim_end_matches('0').len().max(1));
            compact(&rounded, precision.max(1) as i32)
        }
    })
}

/// `number` as `%v` shows it.
pub fn text(number: f64) -> String {
    if number.is_nan() {
        return "NaN".into();
    }
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.into();
    }
    let sign = if number.is_sign_negative() { "-" } else { "" };
    sign.to_owned() + &compact(&Digits::shortest(number.abs()), 6)
}

/// `%g`: the scientific form for an exponent below -4, or from `first_scientific` on.
fn compact(digits: &Digits, first_scientific: i32) -> String {
    if (-4..first_scientific).contains(&digits.exponent) {
        digits.plain()
    } else {
        digits.scientific(2)
    }
}

/// `number` as `mantissa × 2^exponent`.
fn binary(number: f64) -> (u64, i32) {
    let fraction = number.to_bits() & ((1 << 52) - 1);
    match (number.to_bits() >> 52) as i32 {
        0 => (fraction, -1074),
        biased => (fraction | 1 << 52, biased - 1075),
    }
}

fn hexadecimal(number: f64) -> String {
    let (mantissa, exponent) = binary(number);
    if mantissa == 0 {
        return "0x0p+00".into();
    }
    let shift = mantissa.leading_zeros() - 11;
    let digits = format!("{:x}", mantissa << shift);
    let fraction = digits[1..].trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    format!("0x1{point}{fraction}p{:+03}", exponent + 52 - shift as i32)
}
