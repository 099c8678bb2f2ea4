//! Drafts a table that holds every value of a sample file exactly.

use std::ops::ControlFlow;

use dpf_db::{
    Column, Dialect, ObjectName,
    bulk::{Batch, BulkColumn, ColumnType},
};
use dpf_model::steps::FileStep;

use super::{
    input::{Input, blocking},
    layout::{Layout, Role},
    notation::CURRENCIES,
    preview::FileSample,
    values::{Choice, ColumnReader, Fault},
};
use crate::{ApiError, Result, tabular::Field};

/// The types that are tried, narrowest first.
fn candidates(dialect: Dialect) -> Vec<&'static str> {
    let numbers = ["bigint", "decimal(18,2)", "decimal(18,4)", "decimal(38,10)"];
    let others: &[&str] = match dialect {
        Dialect::Mssql => {
            &["float", "bit", "date", "datetime2", "datetimeoffset", "time", "nvarchar(255)", "nvarchar(4000)"]
        }
        Dialect::Postgres => &["numeric", "boolean", "date", "timestamp", "timestamp with time zone", "time"],
        Dialect::Sqlite => &["real", "boolean", "date", "datetime", "time"],
    };
    [&numbers, others].concat()
}

/// The types that have held all of a column's values so far.
struct Guess {
    name: String,
    field: usize,
    fitting: Vec<ColumnReader>,
    has_values: bool,
}

impl Guess {
    fn new(name: String, field: usize, settings: &FileStep, layout: &Layout, dialect: Dialect) -> Self {
        let reader = |type_name: &str| {
            let (name, type_name) = (name.clone(), type_name.to_owned());
            let column = Column {
                name,
                type_name,
                nullable: true,
                identity: false,
                computed: false,
                has_default: false,
                key_position: None,
            };
            ColumnReader::new(BulkColumn::new(&column, dialect), settings, &layout.separator)
        };
        Self { fitting: candidates(dialect).into_iter().map(reader).collect(), name, field, has_values: false }
    }

    fn observe(&mut self, field: Field<'_>, line: u64, batch: &mut Batch) {
        let text = field.text.trim();
        self.has_values = true;
        // Postcodes, phone numbers and amounts with a currency would lose something as numbers.
        let is_code = matches!(text.as_bytes(), [b'+', ..] | [b'0', b'0'..=b'9', ..]) || text.contains(CURRENCIES);
        let is_word = ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
        self.fitting.retain_mut(|reader| match reader.column.kind {
            kind if kind.is_number() && is_code => false,
            kind if kind.has_date()
                && reader.choice != Choice::Needless
                && text.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                false
            }
            ColumnType::Bool => is_word,
            _ => match reader.push(field, line, batch) {
                // 1.480 may have decimals. The preview will ask for the setting, if it is needed.
                Err(Fault::Ambiguous) => !matches!(reader.column.type_name.as_str(), "bigint" | "decimal(18,2)"),
                result => result.is_ok(),
            },
        });
    }

    fn declaration(&self, dialect: Dialect) -> String {
        let mut fitting = self.fitting.iter().map(|reader| reader.column.type_name.as_str());
        let found = fitting.find(|name| self.has_values || name.starts_with("nvarchar"));
        let text = if dialect == Dialect::Mssql { "nvarchar(max)" } else { "text" };
        format!("    {} {} null", dialect.quote(&self.name), found.unwrap_or(text))
    }
}

/// The CREATE TABLE statement. It reads the whole file.
pub async fn draft(mut sample: FileSample, dialect: Dialect) -> Result<String> {
    let path = sample.prepare()?.ok_or_else(|| ApiError::invalid("Choose a sample file first"))?;
    let settings = sample.step;
    if settings.table.trim().is_empty() {
        return Err(ApiError::invalid("Give the table a name first").at("table"));
    }
    let table = ObjectName::parse(&settings.table)?.quoted(dialect);
    let (input, _stop) = Input::new(&path, &settings);
    blocking(move || {
        let mut source = input.open()?;
        let layout = Layout::of(&mut source, &settings, None)?;
        if let Some(problem) = layout.problems.first() {
            return Err(ApiError::invalid(problem));
        }
        let mut guesses = Vec::new();
        for (field, column) in layout.columns.iter().enumerate() {
            let is_left_out = column.name.is_empty() || (settings.header && column.role == Role::Ignore);
            let plain =
                || column.name.to_lowercase().replace('-', " ").split_whitespace().collect::<Vec<_>>().join("_");
            let name = settings.rename.get(&column.name).cloned().unwrap_or_else(plain);
            guesses.extend((!is_left_out).then(|| Guess::new(name, field, &settings, &layout, dialect)));
        }
        if guesses.is_empty() {
            return Err(ApiError::invalid("The file has no columns"));
        }
        let mut batch = Batch::new(1);
        source.read(&layout.separator, &mut |record| {
            if layout.is_data(record) && (layout.sheet.is_some() || record.width() == layout.columns.len()) {
                for guess in &mut guesses {
                    let field = layout.field(record, guess.field);
                    if !field.text.trim().is_empty() && settings.null.as_deref() != Some(field.text) {
                        guess.observe(field, record.line, &mut batch);
                    }
                }
            }
            if batch.is_full() {
                batch = Batch::new(1);
            }
            ControlFlow::Continue(())
        })?;
        let columns: Vec<String> = guesses.iter().map(|guess| guess.declaration(dialect)).collect();
        Ok(format!("create table {table} (\n{}\n)", columns.join(",\n")))
    })
    .await
}
