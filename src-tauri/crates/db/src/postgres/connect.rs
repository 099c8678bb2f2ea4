use sqlx::{
    ConnectOptions,
    postgres::{PgConnectOptions, PgSslMode},
};

use super::Postgres;
use crate::{Connection, DbError, Dialect, ErrorKind, Result, Server, target::KnownOption};

pub(crate) const OPTIONS: &[KnownOption] = &[
    ("sslmode", &["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]),
    ("sslrootcert", &[]),
    ("sslcert", &[]),
    ("sslkey", &[]),
    ("timezone", &[]),
];

/// The server notices within half a minute that a client's machine is gone, and frees its locks.
const STARTUP: [(&str, &str); 4] = [
    ("tcp_keepalives_idle", "10"),
    ("tcp_keepalives_interval", "5"),
    ("tcp_keepalives_count", "4"),
    ("standard_conforming_strings", "on"),
];

/// A catalog's queries read little, but a long history makes them look costly enough for workers and compiling.
const CATALOG_STARTUP: [(&str, &str); 2] = [("max_parallel_workers_per_gather", "0"), ("jit", "off")];

/// sqlx forces UTC and month-first dates, which would change what users' SQL means.
/// This finds what psql would get; only a superuser can read the configuration file's values.
const OWN_SETTINGS: &str = "
    select lower(split_part(setting, '=', 1)), substr(setting, strpos(setting, '=') + 1)
    from pg_db_role_setting, unnest(setconfig) as setting
    where setdatabase in (0, (select oid from pg_database where datname = current_database()))
      and setrole in (0, (select oid from pg_roles where rolname = session_user))
    order by setrole <> 0 desc, setdatabase <> 0 desc;
    select 'log_timezone', current_setting('log_timezone') union all select 'superuser', current_setting('is_superuser')";
const FILE_SETTINGS: &str = "select lower(name), setting from pg_file_settings where lower(name) in ('timezone', 'datestyle') order by seqno desc";

impl Postgres {
    pub(crate) async fn open(server: &Server, password: &str, is_catalog: bool) -> Result<Self> {
        let is_socket = server.host.starts_with('/');
        let default_mode = if is_socket { PgSslMode::Disable } else { PgSslMode::VerifyFull };
        let mut options = PgConnectOptions::new_without_pgpass()
            .host(&server.host)
            .port(server.port.unwrap_or(5432))
            .password(password)
            .ssl_mode(server.option("sslmode").map_or(Ok(default_mode), str::parse)?)
            .application_name("DPF Studio")
            .options(STARTUP)
            .disable_statement_logging();
        if is_catalog {
            options = options.options(CATALOG_STARTUP);
        }
        if !server.user.is_empty() {
            options = options.username(&server.user);
        }
        if !server.database.is_empty() {
            options = options.database(&server.database);
        }
        if let Some(path) = server.option("sslrootcert") {
            options = options.ssl_root_cert(path);
        }
        if let (Some(certificate), Some(key)) = (server.option("sslcert"), server.option("sslkey")) {
            options = options.ssl_client_cert(certificate).ssl_client_key(key);
        }
        let raw = options.connect().await.map_err(with_tls_advice)?;
        let mut connection = Self { raw, on_message: None, in_step_transaction: false, session: None };
        if !is_catalog {
            connection.restore_own_settings(server.option("timezone")).await?;
        }
        Ok(connection)
    }

    async fn restore_own_settings(&mut self, chosen_zone: Option<&str>) -> Result<()> {
        let mut found: Vec<(String, String)> = self.simple(OWN_SETTINGS).await?;
        if found.iter().any(|(name, value)| name == "superuser" && value == "on") {
            found.extend(self.simple(FILE_SETTINGS).await?);
        }
        let value = |wanted: &str| found.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str());
        let zone = chosen_zone.or(value("timezone")).or(value("log_timezone")).unwrap_or("UTC");
        let [zone, style] =
            [zone, value("datestyle").unwrap_or("MDY")].map(|text| Dialect::Postgres.text_literal(text));
        // The last statement keeps the day and month order for input, with the output that we parse.
        self.batch(&format!("set timezone = {zone}; set datestyle = {style}; set datestyle = 'ISO'")).await
    }
}

fn with_tls_advice(error: sqlx::Error) -> DbError {
    let advice = match &error {
        sqlx::Error::Tls(_) => {
            "For a server without TLS, such as one on this machine, add ?sslmode=disable to the URL."
        }
        sqlx::Error::Io(io) if io.kind() == std::io::ErrorKind::InvalidData => {
            "Name the authority's certificate with ?sslrootcert=FILE, or skip the check with ?sslmode=require."
        }
        _ => return error.into(),
    };
    DbError { kind: ErrorKind::Connection, ..error.into() }.with_detail(advice)
}
