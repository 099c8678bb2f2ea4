//! Writes T-SQL for a DBA to review and run. The fixed parts are in `sql/templates`.

pub mod driver;
mod messages;
mod spelling;

use std::path::Path;

use dpf_db::{Dialect, ObjectName, Target};
use dpf_model::Environment;
pub use messages::message_script;
use minijinja::context;
use spelling::{quote, render, text};

use crate::{ApiError, Result, access, catalog::schema};

/// Stands in for the catalog's database when that is not on SQL Server.
const USUAL_CATALOG: &str = "Operational";

/// Brings a database from format `from` (0 for none) to this program's, as `dpf init` does.
pub fn install_script(from: u32, environment: Environment) -> Result<String> {
    if from > schema::VERSION {
        return Err(ApiError::invalid(format!("There is no format {from}: the newest is {}", schema::VERSION)));
    }
    let mut batches = schema::upgrade_batches(Dialect::Mssql, from, environment);
    batches.push(access::script(Dialect::Mssql)?);
    let batches: Vec<String> = batches.iter().map(|batch| text(batch.trim())).collect();
    render("install", &context! { from, to => schema::VERSION, batches })
}

/// A procedure named `name` that logs itself as a step, with a place for the work.
pub fn step_script(name: &str, catalog: &Target) -> Result<String> {
    let mut name = ObjectName::parse(name).map_err(|error| ApiError::from(error).at("name"))?;
    name.schema.get_or_insert_with(|| "dbo".to_owned());
    let name = name.quoted(Dialect::Mssql);
    if name.contains(char::is_control) {
        return Err(ApiError::invalid("A procedure's name must be on one line").at("name"));
    }
    let database = match catalog {
        Target::Mssql(server) if !server.database.is_empty() => &server.database,
        _ => USUAL_CATALOG,
    };
    render("step", &context! { name, catalog => quote(database) })
}

/// Without the byte order mark, SSMS and sqlcmd would read the file in the machine's code page.
pub fn save(path: &Path, script: &str) -> Result<()> {
    std::fs::write(path, format!("\u{feff}{script}")).map_err(|error| ApiError::file("write", path, &error))
}

/// Whether T-SQL in one database can name the other.
fn share_a_server(one: &Target, other: &Target) -> bool {
    let place = |target: &Target| Some(target.account()?.rsplit_once('@')?.1.to_owned());
    [one, other].iter().all(|target| target.dialect() == Dialect::Mssql) && place(one) == place(other)
}
