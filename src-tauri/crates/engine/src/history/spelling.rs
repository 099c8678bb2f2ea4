//! The parts of history's queries that each database spells in its own way.

use dpf_db::Dialect;

use crate::RunId;

/// The most ids in one `in (...)`.
pub const IDS_AT_ONCE: usize = 500;

pub fn id_list(runs: &[RunId]) -> String {
    runs.iter().map(RunId::to_string).collect::<Vec<_>>().join(", ")
}

pub fn millis_between(dialect: Dialect, start: &str, end: &str) -> String {
    match dialect {
        Dialect::Mssql => format!("datediff_big(millisecond, {start}, {end})"),
        Dialect::Postgres => format!("cast(extract(epoch from {end} - {start}) * 1000 as bigint)"),
        Dialect::Sqlite => format!("cast(round((julianday({end}) - julianday({start})) * 86400000) as integer)"),
    }
}

/// Whether `column` holds one argument's text, whatever the letter case.
pub fn contains(dialect: Dialect, column: &str) -> String {
    match dialect {
        Dialect::Mssql => format!("charindex(lower(?), lower({column})) > 0"),
        Dialect::Postgres => format!("strpos(lower({column}), lower(?)) > 0"),
        Dialect::Sqlite => format!("instr(lower({column}), lower(?)) > 0"),
    }
}

/// Joins, as `e`, the latest `count` runs that meet `condition`, straight from the index.
pub fn join_latest(dialect: Dialect, condition: &str, count: u32) -> String {
    let latest = format!("from ProcessLog where {condition} order by ProcessLog_ID desc {}", dialect.page(0, count));
    match dialect {
        Dialect::Mssql => format!("cross apply (select * {latest}) e"),
        Dialect::Postgres => format!("cross join lateral (select * {latest}) e"),
        // CROSS fixes the order of the join; SQLite may otherwise start from every run.
        Dialect::Sqlite => format!("cross join ProcessLog e on e.ProcessLog_ID in (select ProcessLog_ID {latest})"),
    }
}

/// Ends a subquery whose columns would otherwise be worked out again at each use.
pub fn evaluate_once(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Mssql => "",
        Dialect::Postgres => "offset 0",
        Dialect::Sqlite => "limit -1 offset 0",
    }
}
