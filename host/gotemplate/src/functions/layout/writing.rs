//! `Time.Format`.

use chrono::{DateTime, Datelike, FixedOffset, Timelike};

use super::{Piece, names, pieces};
use crate::error::{Result, refuse};

pub fn format(layout: &str, time: &DateTime<FixedOffset>) -> Result<String> {
    if time.year() < 0 {
        return refuse("a year before 0");
    }
    let texts = pieces(layout)?.into_iter().map(|piece| match piece {
        Piece::Literal(c) => c.into(),
        Piece::Element(element) => format_element(element, time),
        Piece::Fraction(fraction) => {
            let all = format!("{}{:09}", &fraction[..1], time.nanosecond());
            let shown = &all[..fraction.len()];
            if fraction.ends_with('0') {
                shown
            } else {
                shown.trim_end_matches(['0', '.', ','])
            }
            .into()
        }
    });
    Ok(texts.collect())
}

fn format_element(element: &str, time: &DateTime<FixedOffset>) -> String {
    let minutes_east = time.offset().local_minus_utc() / 60;
    match element {
        "January" | "Jan" => name(element, time.month0()),
        "Monday" | "Mon" => name(element, time.weekday().num_days_from_monday()),
        "2006" => padded(element, time.year().unsigned_abs()),
        "06" => padded(element, time.year().unsigned_abs() % 100),
        "01" | "1" => padded(element, time.month()),
        "02" | "2" => padded(element, time.day()),
        "_2" => format!("{:2}", time.day()),
        "15" => padded(element, time.hour()),
        "03" | "3" => padded(element, time.hour12().1),
        "04" | "4" => padded(element, time.minute()),
        "05" | "5" => padded(element, time.second()),
        "PM" => if time.hour12().0 { "PM" } else { "AM" }.into(),
        "pm" => if time.hour12().0 { "pm" } else { "am" }.into(),
        "MST" if minutes_east == 0 => "UTC".into(),
        "MST" => format_element("-0700", time),
        zone => offset(zone, minutes_east),
    }
}

/// An element has as many digits as its number gets at least: `01` pads a month, and `1` does not.
fn padded(element: &str, number: u32) -> String {
    format!("{number:0width$}", width = element.len())
}

fn name(element: &str, index: u32) -> String {
    names(element)
        .nth(index as usize)
        .unwrap_or_default()
        .into()
}

/// For `-07`, `-0700` and `-07:00`, and for the same with `Z`, which write UTC as that letter.
fn offset(element: &str, minutes_east: i32) -> String {
    if minutes_east == 0 && element.starts_with('Z') {
        return "Z".into();
    }
    let sign = if minutes_east < 0 { '-' } else { '+' };
    let minutes = element[3..].replace("00", &format!("{:02}", minutes_east.abs() % 60));
    format!("{sign}{:02}{minutes}", minutes_east.abs() / 60)
}
