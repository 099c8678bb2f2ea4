//! How each type travels in a bulk load.

use chrono::{Datelike, NaiveDate, Timelike};
use tiberius::{
    ColumnData,
    numeric::Numeric,
    time::{Date, DateTime, DateTime2, Time},
};

use crate::bulk::{Batch, BulkColumn, Cell, ColumnType};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wire {
    Bit,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Real,
    Float,
    Decimal,
    Text,
    Bytes,
    Date,
    DateTime,
    DateTime2 {
        tick: u32,
    },
    /// As short text, which the server casts.
    Spelled,
}

impl Wire {
    pub fn of(column: &BulkColumn, takes_decimals: bool) -> Self {
        match (column.base_type().as_str(), column.kind) {
            ("bit", _) => Self::Bit,
            ("tinyint", _) => Self::TinyInt,
            ("smallint", _) => Self::SmallInt,
            ("int", _) => Self::Int,
            ("bigint", _) => Self::BigInt,
            ("real", _) => Self::Real,
            ("float", _) => Self::Float,
            ("decimal" | "numeric", _) if takes_decimals => Self::Decimal,
            ("date", _) => Self::Date,
            ("datetime2", ColumnType::DateTime { tick, .. }) => Self::DateTime2 { tick },
            (_, ColumnType::OldDateTime { .. }) => Self::DateTime,
            (_, ColumnType::Text { .. } | ColumnType::Other) => Self::Text,
            (_, ColumnType::Bytes { .. }) => Self::Bytes,
            _ => Self::Spelled,
        }
    }

    /// Whether the column itself takes what is sent.
    pub fn is_native(self, column: &BulkColumn) -> bool {
        self != Self::Spelled
            && column.kind != ColumnType::Other
            && !matches!(column.base_type().as_str(), "smalldatetime" | "text" | "ntext" | "image")
    }

    pub fn staging_type(self, column: &BulkColumn) -> String {
        match (self, column.kind) {
            (Self::Text, ColumnType::Text { limit: Some(limit @ ..=4_000), .. }) => format!("nvarchar({limit})"),
            (Self::Text, _) => "nvarchar(max)".to_owned(),
            (Self::Bytes, _) => "varbinary(max)".to_owned(),
            (Self::DateTime, _) => "datetime".to_owned(),
            (Self::Spelled, _) => "nvarchar(50)".to_owned(),
            _ => column.type_name.clone(),
        }
    }

    /// A batch holds only what fits its columns, so a cell of any other kind is NULL.
    pub fn data(self, batch: &Batch, cell: Cell) -> ColumnData<'static> {
        let int = if let Cell::Int(number) = cell { Some(number) } else { None };
        let float = if let Cell::Float(number) = cell { Some(number) } else { None };
        let moment = if let Cell::DateTime(moment) = cell { Some(moment) } else { None };
        let text = || {
            let mut text = String::new();
            batch.write_cell(cell, &mut text);
            (cell != Cell::Null).then_some(text)
        };
        match self {
            Self::Bit => ColumnData::Bit(if let Cell::Bool(flag) = cell { Some(flag) } else { None }),
            Self::TinyInt => ColumnData::U8(int.and_then(|number| number.try_into().ok())),
            Self::SmallInt => ColumnData::I16(int.and_then(|number| number.try_into().ok())),
            Self::Int => ColumnData::I32(int.and_then(|number| number.try_into().ok())),
            Self::BigInt => ColumnData::I64(int),
            #[allow(clippy::cast_possible_truncation, reason = "it was read as a single")]
            Self::Real => ColumnData::F32(float.map(|number| number as f32)),
            Self::Float => ColumnData::F64(float),
            Self::Decimal => ColumnData::Numeric(text().as_deref().and_then(numeric)),
            Self::Text | Self::Spelled => ColumnData::String(text().map(Into::into)),
            Self::Bytes => ColumnData::Binary(if let Cell::Bytes(span) = cell {
                Some(batch.bytes(span).to_vec().into())
            } else {
                None
            }),
            Self::Date => ColumnData::Date(if let Cell::Date(day) = cell { Some(date(day)) } else { None }),
            Self::DateTime => ColumnData::DateTime(moment.map(|moment| {
                const YEAR_1900: i32 = 693_596;
                let ticks = moment.num_seconds_from_midnight() * 300 + (moment.nanosecond() / 1_000_000 * 3 + 5) / 10;
                DateTime::new(moment.num_days_from_ce() - YEAR_1900, ticks)
            })),
            // At the column's own scale: the driver would rescale through a float.
            Self::DateTime2 { tick } => ColumnData::DateTime2(moment.map(|moment| {
                let nanoseconds =
                    u64::from(moment.num_seconds_from_midnight()) * 1_000_000_000 + u64::from(moment.nanosecond());
                let scale = 9 - tick.ilog10().to_le_bytes()[0];
                DateTime2::new(date(moment.date()), Time::new(nanoseconds / u64::from(tick), scale))
            })),
        }
    }
}

fn date(day: NaiveDate) -> Date {
    Date::new(day.num_days_from_ce().unsigned_abs() - 1)
}

fn numeric(text: &str) -> Option<Numeric> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    Some(Numeric::new_with_scale([whole, fraction].concat().parse().ok()?, fraction.len().try_into().ok()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_decimal_keeps_its_sign_and_all_38_digits() {
        let parts = |text: &str| super::numeric(text).map(|number| (number.value(), number.scale()));
        assert_eq!(parts("-0.05"), Some((-5, 2)));
        assert_eq!(parts(&format!("0.{}", "9".repeat(38))), Some((10_i128.pow(38) - 1, 38)));
    }
}
