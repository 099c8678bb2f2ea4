use std::fmt;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

/// One cell, exactly as the database holds it. A type with no variant here arrives as its text.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Digits with an optional sign and point, at the column's scale.
    Decimal(String),
    Text(String),
    Bytes(Vec<u8>),
    Date(NaiveDate),
    Time(NaiveTime),
    DateTime(NaiveDateTime),
    Zoned(DateTime<FixedOffset>),
}

impl Value {
    /// `None` for NULL.
    pub fn to_text(&self) -> Option<String> {
        (*self != Self::Null).then(|| self.to_string())
    }

    /// Widening a single directly would show digits that it never had.
    pub(crate) fn from_single(number: f32) -> Self {
        Self::Float(number.to_string().parse().unwrap_or(number.into()))
    }
}

/// Without trailing zeros, which SQL Server refuses past a type's precision.
fn clock(time: NaiveTime) -> String {
    let fraction = format!(".{:09}", time.nanosecond());
    format!("{}{}", time.format("%H:%M:%S"), fraction.trim_end_matches('0').trim_end_matches('.'))
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("NULL"),
            Self::Bool(flag) => flag.fmt(formatter),
            Self::Int(number) => number.fmt(formatter),
            Self::Float(number) if *number != 0.0 && !(1e-7..1e21).contains(&number.abs()) => {
                write!(formatter, "{number:e}")
            }
            Self::Float(number) => number.fmt(formatter),
            Self::Decimal(text) | Self::Text(text) => formatter.write_str(text),
            Self::Bytes(bytes) => write!(formatter, "0x{}", hex::encode_upper(bytes)),
            Self::Date(date) => date.fmt(formatter),
            Self::Time(time) => formatter.write_str(&clock(*time)),
            Self::DateTime(moment) => write!(formatter, "{} {}", moment.date(), clock(moment.time())),
            Self::Zoned(moment) => write!(formatter, "{}{}", Self::DateTime(moment.naive_local()), moment.offset()),
        }
    }
}
