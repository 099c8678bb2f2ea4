use dpf_db::{DbError, params};
use dpf_model::Event;

use super::rows::SessionRef;
use crate::{RunId, Status, Timestamp, catalog::Db, mail};

pub(super) struct Ending {
    pub status: Status,
    /// The step and error that explain it.
    pub step: Option<String>,
    pub error: Option<String>,
    /// Statements that may still be running. While there are any, the process stays held.
    pub leftovers: Vec<SessionRef>,
}

impl Ending {
    /// Belongs in a transaction. Of several who close the same run, one returns true and queues its mail.
    pub async fn write(&self, db: &mut Db, run: RunId, now: Timestamp) -> Result<bool, DbError> {
        let sql = "update ProcessLog set Status = ?, Outcome = ?, Ended_At = ?, Error_Step_Name = ?, Error_Message = ?,
                   Holds_Process = ?, Leftover_Sessions = ? where ProcessLog_ID = ? and Status = 'R'";
        let code = if self.status.is_done() { "S" } else { "F" };
        let leftovers = serde_json::to_string(&self.leftovers).ok().filter(|_| !self.leftovers.is_empty());
        let row = params![
            code,
            self.status,
            now,
            self.step.as_ref(),
            self.error.as_ref(),
            leftovers.is_some(),
            leftovers,
            run
        ];
        if db.execute(sql, &row).await? == 0 {
            return Ok(false);
        }
        let event = match self.status {
            Status::Success => Some(Event::Success),
            Status::Warning => Some(Event::Warning),
            Status::NoWork => None,
            _ => Some(Event::Error),
        };
        mail::queue_for_run(db, run, event, now).await?;
        Ok(true)
    }
}
