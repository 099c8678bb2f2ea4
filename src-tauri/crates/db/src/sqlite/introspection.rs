use async_trait::async_trait;

use super::Sqlite;
use crate::{CallArgument, DbError, Introspection, ObjectName, Procedure, ProcedureCall, Result, Table, params};

const TABLES: &str =
    r"select name from sqlite_schema where type in ('table', 'view') and name not like 'sqlite\_%' escape '\'";

/// A lone INTEGER key is the row id, which fills itself as a default would.
const COLUMNS: &str = r#"
    select name, type, not "notnull", 0, hidden in (2, 3),
           dflt_value is not null or (pk = 1 and upper(type) = 'INTEGER' and max(pk) over () = 1), nullif(pk, 0)
    from pragma_table_xinfo(?) where hidden <> 1 order by cid"#;

fn no_procedures() -> DbError {
    DbError::invalid("SQLite has no stored procedures. Use a sql step, or a SQL Server or PostgreSQL connection")
}

#[async_trait]
impl Introspection for Sqlite {
    async fn tables(&mut self) -> Result<Vec<ObjectName>> {
        let names = self.db().all(&format!("{TABLES} order by name"), &[]).await?;
        Ok(names.into_iter().map(|name| ObjectName { schema: None, name }).collect())
    }

    async fn table(&mut self, name: &str) -> Result<Table> {
        let wanted = ObjectName::parse(name)?.without_schema();
        let sql = format!("{TABLES} and name = ? collate nocase");
        let found: Option<String> = self.db().first(&sql, &params![&wanted.name]).await?;
        let name = found.ok_or_else(|| wanted.missing("table"))?;
        let columns = self.db().all(COLUMNS, &params![&name]).await?;
        Ok(Table { name: ObjectName { schema: None, name }, columns })
    }

    async fn procedures(&mut self) -> Result<Vec<ObjectName>> {
        Ok(Vec::new())
    }

    async fn procedure(&mut self, _: &str) -> Result<Procedure> {
        Err(no_procedures())
    }

    fn call_script(&self, _: &Procedure, _: &[CallArgument]) -> Result<ProcedureCall> {
        Err(no_procedures())
    }
}
