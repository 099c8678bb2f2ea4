//! Values that a step hands to its next run, such as the last id that it loaded.

use dpf_db::{Param, from_row, params};
use dpf_model::{
    Action, Process, name_key,
    steps::{MergeStep, parameter_key},
};
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{ProcessId, Result, Timestamp, catalog::Db};

/// A value to save once its step has committed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct NewValue {
    /// The step's name; `None` for a value that the whole process shares.
    pub step: Option<String>,
    pub name: String,
    pub value: Option<String>,
}

from_row! {
    #[derive(Debug, Clone, PartialEq, Eq, Serialize, Type)]
    pub struct SavedValue {
        /// The step's name in lower case; `None` for a value that the whole process shares.
        pub step: Option<String>,
        pub name: String,
        pub value: Option<String>,
        /// A runner died while committing, so the right value is `value` or `doubted_value`.
        pub doubted: bool,
        pub doubted_value: Option<String>,
        pub saved: Timestamp,
    }
}

pub type Statement = (&'static str, Vec<Param>);

const DELETE: &str = "delete from Saved_Value where Process_ID = ? and Step_Key = ? and Name_Key = ?";
const INSERT: &str =
    "insert into Saved_Value (Process_ID, Step_Key, Name_Key, Name, Saved_Text, Saved_At) values (?, ?, ?, ?, ?, ?)";
const INSERT_IF_MISSING: &str =
    "insert into Saved_Value (Process_ID, Step_Key, Name_Key, Name, Saved_At) select ?, ?, ?, ?, ?
     where not exists (select 1 from Saved_Value where Process_ID = ? and Step_Key = ? and Name_Key = ?)";
const DOUBT: &str =
    "update Saved_Value set Is_Doubted = 1, Doubted_Text = ? where Process_ID = ? and Step_Key = ? and Name_Key = ?";

impl NewValue {
    fn key(&self, process: ProcessId) -> [Param; 3] {
        params![process, name_key(self.step.as_deref().unwrap_or_default()), parameter_key(&self.name)]
    }

    pub(crate) fn forgetting(&self, process: ProcessId) -> Statement {
        (DELETE, self.key(process).to_vec())
    }

    pub(crate) fn saving(&self, process: ProcessId, now: Timestamp) -> [Statement; 2] {
        let row = [&self.key(process)[..], &params![&self.name, self.value.as_ref(), now]].concat();
        [self.forgetting(process), (INSERT, row)]
    }

    /// For a commit whose result nobody knows.
    pub(crate) fn doubting(&self, process: ProcessId, now: Timestamp) -> [Statement; 2] {
        let key = self.key(process);
        [
            (INSERT_IF_MISSING, [&key[..], &params![&self.name, now], &key].concat()),
            (DOUBT, [&params![self.value.as_ref()], &key[..]].concat()),
        ]
    }
}

pub async fn list(db: &mut Db, process: ProcessId) -> Result<Vec<SavedValue>> {
    let sql = "select nullif(Step_Key, ''), Name, Saved_Text, Is_Doubted, Doubted_Text, Saved_At from Saved_Value
               where Process_ID = ? order by Step_Key, Name_Key";
    Ok(db.all(sql, &params![process]).await?)
}

/// Without this, renaming a step would start it from its seed value and load everything again.
pub(crate) async fn follow_renamed_steps(db: &mut Db, id: ProcessId, before: &Process, after: &Process) -> Result<()> {
    for (old, new) in after.renamed_steps(before) {
        let (old, new) = (name_key(old), name_key(new));
        db.execute("delete from Saved_Value where Process_ID = ? and Step_Key = ?", &params![id, &new]).await?;
        db.execute("update Saved_Value set Step_Key = ? where Process_ID = ? and Step_Key = ?", &params![new, id, old])
            .await?;
    }
    forget_stale_watermarks(db, id, before, after).await
}

/// A watermark says what one source has given one target. After either changes, it would hide rows that were never loaded.
async fn forget_stale_watermarks(db: &mut Db, id: ProcessId, before: &Process, after: &Process) -> Result<()> {
    let renamed = after.renamed_steps(before);
    for step in &after.steps {
        let Action::Merge(new) = &step.action else { continue };
        let old_name = renamed.iter().find(|(_, name)| *name == step.name).map_or(step.name.as_str(), |(old, _)| old);
        let is_same_load = before.step_index(old_name).map(|index| &before.steps[index]).is_some_and(|old| {
            let place = |merge: &MergeStep| {
                (merge.source_connection.clone(), merge.table.clone(), merge.schema.clone(), merge.window.clone())
            };
            matches!(&old.action, Action::Merge(merge) if place(merge) == place(new))
                && before.connection_of(old) == after.connection_of(step)
        });
        if !is_same_load {
            db.execute(
                "delete from Saved_Value where Process_ID = ? and Step_Key = ?",
                &params![id, name_key(&step.name)],
            )
            .await?;
        }
    }
    Ok(())
}
