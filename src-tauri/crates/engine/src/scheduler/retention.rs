//! Purges history that is older than the catalog's retention, a little at a time.

use std::time::Duration;

use chrono::TimeDelta;
use dpf_db::params;
use tokio_util::sync::CancellationToken;

use super::id_list;
use crate::{
    ApiError, Result, RunId, Timestamp,
    catalog::{Catalog, Db},
};

pub const MOST_DAYS: u32 = 36_500;
const BATCH_RUNS: u32 = 50;
/// A batch ends early at this many step rows.
const BATCH_ROWS: u32 = 2_000;
/// Between batches, so that runners get their turn at the catalog.
const BREATH: Duration = Duration::from_millis(50);

/// Every table whose rows go with their run, in the order of deletion.
pub const PURGED_WITH_RUN: &[&str] = &[
    "ProcessLog_Step",
    "ProcessLog_Skip",
    "ProcessLog_Table",
    "ProcessLog_Commit",
    "ProcessLog_Message",
    "ProcessLog_Overlong",
    "ProcessDataErrorLog",
    "Error_Log",
    "Process_EmailLog",
    "File_Load",
    "Report_Log",
    "Schedule_Due",
    "ProcessLog",
];

/// Mail `m` that may still go out, or that a summary or a recovery mail will quote.
const NEEDED_MAIL: &str = "(m.Status in ('waiting', 'sending', 'held')
    or exists (select 1 from Mail_Storm s where m.EmailLog_ID in (s.First_Mail_ID, s.Last_Mail_ID)))";

/// Runs `l` that ended before the two arguments and that nothing needs. A process's latest ended run decides
/// whether its dependants may start and what a resume passes over; a nested run stays as long as its parent.
fn expired() -> String {
    format!(
        "from ProcessLog l where l.Started_At < ? and l.Ended_At < ? and l.Holds_Process = 0
         and exists (select 1 from ProcessLog n where n.Process_ID = l.Process_ID and n.ProcessLog_ID > l.ProcessLog_ID and n.Status <> 'R')
         and not exists (select 1 from Process_EmailLog m where m.ProcessLog_ID = l.ProcessLog_ID and {NEEDED_MAIL})"
    )
}

/// `None` keeps everything.
pub async fn days(db: &mut Db) -> Result<Option<u32>> {
    Ok(db.one("select Keep_Days from Retention", &[]).await?)
}

pub async fn set_days(catalog: &Catalog, days: Option<u32>) -> Result<()> {
    days.map(|days| cutoff(catalog, days)).transpose()?;
    let mut db = catalog.begin_edit().await?;
    db.execute("update Retention set Keep_Days = ?", &params![days]).await?;
    Ok(db.commit().await?)
}

fn cutoff(catalog: &Catalog, days: u32) -> Result<Timestamp> {
    if !(1..=MOST_DAYS).contains(&days) {
        return Err(ApiError::invalid(format!("History can be kept for 1 to {MOST_DAYS} days")).at("days"));
    }
    Ok(Timestamp(catalog.now().0 - TimeDelta::days(days.into())))
}

/// At most how many runs this retention would delete now.
pub async fn runs_past(catalog: &Catalog, days: u32) -> Result<u32> {
    let cutoff = cutoff(catalog, days)?;
    Ok(catalog.db().await?.one(&format!("select count(*) {}", expired()), &params![cutoff, cutoff]).await?)
}

/// Returns the number of runs deleted.
pub async fn purge(catalog: &Catalog, stop: &CancellationToken) -> Result<u32> {
    let mut purged = 0;
    while !stop.is_cancelled() {
        let mut db = catalog.db().await?;
        // Read for each batch, so that lengthening it stops a purge that is under way.
        let Some(days) = days(&mut db).await? else { break };
        let cutoff = cutoff(catalog, days)?;
        let runs = purge_runs(&mut db, cutoff).await?;
        if runs == 0 && !purge_runless(&mut db, cutoff).await? {
            break;
        }
        purged += runs;
        db.execute("update Change_Counter set Stamp = Stamp + 1", &[]).await?;
        tokio::time::sleep(BREATH).await;
    }
    Ok(purged)
}

async fn purge_runs(db: &mut Db, cutoff: Timestamp) -> Result<u32> {
    let sql = format!(
        "select l.ProcessLog_ID, (select count(*) from ProcessLog_Step s where s.ProcessLog_ID = l.ProcessLog_ID) {}
         and not exists (select 1 from ProcessLog p where p.ProcessLog_ID = l.Parent_Log_ID) order by l.Started_At {}",
        expired(),
        db.dialect().page(0, BATCH_RUNS)
    );
    let (mut runs, mut rows) = (Vec::new(), 0);
    for (run, steps) in db.all::<(RunId, u32)>(&sql, &params![cutoff, cutoff]).await? {
        if rows < BATCH_ROWS {
            runs.push(run);
            rows += steps;
        }
    }
    if runs.is_empty() {
        return Ok(0);
    }
    let of_runs = format!("where ProcessLog_ID is not null and ProcessLog_ID in ({})", id_list(&runs));
    db.begin().await?;
    let mut deleted = 0;
    for table in PURGED_WITH_RUN {
        deleted = db.execute(&format!("delete from {table} {of_runs}"), &[]).await?;
    }
    db.commit().await?;
    Ok(deleted.try_into().unwrap_or(u32::MAX))
}

/// Old rows that belong to no run. Returns whether there were any.
async fn purge_runless(db: &mut Db, cutoff: Timestamp) -> Result<bool> {
    let kinds = [
        ("Schedule_Due", "Schedule_Due_ID", "m.Due_At < ? and m.Claimed_By is null".to_owned()),
        ("Report_Log", "Report_Log_ID", "m.Ended_At < ?".to_owned()),
        ("Error_Log", "Error_Log_ID", "m.Logged_At < ?".to_owned()),
        ("Process_EmailLog", "EmailLog_ID", format!("m.Created_At < ? and not {NEEDED_MAIL}")),
    ];
    let mut found = false;
    for (table, id, is_old) in kinds {
        let page = db.dialect().page(0, BATCH_RUNS * 4);
        let sql =
            format!("select m.{id} from {table} m where m.ProcessLog_ID is null and {is_old} order by m.{id} {page}");
        let ids: Vec<i64> = db.all(&sql, &params![cutoff]).await?;
        if !ids.is_empty() {
            db.execute(&format!("delete from {table} where {id} in ({})", id_list(&ids)), &[]).await?;
            found = true;
        }
    }
    Ok(found)
}
