//! From a connection's name to an open connection.

use dpf_db::{Connection, DbError, Endpoint, Target};
use dpf_model::{ConnectionDefinition, Kind, password_variable};

use crate::{Result, catalog::Catalog, definitions, secrets};

/// A database with its password, if one was found.
#[derive(Clone)]
pub struct Database {
    pub name: String,
    pub endpoint: Endpoint,
}

impl Database {
    /// `typed` is a password that is being tried before it is stored.
    pub async fn locate(name: &str, target: Target, typed: Option<String>) -> Self {
        let password = match (typed, target.account()) {
            (None, Some(account)) => secrets::find(name, &account).await.map(|(password, _)| password),
            (typed, _) => typed,
        };
        Self { name: name.to_owned(), endpoint: Endpoint { target, password } }
    }

    pub async fn named(catalog: &Catalog, name: &str) -> Result<Self> {
        let found: ConnectionDefinition =
            definitions::get_as(&mut *catalog.db().await?, Kind::Connection, name).await?;
        Ok(Self::locate(&found.name, Target::parse(&found.url)?, None).await)
    }

    pub async fn connect(&self) -> Result<Box<dyn Connection>, DbError> {
        self.endpoint.connect().await.map_err(|error| self.with_password_advice(error))
    }

    pub(crate) fn with_password_advice(&self, error: DbError) -> DbError {
        // An error with a code came from the server, so it was reached and turned us away.
        if error.code.is_none() || self.endpoint.password.is_some() || self.endpoint.target.server().is_none() {
            return error;
        }
        error.with_detail(format!(
            "No password was found. Enter it in Settings, or set {}.",
            password_variable(&self.name)
        ))
    }
}
