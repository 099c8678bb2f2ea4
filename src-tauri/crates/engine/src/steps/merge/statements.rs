//! Writes a merge's SQL, for all three databases. Nothing here touches one.

use dpf_db::{Column, Dialect, Table};

use crate::steps::StepError;

/// A source column and the target column of the same name.
#[derive(Debug, Clone)]
struct Pair {
    source: Column,
    target: Column,
    is_key: bool,
    /// The target's, on SQL Server, where keys of two collations cannot be compared until one is chosen.
    collation: Option<String>,
}

/// How one source maps to one target. The source is always `s`, the target `t`, and the changed rows `c`.
#[derive(Debug, Clone)]
pub struct Statements {
    dialect: Dialect,
    /// A table's quoted name, or a query in parentheses.
    source: String,
    target: String,
    pairs: Vec<Pair>,
    /// The source's own primary key already makes the keys unique.
    has_unique_keys: bool,
    /// Source columns that the target lacks.
    pub left_out: Vec<String>,
}

#[derive(PartialEq)]
enum Family {
    Text,
    Number,
    Time,
    Other,
}

fn family(type_name: &str) -> Family {
    let name = type_name.to_ascii_lowercase();
    match name.split(['(', ' ']).next().unwrap_or_default() {
        _ if name.ends_with("[]") => Family::Other,
        "char" | "varchar" | "nchar" | "nvarchar" | "text" | "ntext" | "character" | "citext" => Family::Text,
        "tinyint" | "smallint" | "int" | "integer" | "bigint" | "numeric" | "decimal" | "real" | "float" | "double"
        | "smallmoney" => Family::Number,
        "date" | "timestamp" | "datetime" | "datetime2" | "smalldatetime" => Family::Time,
        _ => Family::Other,
    }
}

pub fn primary_key(table: &Table) -> Vec<String> {
    let mut key: Vec<&Column> = table.columns.iter().filter(|column| column.key_position.is_some()).collect();
    key.sort_by_key(|column| column.key_position);
    key.into_iter().map(|column| column.name.clone()).collect()
}

impl Statements {
    /// `source` is how to read rows shaped like `shape`. With no `keys`, the target's primary key is used.
    pub fn new(
        dialect: Dialect,
        source: String,
        shape: &Table,
        target: &Table,
        keys: &[String],
    ) -> Result<Self, StepError> {
        let keys = if keys.is_empty() { primary_key(target) } else { keys.to_vec() };
        if keys.is_empty() {
            return Err(StepError::new(format!("{} has no primary key, so the step needs `keys`", target.name)));
        }
        let mut key_columns = Vec::new();
        for (key, table) in keys.iter().flat_map(|key| [(key, shape), (key, target)]) {
            let column =
                table.column(key).ok_or_else(|| StepError::new(format!("{} has no key column `{key}`", table.name)))?;
            key_columns.push(column);
        }
        let is_key = |column: &Column| key_columns.iter().any(|key| std::ptr::eq(*key, column));
        let pairs = target.columns.iter().filter_map(|column| {
            let pair = Pair {
                source: shape.column(&column.name)?.clone(),
                target: column.clone(),
                is_key: is_key(column),
                collation: None,
            };
            // The target makes these itself. A key must still be matched, and an identity key inserted.
            let is_generated =
                column.identity || column.computed || (column.key_position.is_some() && column.has_default);
            (pair.is_key || !is_generated).then_some(pair)
        });
        let own_key: Vec<&Column> = shape.columns.iter().filter(|column| column.key_position.is_some()).collect();
        let left_out = shape.columns.iter().filter(|column| target.column(&column.name).is_none());
        Ok(Self {
            dialect,
            source,
            target: target.name.quoted(dialect),
            pairs: pairs.collect(),
            has_unique_keys: !own_key.is_empty() && own_key.into_iter().all(is_key),
            left_out: left_out.map(|column| column.name.clone()).collect(),
        })
    }

    #[must_use]
    pub fn with_collations(mut self, collations: &[(String, String)]) -> Self {
        for pair in self.pairs.iter_mut().filter(|pair| family(&pair.target.type_name) == Family::Text) {
            pair.collation =
                collations.iter().find(|(name, _)| *name == pair.target.name).map(|(_, collation)| collation.clone());
        }
        self
    }

    /// The same merge, reading a copy of the source.
    pub fn reading(&self, source: String) -> Self {
        Self { source, ..self.clone() }
    }

    fn list(&self, separator: &str, wanted: impl Fn(&Pair) -> bool, spell: impl Fn(&Pair) -> String) -> String {
        self.pairs.iter().filter(|pair| wanted(pair)).map(spell).collect::<Vec<_>>().join(separator)
    }

