//! One step of a run: its tries, its transaction and its log rows.

use std::{
    sync::{Arc, Mutex},
    time::Instant,
};

use dpf_db::{
    Dialect, ErrorKind, Fate, OnMessage, params,
    script::{Discard, tokenize},
};
use dpf_model::{Action, Step, name_key};

use super::{
    Progress, Runner, locked, recover,
    rows::{self, AttemptId, End, SessionRef, StartDetail},
};
use crate::{
    Status,
    steps::{self, MessageBudget, Session, StepContext, StepError, StepReport, Verdict},
};

#[derive(Debug, Clone)]
pub(super) struct Finished {
    pub status: Status,
    pub error: Option<String>,
    pub closes_gate: bool,
}

/// What one try has gathered so far.
struct Attempt<'a> {
    id: AttemptId<'a>,
    step: &'a Step,
    session: Option<Session>,
    start: StartDetail,
    report: StepReport,
    messages: Arc<Mutex<MessageBudget>>,
}

impl Runner {
    /// `None` when the run halted before the step could start.
    pub(super) async fn run_step(&self, index: usize) -> Option<Finished> {
        let step = &self.process.process.steps[index];
        let (mut finished, mut leftover) = (None, None);
        for number in 1..=step.retries + 1 {
            let id = AttemptId { run: self.id(), number: index + 1, attempt: number, name: &step.name };
            let mut attempt = Attempt {
                id,
                step,
                session: None,
                start: StartDetail::default(),
                report: StepReport::default(),
                messages: Arc::default(),
            };
            let began = Instant::now();
            let prepared = self.prepare(&mut attempt, &mut leftover).await;
            if self.halt.is_cancelled() || self.log_start(id, &attempt.start).await.is_err() {
                break;
            }
            let result = match prepared {
                Ok(()) => self.work(&mut attempt, &mut leftover).await,
                Err(error) => Err(error),
            };
            let failed = matches!(&result, Err(error) if error.status == Status::Failed);
            let will_retry = failed && number <= step.retries && !attempt.report.detail.in_doubt;
            finished = Some(self.log_end(attempt, result, began, will_retry).await);
            if !will_retry {
                break;
            }
            if self.halt.run_until_cancelled(tokio::time::sleep(step.delay_before_retry())).await.is_none() {
                // It still had tries left, so a cancel is what ended it.
                if let Some(finished) = finished.as_mut().filter(|_| self.cancel.is_cancelled()) {
                    finished.status = Status::Cancelled;
                }
                break;
            }
        }
        locked(&self.leftovers).extend(leftover);
        finished
    }

    /// Connects, and opens the transaction if that gives a ticket for the start row.
    async fn prepare(&self, attempt: &mut Attempt<'_>, leftover: &mut Option<SessionRef>) -> Result<(), StepError> {
        let step = attempt.step;
        attempt.start.repeatable = steps::has_one_transaction(step) || steps::resumes_by_itself(step);
        let Some(database) = self.process.process.connection_of(step).and_then(|name| self.databases.get(name)) else {
            return Ok(());
        };
        let connecting = async {
            if let Some(session) = leftover.as_ref() {
                recover::stop_session(database, session).await?;
                *leftover = None;
            }
            let rested = {
                let mut idle = locked(&self.idle_sessions);
                idle.iter()
                    .position(|session| session.database.name == database.name)
                    .map(|index| idle.swap_remove(index))
            };
            // A rested connection may have been dropped meanwhile; its BEGIN shows that, at no cost.
            if let Some(mut session) = rested.filter(|_| wants_ticket(step)) {
                if let Some(ticket) = session.next_ticket.take() {
                    return Ok::<_, StepError>((session, Some(ticket)));
                }
                if let Ok(ticket) = session.db.begin_step_with_ticket().await {
                    return Ok((session, ticket));
                }
            }
            let mut session = Session::open(database).await?;
            let ticket = if wants_ticket(step) { session.db.begin_step_with_ticket().await? } else { None };
            Ok((session, ticket))
        };
        let (mut session, ticket) = tokio::select! {
            biased;
            connected = connecting => connected?,
            stop = steps::stop_requested(step, &self.cancel) => return Err(stop),
        };
        session.listen(self.message_logger(attempt));
        attempt.start.session = session.id.clone().map(|id| SessionRef { connection: database.name.clone(), id });
        attempt.start.ticket = ticket;
        attempt.session = Some(session);
        Ok(())
    }

