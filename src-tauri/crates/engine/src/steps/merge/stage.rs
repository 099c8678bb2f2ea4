//! A temporary table that takes rows from a file or another connection, to be merged from there.

use dpf_db::{Column, Connection, Dialect, ObjectName, Table, bulk::BulkTarget};

pub struct Stage {
    pub name: String,
    /// Makes it with the target's own types, so that the loader refuses what they would cut or round.
    pub create: String,
    pub bulk: BulkTarget,
}

impl Stage {
    /// For the columns of `bulk`, which belong to the merge's target.
    pub fn new(dialect: Dialect, bulk: &BulkTarget, number: usize) -> Self {
        let columns: Vec<String> =
            bulk.columns.iter().map(|column| format!("t.{}", dialect.quote(&column.name))).collect();
        // The outer join sheds IDENTITY and NOT NULL.
        let no_rows = format!(
            "from (select 1 as one) nothing_yet left join {} t on 1 = 0 where 1 = 0",
            bulk.table.quoted(dialect)
        );
        let (name, create) = dialect.temporary_copy(&format!("dpf_stage_{number}"), &columns.join(", "), &no_rows);
        Self { bulk: bulk.in_plain_table(ObjectName { schema: None, name: name.clone() }), name, create }
    }

    /// Once the rows are in.
    pub async fn filled(&self, db: &mut dyn Connection) -> dpf_db::Result<()> {
        if db.dialect() == Dialect::Postgres { db.batch(&format!("analyze {}", self.name)).await } else { Ok(()) }
    }

    /// `source` as the stage holds it.
    pub fn shape(source: &Table, target: &Table) -> Table {
        let staged = |column: &Column| match target.column(&column.name) {
            Some(own) => Column { name: own.name.clone(), type_name: own.type_name.clone(), ..column.clone() },
            None => column.clone(),
        };
        Table { name: source.name.clone(), columns: source.columns.iter().map(staged).collect() }
    }
}
