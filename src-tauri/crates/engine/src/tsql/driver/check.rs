//! Counts a check's violations, and runs its fix.

use dpf_db::{
    Dialect,
    script::{Token, split},
};
use dpf_model::{limits, steps::CheckStep};
use serde::Serialize;

use super::{Refusal, Writer};
use crate::tsql::spelling::{optional_text, quote, text};

/// As in the engine, further companies are counted together.
const MOST_COMPANIES: usize = 1_000;
/// Outside parentheses, each of these makes the SQL more than one plain query.
const NOT_A_QUERY: &[&str] = &[
    ";",
    "alter",
    "begin",
    "commit",
    "create",
    "declare",
    "delete",
    "drop",
    "exec",
    "execute",
    "for",
    "if",
    "insert",
    "into",
    "merge",
    "print",
    "raiserror",
    "return",
    "rollback",
    "set",
    "throw",
    "truncate",
    "update",
    "use",
    "waitfor",
    "while",
];

/// What the template writes to `ProcessDataErrorLog`, spelled as T-SQL.
#[derive(Serialize)]
pub(super) struct Logged {
    error: String,
    database: String,
    table: String,
    column: String,
    has_fix: bool,
}

/// One SELECT, cut where its common table expressions end.
struct Query<'a> {
    with: &'a str,
    select: &'a str,
    /// It has a clause that a derived table cannot have.
    is_sorted: bool,
}

/// Only the last statement's rows can be counted, so anything more could hide violations.
fn one_query(sql: &str) -> Option<Query<'_>> {
    let batches = split(sql, Dialect::Mssql);
    let [batch] = batches.as_slice() else { return None };
    let first = batch.tokens.iter().position(|token| !token.is(";"))?;
    let last = batch.tokens.iter().rposition(|token| !token.is(";"))?;
    let mut depth = 0;
    let outermost = batch.tokens[first..=last].iter().filter(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    });
    let outermost: Vec<&Token<'_>> = outermost.collect();
    let starts_query = |index: &usize| {
        outermost[*index].is("select")
            && !(*index > 0 && outermost[index - 1].is_any(&["union", "all", "except", "intersect"]))
    };
    let selects: Vec<usize> = (0..outermost.len()).filter(starts_query).collect();
    let is_plain =
        outermost.first()?.is_any(&["select", "with"]) && !outermost.iter().any(|token| token.is_any(NOT_A_QUERY));
    let start = outermost[*selects.first().filter(|_| is_plain && selects.len() == 1)?].start;
    Some(Query {
        with: &batch.text[batch.tokens[first].start..start],
        select: &batch.text[start..batch.tokens[last].end()],
        is_sorted: outermost.iter().any(|token| token.is_any(&["order", "option"])),
    })
}

impl Writer<'_> {
    pub(super) fn check(&mut self, settings: &CheckStep) -> Result<Logged, Refusal> {
        let Query { with, select, is_sorted } = one_query(&settings.sql)
            .ok_or("is a check whose SQL is not one plain SELECT, so T-SQL cannot count its rows")?;
        match &settings.company_column {
            Some(_) if is_sorted => {
                return Err("counts by company, so its query cannot have ORDER BY or OPTION".to_owned());
            }
            Some(column) => {
                let company = format!("cast({} as nvarchar({}))", quote(column), limits::NAME_CHARACTERS);
                let place = format!("case when Place > {MOST_COMPANIES} then {} else Place end", MOST_COMPANIES + 1);
                // Dynamic SQL cannot see a table variable, and a temporary table would not outlast a rollback.
                let found = format!("#dpf_found_{}_{}", self.runnable.id, self.number);
                let counting = format!(
                    "{with}insert into {found}\nselect {place}, max(case when Place > {MOST_COMPANIES} then N'(others)' else Company end), sum(Failed_Rows)\n\
                     from (select row_number() over (order by {company}) as Place, {company} as Company, count_big(*) as Failed_Rows\n\
                     from (\n{select}\n) violations group by {company}) companies\ngroup by {place}"
                );
                let call = self.prepare(&counting, true, false);
                self.say(format!("drop table if exists {found};"));
                self.say(format!("create table {found} (Place int, Company nvarchar(300) null, Failed_Rows bigint);"));
                self.say(call);
                self.say(format!("insert into @dpf_found select Place, Company, Failed_Rows from {found};"));
                self.say(format!("drop table {found};"));
                self.say("select @dpf_read = coalesce(sum(Failed_Rows), 0) from @dpf_found;");
            }
            None => {
                let call = self.prepare(&format!("{with}{select};\nset @dpf_read = rowcount_big();"), true, true);
                self.say(call);
                self.say("if @dpf_read is null throw 50000, N'The check''s rows could not be counted', 1;");
                self.say("if @dpf_read > 0 insert into @dpf_found (Place, Failed_Rows) values (1, @dpf_read);");
            }
        }
        self.say(format!("set @dpf_message = {};", self.message(settings)?));
        if let Some(fix) = &settings.fix {
            self.say("if @dpf_read > 0");
            self.say("begin");
            self.script(fix)?;
            self.say("set @dpf_message = @dpf_message + nchar(10) + N'The fix ran.';");
            self.say("end;");
        }
        Ok(Logged {
            error: settings.error.map_or_else(|| "null".to_owned(), |number| number.to_string()),
            database: text(self.database),
            table: optional_text(settings.table.as_deref()),
            column: optional_text(settings.column.as_deref()),
            has_fix: settings.fix.is_some(),
        })
    }

    /// An expression for the engine's words about `@dpf_read` violations.
    fn message(&self, settings: &CheckStep) -> Result<String, Refusal> {
        let place = settings.table.as_ref().map(|table| format!(" in {table}")).unwrap_or_default();
        let rows = format!("@dpf_read, case @dpf_read when 1 then N' row' else N' rows' end, {}", text(&place));
        let Some(number) = settings.error else { return Ok(format!("concat(N'The check found ', {rows})")) };
        let entry = self
            .survey
            .errors
            .get(&number)
            .ok_or_else(|| format!("names business error {number}, which is not registered"))?;
        let (texts, letters) = entry.pieces();
        if letters.is_empty() {
            return Ok(format!("concat({}, N' (', {rows}, N')')", text(&texts.concat())));
        }
        let table = text(settings.table.as_deref().unwrap_or_default());
        let mut values = letters.iter().map(|letter| if *letter == 'd' { "@dpf_read" } else { &table });
        let parts = texts.iter().flat_map(|plain| [Some(text(plain)), values.next().map(str::to_owned)]).flatten();
        Ok(format!("concat({})", parts.collect::<Vec<_>>().join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_query_is_counted() {
        let query = one_query(";with a as (select 1 n) select n from a union all select 2; -- end").unwrap();
        assert_eq!((query.with, query.select), ("with a as (select 1 n) ", "select n from a union all select 2"));
        for sql in
            ["select 1 select 2", "select 1; (select 2)", "select 1 into t", "exec p", "select 1\nGO\nselect 2", ";"]
        {
            assert!(one_query(sql).is_none(), "{sql}");
        }
    }
}