    fn in_target(&self, pair: &Pair) -> String {
        format!("t.{}", self.dialect.quote(&pair.target.name))
    }

    /// The source's value, and its type. Across families it is cast to a type that cuts and rounds nothing,
    /// so that the audit sees whatever the target's own column then does to it.
    fn in_source(&self, pair: &Pair) -> (String, String) {
        let (value, from, to) =
            (format!("s.{}", self.dialect.quote(&pair.source.name)), &pair.source.type_name, &pair.target.type_name);
        let is_alike = from == to || (family(from) == family(to) && family(to) != Family::Other);
        let wide = match (self.dialect, family(to)) {
            // Its 300ths of a second never equal a datetime2's milliseconds.
            (Dialect::Mssql, Family::Time) if from == "datetime" && to.starts_with("datetime2") => "datetime2(3)",
            (Dialect::Mssql, _) if from == "timestamp" => "binary(8)",
            _ if is_alike || self.dialect == Dialect::Sqlite => return (value, from.clone()),
            (Dialect::Mssql, Family::Text) => "nvarchar(max)",
            (Dialect::Mssql, Family::Number) if to.starts_with("decimal") || to.starts_with("numeric") => {
                "decimal(38,14)"
            }
            (Dialect::Mssql, Family::Time) if to == "date" => "datetime2",
            (Dialect::Mssql, _) if family(from) != Family::Text => return (value, from.clone()),
            (_, Family::Text) => "text",
            (Dialect::Postgres, Family::Number) if to.starts_with("numeric") => "numeric",
            (_, Family::Time) if to == "date" => "timestamp",
            _ => to,
        };
        (format!("cast({value} as {wide})"), wide.to_owned())
    }

    fn same_key(&self) -> String {
        let equals = |pair: &Pair| {
            let collation = pair.collation.as_ref().map(|name| format!(" collate {name}")).unwrap_or_default();
            format!("{} = {}{collation}", self.in_target(pair), self.in_source(pair).0)
        };
        self.list(" and ", |pair| pair.is_key, equals)
    }

    /// A text key is compared too: where the target ignores letter case, it matches and still differs.
    fn is_updated(pair: &Pair) -> bool {
        !pair.target.identity
            && !pair.target.computed
            && (!pair.is_key || family(&pair.target.type_name) == Family::Text)
    }

    fn is_missing(&self) -> String {
        self.pairs
            .iter()
            .find(|pair| pair.is_key)
            .map(|pair| format!("{} is null", self.in_target(pair)))
            .unwrap_or_default()
    }

    /// From FROM on: the source's rows that the target lacks or holds differently.
    fn mismatches(&self) -> String {
        let differs = self.list("", Self::is_updated, |pair| {
            let (value, type_name) = self.in_source(pair);
            format!(
                "\n   or {}",
                self.dialect.differs((&value, &type_name), (&self.in_target(pair), &pair.target.type_name))
            )
        });
        format!(
            "\nfrom {} s\nleft join {} t on {}\nwhere {}{differs}",
            self.source,
            self.target,
            self.same_key(),
            self.is_missing()
        )
    }

    fn source_keys(&self) -> String {
        self.list(", ", |pair| pair.is_key, |pair| format!("s.{}", self.dialect.quote(&pair.source.name)))
    }

    pub fn key_names(&self) -> String {
        self.list(", ", |pair| pair.is_key, |pair| pair.target.name.clone())
    }

    /// Returns a key that has a NULL or comes twice, and its count. `None` when the source's own key rules both out.
    pub fn bad_key(&self) -> Option<String> {
        let (keys, source, first) = (self.source_keys(), &self.source, self.dialect.page(0, 1));
        let is_null = |pair: &Pair| format!("s.{} is null", self.dialect.quote(&pair.source.name));
        let nulls = self.list(" or ", |pair| pair.is_key && pair.source.nullable, is_null);
        match (self.has_unique_keys, nulls.is_empty()) {
            (true, true) => None,
            (true, false) => Some(format!("select {keys}, 1 from {source} s where {nulls} order by 1 {first}")),
            (false, _) => {
                let nulls = if nulls.is_empty() { nulls } else { format!(" or {nulls}") };
                let found = format!(
                    "select {keys}, count(*) as dpf_count from {source} s group by {keys} having count(*) > 1{nulls}"
                );
                Some(format!("select * from ({found}) bad order by dpf_count desc {first}"))
            }
        }
    }

    pub fn count_source(&self) -> String {
        format!("select {} from {} s", self.dialect.count_rows(), self.source)
    }

