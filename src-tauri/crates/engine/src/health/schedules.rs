//! Schedules that will start nothing. A paused one is meant to be that way.

use std::collections::HashSet;

use dpf_model::{Kind, name_key};

use super::{Finding, Inventory};
use crate::{Result, Timestamp, catalog::Db};

pub(super) async fn check(db: &mut Db, inventory: &Inventory, now: Timestamp) -> Result<Vec<Finding>> {
    let locked: HashSet<String> =
        db.all("select Name_Key from Process where Is_Locked = 1", &[]).await?.into_iter().collect();
    let findings = inventory.live_schedules().filter_map(|schedule| {
        let message = match schedule.timetable().ok().and_then(|timetable| timetable.next_after(now.0)) {
            None => "It will never fire: it has no due time left".to_owned(),
            Some(_) => {
                let process = schedule.process.as_ref().filter(|name| locked.contains(&name_key(name)))?;
                format!("It starts nothing while `{process}` is locked")
            }
        };
        Some(Finding::warning(Kind::Schedule, &schedule.name, message))
    });
    Ok(findings.collect())
}
