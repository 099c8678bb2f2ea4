//! The few spellings that differ between databases. No query is written here.

mod relations;
mod translate;

use std::fmt;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::script::{TokenKind, tokenize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Mssql,
    Postgres,
    Sqlite,
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.pick("SQL Server", "PostgreSQL", "SQLite"))
    }
}

impl Dialect {
    fn pick<T>(self, mssql: T, postgres: T, sqlite: T) -> T {
        match self {
            Self::Mssql => mssql,
            Self::Postgres => postgres,
            Self::Sqlite => sqlite,
        }
    }

    pub fn quote(self, identifier: &str) -> String {
        match self {
            // Babelfish cannot read a doubled bracket.
            Self::Mssql if !identifier.contains(']') => format!("[{identifier}]"),
            _ => format!("\"{}\"", identifier.replace('"', "\"\"")),
        }
    }

    /// For generated scripts, where nothing can be bound.
    pub fn text_literal(self, text: &str) -> String {
        let doubled = text.replace('\'', "''");
        match self {
            Self::Mssql => format!("N'{doubled}'"),
            Self::Postgres => format!("E'{}'", doubled.replace('\\', "\\\\")),
            Self::Sqlite => format!("'{doubled}'"),
        }
    }

    /// Follows an `order by`.
    pub fn page(self, offset: u32, limit: u32) -> String {
        match self {
            Self::Mssql => format!("offset {offset} rows fetch next {} rows only", limit.max(1)),
            Self::Postgres | Self::Sqlite => format!("limit {} offset {offset}", limit.max(1)),
        }
    }

    /// An insert of one row that returns its `id` column.
    pub fn insert_returning(self, table: &str, columns: &[&str], id: &str) -> String {
        let (names, marks) = (columns.join(", "), vec!["?"; columns.len()].join(", "));
        match self {
            Self::Mssql => format!("insert into {table} ({names}) output inserted.{id} values ({marks})"),
            Self::Postgres | Self::Sqlite => format!("insert into {table} ({names}) values ({marks}) returning {id}"),
        }
    }

