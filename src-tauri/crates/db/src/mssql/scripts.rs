use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use futures_util::TryStreamExt;
use tiberius::{Query, QueryItem};
use tracing::Level;

use super::{Mssql, values};
use crate::{
    Connection, DbError, Dialect, ErrorKind, OnMessage, Result, Scripts, Value, driver_events,
    script::{
        Effect, RowSink, ScriptOutcome, Statement, Tally, Token, batch_effects, placeholders, split, substitute,
        transaction_left_open,
    },
};

/// Nested, so that a stray COMMIT commits nothing. Three, because ROLLBACK followed by BEGIN TRAN gives two.
const STEP_DEPTH: i32 = 3;
const COMMIT_STEP: &str = "set implicit_transactions off; commit; commit; commit";
const KEPT_ERRORS: usize = 20;

/// What tiberius reports only as events while a batch runs.
#[derive(Default)]
struct Observed {
    errors: Vec<String>,
    counts: Vec<u64>,
    total: u64,
}

#[async_trait]
impl Scripts for Mssql {
    fn listen(&mut self, on_message: OnMessage) {
        self.on_message = Some(on_message);
    }

    async fn run_script(
        &mut self,
        sql: &str,
        values: &[(String, Value)],
        sink: &mut dyn RowSink,
    ) -> Result<ScriptOutcome> {
        let batches = split(sql, Dialect::Mssql);
        // Before any batch runs, and also where a server would take a nested comment's end for the outer one's.
        if batches.last().and_then(|batch| batch.tokens.last()).is_some_and(|token| token.text.starts_with("/*")) {
            return Err(DbError::invalid(
                "A comment is never closed. Comments nest, so each /* in one needs its own */",
            ));
        }
        if let Some(batch) = batches
            .iter()
            .find(|batch| self.expected_depth > 0 && !defines_module(batch) && commits_every_level(&batch.tokens))
        {
            return Err(commit_loop_refusal().starting_at(batch.line));
        }
        let mut tally = Tally::default();
        for batch in batches {
            for _ in 0..batch.times {
                self.run_batch(&batch, values, sink, &mut tally).await.map_err(|error| match error.line {
                    Some(_) => error.starting_at(batch.line),
                    None => error,
                })?;
            }
        }
        match self.db().one::<i32>("select @@trancount", &[]).await?.cmp(&self.expected_depth) {
            std::cmp::Ordering::Equal => Ok(tally.finish()),
            std::cmp::Ordering::Greater => Err(transaction_left_open()),
            std::cmp::Ordering::Less => Err(DbError::new(
                ErrorKind::TransactionControl,
                "The step ran a COMMIT or ROLLBACK that would end the step's transaction",
            )),
        }
    }

    async fn begin_step(&mut self) -> Result<()> {
        self.begin_nested(STEP_DEPTH).await
    }

    async fn commit_step(&mut self) -> Result<()> {
        self.expected_depth = 0;
        self.batch(COMMIT_STEP).await
    }

    async fn rollback_step(&mut self) -> Result<()> {
        self.expected_depth = 0;
        self.batch("if @@trancount > 0 rollback; set implicit_transactions off").await
    }
}

