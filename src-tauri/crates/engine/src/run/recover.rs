//! Closes runs whose runner has died. Death is a lock that can be taken, never a time-out.

use dpf_db::{DbError, Fate, from_row, params, script::RowCounts};
use futures_util::future::join_all;

use super::{
    close::Ending,
    rows::{self, AttemptId, End, SessionRef, StartDetail},
};
use crate::{
    ApiError, ProcessId, Result, RunId, Status,
    catalog::{Catalog, Db},
    connections::Database,
    home,
    saved_values::NewValue,
    steps::{STOP_PATIENCE, StepDetail, StepError},
};

from_row! {
    /// A run that holds its process.
    pub struct Holder {
        pub run: RunId,
        pub process: ProcessId,
        status: Status,
        lock: Option<String>,
        machine: String,
        leftovers: Option<String>,
    }
}

impl Holder {
    pub fn was_running(&self) -> bool {
        self.status == Status::Running
    }
}

const HOLDERS: &str = "select ProcessLog_ID, Process_ID, Outcome, Runner_Lock, Machine, Leftover_Sessions from ProcessLog where Holds_Process = 1";

from_row! {
    /// An attempt with a start row and no end row.
    struct Open {
        number: usize,
        attempt: u32,
        name: String,
        detail: Option<String>,
        /// Present once it had begun to commit.
        saved_values: Option<String>,
    }
}

const OPEN_ATTEMPTS: &str = "
    select s.Step_Num, s.Attempt, s.Step_Name, s.Detail, c.Saved_Values from ProcessLog_Step s
    left join ProcessLog_Commit c on c.ProcessLog_ID = s.ProcessLog_ID and c.Step_Num = s.Step_Num and c.Attempt = s.Attempt
    where s.ProcessLog_ID = ? and s.Is_End = 0 and not exists (
        select 1 from ProcessLog_Step e
        where e.ProcessLog_ID = s.ProcessLog_ID and e.Step_Num = s.Step_Num and e.Attempt = s.Attempt and e.Is_End = 1)
    order by s.Step_Num";

/// Marks each dead run interrupted, stops what it left running, and returns those runs.
/// With `starting`, the leftovers of other processes' closed runs are left for later.
pub async fn close_dead_runs(catalog: &Catalog, starting: Option<ProcessId>) -> Result<Vec<Holder>> {
    let holders: Vec<Holder> = catalog.db().await?.all(HOLDERS, &[]).await?;
    let mut dead = Vec::new();
    for holder in holders {
        let is_due = holder.status == Status::Running || starting.is_none_or(|process| process == holder.process);
        // A run from T-SQL has no lock, and is never expired by a guess.
        if let Some(lock) = holder.lock.as_ref().filter(|_| is_due)
            && !catalog.is_held(lock).await?
        {
            dead.push(holder);
        }
    }
    let cause = |holder: &Holder| {
        format!("The runner on {} stopped, or lost the catalog, before the run ended", holder.machine)
    };
    let closed = join_all(dead.iter().map(|holder| close(catalog, holder, cause(holder), false))).await;
    let mut kept = Vec::new();
    for (holder, was_open) in dead.into_iter().zip(closed) {
        kept.extend(was_open?.then_some(holder));
    }
    Ok(kept)
}

/// Frees a process on a person's word that nothing of this run is still working.
pub async fn release(catalog: &Catalog, run: RunId) -> Result<()> {
    let holder: Option<Holder> =
        catalog.db().await?.first(&format!("{HOLDERS} and ProcessLog_ID = ?"), &params![run]).await?;
    let holder = holder.ok_or_else(|| ApiError::invalid(format!("Run {run} is not holding its process")))?;
    if let Some(lock) = &holder.lock
        && catalog.is_held(lock).await?
    {
        return Err(ApiError::refused(format!(
            "The runner of run {run} is alive on {}. Cancel the run instead",
            holder.machine
        )));
    }
    close(catalog, &holder, format!("Released by {} before the run ended", home::user_name()), true).await.map(drop)
}

pub(super) async fn stop_session(database: &Database, session: &SessionRef) -> Result<(), DbError> {
    database.endpoint.stop_session(&session.id, STOP_PATIENCE).await
}

/// Only for a session that has ended.
pub(super) async fn fate(database: &Database, ticket: Option<&str>) -> Fate {
    let (Some(ticket), Ok(mut db)) = (ticket, database.connect().await) else { return Fate::Unknown };
    let fate = db.fate(ticket).await.unwrap_or(Fate::Unknown);
    db.close().await;
    fate
}