    pub fn utc_now(self) -> &'static str {
        self.pick("sysutcdatetime()", "(clock_timestamp() at time zone 'UTC')", "strftime('%Y-%m-%d %H:%M:%f', 'now')")
    }

    pub fn begin(self) -> &'static str {
        // SQLite cannot wait for the write lock once a transaction has read.
        self.pick("begin transaction", "begin", "begin immediate")
    }

    /// `expression`, of this declared type, in a form that can be compared and grouped exactly:
    /// letter case counts, and a type without equality, such as `json` or `xml`, becomes text.
    pub fn comparable(self, expression: &str, type_name: &str) -> String {
        let base = type_name.split(['(', ' ']).next().unwrap_or_default().to_ascii_lowercase();
        match (self, base.as_str()) {
            (Self::Sqlite, _) => format!("{expression} collate binary"),
            (Self::Postgres, _) if type_name.ends_with("[]") => format!("{expression}::text collate \"C\""),
            (Self::Postgres, "text" | "character") => format!("{expression} collate \"C\""),
            (
                Self::Postgres,
                "smallint" | "integer" | "bigint" | "numeric" | "real" | "double" | "boolean" | "date",
            )
            | (Self::Postgres, "timestamp" | "time" | "uuid" | "bytea" | "jsonb") => expression.to_owned(),
            (Self::Postgres, _) => format!("{expression}::text collate \"C\""),
            (Self::Mssql, "nchar" | "nvarchar") => {
                format!("{expression} collate Latin1_General_BIN2")
            }
            // Collating a varchar directly would turn every letter outside Latin-1 into the same question mark.
            (Self::Mssql, "char" | "varchar" | "text" | "ntext" | "xml" | "datetimeoffset") => {
                format!("cast({expression} as nvarchar(max)) collate Latin1_General_BIN2")
            }
            (Self::Mssql, "image" | "geography" | "geometry") => format!("cast({expression} as varbinary(max))"),
            (Self::Mssql, _) => expression.to_owned(),
        }
    }

    /// A condition that holds when two values, each with its declared type, differ in any way. Two NULLs do not.
    pub fn differs(self, left: (&str, &str), right: (&str, &str)) -> String {
        let [a, b] = [left, right].map(|(value, type_name)| self.comparable(value, type_name));
        match self {
            Self::Postgres => format!("{a} is distinct from {b}"),
            Self::Sqlite => format!("{a} is not {b}"),
            Self::Mssql => {
                // SQL Server ignores trailing spaces under every collation. In a char(n) they mean nothing.
                let keeps_spaces =
                    [left.1, right.1].iter().all(|name| name.contains("varchar") || name.ends_with("text"));
                let (left, right) = (left.0, right.0);
                let lengths =
                    if keeps_spaces { format!(" or len({a} + N'.') <> len({b} + N'.')") } else { String::new() };
                format!(
                    "({a} <> {b}{lengths} or ({left} is null and {right} is not null) or ({left} is not null and {right} is null))"
                )
            }
        }
    }

    /// SQL Server's `count` stops at two billion.
    pub fn count_rows(self) -> &'static str {
        self.pick("count_big(*)", "count(*)", "count(*)")
    }

    /// The name of a temporary table, and the statement that fills it with `columns` of `rest`, which starts at FROM.
    pub fn temporary_copy(self, name: &str, columns: &str, rest: &str) -> (String, String) {
        match self {
            Self::Mssql => (format!("#{name}"), format!("select {columns} into #{name} {rest}")),
            Self::Postgres | Self::Sqlite => {
                (name.to_owned(), format!("create temporary table {name} as select {columns} {rest}"))
            }
        }
    }

    /// Statements that set a savepoint, let go of it, and go back to it.
    pub fn savepoint(self, name: &str) -> [String; 3] {
        match self {
            Self::Mssql => [
                format!("save transaction {name}"),
                "declare @none int".to_owned(),
                format!("rollback transaction {name}"),
            ],
            Self::Postgres | Self::Sqlite => {
                [format!("savepoint {name}"), format!("release {name}"), format!("rollback to {name}; release {name}")]
            }
        }
    }

    /// The most arguments that one statement takes.
    pub fn max_params(self) -> usize {
        self.pick(2_000, 32_000, 32_000)
    }

    /// Replaces the portable type names in a migration.
    pub fn expand_types(self, ddl: &str) -> String {
        let sqlite_id = "integer primary key autoincrement";
        let types = [
            ("{id}", "int identity primary key", "integer generated by default as identity primary key", sqlite_id),
            (
                "{bigid}",
                "bigint identity primary key",
                "bigint generated by default as identity primary key",
                sqlite_id,
            ),
            ("{flag}", "smallint", "smallint", "integer"),
            ("{code}", "varchar(40)", "varchar(40)", "text"),
            ("{name}", "nvarchar(300)", "varchar(300)", "text"),
            // A linguistic collation would treat some different names as equal.
            ("{key}", "nvarchar(300) collate Latin1_General_BIN2", "varchar(300)", "text"),
            ("{text}", "nvarchar(max)", "text", "text"),
            ("{bytes}", "varbinary(max)", "bytea", "blob"),
            ("{time}", "datetime2(3)", "timestamp(3)", "text"),
        ];
        types.into_iter().fold(ddl.to_owned(), |ddl, (portable, mssql, postgres, sqlite)| {
            ddl.replace(portable, self.pick(mssql, postgres, sqlite))
        })
    }

    /// Our own SQL marks arguments with `?`; each becomes what `spell` gives for its position, from 0.
    pub(crate) fn replace_placeholders(self, sql: &str, mut spell: impl FnMut(usize) -> String) -> String {
        let mut replaced = String::with_capacity(sql.len() * 2);
        let mut copied = 0;
        let marks = tokenize(sql, self).filter(|token| token.kind == TokenKind::Symbol && token.text == "?");
        for (index, mark) in marks.enumerate() {
            replaced += &sql[copied..mark.start];
            replaced += &spell(index);
            copied = mark.end();
        }
        replaced + &sql[copied..]
    }
}
