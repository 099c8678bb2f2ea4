//! Calls a stored procedure, with LabKey's conventions for parameters.

use async_trait::async_trait;
use dpf_db::{CallArgument, Dialect, Direction, Procedure, RETURN_CODE_COLUMN, Row, Value, script::RowSink};
use dpf_model::{
    Scalar, did_you_mean, name_key,
    steps::{FilterStrategy, ProcedureStep, Scope, parameter_key},
};

use super::{NamedValue, StepContext, StepError, Verdict, filter};
use crate::{
    history::sources,
    saved_values::{self, NewValue, SavedValue},
};

/// A parameter that we fill or read ourselves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Special {
    RunId,
    ContainerId,
    RowsInserted,
    RowsModified,
    RowsDeleted,
    ReturnMessage,
    ReturnCode,
    Debug,
    FilterRunId,
    FilterStart,
    FilterEnd,
    ProcessId,
    StepNumber,
    OutsideOfProcess,
}

/// Underscores are ignored, so that PostgreSQL's `rows_inserted` is SQL Server's `@rowsInserted`.
fn special(name: &str) -> Option<Special> {
    Some(match parameter_key(name).replace('_', "").as_str() {
        "transformrunid" | "processlogid" => Special::RunId,
        "containerid" => Special::ContainerId,
        "rowsinserted" => Special::RowsInserted,
        "rowsmodified" => Special::RowsModified,
        "rowsdeleted" => Special::RowsDeleted,
        "returnmsg" => Special::ReturnMessage,
        "returncode" | "returnstatus" => Special::ReturnCode,
        "debug" => Special::Debug,
        "filterrunid" => Special::FilterRunId,
        "filterstarttimestamp" => Special::FilterStart,
        "filterendtimestamp" => Special::FilterEnd,
        "processid" => Special::ProcessId,
        "processstepnum" => Special::StepNumber,
        "runoutsideofprocess" => Special::OutsideOfProcess,
        _ => return None,
    })
}

pub fn is_special_parameter(name: &str) -> bool {
    special(name).is_some()
}

/// The range that the step's `filter` found.
struct Range {
    strategy: FilterStrategy,
    start: Option<String>,
    end: String,
}

pub(super) async fn execute(context: &mut StepContext<'_>, settings: &ProcedureStep) -> Result<(), StepError> {
    let procedure = context.session()?.db.procedure(&settings.procedure).await?;
    if let Some(source) = procedure.source.as_ref().filter(|_| context.run.is_some()) {
        let (hash, storing) = sources::remember(&mut *context.catalog.db().await?, source).await?;
        context.report.detail.source_hash = Some(hash);
        context.report.records.extend(storing);
    }
    refuse_unknown_parameters(settings, &procedure)?;
    let saved = saved_values::list(&mut *context.catalog.db().await?, context.process.id).await?;

    let mut range = None;
    if let Some(source) = &settings.filter {
        let name = filter::saved_name(source);
        let start = saved_value(context, &saved, name, Scope::Local)?.flatten();
        let Some(end) = filter::next(context.session()?, source, start.as_deref()).await? else {
            close_gate(context, format!("{} has nothing new", source.table));
            return Ok(());
        };
        range = Some(Range { strategy: source.strategy, start, end });
    }

    let mut arguments = Vec::new();
    for parameter in &procedure.parameters {
        let argument = match parameter.direction {
            Direction::Out => CallArgument::Default,
            _ => choose(context, settings, &saved, range.as_ref(), parameter)?,
        };
        if let CallArgument::Given(value) = &argument {
            context.report.detail.inputs.push(NamedValue { name: parameter.name.clone(), value: value.clone() });
        }
        arguments.push(argument);
    }

    let session = context.session.as_deref_mut().ok_or_else(super::no_connection)?;
    let call = session.db.call_script(&procedure, &arguments)?;
    let mut outputs = Outputs::new(&procedure, session.dialect(), context.results);
    let result = session.db.run_script(&call.sql, &call.values, &mut outputs).await;
    let outputs = outputs.values;
    let return_code = read_outputs(context, settings, outputs);
    // The line would be one of our own script's.
    result.map_err(|error| StepError { line: None, ..error.into() })?;
    if let Some(code) = return_code.filter(|code| code != "0") {
        return Err(StepError {
            code: Some(code.clone()),
            ..StepError::new(format!("{} returned {code}", procedure.name))
        });
    }
    if let (Some(source), Some(range)) = (&settings.filter, range) {
        let name = filter::saved_name(source);
        context.report.values.retain(|value| special(&value.name) != special(name));
        context.report.values.push(NewValue {
            step: Some(context.step.name.clone()),
            name: name.to_owned(),
            value: Some(range.end),
        });
    }
    Ok(())
}

