//! Which processes need or run which others, and how each last ended.

use std::collections::{HashMap, HashSet};

use dpf_model::{Action, Process, name_key};
use serde::Serialize;
use specta::Type;

use super::{attention::TimelineRun, spelling::join_latest};
use crate::{Result, catalog::Db};

#[derive(Debug, Serialize, Type)]
pub struct ProcessLink {
    pub process: String,
    pub needs: String,
    /// `process` runs `needs` as one of its steps, instead of waiting for it.
    pub is_nested: bool,
}

#[derive(Debug, Serialize, Type)]
pub struct Dependencies {
    pub links: Vec<ProcessLink>,
    /// Of each linked process that has run.
    pub last_runs: Vec<TimelineRun>,
}

pub async fn dependencies(db: &mut Db) -> Result<Dependencies> {
    let sql = "select p.Name, n.Name from Process_Dependency d join Process p on p.Process_ID = d.Process_ID
               join Process n on n.Process_ID = d.Needs_Process_ID where p.Is_Deleted = 0 order by p.Name_Key, n.Name_Key";
    let link = |(process, needs)| ProcessLink { process, needs, is_nested: false };
    let mut links: Vec<ProcessLink> = db.all(sql, &[]).await?.into_iter().map(link).collect();

    let names: HashMap<String, String> = db.all("select Name_Key, Name from Process", &[]).await?.into_iter().collect();
    let sql = "select v.Definition from Process p join Process_Version v on v.Process_ID = p.Process_ID and v.Version = p.Version
               where p.Is_Deleted = 0 and exists (select 1 from ProcessStep s where s.Process_ID = p.Process_ID and s.Kind = 'process')
               order by p.Name_Key";
    for json in db.all::<String>(sql, &[]).await? {
        let outer: Process = serde_json::from_str(&json)?;
        links.extend(outer.steps.iter().filter_map(|step| {
            let Action::Process(nested) = &step.action else { return None };
            let needs = names.get(&name_key(&nested.process))?.clone();
            Some(ProcessLink { process: outer.name.clone(), needs, is_nested: true })
        }));
    }

    let sql = format!(
        "select e.ProcessLog_ID, p.Name, e.Outcome, e.Started_At, e.Ended_At from Process p {} where p.Is_Deleted = 0",
        join_latest(db.dialect(), "Process_ID = p.Process_ID", 1)
    );
    let mut last_runs: Vec<TimelineRun> = db.all(&sql, &[]).await?;
    let linked: HashSet<&String> = links.iter().flat_map(|link| [&link.process, &link.needs]).collect();
    last_runs.retain(|run| linked.contains(&run.process));
    Ok(Dependencies { links, last_runs })
}