    async fn log_start(&self, id: AttemptId<'_>, detail: &StartDetail) -> crate::Result<()> {
        self.journal.add(&rows::STEPS, id.start_row(self.catalog.now(), detail));
        self.journal.flush().await?;
        self.tell(Progress::StepStarted { step: id.name, attempt: id.attempt });
        Ok(())
    }

    fn message_logger(&self, attempt: &Attempt<'_>) -> OnMessage {
        let (journal, catalog, progress) = (Arc::downgrade(&self.journal), self.catalog.clone(), self.progress.clone());
        let (process, step, budget) =
            (self.process.process.name.clone(), attempt.step.name.clone(), attempt.messages.clone());
        let AttemptId { run, number, attempt, .. } = attempt.id;
        Arc::new(move |text| {
            let Some((position, text)) = locked(&budget).keep(&text) else { return };
            progress(&process, Progress::Message { step: &step, text: &text });
            if let Some(journal) = journal.upgrade() {
                journal.add(&rows::MESSAGES, params![run, number, attempt, position, catalog.now(), text]);
            }
        })
    }

    /// Does the step and commits it. On an error its transaction is undone, or the report says that nobody knows.
    async fn work(&self, attempt: &mut Attempt<'_>, leftover: &mut Option<SessionRef>) -> Result<(), StepError> {
        let step = attempt.step;
        if let Action::Process(nested) = &step.action {
            return self.run_nested(attempt.id, nested, &mut attempt.report).await;
        }
        let executed = tokio::select! {
            biased;
            result = self.execute(attempt) => result,
            stop = steps::stop_requested(step, &self.cancel) => Err(stop),
        };
        // From here on nothing cancels it: a commit that is cut short leaves a doubt.
        let (mut error, was_committing) = match executed {
            Ok(()) => match self.commit(attempt).await {
                Ok(()) => return Ok(()),
                Err(error) => (error, true),
            },
            Err(error) => (error, false),
        };
        let dialect = attempt.session.as_ref().map(Session::dialect);
        let is_lost = error.kind == ErrorKind::Connection;
        if let Some(mut session) = attempt.session.take() {
            let database = session.database.clone();
            if !error.was_stopped && !is_lost && session.db.rollback_step().await.is_ok() {
                session.db.close().await;
            } else if let Err(cause) = session.stop().await {
                error.details.push(format!("Its statement may still be running on the server: {}", cause.message));
                leftover.clone_from(&attempt.start.session);
            }
            if was_committing && is_lost {
                match recover::fate(&database, attempt.start.ticket.as_deref()).await {
                    Fate::Committed => return Ok(()),
                    Fate::RolledBack => {}
                    Fate::Unknown => {
                        attempt.report.detail.in_doubt = true;
                        error.details.push(
                            "The connection broke during COMMIT, so the step's work may have been kept.".to_owned(),
                        );
                        return Err(error);
                    }
                }
            }
        }
        if steps::has_one_transaction(step) {
            attempt.report.roll_back();
            error.advise_on_transactions();
        }
        Err(steps::apply_registry(&self.catalog, error, dialect, attempt.report.detail.return_code).await)
    }

    async fn execute(&self, attempt: &mut Attempt<'_>) -> Result<(), StepError> {
        let say = self.message_logger(attempt);
        let must_begin = steps::has_one_transaction(attempt.step) && attempt.start.ticket.is_none();
        if let Some(session) = attempt.session.as_mut().filter(|_| must_begin) {
            session.db.begin_step().await?;
        }
        steps::execute(&mut StepContext {
            catalog: &self.catalog,
            process: &self.process,
            step: attempt.step,
            number: attempt.id.number,
            run: Some(self.id()),
            parameters: &self.parameters,
            session: attempt.session.as_mut(),
            results: &mut Discard,
            say,
            report: &mut attempt.report,
        })
        .await
    }

