//! Carries out one table's merge, inside a transaction that the caller owns.

use dpf_db::{
    Connection, Dialect, Row, Value,
    script::{Collect, RowCounts},
};

use super::statements::Statements;
use crate::steps::StepError;

/// One source and one target, ready to merge. File steps make these too.
#[derive(Debug, Clone)]
pub struct Merge {
    /// For messages.
    pub source_name: String,
    pub target_name: String,
    /// Reads the rows to bring in.
    pub incoming: Statements,
    pub deletion: Option<Deletion>,
    /// A condition on `t`: rows outside the window, which go whatever the source holds.
    pub expired: Option<String>,
    /// A trigger or a cascade may change rows that we did not write, so the audit looks at all of them.
    pub has_side_effects: bool,
}

#[derive(Debug, Clone)]
pub struct Deletion {
    /// Reads every row that should stay, whatever its watermark.
    pub complete: Statements,
    /// A condition on `t`: the window. Rows outside it are left alone.
    pub within: Option<String>,
    pub allow_empty: bool,
}

impl Deletion {
    pub fn condition(&self) -> String {
        self.within.iter().cloned().chain([self.complete.is_not_in_source()]).collect::<Vec<_>>().join(" and ")
    }
}

/// A merge whose source has been checked and compared, and that has written nothing yet.
pub struct Prepared<'a> {
    merge: &'a Merge,
    changes: Statements,
    audited: Statements,
    temporary: Vec<String>,
    pub rows: RowCounts,
}

async fn first_row(db: &mut dyn Connection, sql: &str) -> Result<Option<Row>, StepError> {
    let mut found = Collect::default();
    db.run_script(sql, &[], &mut found).await.map_err(|error| StepError { line: None, ..error.into() })?;
    Ok(found.0.pop().and_then(|mut result| result.rows.pop()))
}

