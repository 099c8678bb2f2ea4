//! A transform that copies rows: a merge where keys decide, and SQL written from the tables' columns where they do not.

use dpf_db::{Column, Dialect, Table};
use dpf_model::{
    Action, Step, name_key,
    steps::{MergeStep, SqlStep},
};
use roxmltree::Node;

use super::{Increment, Transform, object, xml};
use crate::import::Fidelity::{Changed, Exact, Unfinished};

/// Both ends of a transfer, as the database has them.
struct Tables {
    dialect: Dialect,
    source: Table,
    target: Table,
}

impl Tables {
    /// The source's and the target's column of each name that can be written.
    fn shared(&self) -> impl Iterator<Item = (&Column, &Column)> {
        let writable = self.target.columns.iter().filter(|column| !column.computed);
        writable.filter_map(|column| Some((self.source.column(&column.name)?, column)))
    }

    /// Those that an insert fills. `wanted` are keys of names; with none, all are wanted.
    fn inserted(&self, wanted: &[String]) -> Vec<(&Column, &Column)> {
        self.shared().filter(|(from, _)| wanted.is_empty() || wanted.contains(&name_key(&from.name))).collect()
    }

    fn source_has_key(&self) -> bool {
        let key: Vec<&Column> = self.target.columns.iter().filter(|column| column.key_position.is_some()).collect();
        !key.is_empty() && key.iter().all(|column| self.source.column(&column.name).is_some())
    }

    fn insert(&self, wanted: &[String]) -> Result<String, String> {
        let (columns, dialect) = (self.inserted(wanted), self.dialect);
        if columns.is_empty() {
            return Err(format!("{} and {} have no column in common.", self.source.name, self.target.name));
        }
        let (from, to): (Vec<_>, Vec<_>) =
            columns.iter().map(|(from, to)| (dialect.quote(&from.name), dialect.quote(&to.name))).unzip();
        let (source, target) = (self.source.name.quoted(dialect), self.target.name.quoted(dialect));
        let has_identity = columns.iter().any(|(_, to)| to.identity);
        let (before, within) = match dialect {
            Dialect::Mssql if has_identity => (format!("set identity_insert {target} on;\n"), ""),
            Dialect::Postgres if has_identity => (String::new(), " overriding system value"),
            _ => (String::new(), ""),
        };
        Ok(format!(
            "{before}insert into {target} ({}){within}\nselect {} from {source}",
            to.join(", "),
            from.join(", ")
        ))
    }

    /// An empty source never empties the target.
    fn replace(&self, wanted: &[String]) -> Result<String, String> {
        let (source, target) = (self.source.name.quoted(self.dialect), self.target.name.quoted(self.dialect));
        Ok(format!("delete from {target} where exists (select 1 from {source});\n{}", self.insert(wanted)?))
    }

    /// The target's own newest row says how far the last run came.
    fn append_new(&self, wanted: &[String], column: &str) -> Result<String, String> {
        let found = self.inserted(wanted).into_iter().find(|(from, _)| name_key(&from.name) == name_key(column));
        let (from, to) = found.ok_or_else(|| {
            format!(
                "It appends new rows, but {} has neither the source's key nor `{column}` to tell which are new.",
                self.target.name
            )
        })?;
        let (from, to, target) =
            (self.dialect.quote(&from.name), self.dialect.quote(&to.name), self.target.name.quoted(self.dialect));
        let newest = format!("(select max({to}) from {target})");
        Ok(format!("{}\nwhere {from} > {newest} or not exists (select 1 from {target})", self.insert(wanted)?))
    }
}

