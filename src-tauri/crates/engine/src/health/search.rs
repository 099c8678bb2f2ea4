//! Finds what the palette can open or act on, without reading any definition whole.

use dpf_db::from_row;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Result, RunId, catalog::Db};

const MOST_MATCHES: usize = 10;

#[derive(Debug, Clone, Copy, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum Searched {
    Process,
    LockedProcess,
    UnlockedProcess,
    RunningProcess,
    Step,
    Report,
    ActiveSchedule,
    PausedSchedule,
}

#[derive(Debug, Deserialize, Type)]
pub struct NameSearch {
    pub among: Searched,
    pub text: String,
}

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct NameMatch {
        pub name: String,
        /// A step's process, or a report's title.
        pub context: String,
        /// The run that is going.
        pub run: Option<RunId>,
    }
}

/// Every word must be in the name or its context; a step is not found by its process alone. The closest names come first.
pub async fn find(db: &mut Db, NameSearch { among, text }: NameSearch) -> Result<Vec<NameMatch>> {
    let (name, context, source) = match among {
        Searched::Process => ("Name", "''", "Process where Is_Deleted = 0"),
        Searched::LockedProcess => ("Name", "''", "Process where Is_Deleted = 0 and Is_Locked = 1"),
        Searched::UnlockedProcess => ("Name", "''", "Process where Is_Deleted = 0 and Is_Locked = 0"),
        Searched::RunningProcess => (
            "p.Name",
            "''",
            "ProcessLog l join Process p on p.Process_ID = l.Process_ID where l.Holds_Process = 1 and l.Status = 'R'",
        ),
        Searched::Step => ("s.Name", "p.Name", "ProcessStep s join Process p on p.Process_ID = s.Process_ID"),
        Searched::Report => ("Code", "Name", "Report"),
        Searched::ActiveSchedule => ("Name", "''", "Schedule where Is_Paused = 0"),
        Searched::PausedSchedule => ("Name", "''", "Schedule where Is_Paused = 1"),
    };
    let run = if matches!(among, Searched::RunningProcess) { "l.ProcessLog_ID" } else { "cast(null as int)" };
    let mut found: Vec<NameMatch> = db.all(&format!("select {name}, {context}, {run} from {source}"), &[]).await?;
    // Compared here, since the databases disagree on letter case beyond ASCII.
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split_whitespace().collect();
    found.retain(|own| {
        let (name, context) = (own.name.to_lowercase(), own.context.to_lowercase());
        let is_named =
            !matches!(among, Searched::Step) || words.is_empty() || words.iter().any(|word| name.contains(word));
        is_named && words.iter().all(|word| name.contains(word) || context.contains(word))
    });
    found.sort_by_cached_key(|own| {
        let name = own.name.to_lowercase();
        (!name.starts_with(text.trim()), name, own.context.to_lowercase())
    });
    found.truncate(MOST_MATCHES);
    Ok(found)
}
