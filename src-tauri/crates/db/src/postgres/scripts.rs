use std::sync::Arc;

use async_trait::async_trait;
use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Column, Connection as _, Either, Executor, Row as _, SqlSafeStr, Statement as _};

use super::{Postgres, located, values};
use crate::{
    Connection, Dialect, OnMessage, Result, Scripts, Value, driver_events, params,
    script::{
        Effect, Placeholder, RowSink, ScriptOutcome, Statement, Tally, placeholders, refuse_transaction_control, split,
        statement_effect, substitute, transaction_left_open,
    },
};

const BEGIN_WITH_TICKET: &str = "begin; select txid_current()";

#[async_trait]
impl Scripts for Postgres {
    fn listen(&mut self, on_message: OnMessage) {
        self.on_message = Some(on_message);
    }

    async fn run_script(
        &mut self,
        sql: &str,
        values: &[(String, Value)],
        sink: &mut dyn RowSink,
    ) -> Result<ScriptOutcome> {
        let statements = split(sql, Dialect::Postgres);
        if self.in_step_transaction {
            refuse_transaction_control(&statements)?;
        }
        let on_message = self.on_message.clone();
        let listener = Arc::new(move |event: &tracing::Event<'_>| {
            if let (Some(on_message), Some(text)) = (&on_message, driver_events::message(event, "")) {
                on_message(text);
            }
        });
        let mut tally = Tally::default();
        // One at a time: sent together they would share a transaction even with `transaction = false`.
        for statement in &statements {
            let running = self.run_statement(statement, values, sink, &mut tally);
            driver_events::listen(listener.clone(), running)
                .await
                .map_err(|error| error.starting_at(statement.line))?;
        }
        if !self.in_step_transaction && self.in_transaction().await? {
            return Err(transaction_left_open());
        }
        Ok(tally.finish())
    }

    async fn begin_step(&mut self) -> Result<()> {
        self.in_step_transaction = true;
        self.batch("begin").await
    }

    async fn begin_step_with_ticket(&mut self) -> Result<Option<String>> {
        let session = self.session().await?;
        if session.is_standby {
            return Ok(None);
        }
        self.in_step_transaction = true;
        let id: String = self.db().one(BEGIN_WITH_TICKET, &[]).await?;
        Ok(Some(session.ticket(id)))
    }

    async fn commit_step_and_begin(&mut self) -> Result<Option<String>> {
        let (session, mut is_committed, mut ticket) = (self.session().await?, false, None);
        let mut replies = self.raw.fetch_many(sqlx::raw_sql(AssertSqlSafe(format!("commit; {BEGIN_WITH_TICKET}"))));
        loop {
            match replies.try_next().await {
                Ok(Some(Either::Left(_))) => is_committed = true,
                Ok(Some(Either::Right(row))) => ticket = row.try_get::<i64, _>(0).ok().map(|id| session.ticket(id)),
                Ok(None) => return Ok(ticket),
                Err(_) if is_committed => return Ok(None),
                Err(error) => return Err(error.into()),
            }
        }
    }

    async fn commit_step(&mut self) -> Result<()> {
        self.in_step_transaction = false;
        self.batch("commit").await
    }

    async fn rollback_step(&mut self) -> Result<()> {
        self.in_step_transaction = false;
        self.batch("rollback").await
    }
}

fn names(columns: &[impl Column]) -> Vec<String> {
    columns.iter().map(|column| column.name().to_owned()).collect()
}

impl Postgres {
    async fn in_transaction(&mut self) -> Result<bool> {
        self.db().one("select transaction_timestamp() <> statement_timestamp()", &[]).await
    }

    async fn run_statement(
        &mut self,
        statement: &Statement<'_>,
        values: &[(String, Value)],
        sink: &mut dyn RowSink,
        tally: &mut Tally,
    ) -> Result<()> {
        let sql = self.bind(statement.text, &placeholders(statement, values)).await?;
        let effect = statement_effect(statement);
        let mut returned = 0;
        let mut stream = self.raw.fetch_many(sqlx::raw_sql(AssertSqlSafe(sql.as_str())));
        while let Some(item) = stream.try_next().await.map_err(|error| located(error, &sql))? {
            match item {
                Either::Left(done) => tally.add(effect, done.rows_affected()),
                Either::Right(row) => {
                    if returned == 0 {
                        sink.columns(names(row.columns())).await?;
                    }
                    if sink.wants_rows() {
                        sink.row(values::decode(&row)?).await?;
                    }
                    returned += 1;
                }
            }
        }
        drop(stream);
        if effect == Effect::Read {
            tally.returned(returned);
            // sqlx gives column names only with a row.
            if returned == 0 && sink.wants_rows() {
                let described = self.raw.prepare(AssertSqlSafe(sql).into_sql_str()).await?;
                self.raw.clear_cached_statements().await?;
                sink.columns(names(described.columns())).await?;
            }
        }
        Ok(())
    }

    /// Each value is bound into a session setting that the statement reads. Binding it to the statement
    /// itself would fail in DDL, and would make the results binary, in which not every type can be read.
    async fn bind(&mut self, text: &str, found: &[Placeholder<'_>]) -> Result<String> {
        let mut spellings = Vec::new();
        for (index, placeholder) in found.iter().enumerate() {
            let type_name = match placeholder.value {
                Value::Null => {
                    spellings.push("null".to_owned());
                    continue;
                }
                Value::Bool(_) => "boolean".to_owned(),
                Value::Int(number) => if i32::try_from(*number).is_ok() { "integer" } else { "bigint" }.to_owned(),
                Value::Float(_) | Value::Decimal(_) => "numeric".to_owned(),
                _ if text[placeholder.token.end()..].starts_with("::") => "text".to_owned(),
                _ => {
                    let alone = substitute(text, found, |other| if other == index { "$1" } else { "null" }.to_owned());
                    self.expected_type(alone).await?.unwrap_or_else(|| "text".to_owned())
                }
            };
            let setting = format!("dpf.{}", placeholder.name);
            self.execute("select set_config(?, ?, false)", &params![&setting, placeholder.value.to_string()]).await?;
            spellings.push(format!("(current_setting({})::{type_name})", Dialect::Postgres.text_literal(&setting)));
        }
        Ok(substitute(text, found, |index| spellings[index].clone()))
    }

    /// The type that the server wants for `$1`, so that text works wherever a quoted literal would.
    async fn expected_type(&mut self, sql: String) -> Result<Option<String>> {
        let in_transaction = self.in_transaction().await?;
        if in_transaction {
            self.batch("savepoint dpf_describe").await?;
        }
        let described = self.raw.prepare(AssertSqlSafe(sql).into_sql_str()).await.ok();
        if in_transaction {
            self.batch("rollback to dpf_describe; release dpf_describe").await?;
        }
        self.raw.clear_cached_statements().await?;
        match described.and_then(|statement| statement.parameters()?.left()?.first()?.oid()) {
            Some(oid) => self.db().first(&format!("select format_type({}, -1)", oid.0), &[]).await,
            None => Ok(None),
        }
    }
}