    /// A temporary table's name, and the statement that fills it with all of the source.
    pub fn copy_source(&self, name: &str) -> (String, String) {
        self.dialect.temporary_copy(name, "s.*", &format!("from {} s", self.source))
    }

    /// Likewise for the new and changed rows. This is the only pass that compares every row.
    pub fn collect_changes(&self, name: &str) -> (String, String) {
        let columns = self.list(", ", |_| true, |pair| format!("s.{}", self.dialect.quote(&pair.source.name)));
        let columns = format!("{columns}, case when {} then 1 else 0 end as dpf_is_new", self.is_missing());
        self.dialect.temporary_copy(name, &columns, &self.mismatches())
    }

    /// Returns how many collected rows there are, and how many of them are new. For `reading` them.
    pub fn count_changes(&self) -> String {
        format!(
            "select {}, coalesce(sum(cast(dpf_is_new as bigint)), 0) from {} s",
            self.dialect.count_rows(),
            self.source
        )
    }

    /// For `reading` the collected rows. `None` for a table that is all key.
    pub fn update(&self) -> Option<String> {
        let assign = |pair: &Pair| format!("{} = {}", self.dialect.quote(&pair.target.name), self.in_source(pair).0);
        let assignments = Some(self.list(",\n    ", Self::is_updated, assign)).filter(|list| !list.is_empty())?;
        let (target, source, same_key) = (&self.target, &self.source, self.same_key());
        Some(match self.dialect {
            Dialect::Mssql => format!(
                "update t set\n    {assignments}\nfrom {target} t\njoin {source} s on {same_key}\nwhere s.dpf_is_new = 0"
            ),
            _ => format!(
                "update {target} as t set\n    {assignments}\nfrom {source} s\nwhere {same_key} and s.dpf_is_new = 0"
            ),
        })
    }

    /// For `reading` the collected rows.
    pub fn insert(&self) -> String {
        let names = self.list(", ", |pair| !pair.target.computed, |pair| self.dialect.quote(&pair.target.name));
        let values = self.list(", ", |pair| !pair.target.computed, |pair| self.in_source(pair).0);
        let (target, has_identity) = (&self.target, self.pairs.iter().any(|pair| pair.target.identity));
        let overriding =
            if has_identity && self.dialect == Dialect::Postgres { " overriding system value" } else { "" };
        let insert = format!(
            "insert into {target} ({names}){overriding}\nselect {values}\nfrom {} s\nwhere s.dpf_is_new = 1",
            self.source
        );
        match self.dialect {
            Dialect::Mssql if has_identity => {
                format!("set identity_insert {target} on;\n{insert};\nset identity_insert {target} off")
            }
            _ => insert,
        }
    }

    /// For after a failed `insert`: SQL Server keeps the setting through an aborted batch and a rollback.
    pub fn after_failed_insert(&self) -> Option<String> {
        let is_on = self.dialect == Dialect::Mssql && self.pairs.iter().any(|pair| pair.target.identity);
        is_on.then(|| format!("set identity_insert {} off", self.target))
    }

    /// The condition on `t` that the source lacks the row.
    pub fn is_not_in_source(&self) -> String {
        match self.dialect {
            // SQLite would scan a source without an index once for each row; for IN it builds one.
            Dialect::Sqlite => {
                let [own, theirs] =
                    [self.list(", ", |pair| pair.is_key, |pair| self.in_target(pair)), self.source_keys()];
                format!("(({own}) in (select {theirs} from {} s)) is not true", self.source)
            }
            _ => format!("not exists (select 1 from {} s where {})", self.source, self.same_key()),
        }
    }

    pub fn count_target(&self, condition: &str) -> String {
        format!("select {} from {} t where {condition}", self.dialect.count_rows(), self.target)
    }

    pub fn delete(&self, condition: &str) -> String {
        match self.dialect {
            Dialect::Mssql => format!("delete t from {} t\nwhere {condition}", self.target),
            _ => format!("delete from {} as t\nwhere {condition}", self.target),
        }
    }

    /// Returns the key of a row that is not in the target exactly, and the first column that differs.
    pub fn audit(&self) -> String {
        let causes = self.list("", Self::is_updated, |pair| {
            let (value, type_name) = self.in_source(pair);
            let differs = self.dialect.differs((&value, &type_name), (&self.in_target(pair), &pair.target.type_name));
            format!("\n    when {differs} then {}", self.dialect.text_literal(&pair.target.name))
        });
        let cause =
            format!("case when {} then {}{causes} end as dpf_cause", self.is_missing(), self.dialect.text_literal(""));
        let found = format!("select {}, {cause}{}", self.source_keys(), self.mismatches());
        format!("select * from ({found}) bad order by dpf_cause {}", self.dialect.page(0, 1))
    }
}
