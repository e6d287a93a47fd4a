//! The arithmetic of `addf`, `subf`, `mulf` and `divf`.

use capiwasm_gostd::float::Digits;
use num_bigint::{BigInt, Sign};

use super::call::Call;
use super::math::to_float;
use crate::error::{Result, fail, refuse};
use crate::value::Value;

/// `coefficient × 10^exponent`. Sprig computes in decimal, so `addf 0.1 0.2` is 0.3.
pub struct Decimal {
    coefficient: BigInt,
    exponent: i32,
}

/// Combines the operands from left to right.
pub fn decimals(
    call: &Call,
    operands: &[Value],
    combine: fn(Decimal, Decimal) -> Result<Decimal>,
) -> Result<Value> {
    let mut total = Decimal::new(operands.first().unwrap_or(&Value::Nil))?;
    for operand in operands.iter().skip(1) {
        total = combine(total, Decimal::new(operand)?)?;
        let digits = total.coefficient.bits() as usize / 3 + total.exponent.unsigned_abs() as usize;
        call.context.budget.spend(10 + digits)?;
    }
    let text = format!("{}e{}", total.coefficient, total.exponent);
    text.parse()
        .map(Value::Float)
        .or_else(|_| refuse("a decimal of this size"))
}

impl Decimal {
    /// The places to which a quotient is rounded.
    const QUOTIENT_PLACES: i32 = 16;

    fn new(value: &Value) -> Result<Self> {
        let number = to_float(value)?;
        if !number.is_finite() {
            return fail(format!("Cannot create a Decimal from {number:+}").replace("inf", "Inf"));
        }
        let Digits { digits, exponent } = Digits::shortest(number.abs());
        let magnitude = digits
            .bytes()
            .fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        let coefficient = BigInt::from(if number < 0.0 { -magnitude } else { magnitude });
        Ok(Self {
            coefficient,
            exponent: exponent + 1 - digits.len() as i32,
        })
    }

    /// Both coefficients at the smaller exponent, and that exponent.
    fn align(self, other: Self) -> (BigInt, BigInt, i32) {
        let exponent = self.exponent.min(other.exponent);
        (
            self.coefficient_at(exponent),
            other.coefficient_at(exponent),
            exponent,
        )
    }

    /// The coefficient that gives the same number with an exponent that is no larger.
    fn coefficient_at(self, exponent: i32) -> BigInt {
        self.coefficient * BigInt::from(10).pow(self.exponent.abs_diff(exponent))
    }

    pub fn add(self, other: Self) -> Result<Self> {
        let (left, right, exponent) = self.align(other);
        Ok(Self {
            coefficient: left + right,
            exponent,
        })
    }

    pub fn subtract(self, other: Self) -> Result<Self> {
        self.add(Self {
            coefficient: -other.coefficient,
            ..other
        })
    }

    pub fn multiply(self, other: Self) -> Result<Self> {
        Ok(Self {
            coefficient: self.coefficient * other.coefficient,
            exponent: self.exponent + other.exponent,
        })
    }

    pub fn divide(self, other: Self) -> Result<Self> {
        if other.coefficient.sign() == Sign::NoSign {
            return fail("decimal division by 0");
        }
        let (dividend, divisor, _) = Self {
            exponent: self.exponent + Self::QUOTIENT_PLACES,
            ..self
        }
        .align(other);
        // Halves round away from zero.
        let magnitude =
            (dividend.magnitude() * 2_u8 + divisor.magnitude()) / (divisor.magnitude() * 2_u8);
        let coefficient = BigInt::from_biguint(dividend.sign() * divisor.sign(), magnitude);
        Ok(Self {
            coefficient,
            exponent: -Self::QUOTIENT_PLACES,
        })
    }
}
