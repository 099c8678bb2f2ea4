//! Runs the queries and procedures of a report's sheets.

use std::{sync::mpsc, time::Duration};

use async_trait::async_trait;
use dpf_db::{CallArgument, Direction, Endpoint, ProcedureCall, RETURN_CODE_COLUMN, Row, script::RowSink};
use dpf_model::{
    did_you_mean,
    report::{Report, ReportSheet},
    steps::parameter_key,
};

use crate::{
    catalog::Catalog,
    connections::Database,
    steps::{Parameters, STOP_PATIENCE, Session, StepError},
};

/// How long a dropped report may hold up its thread; stopping the query carries on after that.
const DROP_PATIENCE: Duration = Duration::from_secs(3);

/// A report's connection. A query that is abandoned in any way is stopped on the server.
pub(super) struct Source {
    pub session: Session,
    /// After the session, so that its connection is closed first.
    guard: StopOnDrop,
}

struct StopOnDrop(Option<(Endpoint, String)>);

impl Drop for StopOnDrop {
    /// On a thread and a runtime of its own: ours may be about to end, and a drop cannot wait for it.
    fn drop(&mut self) {
        let Some((endpoint, id)) = self.0.take() else { return };
        let (finished, waiting) = mpsc::channel::<()>();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            if let Ok(Err(error)) = runtime.map(|runtime| runtime.block_on(endpoint.stop_session(&id, STOP_PATIENCE))) {
                tracing::warn!("A report's query may still be running on the server: {error}");
            }
            drop(finished);
        });
        let _ = waiting.recv_timeout(DROP_PATIENCE);
    }
}

/// The report's own parameters, with those of the process that runs it in their place.
pub fn parameters_within(report: &Report, of_process: &Parameters) -> Parameters {
    let mut parameters = of_process.clone();
    let own = report.parameters.iter().filter(|(name, _)| of_process.get(&parameter_key(name)).is_none());
    parameters.values.extend(own.map(|(name, value)| (name.clone(), value.clone())));
    parameters
}

pub(super) fn in_sheet(sheet: &ReportSheet, error: StepError) -> StepError {
    let line = error.line.map(|line| format!(", line {line}")).unwrap_or_default();
    StepError { message: format!("Sheet `{}`{line}: {}", sheet.name, error.message), line: None, ..error }
}

impl Source {
    pub async fn open(catalog: &Catalog, connection: &str) -> Result<Self, StepError> {
        let session = Session::open(&Database::named(catalog, connection).await?).await?;
        let guard = StopOnDrop(session.id.clone().map(|id| (session.database.endpoint.clone(), id)));
        Ok(Self { session, guard })
    }

    /// Ends a session whose queries have all finished.
    pub async fn close(mut self) {
        self.guard.0 = None;
        self.session.db.close().await;
    }

    /// Ends a session that may be in the middle of a query.
    pub async fn stop(mut self) -> dpf_db::Result<()> {
        let stopped = self.session.stop().await;
        self.guard.0 = None;
        stopped
    }

    /// After an error, `stop` it.
    pub async fn read(
        &mut self,
        sheet: &ReportSheet,
        parameters: &Parameters,
        sink: &mut dyn RowSink,
    ) -> Result<(), StepError> {
        let mut results = Results { sink, is_call: sheet.procedure.is_some(), is_code: false, code: None, count: 0 };
        if let Some(name) = &sheet.procedure {
            let call = self.call(name, sheet, parameters).await?;
            let outcome = self.session.db.run_script(&call.sql, &call.values, &mut results).await;
            // The line would be one of our own script's.
            outcome.map_err(|error| StepError { line: None, ..error.into() })?;
            if let Some(code) = results.code.filter(|code| code != "0") {
                return Err(StepError {
                    code: Some(code.clone()),
                    ..StepError::new(format!("{name} returned {code}"))
                });
            }
        } else {
            let sql = sheet.sql.as_deref().unwrap_or_default();
            self.session.db.run_script(sql, &parameters.bound(), &mut results).await?;
        }
        if results.count == 0 {
            return Err(StepError::new("It returns no result. A sheet needs a SELECT"));
        }
        Ok(())
    }

    async fn call(
        &mut self,
        name: &str,
        sheet: &ReportSheet,
        parameters: &Parameters,
    ) -> Result<ProcedureCall, StepError> {
        let procedure = self.session.db.procedure(name).await?;
        let known = || procedure.parameters.iter().map(|parameter| parameter.name.as_str());
        if let Some(wrong) =
            sheet.parameters.keys().find(|given| !known().any(|own| parameter_key(own) == parameter_key(given)))
        {
            return Err(StepError::new(format!("{name} has no parameter `{wrong}`{}", did_you_mean(wrong, known()))));
        }
        let mut arguments = Vec::new();
        for parameter in &procedure.parameters {
            let key = parameter_key(&parameter.name);
            let own = sheet.parameters.iter().find(|(given, _)| parameter_key(given) == key).map(|(_, value)| value);
            arguments.push(match own.or(parameters.get(&key)) {
                Some(value) => CallArgument::Given(Some(value.to_string())),
                None if parameter.default.is_none() && parameter.direction == Direction::In => {
                    return Err(StepError::new(format!(
                        "Parameter `{}` has no default, so it needs a value",
                        parameter.name
                    )));
                }
                None => CallArgument::Default,
            });
        }
        Ok(self.session.db.call_script(&procedure, &arguments)?)
    }
}

/// Counts the results, and takes a procedure's return code aside.
struct Results<'a> {
    sink: &'a mut dyn RowSink,
    is_call: bool,
    is_code: bool,
    code: Option<String>,
    count: usize,
}

#[async_trait]
impl RowSink for Results<'_> {
    async fn columns(&mut self, names: Vec<String>) -> dpf_db::Result<()> {
        self.is_code = self.is_call && names.first().is_some_and(|name| name == RETURN_CODE_COLUMN);
        if self.is_code {
            return Ok(());
        }
        self.count += 1;
        self.sink.columns(names).await
    }

    async fn row(&mut self, row: Row) -> dpf_db::Result<()> {
        if self.is_code {
            self.code = row.first().and_then(dpf_db::Value::to_text);
            return Ok(());
        }
        self.sink.row(row).await
    }
}
