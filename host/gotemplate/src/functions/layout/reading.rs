//! `time.Parse`.

use chrono::{DateTime, FixedOffset, NaiveDate};

use super::{Piece, names, pieces};
use crate::error::{Result, refuse};

/// `None` where Go has an error.
pub fn parse(layout: &str, text: &str) -> Result<Option<DateTime<FixedOffset>>> {
    let pieces = pieces(layout)?;
    let mut reader = Reader {
        rest: text,
        month: 1,
        day: 1,
        ..Reader::default()
    };
    for (index, piece) in pieces.iter().enumerate() {
        let read = match *piece {
            Piece::Literal(' ')
                if index > 0 && matches!(pieces[index - 1], Piece::Literal(' ')) =>
            {
                Some(())
            }
            Piece::Literal(' ') => reader.spaces(),
            Piece::Literal(c) => reader.expect(c.encode_utf8(&mut [0; 4])),
            Piece::Fraction(fraction) => {
                reader.fraction(fraction.ends_with('0').then(|| fraction.len() - 1))
            }
            Piece::Element("MST") if !reader.rest.starts_with("UTC") => {
                return refuse("a zone name other than UTC");
            }
            Piece::Element(element @ ("05" | "5")) => {
                let next = pieces[index + 1..]
                    .iter()
                    .find(|piece| !matches!(piece, Piece::Literal(_)));
                // Decimals of a second are read even where the layout has none.
                let is_implied = !matches!(next, Some(Piece::Fraction(_)));
                reader.element(element).and_then(|()| {
                    if is_implied {
                        reader.fraction(None)
                    } else {
                        Some(())
                    }
                })
            }
            Piece::Element(element) => reader.element(element),
        };
        if read.is_none() {
            return Ok(None);
        }
    }
    match FixedOffset::east_opt(if reader.is_utc {
        0
    } else {
        reader.minutes_east * 60
    }) {
        Some(offset) => Ok(reader.finish(offset)),
        None => refuse("a zone 24 hours or more from UTC"),
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: u32,
    month: u32,
    day: u32,
    hour: u32,
    minute: u32,
    second: u32,
    nanosecond: u32,
    saw_am: bool,
    saw_pm: bool,
    is_utc: bool,
    minutes_east: i32,
}

impl Reader<'_> {
    fn expect(&mut self, text: &str) -> Option<()> {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest)
    }

    fn spaces(&mut self) -> Option<()> {
        (self.rest.is_empty() || self.rest.starts_with(' '))
            .then(|| self.rest = self.rest.trim_start_matches(' '))
    }

    /// From `fewest` to `most` digits, for a number of at most `largest`.
    fn number(&mut self, fewest: usize, most: usize, largest: u32) -> Option<u32> {
        let (digits, rest) = self.rest.split_at(
            self.rest
                .bytes()
                .take(most)
                .take_while(u8::is_ascii_digit)
                .count(),
        );
        self.rest = rest;
        digits
            .parse()
            .ok()
            .filter(|&number| digits.len() >= fewest && number <= largest)
    }

    /// Exactly `places` decimals, or else as many as there are, if any.
    fn fraction(&mut self, places: Option<usize>) -> Option<()> {
        let after = self.rest.strip_prefix(['.', ',']).unwrap_or_default();
        let found = after
            .bytes()
            .take(places.unwrap_or(usize::MAX))
            .take_while(u8::is_ascii_digit)
            .count();
        if found > 0 {
            self.nanosecond = format!("{:0<9.9}", &after[..found]).parse().ok()?;
            self.rest = &after[found..];
        }
        places.is_none_or(|places| places == found).then_some(())
    }

    fn name(&mut self, element: &str) -> Option<u32> {
        let (name, number) = names(element).zip(1..).find(|(name, _)| {
            let next = self.rest.get(..name.len());
            next.is_some_and(|next| next.eq_ignore_ascii_case(name))
        })?;
        self.rest = &self.rest[name.len()..];
        Some(number)
    }

    fn element(&mut self, element: &str) -> Option<()> {
        let width = element.len();
        match element {
            "January" | "Jan" => self.month = self.name(element)?,
            "Monday" | "Mon" => _ = self.name(element)?,
            "2006" => self.year = self.number(4, 4, 9999)?,
            "06" => {
                self.year = self
                    .number(2, 2, 99)
                    .map(|year| year + if year < 69 { 2000 } else { 1900 })?
            }
            "01" | "1" => self.month = self.number(width, 2, 12).filter(|&month| month > 0)?,
            // The day is checked once the month and the year are known.
            "02" | "2" => self.day = self.number(width, 2, 99)?,
            "_2" => {
                self.expect(" ");
                self.day = self.number(1, 2, 99)?;
            }
            "15" => self.hour = self.number(1, 2, 23)?,
            "03" | "3" => self.hour = self.number(width, 2, 12)?,
            "04" | "4" => self.minute = self.number(width, 2, 59)?,
            "05" | "5" => self.second = self.number(width, 2, 59)?,
            "PM" | "pm" if self.expect(element).is_some() => self.saw_pm = true,
            "PM" => self.saw_am = self.expect("AM").map(|()| true)?,
            "pm" => self.saw_am = self.expect("am").map(|()| true)?,
            "MST" => self.is_utc = self.expect("UTC").map(|()| true)?,
            zone if zone.starts_with('Z') && self.expect("Z").is_some() => self.is_utc = true,
            _ => {
                let sign = self
                    .expect("+")
                    .map(|()| 1)
                    .or_else(|| self.expect("-").map(|()| -1))?;
                let hours = self.number(2, 2, 24)?;
                self.expect(element[3..].trim_end_matches('0'))?;
                let minutes = if width > 3 { self.number(2, 2, 60)? } else { 0 };
                self.minutes_east = sign * (hours * 60 + minutes) as i32;
            }
        }
        Some(())
    }

    fn finish(self, offset: FixedOffset) -> Option<DateTime<FixedOffset>> {
        let hour = match self.hour {
            hour @ ..12 if self.saw_pm => hour + 12,
            12 if self.saw_am => 0,
            hour => hour,
        };
        let date = NaiveDate::from_ymd_opt(self.year as i32, self.month, self.day)
            .filter(|_| self.rest.is_empty())?;
        date.and_hms_nano_opt(hour, self.minute, self.second, self.nanosecond)?
            .and_local_timezone(offset)
            .single()
    }
}
