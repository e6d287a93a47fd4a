//! Go's time layouts, which spell out the reference time `Mon Jan 2 15:04:05 MST 2006`.

mod reading;
mod writing;

pub use reading::parse;
pub use writing::format;

use crate::error::{Result, refuse};

const MONTHS: &str =
    "January February March April May June July August September October November December";
const WEEKDAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";

/// Where one is the start of another, the longer comes first.
const ELEMENTS: &str = "January Jan Monday Mon MST 002 __2 2006 _2 01 02 03 04 05 06 15 1 2 3 4 5 PM pm \
    -070000 -07:00:00 -0700 -07:00 -07 Z070000 Z07:00:00 Z0700 Z07:00 Z07";

#[derive(Clone, Copy)]
enum Piece<'a> {
    Literal(char),
    Element(&'a str),
    /// Such as `.000` or `,99`.
    Fraction(&'a str),
}

fn pieces(mut layout: &str) -> Result<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    while let Some(first) = layout.chars().next() {
        let rest = &layout[first.len_utf8()..];
        let digits = &rest[..rest
            .find(|c: char| !c.is_ascii_digit() || !".,".contains(first))
            .unwrap_or(rest.len())];
        let is_fraction = !digits.is_empty()
            && ['0', '9']
                .iter()
                .any(|&digit| digits.chars().all(|c| c == digit));
        let element =
            ELEMENTS
                .split(' ')
                .find(|&element| match (element, layout.strip_prefix(element)) {
                    ("Jan" | "Mon", Some(after)) => {
                        !after.starts_with(|c: char| c.is_ascii_lowercase())
                    }
                    ("_2", Some(after)) => !after.starts_with("006"),
                    (_, after) => after.is_some(),
                });
        let (piece, length) = match element {
            Some(element)
                if matches!(element, "002" | "__2")
                    || element.ends_with("0000")
                    || element.ends_with(":00:00") =>
            {
                return refuse(format!("`{element}` in a time layout"));
            }
            Some(element) => (Piece::Element(element), element.len()),
            None if is_fraction && digits.len() > 9 => {
                return refuse("more than nine decimals in a time layout");
            }
            None if is_fraction => (Piece::Fraction(&layout[..=digits.len()]), digits.len() + 1),
            None => (Piece::Literal(first), first.len_utf8()),
        };
        pieces.push(piece);
        layout = &layout[length..];
    }
    Ok(pieces)
}

/// The names of months or weekdays, as long as `element` asks for.
fn names(element: &str) -> impl Iterator<Item = &'static str> {
    let names = if element.starts_with('J') {
        MONTHS
    } else {
        WEEKDAYS
    };
    let is_short = element.len() == 3;
    names
        .split(' ')
        .map(move |name| if is_short { &name[..3] } else { name })
}
