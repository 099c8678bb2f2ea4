//! Reads what became of due times.

use dpf_db::{Param, from_row};
use serde::Serialize;
use specta::Type;

use super::DueOutcome;
use crate::{Result, RunId, Status, Timestamp, catalog::Db};

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct DueTime {
        pub id: i32,
        pub schedule: String,
        pub process: Option<String>,
        pub report: Option<String>,
        pub due: Timestamp,
        pub outcome: DueOutcome,
        pub reason: Option<String>,
        pub started: Option<Timestamp>,
        /// Nothing had started by the schedule's `late_after`.
        pub late: bool,
        pub run: Option<RunId>,
        pub run_status: Option<Status>,
        pub overlong: bool,
    }
}

/// `rest` follows WHERE; the due time is `d` and its schedule `s`.
pub async fn due_times(db: &mut Db, rest: &str, params: &[Param]) -> Result<Vec<DueTime>> {
    let sql = format!(
        "select d.Schedule_Due_ID, s.Name, p.Name, d.Report_Code, d.Due_At, d.Outcome, d.Reason, d.Started_At, d.Is_Late,
                d.ProcessLog_ID, l.Outcome, (select count(*) from ProcessLog_Overlong o where o.ProcessLog_ID = d.ProcessLog_ID)
         from Schedule s join Schedule_Due d on d.Schedule_ID = s.Schedule_ID
         left join Process p on p.Process_ID = d.Process_ID
         left join ProcessLog l on l.ProcessLog_ID = d.ProcessLog_ID where {rest}"
    );
    Ok(db.all(&sql, params).await?)
}

/// The latest due time of each schedule that `condition` keeps.
pub async fn latest(db: &mut Db, condition: &str, params: &[Param]) -> Result<Vec<DueTime>> {
    // The ids come first, so that no planner walks through every schedule's whole log.
    let sql = format!(
        "select (select d.Schedule_Due_ID from Schedule_Due d where d.Schedule_ID = s.Schedule_ID order by d.Due_At desc {})
         from Schedule s where {condition}",
        db.dialect().page(0, 1)
    );
    let ids: Vec<i32> = db.all::<Option<i32>>(&sql, params).await?.into_iter().flatten().collect();
    let mut found = Vec::new();
    for ids in ids.chunks(1_000) {
        found.extend(due_times(db, &format!("d.Schedule_Due_ID in ({})", super::id_list(ids)), &[]).await?);
    }
    Ok(found)
}
