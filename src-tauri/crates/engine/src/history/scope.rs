//! Turns a filter into a condition whose cost follows its period, not the length of history.

use std::ops::Range;

use dpf_db::{Param, params};
use serde::Deserialize;
use specta::Type;

use super::{RunSummary, runs::PAGE_LIMIT, spelling::contains, summaries};
use crate::{ApiError, Result, RunId, Status, Timestamp, catalog::Db, definitions};

const LONGEST_SEARCH: usize = 1_000;
/// SQL Server nests CASE ten deep, which would allow 1,024.
const MOST_BUCKETS: usize = 400;

#[derive(Debug, Clone, Default, Deserialize, Type)]
#[serde(default)]
pub struct HistoryFilter {
    pub process: Option<String>,
    /// Any of these; every status when empty.
    pub statuses: Vec<Status>,
    /// Runs that started at or after `from`, and before `to`.
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
    /// In the run's error, or in that of any attempt of its steps.
    pub search: String,
}

/// The runs `l` that a filter keeps.
pub struct Scope {
    first: RunId,
    last: RunId,
    tests: String,
    pub params: Vec<Param>,
}

impl Scope {
    pub async fn of(db: &mut Db, filter: &HistoryFilter) -> Result<Self> {
        let mut scope = Self { first: 1, last: RunId::MAX, tests: String::new(), params: Vec::new() };
        if let Some(name) = &filter.process {
            scope.tests += &format!(" and l.Process_ID = {}", definitions::process_id(db, name).await?);
        }
        if filter.from.is_some() || filter.to.is_some() {
            let from = filter.from.unwrap_or(Timestamp(chrono::DateTime::UNIX_EPOCH));
            let to = filter.to.unwrap_or(Timestamp(chrono::DateTime::UNIX_EPOCH + chrono::TimeDelta::days(365_000)));
            // `+ 0` keeps a planner from walking the whole primary key in search of the first match.
            let sql = "select min(ProcessLog_ID + 0), max(ProcessLog_ID + 0) from ProcessLog
                       where Started_At >= ? and Started_At < ?";
            let (first, last): (Option<RunId>, Option<RunId>) = db.one(sql, &params![from, to]).await?;
            (scope.first, scope.last) = first.zip(last).unwrap_or_default();
            scope.tests += " and l.Started_At >= ? and l.Started_At < ?";
            scope.params.extend(params![from, to]);
        }
        if !filter.statuses.is_empty() {
            let codes: Vec<String> = filter.statuses.iter().map(|status| format!("'{}'", status.code())).collect();
            scope.tests += &format!(" and l.Outcome in ({})", codes.join(", "));
        }
        let search = filter.search.trim();
        if search.chars().count() > LONGEST_SEARCH {
            return Err(ApiError::invalid(format!("Search for at most {LONGEST_SEARCH} characters")).at("search"));
        }
        if !search.is_empty() {
            let [in_run, in_step] = ["l.Error_Message", "x.Error_Message"].map(|text| contains(db.dialect(), text));
            scope.tests += &format!(
                " and ({in_run} or exists (select 1 from ProcessLog_Step x where x.ProcessLog_ID = l.ProcessLog_ID
                  and {} and x.Error_Message is not null and ({in_step} or x.Error_Code = ?)))",
                scope.spans("x")
            );
            scope.params.extend(params![search, search, search]);
        }
        Ok(scope)
    }

    /// Goes with `params`.
    pub fn condition(&self) -> String {
        self.spans("l") + &self.tests
    }

    /// Bounds a table that is joined by run, whichever way the database joins it.
    pub fn spans(&self, alias: &str) -> String {
        format!("{alias}.ProcessLog_ID between {} and {}", self.first, self.last)
    }

    pub fn keep_before(&mut self, run: RunId) {
        self.last = self.last.min(run.saturating_sub(1));
    }

    pub fn keep_from(&mut self, run: RunId) {
        self.first = self.first.max(run);
    }

    fn newest_first(&self, db: &Db, limit: u32) -> String {
        format!("{} order by l.ProcessLog_ID desc {}", self.condition(), db.dialect().page(0, limit))
    }

    pub async fn latest(&self, db: &mut Db, limit: u32) -> Result<Vec<RunSummary>> {
        let rest = self.newest_first(db, limit.min(PAGE_LIMIT));
        summaries(db, &rest, &self.params).await
    }

    pub async fn latest_ids(&self, db: &mut Db, limit: u32) -> Result<Vec<RunId>> {
        let sql = format!("select l.ProcessLog_ID from ProcessLog l where {}", self.newest_first(db, limit));
        Ok(db.all(&sql, &self.params).await?)
    }
}

/// A filter, cut into days or hours by the caller, who knows the user's time zone.
#[derive(Debug, Clone, Deserialize, Type)]
pub struct Buckets {
    pub filter: HistoryFilter,
    /// When each begins, in order.
    pub starts: Vec<Timestamp>,
}

impl Buckets {
    /// An expression for the position of run `l`'s bucket, and its arguments.
    pub fn position(&self) -> Result<(String, Vec<Param>)> {
        if !(1..=MOST_BUCKETS).contains(&self.starts.len()) || !self.starts.is_sorted() {
            return Err(ApiError::invalid(format!("A chart takes 1 to {MOST_BUCKETS} starting times, in order")));
        }
        let mut params = Vec::new();
        Ok((self.bisect(0..self.starts.len(), &mut params), params))
    }

    fn bisect(&self, among: Range<usize>, params: &mut Vec<Param>) -> String {
        if among.len() == 1 {
            return among.start.to_string();
        }
        let middle = among.start + among.len() / 2;
        params.push(self.starts[middle].into());
        let earlier = self.bisect(among.start..middle, params);
        format!("case when l.Started_At < ? then {earlier} else {} end", self.bisect(middle..among.end, params))
    }
}
