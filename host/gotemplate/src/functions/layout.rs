//! Go's time layouts, which spell out the reference time `Mon Jan 2 15:04:05 MST 2006`.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, Timelike};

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
    let number = |number: u32| format!("{number:0width$}", width = element.len());
    let name = |index: u32| {
        names(element)
            .nth(index as usize)
            .unwrap_or_default()
            .into()
    };
    let minutes_east = time.offset().local_minus_utc() / 60;
    match element {
        "January" | "Jan" => name(time.month0()),
        "Monday" | "Mon" => name(time.weekday().num_days_from_monday()),
        "2006" => number(time.year().unsigned_abs()),
        "06" => number(time.year().unsigned_abs() % 100),
        "01" | "1" => number(time.month()),
        "02" | "2" => number(time.day()),
        "_2" => format!("{:2}", time.day()),
        "15" => number(time.hour()),
        "03" | "3" => number(time.hour12().1),
        "04" | "4" => number(time.minute()),
        "05" | "5" => number(time.second()),
        "PM" => if time.hour12().0 { "PM" } else { "AM" }.into(),
        "pm" => if time.hour12().0 { "pm" } else { "am" }.into(),
        "MST" if minutes_east == 0 => "UTC".into(),
        "MST" => format_element("-0700", time),
        _ if minutes_east == 0 && element.starts_with('Z') => "Z".into(),
        _ => {
            let sign = if minutes_east < 0 { '-' } else { '+' };
            let minutes = element[3..].replace("00", &format!("{:02}", minutes_east.abs() % 60));
            format!("{sign}{:02}{minutes}", minutes_east.abs() / 60)
        }
    }
}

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
        let is_next = |name: &str| {
            self.rest
                .get(..name.len())
                .is_some_and(|next| next.eq_ignore_ascii_case(name))
        };
        let (name, number) = names(element).zip(1..).find(|(name, _)| is_next(name))?;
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
            _ if element.starts_with('Z') && self.expect("Z").is_some() => self.is_utc = true,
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
