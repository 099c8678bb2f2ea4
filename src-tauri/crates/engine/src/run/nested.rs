//! A `process` step: a whole run inside a step.

use dpf_db::params;
use dpf_model::steps::ProcessStep;
use futures_util::future::BoxFuture;

use super::{RunRequest, Runner, plan, rows::AttemptId, start};
use crate::{
    Origin, Result, RunId, Status, definitions,
    steps::{self, StepError, StepReport, Verdict},
};

impl Runner {
    pub(super) fn run_nested<'a>(
        &'a self,
        id: AttemptId<'a>,
        nested: &'a ProcessStep,
        report: &'a mut StepReport,
    ) -> BoxFuture<'a, Result<(), StepError>> {
        Box::pin(async move {
            let earlier = self.earlier_child(id, &nested.process).await?;
            if let Some((run, _)) = earlier.filter(|(_, status)| status.is_done()) {
                report.comment = Some(format!("Already done by run {run}"));
                return Ok(());
            }
            let cancel = self.cancel.child_token();
            let request = RunRequest {
                resume: earlier.is_some(),
                overrides: self.parameters.overrides.clone(),
                parent: Some((self.id(), id.name.to_owned())),
                cancel: cancel.clone(),
                progress: self.progress.clone(),
                ..RunRequest::new(&nested.process, Origin::Process)
            };
            let child = start(&self.catalog, request).await?;
            let run = child.id();
            // A task of its own keeps the stack shallow. It is told to stop, never dropped: it must close its run.
            let mut finishing = tokio::spawn(child.finish());
            let (joined, stop) = tokio::select! {
                joined = &mut finishing => (joined, None),
                stop = steps::stop_requested(&self.process.process.steps[id.number - 1], &self.cancel) => {
                    cancel.cancel();
                    (finishing.await, Some(stop))
                }
            };
            match (joined.map_err(|error| StepError::new(error.to_string()))??, stop) {
                (Status::Success, _) => {}
                (Status::NoWork, _) => report.verdict = Verdict::NoWork,
                (Status::Warning, _) => {
                    report.verdict =
                        Verdict::Problem(StepError { status: Status::Warning, ..self.explain(run, nested).await? });
                }
                (Status::Cancelled, Some(stop)) => return Err(stop),
                // Someone cancelled the nested run alone: a retry would undo their decision.
                (Status::Cancelled, None) => {
                    return Err(StepError { status: Status::Cancelled, ..self.explain(run, nested).await? });
                }
                _ => return Err(self.explain(run, nested).await?),
            }
            Ok(())
        })
    }

    /// If this step already started its process, in an earlier try or in a run that this one resumes:
    /// that process's latest run, to be resumed so that its finished steps run only once.
    async fn earlier_child(&self, id: AttemptId<'_>, process: &str) -> Result<Option<(RunId, Status)>> {
        let mut db = self.catalog.db().await?;
        let process = definitions::process_id(&mut db, process).await?;
        let mut parent = Some(self.id());
        while let Some(run) = parent {
            let sql =
                "select count(*) from ProcessLog where Parent_Log_ID = ? and Parent_Step_Name = ? and Process_ID = ?";
            if db.one::<bool>(sql, &params![run, id.name, process]).await? {
                return plan::last_run(&mut db, process, RunId::MAX).await;
            }
            let resumed =
                db.one("select Resumed_Log_ID from ProcessLog where ProcessLog_ID = ?", &params![run]).await?;
            parent = if self.plan.forced[id.number - 1] { None } else { resumed };
        }
        Ok(None)
    }

    async fn explain(&self, run: RunId, nested: &ProcessStep) -> Result<StepError> {
        let sql = "select Outcome, Error_Step_Name, Error_Message from ProcessLog where ProcessLog_ID = ?";
        let (status, step, error): (Status, Option<String>, Option<String>) =
            self.catalog.db().await?.one(sql, &params![run]).await?;
        let place = step.map(|step| format!(" at step `{step}`")).unwrap_or_default();
        let verb = match status {
            Status::Warning => "warned".to_owned(),
            Status::Failed => "failed".to_owned(),
            other => format!("was {}", other.words()),
        };
        Ok(StepError::new(format!("`{}` (run {run}) {verb}{place}: {}", nested.process, error.unwrap_or_default())))
    }
}
