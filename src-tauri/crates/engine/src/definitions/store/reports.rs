//! A report's lists are `Email` rows: its own first, then one for each split value, then any alert list.

use std::mem::take;

use async_trait::async_trait;
use dpf_db::params;
use dpf_model::{Definition, Email, report::Report};

use super::{Store, Write, emails, matching};
use crate::{
    ApiError, Result,
    catalog::{Db, Table},
    definitions::Stored,
};

const REPORTS: Table =
    Table { name: "Report", columns: &["Code", "Name_Key", "Name", "Folder", "Version", "Definition"] };
const OF_REPORT: emails::Owner = emails::Owner { column: "Report_ID", fixed_type: Some("RP") };

pub struct Reports;

/// Moves the lists and templates out of the report.
fn take_emails(report: &mut Report) -> Vec<Email> {
    let listed =
        |[to, cc, bcc]: [&mut Vec<String>; 3]| Email { to: take(to), cc: take(cc), bcc: take(bcc), ..Email::default() };
    let (subject, body) = (report.subject.take(), report.body.take());
    let mut all = vec![Email { subject, body, ..listed(report.audience().0) }];
    all.extend(report.emails.iter_mut().map(|email| listed(email.audience().0)));
    if !report.alert.is_empty() {
        all.push(Email { to: take(&mut report.alert), ..Email::default() });
    }
    all
}

fn put_emails(report: &mut Report, all: Vec<Email>) {
    let mut all = all.into_iter();
    let Email { subject, body, to, cc, bcc, .. } = all.next().unwrap_or_default();
    (report.subject, report.body, report.to, report.cc, report.bcc) = (subject, body, to, cc, bcc);
    for (own, email) in report.emails.iter_mut().zip(&mut all) {
        (own.to, own.cc, own.bcc) = (email.to, email.cc, email.bcc);
    }
    report.alert = all.next().unwrap_or_default().to;
}

async fn id_of(db: &mut Db, key: &str) -> Result<i32> {
    Ok(db.one("select Report_ID from Report where Name_Key = ?", &params![key]).await?)
}

#[async_trait]
impl Store for Reports {
    async fn load(&self, db: &mut Db, key: Option<&str>) -> Result<Vec<Stored>> {
        let (condition, params) = matching("Name_Key", key);
        let sql = format!("select Report_ID, Version, Definition from Report where {condition}");
        let rows: Vec<(i32, u32, String)> = db.all(&sql, &params).await?;
        let Some((first, ..)) = rows.first() else { return Ok(Vec::new()) };
        let mut emails = emails::load(db, OF_REPORT, key.map(|_| *first)).await?;
        let stored = rows.into_iter().map(|(id, version, json)| {
            let mut report = serde_json::from_str(&json)?;
            put_emails(&mut report, emails.remove(&id).unwrap_or_default());
            Ok(Stored { definition: Definition::Report(report), version })
        });
        stored.collect()
    }

    async fn write(&self, db: &mut Db, writes: &[Write<'_>]) -> Result<()> {
        let (mut lists, mut alerts) = (Vec::new(), Vec::new());
        for write in writes {
            let Definition::Report(report) = write.definition else { continue };
            let mut bare = report.clone();
            let emails = take_emails(&mut bare);
            let json = serde_json::to_string(&bare)?;
            let row = params![&report.code, write.key(), report.title(), &report.folder, write.version(), json];
            let id = match write.old_key() {
                None => db.insert(&REPORTS, "Report_ID", &row).await?,
                Some(key) if write.is_of_lists_only => {
                    let id = id_of(db, &key).await?;
                    db.execute("update Report set Version = ? where Report_ID = ?", &params![write.version(), id])
                        .await?;
                    id
                }
                Some(old_key) => {
                    let id = id_of(db, &old_key).await?;
                    let sql =
                        "update Report set Code = ?, Name_Key = ?, Name = ?, Folder = ?, Version = ?, Definition = ?
                               where Report_ID = ?";
                    db.execute(sql, &[&row[..], &params![id]].concat()).await?;
                    id
                }
            };
            alerts.extend((!report.alert.is_empty()).then(|| params![id, emails.len()]));
            lists.push((id, emails, write.is_of_lists_only));
        }
        let owners: Vec<_> = lists
            .iter()
            .map(|&(id, ref emails, is_of_lists_only)| emails::Owned { id, emails, is_of_lists_only })
            .collect();
        emails::write(db, OF_REPORT, &owners).await?;
        for alert in alerts {
            // A recipient admin may not update the row, and has no need to.
            let unmarked = "select Email_ID from Email where Report_ID = ? and Email_Num = ? and EMTP_CD <> 'ER'";
            if let Some(email) = db.first::<i32>(unmarked, &alert).await? {
                db.execute("update Email set EMTP_CD = 'ER' where Email_ID = ?", &params![email]).await?;
            }
        }
        Ok(())
    }

    /// Its files stay where they are.
    async fn delete(&self, db: &mut Db, key: &str) -> Result<()> {
        let id = params![id_of(db, key).await?];
        if db.one::<i64>("select count(*) from Report_Log where Report_ID = ? and Outcome = 'running'", &id).await? > 0
        {
            return Err(ApiError::refused(format!("`{key}` cannot be deleted while it is running")));
        }
        for table in ["Report_File", "Report_Log", "Email", "Report"] {
            db.execute(&format!("delete from {table} where Report_ID = ?"), &id).await?;
        }
        Ok(())
    }
}
