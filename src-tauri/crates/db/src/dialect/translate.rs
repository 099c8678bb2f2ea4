//! Carrying a column from one database to another without losing anything.

use crate::{
    Column, Connection, Dialect, ObjectName, Result,
    bulk::{ColumnType, Length, Zone},
};

/// Types that every PostgreSQL database has, and that the loader passes as text.
const POSTGRES_OWN: &[&str] = &["json", "jsonb", "xml", "interval", "inet", "cidr", "macaddr", "point", "tsvector"];
/// The longest text that a SQL Server key can hold.
const KEY_CHARACTERS: usize = 450;
const MICROSECOND: u32 = 1_000;

impl Dialect {
    /// The type here for a column of database `from`.
    pub fn type_for(self, column: &Column, from: Self) -> String {
        let (own, is_key) = (column.type_name.as_str(), column.key_position.is_some());
        let kind = ColumnType::of(own, from);
        let is_builtin = |name: &str| ColumnType::of(name, from) != ColumnType::Other || POSTGRES_OWN.contains(&name);
        let name = match (self, from, own) {
            (Self::Sqlite, Self::Sqlite, _) => own,
            (Self::Postgres, Self::Postgres, _) if own != "money" && is_builtin(own.trim_end_matches("[]")) => own,
            (_, Self::Mssql, "timestamp") => self.pick("binary(8)", "bytea", "blob"),
            (Self::Mssql, Self::Mssql, "text" | "ntext" | "sysname") => return self.text_type(None, is_key),
            (Self::Mssql, Self::Mssql, "image") => "varbinary(max)",
            (Self::Mssql, Self::Mssql, _) if kind != ColumnType::Other || own == "xml" => own,
            _ => return self.type_of_kind(kind, from, is_key),
        };
        name.to_owned()
    }

    fn type_of_kind(self, kind: ColumnType, from: Self, is_key: bool) -> String {
        // SQLite enforces no length, precision or range.
        let is_enforced = from != Self::Sqlite;
        let name = match kind {
            ColumnType::Bool => self.pick("bit", "boolean", "boolean"),
            ColumnType::Int { max, .. } if max <= i16::MAX.into() => self.pick("smallint", "smallint", "integer"),
            ColumnType::Int { max, .. } if max <= i32::MAX.into() => self.pick("int", "integer", "integer"),
            ColumnType::Int { .. } => self.pick("bigint", "bigint", "integer"),
            ColumnType::Decimal { whole, scale } => {
                let (digits, most) = (whole.max(0) + scale.max(0), self.pick(38, 1_000, 15));
                match self {
                    _ if is_enforced && digits <= most => {
                        return format!("{}({digits},{})", self.pick("decimal", "numeric", "decimal"), scale.max(0));
                    }
                    // SQLite's numbers are doubles.
                    _ => self.pick("decimal(38,12)", "numeric", "text"),
                }
            }
            ColumnType::Float { is_single: true } => "real",
            ColumnType::Float { .. } => self.pick("float", "double precision", "real"),
            ColumnType::Text { limit, length } => {
                // One character may take two of SQL Server's units.
                let units = if self == Self::Mssql && length == Length::Characters { 2 } else { 1 };
                return self.text_type(limit.filter(|_| is_enforced).map(|limit| limit * units), is_key);
            }
            ColumnType::Bytes { .. } => {
                self.pick(if is_key { "varbinary(900)" } else { "varbinary(max)" }, "bytea", "blob")
            }
            ColumnType::Uuid => self.pick("uniqueidentifier", "uuid", "text"),
            ColumnType::Date => "date",
            ColumnType::Time { .. } => self.pick("time(6)", "time(6)", "time"),
            ColumnType::DateTime { zone: Zone::Assumed(_), .. } => {
                self.pick("datetimeoffset(6)", "timestamp(6) with time zone", "datetime")
            }
            ColumnType::DateTime { .. } | ColumnType::OldDateTime { .. } => {
                self.pick("datetime2(6)", "timestamp(6)", "datetime")
            }
            ColumnType::Other => return self.text_type(None, is_key),
        };
        name.to_owned()
    }

