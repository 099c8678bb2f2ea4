use std::sync::{Arc, OnceLock};

use tiberius::{AuthMethod, Config, EncryptionLevel, SqlBrowser, error::Error};
use tokio::net::TcpStream;
use tokio_util::compat::TokioAsyncWriteCompatExt;

use super::{Client, Mssql};
use crate::{Connection, DbError, Result, Server, driver_events, target::KnownOption};

pub(crate) const OPTIONS: &[KnownOption] = &[
    ("instance", &[]),
    ("auth", &["sql", "windows", "token"]),
    ("encrypt", &["true", "strict", "login", "false"]),
    ("trust_server_certificate", &["true", "false"]),
    ("ca_file", &[]),
    ("hostname_in_certificate", &[]),
];

/// Filtered indexes refuse writes under any other options.
const SET_OPTIONS: &str = "set ansi_nulls on; set ansi_padding on; set ansi_warnings on; set arithabort on; \
                           set concat_null_yields_null on; set quoted_identifier on; set numeric_roundabort off; \
                           set nocount off; set implicit_transactions off;";
const PRINT_PROBE: &str = "DPF Studio";

impl Mssql {
    pub(crate) async fn open(server: &Server, password: &str, is_catalog: bool) -> Result<Self> {
        let client = log_in(server, password).await?;
        let mut connection =
            Self { client, on_message: None, print_callsite: None, expected_depth: 0, session_id: None };

        // PRINT text shares its level and target with other events, so we learn where it comes from.
        let callsite = Arc::new(OnceLock::new());
        let learnt = callsite.clone();
        let listener = Arc::new(move |event: &tracing::Event<'_>| {
            if driver_events::message(event, PRINT_PROBE).is_some() {
                learnt.get_or_init(|| event.metadata().callsite());
            }
        });
        let abort = if is_catalog { "set xact_abort on;" } else { "" };
        driver_events::listen(listener, connection.batch(&format!("{SET_OPTIONS} {abort} print '{PRINT_PROBE}'")))
            .await?;
        connection.print_callsite = callsite.get().cloned();
        Ok(connection)
    }
}

fn authentication(server: &Server, password: &str) -> Result<AuthMethod> {
    match server.option("auth") {
        Some("token") => Ok(AuthMethod::aad_token(password)),
        #[cfg(windows)]
        Some("windows") if server.user.is_empty() => Ok(AuthMethod::Integrated),
        #[cfg(windows)]
        Some("windows") => Ok(AuthMethod::windows(&server.user, password)),
        #[cfg(not(windows))]
        Some("windows") => {
            Err(DbError::invalid("Windows authentication works only on Windows. Use a SQL login or a token"))
        }
        _ => Ok(AuthMethod::sql_server(&server.user, password)),
    }
}

fn configuration(server: &Server, password: &str) -> Result<Config> {
    let mut config = Config::new();
    config.host(&server.host);
    config.application_name("DPF Studio");
    config.authentication(authentication(server, password)?);
    // The default gives up on a statement that is silent for 30 seconds.
    config.command_timeout(None);
    config.encryption(match server.option("encrypt") {
        Some("strict") => EncryptionLevel::Strict,
        Some("login") => EncryptionLevel::Off,
        Some("false") => EncryptionLevel::NotSupported,
        _ => EncryptionLevel::Required,
    });
    // Setting both would panic.
    if server.option("trust_server_certificate") == Some("true") {
        config.trust_cert();
    } else if let Some(path) = server.option("ca_file") {
        config.trust_cert_ca(path);
    }
    if let Some(name) = server.option("hostname_in_certificate") {
        config.hostname_in_certificate(name);
    }
    if !server.database.is_empty() {
        config.database(&server.database);
    }
    match (server.port, server.option("instance")) {
        (Some(port), _) => config.port(port),
        (None, Some(instance)) => config.instance_name(instance),
        (None, None) => {}
    }
    Ok(config)
}

async fn log_in(server: &Server, password: &str) -> Result<Client> {
    let attempt = async |config: Config| {
        // This asks SQL Browser for the port only when an instance is named.
        let stream = TcpStream::connect_named(&config).await?;
        stream.set_nodelay(true)?;
        Client::connect(config, stream.compat_write()).await
    };
    let result = match attempt(configuration(server, password)?).await {
        // Azure's gateway sends us on to the node that has the database.
        Err(Error::Routing { host, port }) => {
            let host = host.split('\\').next().unwrap_or_default().to_owned();
            attempt(configuration(&Server { host, port: Some(port), ..server.clone() }, password)?).await
        }
        result => result,
    };
    result.map_err(|error| match error {
        Error::Tls(_) | Error::Io { kind: std::io::ErrorKind::InvalidData, .. } => DbError::from(error).with_detail(
            "Name the authority's certificate with ?ca_file=FILE, or skip the check with ?trust_server_certificate=true.",
        ),
        other => other.into(),
    })
}
