//! A connection for each database that a step runs in.

use std::collections::{BTreeMap, HashSet};

use dpf_db::Target;
use dpf_model::{ConnectionDefinition, name_key, password_variable};

use crate::import::{Destination, names};

pub(super) struct Databases {
    source: ConnectionDefinition,
    target: Target,
    /// By database; true when the catalog lacks it.
    known: BTreeMap<String, (ConnectionDefinition, bool)>,
    /// Two connections cannot share one.
    password_variables: HashSet<String>,
}

impl Databases {
    pub fn new(destination: &Destination) -> Self {
        let (name, target) = (&destination.database.name, destination.database.endpoint.target.clone());
        let source = destination.connections().find(|connection| connection.name == *name).cloned().unwrap_or_default();
        let mut known = BTreeMap::new();
        // The source comes last, so that it wins its own database.
        for connection in destination.connections().chain([&source]) {
            if let Some(other) = Target::parse(&connection.url).ok().filter(|other| other.account() == target.account())
            {
                known.insert(name_key(&other.database_name()), (connection.clone(), false));
            }
        }
        let taken = destination.connections().map(|connection| connection.name.as_str()).chain(["smtp", "catalog"]);
        Self { source, target, known, password_variables: taken.map(password_variable).collect() }
    }

    /// The connection, and whether it is new.
    pub fn connection(&mut self, database: &str) -> (ConnectionDefinition, bool) {
        if let Some(found) = self.known.get(&name_key(database)) {
            return found.clone();
        }
        let mut name = names::fit(database, "");
        for number in 2.. {
            if self.password_variables.insert(password_variable(&name)) {
                break;
            }
            name = names::fit(database, &format!("_{number}"));
        }
        let found = (ConnectionDefinition { name, url: self.url(database) }, true);
        self.known.insert(name_key(database), found.clone());
        found
    }

    /// The source's, with another database.
    fn url(&self, database: &str) -> String {
        if let Target::Sqlite(file) = &self.target {
            let name = database.replace(|c: char| !c.is_alphanumeric(), "_");
            return format!("sqlite:{}", file.with_file_name(format!("{name}.db")).display());
        }
        let Ok(mut url) = url::Url::parse(&self.source.url) else { return String::new() };
        // A URL cannot hold a semicolon, and a path would keep it.
        url.set_path(
            &url::form_urlencoded::byte_serialize(database.as_bytes()).collect::<String>().replace('+', "%20"),
        );
        url.into()
    }

    pub fn advice(&self) -> Option<String> {
        let new: Vec<&str> =
            self.known.values().filter(|(_, is_new)| *is_new).map(|(new, _)| new.name.as_str()).collect();
        let (example, source) = (password_variable(new.first()?), &self.source.name);
        let list = format!("New connections for the jobs' databases: {}.", new.join(", "));
        Some(match self.target {
            Target::Sqlite(_) => list,
            _ => format!(
                "{list} They log in as `{source}` does and share its saved password; as a variable, each needs its own, such as {example}."
            ),
        })
    }
}
