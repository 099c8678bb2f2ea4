//! The other catalog. `DPF_PASSWORD_CATALOG` and `DPF_PASSWORD_DW` go by name, and the other environment
//! has the same names on other servers, so those variables must not follow us there.

use dpf_db::Target;
use dpf_model::{ConnectionDefinition, Kind, target_password_variable};

use crate::{ApiError, ErrorKind, Result, Studio, catalog::Catalog, connections::Database, definitions, secrets};

pub struct Destination {
    pub catalog: Catalog,
}

impl Destination {
    pub async fn open(studio: &Studio, location: &str) -> Result<Self> {
        let (own, target) = (studio.catalog()?, Catalog::target_of(location.trim())?);
        let password = password(studio, "catalog", &target, Some(own.target())).await;
        let advice = advice(studio, "catalog", &target, password.as_deref());
        // An empty password stands for none, and keeps the catalog from looking for one itself.
        let opened = Catalog::open(location.trim(), Some(password.unwrap_or_default())).await;
        Ok(Self { catalog: opened.map_err(|error| advised(error, advice))? })
    }

    pub(super) fn require_other_than(&self, source: &Catalog) -> Result<()> {
        if is_same_database(source.target(), self.catalog.target()) {
            return Err(ApiError::invalid("That is the open catalog itself. Name another one to promote to"));
        }
        Ok(())
    }

    /// One of its connections, and what to add to an error from connecting to it.
    pub(super) async fn database(&self, studio: &Studio, name: &str) -> Result<(Database, Option<String>)> {
        let found = definitions::get_as(&mut *self.catalog.db().await?, Kind::Connection, name).await;
        let ConnectionDefinition { name, url } = found.map_err(|error| ApiError {
            message: format!("In {}: {error}", self.catalog.target().describe()),
            ..error
        })?;
        let namesake: Option<ConnectionDefinition> =
            definitions::find_as(&mut *studio.db().await?, Kind::Connection, &name).await?;
        let (target, namesake) = (Target::parse(&url)?, namesake.and_then(|own| Target::parse(&own.url).ok()));
        let password = password(studio, &name, &target, namesake.as_ref()).await;
        let advice = advice(studio, &name, &target, password.as_deref());
        Ok((Database::locate(&name, target, Some(password.unwrap_or_default())).await, advice))
    }
}

/// `own` is what `name` stands for on our side.
async fn password(studio: &Studio, name: &str, target: &Target, own: Option<&Target>) -> Option<String> {
    let account = target.account()?;
    // A command has one destination. A window may be pointed at any, so no variable can be meant for it.
    if let Some(password) = std::env::var(target_password_variable(name)).ok().filter(|_| !studio.is_window()) {
        return Some(password);
    }
    let is_ours = own.and_then(Target::account).is_some_and(|own| own == account);
    let found = if is_ours { secrets::find(name, &account).await } else { secrets::entered_for(&account).await };
    found.map(|(password, _)| password)
}

/// Where to put the password, if none was found.
fn advice(studio: &Studio, name: &str, target: &Target, password: Option<&str>) -> Option<String> {
    let remedy = match (studio.is_window(), name) {
        (false, _) => format!("set {}", target_password_variable(name)),
        (true, "catalog") => "enter it in Settings, under Catalogs".to_owned(),
        (true, _) => "open that catalog and enter it in Settings, under Connections".to_owned(),
    };
    (password.is_none() && target.server().is_some())
        .then(|| format!("No password was found for it. If it needs one, {remedy}."))
}

pub(super) fn advised(error: ApiError, advice: Option<String>) -> ApiError {
    match advice.filter(|_| error.kind == ErrorKind::Unreachable) {
        Some(advice) => ApiError { message: format!("{error}\n{advice}"), ..error },
        None => error,
    }
}

/// By address, since a catalog that was restored from another's backup has the same key.
pub(super) fn is_same_database(one: &Target, other: &Target) -> bool {
    match (one, other) {
        (Target::Sqlite(one), Target::Sqlite(other)) => {
            one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
        }
        _ => (one.account(), one.database_name()) == (other.account(), other.database_name()),
    }
}
