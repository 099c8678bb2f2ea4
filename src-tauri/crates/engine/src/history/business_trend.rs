//! How often business errors occurred: over time, by table and by company.

use std::{cmp::Reverse, collections::BTreeMap};

use dpf_db::{from_row, params};
use serde::Serialize;
use specta::Type;

use super::scope::{Buckets, Scope};
use crate::{Result, RunId, Timestamp, catalog::Db};

#[derive(Debug, Clone, Copy, Default, Serialize, Type)]
pub struct Tally {
    pub occurrences: u32,
    #[specta(type = i32)]
    pub failed_rows: i64,
    pub last_run: RunId,
}

/// A null `error` is a data error without a number.
#[derive(Debug, Serialize, Type)]
pub struct ErrorTrend {
    pub error: Option<i32>,
    pub message: Option<String>,
    pub total: Tally,
    /// Occurrences in each bucket.
    pub counts: Vec<u32>,
}

#[derive(Debug, Serialize, Type)]
pub struct NamedTally {
    pub name: Option<String>,
    pub total: Tally,
}

/// Each list has the most frequent first.
#[derive(Debug, Serialize, Type)]
pub struct BusinessTrend {
    pub errors: Vec<ErrorTrend>,
    pub tables: Vec<NamedTally>,
    pub companies: Vec<NamedTally>,
}

from_row! {
    struct Group {
        bucket: usize,
        error: Option<i32>,
        table: Option<String>,
        company: Option<String>,
        occurrences: u32,
        failed_rows: i64,
        last_run: RunId,
    }
}

impl Tally {
    fn add(&mut self, group: &Group) {
        self.occurrences += group.occurrences;
        self.failed_rows = self.failed_rows.saturating_add(group.failed_rows);
        self.last_run = self.last_run.max(group.last_run);
    }
}

fn tally_by(groups: &[Group], name: impl Fn(&Group) -> &Option<String>) -> Vec<NamedTally> {
    let mut totals: BTreeMap<&Option<String>, Tally> = BTreeMap::new();
    for group in groups {
        totals.entry(name(group)).or_default().add(group);
    }
    let mut named: Vec<_> = totals.into_iter().map(|(name, total)| NamedTally { name: name.clone(), total }).collect();
    named.sort_by_key(|named| Reverse(named.total.occurrences));
    named
}

/// An occurrence is a logged data error, or a step that raised a registered error without logging one.
/// `only` narrows the tables and companies to one error.
pub async fn business_trend(db: &mut Db, buckets: &Buckets, only: Option<i32>) -> Result<BusinessTrend> {
    let (position, starts) = buckets.position()?;
    let scope = Scope::of(db, &buckets.filter).await?;
    let since = buckets.filter.from.unwrap_or(Timestamp(chrono::DateTime::UNIX_EPOCH));
    let sql = format!(
        "select Bucket, Error_Number, Table_Name, Company, count(*), cast(sum(Failed_Rows) as bigint), max(ProcessLog_ID) from (
           select {position} as Bucket, o.Error_Number, o.Table_Name, o.Company, o.Failed_Rows, o.ProcessLog_ID from (
             select d.ProcessLog_ID, d.Error_Number, d.Table_Name, d.Company, d.Failed_Rows from ProcessDataErrorLog d where {}
             union all
             select s.ProcessLog_ID, s.Business_Error, null, null, 0 from LOOK_Business_Errors b cross join ProcessLog_Step s
             where s.Business_Error = b.Error_Number and s.Business_Error is not null and s.Logged_At >= ?
               and not exists (select 1 from ProcessDataErrorLog d where d.ProcessLog_ID = s.ProcessLog_ID and {}
                               and d.Step_Num = s.Step_Num and d.Error_Number + 0 = s.Business_Error)
           ) o cross join ProcessLog l where l.ProcessLog_ID = o.ProcessLog_ID and {}
         ) placed group by Bucket, Error_Number, Table_Name, Company",
        scope.spans("d"),
        scope.spans("d"),
        scope.condition()
    );
    let mut groups: Vec<Group> = db.all(&sql, &[starts, params![since].to_vec(), scope.params].concat()).await?;
    let registry = db.all("select Error_Number, Message from LOOK_Business_Errors", &[]).await?;
    let mut messages: BTreeMap<i32, String> = registry.into_iter().collect();

    let mut errors = BTreeMap::new();
    for group in &groups {
        let trend = errors.entry(group.error).or_insert_with(|| ErrorTrend {
            error: group.error,
            message: group.error.and_then(|number| messages.remove(&number)),
            total: Tally::default(),
            counts: vec![0; buckets.starts.len()],
        });
        trend.total.add(group);
        trend.counts[group.bucket] += group.occurrences;
    }
    let mut errors: Vec<ErrorTrend> = errors.into_values().collect();
    errors.sort_by_key(|trend| Reverse(trend.total.occurrences));
    groups.retain(|group| only.is_none() || group.error == only);
    let (tables, companies) = (tally_by(&groups, |group| &group.table), tally_by(&groups, |group| &group.company));
    Ok(BusinessTrend { errors, tables, companies })
}
