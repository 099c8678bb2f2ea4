use async_trait::async_trait;

use super::Postgres;
use crate::{
    CallArgument, DbError, Dialect, Direction, Introspection, ObjectName, Procedure, ProcedureCall, ProcedureParameter,
    RETURN_CODE_COLUMN, Result, Table, Value, params,
};

const TABLES: &str = "(select oid, relnamespace as namespace, relname as name, pg_table_is_visible(oid) as visible
                       from pg_class where relkind in ('r', 'p', 'v', 'm', 'f'))";
const PROCEDURES: &str =
    "(select oid, pronamespace as namespace, proname as name, pg_function_is_visible(oid) as visible
                           from pg_proc where prokind in ('p', 'f') and prorettype <> 'trigger'::regtype)";

const COLUMNS: &str = "
    select a.attname::text, format_type(a.atttypid, a.atttypmod), not a.attnotnull,
           a.attidentity <> '', a.attgenerated <> '', a.atthasdef and a.attgenerated = '',
           (select array_position(conkey, a.attnum) from pg_constraint where conrelid = a.attrelid and contype = 'p')
    from pg_attribute a where a.attrelid = ?::oid and a.attnum > 0 and not a.attisdropped order by a.attnum";

const PARAMETERS: &str = "
    select coalesce(nullif(p.proargnames[n], ''), '$' || n), format_type(t, -1), coalesce(p.proargmodes[n]::text, 'i'),
           pg_get_function_arg_default(p.oid, n::int)
    from pg_proc p, unnest(coalesce(p.proallargtypes, p.proargtypes::oid[])) with ordinality as a (t, n)
    where p.oid = ?::oid and coalesce(p.proargmodes[n]::text, 'i') <> 't' order by n";

impl Postgres {
    async fn list(&mut self, objects: &str) -> Result<Vec<ObjectName>> {
        let sql = format!(
            "select distinct s.nspname::text, o.name::text from {objects} o join pg_namespace s on s.oid = o.namespace
             where s.nspname !~ '^pg_' and s.nspname <> 'information_schema'
               and not exists (select from pg_depend d where d.objid = o.oid and d.deptype = 'e') order by 1, 2"
        );
        Ok(self.db().all(&sql, &[]).await?.into_iter().map(|(schema, name)| ObjectName { schema, name }).collect())
    }

    /// Names match in any letter case; when several do, the exact spelling wins.
    async fn find(&mut self, objects: &str, what: &str, text: &str) -> Result<(i64, ObjectName)> {
        let wanted = ObjectName::parse(text)?;
        let sql = format!(
            "select o.oid::bigint, s.nspname::text, o.name::text from {objects} o join pg_namespace s on s.oid = o.namespace
             where lower(o.name) = lower(?) and coalesce(lower(s.nspname) = lower(?), o.visible)"
        );
        let mut found: Vec<(i64, String, String)> =
            self.db().all(&sql, &params![&wanted.name, wanted.schema.as_ref()]).await?;
        let is_exact = |schema: &String, name: &String| {
            *name == wanted.name && wanted.schema.as_ref().is_none_or(|own| own == schema)
        };
        if found.iter().any(|(_, schema, name)| is_exact(schema, name)) {
            found.retain(|(_, schema, name)| is_exact(schema, name));
        }
        match found.pop() {
            Some((oid, schema, name)) if found.is_empty() => Ok((oid, ObjectName { schema: Some(schema), name })),
            Some(_) => {
                Err(DbError::invalid(format!("More than one {what} is named {wanted}. Give this one its own name")))
            }
            None => Err(wanted.missing(what)),
        }
    }
}

#[async_trait]
impl Introspection for Postgres {
    async fn tables(&mut self) -> Result<Vec<ObjectName>> {
        self.list(TABLES).await
    }

    async fn table(&mut self, name: &str) -> Result<Table> {
        let (oid, name) = self.find(TABLES, "table", name).await?;
        Ok(Table { name, columns: self.db().all(COLUMNS, &params![oid]).await? })
    }

    async fn procedures(&mut self) -> Result<Vec<ObjectName>> {
        self.list(PROCEDURES).await
    }

    async fn procedure(&mut self, name: &str) -> Result<Procedure> {
        let (oid, name) = self.find(PROCEDURES, "procedure", name).await?;
        let sql = "select pg_get_function_result(oid), pg_get_functiondef(oid) from pg_proc where oid = ?::oid";
        let (function_result, source) = self.db().one(sql, &params![oid]).await?;
        let rows: Vec<(String, String, String, Option<String>)> = self.db().all(PARAMETERS, &params![oid]).await?;
        let parameters = rows.into_iter().map(|(name, type_name, mode, default)| {
            let direction = match mode.as_str() {
                "o" => Direction::Out,
                "b" => Direction::InOut,
                _ => Direction::In,
            };
            ProcedureParameter { name, type_name, direction, default, max_characters: None }
        });
        Ok(Procedure { name, parameters: parameters.collect(), function_result, source })
    }

    fn call_script(&self, procedure: &Procedure, arguments: &[CallArgument]) -> Result<ProcedureCall> {
        let (mut passed, mut values) = (Vec::new(), Vec::new());
        for (index, (parameter, argument)) in procedure.parameters.iter().zip(arguments).enumerate() {
            let expression = match (parameter.direction, argument, &parameter.default) {
                (Direction::Out, ..) if procedure.function_result.is_some() => continue,
                (Direction::Out, ..) | (_, CallArgument::Given(None), _) | (_, CallArgument::Default, None) => {
                    "null".to_owned()
                }
                (_, CallArgument::Default, Some(default)) => format!("({default})"),
                (_, CallArgument::Given(Some(text)), _) => {
                    values.push((format!("argument_{index}"), Value::Text(text.clone())));
                    format!(":argument_{index}")
                }
            };
            passed.push(format!("{expression}::{}", parameter.type_name));
        }
        let call = format!("{}({})", procedure.name.quoted(Dialect::Postgres), passed.join(", "));
        let has_outputs = procedure.parameters.iter().any(|parameter| parameter.direction != Direction::In);
        let sql = match procedure.function_result.as_deref() {
            None => format!("call {call}"),
            Some("integer" | "smallint" | "bigint") if !has_outputs => format!("select {call} as {RETURN_CODE_COLUMN}"),
            Some(_) => format!("select * from {call}"),
        };
        Ok(ProcedureCall { sql, values })
    }
}
