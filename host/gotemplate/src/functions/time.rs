//! Times. The controller's own zone is taken to be UTC, as it is in Cluster API's images.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveTime, TimeDelta, Timelike};

use super::call::Parameter::{Date, Text};
use super::call::{Call, Function, fixed, refused};
use super::layout;
use crate::error::{Fault, Result, fail, refuse, swallow};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    fixed("toDate", &[Text, Text], |call| {
        Ok(swallow(parse(call))?.unwrap_or(Value::Time(Time::ZERO)))
    }),
    fixed("mustToDate", &[Text, Text], parse),
    fixed("mustDateModify must_date_modify", &[Text, Date], |call| {
        let change = capiwasm_gostd::time::duration(call.text(0)?)
            .map_or_else(|| fail("time: invalid duration"), Ok)?;
        let moved = call
            .time(1)
            .0
            .checked_add_signed(TimeDelta::nanoseconds(change));
        moved
            .map(|moved| Value::Time(Time(moved)))
            .ok_or_else(|| Fault::unsupported("a time this far away"))
    }),
    fixed("unixEpoch", &[Date], |call| {
        Ok(call.time(0).0.timestamp().to_string().into())
    }),
];

pub const METHODS: &[Function] = &[
    fixed("Format", &[Text], |call| {
        call.context.budget.spend(call.bytes(1).len())?;
        Ok(layout::format(call.text(1)?, &call.time(0).0)?.into())
    }),
    fixed("String", &[], |call| Ok(call.time(0).text()?.into())),
    fixed("UTC", &[], |call| {
        Ok(Value::Time(Time(call.time(0).0.to_utc().fixed_offset())))
    }),
    fixed("Unix", &[], |call| {
        Ok(Value::Int64(call.time(0).0.timestamp()))
    }),
    fixed("UnixMilli", &[], |call| {
        Ok(Value::Int64(call.time(0).0.timestamp_millis()))
    }),
    fixed("Year", &[], |call| {
        Ok(Value::Int(call.time(0).0.year().into()))
    }),
    fixed("YearDay", &[], |call| {
        Ok(Value::Int(call.time(0).0.ordinal().into()))
    }),
    fixed("Day", &[], |call| {
        Ok(Value::Int(call.time(0).0.day().into()))
    }),
    fixed("Hour", &[], |call| {
        Ok(Value::Int(call.time(0).0.hour().into()))
    }),
    fixed("Minute", &[], |call| {
        Ok(Value::Int(call.time(0).0.minute().into()))
    }),
    fixed("Second", &[], |call| {
        Ok(Value::Int(call.time(0).0.second().into()))
    }),
    fixed("IsZero", &[], |call| {
        Ok((call.time(0).0 == Time::ZERO.0).into())
    }),
    fixed("Before", &[Date], |call| {
        Ok((call.time(0).0 < call.time(1).0).into())
    }),
    fixed("After", &[Date], |call| {
        Ok((call.time(0).0 > call.time(1).0).into())
    }),
    fixed("Equal", &[Date], |call| {
        Ok((call.time(0).0 == call.time(1).0).into())
    }),
    refused(
        "Add AddDate AppendBinary AppendFormat AppendText Clock Compare Date GoString GobEncode ISOWeek In IsDST Local \
         Location MarshalBinary MarshalJSON MarshalText Month Nanosecond Round Sub Truncate UnixMicro UnixNano Weekday \
         Zone ZoneBounds",
        "",
    ),
];

#[derive(Clone, Copy)]
pub struct Time(DateTime<FixedOffset>);

impl Time {
    /// The first of January of the year 1.
    const ZERO: Self = Self(DateTime::from_naive_utc_and_offset(
        NaiveDate::from_ymd_opt(1, 1, 1)
            .unwrap()
            .and_time(NaiveTime::MIN),
        FixedOffset::east_opt(0).unwrap(),
    ));

    pub fn text(&self) -> Result<String> {
        layout::format("2006-01-02 15:04:05.999999999 -0700 MST", &self.0)
    }

    pub fn json(&self) -> Result<String> {
        if self.0.year() > 9999 {
            return refuse("a year after 9999 in JSON");
        }
        layout::format("2006-01-02T15:04:05.999999999Z07:00", &self.0)
    }
}

fn parse(call: &Call) -> Result<Value> {
    call.context.budget.spend(call.bytes(0).len())?;
    match layout::parse(call.text(0)?, call.text(1)?)? {
        Some(time) => Ok(Value::Time(Time(time))),
        None => fail("parsing time: the text does not fit the layout, or is out of range"),
    }
}
