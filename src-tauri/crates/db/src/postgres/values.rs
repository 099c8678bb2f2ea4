use chrono::{DateTime, NaiveDateTime, Utc};
use sqlx::{
    Decode, Postgres, Row as _, ValueRef,
    error::BoxDynError,
    postgres::{PgRow, PgValueFormat, PgValueRef},
};

use crate::{DbError, ErrorKind, Result, Row, Value};

const BOOL: u32 = 16;
const BYTEA: u32 = 17;
const NAME: u32 = 19;
const INT8: u32 = 20;
const INT2: u32 = 21;
const INT4: u32 = 23;
const TEXT: u32 = 25;
const FLOAT4: u32 = 700;
const FLOAT8: u32 = 701;
const BPCHAR: u32 = 1042;
const VARCHAR: u32 = 1043;
const DATE: u32 = 1082;
const TIME: u32 = 1083;
const TIMESTAMP: u32 = 1114;
const TIMESTAMPTZ: u32 = 1184;
const NUMERIC: u32 = 1700;

pub(super) fn decode(row: &PgRow) -> Result<Row> {
    let cell = |index| -> Result<Value, BoxDynError> {
        let raw = row.try_get_raw(index)?;
        let oid = raw.type_info().oid().map_or(0, |oid| oid.0);
        match raw.format() {
            _ if raw.is_null() => Ok(Value::Null),
            PgValueFormat::Text => Ok(from_text(oid, raw.as_str()?)),
            PgValueFormat::Binary => from_binary(oid, raw),
        }
    };
    (0..row.len()).map(|index| cell(index).map_err(|error| DbError::new(ErrorKind::Other, error.to_string()))).collect()
}

/// Users' queries return text, so every type arrives. What has no variant, such as `infinity`, stays text.
fn from_text(oid: u32, text: &str) -> Value {
    let typed = match oid {
        BOOL => Some(Value::Bool(text == "t")),
        INT2 | INT4 | INT8 => text.parse().ok().map(Value::Int),
        FLOAT4 | FLOAT8 => text.parse().ok().map(Value::Float),
        NUMERIC if text.ends_with(|c: char| c.is_ascii_digit()) => Some(Value::Decimal(text.to_owned())),
        BYTEA => text.strip_prefix("\\x").and_then(|digits| hex::decode(digits).ok()).map(Value::Bytes),
        DATE => text.parse().ok().map(Value::Date),
        TIME => text.parse().ok().map(Value::Time),
        TIMESTAMP => NaiveDateTime::parse_from_str(text, "%F %T%.f").ok().map(Value::DateTime),
        TIMESTAMPTZ => DateTime::parse_from_str(text, "%F %T%.f%#z").ok().map(Value::Zoned),
        _ => None,
    };
    typed.unwrap_or_else(|| Value::Text(text.to_owned()))
}

/// Only our own queries with arguments return binary values.
fn from_binary(oid: u32, raw: PgValueRef<'_>) -> Result<Value, BoxDynError> {
    fn read<'a, T: Decode<'a, Postgres>>(raw: PgValueRef<'a>) -> Result<T, BoxDynError> {
        T::decode(raw)
    }
    Ok(match oid {
        BOOL => Value::Bool(read(raw)?),
        INT2 | INT4 | INT8 => Value::Int(read(raw)?),
        FLOAT8 => Value::Float(read(raw)?),
        TEXT | VARCHAR | BPCHAR | NAME => Value::Text(read(raw)?),
        BYTEA => Value::Bytes(read(raw)?),
        DATE => Value::Date(read(raw)?),
        TIMESTAMP => Value::DateTime(read(raw)?),
        TIMESTAMPTZ => Value::Zoned(read::<DateTime<Utc>>(raw)?.fixed_offset()),
        _ => return Err(format!("Cast the {} column of this query to bigint or text", raw.type_info()).into()),
    })
}
