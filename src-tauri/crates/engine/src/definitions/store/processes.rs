use std::collections::HashMap;

use async_trait::async_trait;
use dpf_db::params;
use dpf_model::{Definition, Environment, Process, name_key, parse_duration};

use super::{Store, Write, emails, matching};
use crate::{
    ApiError, ProcessId, Result,
    catalog::{Db, Table},
    definitions::Stored,
    saved_values,
};

const PROCESSES: Table =
    Table { name: "Process", columns: &["Name", "Name_Key", "Description", "Environments", "Version"] };
const VERSIONS: Table = Table { name: "Process_Version", columns: &["Process_ID", "Version", "Definition"] };
const STEPS: Table = Table {
    name: "ProcessStep",
    columns: &["Process_ID", "Step_Num", "Name", "Kind", "Description", "Is_Critical", "Is_Enabled", "Environments"],
};
const DEPENDENCIES: Table =
    Table { name: "Process_Dependency", columns: &["Process_ID", "Needs_Process_ID", "Within_Seconds"] };

pub struct Processes;

fn listed(environments: &[Environment]) -> String {
    environments.iter().map(|environment| environment.code()).collect::<Vec<_>>().join(",")
}

#[async_trait]
impl Store for Processes {
    async fn load(&self, db: &mut Db, key: Option<&str>) -> Result<Vec<Stored>> {
        let (condition, params) = matching("p.Name_Key", key);
        let sql = format!(
            "select p.Process_ID, p.Version + p.List_Version, v.Definition from Process p
             join Process_Version v on v.Process_ID = p.Process_ID and v.Version = p.Version
             where p.Is_Deleted = 0 and {condition}"
        );
        let rows: Vec<(ProcessId, u32, String)> = db.all(&sql, &params).await?;
        let Some((first, ..)) = rows.first() else { return Ok(Vec::new()) };
        let mut emails = emails::load(db, emails::OF_PROCESS, key.map(|_| *first)).await?;
        let stored = rows.into_iter().map(|(id, version, json)| {
            let process = Process { emails: emails.remove(&id).unwrap_or_default(), ..serde_json::from_str(&json)? };
            Ok(Stored { definition: Definition::Process(process), version })
        });
        stored.collect()
    }

    async fn write(&self, db: &mut Db, writes: &[Write<'_>]) -> Result<()> {
        let (mut written, mut owners) = (Vec::new(), Vec::new());
        let (mut versions, mut steps) = (Vec::new(), Vec::new());
        for write in writes {
            let Definition::Process(process) = write.definition else { continue };
            let owned = |id| emails::Owned { id, emails: &process.emails, is_of_lists_only: write.is_of_lists_only };
            if write.is_of_lists_only {
                let id = id_of(db, &write.key()).await?;
                let sql = "update Process set List_Version = List_Version + 1 where Process_ID = ?";
                db.execute(sql, &params![id]).await?;
                owners.push(owned(id));
                continue;
            }
            let (id, version) = write_head(db, write, process).await?;
            owners.push(owned(id));
            if let Some(Stored { definition: Definition::Process(before), .. }) = write.before {
                saved_values::follow_renamed_steps(db, id, before, process).await?;
            }
            let json = serde_json::to_string(&Process { emails: Vec::new(), ..process.clone() })?;
            versions.extend(params![id, version, json]);
            for (step, number) in process.steps.iter().zip(1..) {
                let (kind, environments) = (step.action.kind(), listed(&step.environments));
                steps.extend(params![
                    id,
                    number,
                    &step.name,
                    kind,
                    &step.description,
                    step.critical,
                    step.enabled,
                    environments
                ]);
            }
            written.push((id, process));
        }
        db.insert_all(&VERSIONS, &versions).await?;
        db.insert_all(&STEPS, &steps).await?;
        write_dependencies(db, &written).await?;
        emails::write(db, emails::OF_PROCESS, &owners).await
    }

    async fn delete(&self, db: &mut Db, key: &str) -> Result<()> {
        let id = id_of(db, key).await?;
        let running = "select ProcessLog_ID from ProcessLog where Process_ID = ? and Holds_Process = 1";
        if let Some(run) = db.first::<i32>(running, &params![id]).await? {
            return Err(ApiError::refused(format!("`{key}` cannot be deleted while run {run} is going")));
        }
        clear_copies(db, id).await?;
        db.execute("delete from Email where Process_ID = ?", &params![id]).await?;
        db.execute("update Process set Is_Deleted = 1, Is_Locked = 0 where Process_ID = ?", &params![id]).await?;
        Ok(())
    }
}

async fn id_of(db: &mut Db, key: &str) -> Result<ProcessId> {
    Ok(db.one("select Process_ID from Process where Name_Key = ?", &params![key]).await?)
}

/// Writes the `Process` row. A new process with a deleted one's name takes over its row, history and saved values.
async fn write_head(db: &mut Db, write: &Write<'_>, process: &Process) -> Result<(ProcessId, u32)> {
    let (key, old_key) = (write.key(), write.old_key());
    let find = "select Process_ID, Version from Process where Name_Key = ?";
    let existing: Option<(ProcessId, u32)> = db.first(find, &params![old_key.as_ref().unwrap_or(&key)]).await?;
    let version = existing.map_or(1, |(_, version)| version + 1);
    let row = params![&process.name, &key, &process.description, listed(&process.environments), version];
    let Some((id, _)) = existing else { return Ok((db.insert(&PROCESSES, "Process_ID", &row).await?, version)) };

    if old_key.is_some_and(|old| old != key)
        && let Some((deleted, _)) = db.first::<(ProcessId, u32)>(find, &params![&key]).await?
    {
        let aside = format!("{} (deleted {deleted})", process.name);
        let sql = "update Process set Name = ?, Name_Key = ? where Process_ID = ?";
        db.execute(sql, &params![&aside, name_key(&aside), deleted]).await?;
    }
    let sql =
        "update Process set Name = ?, Name_Key = ?, Description = ?, Environments = ?, Version = ?, Is_Deleted = 0
               where Process_ID = ?";
    db.execute(sql, &[&row[..], &params![id]].concat()).await?;
    clear_copies(db, id).await?;
    Ok((id, version))
}

async fn clear_copies(db: &mut Db, id: ProcessId) -> Result<()> {
    for table in [STEPS.name, DEPENDENCIES.name] {
        db.execute(&format!("delete from {table} where Process_ID = ?"), &params![id]).await?;
    }
    Ok(())
}

async fn write_dependencies(db: &mut Db, written: &[(ProcessId, &Process)]) -> Result<()> {
    let ids: HashMap<String, ProcessId> =
        db.all("select Name_Key, Process_ID from Process", &[]).await?.into_iter().collect();
    let mut rows = Vec::new();
    for (id, process) in written {
        for dependency in &process.depends_on {
            let seconds =
                dependency.within.as_deref().and_then(parse_duration).map(|within| within.as_secs().cast_signed());
            rows.extend(params![*id, ids.get(&name_key(&dependency.process)).copied(), seconds]);
        }
    }
    Ok(db.insert_all(&DEPENDENCIES, &rows).await?)
}
