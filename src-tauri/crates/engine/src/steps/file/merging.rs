//! `mode = "merge"`: the file is loaded into a stage, and merged from there as a table would be.

use dpf_db::{Column, Connection, DbError, ErrorKind, ObjectName, Table, bulk::BulkTarget, script::RowCounts};
use dpf_model::steps::{FileStep, MergeStep};

use crate::steps::{
    StepError,
    merge::{
        plan::{self, Rows},
        stage::Stage,
    },
};

/// For the columns that the file has.
pub(super) async fn stage(db: &mut dyn Connection, columns: &BulkTarget) -> Result<Stage, DbError> {
    if columns.columns.is_empty() {
        return Err(DbError::new(ErrorKind::Invalid, "It has no columns to merge"));
    }
    let stage = Stage::new(db.dialect(), columns, 0);
    db.batch(&stage.create).await?;
    Ok(stage)
}

pub(super) async fn merge(
    db: &mut dyn Connection,
    stage: &Stage,
    table: &Table,
    settings: &FileStep,
) -> Result<RowCounts, DbError> {
    stage.filled(db).await?;
    let is_staged = |column: &&Column| stage.bulk.columns.iter().any(|own| own.name == column.name);
    // The table's key says nothing about the file, which may well repeat one.
    let columns = table.columns.iter().filter(is_staged).map(|column| Column { key_position: None, ..column.clone() });
    let shape = Table { name: ObjectName { schema: None, name: "file".to_owned() }, columns: columns.collect() };
    let FileStep { keys, delete_missing, allow_empty, .. } = settings.clone();
    let settings = MergeStep { keys, delete_missing, allow_empty, ..MergeStep::default() };
    let merging = async {
        let rows = Rows { shape: &shape, incoming: stage.name.clone(), complete: stage.name.clone() };
        let mut merge = plan::merge(db, rows, table, &settings, chrono::Local::now().date_naive()).await?;
        "The file".clone_into(&mut merge.source_name);
        merge.run(db, 0).await
    };
    let counts = merging.await.map_err(|StepError { kind, code, message, details, .. }| {
        // It is about no single line, so reading the file again more carefully would not help.
        let kind = if kind == ErrorKind::Connection { kind } else { ErrorKind::Invalid };
        DbError { kind, code, message, details, line: None }
    })?;
    db.batch(&format!("drop table {}", stage.name)).await?;
    Ok(counts)
}
