//! What can be received: each email of a process, and each report.

use std::collections::HashMap;

use dpf_db::{Param, from_row};
use dpf_model::{Event, Field, Kind, name_key, report::Report};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{
    directory::{Listing, Slice},
    search::id_list,
};
use crate::{Result, catalog::Db};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
pub struct Notification {
    pub id: i32,
    /// A process or a report.
    pub kind: Kind,
    /// The process's name, or the report's code.
    pub owner: String,
    /// Stays the same when the owner is renamed.
    pub owner_id: i32,
    /// The process's or the report's name.
    pub title: String,
    /// `None` for a report's file.
    pub on: Option<Event>,
    /// For a split report, the one value whose file it is.
    pub part: Option<String>,
    /// Which of the owner's emails, from 1.
    pub number: u32,
    pub subject: Option<String>,
}

impl Notification {
    /// A report's failure email has no Cc or Bcc.
    pub(super) fn takes(&self, field: Field) -> bool {
        field == Field::To || self.kind == Kind::Process || self.on.is_none()
    }

    pub fn words(&self) -> String {
        match self.on {
            Some(Event::Error) => format!("the failure email of {}", self.title),
            Some(Event::Warning) => format!("the warning email of {}", self.title),
            Some(Event::Success) => format!("the success email of {}", self.title),
            None => match &self.part {
                Some(part) => format!("the report {} for {part}", self.title),
                None => format!("the report {}", self.title),
            },
        }
    }
}

from_row! {
    struct EmailRow {
        id: i32,
        process: Option<String>,
        report_code: Option<String>,
        report_name: Option<String>,
        owner_id: i32,
        code: String,
        number: u32,
        subject: Option<String>,
    }
}

/// Those that meet a condition on `Email e`, by title.
pub(super) async fn matching(db: &mut Db, condition: &str, params: &[Param]) -> Result<Vec<Notification>> {
    let sql = format!(
        "select e.Email_ID, p.Name, r.Code, r.Name, coalesce(e.Process_ID, e.Report_ID), e.EMTP_CD, e.Email_Num, e.Subject
         from Email e
         left join Process p on p.Process_ID = e.Process_ID and p.Is_Deleted = 0
         left join Report r on r.Report_ID = e.Report_ID
         where {condition}"
    );
    let rows: Vec<EmailRow> = db.all(&sql, params).await?;
    let split = rows.iter().filter(|row| row.report_code.is_some() && row.number > 1).map(|row| row.owner_id);
    let parts = split_values(db, split.collect()).await?;
    let described = rows.into_iter().filter_map(|row| {
        let EmailRow { id, owner_id, number, subject, .. } = row;
        let kind = if row.process.is_some() { Kind::Process } else { Kind::Report };
        let on = Event::from_code(&row.code);
        let part = parts
            .get(&owner_id)
            .filter(|_| on.is_none())
            .and_then(|values| values.get(number.checked_sub(2)? as usize));
        let owner = row.process.or(row.report_code)?;
        let title = row.report_name.filter(|name| !name.is_empty()).unwrap_or_else(|| owner.clone());
        Some(Notification { id, kind, owner, owner_id, title, on, part: part.cloned(), number, subject })
    });
    let mut found: Vec<Notification> = described.collect();
    found.sort_by_cached_key(|notification| {
        (name_key(&notification.title), notification.kind, notification.owner_id, notification.number)
    });
    Ok(found)
}

/// A report's own email comes first, then one for each of these values.
async fn split_values(db: &mut Db, mut reports: Vec<i32>) -> Result<HashMap<i32, Vec<String>>> {
    reports.sort_unstable();
    reports.dedup();
    let sql = format!("select Report_ID, Definition from Report where Report_ID in ({})", id_list(reports));
    let values = db.all(&sql, &[]).await?.into_iter().map(|(id, json): (i32, String)| {
        Ok((id, serde_json::from_str::<Report>(&json)?.emails.into_iter().map(|email| email.value).collect()))
    });
    values.collect()
}

pub async fn search(db: &mut Db, text: &str, slice: Slice) -> Result<Listing<Notification>> {
    let text = name_key(text);
    let mut found = matching(db, "1 = 1", &[]).await?;
    found.retain(|notification| {
        let described = name_key(&format!("{} {}", notification.owner, notification.words()));
        text.split_whitespace().all(|word| described.contains(word))
    });
    let total = u32::try_from(found.len()).unwrap_or(u32::MAX);
    Ok(Listing { rows: found.into_iter().skip(slice.offset as usize).take(slice.limit as usize).collect(), total })
}
