//! Queues a report's mail and its alerts. The outbox renders and sends them.

use std::{fs, path::Path};

use chrono::TimeDelta;
use dpf_db::params;
use dpf_model::{Field, name_key, report::Report};
use serde_json::json;

use super::{
    files::blocking,
    log::{self, Entry, Task},
};
use crate::{
    ApiError, Origin, Result, Timestamp,
    catalog::Db,
    mail::{self, ATTACHMENT_BYTES, NewMail},
    text,
};

const SUBJECT: &str = "{{ report }}{% if value %}: {{ value }}{% endif %}, {{ date }}";
const BODY: &str = "{{ report }}{% if value %} for {{ value }}{% endif %}, as of {{ date }}.\n\n\
                    {{ file }} holds {{ rows }} row{% if rows != 1 %}s{% endif %}.";
const ALERT_SUBJECT: &str = "The report {{ report }} failed";
const ALERT_BODY: &str = "The report {{ report }} ({{ code }}) failed.\n\n{{ error }}";
const APOLOGY_BODY: &str = "The report {{ report }} was due, but could not be produced. \
                            The cause is under Reports in DPF Studio.";
/// The same failure alerts again only after this long.
const QUIET_TIME: TimeDelta = TimeDelta::hours(1);

/// A file to send.
pub(super) struct Parcel<'a> {
    pub path: &'a Path,
    /// Where its bytes are now.
    pub content: &'a Path,
    pub value: Option<&'a str>,
    pub rows: i64,
    pub written: Timestamp,
    /// JSON.
    pub parameters: &'a str,
}

#[derive(Default)]
pub(super) struct Posted {
    pub mails: usize,
    pub warnings: Vec<String>,
}

/// Everyone on these of the report's lists, once each, in their most visible place.
async fn audience(db: &mut Db, report: i32, lists: [usize; 2]) -> Result<Vec<(String, String, Field)>> {
    let sql = "select a.Address, a.Name, max(a.Field) from Email_Audience a join Email e on e.Email_ID = a.Email_ID
               where e.Report_ID = ? and e.Email_Num in (?, ?) group by a.Address, a.Name";
    let rows: Vec<(String, String, String)> = db.all(sql, &params![report, lists[0], lists[1]]).await?;
    Ok(rows
        .into_iter()
        .map(|(address, name, field)| (address, name, Field::from_code(&field).unwrap_or(Field::Bcc)))
        .collect())
}

async fn attachment(path: &Path) -> Result<Option<Vec<u8>>> {
    let path = path.to_owned();
    blocking(move || {
        let fits = fs::metadata(&path).map(|found| found.len() <= ATTACHMENT_BYTES);
        let content = fits.and_then(|fits| fits.then(|| fs::read(&path)).transpose());
        content.map_err(|error| ApiError::file("read", &path, &error))
    })
    .await
}

/// One mail for each file. It belongs in a `begin_edit` transaction, in which the lists cannot change.
pub(super) async fn post(db: &mut Db, entry: &Entry, parcels: &[Parcel<'_>], now: Timestamp) -> Result<Posted> {
    // As it is now: the lists may have been edited while the queries ran.
    let report = log::report_by_id(db, entry.report).await?;
    let process = db.first("select Process_ID from ProcessLog where ProcessLog_ID = ?", &params![entry.run]).await?;
    let has_lists =
        !report.emails.is_empty() || [&report.to, &report.cc, &report.bcc].iter().any(|list| !list.is_empty());
    let (mut posted, mut unsent) = (Posted::default(), Vec::new());
    for parcel in parcels {
        let own = report.emails.iter().position(|email| Some(email.value.as_str()) == parcel.value);
        let recipients = audience(db, entry.report, [1, own.map_or(1, |position| position + 2)]).await?;
        let file = parcel.path.file_name().unwrap_or_default().to_string_lossy();
        if own.is_none() {
            posted.warnings.extend(parcel.value.and_then(|value| near_miss(&report, value)));
        }
        if recipients.is_empty() {
            unsent.push(file);
            continue;
        }
        let variables = json!({
            "report": report.title(),
            "code": report.code,
            "value": parcel.value.unwrap_or_default(),
            "file": file,
            "rows": parcel.rows,
            "date": parcel.written.0.date_naive(),
            "parameters": serde_json::from_str::<serde_json::Value>(parcel.parameters)?,
        });
        let new = NewMail {
            process,
            run: entry.run,
            code: "RP",
            recipients: &recipients,
            subject: Some(report.subject.as_deref().unwrap_or(SUBJECT)),
            body: Some(report.body.as_deref().unwrap_or(BODY)),
            variables: Some(&variables),
            attachment: Some((parcel.path, attachment(parcel.content).await?)),
            ..NewMail::default()
        };
        let id = mail::queue(db, new, now).await?;
        let sql = "update Process_EmailLog set Additional_Subject = ?, Additional_Message = ?,
                       Email_ID = (select Email_ID from Email where Report_ID = ? and Email_Num = 1) where EmailLog_ID = ?";
        let added = params![entry.additional_subject.as_ref(), entry.additional_message.as_ref(), entry.report, id];
        db.execute(sql, &added).await?;
        posted.mails += 1;
    }
    if !unsent.is_empty() && (has_lists || entry.task == Task::Send) {
        posted.warnings.push(format!("Nobody is listed to get {}", text::shorten(&unsent.join(", "), 500)));
    }
    Ok(posted)
}

/// Values match exactly, since two that differ in letter case may be two customers.
fn near_miss(report: &Report, value: &str) -> Option<String> {
    let listed = report.emails.iter().find(|email| name_key(email.value.trim()) == name_key(value.trim()))?;
    Some(format!(
        "The recipients for `{}` did not get the file for `{value}`, which is spelt differently",
        listed.value
    ))
}

/// Tells the alert list of a failure outside a process, which would have its own emails. Without such a list,
/// those who wait for an unattended report hear that it is not coming, but not the error.
pub(super) async fn alert(db: &mut Db, entry: &Entry, error: &str, now: Timestamp) -> Result<()> {
    if entry.run.is_some() {
        return Ok(());
    }
    let report = log::report_by_id(db, entry.report).await?;
    let is_awaited = entry.task == Task::Run && matches!(entry.origin, Origin::Schedule | Origin::Tsql);
    let (list, body) = match report.alert.is_empty() {
        false => (report.emails.len() + 2, ALERT_BODY),
        true if is_awaited => (1, APOLOGY_BODY),
        true => return Ok(()),
    };
    let sql = "select Message from Report_Log l where Report_ID = ? and Is_Alerted = 1 and Ended_At > ?
               and not exists (select 1 from Report_Log s where s.Report_ID = l.Report_ID and s.Task = l.Task
                   and s.Report_Log_ID > l.Report_Log_ID and s.Outcome in ('success', 'warning', 'no_work'))";
    let told: Vec<String> = db.all(sql, &params![entry.report, now.0 - QUIET_TIME]).await?;
    let recipients = audience(db, entry.report, [list; 2]).await?;
    if recipients.is_empty() || told.iter().any(|earlier| earlier == error || report.alert.is_empty()) {
        return Ok(());
    }
    let variables = json!({ "report": report.title(), "code": report.code, "error": error });
    let (subject, body, variables) = (Some(ALERT_SUBJECT), Some(body), Some(&variables));
    mail::queue(
        db,
        NewMail { code: "AL", recipients: &recipients, subject, body, variables, ..NewMail::default() },
        now,
    )
    .await?;
    db.execute("update Report_Log set Is_Alerted = 1 where Report_Log_ID = ?", &params![entry.id]).await?;
    Ok(())
}
