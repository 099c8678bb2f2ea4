//! Shows a report's rows without writing, sending or changing anything.

use async_trait::async_trait;
use dpf_db::{DbError, ErrorKind, OnMessage, Row, script::RowSink};
use dpf_model::report::{Report, ReportSheet};
use serde::Serialize;
use specta::Type;

use super::queries::{Source, in_sheet};
use crate::{
    catalog::Catalog,
    steps::{Parameters, Sample, StepError},
    text,
};

const PREVIEW_ROWS: usize = 200;
const PREVIEW_CHARACTERS: usize = 1_000;

#[derive(Debug, Default, Serialize, Type)]
pub struct SheetPreview {
    /// One for each result. Each is a sheet of the workbook.
    pub results: Vec<Sample>,
    /// The query had more rows, and was stopped.
    pub has_more: bool,
}

#[async_trait]
impl RowSink for SheetPreview {
    async fn columns(&mut self, columns: Vec<String>) -> dpf_db::Result<()> {
        self.results.push(Sample { columns, rows: Vec::new() });
        Ok(())
    }

    async fn row(&mut self, row: Row) -> dpf_db::Result<()> {
        let Some(result) = self.results.last_mut() else { return Ok(()) };
        if result.rows.len() == PREVIEW_ROWS {
            self.has_more = true;
            return Err(DbError::new(ErrorKind::Other, "The preview is full"));
        }
        result.rows.push(row.iter().map(|value| Some(text::shorten(&value.to_text()?, PREVIEW_CHARACTERS))).collect());
        Ok(())
    }
}

async fn open_sandbox(catalog: &Catalog, connection: &str) -> Result<Source, StepError> {
    let mut source = Source::open(catalog, connection).await?;
    source.session.db.begin_sandbox().await?;
    Ok(source)
}

/// Undoes whatever the sheets did.
async fn leave_sandbox(mut source: Source, outcome: Result<(), StepError>) -> Result<(), StepError> {
    if outcome.is_err() {
        // Ending the session undoes its transaction.
        let _ = source.stop().await;
        return outcome;
    }
    let was_undone = source.session.db.end_sandbox().await?;
    source.close().await;
    if was_undone { Ok(()) } else { Err(StepError::new("The SQL forced a COMMIT, so its changes were kept")) }
}

/// The first rows of one sheet. An error keeps its line.
pub async fn preview_sheet(
    catalog: &Catalog,
    connection: &str,
    sheet: &ReportSheet,
    parameters: &Parameters,
) -> Result<SheetPreview, StepError> {
    let (mut source, mut preview) = (open_sandbox(catalog, connection).await?, SheetPreview::default());
    let outcome = source.read(sheet, parameters, &mut preview).await;
    match leave_sandbox(source, outcome).await {
        Err(error) if !preview.has_more => Err(error),
        _ => Ok(preview),
    }
}

struct Counted<'a>(&'a mut dyn RowSink, i64);

#[async_trait]
impl RowSink for Counted<'_> {
    async fn columns(&mut self, names: Vec<String>) -> dpf_db::Result<()> {
        self.0.columns(names).await
    }

    async fn row(&mut self, row: Row) -> dpf_db::Result<()> {
        self.1 += 1;
        self.0.row(row).await
    }
}

/// Every sheet in full, for the test bench. Returns the number of rows.
pub async fn try_out(
    catalog: &Catalog,
    report: &Report,
    parameters: &Parameters,
    results: &mut dyn RowSink,
    say: OnMessage,
) -> Result<i64, StepError> {
    let (mut source, mut counted) = (open_sandbox(catalog, &report.connection).await?, Counted(results, 0));
    source.session.listen(say.clone());
    let reading = async {
        for sheet in &report.sheets {
            let before = counted.1;
            source.read(sheet, parameters, &mut counted).await.map_err(|error| in_sheet(sheet, error))?;
            say(format!("Sheet `{}`: {}", sheet.name, text::count(counted.1 - before, "row")));
        }
        Ok(())
    };
    let outcome = reading.await;
    leave_sandbox(source, outcome).await.map(|()| counted.1)
}
