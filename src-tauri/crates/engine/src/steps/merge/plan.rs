//! From a step's settings and the databases' own descriptions to the merges to run, parents before children.

use chrono::NaiveDate;
use dpf_db::{Connection, ObjectName, Table, Value, bulk::ColumnType, script::Collect};
use dpf_model::{name_key, steps::MergeStep};

use super::{
    apply::{Deletion, Merge},
    bounds::{self, Mark},
    statements::Statements,
};
use crate::{
    saved_values::SavedValue,
    steps::{StepError, tables},
};

/// A source and its target by name, before either is looked at.
#[derive(Debug, Clone)]
pub struct Job {
    pub source: String,
    pub target: String,
    /// Positions of the jobs whose targets this one's foreign keys point at.
    pub parents: Vec<usize>,
}

pub async fn sources(source_db: &mut dyn Connection, settings: &MergeStep) -> Result<Vec<Job>, StepError> {
    if let (Some(source), Some(target)) = (&settings.source, &settings.table) {
        return Ok(vec![Job { source: source.clone(), target: target.clone(), parents: Vec::new() }]);
    }
    let found = tables::matching(source_db, settings.source_schema.as_deref(), &settings.tables).await?;
    let target = |name| ObjectName { schema: settings.schema.clone(), name }.to_string();
    Ok(found
        .into_iter()
        .map(|(source, name)| Job { source: source.to_string(), target: target(name), parents: Vec::new() })
        .collect())
}

/// Fills in `parents`, and returns the positions with parents first. Tables in a cycle keep their name order.
pub async fn order(db: &mut dyn Connection, jobs: &mut [Job]) -> Result<Vec<usize>, StepError> {
    if jobs.len() > 1 {
        let mut names = Vec::new();
        for job in jobs.iter() {
            // A missing target is that table's own failure, later.
            names.push(db.table(&job.target).await.ok().map(|table| table.name));
        }
        for (index, name) in names.iter().enumerate().filter_map(|(index, name)| Some((index, name.as_ref()?))) {
            let parents = db.parents(name).await?;
            jobs[index].parents = (0..names.len())
                .filter(|other| *other != index && names[*other].as_ref().is_some_and(|name| parents.contains(name)))
                .collect();
        }
    }
    let (mut ordered, mut is_placed) = (Vec::new(), vec![false; jobs.len()]);
    while ordered.len() < jobs.len() {
        let mut waiting = (0..jobs.len()).filter(|index| !is_placed[*index]);
        let free = waiting.clone().find(|index| jobs[*index].parents.iter().all(|parent| is_placed[*parent]));
        let Some(next) = free.or_else(|| waiting.next()) else { break };
        is_placed[next] = true;
        ordered.push(next);
    }
    Ok(ordered)
}

/// The conditions on `s` that choose a source's rows, in the source's own dialect.
pub struct Selection {
    pub window: Option<String>,
    pub since: Option<String>,
    /// The watermark to save, and its name.
    pub next_mark: Option<(String, String)>,
}

impl Selection {
    /// `table` narrowed to the window, and to the watermark if `incremental`.
    pub fn rows_of(&self, table: &str, incremental: bool) -> String {
        let conditions: Vec<&str> =
            self.window.iter().chain(self.since.iter().filter(|_| incremental)).map(String::as_str).collect();
        if conditions.is_empty() {
            table.to_owned()
        } else {
            format!("(select * from {table} s where {})", conditions.join(" and "))
        }
    }
}

