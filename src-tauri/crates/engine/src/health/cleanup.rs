//! Removing what is unused: at once, or through a script for someone to review.

use std::{collections::HashSet, fmt::Write};

use dpf_model::{Kind, name_key};
use serde::Deserialize;
use specta::Type;

use super::{Finding, Inventory, databases, unused};
use crate::{
    ApiError, ErrorKind, Result,
    catalog::Catalog,
    definitions::{self, Edit, Rejection},
};

/// Each removal looks through every other definition, while editors wait.
const MOST_REMOVALS: usize = 1_000;

#[derive(Debug, Deserialize, Type)]
pub struct Unused {
    pub kind: Kind,
    pub name: String,
}

/// Removes all of them, or none if any is in use by now. Returns how many.
pub async fn clean_up(catalog: &Catalog, mut chosen: Vec<Unused>) -> Result<u32> {
    let mut seen = HashSet::new();
    chosen.retain(|own| seen.insert((own.kind, name_key(&own.name))));
    if chosen.len() > MOST_REMOVALS {
        return Err(ApiError::invalid(format!(
            "At most {MOST_REMOVALS} definitions can be removed at once. Tick fewer"
        )));
    }
    // Other databases are asked before the transaction, which makes every editor wait.
    let mut raised = databases::Raised::default();
    if chosen.iter().any(|own| own.kind == Kind::BusinessError) {
        let inventory = Inventory::read(&mut *catalog.db().await?).await?;
        raised = databases::survey(&inventory).await.raised;
    }
    let mut db = catalog.begin_edit().await?;
    let inventory = Inventory::read(&mut db).await?;
    let found = unused::find(&mut db, &inventory, &raised, catalog.now()).await?;
    let unused: HashSet<_> = found.iter().map(|found| (found.object_kind, name_key(&found.object))).collect();
    if let Some(Unused { kind, name }) = chosen.iter().find(|own| !unused.contains(&(own.kind, name_key(&own.name)))) {
        let state = if inventory.find(*kind, name).is_some() { "is in use" } else { "no longer exists" };
        return Err(ApiError::new(ErrorKind::Conflict, format!("The {kind} `{name}` {state}, so nothing was removed")));
    }
    let count = u32::try_from(chosen.len()).unwrap_or(u32::MAX);
    let edits = chosen.into_iter().map(|Unused { kind, name }| Edit::Delete(kind, name)).collect();
    definitions::change_within(catalog, &mut db, edits).await.map_err(Rejection::into_error)?;
    db.commit().await?;
    Ok(count)
}

/// A script for this system's shell, which does nothing until a line is uncommented.
/// Each line names the catalog, so that it cannot reach another one by default.
pub fn cleanup_script(findings: &[Finding], catalog: &str) -> String {
    let shell = if cfg!(windows) { "PowerShell" } else { "sh" };
    let mut script =
        format!("# Unused definitions. Remove the # before each line that you want, then run this with {shell}.\n");
    let mut reason = "";
    for Finding { object_kind, object, message, .. } in findings.iter().filter(|found| found.unused) {
        if reason != message {
            let _ = writeln!(script, "\n## {message}");
            reason = message;
        }
        let line = format!("dpf delete {} --catalog {} -- {}", object_kind.section(), quoted(catalog), quoted(object));
        // A line break would end the comment.
        let _ = writeln!(script, "# {}", line.replace(char::is_control, "\u{fffd}"));
    }
    if reason.is_empty() { "# Nothing is unused.\n".to_owned() } else { script }
}

fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        // PowerShell takes typographic quotes for plain ones.
        '\'' | '‘' | '’' | '‚' | '‛' if cfg!(windows) => format!("{c}{c}"),
        '\'' => r"'\''".to_owned(),
        _ => c.to_string(),
    };
    format!("'{}'", text.chars().map(escape).collect::<String>())
}
