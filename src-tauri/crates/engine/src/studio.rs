use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    ApiError, ErrorKind, Result,
    catalog::{Catalog, Handle},
    home::Home,
    serve,
};

/// What the window or the command has open.
pub struct Studio {
    pub home: Home,
    open: Mutex<Option<Open>>,
    /// The runs that this program started, and the signal that stops them.
    pub(crate) runs: TaskTracker,
    pub(crate) closing: CancellationToken,
    /// A window closes crashed runs and sends mail for as long as it has a catalog open.
    keeps_up: bool,
}

struct Open {
    catalog: Catalog,
    location: String,
    _upkeep: tokio_util::sync::DropGuard,
}

impl Studio {
    pub fn for_window(home: Home) -> Self {
        Self {
            home,
            open: Mutex::default(),
            runs: TaskTracker::new(),
            closing: CancellationToken::new(),
            keeps_up: true,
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
        self.open()
            .as_ref()
            .map(|open| open.catalog.clone())
            .ok_or_else(|| ApiError::new(ErrorKind::NoCatalog, "No catalog is open"))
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
            tokio::spawn(async move { serve::keep_up(&catalog, &stop).await });
        }
        *self.open() = Some(Open { catalog, location: location.to_owned(), _upkeep: stop.drop_guard() });
    }

    /// How many runs would be cancelled by closing.
    pub fn active_runs(&self) -> usize {
        self.runs.len()
    }

    /// Cancels this program's runs and waits until each is stopped and logged.
    pub async fn shut_down(&self) {
        self.closing.cancel();
        self.runs.close();
        self.runs.wait().await;
        if let Ok(catalog) = self.catalog() {
            catalog.close().await;
        }
    }
}