fn refuse_unknown_parameters(settings: &ProcedureStep, procedure: &Procedure) -> Result<(), StepError> {
    let known = || procedure.parameters.iter().map(|parameter| parameter.name.as_str());
    match settings.parameters.keys().find(|name| !known().any(|own| parameter_key(own) == parameter_key(name))) {
        Some(name) => {
            Err(StepError::new(format!("{} has no parameter `{name}`{}", procedure.name, did_you_mean(name, known()))))
        }
        None => Ok(()),
    }
}

/// The outer `None` means that nothing is saved; the inner one is a saved NULL.
fn saved_value(
    context: &StepContext<'_>,
    saved: &[SavedValue],
    name: &str,
    scope: Scope,
) -> Result<Option<Option<String>>, StepError> {
    let step = (scope == Scope::Local).then(|| name_key(&context.step.name));
    let of = |step: &Option<String>| {
        saved.iter().find(|own| own.step == *step && parameter_key(&own.name) == parameter_key(name))
    };
    // A value from before the parameter became global still counts, until the process has one.
    match of(&step).or_else(|| of(&Some(name_key(&context.step.name)))) {
        Some(SavedValue { doubted: true, value, doubted_value, .. }) => {
            let [old, new] = [value, doubted_value].map(|text| text.as_deref().unwrap_or("nothing"));
            Err(StepError::new(format!(
                "An earlier run was cut off while committing, so `{name}` should be {new} if its work was kept and {old} if not. \
                 Look at the data, then set the value under Saved values or with `dpf values set`"
            )))
        }
        found => Ok(found.map(|saved| saved.value.clone())),
    }
}

/// What one parameter is given: ours, else set for this run, overriding, saved, defined, and last its own default.
fn choose(
    context: &StepContext<'_>,
    settings: &ProcedureStep,
    saved: &[SavedValue],
    range: Option<&Range>,
    parameter: &dpf_db::ProcedureParameter,
) -> Result<CallArgument, StepError> {
    let given = |value: &dyn ToString| CallArgument::Given(Some(value.to_string()));
    let key = parameter_key(&parameter.name);
    let (own, special) = (settings.settings(&key), special(&key));
    let from_process = context.parameters.get(&key);
    // A procedure's own @process_id may mean something else, so the step can give it a value.
    let is_given = own.value.is_some() || from_process.is_some();
    match (special, range.map(|range| (range.strategy, range))) {
        (Some(Special::RunId), _) if !is_given => return Ok(given(&context.run.unwrap_or(0))),
        (Some(Special::ProcessId), _) if !is_given => return Ok(given(&context.process.id)),
        (Some(Special::StepNumber), _) => return Ok(given(&context.number)),
        (Some(Special::ContainerId), _) if !is_given => return Ok(given(&context.catalog.key())),
        (Some(Special::OutsideOfProcess), _) => {
            return Ok(given(&if runs_inside_process(context) { "N" } else { "Y" }));
        }
        (Some(Special::RowsInserted | Special::RowsModified | Special::RowsDeleted), _) => return Ok(given(&-1)),
        (Some(Special::ReturnMessage | Special::ReturnCode), _) if !is_given => return Ok(CallArgument::Given(None)),
        _ if context.parameters.is_overridden(&key) => {}
        (Some(Special::FilterRunId), Some((FilterStrategy::Run, range)))
        | (Some(Special::FilterEnd), Some((FilterStrategy::ModifiedSince, range))) => return Ok(given(&range.end)),
        (Some(Special::FilterStart), Some((FilterStrategy::ModifiedSince, range))) => {
            return Ok(CallArgument::Given(range.start.clone()));
        }
        _ => {}
    }
    let forced = from_process
        .filter(|_| context.parameters.is_overridden(&key))
        .or(own.value.as_ref().filter(|_| own.overrides));
    if let Some(value) = forced {
        return Ok(given(value));
    }
    // A value left from when the parameter was an output would hide every later edit of the step.
    let may_be_saved = parameter.direction != Direction::In || own.scope == Scope::Global;
    if may_be_saved && let Some(value) = saved_value(context, saved, &parameter.name, own.scope)? {
        return Ok(CallArgument::Given(value));
    }
    Ok(match (own.value.as_ref().or(from_process), special) {
        (Some(value), _) => given(value),
        (None, Some(Special::FilterRunId)) => given(&-1),
        (None, Some(Special::FilterStart | Special::FilterEnd)) => CallArgument::Given(None),
        (None, Some(Special::Debug)) if parameter.default.is_none() => given(&0),
        (None, _) if parameter.default.is_none() && parameter.direction == Direction::In => {
            return Err(StepError::new(format!(
                "Parameter `{}` has no default, so the step must give it a value",
                parameter.name
            )));
        }
        (None, _) => CallArgument::Default,
    })
}