fn key_text(key: &[Value]) -> String {
    key.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

async fn fill(
    db: &mut dyn Connection,
    (name, statement): (String, String),
    made: &mut Vec<String>,
) -> Result<String, StepError> {
    db.batch(&statement).await?;
    if db.dialect() == Dialect::Postgres {
        // Without its size, the planner would scan the whole target for a few rows.
        db.batch(&format!("analyze {name}")).await?;
    }
    made.push(name.clone());
    Ok(name)
}

impl Merge {
    /// Refuses a bad source before any write. `number` keeps this merge's temporary tables apart from others'.
    pub async fn prepare(&self, db: &mut dyn Connection, number: usize) -> Result<Prepared<'_>, StepError> {
        let (mut temporary, mut incoming) = (Vec::new(), self.incoming.clone());
        if self.has_side_effects {
            // The audit must see the rows that were merged, not what the source has become since.
            incoming = incoming
                .reading(fill(db, incoming.copy_source(&format!("dpf_source_{number}")), &mut temporary).await?);
        }
        if let Some(sql) = incoming.bad_key()
            && let Some(mut key) = first_row(db, &sql).await?
        {
            let (count, source, names) = (key.pop().unwrap_or(Value::Null), &self.source_name, incoming.key_names());
            return Err(StepError::new(match key.contains(&Value::Null) {
                true => format!(
                    "{source} has a row with NULL in its key: ({names}) = ({}). Nothing was written",
                    key_text(&key)
                ),
                false => format!(
                    "{source} has {count} rows with the key ({names}) = ({}). Nothing was written",
                    key_text(&key)
                ),
            }));
        }
        let read: i64 = db.one(&incoming.count_source(), &[]).await?;
        if let Some(deletion) = self.deletion.as_ref().filter(|deletion| read == 0 && !deletion.allow_empty)
            && db.one::<i64>(&deletion.complete.count_source(), &[]).await? == 0
            && db.one::<i64>(&incoming.count_target(&deletion.condition()), &[]).await? > 0
        {
            let (source, target) = (&self.source_name, &self.target_name);
            return Err(StepError::new(format!(
                "{source} is empty, so {target} was kept as it is. Set `allow_empty = true` to let it be emptied"
            )));
        }
        let changes = incoming
            .reading(fill(db, incoming.collect_changes(&format!("dpf_changes_{number}")), &mut temporary).await?);
        let (changed, new): (i64, i64) = db.one(&changes.count_changes(), &[]).await?;
        let rows = RowCounts {
            read: Some(read),
            inserted: Some(new),
            updated: Some(changed - new),
            deleted: Some(0),
            rejected: Some(0),
        };
        // Otherwise the comparison has just proved every other row equal.
        let audited = if self.has_side_effects { incoming } else { changes.clone() };
        Ok(Prepared { merge: self, changes, audited, temporary, rows })
    }

    /// The whole merge. Deleting comes first, which frees unique values for the rows that take them over.
    pub async fn run(&self, db: &mut dyn Connection, number: usize) -> Result<RowCounts, StepError> {
        let mut prepared = self.prepare(db, number).await?;
        prepared.delete(db).await?;
        prepared.write(db).await?;
        prepared.audit(db).await
    }

    /// What `run` executes, for people to read.
    pub fn script(&self, number: usize) -> String {
        let (name, collect) = self.incoming.collect_changes(&format!("dpf_changes_{number}"));
        let changes = self.incoming.reading(name);
        let audit = if self.has_side_effects { self.incoming.audit() } else { changes.audit() };
        let parts = [
            ("A key that has a NULL, or comes twice, refuses the merge.", self.incoming.bad_key()),
            ("The new and changed rows.", Some(collect)),
            (
                "Rows that the source no longer has.",
                self.deletion.as_ref().map(|deletion| changes.delete(&deletion.condition())),
            ),
            ("Rows outside the window.", self.expired.as_ref().map(|condition| changes.delete(condition))),
            ("Only rows that differ are updated.", changes.update()),
            ("New rows.", Some(changes.insert())),
            ("The audit: a row here fails the step, and nothing is kept.", Some(audit)),
        ];
        parts
            .into_iter()
            .filter_map(|(comment, sql)| Some(format!("-- {comment}\n{};\n", sql?)))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl Prepared<'_> {
    pub async fn delete(&mut self, db: &mut dyn Connection) -> Result<(), StepError> {
        for condition in self.merge.deletion.iter().map(Deletion::condition).chain(self.merge.expired.clone()) {
            // A trigger's own counts would be mixed into the statement's.
            let counted = if self.merge.has_side_effects {
                Some(db.one(&self.changes.count_target(&condition), &[]).await?)
            } else {
                None
            };
            let reported = db.execute(&self.changes.delete(&condition), &[]).await?;
            *self.rows.deleted.get_or_insert(0) += counted.unwrap_or(reported.cast_signed());
        }
        Ok(())
    }

    pub async fn write(&mut self, db: &mut dyn Connection) -> Result<(), StepError> {
        if let Some(update) = self.changes.update().filter(|_| self.rows.updated > Some(0)) {
            db.batch(&update).await?;
        }
        if self.rows.inserted > Some(0) {
            let inserted = db.batch(&self.changes.insert()).await;
            if let Some(reset) = self.changes.after_failed_insert().filter(|_| inserted.is_err()) {
                let _ = db.batch(&reset).await;
            }
            inserted?;
        }
        Ok(())
    }

    /// Proves that the source's rows are in the target, and clears up.
    pub async fn audit(self, db: &mut dyn Connection) -> Result<RowCounts, StepError> {
        if let Some(mut key) = first_row(db, &self.audited.audit()).await? {
            let fault = match key.pop().and_then(|cause| cause.to_text()).filter(|column| !column.is_empty()) {
                Some(column) => format!(
                    "has another `{column}` there than in the source. Its type may round the value, or a trigger may change it"
                ),
                None => "is not there".to_owned(),
            };
            let (target, names, key) = (&self.merge.target_name, self.changes.key_names(), key_text(&key));
            return Err(StepError::new(format!(
                "The audit of {target} failed, so nothing was kept: the row with ({names}) = ({key}) {fault}"
            )));
        }
        for name in &self.temporary {
            db.batch(&format!("drop table {name}")).await?;
        }
        Ok(self.rows)
    }
}
