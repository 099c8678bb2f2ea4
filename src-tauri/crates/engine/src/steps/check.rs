use async_trait::async_trait;
use dpf_db::{DbError, ErrorKind, Row, Value, script::RowSink};
use dpf_model::{limits, steps::CheckStep};
use indexmap::IndexMap;

use super::{DataError, Sample, StepContext, StepError, Verdict, business};
use crate::text;

const SAMPLE_ROWS: usize = 5;
const SAMPLE_CHARACTERS: usize = 200;
/// Further companies are counted together.
const MOST_COMPANIES: usize = 1_000;
const OTHER_COMPANIES: &str = "(others)";

/// Counts the rows for each company and keeps the first few.
struct Violations<'a> {
    company_column: Option<&'a str>,
    company_index: Option<usize>,
    /// `None` until a result starts.
    columns: Option<Vec<String>>,
    by_company: IndexMap<Option<String>, (i64, Sample)>,
    shown: &'a mut dyn RowSink,
}

#[async_trait]
impl RowSink for Violations<'_> {
    async fn columns(&mut self, names: Vec<String>) -> dpf_db::Result<()> {
        if let Some(wanted) = self.company_column {
            let index = names.iter().position(|name| name.to_lowercase() == wanted.to_lowercase());
            let missing =
                || format!("The query returns no column `{wanted}` for `company_column`; it has {}", names.join(", "));
            self.company_index = Some(index.ok_or_else(|| DbError::new(ErrorKind::Invalid, missing()))?);
        }
        self.columns = Some(names.clone());
        self.shown.columns(names).await
    }

    async fn row(&mut self, row: Row) -> dpf_db::Result<()> {
        let short = |value: &Value, length| value.to_text().map(|text| text::shorten(&text, length));
        let mut company = self.company_index.and_then(|index| short(&row[index], limits::NAME_CHARACTERS));
        if self.by_company.len() >= MOST_COMPANIES && !self.by_company.contains_key(&company) {
            company = Some(OTHER_COMPANIES.to_owned());
        }
        let first = || (0, Sample { columns: self.columns.clone().unwrap_or_default(), rows: Vec::new() });
        let (count, sample) = self.by_company.entry(company).or_insert_with(first);
        *count += 1;
        if sample.rows.len() < SAMPLE_ROWS && sample.columns.len() == row.len() {
            sample.rows.push(row.iter().map(|value| short(value, SAMPLE_CHARACTERS)).collect());
        }
        self.shown.row(row).await
    }
}

pub(super) async fn execute(context: &mut StepContext<'_>, settings: &CheckStep) -> Result<(), StepError> {
    let values = context.parameters.bound();
    let session = context.session.as_deref_mut().ok_or_else(super::no_connection)?;
    let database = session.database.endpoint.target.database_name();
    let mut violations = Violations {
        company_column: settings.company_column.as_deref(),
        company_index: None,
        columns: None,
        by_company: IndexMap::new(),
        shown: context.results,
    };
    session.db.run_script(&settings.sql, &values, &mut violations).await?;
    if violations.columns.is_none() {
        return Err(StepError::new("A check's SQL must be a query that returns the rows in breach"));
    }

    let total: i64 = violations.by_company.values().map(|(count, _)| count).sum();
    let name = |text: Option<&String>| text.map(|text| text::shorten(text, limits::NAME_CHARACTERS));
    let logged = violations.by_company.into_iter().map(|(company, (failed_rows, sample))| DataError {
        error: settings.error,
        database: name(Some(&database)),
        table: name(settings.table.as_ref()),
        column: name(settings.column.as_ref()),
        company,
        failed_rows,
        fixed: false,
        sample: Some(sample),
    });
    context.report.data_errors = logged.collect();
    context.report.rows.read = Some(total);
    if total == 0 {
        return Ok(());
    }

    let mut problem = describe(context, settings, total).await?;
    if let Some(fix) = &settings.fix {
        let fixed = context.run_script(fix, None).await.map_err(|error| StepError {
            message: format!("{}, and the fix failed: {}", problem.message, error.message),
            line: None,
            ..error
        })?;
        context.report.count(fixed);
        context.report.rows.read = Some(total);
        context.report.data_errors.iter_mut().for_each(|error| error.fixed = true);
        problem.details.push("The fix ran.".to_owned());
    }
    context.report.verdict = Verdict::Problem(problem);
    Ok(())
}

async fn describe(context: &mut StepContext<'_>, settings: &CheckStep, total: i64) -> Result<StepError, StepError> {
    let place = settings.table.as_ref().map(|table| format!(" in {table}")).unwrap_or_default();
    let rows = format!("{}{place}", text::count(total, "row"));
    let Some(number) = settings.error else { return Ok(StepError::new(format!("The check found {rows}"))) };
    let entry = business::registered(context.catalog, number).await?;
    let entry = entry
        .ok_or_else(|| StepError::new(format!("The check found {rows}; business error {number} is not registered")))?;
    let message = match entry.pieces().1.as_slice() {
        [] => format!("{} ({rows})", entry.fill(|_| String::new())),
        _ => entry
            .fill(|letter| if letter == 'd' { total.to_string() } else { settings.table.clone().unwrap_or_default() }),
    };
    Ok(business::as_step_error(&entry, message))
}
