//! Reads from the catalog and the servers what a driver will hold a copy of.

use std::collections::{HashSet, VecDeque, hash_map::Entry};

use dpf_db::{Dialect, Target};
use dpf_model::{Action, ConnectionDefinition, Kind, Process, Step, name_key};

use super::{Place, Survey};
use crate::{ApiError, Result, catalog::Catalog, connections::Database, definitions, tsql::share_a_server};

pub async fn survey(catalog: &Catalog, process: &str) -> Result<Survey> {
    let catalog_database = catalog.target().database_name();
    if catalog.dialect() != Dialect::Mssql || catalog_database.is_empty() {
        return Err(ApiError::invalid(format!(
            "A driver procedure logs to a catalog in a named database on SQL Server, and this one is in {}",
            catalog.target().describe()
        )));
    }
    let mut survey = Survey { catalog_key: catalog.key().to_owned(), catalog_database, ..Survey::default() };
    let mut db = catalog.db().await?;
    for stored in definitions::list(&mut db, Kind::Connection).await? {
        let Ok(ConnectionDefinition { name, url }) = stored.definition.try_into() else { continue };
        let target = Target::parse(&url)?;
        if share_a_server(&target, catalog.target()) && !target.database_name().is_empty() {
            survey.places.insert(name_key(&name), Place { database: target.database_name(), version: stored.version });
        }
    }
    for stored in definitions::list(&mut db, Kind::BusinessError).await? {
        let error: Option<dpf_model::BusinessError> = stored.definition.try_into().ok();
        survey.errors.extend(error.map(|error| (error.number, error)));
    }

    let (mut waiting, mut seen) = (VecDeque::from([process.to_owned()]), HashSet::new());
    while let Some(name) = waiting.pop_front() {
        if !seen.insert(name_key(&name)) {
            continue;
        }
        let runnable = definitions::runnable(&mut db, &name).await?;
        for step in runnable.process.steps.iter().filter(|step| step.enabled) {
            match &step.action {
                Action::Process(nested) => waiting.push_back(nested.process.clone()),
                Action::Procedure(call) => {
                    describe(catalog, &mut survey, &runnable.process, step, &call.procedure).await?;
                }
                _ => {}
            }
        }
        survey.processes.push(runnable);
    }
    Ok(survey)
}

async fn describe(catalog: &Catalog, survey: &mut Survey, process: &Process, step: &Step, name: &str) -> Result<()> {
    let Some((connection, _)) = survey.place(process, step) else { return Ok(()) };
    if let Entry::Vacant(unknown) = survey.procedures.entry((connection.clone(), name.to_owned())) {
        let mut db = Database::named(catalog, &connection).await?.connect().await?;
        let found = db.procedure(name).await;
        db.close().await;
        let place = |error| ApiError::invalid(format!("Step `{}` of `{}`: {error}", step.name, process.name));
        unknown.insert(found.map_err(place)?);
    }
    Ok(())
}
