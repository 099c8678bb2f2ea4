use std::collections::HashMap;

use async_trait::async_trait;
use dpf_db::params;
use dpf_model::{BusinessError, Definition, Part, Severity};

use super::{Store, Write, matching};
use crate::{
    Result,
    catalog::{Db, Table},
    definitions::Stored,
};

const ERRORS: Table = Table {
    name: "LOOK_Business_Errors",
    columns: &["Error_Number", "Message", "Severity", "Error_Group", "Advice", "Version"],
};
const APPLICATIONS: Table = Table { name: "Business_Errors", columns: &["Error_Number", "Application"] };

pub struct BusinessErrors;

/// A key that is no number matches nothing.
fn number(key: &str) -> i32 {
    key.parse().unwrap_or(0)
}

#[async_trait]
impl Store for BusinessErrors {
    async fn load(&self, db: &mut Db, key: Option<&str>) -> Result<Vec<Stored>> {
        let (condition, params) = matching("Error_Number", key.map(number));
        let select =
            |table: &Table| format!("select {} from {} where {condition}", table.columns.join(", "), table.name);
        let mut applications: HashMap<i32, Vec<String>> = HashMap::new();
        for (number, application) in db.all(&select(&APPLICATIONS), &params).await? {
            applications.entry(number).or_default().push(application);
        }
        let rows: Vec<(i32, String, String, String, String, u32)> = db.all(&select(&ERRORS), &params).await?;
        let stored = rows.into_iter().map(|(number, message, severity, group, advice, version)| {
            let severity = if severity == "warning" { Severity::Warning } else { Severity::Error };
            let applications = applications.remove(&number).unwrap_or_default();
            let mut error = BusinessError { number, message, severity, group, applications, advice };
            error.normalize();
            Stored { definition: Definition::BusinessError(error), version }
        });
        Ok(stored.collect())
    }

    async fn write(&self, db: &mut Db, writes: &[Write<'_>]) -> Result<()> {
        let (mut errors, mut applications) = (Vec::new(), Vec::new());
        for write in writes {
            let Definition::BusinessError(error) = write.definition else { continue };
            if let Some(key) = write.old_key() {
                self.delete(db, &key).await?;
            }
            let severity = if error.severity == Severity::Warning { "warning" } else { "error" };
            errors.extend(params![
                error.number,
                &error.message,
                severity,
                &error.group,
                &error.advice,
                write.version()
            ]);
            applications.extend(error.applications.iter().flat_map(|application| params![error.number, application]));
        }
        db.insert_all(&ERRORS, &errors).await?;
        Ok(db.insert_all(&APPLICATIONS, &applications).await?)
    }

    async fn delete(&self, db: &mut Db, key: &str) -> Result<()> {
        db.execute("delete from LOOK_Business_Errors where Error_Number = ?", &params![number(key)]).await?;
        Ok(())
    }
}
