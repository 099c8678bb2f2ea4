//! The connections of one try, each inside a transaction that cannot commit, and the steps performed on them.

use std::sync::{Arc, Mutex, PoisonError};

use dpf_db::{Connection, ErrorKind, OnMessage, script::RowSink};
use dpf_model::{Action, BusinessError, Kind, Step, StepGraph};
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::{
    ApiError, Result, SkipReason, Status,
    catalog::Catalog,
    connections::Database,
    definitions::{self, Runnable},
    history::{ErrorView, StepView},
    steps::{self, DataError, Parameters, Session, StepContext, StepError, StepReport, Verdict},
};

const SAVEPOINT: &str = "dpf_step";

pub(super) type Messages = Arc<Mutex<(steps::MessageBudget, Vec<String>)>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ready,
    Lent,
    /// An error took the whole transaction with it, so nothing more may run here.
    Undone,
    /// We gave up on a statement, which must be stopped on the server.
    Busy,
}

pub(super) struct Stage<'a> {
    catalog: &'a Catalog,
    keeps_changes: bool,
    pub cancel: &'a CancellationToken,
    sessions: Vec<(Session, State)>,
    pub notes: Vec<String>,
    pub data_errors: Vec<DataError>,
    pub inner_steps: Vec<StepView>,
    /// With `keeps_changes`: no step has committed anything.
    pub undid_everything: bool,
}

pub(super) async fn view_of(catalog: &Catalog, error: &StepError) -> ErrorView {
    let registered = async {
        let (mut db, number) = (catalog.db().await.ok()?, error.business_error?.to_string());
        definitions::find_as::<BusinessError>(&mut db, Kind::BusinessError, &number).await.ok()?
    };
    let advice = registered.await.map(|entry| entry.advice).filter(|advice| !advice.is_empty());
    ErrorView {
        code: error.code.clone(),
        message: error.full_text(),
        line: error.line,
        business_error: error.business_error,
        advice,
    }
}

impl<'a> Stage<'a> {
    pub fn new(catalog: &'a Catalog, keeps_changes: bool, cancel: &'a CancellationToken) -> Self {
        let (sessions, notes, data_errors, inner_steps) = Default::default();
        Self { catalog, keeps_changes, cancel, sessions, notes, data_errors, inner_steps, undid_everything: true }
    }

    fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|own| own == note) {
            self.notes.push(note.to_owned());
        }
    }

    /// Where set-up SQL, watched tables and the query go: the step's connection, or its first nested step's.
    pub async fn first_connection(&mut self, process: &Runnable, index: usize) -> Result<String> {
        let mut waiting = vec![(process.process.steps[index].clone(), process.process.connection.clone())];
        while let Some((step, default)) = waiting.pop() {
            if let Action::Process(nested) = &step.action {
                let inner = definitions::runnable(&mut *self.catalog.db().await?, &nested.process).await?.process;
                waiting.extend(inner.steps.into_iter().rev().map(|step| (step, inner.connection.clone())));
            } else if let Some(connection) = step.connection.or(default).filter(|_| step.action.needs_connection()) {
                return Ok(connection);
            }
        }
        Err(ApiError::invalid(
            "This step has no connection of its own, so it cannot have set-up SQL, watched tables or a query",
        ))
    }

    /// The position of this connection's session. Two names for one database share it, or they would block each other.
    async fn session(&mut self, connection: &str) -> Result<usize> {
        let database = Database::named(self.catalog, connection).await?;
        let is_same = |(session, _): &(Session, State)| session.database.endpoint.target == database.endpoint.target;
        match self.sessions.iter().position(is_same) {
            Some(index) if self.sessions[index].1 == State::Ready => return Ok(index),
            Some(_) => {
                return Err(ApiError::failed(
                    "The step ended the test's transaction, so nothing after it can be shown",
                ));
            }
            None => {}
        }
        let opening = async {
            let mut session = Session::open(&database).await?;
            if !self.keeps_changes {
                session.is_sandboxed = true;
                session.db.begin_sandbox().await?;
            }
            Ok::<_, ApiError>(session)
        };
        self.sessions.push((self.cancel.run_until_cancelled(opening).await.ok_or_else(cancelled)??, State::Ready));
        Ok(self.sessions.len() - 1)
    }

    /// For SQL of the test's own, before or after the step. Tell `take_back` how it went.
    pub async fn lend(&mut self, connection: &str) -> Result<&mut dyn Connection> {
        let index = self.session(connection).await?;
        let (session, state) = &mut self.sessions[index];
        *state = State::Lent;
        Ok(session.db.as_mut())
    }

    /// `None` means that the work was cancelled.
    pub fn take_back(&mut self, outcome: Option<Result<()>>) -> Result<()> {
        for (_, state) in self.sessions.iter_mut().filter(|(_, state)| *state == State::Lent) {
            *state = match outcome {
                Some(Ok(())) => State::Ready,
                Some(Err(_)) => State::Undone,
                None => State::Busy,
            };
        }
        outcome.ok_or_else(cancelled)?
    }

    pub fn perform<'b>(
        &'b mut self,
        process: &'b Runnable,
        index: usize,
        parameters: &'b Parameters,
        results: &'b mut dyn RowSink,
        messages: &'b Messages,
    ) -> BoxFuture<'b, Result<StepView>> {
        Box::pin(async move {
            let step = &process.process.steps[index];
            let session = match process.process.connection_of(step) {
                Some(connection) => self.session(connection).await.map(Some),
                None => Ok(None),
            };
            let (started, mut report) = (self.catalog.now(), StepReport::default());
            let result = match (&step.action, session) {
                (_, Err(_)) if self.cancel.is_cancelled() => Err(steps::stop_requested(step, self.cancel).await),
                (_, Err(error)) => Err(error.into()),
                (Action::Process(nested), _) => {
                    self.perform_all(&nested.process, parameters, results, messages, &mut report).await
                }
                (_, Ok(session)) => {
                    let context = (process, index, parameters);
                    self.perform_one(context, session, results, listener(messages), &mut report).await
                }
            };
            if let Err(error) = result {
                report.verdict = Verdict::Problem(error);
            }
            let error = match &report.verdict {
                Verdict::Problem(error) => Some(view_of(self.catalog, error).await),
                _ => None,
            };
            report.detail.gate_closed = report.verdict == Verdict::GateClosed;
            self.data_errors.append(&mut report.data_errors);
            Ok(StepView {
                status: report.status(),
                rows: report.rows,
                error,
                started: Some(started),
                ended: Some(self.catalog.now()),
                comment: report.comment,
                detail: report.detail,
                ..StepView::new(&step.name, Some(step))
            })
        })
    }

    async fn perform_one(
        &mut self,
        (process, index, parameters): (&Runnable, usize, &Parameters),
        session: Option<usize>,
        results: &mut dyn RowSink,
        say: OnMessage,
        report: &mut StepReport,
    ) -> Result<(), StepError> {
        let (step, catalog, keeps_changes) = (&process.process.steps[index], self.catalog, self.keeps_changes);
        let is_one_transaction = steps::has_one_transaction(step);
        // A kind that commits piece by piece undoes its own failures, here as in a run.
        let is_wrapped = is_one_transaction || (!keeps_changes && !steps::resumes_by_itself(step));
        let mut slot = session.map(|index| &mut self.sessions[index]);
        let working = async {
            let mut session = slot.as_mut().map(|(session, _)| session);
            if let Some(session) = session.as_deref_mut() {
                session.listen(say.clone());
                if is_wrapped {
                    session.begin_or_save(SAVEPOINT).await?;
                }
            }
            let (number, report) = (index + 1, &mut *report);
            let context = &mut StepContext {
                catalog,
                process,
                step,
                number,
                run: None,
                parameters,
                session,
                results,
                say,
                report,
            };
            steps::execute(context).await?;
            match context.session.as_deref_mut().filter(|_| !keeps_changes) {
                Some(session) => Ok(session.db.check_deferred().await?),
                None => Ok(()),
            }
        };
        let mut result = tokio::select! {
            biased;
            result = working => result,
            stop = steps::stop_requested(step, self.cancel) => Err(stop),
        };
        let dialect = slot.as_ref().map(|(session, _)| session.dialect());
        if let Some((session, state)) = slot {
            if result.is_ok() && is_wrapped {
                result = session.commit_or_release(SAVEPOINT).await.map_err(Into::into);
            }
            *state = match &result {
                Err(error) if error.was_stopped || error.kind == ErrorKind::Connection => State::Busy,
                Err(_) if is_wrapped && session.roll_back_to(SAVEPOINT).await.is_err() => State::Undone,
                _ => State::Ready,
            };
        }
        self.undid_everything &= result.is_err() && is_one_transaction;
        if keeps_changes && result.is_ok() && !report.values.is_empty() {
            self.note("The step's saved values did not move, so its next run starts from the same place and may repeat this work.");
        }
        let Err(mut error) = result else { return Ok(()) };
        if is_one_transaction {
            report.roll_back();
        }
        self.explain(step, &mut error);
        Err(steps::apply_registry(catalog, error, dialect, report.detail.return_code).await)
    }

    fn explain(&mut self, step: &Step, error: &mut StepError) {
        let is_sandboxed = !self.keeps_changes;
        if error.kind == ErrorKind::TransactionControl && is_sandboxed {
            error.details.push("Nothing was kept: a test never lets a step end its transaction.".to_owned());
        }
        if steps::has_one_transaction(step) {
            error.advise_on_transactions();
        } else if is_sandboxed && error.kind == ErrorKind::TransactionControl {
            self.note("A real run allows this, since the step has `transaction = false`. To try it, keep the changes (--commit).");
        } else if is_sandboxed && !steps::resumes_by_itself(step) {
            self.note("The step has `transaction = false`, so a real run would keep what it did before the error.");
        }
    }

    /// A nested process's steps, one at a time, each seeing what the earlier ones did.
    async fn perform_all(
        &mut self,
        name: &str,
        outer: &Parameters,
        results: &mut dyn RowSink,
        messages: &Messages,
        report: &mut StepReport,
    ) -> Result<(), StepError> {
        let inner = definitions::runnable(&mut *self.catalog.db().await?, name).await?;
        let (parameters, environment) =
            (Parameters::resolve(&inner.process, outer.overrides.clone())?, self.catalog.environment().await?);
        if self.keeps_changes && !inner.process.environments.contains(&environment) {
            return Err(StepError::new(format!("`{name}` does not run in {environment}")));
        }
        let graph = StepGraph::new(&inner.process.steps);
        let mut gated = vec![false; inner.process.steps.len()];
        let mut statuses = Vec::new();
        for index in graph.order() {
            let step = &inner.process.steps[index];
            gated[index] = graph.predecessors[index].iter().any(|before| gated[*before]);
            let skipped_because = SkipReason::of(step, environment).or(gated[index].then_some(SkipReason::NoWork));
            let view = match skipped_because {
                Some(_) => {
                    StepView { status: Status::Skipped, skipped_because, ..StepView::new(&step.name, Some(step)) }
                }
                None => self.perform(&inner, index, &parameters, results, messages).await?,
            };
            gated[index] |= view.detail.gate_closed;
            let (status, error) = (view.status, view.error.as_ref().map(|error| error.message.clone()));
            statuses.push(status);
            self.inner_steps.push(StepView { name: format!("{name} › {}", step.name), ..view });
            let Some(error) = error else { continue };
            let problem = StepError { status, ..StepError::new(format!("`{name}` at step `{}`: {error}", step.name)) };
            if status == Status::Cancelled || (status == Status::Failed && step.critical) {
                return Err(problem);
            } else if report.verdict == Verdict::Success {
                report.verdict = Verdict::Problem(StepError { status: Status::Warning, ..problem });
            }
        }
        if report.verdict == Verdict::Success
            && statuses.contains(&Status::NoWork)
            && !statuses.contains(&Status::Success)
        {
            report.verdict = Verdict::NoWork;
        }
        Ok(())
    }

    /// Undoes and disconnects. False means that a script forced a commit through a sandbox.
    pub async fn close(&mut self) -> Result<bool> {
        let (mut is_undone, mut trouble) = (true, None);
        for (mut session, state) in std::mem::take(&mut self.sessions) {
            let ended = match state {
                State::Busy => None,
                _ if session.is_sandboxed => session.db.end_sandbox().await.ok(),
                _ => session.db.rollback_step().await.ok().map(|()| true),
            };
            is_undone &= ended != Some(false);
            match ended {
                Some(_) => session.db.close().await,
                None => trouble = session.stop().await.err().or(trouble),
            }
        }
        trouble.filter(|_| is_undone).map_or(Ok(is_undone), |error| Err(error.into()))
    }
}

fn cancelled() -> ApiError {
    ApiError::failed("Cancelled")
}

fn listener(messages: &Messages) -> OnMessage {
    let messages = messages.clone();
    Arc::new(move |text| {
        let mut messages = messages.lock().unwrap_or_else(PoisonError::into_inner);
        let (budget, kept) = &mut *messages;
        kept.extend(budget.keep(&text).map(|(_, text)| text));
    })
}
