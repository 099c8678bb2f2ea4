//! Follows a definition through its renames.

use dpf_db::{Param, params};
use dpf_model::Kind;

use super::AuditId;
use crate::{Result, catalog::Db};

/// Keeps the condition within every database's limits.
const MOST_RENAMES: usize = 200;

/// A condition that finds the entries of what is now called `key`, under each name that it has had.
pub async fn entries_of(db: &mut Db, kind: Kind, key: &str) -> Result<(String, Vec<Param>)> {
    let renamed = format!(
        "select Audit_ID, Old_Name_Key from Audit_Log
         where Name_Key = ? and Kind = ? and Old_Name_Key is not null and Audit_ID < ? order by Audit_ID desc {}",
        db.dialect().page(0, 1)
    );
    let (mut spans, mut keys) = (Vec::new(), Vec::new());
    let (mut key, mut end) = (key.to_owned(), AuditId::MAX);
    for _ in 0..=MOST_RENAMES {
        let rename: Option<(AuditId, String)> = db.first(&renamed, &params![&key, kind.section(), end]).await?;
        let start = rename.as_ref().map_or(0, |(id, _)| *id);
        spans.push(format!("(Name_Key = ? and Audit_ID >= {start} and Audit_ID < {end})"));
        keys.push(Param::from(&key));
        let Some(earlier) = rename else { break };
        (end, key) = earlier;
    }
    Ok((format!("Kind = '{}' and ({})", kind.section(), spans.join(" or ")), keys))
}

/// The key today of what had `key` just after `entry`, or the one that it was deleted under.
pub async fn present_key(db: &mut Db, kind: Kind, key: &str, entry: AuditId) -> Result<String> {
    let next = format!(
        "select Audit_ID, Name_Key, Old_Name_Key from Audit_Log where Kind = ? and Audit_ID > ?
         and (Old_Name_Key = ? or (Name_Key = ? and Change_Kind = 'deleted')) order by Audit_ID {}",
        db.dialect().page(0, 1)
    );
    let (mut key, mut after) = (key.to_owned(), entry);
    while let Some((id, new_key, Some(_))) =
        db.first::<(AuditId, String, Option<String>)>(&next, &params![kind.section(), after, &key, &key]).await?
    {
        (after, key) = (id, new_key);
    }
    Ok(key)
}
