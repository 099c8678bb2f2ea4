//! A misspelt `--set` must not let a run go ahead on the default value.

use std::collections::HashSet;

use dpf_db::{Dialect, script::mentions_parameter};
use dpf_model::{Action, Kind, Process, did_you_mean, report::Report, steps::parameter_key};

use crate::{ApiError, Result, catalog::Catalog, connections::Database, definitions, steps::Overrides};

pub async fn refuse_unknown_overrides(catalog: &Catalog, root: &Process, overrides: &Overrides) -> Result<()> {
    let mut unknown: Vec<String> = overrides.keys().map(|name| parameter_key(name)).collect();
    let (mut waiting, mut seen) = (vec![root.clone()], HashSet::new());
    while let Some(process) = waiting.pop().filter(|_| !unknown.is_empty()) {
        unknown.retain(|key| !process.parameters.keys().any(|name| parameter_key(name) == *key));
        for step in &process.steps {
            let scripts = step.action.scripts();
            unknown.retain(|key| !scripts.iter().any(|sql| mentions_parameter(sql, Dialect::Mssql, key)));
            match (&step.action, process.connection_of(step)) {
                (Action::Process(nested), _) if seen.insert(nested.process.clone()) => {
                    waiting.push(definitions::runnable(&mut *catalog.db().await?, &nested.process).await?.process);
                }
                (Action::Procedure(call), Some(connection)) if !unknown.is_empty() => {
                    match parameter_keys(catalog, connection, &call.procedure).await {
                        Ok(keys) => unknown.retain(|key| !keys.contains(key)),
                        // An earlier step may create it; if not, the step itself will say what is wrong.
                        Err(_) => return Ok(()),
                    }
                }
                (Action::Report(step), _) if !unknown.is_empty() => {
                    let report: Report =
                        definitions::get_as(&mut *catalog.db().await?, Kind::Report, &step.report).await?;
                    unknown.retain(|key| !report_uses(&report, key));
                }
                _ => {}
            }
        }
    }
    let Some(name) = unknown.first() else { return Ok(()) };
    let hint = did_you_mean(name, root.parameters.keys().map(String::as_str));
    Err(ApiError::invalid(format!("`{}` has no parameter `{name}`, and none of its steps uses one{hint}", root.name)))
}

fn report_uses(report: &Report, key: &str) -> bool {
    let mut queries = report.sheets.iter().filter_map(|sheet| sheet.sql.as_deref());
    report.parameters.keys().any(|name| parameter_key(name) == key)
        || queries.any(|sql| mentions_parameter(sql, Dialect::Mssql, key))
}

async fn parameter_keys(catalog: &Catalog, connection: &str, procedure: &str) -> Result<Vec<String>> {
    let mut db = Database::named(catalog, connection).await?.connect().await?;
    let found = db.procedure(procedure).await;
    db.close().await;
    Ok(found?.parameters.iter().map(|parameter| parameter_key(&parameter.name)).collect())
}
