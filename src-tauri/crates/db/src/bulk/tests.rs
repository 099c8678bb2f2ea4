use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    Column,
    Dialect::{Mssql, Postgres, Sqlite},
    Value,
};

fn column(dialect: Dialect, type_name: &str) -> BulkColumn {
    let (name, type_name) = ("c".to_owned(), type_name.to_owned());
    let column = Column {
        name,
        type_name,
        nullable: true,
        identity: false,
        computed: false,
        has_default: false,
        key_position: None,
    };
    BulkColumn::new(&column, dialect)
}

fn read(dialect: Dialect, type_name: &str, text: &str) -> Result<String, String> {
    let mut batch = Batch::new(1);
    batch.push_text(&column(dialect, type_name), text).map_err(|misfit| misfit.0)?;
    Ok(batch.last_text().unwrap())
}

#[test]
fn a_value_that_fits_is_kept_exactly() {
    for (dialect, type_name, text, kept) in [
        (Postgres, "integer", "12.00", "12"),
        (Postgres, "bigint", "-1.5e3", "-1500"),
        (Postgres, "numeric(5,2)", "+007.2500", "7.25"),
        (Postgres, "numeric(5,2)", "-0.0", "0.0"),
        (Postgres, "numeric", "25e-4", "0.0025"),
        (Postgres, "date", "infinity", "infinity"),
        (Postgres, "character varying(2)", "é😀", "é😀"),
        (Mssql, "float", "2.9999999999999999E-2", "0.03"),
        (Mssql, "date", "1996-07-04 00:00:00.000", "1996-07-04"),
        (Mssql, "datetime", "2026-07-23T10:00:00.997Z", "2026-07-23 10:00:00.997"),
        (Mssql, "datetimeoffset(0)", "2026-07-23 10:00 -0330", "2026-07-23 10:00:00-03:30"),
        (Sqlite, "DECIMAL(20, 2)", "700000000000000123.00", "700000000000000123"),
        (Sqlite, "", "00742", "00742"),
    ] {
        assert_eq!(read(dialect, type_name, text).as_deref(), Ok(kept), "{type_name}");
    }
}

#[test]
fn a_value_that_would_be_cut_or_rounded_is_refused() {
    for (dialect, type_name, text, cause) in [
        (Postgres, "smallint", "32768", "not between"),
        (Postgres, "integer", "1.5", "whole number"),
        (Postgres, "numeric(5,2)", "1.005", "rounded"),
        (Postgres, "numeric(5,2)", "1000", "too large"),
        (Postgres, "numeric(5,-2)", "150", "rounded"),
        (Postgres, "real", "16777217", "rounded"),
        (Postgres, "double precision", "1e999", "rounded"),
        (Postgres, "double precision", "1e-999", "rounded"),
        (Postgres, "text", "a\0b", "NUL"),
        (Postgres, "timestamp(0) without time zone", "2026-07-23 10:00:00.5", "rounded"),
        (Postgres, "timestamp without time zone", "2026-07-23 10:00:00+02", "offset"),
        (Mssql, "nvarchar(2)", "é😀", "too long"),
        (Mssql, "varchar(9)", "ł", "code page"),
        (Mssql, "float", "NaN", "not a number"),
        (Mssql, "date", "2026-07-23 10:00", "time of day"),
        (Mssql, "date", "2026-02-30", "not a valid date"),
        (Mssql, "datetime", "2026-07-23 23:59:59.999", "rounded"),
        (Mssql, "smalldatetime", "2079-06-07", "outside"),
        (Sqlite, "varchar(4)", "ABCDEFG", "too long"),
        (Sqlite, "decimal(19,4)", "12345678901234.5678", "more digits"),
        (Sqlite, "string", "00742", "turned into a number"),
    ] {
        let refusal = read(dialect, type_name, text).unwrap_err();
        assert!(refusal.contains(cause), "{text} as {type_name} {refusal}");
    }
}

#[test]
fn a_row_of_values_goes_in_whole_or_not_at_all() {
    let (columns, mut batch) = ([column(Mssql, "int"), column(Mssql, "decimal(4,1)")], Batch::new(2));
    assert_eq!(batch.push_row(&columns, &[Value::Int(1), Value::Float(0.25)]).unwrap_err().0, 1);
    batch.push_row(&columns, &[Value::Bool(true), Value::Float(0.5)]).unwrap();
    assert_eq!((batch.row_count(), batch.last_text().as_deref()), (1, Some("0.5")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn a_decimal_is_kept_if_and_only_if_it_fits(digits in -99_999_i64..99_999, exponent in -6_i32..3) {
        let millionths = digits * 10_i64.pow((exponent + 6).unsigned_abs());
        let fits = millionths % 1_000 == 0 && millionths.abs() < 10_000_000_000;
        let text = format!("{digits}e{exponent}");
        let kept = read(Postgres, "numeric(7,3)", &text).ok().map(|kept| kept.parse::<f64>().unwrap());
        prop_assert_eq!(kept, fits.then(|| text.parse().unwrap()));
    }

    #[test]
    fn every_float_reads_back(double: f64, single: f32) {
        for text in [format!("{double}"), format!("{double:.16e}")] {
            prop_assert_eq!(read(Mssql, "float", &text).unwrap().parse(), Ok(double));
        }
        prop_assert_eq!(read(Mssql, "real", &single.to_string()).unwrap().parse(), Ok(single));
    }

    #[test]
    fn every_moment_reads_back(seconds in -62_135_596_800_i64..253_402_300_799, nanosecond in 0_u32..1_000_000_000) {
        let text = Value::DateTime(chrono::DateTime::from_timestamp(seconds, nanosecond).unwrap().naive_utc()).to_string();
        prop_assert_eq!(read(Sqlite, "datetime", &text), Ok(text));
    }

    #[test]
    fn whatever_is_kept_reads_back_the_same(text in "(2026-07-23[ T])?[-+0-9.:e é]{0,9}") {
        for type_name in ["int", "decimal(9,2)", "float", "datetime", "time(3)", "varbinary(2)", "uniqueidentifier"] {
            if let Ok(kept) = read(Mssql, type_name, &text) {
                prop_assert_eq!(read(Mssql, type_name, &kept), Ok(kept));
            }
        }
    }
}
