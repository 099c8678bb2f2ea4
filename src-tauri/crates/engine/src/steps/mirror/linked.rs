//! Reading a table through a SQL Server linked server.

use dpf_db::{Connection, Dialect, ObjectName, Table, bulk::ColumnType};

use crate::steps::StepError;

/// The remote database's dialect is unknown, so names are quoted the standard way, and only where they need it.
pub fn openquery(server: &str, table: &ObjectName) -> String {
    format!(
        "openquery({}, {})",
        Dialect::Mssql.quote(server),
        Dialect::Mssql.text_literal(&format!("select * from {table}")).trim_start_matches('N')
    )
}

/// A table with no rows and the remote table's columns, beside its copy, and the statement that makes it.
pub fn probe(rows: &str, copy: &ObjectName) -> (ObjectName, String) {
    let name = ObjectName {
        schema: None,
        name: format!("dpf_shape_{}", &blake3::hash(copy.to_string().as_bytes()).to_hex()[..16]),
    };
    let statement = format!("select top 0 * into {} from {rows} s", name.quoted(Dialect::Mssql));
    (name, statement)
}

/// A linked server tells its columns only by returning them, and never its keys.
pub async fn describe(
    db: &mut dyn Connection,
    rows: &str,
    source: &ObjectName,
    copy: &ObjectName,
) -> Result<Table, StepError> {
    if db.dialect() != Dialect::Mssql {
        return Err(StepError::new("`linked_server` needs a SQL Server connection. Use `source_connection` here"));
    }
    let (name, statement) = probe(rows, copy);
    db.batch(&statement).await?;
    let mut shape = db.table(&name.to_string()).await?;
    // The remote code page is unknown, and only Unicode holds them all.
    for column in shape
        .columns
        .iter_mut()
        .filter(|column| column.type_name.starts_with("char") || column.type_name.starts_with("varchar"))
    {
        let ColumnType::Text { limit, .. } = ColumnType::of(&column.type_name, Dialect::Mssql) else { continue };
        column.type_name = Dialect::Mssql.text_type(limit, false);
    }
    db.batch(&format!("drop table {}", name.quoted(Dialect::Mssql))).await?;
    Ok(Table { name: source.clone(), ..shape })
}
