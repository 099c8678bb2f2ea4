//! Arguments to our own queries, and typed access to their results.

use chrono::{DateTime, NaiveDateTime, Utc};

use crate::{DbError, ErrorKind, Result, Value};

pub type Row = Vec<Value>;

/// A bound argument. Even a NULL has a type, because PostgreSQL caches a statement's types by its text.
#[derive(Debug, Clone, PartialEq)]
pub enum Param {
    Int(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
    /// In UTC.
    Time(Option<NaiveDateTime>),
}

/// `params![run, "text", maybe_time]` makes the arguments of a query.
#[macro_export]
macro_rules! params {
    ($($value:expr),* $(,)?) => { [$($crate::Param::from($value)),*] };
}

macro_rules! into_param {
    ($($type:ty => $variant:ident($convert:expr);)*) => {$(
        impl From<$type> for Param {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }

        impl From<Option<$type>> for Param {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map($convert))
            }
        }
    )*};
}

into_param! {
    i64 => Int(i64::from);
    i32 => Int(i64::from);
    u32 => Int(i64::from);
    bool => Int(i64::from);
    usize => Int(|count| i64::try_from(count).unwrap_or(i64::MAX));
    &str => Text(storable);
    &String => Text(|text| storable(text));
    String => Text(|text| storable(&text));
    Vec<u8> => Bytes(std::convert::identity);
    DateTime<Utc> => Time(|time| time.naive_utc());
}

/// A NUL in some server's message must not keep PostgreSQL from logging it.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

pub trait FromValue: Sized {
    fn from_value(value: Value) -> Result<Self>;
}

fn mismatch<T>(value: &Value) -> DbError {
    DbError::new(ErrorKind::Other, format!("Cannot read {value:?} as {}", std::any::type_name::<T>()))
}

macro_rules! integer_from_value {
    ($($type:ty),*) => {$(
        impl FromValue for $type {
            fn from_value(value: Value) -> Result<Self> {
                match &value {
                    Value::Int(number) => (*number).try_into().ok(),
                    Value::Bool(flag) => Some((*flag).into()),
                    Value::Decimal(digits) => digits.parse().ok(),
                    _ => None,
                }
                .ok_or_else(|| mismatch::<Self>(&value))
            }
        }
    )*};
}

integer_from_value!(i64, i32, u32, usize);

impl FromValue for bool {
    fn from_value(value: Value) -> Result<Self> {
        i64::from_value(value).map(|number| number != 0)
    }
}

impl FromValue for String {
    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Text(text) => Ok(text),
            other => other.to_text().ok_or_else(|| mismatch::<Self>(&other)),
        }
    }
}

impl FromValue for DateTime<Utc> {
    fn from_value(value: Value) -> Result<Self> {
        match &value {
            Value::DateTime(time) => Some(time.and_utc()),
            Value::Zoned(time) => Some(time.to_utc()),
            Value::Text(text) => NaiveDateTime::parse_from_str(text, "%F %T%.f").ok().map(|time| time.and_utc()),
            _ => None,
        }
        .ok_or_else(|| mismatch::<Self>(&value))
    }
}

impl FromValue for Vec<u8> {
    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Bytes(bytes) => Ok(bytes),
            other => Err(mismatch::<Self>(&other)),
        }
    }
}

impl FromValue for Value {
    fn from_value(value: Value) -> Result<Self> {
        Ok(value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Result<Self> {
        if value == Value::Null { Ok(None) } else { T::from_value(value).map(Some) }
    }
}

/// A value reads one column and a tuple reads several; `from_row!` does the same for a struct.
pub trait FromRow: Sized {
    fn take(cells: &mut std::vec::IntoIter<Value>) -> Result<Self>;
}

impl<T: FromValue> FromRow for T {
    fn take(cells: &mut std::vec::IntoIter<Value>) -> Result<Self> {
        T::from_value(cells.next().ok_or_else(|| DbError::new(ErrorKind::Other, "A query returned too few columns"))?)
    }
}

macro_rules! tuple_from_row {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: FromRow, $($rest: FromRow),*> FromRow for ($first, $($rest),*) {
            fn take(cells: &mut std::vec::IntoIter<Value>) -> Result<Self> {
                Ok(($first::take(cells)?, $($rest::take(cells)?),*))
            }
        }
        tuple_from_row!($($rest)*);
    };
}

tuple_from_row!(A B C D E F G H);

/// Declares a struct whose fields read a row's columns in order.
#[macro_export]
macro_rules! from_row {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty),* $(,)?
    }) => {
        $(#[$meta])* $vis struct $name { $($(#[$field_meta])* $field_vis $field: $type),* }

        impl $crate::FromRow for $name {
            fn take(cells: &mut std::vec::IntoIter<$crate::Value>) -> $crate::Result<Self> {
                Ok(Self { $($field: $crate::FromRow::take(cells)?),* })
            }
        }
    };
}

pub fn rows_as<T: FromRow>(rows: Vec<Row>) -> Result<Vec<T>> {
    rows.into_iter().map(|row| T::take(&mut row.into_iter())).collect()
}
