use async_trait::async_trait;

use super::{Mssql, procedures, scripts};
use crate::{
    CallArgument, Column, Dialect, Introspection, ObjectName, Procedure, ProcedureCall, Result, Table, params,
    script::tokenize,
};

const COLUMNS: &str = "
    select c.name, c.is_nullable, c.is_identity, c.is_computed, c.default_object_id, k.key_ordinal,
           coalesce(type_name(c.system_type_id), type_name(c.user_type_id)), c.max_length, c.precision, c.scale
    from sys.columns c
    left join (select ic.object_id, ic.column_id, ic.key_ordinal from sys.indexes i
               join sys.index_columns ic on ic.object_id = i.object_id and ic.index_id = i.index_id
               where i.is_primary_key = 1 and ic.key_ordinal > 0) k on k.object_id = c.object_id and k.column_id = c.column_id
    where c.object_id = ? order by c.column_id";

crate::from_row! {
    /// A type as `sys.columns` and `sys.all_parameters` describe it.
    pub(super) struct DeclaredType {
        name: String,
        bytes: i32,
        precision: i32,
        scale: i32,
    }
}

impl DeclaredType {
    pub fn max_characters(&self) -> Option<u32> {
        let bytes = u32::try_from(self.bytes).ok()?;
        match self.name.as_str() {
            "char" | "varchar" => Some(bytes),
            "nchar" | "nvarchar" => Some(bytes / 2),
            _ => None,
        }
    }

    pub fn spelling(&self) -> String {
        let Self { name, bytes, precision, scale } = self;
        match name.as_str() {
            "varchar" | "nvarchar" | "varbinary" if *bytes < 0 => format!("{name}(max)"),
            "char" | "varchar" | "binary" | "varbinary" => format!("{name}({bytes})"),
            "nchar" | "nvarchar" => format!("{name}({})", bytes / 2),
            "decimal" | "numeric" => format!("{name}({precision},{scale})"),
            "time" | "datetime2" | "datetimeoffset" => format!("{name}({scale})"),
            _ => name.clone(),
        }
    }
}

impl Mssql {
    async fn list(&mut self, views: &[&str]) -> Result<Vec<ObjectName>> {
        let select = |view| format!("select schema_name(schema_id), name from sys.{view} where is_ms_shipped = 0");
        let sql = views.iter().map(select).collect::<Vec<_>>().join(" union all ") + " order by 1, 2";
        Ok(self.db().all(&sql, &[]).await?.into_iter().map(|(schema, name)| ObjectName { schema, name }).collect())
    }

    /// `types` are the codes of `sys.objects` that count as a `what`.
    pub(super) async fn find(&mut self, types: [&str; 2], what: &str, text: &str) -> Result<(i64, ObjectName)> {
        let wanted = ObjectName::parse(text)?;
        let quoted = wanted.quoted(Dialect::Mssql);
        let sql = "select id, object_schema_name(id), object_name(id) \
                   from (select coalesce(object_id(?, ?), object_id(?, ?)) as id) found where id is not null";
        let found = self.db().first(sql, &params![&quoted, types[0], &quoted, types[1]]).await?;
        found.map(|(id, schema, name)| (id, ObjectName { schema, name })).ok_or_else(|| wanted.missing(what))
    }
}

#[async_trait]
impl Introspection for Mssql {
    async fn tables(&mut self) -> Result<Vec<ObjectName>> {
        self.list(&["tables", "views"]).await
    }

    async fn table(&mut self, name: &str) -> Result<Table> {
        let (id, name) = self.find(["U", "V"], "table", name).await?;
        let rows: Vec<(String, bool, bool, bool, bool, Option<u32>, DeclaredType)> =
            self.db().all(COLUMNS, &params![id]).await?;
        let columns =
            rows.into_iter().map(|(name, nullable, identity, computed, has_default, key_position, declared)| {
                // The server writes a rowversion itself.
                let computed = computed || declared.name == "timestamp";
                let has_default = has_default && !computed;
                Column { name, type_name: declared.spelling(), nullable, identity, computed, has_default, key_position }
            });
        Ok(Table { name, columns: columns.collect() })
    }

    async fn procedures(&mut self) -> Result<Vec<ObjectName>> {
        self.list(&["procedures"]).await
    }

    async fn procedure(&mut self, name: &str) -> Result<Procedure> {
        self.describe_procedure(name).await
    }

    fn call_script(&self, procedure: &Procedure, arguments: &[CallArgument]) -> Result<ProcedureCall> {
        let source: Vec<_> = tokenize(procedure.source.as_deref().unwrap_or_default(), Dialect::Mssql).collect();
        if self.expected_depth > 0 && scripts::commits_every_level(&source) {
            return Err(scripts::commit_loop_refusal());
        }
        procedures::call_script(procedure, arguments)
    }
}
