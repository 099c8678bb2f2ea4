//! Just enough reading of users' SQL to split it, bind its parameters and tell what its row counts mean.

mod counts;
mod lexer;
mod parameters;
mod sink;
mod split;

pub(crate) use counts::{Effect, Tally, batch_effects, statement_effect};
pub use counts::{RowCounts, ScriptOutcome};
pub use lexer::{Token, TokenKind, tokenize};
pub use parameters::mentions_parameter;
pub(crate) use parameters::{Placeholder, placeholders, substitute};
pub use sink::{Collect, Discard, ResultSet, RowSink};
pub use split::{Statement, split};

use crate::{DbError, ErrorKind, Result};

/// Refuses, before anything runs, a PostgreSQL or SQLite script that would end the step's transaction.
pub(crate) fn refuse_transaction_control(statements: &[Statement<'_>]) -> Result<()> {
    match statements.iter().find(|statement| statement.controls_transaction()) {
        None => Ok(()),
        Some(statement) => {
            let verb = statement.tokens[0].text.to_uppercase();
            let message = format!("{verb} cannot run inside the step's transaction");
            Err(DbError::new(ErrorKind::TransactionControl, message).starting_at(statement.line))
        }
    }
}

pub(crate) fn transaction_left_open() -> DbError {
    DbError::new(ErrorKind::Other, "The step left a transaction open, so that transaction was rolled back")
        .with_detail("Match each BEGIN with a COMMIT.")
}

#[cfg(test)]
mod tests;