    async fn commit(&self, attempt: &mut Attempt<'_>) -> Result<(), StepError> {
        let Some(session) = attempt.session.as_mut().filter(|_| steps::has_one_transaction(attempt.step)) else {
            return Ok(());
        };
        if attempt.start.ticket.is_none() || !attempt.report.values.is_empty() {
            let AttemptId { run, number, attempt: try_number, .. } = attempt.id;
            let values = serde_json::to_string(&attempt.report.values).map_err(crate::ApiError::from)?;
            self.journal.add(&rows::COMMITS, params![run, number, try_number, values]);
            self.journal.flush().await?;
        }
        if attempt.start.ticket.is_none() || !attempt.report.session_is_clean || !self.is_followed_at_once(attempt.id) {
            return Ok(session.db.commit_step().await?);
        }
        session.next_ticket = session.db.commit_step_and_begin().await?;
        attempt.report.session_is_clean = session.next_ticket.is_some();
        Ok(())
    }

    /// Whether the next thing that this run does is a transaction on the same connection, which may then begin with
    /// this step's COMMIT. In any other case that transaction could stay open and idle for hours.
    fn is_followed_at_once(&self, AttemptId { number: next, .. }: AttemptId<'_>) -> bool {
        let process = &self.process.process;
        let Some([step, following]) = process.steps.get(next - 1..=next) else { return false };
        self.plan.is_chain
            && self.plan.skips[next].is_none()
            && wants_ticket(following)
            && process.connection_of(step) == process.connection_of(following)
    }

    async fn log_end(
        &self,
        attempt: Attempt<'_>,
        result: Result<(), StepError>,
        began: Instant,
        will_retry: bool,
    ) -> Finished {
        let Attempt { id, step, session, start, mut report, .. } = attempt;
        let (now, was_kept) = (self.catalog.now(), result.is_ok());
        if let Err(error) = result {
            report.verdict = Verdict::Problem(error);
        }
        if report.verdict == Verdict::GateClosed && self.plan.passed_before_failure.contains(&name_key(&step.name)) {
            report.verdict = Verdict::NoWork;
            report.comment =
                Some("Nothing new, but the last run failed after this gate, so the later steps run".to_owned());
        }
        let status = report.status();
        let error = if let Verdict::Problem(error) = &report.verdict { Some(error) } else { None };
        report.detail.gate_closed = report.verdict == Verdict::GateClosed;
        let is_done = was_kept && status.is_done();
        let end = End {
            status,
            is_done,
            rows: report.rows,
            comment: report.comment.as_deref(),
            detail: &report.detail,
            error,
        };
        self.journal.add(&rows::STEPS, id.end_row(now, &end));
        for data_error in &report.data_errors {
            self.journal.add(&rows::DATA_ERRORS, id.data_error_row(now, data_error));
        }
        for value in report.values.iter().filter(|_| was_kept || report.detail.in_doubt) {
            let process = self.process.id;
            self.journal.add_statements(if was_kept {
                value.saving(process, now)
            } else {
                value.doubting(process, now)
            });
        }
        self.journal.add_statements(report.records);
        // Before any await, so that no other step can start after this row's time.
        if !will_retry && (status == Status::Cancelled || (status == Status::Failed && step.critical)) {
            self.halt.cancel();
        }
        self.tell(Progress::StepEnded { step: &step.name, status, took: began.elapsed(), rows: &report.rows, error });

        // With a ticket, a crash before this row is written loses nothing, so it can wait for the next start row.
        if start.ticket.is_none() || status != Status::Success || !report.values.is_empty() {
            let _ = self.journal.flush().await;
        }
        match session {
            Some(session) if report.session_is_clean && was_kept => locked(&self.idle_sessions).push(session),
            Some(session) => session.db.close().await,
            None => {}
        }
        Finished { status, error: error.map(rows::error_text), closes_gate: report.detail.gate_closed }
    }
}

/// Asking for a ticket is a query, after which PostgreSQL refuses SET TRANSACTION.
fn wants_ticket(step: &Step) -> bool {
    let starts_with_set = |sql: &&str| tokenize(sql, Dialect::Postgres).next().is_some_and(|token| token.is("set"));
    steps::has_one_transaction(step) && !step.action.scripts().iter().any(starts_with_set)
}
