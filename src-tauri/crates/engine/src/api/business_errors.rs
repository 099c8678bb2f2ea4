use std::collections::HashMap;

use dpf_db::{from_row, params};
use dpf_model::{BusinessError, Definition, Kind};
use serde::Serialize;
use specta::Type;

use crate::{
    Result, RunId, Studio, Timestamp, definitions,
    history::{self, LoggedDataError},
};

operations!(BusinessErrorOperations {
    list_business_errors(()) -> Vec<BusinessErrorInfo>;
    business_error_occurrences(i32) -> Occurrences;
});

/// Counts cover this many days, so that their cost does not grow with the history.
const RECENT_DAYS: i64 = 30;
const SHOWN: u32 = 200;

/// Each time since a moment, given twice, that a step raised a registered error or a check logged one.
const SEEN: &str = "(
    select b.Error_Number, s.ProcessLog_ID, s.Logged_At from LOOK_Business_Errors b
    join ProcessLog_Step s on s.Business_Error = b.Error_Number and s.Business_Error is not null and s.Logged_At >= ?
    union all
    select b.Error_Number, d.ProcessLog_ID, d.Logged_At from LOOK_Business_Errors b
    join ProcessDataErrorLog d on d.Error_Number = b.Error_Number and d.Logged_At >= ?
) seen";

#[derive(Debug, Serialize, Type)]
pub struct BusinessErrorInfo {
    pub error: BusinessError,
    pub version: u32,
    /// In how many runs it occurred in the last 30 days, and when last.
    pub recent_runs: u32,
    pub last_seen: Option<Timestamp>,
}

from_row! {
    /// A step that ended with the error.
    #[derive(Debug, Serialize, Type)]
    pub struct Raised {
        pub run: RunId,
        pub process: String,
        pub step: String,
        pub logged: Timestamp,
        pub message: Option<String>,
    }
}

from_row! {
    /// In how many of a process's runs it occurred in the last 30 days.
    #[derive(Debug, Serialize, Type)]
    pub struct ErrorInProcess {
        pub process: String,
        pub runs: u32,
        pub last_seen: Timestamp,
    }
}

#[derive(Debug, Serialize, Type)]
pub struct Occurrences {
    /// The most affected first.
    pub processes: Vec<ErrorInProcess>,
    /// The latest of each, newest first.
    pub raised: Vec<Raised>,
    pub data_errors: Vec<LoggedDataError>,
}

pub async fn list_business_errors(studio: &Studio, (): ()) -> Result<Vec<BusinessErrorInfo>> {
    let catalog = studio.catalog()?;
    let mut db = catalog.db().await?;
    let since = catalog.now().0 - chrono::TimeDelta::days(RECENT_DAYS);
    let sql =
        format!("select Error_Number, count(distinct ProcessLog_ID), max(Logged_At) from {SEEN} group by Error_Number");
    let seen: HashMap<i32, (u32, Option<Timestamp>)> =
        db.all(&sql, &params![since, since]).await?.into_iter().collect();
    let listed = definitions::list(&mut db, Kind::BusinessError).await?.into_iter().filter_map(|stored| {
        let Definition::BusinessError(error) = stored.definition else { return None };
        let (recent_runs, last_seen) = seen.get(&error.number).copied().unwrap_or_default();
        Some(BusinessErrorInfo { error, version: stored.version, recent_runs, last_seen })
    });
    Ok(listed.collect())
}

pub async fn business_error_occurrences(studio: &Studio, number: i32) -> Result<Occurrences> {
    let catalog = studio.catalog()?;
    let mut db = catalog.db().await?;
    let since = catalog.now().0 - chrono::TimeDelta::days(RECENT_DAYS);
    let sql = format!(
        "select p.Name, count(distinct seen.ProcessLog_ID), max(seen.Logged_At) from {SEEN}
         join ProcessLog l on l.ProcessLog_ID = seen.ProcessLog_ID join Process p on p.Process_ID = l.Process_ID
         where seen.Error_Number = ? group by p.Name order by 2 desc, 1"
    );
    let processes = db.all(&sql, &params![since, since, number]).await?;
    let page = db.dialect().page(0, SHOWN);
    let sql = format!(
        "select s.ProcessLog_ID, p.Name, s.Step_Name, s.Logged_At, s.Error_Message from ProcessLog_Step s
         join ProcessLog l on l.ProcessLog_ID = s.ProcessLog_ID join Process p on p.Process_ID = l.Process_ID
         where s.Business_Error = ? and s.Business_Error is not null order by s.Logged_At desc {page}"
    );
    let raised = db.all(&sql, &params![number]).await?;
    let data_errors = history::data_errors(
        &mut db,
        &format!("d.Error_Number = ? order by d.Logged_At desc {page}"),
        &params![number],
    )
    .await?;
    Ok(Occurrences { processes, raised, data_errors })
}
