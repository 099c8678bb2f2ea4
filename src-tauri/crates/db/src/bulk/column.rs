//! What a column can hold, from the name of its type.

use chrono_tz::Tz;
use encoding_rs::Encoding;

use crate::{Column, Dialect};

#[derive(Debug, Clone)]
pub struct BulkColumn {
    pub name: String,
    /// For a PostgreSQL domain, the type under it.
    pub type_name: String,
    pub kind: ColumnType,
    pub nullable: bool,
    pub identity: bool,
    pub(crate) dialect: Dialect,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ColumnType {
    Bool,
    Int {
        min: i64,
        max: i64,
    },
    /// Limits on the digits before and after the point.
    Decimal {
        whole: i32,
        scale: i32,
    },
    Float {
        is_single: bool,
    },
    Text {
        limit: Option<usize>,
        length: Length,
    },
    Bytes {
        limit: Option<usize>,
    },
    Uuid,
    Date,
    /// `tick` is the smallest step, in nanoseconds.
    Time {
        tick: u32,
    },
    DateTime {
        tick: u32,
        zone: Zone,
    },
    /// SQL Server's `datetime`, which counts 300ths of a second, or its `smalldatetime`, which counts minutes.
    OldDateTime {
        is_small: bool,
    },
    /// The database reads it from text, and refuses what it cannot.
    Other,
}

/// What a text column's limit counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Length {
    Characters,
    Utf16,
    /// Bytes in a code page. One that we do not know takes ASCII only.
    Encoded(Option<&'static Encoding>),
}

/// What a column does with an offset from UTC.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Zone {
    None,
    /// It is kept if there is one.
    Optional,
    /// A value without one is in this zone, if we know it.
    Assumed(Option<Tz>),
}

impl BulkColumn {
    pub fn new(column: &Column, dialect: Dialect) -> Self {
        Self {
            name: column.name.clone(),
            type_name: column.type_name.clone(),
            kind: ColumnType::of(&column.type_name, dialect),
            nullable: column.nullable,
            identity: column.identity,
            dialect,
        }
    }

    /// The type's name in lower case, without its length or precision.
    pub(crate) fn base_type(&self) -> String {
        parts(&self.type_name).0
    }
}

/// `timestamp(3) with time zone` gives `timestamp with time zone` and 3.
fn parts(type_name: &str) -> (String, Vec<i32>) {
    let (before, rest) = type_name.split_once('(').unwrap_or((type_name, ""));
    let (arguments, after) = rest.split_once(')').unwrap_or_default();
    let name = format!("{}{}", before.trim(), after.trim_end()).to_lowercase();
    (name, arguments.split(',').filter_map(|number| number.trim().parse().ok()).collect())
}

impl ColumnType {
    pub fn of(type_name: &str, dialect: Dialect) -> Self {
        use Dialect::{Mssql, Postgres, Sqlite};
        let (name, arguments) = parts(type_name);
        let limit = arguments.first().and_then(|length| usize::try_from(*length).ok());
        let digits = arguments.first().copied().unwrap_or(match dialect {
            Mssql => 7,
            Postgres => 6,
            Sqlite => 9,
        });
        let tick = 10_u32.pow((9 - digits.clamp(0, 9)).unsigned_abs());
        let int = |min: i64| Self::Int { min, max: -(min + 1) };
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match (dialect, name.as_str()) {
            (_, "boolean" | "bool") | (Mssql | Sqlite, "bit") => Self::Bool,
            (_, "numeric" | "decimal") => match arguments[..] {
                [precision] => Self::Decimal { whole: precision, scale: 0 },
                [precision, scale] => Self::Decimal { whole: precision - scale, scale },
                _ => Self::Decimal { whole: 131_072, scale: 16_383 },
            },
            (Mssql | Sqlite, "money") => Self::Decimal { whole: 15, scale: 4 },
            (Mssql | Sqlite, "smallmoney") => Self::Decimal { whole: 6, scale: 4 },
            (Postgres, "money") => Self::Decimal { whole: 17, scale: 2 },
            (_, "date") => Self::Date,
            (_, "time" | "time without time zone") => Self::Time { tick },
            // SQLite goes by parts of the name, in this order.
            (Sqlite, "interval" | "point") => Self::Other,
            (Sqlite, _) if has(&["int"]) => int(i64::MIN),
            (Sqlite, _) if has(&["char", "clob", "text"]) => Self::Text { limit, length: Length::Characters },
            (Sqlite, _) if has(&["blob", "binary", "bytea"]) => Self::Bytes { limit },
            (Sqlite, _) if has(&["real", "floa", "doub"]) => Self::Float { is_single: false },
            (Sqlite, _) if has(&["datetime", "timestamp"]) => Self::DateTime { tick, zone: Zone::Optional },
            (Sqlite, _) => Self::Other,
            (_, "tinyint") => Self::Int { min: 0, max: 255 },
            (_, "smallint") => int(i16::MIN.into()),
            (_, "int" | "integer") => int(i32::MIN.into()),
            (_, "bigint") => int(i64::MIN),
            (_, "real") => Self::Float { is_single: true },
            (_, "float" | "double precision") => Self::Float { is_single: false },
            (_, "uuid" | "uniqueidentifier") => Self::Uuid,
            (_, "bytea" | "binary" | "varbinary" | "image") => Self::Bytes { limit },
            (Postgres, "text" | "character varying" | "character" | "bpchar") => {
                Self::Text { limit, length: Length::Characters }
            }
            (Postgres, "name") => Self::Text { limit: Some(63), length: Length::Encoded(Some(encoding_rs::UTF_8)) },
            (Postgres, "timestamp" | "timestamp without time zone") | (Mssql, "datetime2") => {
                Self::DateTime { tick, zone: Zone::None }
            }
            (Postgres, "timestamp with time zone") | (Mssql, "datetimeoffset") => {
                Self::DateTime { tick, zone: Zone::Assumed(Some(Tz::UTC)) }
            }
            (Mssql, "nchar" | "nvarchar" | "ntext") => Self::Text { limit, length: Length::Utf16 },
            (Mssql, "sysname") => Self::Text { limit: Some(128), length: Length::Utf16 },
            (Mssql, "char" | "varchar" | "text") => Self::Text { limit, length: Length::Encoded(None) },
            (Mssql, "datetime") => Self::OldDateTime { is_small: false },
            (Mssql, "smalldatetime") => Self::OldDateTime { is_small: true },
            _ => Self::Other,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int { .. } | Self::Decimal { .. } | Self::Float { .. })
    }

    pub fn has_date(self) -> bool {
        matches!(self, Self::Date | Self::DateTime { .. } | Self::OldDateTime { .. })
    }
}