/// A template procedure that is told 'N' calls the framework on its own server. That is harmless, and
/// logs nothing twice, only where the catalog there is this one.
fn runs_inside_process(context: &StepContext<'_>) -> bool {
    let Some(session) = context.session.as_deref().filter(|_| context.run.is_some()) else { return false };
    let place =
        |target: &dpf_db::Target| target.account().and_then(|account| Some(account.rsplit_once('@')?.1.to_owned()));
    session.dialect() != Dialect::Mssql
        || (context.catalog.dialect() == Dialect::Mssql
            && place(&session.database.endpoint.target) == place(context.catalog.target()))
}

fn close_gate(context: &mut StepContext<'_>, why: String) {
    context.report.verdict = Verdict::GateClosed;
    context.report.comment = Some(why);
}

fn is_no_work_value(expected: &Scalar, value: &Value) -> bool {
    let text = value.to_string();
    match (expected, value) {
        (_, Value::Null) => false,
        (Scalar::Number(number), Value::Bool(flag)) => number.as_i64() == Some((*flag).into()),
        (Scalar::Number(number), _) => text.parse().ok() == number.as_f64(),
        _ => expected.parse_alike(text.trim_end()).is_ok_and(|actual| actual == *expected),
    }
}

/// Puts the outputs in the report, and returns the return code.
fn read_outputs(
    context: &mut StepContext<'_>,
    settings: &ProcedureStep,
    outputs: Vec<(String, Value)>,
) -> Option<String> {
    let mut return_code = None;
    for (name, value) in outputs {
        let text = value.to_text();
        let count = || text.as_ref().and_then(|text| text.parse().ok()).filter(|count| *count >= 0);
        let own = settings.settings(&parameter_key(&name));
        match if name == RETURN_CODE_COLUMN { Some(Special::ReturnCode) } else { special(&name) } {
            Some(Special::ReturnCode) => return_code = return_code.filter(|code| code != "0").or(text.clone()),
            Some(Special::RowsInserted) => context.report.rows.inserted = count(),
            Some(Special::RowsModified) => context.report.rows.updated = count(),
            Some(Special::RowsDeleted) => context.report.rows.deleted = count(),
            Some(Special::ReturnMessage) => {
                text.iter().filter(|text| !text.is_empty()).for_each(|text| (context.say)(text.clone()))
            }
            // Not saved: where it is also the last id, the next run would start from the wrong place.
            _ if own.no_work_value.as_ref().is_some_and(|expected| is_no_work_value(expected, &value)) => {
                close_gate(context, format!("`{name}` came back as {value}"));
            }
            _ => {
                let step = (own.scope == Scope::Local).then(|| context.step.name.clone());
                context.report.values.push(NewValue { step, name: name.clone(), value: text.clone() });
            }
        }
        if name != RETURN_CODE_COLUMN {
            context.report.detail.outputs.push(NamedValue { name, value: text });
        }
    }
    context.report.detail.return_code = return_code.as_ref().and_then(|code| code.parse().ok());
    return_code
}

/// Takes the row of outputs aside, and passes the procedure's own results on.
struct Outputs<'a> {
    /// On PostgreSQL that row is the call's only result; on SQL Server it starts with the return code.
    is_any_result: bool,
    names: Option<Vec<String>>,
    values: Vec<(String, Value)>,
    results: &'a mut dyn RowSink,
}

impl<'a> Outputs<'a> {
    fn new(procedure: &Procedure, dialect: Dialect, results: &'a mut dyn RowSink) -> Self {
        let has_outputs = procedure.parameters.iter().any(|parameter| parameter.direction != Direction::In);
        Self { is_any_result: dialect == Dialect::Postgres && has_outputs, names: None, values: Vec::new(), results }
    }
}

#[async_trait]
impl RowSink for Outputs<'_> {
    async fn columns(&mut self, names: Vec<String>) -> dpf_db::Result<()> {
        let is_outputs = self.is_any_result || names.first().is_some_and(|name| name == RETURN_CODE_COLUMN);
        self.names = is_outputs.then(|| names.clone());
        if is_outputs { Ok(()) } else { self.results.columns(names).await }
    }

    async fn row(&mut self, row: Row) -> dpf_db::Result<()> {
        match &self.names {
            Some(names) => self.values = names.iter().cloned().zip(row).collect(),
            None => self.results.row(row).await?,
        }
        Ok(())
    }
}
