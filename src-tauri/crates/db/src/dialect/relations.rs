//! What else a write to a table involves.

use crate::{Connection, Dialect, ObjectName, Result, params};

impl dyn Connection + '_ {
    /// The tables that this one's foreign keys point at.
    pub async fn parents(&mut self, table: &ObjectName) -> Result<Vec<ObjectName>> {
        let sql = match self.dialect() {
            Dialect::Mssql => {
                "select distinct object_schema_name(referenced_object_id), object_name(referenced_object_id)
                 from sys.foreign_keys where parent_object_id = object_id(?)"
            }
            Dialect::Postgres => {
                "select distinct s.nspname::text, p.relname::text from pg_constraint c join pg_class p on p.oid = c.confrelid
                 join pg_namespace s on s.oid = p.relnamespace where c.contype = 'f' and c.conrelid = ?::regclass"
            }
            Dialect::Sqlite => {
                r#"select distinct null, t.name from pragma_foreign_key_list(?) k join sqlite_schema t on t.name = k."table" collate nocase"#
            }
        };
        let name = self.spelled(table);
        Ok(self.all(sql, &params![name]).await?.into_iter().map(|(schema, name)| ObjectName { schema, name }).collect())
    }

    /// Whether a write to one of its rows can change others, through a trigger or a rule.
    pub async fn has_triggers(&mut self, table: &ObjectName) -> Result<bool> {
        let sql = match self.dialect() {
            Dialect::Mssql => "select count(*) from sys.triggers where parent_id = object_id(?)",
            Dialect::Postgres => {
                "select c.relhasrules or c.relhassubclass or exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal)
                 from pg_class c where c.oid = ?::regclass"
            }
            Dialect::Sqlite => {
                "select count(*) from sqlite_schema
                 where tbl_name = ? collate nocase and (type = 'trigger' or sql like '%on conflict replace%')"
            }
        };
        let name = self.spelled(table);
        self.one(sql, &params![name]).await
    }

    fn spelled(&self, table: &ObjectName) -> String {
        if self.dialect() == Dialect::Sqlite { table.name.clone() } else { table.quoted(self.dialect()) }
    }
}

impl ObjectName {
    /// SQLite has no schemas, so there `stage.orders` means the table `stage_orders`.
    #[must_use]
    pub fn without_schema(self) -> Self {
        let prefix = self.schema.filter(|schema| !schema.eq_ignore_ascii_case("main")).map(|schema| schema + "_");
        Self { schema: None, name: prefix.unwrap_or_default() + &self.name }
    }

    /// Its name inside `schema`, if it is there: the reverse of `without_schema`.
    pub fn name_within(&self, schema: &str) -> Option<&str> {
        match &self.schema {
            Some(own) => (own.to_lowercase() == schema.to_lowercase()).then_some(&self.name),
            None if schema.eq_ignore_ascii_case("main") => Some(&self.name),
            None => self
                .name
                .split_at_checked(schema.len())
                .filter(|(start, _)| start.eq_ignore_ascii_case(schema))?
                .1
                .strip_prefix('_'),
        }
    }
}
