//! Starts each step when those before it have passed, and decides how the run ended.

use std::collections::BTreeSet;

use dpf_db::params;
use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio_util::sync::CancellationToken;

use super::{Progress, Runner, attempt::Finished, close::Ending, locked, recover, rows};
use crate::{ApiError, Result, SkipReason, Status};

impl Runner {
    /// Runs the steps and closes the run. An error means that the catalog was lost on the way.
    pub async fn finish(self) -> Result<Status> {
        self.tell(Progress::RunStarted { run: self.id() });
        let finished = CancellationToken::new();
        let stepping = async {
            let results = self.run_steps().await;
            finished.cancel();
            results
        };
        let (results, ()) = tokio::join!(stepping, self.journal.watch(&finished));
        let sessions = std::mem::take(&mut *locked(&self.idle_sessions));
        for session in sessions {
            session.db.close().await;
        }
        let ending = self.ending(&results);
        if let Err(error) = self.journal.close(&ending).await {
            // If the catalog is back, the run is closed now; if not, whoever comes next does it.
            let _ = recover::close_dead_runs(&self.catalog, Some(self.process.id)).await;
            let message = format!("Run {} was stopped because it could not write to the catalog: {error}", self.id());
            return Err(ApiError::failed(message));
        }
        Ok(ending.status)
    }

    /// One result for each step; `None` for a step that was never reached.
    async fn run_steps(&self) -> Vec<Option<Finished>> {
        let (steps, graph) = (&self.process.process.steps, &self.plan.graph);
        let mut results: Vec<Option<Finished>> = vec![None; steps.len()];
        let mut waiting_for: Vec<usize> = graph.predecessors.iter().map(Vec::len).collect();
        let mut ready: BTreeSet<usize> = (0..steps.len()).filter(|index| waiting_for[*index] == 0).collect();
        let mut running = FuturesUnordered::new();
        loop {
            let has_room = running.len() < self.process.process.max_parallel as usize && !self.halt.is_cancelled();
            let (index, finished) = match ready.first().copied().filter(|_| has_room) {
                Some(index) => {
                    ready.remove(&index);
                    let is_gated = graph.predecessors[index]
                        .iter()
                        .any(|before| results[*before].as_ref().is_some_and(|r| r.closes_gate));
                    let Some(skipped) = self.skip(index, is_gated) else {
                        running.push(async move { (index, self.run_step(index).await) });
                        continue;
                    };
                    (index, Some(skipped))
                }
                None => match running.next().await {
                    Some(finished) => finished,
                    None => return results,
                },
            };
            // After a critical failure `halt` is set, so nothing that becomes ready here will start.
            for next in graph.successors[index].iter().filter(|_| finished.is_some()) {
                waiting_for[*next] -= 1;
                if waiting_for[*next] == 0 {
                    ready.insert(*next);
                }
            }
            results[index] = finished;
        }
    }

    fn skip(&self, index: usize, is_gated: bool) -> Option<Finished> {
        let reason = self.plan.skips[index].or(is_gated.then_some(SkipReason::NoWork))?;
        if reason == SkipReason::NoWork {
            self.journal.add(&rows::SKIPS, params![self.id(), index + 1, reason]);
        }
        self.tell(Progress::StepSkipped { step: &self.process.process.steps[index].name, reason });
        Some(Finished { status: Status::Skipped, error: None, closes_gate: is_gated })
    }

    fn ending(&self, results: &[Option<Finished>]) -> Ending {
        let steps = &self.process.process.steps;
        let ran = || results.iter().enumerate().filter_map(|(index, result)| Some((index, result.as_ref()?)));
        let first =
            |wanted: &dyn Fn(usize, Status) -> bool| ran().find(|(index, result)| wanted(*index, result.status));
        let cancelled = first(&|_, status| status == Status::Cancelled);

        let (status, culprit) =
            if let Some(failed) = first(&|index, status| status == Status::Failed && steps[index].critical) {
                (Status::Failed, Some(failed))
            } else if cancelled.is_some() || results.iter().any(Option::is_none) {
                (Status::Cancelled, cancelled)
            } else if let Some(warned) = first(&|_, status| matches!(status, Status::Failed | Status::Warning)) {
                (Status::Warning, Some(warned))
            } else if self.found_no_work(results) {
                (Status::NoWork, None)
            } else {
                (Status::Success, None)
            };
        let error = match (status, self.journal.cancelled_by.get()) {
            (Status::Cancelled, Some(user)) => Some(format!("Cancelled by {user}")),
            (Status::Cancelled, None) => Some("Cancelled: the runner was told to stop".to_owned()),
            _ => culprit.and_then(|(_, result)| result.error.clone()),
        };
        let step = culprit.map(|(index, _)| steps[index].name.clone());
        Ending { status, step, error, leftovers: locked(&self.leftovers).clone() }
    }

    /// Some step found no work, and any step that did work only led up to a closed gate.
    fn found_no_work(&self, results: &[Option<Finished>]) -> bool {
        let with = |status| {
            (0..results.len()).filter(move |index| results[*index].as_ref().is_some_and(|r| r.status == status))
        };
        let gates =
            with(Status::NoWork).filter(|index| results[*index].as_ref().is_some_and(|result| result.closes_gate));
        let before_gates: Vec<Vec<bool>> = gates.map(|gate| self.plan.graph.upstream(gate)).collect();
        with(Status::NoWork).next().is_some()
            && with(Status::Success).all(|step| before_gates.iter().any(|before| before[step]))
    }
}
