//! One table's row counts by partition, with values written the same way whichever database holds them.

use std::collections::HashMap;

use chrono::NaiveTime;
use dpf_db::{
    Column, Connection, Dialect, FromValue, Table, Value,
    bulk::{ColumnType, Zone},
};
use dpf_model::did_you_mean;

use super::counts::MOST_PARTITIONS;
use crate::{ApiError, Result};

/// The value of each column, then the month. `None` is NULL.
pub(super) type Partition = Vec<Option<String>>;

pub(super) async fn count(
    db: &mut dyn Connection,
    table: &str,
    by: &[String],
    month: Option<&str>,
) -> Result<HashMap<Partition, i64>> {
    let (dialect, table) = (db.dialect(), db.table(table).await?);
    let mut keys = Vec::new();
    for name in by {
        keys.push(value_of(column(&table, name)?, dialect));
    }
    if let Some(name) = month {
        keys.push(month_of(column(&table, name)?, dialect));
    }
    let rows = db.query(&statement(&table, &keys, dialect), &[]).await?;
    if rows.len() > MOST_PARTITIONS as usize {
        return Err(ApiError::invalid(format!(
            "{} has more than {MOST_PARTITIONS} partitions. Count by fewer or coarser columns",
            table.name
        )));
    }
    let mut counts = HashMap::new();
    for mut row in rows {
        let count = i64::from_value(row.pop().unwrap_or(Value::Null))?;
        let start_of_date = month.zip(row.get(by.len()).cloned());
        let mut partition: Partition = row.into_iter().take(by.len()).map(spelling).collect();
        if let Some((name, start)) = start_of_date {
            let no_date = |text| ApiError::invalid(format!("`{name}` holds a value that is not a date: `{text}…`"));
            partition.push(start.to_text().map(|text| month_in(&text).ok_or_else(|| no_date(text))).transpose()?);
        }
        *counts.entry(partition).or_default() += count;
    }
    Ok(counts)
}

fn column<'a>(table: &'a Table, name: &str) -> Result<&'a Column> {
    table.column(name).ok_or_else(|| {
        let hint = did_you_mean(name, table.columns.iter().map(|column| column.name.as_str()));
        ApiError::invalid(format!("{} has no column `{name}`{hint}", table.name))
    })
}

/// The database does the counting. One row more than the limit shows that the limit was passed.
fn statement(table: &Table, keys: &[String], dialect: Dialect) -> String {
    let (name, count) = (table.name.quoted(dialect), dialect.count_rows());
    if keys.is_empty() {
        return format!("select {count} from {name}");
    }
    let aliased: Vec<String> = keys.iter().enumerate().map(|(index, key)| format!("{key} as k{index}")).collect();
    let aliases = (0..keys.len()).map(|index| format!("k{index}")).collect::<Vec<_>>().join(", ");
    format!(
        "select {aliases}, {count} from (select {} from {name}) p group by {aliases} order by {aliases} {}",
        aliased.join(", "),
        dialect.page(0, MOST_PARTITIONS + 1)
    )
}

fn value_of(column: &Column, dialect: Dialect) -> String {
    let name = dialect.quote(&column.name);
    if ColumnType::of(&column.type_name, dialect).has_date() {
        name
    } else {
        dialect.comparable(&name, &column.type_name)
    }
}

/// The first seven characters of a date in ISO order, in UTC where it has a zone.
fn month_of(column: &Column, dialect: Dialect) -> String {
    let (name, kind) = (dialect.quote(&column.name), ColumnType::of(&column.type_name, dialect));
    let is_zoned = matches!(kind, ColumnType::DateTime { zone: Zone::Assumed(_), .. });
    match dialect {
        // `strftime` would read a number as a Julian day, and anything else as NULL.
        Dialect::Sqlite => {
            format!("coalesce(case when {name} like '____-%' then strftime('%Y-%m', {name}) end, substr({name}, 1, 7))")
        }
        Dialect::Postgres if is_zoned => format!("to_char({name} at time zone 'UTC', 'YYYY-MM')"),
        Dialect::Postgres if kind.has_date() => format!("to_char({name}, 'YYYY-MM')"),
        Dialect::Postgres => format!("left({name}::text, 7)"),
        Dialect::Mssql if kind.has_date() => {
            let moment = if is_zoned { format!("switchoffset({name}, '+00:00')") } else { name };
            format!("left(convert(varchar(10), cast({moment} as date), 23), 7)")
        }
        Dialect::Mssql => format!("left(cast({name} as nvarchar(max)), 7)"),
    }
}

/// Reads the start of `2027-01-15`, or of a date key such as `20270115` or `202701`.
fn month_in(start: &str) -> Option<String> {
    let number = |text: &str| text.parse::<u32>().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()));
    let (year, month) = match start.split_once('-') {
        Some((year, month)) if (year.len(), month.len()) == (4, 2) => (number(year)?, number(month)?),
        Some(_) => return None,
        // Seconds since 1970 also start with digits, but would be in the 18th century.
        None => (number(start.get(..4)?).filter(|year| *year >= 1900)?, number(start.get(4..6)?)?),
    };
    (1..=12).contains(&month).then(|| format!("{year:04}-{month:02}"))
}

/// Equal values get the same text, whatever type each database gave the column.
fn spelling(value: Value) -> Option<String> {
    match value {
        Value::Bool(flag) => Some(u8::from(flag).to_string()),
        Value::Decimal(digits) if digits.contains('.') => {
            Some(digits.trim_end_matches('0').trim_end_matches('.').to_owned())
        }
        Value::Zoned(moment) => spelling(Value::DateTime(moment.naive_utc())),
        Value::DateTime(moment) if moment.time() == NaiveTime::MIN => Some(moment.date().to_string()),
        // SQLite keeps times and GUIDs as text. SQL Server pads a char(n), and cannot group by trailing spaces.
        Value::Text(text) => match time_in(&text) {
            Some(time) => spelling(time),
            None if text.len() == 36 && uuid::Uuid::try_parse(&text).is_ok() => Some(text.to_lowercase()),
            None => Some(text.trim_end_matches(' ').to_owned()),
        },
        other => other.to_text(),
    }
}

fn time_in(text: &str) -> Option<Value> {
    let iso = text.replacen(' ', "T", 1);
    iso.parse().map(Value::Zoned).or_else(|_| iso.parse().map(Value::DateTime)).ok()
}

#[cfg(test)]
mod tests {
    use chrono::{Days, NaiveDate};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn what_is_not_a_date_has_no_month() {
        for text in ["", "15/01/2", "2027-13", "01-15-2", "1700123", "2027", "+027-01", "２０２７"] {
            assert_eq!(month_in(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), ..ProptestConfig::default() })]

        #[test]
        fn every_way_to_write_a_day_gives_its_month(days in 0..100_000_u64) {
            let day = NaiveDate::from_ymd_opt(1900, 1, 1).unwrap() + Days::new(days);
            for format in ["%F", "%Y%m%d", "%Y%m"] {
                let start: String = day.format(format).to_string().chars().take(7).collect();
                prop_assert_eq!(month_in(&start), Some(day.format("%Y-%m").to_string()));
            }
        }
    }
}
