use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

use crate::{
    ApiError, ErrorKind, Result, access,
    catalog::{Catalog, Handle},
    home::{Home, Settings},
    scheduler::{self, Host},
    serve,
};

/// What the window or the command has open.
pub struct Studio {
    pub home: Home,
    open: Mutex<Option<Open>>,
    /// The runs that this program started, and the signal that stops them.
    pub(crate) runs: TaskTracker,
    pub(crate) closing: CancellationToken,
    /// An operator's window closes crashed runs and sends mail for as long as it has a catalog open.
    keeps_up: bool,
    schedulers: TaskTracker,
}

struct Open {
    catalog: Catalog,
    location: String,
    _upkeep: DropGuard,
    /// Present while this window is the catalog's scheduler.
    scheduling: Option<DropGuard>,
}

impl Studio {
    pub fn for_window(home: Home) -> Self {
        Self {
            home,
            open: Mutex::default(),
            runs: TaskTracker::new(),
            closing: CancellationToken::new(),
            keeps_up: true,
            schedulers: TaskTracker::new(),
        }
    }

    pub fn for_command(home: Home, catalog: Catalog, location: &str) -> Self {
        let studio = Self { keeps_up: false, ..Self::for_window(home) };
        studio.switch_to(catalog, location);
        studio
    }

    fn open(&self) -> MutexGuard<'_, Option<Open>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn catalog(&self) -> Result<Catalog> {
        self.open().as_ref().map(|open| open.catalog.clone()).ok_or_else(no_catalog)
    }

    pub async fn db(&self) -> Result<Handle> {
        self.catalog()?.db().await
    }

    pub fn location(&self) -> Option<String> {
        self.open().as_ref().map(|open| open.location.clone())
    }

    /// Runs that were started on the previous catalog carry on.
    pub(crate) fn switch_to(&self, catalog: Catalog, location: &str) {
        let stop = self.closing.child_token();
        if self.keeps_up {
            let (catalog, stop) = (catalog.clone(), stop.clone());
            tokio::spawn(async move {
                let asking = async { access::require_scheduler(&mut *catalog.db().await?).await };
                if !asking.await.is_err_and(|error| error.kind == ErrorKind::Forbidden) {
                    serve::keep_up(&catalog, &stop).await;
                }
            });
        }
        let is_chosen = |settings: Settings| settings.scheduling.iter().any(|chosen| chosen == location);
        let is_scheduler = self.keeps_up && self.home.settings().is_ok_and(is_chosen);
        let scheduling = is_scheduler.then(|| self.start_scheduler(catalog.clone()));
        *self.open() = Some(Open { catalog, location: location.to_owned(), _upkeep: stop.drop_guard(), scheduling });
    }

    pub(crate) fn is_window(&self) -> bool {
        self.keeps_up
    }

    pub fn is_scheduler(&self) -> bool {
        self.open().as_ref().is_some_and(|open| open.scheduling.is_some())
    }

    /// Remembered for the open catalog. Turning it off lets the runs that it started carry on.
    pub(crate) fn set_scheduler(&self, is_on: bool) -> Result<()> {
        let mut open = self.open();
        let open = open.as_mut().ok_or_else(no_catalog)?;
        self.home.change_settings(|settings| {
            settings.scheduling.retain(|chosen| *chosen != open.location);
            settings.scheduling.extend(is_on.then(|| open.location.clone()));
        })?;
        if is_on != open.scheduling.is_some() {
            open.scheduling = is_on.then(|| self.start_scheduler(open.catalog.clone()));
        }
        Ok(())
    }

    fn start_scheduler(&self, catalog: Catalog) -> DropGuard {
        let (stop, cancel, runs) = (self.closing.child_token(), self.closing.clone(), self.runs.clone());
        let host = Host { is_window: true, max_runs: scheduler::MAX_RUNS, stop: stop.clone(), cancel, runs };
        self.schedulers.spawn(async move { serve::schedule(&catalog, host).await });
        stop.drop_guard()
    }

    /// How many runs would be cancelled by closing.
    pub fn active_runs(&self) -> usize {
        self.runs.len()
    }

    /// Cancels this program's runs and waits until each is stopped and logged.
    pub async fn shut_down(&self) {
        self.closing.cancel();
        self.schedulers.close();
        self.schedulers.wait().await;
        self.runs.close();
        self.runs.wait().await;
        if let Ok(catalog) = self.catalog() {
            catalog.close().await;
        }
    }
}

fn no_catalog() -> ApiError {
    ApiError::new(ErrorKind::NoCatalog, "No catalog is open")
}
