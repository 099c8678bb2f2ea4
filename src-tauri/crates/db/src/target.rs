//! Where a database is, read from its URL.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use percent_encoding::percent_decode_str;
use url::Url;

use crate::{DbError, Dialect, Result, mssql, postgres};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Mssql(Server),
    Postgres(Server),
    Sqlite(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Server {
    pub host: String,
    pub port: Option<u16>,
    pub user: String,
    pub database: String,
    pub(crate) options: BTreeMap<String, String>,
}

/// An option's name and the values it may have; none listed means any.
pub(crate) type KnownOption = (&'static str, &'static [&'static str]);

// Errors here never repeat the URL, which may hold a password.
const EXAMPLES: &str = "sqlserver://user@host/database, postgres://user@host/database or sqlite:path";
const NO_PASSWORD: &str =
    "A URL must not hold a password. Enter it in Settings, or set the connection's DPF_PASSWORD_ variable";

impl Target {
    pub fn parse(url: &str) -> Result<Self> {
        match url.split_once(':') {
            Some(("sqlite", "" | ":memory:")) => Err(DbError::invalid("A SQLite URL needs the path of a file")),
            Some(("sqlite", path)) => Ok(Self::Sqlite(path.strip_prefix("//").unwrap_or(path).into())),
            Some(("postgres" | "postgresql", _)) => Server::parse(url, postgres::OPTIONS).map(Self::Postgres),
            Some(("sqlserver", _)) => Server::parse(url, mssql::OPTIONS).map(Self::Mssql),
            _ => Err(DbError::invalid(format!("This is not a database URL. Write {EXAMPLES}"))),
        }
    }

    /// A catalog may also be named by a bare SQLite path.
    pub fn parse_url_or_path(text: &str) -> Result<Self> {
        let is_path = !text.contains("://") && !text.starts_with("sqlite:") && !text.contains([';', '=']);
        if is_path && !text.is_empty() { Ok(Self::Sqlite(Path::new(text).to_owned())) } else { Self::parse(text) }
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Mssql(_) => Dialect::Mssql,
            Self::Postgres(_) => Dialect::Postgres,
            Self::Sqlite(_) => Dialect::Sqlite,
        }
    }

    pub fn server(&self) -> Option<&Server> {
        match self {
            Self::Mssql(server) | Self::Postgres(server) => Some(server),
            Self::Sqlite(_) => None,
        }
    }

    /// The server and user that a password belongs to.
    pub fn account(&self) -> Option<String> {
        let (scheme, server, default_port) = match self {
            Self::Mssql(server) => ("sqlserver", server, 1433),
            Self::Postgres(server) => ("postgres", server, 5432),
            Self::Sqlite(_) => return None,
        };
        let place = match (server.port, server.option("instance")) {
            (None, Some(instance)) => format!("\\{instance}"),
            (port, _) => format!(":{}", port.unwrap_or(default_port)),
        };
        Some(format!("{scheme}://{}@{}{place}", server.user, server.host.to_lowercase()))
    }

    pub fn database_name(&self) -> String {
        match self {
            Self::Mssql(server) | Self::Postgres(server) => server.database.clone(),
            Self::Sqlite(path) => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    /// For messages: "sales on db.example.com", or a file's path.
    pub fn describe(&self) -> String {
        match self {
            Self::Mssql(server) | Self::Postgres(server) => {
                let port = server.port.map(|port| format!(":{port}")).unwrap_or_default();
                let database = if server.database.is_empty() { "the database" } else { &server.database };
                format!("{database} on {}{port}", server.host)
            }
            Self::Sqlite(path) => path.display().to_string(),
        }
    }
}

impl Server {
    fn parse(text: &str, known: &[KnownOption]) -> Result<Self> {
        let authority = text.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@')).map(|(user, _)| user);
        if authority.is_some_and(|user| user.contains(':')) {
            return Err(DbError::invalid(NO_PASSWORD));
        }
        if text.contains(';') {
            return Err(DbError::invalid("Options follow a ? and are joined with &. A URL holds no ;"));
        }
        let url = Url::parse(text)
            .map_err(|error| DbError::invalid(format!("The URL cannot be read ({error}). Write {EXAMPLES}")))?;
        let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let host = decode(url.host_str().unwrap_or_default().trim_matches(['[', ']']));
        if host.is_empty() {
            return Err(DbError::invalid(format!("The URL has no host. Write {EXAMPLES}")));
        }
        let mut options = BTreeMap::new();
        for (key, value) in url.query_pairs() {
            check_option(&key, &value, known)?;
            options.insert(key.into_owned(), value.into_owned());
        }
        let database = decode(url.path().trim_start_matches('/'));
        Ok(Self { host, port: url.port(), user: decode(url.username()), database, options })
    }

    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }
}

fn check_option(key: &str, value: &str, known: &[KnownOption]) -> Result<()> {
    match known.iter().find(|(name, _)| *name == key) {
        Some((_, allowed)) if allowed.is_empty() || allowed.contains(&value) => Ok(()),
        Some((_, allowed)) => Err(DbError::invalid(format!("`{key}` must be one of: {}", allowed.join(", ")))),
        None if ["password", "pwd"].contains(&key.to_lowercase().as_str()) => Err(DbError::invalid(NO_PASSWORD)),
        None => {
            let names: Vec<&str> = known.iter().map(|(name, _)| *name).collect();
            Err(DbError::invalid(format!("Unknown URL option `{key}`. The options are: {}", names.join(", "))))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_with_a_password_is_refused_without_repeating_it() {
        for url in [
            "postgres://etl:hunter2@db/dw",
            "postgres://etl:12/hunter2@db/dw",
            "postgres://etl@db/dw?password=hunter2",
            "sqlserver://etl@db/dw;password=hunter2",
            "Server=db;Password=hunter2",
        ] {
            assert!(!Target::parse_url_or_path(url).unwrap_err().to_string().contains("hunter2"), "{url}");
        }
    }

    #[test]
    fn a_password_belongs_to_one_server_and_user() {
        let account = |url| Target::parse(url).unwrap().account().unwrap();
        assert_eq!(account("postgres://etl@DB/a"), account("postgres://etl@db:5432/b?sslmode=disable"));
        assert_eq!(account("sqlserver://corp%5Cetl@db/a?instance=DW"), "sqlserver://corp\\etl@db\\DW");
    }
}
