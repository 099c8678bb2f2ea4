use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Column, Connection as _, Either, Executor, Row as _, SqlSafeStr, Statement as _};

use super::{Sqlite, SqliteQuery, decode};
use crate::{
    Connection, DbError, Dialect, OnMessage, Result, Scripts, Value,
    script::{
        Effect, Placeholder, RowSink, ScriptOutcome, Statement, Tally, TokenKind, placeholders,
        refuse_transaction_control, split, statement_effect, substitute, transaction_left_open,
    },
};

#[async_trait]
impl Scripts for Sqlite {
    fn listen(&mut self, _: OnMessage) {}

    async fn run_script(
        &mut self,
        sql: &str,
        values: &[(String, Value)],
        sink: &mut dyn RowSink,
    ) -> Result<ScriptOutcome> {
        let statements = split(sql, Dialect::Sqlite);
        if self.in_step_transaction {
            refuse_transaction_control(&statements)?;
        }
        let mut tally = Tally::default();
        for statement in &statements {
            let running = self.run_statement(statement, values, sink, &mut tally);
            running.await.map_err(|error| error.starting_at(statement.line))?;
        }
        if !self.in_step_transaction && self.batch("begin; rollback").await.is_err() {
            return Err(transaction_left_open());
        }
        Ok(tally.finish())
    }

    async fn begin_step(&mut self) -> Result<()> {
        self.in_step_transaction = true;
        self.batch(Dialect::Sqlite.begin()).await
    }

    async fn commit_step(&mut self) -> Result<()> {
        self.in_step_transaction = false;
        self.batch("commit").await
    }

    async fn rollback_step(&mut self) -> Result<()> {
        self.in_step_transaction = false;
        // The savepoint opens a transaction if there is none, so the rollback always has one to end.
        self.batch("savepoint dpf_rollback; rollback").await
    }
}

fn with_values(sql: &str, found: &[Placeholder<'_>]) -> SqliteQuery {
    found.iter().fold(sqlx::query(AssertSqlSafe(sql)).persistent(false), |query, placeholder| match placeholder.value {
        Value::Bool(flag) => query.bind(*flag),
        Value::Int(number) => query.bind(*number),
        Value::Float(number) => query.bind(*number),
        Value::Decimal(digits) => query.bind(digits.parse::<f64>().ok()),
        Value::Bytes(bytes) => query.bind(bytes.clone()),
        other => query.bind(other.to_text()),
    })
}

/// SQLite would quietly read a parameter without a value as NULL.
fn refuse_unbound(statement: &Statement<'_>, found: &[Placeholder<'_>]) -> Result<()> {
    let mut marks = statement.tokens.iter().filter(|token| {
        token.kind == TokenKind::Variable
            || token.is("?")
            || (token.kind == TokenKind::Word && token.text.starts_with('$'))
    });
    let mut bound = found.iter().map(|placeholder| placeholder.token);
    match marks.find(|token| bound.next() != Some(**token)) {
        Some(token) => {
            Err(DbError::invalid(format!("{} has no value. Add it to the process's parameters", token.text)))
        }
        None => Ok(()),
    }
}

fn names(columns: &[impl Column]) -> Vec<String> {
    columns.iter().map(|column| column.name().to_owned()).collect()
}

impl Sqlite {
    async fn run_statement(
        &mut self,
        statement: &Statement<'_>,
        values: &[(String, Value)],
        sink: &mut dyn RowSink,
        tally: &mut Tally,
    ) -> Result<()> {
        let found = placeholders(statement, values);
        refuse_unbound(statement, &found)?;
        let sql = substitute(statement.text, &found, |index| format!("?{}", index + 1));
        let (started, mut returned) = (Instant::now(), 0);
        let changed = loop {
            match self.stream(with_values(&sql, &found), sink, &mut returned).await {
                Err(error) if returned == 0 && self.should_wait(&error, started) => {
                    tokio::time::sleep(Duration::from_millis(2)).await;
                }
                result => break result?,
            }
        };
        match statement_effect(statement) {
            // SQLite counts no rows for it, and repeats the previous statement's count.
            Effect::CreateAndFill => tally.add(Effect::Mixed, 0),
            Effect::Read => {
                tally.add(Effect::Read, 0);
                tally.returned(returned);
                if returned == 0 && sink.wants_rows() {
                    let described = self.raw.prepare(AssertSqlSafe(sql).into_sql_str()).await?;
                    self.raw.clear_cached_statements().await?;
                    sink.columns(names(described.columns())).await?;
                }
            }
            effect => tally.add(effect, changed),
        }
        Ok(())
    }

    async fn stream(&mut self, query: SqliteQuery, sink: &mut dyn RowSink, returned: &mut u64) -> Result<u64> {
        let mut changed = 0;
        let mut stream = self.raw.fetch_many(query);
        while let Some(item) = stream.try_next().await? {
            match item {
                Either::Left(done) => changed += done.rows_affected(),
                Either::Right(row) => {
                    if *returned == 0 {
                        sink.columns(names(row.columns())).await?;
                    }
                    if sink.wants_rows() {
                        sink.row(decode(&row)?).await?;
                    }
                    *returned += 1;
                }
            }
        }
        Ok(changed)
    }
}
