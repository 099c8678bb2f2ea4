//! Creates the roles and gives them their rights. A catalog works without them, so lacking the right to is no error.

use dpf_db::Dialect;

use super::{Access, AccessRole, grants};
use crate::{
    ApiError, Result,
    catalog::{Catalog, Db},
};

fn names(dialect: Dialect) -> Vec<String> {
    let for_jobs = (dialect == Dialect::Mssql).then(|| grants::PROCESS_ROLE.to_owned());
    AccessRole::ALL.iter().map(ToString::to_string).chain(for_jobs).collect()
}

fn is_missing(dialect: Dialect, role: &str) -> String {
    match dialect {
        Dialect::Mssql => format!("database_principal_id(N'{role}') is null"),
        _ => format!("not exists (select 1 from pg_roles where rolname = '{role}')"),
    }
}

fn create(dialect: Dialect, role: &str) -> String {
    let missing = is_missing(dialect, role);
    match dialect {
        Dialect::Mssql => format!("if {missing} create role {role};"),
        _ => format!("do $$ begin if {missing} then create role {role} nologin; end if; end $$;"),
    }
}

fn rights(dialect: Dialect) -> String {
    let mut statements = grants::statements(dialect);
    if dialect == Dialect::Postgres {
        let roles = names(dialect).join(", ");
        let usage = format!("format('grant usage on schema %I to {roles}', current_schema())");
        statements.push(format!("do $$ begin execute {usage}; end $$;"));
    }
    statements.join("\n")
}

/// What `install` does, for a DBA to run in the catalog's database. It can be run again.
pub fn script(dialect: Dialect) -> Result<String> {
    if dialect == Dialect::Sqlite {
        return Err(ApiError::invalid("SQLite has no roles. They need a catalog on SQL Server or PostgreSQL"));
    }
    let roles: Vec<String> = names(dialect).iter().map(|role| create(dialect, role)).collect();
    Ok(format!("{}\n\n{}\n", roles.join("\n"), rights(dialect)))
}

async fn missing_roles(db: &mut Db) -> Result<Vec<String>> {
    let dialect = db.dialect();
    let selects =
        names(dialect).into_iter().map(|role| format!("select '{role}' where {}", is_missing(dialect, &role)));
    Ok(db.all(&selects.collect::<Vec<_>>().join(" union all "), &[]).await?)
}

async fn may_grant(db: &mut Db) -> Result<bool> {
    let sql = match db.dialect() {
        Dialect::Mssql => {
            "select case when user_name() = 'dbo' or 1 in (is_member('db_owner'), is_member('db_securityadmin'))
             then 1 else 0 end"
        }
        _ => "select cast(pg_has_role(relowner, 'usage') as int) from pg_class where oid = 'Catalog_Version'::regclass",
    };
    Ok(db.one(sql, &[]).await?)
}

/// Grants again at each `init`, which is how roles that a DBA created later get their rights.
pub async fn install(catalog: &Catalog) -> Result<()> {
    let (dialect, mut db) = (catalog.dialect(), catalog.db().await?);
    if dialect == Dialect::Sqlite || !may_grant(&mut db).await? {
        return Ok(());
    }
    for role in missing_roles(&mut db).await? {
        // It fails without the right to, and when another `init` is creating the same role. The next look tells which.
        let _ = db.batch(&create(dialect, &role)).await;
    }
    if !missing_roles(&mut db).await?.is_empty() {
        return Ok(());
    }
    drop(db);
    // In turns: PostgreSQL refuses two grants on one table at once.
    let mut db = catalog.begin_edit().await?;
    db.batch(&rights(dialect)).await?;
    Ok(db.commit().await?)
}

/// What a DBA must still do before the roles can be used.
pub async fn advice(db: &mut Db) -> Result<Option<String>> {
    let dialect = db.dialect();
    if dialect == Dialect::Sqlite || !Access::of(db).await?.has(AccessRole::Architect) {
        return Ok(None);
    }
    let missing = missing_roles(db).await?;
    if missing.is_empty() {
        return Ok(None);
    }
    let start = "The catalog works, but its roles are missing, and this login may not create them.";
    Ok(Some(match dialect {
        Dialect::Mssql => format!("{start} Have a member of db_owner run what `dpf script roles` prints."),
        _ => {
            let statements: String = missing.iter().map(|role| format!("\ncreate role {role} nologin;")).collect();
            format!("{start} Have a DBA run this, then run `dpf init` again:{statements}")
        }
    }))
}