/// The session's database, once the session is gone from it.
async fn stopped(catalog: &Catalog, session: &SessionRef) -> Option<Database> {
    let database = Database::named(catalog, &session.connection).await.ok()?;
    stop_session(&database, session).await.ok().map(|()| database)
}

/// The run is marked and mailed even if a server cannot be reached; its process then stays held until one can.
/// Returns false if the runner had ended it after all.
async fn close(catalog: &Catalog, holder: &Holder, cause: String, by_force: bool) -> Result<bool> {
    let open: Vec<Open> = catalog.db().await?.all(OPEN_ATTEMPTS, &params![holder.run]).await?;
    let mut sessions: Vec<SessionRef> =
        holder.leftovers.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
    let (mut settled, mut leftovers) = (Vec::new(), Vec::new());
    for attempt in &open {
        let start: StartDetail = attempt.detail.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        sessions.retain(|session| start.session.as_ref() != Some(session));
        let database = match &start.session {
            Some(session) => stopped(catalog, session).await,
            None => None,
        };
        let fate = match (database, &start.session) {
            (None, Some(session)) if !by_force => {
                leftovers.push(session.clone());
                continue;
            }
            (Some(database), _) if start.ticket.is_some() => fate(&database, start.ticket.as_deref()).await,
            _ if start.repeatable && start.ticket.is_none() && attempt.saved_values.is_none() => Fate::RolledBack,
            _ => Fate::Unknown,
        };
        settled.push((attempt, fate));
    }
    for session in sessions {
        if stopped(catalog, &session).await.is_none() && !by_force {
            leftovers.push(session);
        }
    }

    let cut_off =
        |attempt: &&Open| !settled.iter().any(|(own, fate)| own.number == attempt.number && *fate == Fate::Committed);
    let step = open.iter().find(cut_off).map(|attempt| attempt.name.clone());
    let ending = Ending { status: Status::Interrupted, step, error: Some(cause.clone()), leftovers };
    let mut db = catalog.begin().await?;
    // This takes the row's lock, so of several who found the run dead, one writes and the rest see that.
    let sql = "update ProcessLog set Holds_Process = 1 where ProcessLog_ID = ? and Holds_Process = 1";
    if db.execute(sql, &params![holder.run]).await? == 0 {
        return db.rollback().await.map(|()| false).map_err(Into::into);
    }
    let still_open: Vec<Open> = db.all(OPEN_ATTEMPTS, &params![holder.run]).await?;
    for (attempt, fate) in
        settled.into_iter().filter(|(attempt, _)| still_open.iter().any(|own| own.number == attempt.number))
    {
        log_end(catalog, &mut db, holder, attempt, fate, &cause).await?;
    }
    if !ending.write(&mut db, holder.run, catalog.now()).await? && ending.leftovers.is_empty() {
        let sql = "update ProcessLog set Holds_Process = 0, Leftover_Sessions = null where ProcessLog_ID = ?";
        db.execute(sql, &params![holder.run]).await?;
    }
    db.commit().await?;
    Ok(true)
}

async fn log_end(catalog: &Catalog, db: &mut Db, holder: &Holder, open: &Open, fate: Fate, cause: &str) -> Result<()> {
    let now = catalog.now();
    let error = match fate {
        Fate::Committed => None,
        Fate::RolledBack => Some(StepError::new(format!("{cause}. It is safe to resume."))),
        Fate::Unknown => {
            Some(StepError::new(format!("{cause}. The step's work may have been kept, in part or in full.")))
        }
    };
    let end = End {
        status: if error.is_none() { Status::Success } else { Status::Interrupted },
        is_done: error.is_none(),
        rows: RowCounts::default(),
        comment: error.is_none().then_some("The database confirms that it committed before the runner stopped"),
        detail: &StepDetail { in_doubt: fate == Fate::Unknown, ..StepDetail::default() },
        error: error.as_ref(),
    };
    let id = AttemptId { run: holder.run, number: open.number, attempt: open.attempt, name: &open.name };
    db.insert_all(&rows::STEPS, &id.end_row(now, &end)).await?;

    let values: Vec<NewValue> = open.saved_values.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
    for value in values.iter().filter(|_| fate != Fate::RolledBack) {
        let statements = if fate == Fate::Committed {
            value.saving(holder.process, now)
        } else {
            value.doubting(holder.process, now)
        };
        for (sql, params) in statements {
            db.execute(sql, &params).await?;
        }
    }
    Ok(())
}
