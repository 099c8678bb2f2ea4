use async_trait::async_trait;
use dpf_db::params;
use dpf_model::Kind;

use super::{Store, Write, matching};
use crate::{Result, catalog::Db, definitions::Stored};

/// For a kind that only Rust reads and no row refers to: it is kept as JSON.
pub struct Documents {
    pub kind: Kind,
    pub table: &'static str,
}

#[async_trait]
impl Store for Documents {
    async fn load(&self, db: &mut Db, key: Option<&str>) -> Result<Vec<Stored>> {
        let (condition, params) = matching("Name_Key", key);
        let sql = format!("select Version, Definition from {} where {condition}", self.table);
        let rows: Vec<(u32, String)> = db.all(&sql, &params).await?;
        rows.into_iter()
            .map(|(version, json)| Ok(Stored { definition: self.kind.from_json(&json)?, version }))
            .collect()
    }

    async fn write(&self, db: &mut Db, writes: &[Write<'_>]) -> Result<()> {
        for write in writes {
            if let Some(key) = write.old_key() {
                self.delete(db, &key).await?;
            }
            let sql = format!("insert into {} (Name_Key, Version, Definition) values (?, ?, ?)", self.table);
            db.execute(&sql, &params![write.key(), write.version(), write.definition.to_json().to_string()]).await?;
        }
        Ok(())
    }

    async fn delete(&self, db: &mut Db, key: &str) -> Result<()> {
        db.execute(&format!("delete from {} where Name_Key = ?", self.table), &params![key]).await?;
        Ok(())
    }
}
