//! Definitions that nothing refers to and that history shows no use of.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;
use dpf_db::params;
use dpf_model::{Definition, Kind, name_key};

use super::{Finding, Inventory, databases::Raised, of_kind, scripts};
use crate::{Result, Timestamp, catalog::Db, definitions::Key, text};

/// Longer than a year, so that a year-end process counts as used.
const IDLE_DAYS: i64 = 400;

// Each reads one index entry for a definition, however long the history.
const RUN_LATELY: &str = "
    select p.Name_Key from Process p
    join ProcessLog l on l.ProcessLog_ID = (select max(m.ProcessLog_ID) from ProcessLog m where m.Process_ID = p.Process_ID)
    where l.Started_At > ? or l.Holds_Process = 1";
/// Deleting a report deletes its log, so one that has a log is never offered.
const REPORTS_RUN: &str = "
    select r.Name_Key from Report r
    where (select max(l.Report_Log_ID) from Report_Log l where l.Report_ID = r.Report_ID) is not null";
const ERRORS_SEEN: &str = "
    select e.Error_Number from LOOK_Business_Errors e
    where exists (select 1 from ProcessLog_Step s where s.Business_Error = e.Error_Number and s.Business_Error is not null)
       or exists (select 1 from ProcessDataErrorLog d where d.Error_Number = e.Error_Number)
       or exists (select 1 from Error_Log l where l.Error_Number = e.Error_Number)";

pub(super) async fn find(db: &mut Db, inventory: &Inventory, raised: &Raised, now: Timestamp) -> Result<Vec<Finding>> {
    let mut used = referenced(inventory);
    let since = Timestamp(now.0 - TimeDelta::days(IDLE_DAYS));
    used.extend(db.all::<String>(RUN_LATELY, &params![since]).await?.into_iter().map(|key| (Kind::Process, key)));
    used.extend(db.all::<String>(REPORTS_RUN, &[]).await?.into_iter().map(|key| (Kind::Report, key)));
    let numbers = db.all::<i32>(ERRORS_SEEN, &[]).await?.into_iter().chain(raised.numbers.iter().copied());
    used.extend(numbers.map(|number| (Kind::BusinessError, number.to_string())));

    let mut cases: HashMap<String, usize> = HashMap::new();
    of_kind!(inventory, Test).for_each(|case| *cases.entry(name_key(&case.process)).or_default() += 1);
    let findings = inventory.world.iter().filter(|(key, _)| !used.contains(*key)).filter_map(|(key, stored)| {
        let is_listed = |group: &String| used.contains(&(Kind::Group, name_key(group)));
        let why = match &stored.definition {
            Definition::Recipient(person) if !person.groups.iter().any(is_listed) => {
                "on no email or report, directly or through a group".to_owned()
            }
            Definition::Group(_) => "no email or report goes to it".to_owned(),
            Definition::Connection(_) => "no process or report runs on it".to_owned(),
            Definition::Report(_) => "no schedule or step runs it, and it has never run".to_owned(),
            Definition::BusinessError(_) if !raised.is_partial => {
                "no step names it, and no run has raised it".to_owned()
            }
            Definition::Process(process) if inventory.runs_here(process) => {
                let tested = cases
                    .get(&key.1)
                    .map(|count| format!(". Its {} would go with it", text::count(*count, "test case")));
                format!(
                    "no schedule or process needs it, and it has no run in {IDLE_DAYS} days{}",
                    tested.unwrap_or_default()
                )
            }
            _ => return None,
        };
        Some(Finding { unused: true, ..Finding::warning(key.0, &stored.definition.name(), format!("Unused: {why}")) })
    });
    Ok(findings.collect())
}

/// Disabled steps and paused schedules count too. Being tested, or having members, is no use in itself.
fn referenced(inventory: &Inventory) -> HashSet<Key> {
    let users = [Kind::Report, Kind::Process, Kind::Schedule].into_iter().flat_map(|kind| inventory.all(kind));
    let mut used: HashSet<Key> =
        users.flat_map(Definition::references).map(|to| (to.kind, name_key(&to.name))).collect();
    let of_steps =
        of_kind!(inventory, Process).flat_map(|process| &process.steps).flat_map(|step| step.action.scripts());
    let of_sheets = inventory.reports().flat_map(|report| &report.sheets).filter_map(|sheet| sheet.sql.as_deref());
    let written = of_steps.chain(of_sheets).flat_map(scripts::numbers).map(|number| number.to_string());
    let expected = of_kind!(inventory, Test).filter_map(|case| case.error.as_ref().map(ToString::to_string));
    used.extend(written.chain(expected).map(|number| (Kind::BusinessError, number)));
    used
}
