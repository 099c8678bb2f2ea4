use chrono::{DateTime, FixedOffset, NaiveDateTime, SubsecRound};
use tiberius::{ColumnData, ColumnType, FromSql, numeric::Numeric};

use crate::{DbError, ErrorKind, Result, Row, Value};

/// tiberius reads `money` as a double, which holds four decimals only up to here.
const LARGEST_EXACT_MONEY: f64 = 500_000_000_000.0;

pub(super) fn decode(row: tiberius::Row) -> Result<Row> {
    let types: Vec<ColumnType> = row.columns().iter().map(tiberius::Column::column_type).collect();
    row.into_iter().zip(types).map(|(data, column_type)| Ok(cell(data, column_type)?.unwrap_or(Value::Null))).collect()
}

fn cell(data: ColumnData<'static>, column_type: ColumnType) -> Result<Option<Value>> {
    Ok(match data {
        ColumnData::Bit(flag) => flag.map(Value::Bool),
        ColumnData::U8(number) => number.map(|number| Value::Int(number.into())),
        ColumnData::I16(number) => number.map(|number| Value::Int(number.into())),
        ColumnData::I32(number) => number.map(|number| Value::Int(number.into())),
        ColumnData::I64(number) => number.map(Value::Int),
        ColumnData::F32(number) => number.map(Value::from_single),
        ColumnData::F64(amount) if matches!(column_type, ColumnType::Money | ColumnType::Money4) => {
            amount.map(money).transpose()?
        }
        ColumnData::F64(number) => number.map(Value::Float),
        ColumnData::Numeric(number) => number.map(decimal),
        ColumnData::String(text) => text.map(|text| Value::Text(text.into_owned())),
        ColumnData::Xml(xml) => xml.map(|xml| Value::Text(xml.into_owned().into_string())),
        ColumnData::Guid(id) => id.map(|id| Value::Text(id.to_string())),
        ColumnData::Binary(bytes) => bytes.map(|bytes| Value::Bytes(bytes.into_owned())),
        ColumnData::Date(_) => FromSql::from_sql(&data)?.map(Value::Date),
        ColumnData::Time(_) => FromSql::from_sql(&data)?.map(Value::Time),
        // It counts 300ths of a second, which SQL Server shows and reads as milliseconds.
        ColumnData::DateTime(_) => NaiveDateTime::from_sql(&data)?.map(|time| Value::DateTime(time.round_subsecs(3))),
        ColumnData::SmallDateTime(_) | ColumnData::DateTime2(_) => FromSql::from_sql(&data)?.map(Value::DateTime),
        ColumnData::DateTimeOffset(_) => DateTime::<FixedOffset>::from_sql(&data)?.map(Value::Zoned),
    })
}

fn money(amount: f64) -> Result<Value> {
    if amount.abs() < LARGEST_EXACT_MONEY {
        return Ok(Value::Decimal(format!("{amount:.4}")));
    }
    Err(DbError::new(ErrorKind::Other, "A money value of 500 billion or more cannot be read exactly")
        .with_detail("Cast the column to decimal(19,4) in the query."))
}

fn decimal(number: Numeric) -> Value {
    let scale = usize::from(number.scale());
    let digits = format!("{:0width$}", number.value().unsigned_abs(), width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    let sign = if number.value() < 0 { "-" } else { "" };
    Value::Decimal(format!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" }))
}