/// Whether it holds `WHILE @@TRANCOUNT > 0 COMMIT`, against which no nesting protects.
pub(super) fn commits_every_level(tokens: &[Token<'_>]) -> bool {
    const LOOP_TOKENS: usize = 9;
    (0..tokens.len()).filter(|start| tokens[*start].is("while")).any(|start| {
        let mut body = tokens[start..].iter().take(LOOP_TOKENS);
        body.any(|token| token.is("@@trancount")) && body.any(|token| token.is("commit"))
    })
}

pub(super) fn commit_loop_refusal() -> DbError {
    DbError::new(ErrorKind::TransactionControl, "A loop of COMMITs would end the step's transaction")
}

fn defines_module(batch: &Statement<'_>) -> bool {
    batch.starts_with(&["create", "alter"])
        && batch.tokens.iter().take(4).any(|token| token.is_any(&["proc", "procedure", "function", "trigger", "view"]))
}

/// The batch as a call of sp_executesql under the parameters' own names, if it uses any.
fn with_values(batch: &Statement<'_>, values: &[(String, Value)]) -> Option<Query<'static>> {
    let mut found = placeholders(batch, values);
    if found.is_empty() || defines_module(batch) {
        return None;
    }
    let text = substitute(batch.text, &found, |index| format!("@{}", found[index].name));
    found.sort_by_key(|placeholder| placeholder.name);
    found.dedup_by_key(|placeholder| placeholder.name);
    let declared = found.iter().map(|placeholder| format!("@{} {}", placeholder.name, type_of(placeholder.value)));
    let passed = found.iter().zip(3..).map(|(placeholder, number)| format!(", @{} = @P{number}", placeholder.name));
    let mut query = Query::new(format!("exec sp_executesql @P1, @P2{}", passed.collect::<String>()));
    query.bind(text);
    query.bind(declared.collect::<Vec<_>>().join(", "));
    for placeholder in &found {
        match placeholder.value {
            Value::Bool(flag) => query.bind(*flag),
            Value::Int(number) => query.bind(*number),
            Value::Float(number) => query.bind(*number),
            other => query.bind(other.to_text()),
        }
    }
    Some(query)
}

fn type_of(value: &Value) -> String {
    match value {
        Value::Bool(_) => "bit".to_owned(),
        Value::Int(number) => if i32::try_from(*number).is_ok() { "int" } else { "bigint" }.to_owned(),
        Value::Float(_) => "float".to_owned(),
        Value::Decimal(digits) => {
            let scale = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
            format!("decimal({}, {scale})", digits.bytes().filter(u8::is_ascii_digit).count())
        }
        Value::Text(text) if text.len() > 4000 => "nvarchar(max)".to_owned(),
        _ => "nvarchar(4000)".to_owned(),
    }
}

/// Reads "Done with status (More | Count) (3 rows left)"; without the Count flag there is no count.
fn counted_rows(done: &str) -> Option<u64> {
    let number = done.rsplit_once('(').and_then(|(_, tail)| tail.split(' ').next()?.parse().ok());
    done.contains("Count").then_some(number.unwrap_or(0))
}

impl Mssql {
    pub(super) async fn begin_nested(&mut self, depth: i32) -> Result<()> {
        self.expected_depth = depth;
        let begins: String = (0..depth).map(|_| "begin transaction; ").collect();
        // Implicit transactions catch whatever a script writes after a ROLLBACK of its own.
        self.batch(&format!("{begins}set implicit_transactions on")).await
    }

    async fn run_batch(
        &mut self,
        batch: &Statement<'_>,
        values: &[(String, Value)],
        sink: &mut dyn RowSink,
        tally: &mut Tally,
    ) -> Result<()> {
        let effects = if defines_module(batch) { Some(Vec::new()) } else { batch_effects(batch) };
        let observed = Arc::new(Mutex::new(Observed::default()));
        let listener = self.observer(observed.clone(), effects.as_ref().map_or(0, Vec::len));
        let result = driver_events::listen(listener, self.drain(batch, values, sink)).await;
        let observed = std::mem::take(&mut *observed.lock().unwrap_or_else(PoisonError::into_inner));
        let returned = result.map_err(|mut error| {
            // A procedure ended with fewer or more open transactions than it began with.
            if self.expected_depth > 0 && error.code.as_deref() == Some("266") {
                error.kind = ErrorKind::TransactionControl;
            }
            if observed.errors.len() > 1 && error.kind == ErrorKind::Other {
                error.kind = ErrorKind::Several;
            }
            error.details.extend(observed.errors.into_iter().skip(1));
            error
        })?;
        if let Some(rows) = returned {
            tally.returned(rows);
        }
        // Nothing marks where a T-SQL statement ends, so a batch may hold more than we saw.
        tally.add(Effect::NoRows, 0);
        match effects.filter(|effects| effects.len() == observed.counts.len()) {
            Some(effects) => {
                effects.into_iter().zip(observed.counts).for_each(|(effect, rows)| tally.add(effect, rows))
            }
            None => tally.add(Effect::Mixed, observed.total.saturating_sub(returned.unwrap_or(0))),
        }
        Ok(())
    }

    fn observer(&self, observed: Arc<Mutex<Observed>>, expected_counts: usize) -> driver_events::Listener {
        let (on_message, print_callsite) = (self.on_message.clone(), self.print_callsite.clone());
        Arc::new(move |event| {
            let mut observed = observed.lock().unwrap_or_else(PoisonError::into_inner);
            if Some(event.metadata().callsite()) == print_callsite {
                if let (Some(on_message), Some(text)) = (&on_message, driver_events::message(event, "")) {
                    on_message(text);
                }
            } else if *event.metadata().level() == Level::ERROR {
                if observed.errors.len() < KEPT_ERRORS {
                    observed.errors.extend(driver_events::message(event, ""));
                }
            } else if let Some(rows) = driver_events::message(event, "Done with").as_deref().and_then(counted_rows) {
                observed.total += rows;
                if observed.counts.len() <= expected_counts {
                    observed.counts.push(rows);
                }
            }
        })
    }

    /// Returns how many rows came back, if there was any result.
    async fn drain(
        &mut self,
        batch: &Statement<'_>,
        values: &[(String, Value)],
        sink: &mut dyn RowSink,
    ) -> Result<Option<u64>> {
        let mut stream = match with_values(batch, values) {
            Some(query) => query.query(&mut self.client).await?,
            None => self.client.simple_query(batch.text).await?,
        };
        let mut returned = None;
        while let Some(item) = stream.try_next().await? {
            let count = returned.get_or_insert(0);
            match item {
                QueryItem::Metadata(metadata) => {
                    sink.columns(metadata.columns().iter().map(|column| column.name().to_owned()).collect()).await?;
                }
                QueryItem::Row(row) => {
                    *count += 1;
                    if sink.wants_rows() {
                        sink.row(values::decode(row)?).await?;
                    }
                }
            }
        }
        Ok(returned)
    }
}
