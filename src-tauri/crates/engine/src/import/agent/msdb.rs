//! SQL Agent's tables. They are read whole, by column name, so that any version of msdb or a copy of it will do.

use dpf_db::{Connection, Dialect, ErrorKind, Value, script::Collect};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{ApiError, Result};

const MOST_ROWS: u32 = 100_000;
const ON_SERVER: &str = "msdb.dbo.";
const SERVER_OFFSET: &str = "select datepart(tzoffset, sysdatetimeoffset())";
const TABLES: [&str; 6] = ["sysjobs", "sysjobsteps", "sysjobschedules", "sysschedules", "sysoperators", "sysalerts"];

fn yes() -> i64 {
    1
}

#[derive(Deserialize)]
pub(super) struct Job {
    pub job_id: String,
    pub name: String,
    #[serde(default = "yes")]
    pub enabled: i64,
    #[serde(default)]
    pub description: String,
    #[serde(default = "yes")]
    pub start_step_id: i64,
    #[serde(default)]
    pub notify_level_email: i64,
    #[serde(default)]
    pub notify_email_operator_id: i64,
    #[serde(default)]
    pub notify_level_page: i64,
    #[serde(default)]
    pub notify_level_netsend: i64,
    #[serde(default)]
    pub delete_level: i64,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(super) struct JobStep {
    pub job_id: String,
    pub step_id: i64,
    pub step_name: String,
    pub subsystem: String,
    pub on_success_action: i64,
    pub on_fail_action: i64,
    #[serde(default)]
    pub on_success_step_id: i64,
    #[serde(default)]
    pub on_fail_step_id: i64,
    #[serde(default)]
    pub command: String,
    #[serde(default)]
    pub database_name: String,
    #[serde(default)]
    pub database_user_name: String,
    #[serde(default)]
    pub retry_attempts: u32,
    #[serde(default)]
    pub retry_interval: u32,
    #[serde(default)]
    pub cmdexec_success_code: i32,
    #[serde(default)]
    pub output_file_name: String,
    #[serde(default)]
    pub proxy_id: i64,
}

#[derive(Deserialize)]
pub(super) struct JobSchedule {
    pub job_id: String,
    pub schedule_id: i64,
}

#[derive(Deserialize)]
pub(super) struct AgentSchedule {
    pub schedule_id: i64,
    pub name: String,
    #[serde(default = "yes")]
    pub enabled: i64,
    pub freq_type: i64,
    pub freq_interval: i64,
    #[serde(default)]
    pub freq_subday_type: i64,
    #[serde(default)]
    pub freq_subday_interval: i64,
    #[serde(default)]
    pub freq_relative_interval: i64,
    #[serde(default)]
    pub freq_recurrence_factor: i64,
    pub active_start_date: Option<i64>,
    pub active_end_date: Option<i64>,
    pub active_start_time: i64,
    pub active_end_time: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct Operator {
    pub id: i64,
    pub name: String,
    #[serde(default = "yes")]
    pub enabled: i64,
    #[serde(default)]
    pub email_address: String,
}

#[derive(Deserialize)]
pub(super) struct Alert {
    pub name: String,
    #[serde(default)]
    pub job_id: String,
}

pub(super) struct Msdb {
    pub jobs: Vec<Job>,
    pub steps: Vec<JobStep>,
    pub job_schedules: Vec<JobSchedule>,
    pub schedules: Vec<AgentSchedule>,
    /// Jobs can be imported without these two.
    pub operators: Result<Vec<Operator>>,
    pub alerts: Result<Vec<Alert>>,
    /// The server's minutes ahead of UTC, if it is a SQL Server.
    pub offset: Option<i32>,
}

fn query(dialect: Dialect, table: &str) -> String {
    format!("select * from {table} order by 1 {}", dialect.page(0, MOST_ROWS + 1))
}

/// All that an import sends to a SQL Server's msdb.
pub fn queries() -> Vec<String> {
    let tables = TABLES.iter().map(|table| query(Dialect::Mssql, &format!("{ON_SERVER}{table}")));
    tables.chain([SERVER_OFFSET.to_owned()]).collect()
}

pub(super) async fn read(db: &mut dyn Connection) -> Result<Msdb> {
    let [jobs, steps, job_schedules, schedules, operators, alerts] = {
        let prefix = prefix(db).await?;
        TABLES.map(|table| format!("{prefix}{table}"))
    };
    Ok(Msdb {
        jobs: rows(db, &jobs).await?,
        steps: rows(db, &steps).await?,
        job_schedules: rows(db, &job_schedules).await?,
        schedules: rows(db, &schedules).await?,
        operators: rows(db, &operators).await,
        alerts: rows(db, &alerts).await,
        offset: if db.dialect() == Dialect::Mssql { Some(db.one(SERVER_OFFSET, &[]).await?) } else { None },
    })
}

/// The connection's own database may be a copy of msdb.
async fn prefix(db: &mut dyn Connection) -> Result<&'static str> {
    for prefix in ["", "dbo."] {
        match db.table(&format!("{prefix}sysjobs")).await {
            Ok(_) => return Ok(prefix),
            Err(error) if error.kind == ErrorKind::MissingObject => {}
            Err(error) => return Err(error.into()),
        }
    }
    let message =
        "This database has no table sysjobs. Choose a connection to SQL Server, or to a copy of msdb's tables";
    if db.dialect() == Dialect::Mssql { Ok(ON_SERVER) } else { Err(ApiError::invalid(message).at("connection")) }
}

async fn rows<T: DeserializeOwned>(db: &mut dyn Connection, table: &str) -> Result<Vec<T>> {
    let mut found = Collect::default();
    db.run_script(&query(db.dialect(), table), &[], &mut found).await.map_err(|error| {
        ApiError::failed(format!("Cannot read {table}, on which the connection's user needs SELECT: {error}"))
    })?;
    let result = found.0.pop().unwrap_or_default();
    if result.rows.len() > MOST_ROWS as usize {
        return Err(ApiError::invalid(format!(
            "{table} has more than {MOST_ROWS} rows, which is the most that can be imported"
        )));
    }
    let columns: Vec<String> = result.columns.iter().map(|column| column.to_lowercase()).collect();
    let field = |(column, value): (&String, Value)| {
        let value = match value {
            Value::Int(number) if column != "job_id" => number.into(),
            Value::Bool(flag) => i64::from(flag).into(),
            other => other.to_text()?.into(),
        };
        Some((column.clone(), value))
    };
    let decode = |row: Vec<Value>| {
        let fields = serde_json::Value::Object(columns.iter().zip(row).filter_map(field).collect());
        serde_json::from_value(fields)
            .map_err(|error| ApiError::invalid(format!("{table} is not shaped like msdb's: {error}")))
    };
    result.rows.into_iter().map(decode).collect()
}
