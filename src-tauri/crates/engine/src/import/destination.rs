//! The catalog that an import is for.

use chrono_tz::Tz;
use dpf_model::{ConnectionDefinition, Definition, Kind, name_key};

use super::{ImportRequest, names::Names};
use crate::{
    ApiError, Result,
    catalog::Catalog,
    connections::Database,
    definitions::{self, World},
};

pub(super) struct Destination {
    pub world: World,
    pub database: Database,
    pub zone: Tz,
    /// Nobody named the zone, so it is this machine's.
    pub zone_is_assumed: bool,
    pub processes: Names,
    schedules: Names,
    pub notes: Vec<String>,
}

impl Destination {
    pub async fn open(catalog: &Catalog, request: &ImportRequest) -> Result<Self> {
        let zone = match &request.time_zone {
            Some(name) => name.parse().map_err(|_| {
                ApiError::invalid(format!("`{name}` is not a time zone name like Europe/Berlin")).at("time_zone")
            })?,
            None => iana_time_zone::get_timezone().ok().and_then(|name| name.parse().ok()).unwrap_or(Tz::UTC),
        };
        let database = Database::named(catalog, &request.connection).await?;
        let world = definitions::world(&mut *catalog.db().await?).await?;
        let (processes, schedules, notes) = Default::default();
        Ok(Self { world, database, zone, zone_is_assumed: request.time_zone.is_none(), processes, schedules, notes })
    }

    pub fn find(&self, kind: Kind, name: &str) -> Option<&Definition> {
        self.world.get(&(kind, name_key(name))).map(|stored| &stored.definition)
    }

    pub fn connections(&self) -> impl Iterator<Item = &ConnectionDefinition> {
        self.world.values().filter_map(|stored| match &stored.definition {
            Definition::Connection(connection) => Some(connection),
            _ => None,
        })
    }

    /// Never that of a schedule which runs something else.
    pub fn schedule_name(&mut self, wanted: &str, process: &str) -> String {
        loop {
            let name = self.schedules.claim(wanted);
            match self.find(Kind::Schedule, &name) {
                Some(Definition::Schedule(other))
                    if other.process.as_deref().map(name_key) != Some(name_key(process)) => {}
                _ => return name,
            }
        }
    }
}
