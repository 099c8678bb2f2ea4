use std::cell::Cell;

use super::{Database, Dialect, Value, json};

/// SQL Agent's tables in a test's database.
pub struct Msdb<'a> {
    db: &'a Database,
    ids: Cell<u32>,
}

impl<'a> Msdb<'a> {
    pub fn create(db: &'a Database) -> Self {
        let types = match db.dialect {
            Dialect::Mssql => ["uniqueidentifier", "nvarchar(128)", "nvarchar(max)", "tinyint"],
            Dialect::Postgres => ["uuid", "text", "text", "smallint"],
            Dialect::Sqlite => ["text", "text", "text", "int"],
        };
        let marks = ["{guid}", "{name}", "{text}", "{tiny}"].into_iter().zip(types);
        db.run(
            &marks.fold(include_str!("../../support/msdb.sql").to_owned(), |sql, (mark, own)| sql.replace(mark, own)),
        );
        Self { db, ids: Cell::new(0) }
    }

    /// One row, from the fields of both objects; the second wins.
    pub fn insert(&self, table: &str, first: Value, second: &Value) {
        let mut row = first.as_object().unwrap().clone();
        row.extend(second.as_object().unwrap().clone());
        let literal =
            |value: &Value| value.as_str().map_or(value.to_string(), |text| self.db.dialect.text_literal(text));
        let (columns, values): (Vec<_>, Vec<_>) =
            row.iter().map(|(column, value)| (column.as_str(), literal(value))).unzip();
        self.db.run(&format!("insert into {table} ({}) values ({})", columns.join(", "), values.join(", ")));
    }

    fn next_id(&self) -> u32 {
        self.ids.replace(self.ids.get() + 1) + 1
    }

    /// Its steps are named s1, s2 and so on, and run in this database unless they say otherwise. Returns its id.
    pub fn job(&self, name: &str, settings: Value, steps: &[Value]) -> String {
        let id = format!("00000000-0000-0000-0000-{:012x}", self.next_id());
        self.insert("sysjobs", json!({ "job_id": id, "name": name }), &settings);
        for (number, step) in (1..).zip(steps) {
            let on_success = if number == steps.len() { 1 } else { 3 };
            let usual = json!({
                "job_id": id, "step_id": number, "step_name": format!("s{number}"),
                "database_name": self.db.name, "on_success_action": on_success,
            });
            self.insert("sysjobsteps", usual, step);
        }
        id
    }

    pub fn schedule(&self, job: &str, name: &str, settings: &Value) {
        let id = self.next_id();
        self.insert("sysschedules", json!({ "schedule_id": id, "name": name }), settings);
        self.insert("sysjobschedules", json!({ "schedule_id": id }), &json!({ "job_id": job }));
    }
}
