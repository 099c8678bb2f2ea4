use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use dpf_model::{Action, Kind, Step, TestCase, name_key};
use serde::{Deserialize, Serialize};
use specta::Type;
use tokio_util::sync::CancellationToken;

use crate::{
    Result, Studio,
    bench::{
        self, Trial, TrialResult,
        cases::{self, CaseResult, Mismatch},
    },
    connections::Database,
    definitions,
    mail::would_send::{self, WouldSend},
};

operations!(BenchOperations {
    try_step(TryStep) -> Tried;
    run_test_case(RunTestCase) -> CaseResult;
    cancel_test(String) -> ();
    suggest_watched_tables(StepOn) -> Vec<String>;
});

#[derive(Debug, Deserialize, Type)]
pub struct TryStep {
    /// Any unique text, for `cancel_test`.
    pub id: String,
    pub trial: Trial,
    /// A case whose expectations to compare the result with.
    pub case: Option<TestCase>,
}

#[derive(Debug, Serialize, Type)]
pub struct Tried {
    #[serde(flatten)]
    pub result: TrialResult,
    pub mismatches: Vec<Mismatch>,
    pub mail: Vec<WouldSend>,
}

#[derive(Debug, Deserialize, Type)]
pub struct RunTestCase {
    pub id: String,
    pub name: String,
}

#[derive(Debug, Deserialize, Type)]
pub struct StepOn {
    pub connection: String,
    pub step: Step,
}

fn under_way() -> MutexGuard<'static, BTreeMap<String, CancellationToken>> {
    static UNDER_WAY: Mutex<BTreeMap<String, CancellationToken>> = Mutex::new(BTreeMap::new());
    UNDER_WAY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `cancel_test` stops it, and so does closing the window, which waits for it.
pub(super) async fn cancellable<F: Future>(
    studio: &Studio,
    id: String,
    work: impl FnOnce(CancellationToken) -> F,
) -> F::Output {
    let cancel = studio.closing.child_token();
    under_way().insert(id.clone(), cancel.clone());
    let output = studio.runs.track_future(work(cancel)).await;
    under_way().remove(&id);
    output
}

pub async fn try_step(studio: &Studio, TryStep { id, trial, case }: TryStep) -> Result<Tried> {
    let catalog = &studio.catalog()?;
    let trial = &trial;
    let result =
        cancellable(studio, id, |cancel| async move { bench::try_step(catalog, trial, &cancel).await }).await?;
    let mail = would_send::after(catalog, trial, &result).await?;
    Ok(Tried { mail, mismatches: case.map(|case| cases::mismatches(&case, &result)).unwrap_or_default(), result })
}

pub async fn run_test_case(studio: &Studio, RunTestCase { id, name }: RunTestCase) -> Result<CaseResult> {
    let catalog = &studio.catalog()?;
    let case: &TestCase = &definitions::get_as(&mut *catalog.db().await?, Kind::Test, &name).await?;
    Ok(cancellable(studio, id, |cancel| async move { cases::run_case(catalog, case, &cancel).await }).await)
}

pub async fn cancel_test(_: &Studio, id: String) -> Result<()> {
    under_way().get(&id).inspect(|cancel| cancel.cancel());
    Ok(())
}

/// The existing tables that the step, or its procedure, seems to write.
pub async fn suggest_watched_tables(studio: &Studio, StepOn { connection, step }: StepOn) -> Result<Vec<String>> {
    let mut db = Database::named(&studio.catalog()?, &connection).await?.connect().await?;
    let source = match &step.action {
        Action::Procedure(call) => db.procedure(&call.procedure).await.ok().and_then(|procedure| procedure.source),
        _ => None,
    };
    let (written, existing) = (bench::written_tables(&step, source.as_deref(), db.dialect()), db.tables().await);
    db.close().await;
    let is_written = |table: &dpf_db::ObjectName| {
        let is_in_schema = |schema: &String| table.schema.as_deref().map(name_key) == Some(name_key(schema));
        written
            .iter()
            .any(|own| name_key(&own.name) == name_key(&table.name) && own.schema.as_ref().is_none_or(is_in_schema))
    };
    Ok(existing?.into_iter().filter(is_written).map(|table| table.to_string()).collect())
}
