use async_trait::async_trait;
use dpf_db::params;
use dpf_model::{Definition, Kind, name_key};

use super::{Store, Write, documents::Documents};
use crate::{
    ProcessId, Result, Timestamp,
    catalog::{Db, Table},
    definitions::Stored,
    scheduler::claim,
};

const SCHEDULES: Table = Table {
    name: "Schedule",
    columns: &[
        "Name",
        "Name_Key",
        "Process_ID",
        "Report_Code",
        "Is_Paused",
        "Version",
        "Definition",
        "Counted_To",
        "Next_Due",
    ],
};
const AS_DOCUMENTS: Documents = Documents { kind: Kind::Schedule, table: "Schedule" };

pub struct Schedules;

#[async_trait]
impl Store for Schedules {
    async fn load(&self, db: &mut Db, key: Option<&str>) -> Result<Vec<Stored>> {
        AS_DOCUMENTS.load(db, key).await
    }

    /// Counting starts again from the moment of the change, so that a change never causes a catch-up run.
    async fn write(&self, db: &mut Db, writes: &[Write<'_>]) -> Result<()> {
        let processes: Vec<(String, ProcessId)> = db.all("select Name_Key, Process_ID from Process", &[]).await?;
        let processes: std::collections::HashMap<_, _> = processes.into_iter().collect();
        let now: Timestamp = db.one(&format!("select {}", db.dialect().utc_now()), &[]).await?;
        let update = format!("update Schedule set {} = ? where Name_Key = ?", SCHEDULES.columns.join(" = ?, "));
        let mut created = Vec::new();
        for write in writes {
            let Definition::Schedule(schedule) = write.definition else { continue };
            let counted_to = match write.old_key() {
                Some(key) => claim::settle_before_change(db, &key, schedule, now).await?,
                None => now,
            };
            let next = claim::timetable(schedule)?.next_after(counted_to.0).filter(|_| !schedule.paused);
            let row = params![
                &schedule.name,
                write.key(),
                schedule.process.as_deref().and_then(|name| processes.get(&name_key(name)).copied()),
                schedule.report.as_ref(),
                schedule.paused,
                write.version(),
                write.definition.to_json().to_string(),
                counted_to,
                next
            ];
            match write.old_key() {
                Some(key) => drop(db.execute(&update, &[row.as_slice(), &params![key]].concat()).await?),
                None => created.extend(row),
            }
        }
        Ok(db.insert_all(&SCHEDULES, &created).await?)
    }

    async fn delete(&self, db: &mut Db, key: &str) -> Result<()> {
        AS_DOCUMENTS.delete(db, key).await
    }
}
