//! How each kind of definition maps to its tables.

mod business_errors;
mod documents;
pub(crate) mod emails;
mod processes;
mod recipients;
mod reports;
mod schedules;

use async_trait::async_trait;
use dpf_db::Param;
use dpf_model::{Definition, Kind, name_key};

use super::{Difference, Stored};
use crate::{Result, catalog::Db};

pub struct Write<'a> {
    pub definition: &'a Definition,
    /// What it replaces, perhaps under another name.
    pub before: Option<&'a Stored>,
    /// Only who gets its mail differs, so it is written with no more than a recipient admin's rights.
    pub is_of_lists_only: bool,
}

impl<'a> Write<'a> {
    /// `None` for a deletion.
    pub fn of(difference: &Difference<'a>) -> Option<Self> {
        let is_of_lists_only = difference.is_of_lists_only();
        Some(Self { definition: difference.after?, before: difference.before, is_of_lists_only })
    }

    pub fn key(&self) -> String {
        name_key(&self.definition.name())
    }

    pub fn old_key(&self) -> Option<String> {
        self.before.map(|stored| name_key(&stored.definition.name()))
    }

    pub fn version(&self) -> u32 {
        self.before.map_or(1, |stored| stored.version + 1)
    }
}

#[async_trait]
pub trait Store: Sync {
    /// All of them, or the one with this key.
    async fn load(&self, db: &mut Db, key: Option<&str>) -> Result<Vec<Stored>>;

    /// Every write is of this store's kind, and the earlier kinds are already written.
    async fn write(&self, db: &mut Db, writes: &[Write<'_>]) -> Result<()>;

    async fn delete(&self, db: &mut Db, key: &str) -> Result<()>;
}

pub fn of(kind: Kind) -> &'static dyn Store {
    match kind {
        Kind::Smtp => &documents::Documents { kind: Kind::Smtp, table: "Mail_Server" },
        Kind::Connection => &documents::Documents { kind: Kind::Connection, table: "Data_Connection" },
        Kind::Group => &recipients::Groups,
        Kind::Recipient => &recipients::Recipients,
        Kind::BusinessError => &business_errors::BusinessErrors,
        Kind::Report => &reports::Reports,
        Kind::Schedule => &schedules::Schedules,
        Kind::Test => &documents::Documents { kind: Kind::Test, table: "Test_Case" },
        Kind::Process => &processes::Processes,
    }
}

/// A condition that keeps every row, or those whose `column` is `key`.
pub fn matching(column: &str, key: Option<impl Into<Param>>) -> (String, Vec<Param>) {
    key.map_or(("1 = 1".to_owned(), Vec::new()), |key| (format!("{column} = ?"), vec![key.into()]))
}