impl Transform<'_> {
    pub(super) async fn transfer(&mut self) -> Result<Step, String> {
        let destination = xml::child(self.node, "destination").ok_or("It has no <destination>.")?;
        if xml::attribute(destination, "type").is_some_and(|kind| kind != "query") {
            return Err("It writes a file. Define a report in CSV, and build it with a `report` step.".to_owned());
        }
        let option = xml::attribute(destination, "targetOption").unwrap_or("append").to_lowercase();
        let target = object(destination, "schemaName", "queryName")?;
        let action = match (xml::child(self.node, "source"), option.as_str()) {
            (Some(source), "append" | "merge" | "truncate") => self.copy(source, destination, target, &option).await?,
            (None, "truncate") => {
                let (dialect, table) =
                    self.look_up(&target).await.ok_or_else(|| format!("It empties {target}, which was not found."))?;
                Action::Sql(SqlStep { sql: format!("delete from {}", table.name.quoted(dialect)) })
            }
            (None, _) => return Err("It has no <source>.".to_owned()),
            (_, other) => return Err(format!("Its `targetOption` is `{other}`, not append, merge or truncate.")),
        };
        Ok(Step::new(self.name, action))
    }

    async fn look_up(&mut self, name: &str) -> Option<(Dialect, Table)> {
        let db = self.db.as_mut()?;
        let (dialect, found) = (db.dialect(), db.table(name).await);
        let advice = "LabKey's own schemas, lists and queries have other names in its database, or need a view";
        found.map(|table| (dialect, table)).map_err(|error| self.note(Changed, format!("{error}. {advice}."))).ok()
    }

    /// The source's column that rises with new rows.
    fn watermark(&mut self, source: Node<'_, '_>) -> Result<Option<String>, String> {
        Ok(match self.increment {
            Increment::All => None,
            Increment::Since(column) => {
                Some(xml::attribute(source, "timestampColumnName").unwrap_or(column).to_owned())
            }
            Increment::Run(filter) => {
                let column = xml::attribute(source, "runColumnName").or(xml::attribute(filter, "fkColumnName"));
                let column = column.ok_or("<incrementalFilter> has no `fkColumnName`.")?;
                self.note(
                    Changed,
                    format!("It takes the rows of every new `{column}` at once, without looking at the table of runs."),
                );
                Some(column.to_owned())
            }
        })
    }

    async fn copy(
        &mut self,
        from: Node<'_, '_>,
        to: Node<'_, '_>,
        target: String,
        option: &str,
    ) -> Result<Action, String> {
        let (source, watermark) = (object(from, "schemaName", "queryName")?, self.watermark(from)?);
        let wanted: Vec<String> =
            xml::listed(from, "sourceColumns", "column").map(|column| name_key(&xml::text(Some(column)))).collect();
        let keys = xml::listed(to, "alternateKeys", "column").filter_map(|column| xml::attribute(column, "name"));
        let keys: Vec<String> = keys.map(str::to_owned).collect();
        let ends = self.look_up(&source).await.zip(self.look_up(&target).await);
        let tables = ends.map(|((dialect, source), (_, target))| Tables { dialect, source, target });
        if let Some(absent) =
            tables.as_ref().and_then(|tables| wanted.iter().find(|name| tables.source.column(name).is_none()))
        {
            self.note(
                Unfinished,
                format!("{source} has no column `{absent}`. Write a view that has it, and read from that."),
            );
        }
        if option == "truncate" && watermark.is_some() {
            self.note(Unfinished, "It leaves only the new rows in its target, and here it would load every row.");
        }

        let sql = match (option, &tables, &watermark) {
            ("truncate", Some(tables), _) => {
                self.note(Exact, "An empty source leaves the target as it is.");
                Some(tables.replace(&wanted)?)
            }
            ("append", Some(tables), None) => Some(tables.insert(&wanted)?),
            ("append", Some(tables), Some(column)) if !tables.source_has_key() => {
                let sql = tables.append_new(&wanted, column)?;
                self.note(Changed, format!("It appends the rows whose `{column}` is past the newest in {target}, so nothing else may write there."));
                Some(sql)
            }
            _ => None,
        };
        if let Some(sql) = sql {
            return Ok(Action::Sql(SqlStep { sql }));
        }

        match option {
            "append" => self.note(
                Changed,
                "It is a merge by the target's key: a row that is there already is updated, not refused.",
            ),
            "truncate" => {
                self.note(Changed, "It is a merge that deletes missing rows, which needs a key in the target.")
            }
            _ => {}
        }
        let copies_more = tables.as_ref().is_none_or(|tables| tables.inserted(&wanted).len() < tables.shared().count());
        if !wanted.is_empty() && copies_more {
            self.note(Unfinished, "It copies only its <sourceColumns>, and a merge copies every column. Write a view with those, and read from that.");
        }
        let (source, table, delete_missing) = (Some(source), Some(target), option == "truncate");
        Ok(Action::Merge(MergeStep { source, table, keys, watermark, delete_missing, ..MergeStep::default() }))
    }
}