/// `saved` are the step's own values; pass none to read everything. The next mark is read before the rows, so none can slip past it.
pub async fn select(
    source_db: &mut dyn Connection,
    source: &Table,
    settings: &MergeStep,
    saved: &[SavedValue],
    today: NaiveDate,
) -> Result<Selection, StepError> {
    let dialect = source_db.dialect();
    let mut selection = Selection { window: None, since: None, next_mark: None };
    let period = bounds::period(settings.window.as_ref(), today);
    if let Some((window, period)) = settings.window.as_ref().zip(period) {
        let column = bounds::column_of(source, &window.column, "window")?;
        selection.window = Some(bounds::in_period(dialect, &format!("s.{}", dialect.quote(&column.name)), period));
    }
    let Some(watermark) = &settings.watermark else { return Ok(selection) };
    let column = bounds::column_of(source, watermark, "watermark")?;
    let (name, expression) =
        (format!("{}.{}", source.name, column.name), bounds::watermark_expression(dialect, column));
    let unreadable =
        |text: &str| StepError::new(format!("The watermark {name} is `{text}`, which is neither a number nor a time"));

    // A window that has moved since holds rows older than the mark, which no run has read.
    let is_current = |value: &&SavedValue| {
        period == bounds::period(settings.window.as_ref(), value.saved.0.with_timezone(&chrono::Local).date_naive())
    };
    let last = saved.iter().filter(is_current).find(|value| name_key(&value.name) == name_key(&name));
    if let Some(text) = last.and_then(|value| value.value.as_deref()) {
        let mark = Mark::parse(text).ok_or_else(|| unreadable(text))?;
        selection.since = Some(mark.condition(dialect, &expression, settings.overlap.as_ref())?);
    }
    let newest = format!("select max({expression}) from {} s", selection.rows_of(&source.name.quoted(dialect), true));
    let mut next = value_of(source_db, &newest).await?;
    match next.as_deref().map(|text| Mark::parse(text).ok_or_else(|| unreadable(text))).transpose()? {
        Some(Mark::Time(moment)) => {
            if let Some(condition) = bounds::is_past(dialect, &expression, &moment) {
                next = value_of(source_db, &format!("{newest} where {condition}")).await?;
            }
        }
        Some(Mark::Number(_)) if matches!(ColumnType::of(&column.type_name, dialect), ColumnType::Text { .. }) => {
            return Err(StepError::new(format!(
                "The watermark {name} is text, in which 10 comes before 9. Cast it in a view"
            )));
        }
        _ => {}
    }
    selection.next_mark = next.map(|mark| (name, mark));
    Ok(selection)
}

async fn value_of(db: &mut dyn Connection, sql: &str) -> Result<Option<String>, StepError> {
    let mut found = Collect::default();
    db.run_script(sql, &[], &mut found).await.map_err(|error| StepError { line: None, ..error.into() })?;
    Ok(found.0.first().and_then(|result| result.rows.first()?.first()).and_then(Value::to_text))
}

/// Where a merge finds its source's rows, on the target's connection.
pub struct Rows<'a> {
    pub shape: &'a Table,
    /// Those to bring in, and all that should stay.
    pub incoming: String,
    pub complete: String,
}

pub async fn merge(
    db: &mut dyn Connection,
    rows: Rows<'_>,
    target: &Table,
    settings: &MergeStep,
    today: NaiveDate,
) -> Result<Merge, StepError> {
    let dialect = db.dialect();
    let incoming = Statements::new(dialect, rows.incoming, rows.shape, target, &settings.keys)?
        .with_collations(&db.collations(&target.name).await?);
    let (mut within, mut expired) = (None, None);
    if let Some((window, period)) = settings.window.as_ref().zip(bounds::period(settings.window.as_ref(), today))
        && (settings.delete_missing || window.delete_outside)
    {
        let column = format!("t.{}", dialect.quote(&bounds::column_of(target, &window.column, "window")?.name));
        let inside = bounds::in_period(dialect, &column, period);
        // Not one that is about to move into the window: it has been compared as an update.
        let is_gone = incoming.reading(rows.complete.clone()).is_not_in_source();
        expired = window.delete_outside.then(|| format!("(not ({inside}) or {column} is null) and {is_gone}"));
        within = Some(inside);
    }
    let deletion = Deletion { complete: incoming.reading(rows.complete), within, allow_empty: settings.allow_empty };
    let cascades =
        (settings.delete_missing || expired.is_some()) && db.parents(&target.name).await?.contains(&target.name);
    Ok(Merge {
        source_name: rows.shape.name.to_string(),
        target_name: target.name.to_string(),
        has_side_effects: cascades || db.has_triggers(&target.name).await?,
        deletion: settings.delete_missing.then_some(deletion),
        expired,
        incoming,
    })
}