    pub fn text_type(self, limit: Option<usize>, is_key: bool) -> String {
        match (self, limit) {
            (Self::Mssql, _) if is_key => format!("nvarchar({})", limit.unwrap_or(KEY_CHARACTERS).min(KEY_CHARACTERS)),
            (Self::Mssql, Some(limit @ ..=4_000)) => format!("nvarchar({limit})"),
            (Self::Postgres, Some(limit)) => format!("character varying({limit})"),
            _ => self.pick("nvarchar(max)", "text", "text").to_owned(),
        }
    }

    /// Some types are wider than anything the other database has, while their values rarely are. This is a condition,
    /// in the source's dialect, on a value that `type_for` could not hold here. Such a column is kept as text.
    pub fn outgrows(self, column: &Column, from: Self) -> Option<String> {
        let name = from.quote(&column.name);
        match (from, self, ColumnType::of(&column.type_name, from)) {
            (Self::Mssql, Self::Postgres, ColumnType::Time { tick } | ColumnType::DateTime { tick, .. })
                if tick < MICROSECOND =>
            {
                Some(format!("datepart(nanosecond, {name}) % {MICROSECOND} <> 0"))
            }
            (Self::Postgres, Self::Mssql, ColumnType::Decimal { whole, scale }) if whole + scale > 38 => {
                Some(format!("({name} <> round({name}, 12) or abs({name}) >= 1e26)"))
            }
            (Self::Sqlite, Self::Postgres | Self::Mssql, ColumnType::DateTime { .. }) => Some(format!(
                "(typeof({name}) in ('integer', 'real') or substr({name}, 17) glob '*[-+Z]*' or length({name}) > 26)"
            )),
            _ => None,
        }
    }

    /// The expression that reads a column exactly. `collation` is the column's, on SQL Server.
    pub fn read_exactly(self, column: &Column, collation: Option<&str>) -> String {
        let (name, own) = (self.quote(&column.name), column.type_name.as_str());
        let is_utf8 = collation.is_some_and(|collation| collation.to_ascii_uppercase().ends_with("_UTF8"));
        match (self, own) {
            (Self::Postgres, "money") => format!("{name}::numeric"),
            // The driver would read money as a double and UTF-8 as a code page, and cannot read these others at all.
            (Self::Mssql, "money") => format!("cast({name} as decimal(19,4))"),
            (Self::Mssql, _) if is_utf8 || (own != "timestamp" && ColumnType::of(own, self) == ColumnType::Other) => {
                format!("cast({name} as nvarchar(max))")
            }
            _ => name,
        }
    }

    /// Whether a column of type `wide` holds every value of type `narrow`, both being types of this database.
    pub fn holds(self, wide: &str, narrow: &str) -> bool {
        let covers = |wide: Option<usize>, narrow: Option<usize>| {
            wide.is_none_or(|wide| narrow.is_some_and(|narrow| wide >= narrow))
        };
        match (ColumnType::of(wide, self), ColumnType::of(narrow, self)) {
            (ColumnType::Other, ColumnType::Other) => wide.eq_ignore_ascii_case(narrow),
            (ColumnType::Int { min, max }, ColumnType::Int { min: least, max: most }) => min <= least && max >= most,
            (ColumnType::Decimal { whole, scale }, ColumnType::Decimal { whole: digits, scale: places }) => {
                whole >= digits && scale >= places
            }
            (ColumnType::Float { is_single }, ColumnType::Float { is_single: other }) => other || !is_single,
            (ColumnType::Text { limit, length }, ColumnType::Text { limit: other, length: unit }) => {
                covers(limit, other) && (length == unit || length == Length::Utf16)
            }
            (ColumnType::Bytes { limit }, ColumnType::Bytes { limit: other }) => covers(limit, other),
            (ColumnType::Time { tick }, ColumnType::Time { tick: other }) => tick <= other,
            (ColumnType::DateTime { tick, zone }, ColumnType::DateTime { tick: other, zone: kept }) => {
                tick <= other && zone == kept
            }
            (wide, narrow) => wide == narrow,
        }
    }
}

impl dyn Connection + '_ {
    /// Each text column's collation. Only SQL Server's matter to us.
    pub async fn collations(&mut self, table: &ObjectName) -> Result<Vec<(String, String)>> {
        if self.dialect() != Dialect::Mssql {
            return Ok(Vec::new());
        }
        let sql = "select name, collation_name from sys.columns where object_id = object_id(?) and collation_name is not null";
        self.all(sql, &crate::params![table.quoted(Dialect::Mssql)]).await
    }
}
