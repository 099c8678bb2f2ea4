//! One way to talk to SQL Server, PostgreSQL and SQLite. It knows nothing of processes or the catalog.

pub mod ado;
pub mod bulk;
mod connection;
mod dialect;
mod driver_events;
mod error;
mod mssql;
mod postgres;
mod row;
mod schema;
pub mod script;
mod sqlite;
mod target;
mod value;

pub use connection::{Connection, Endpoint, Fate, Introspection, OnMessage, Sandbox, Scripts, Sessions};
pub use dialect::Dialect;
pub use error::{DbError, ErrorKind, Result};
pub use row::{FromRow, FromValue, Param, Row, rows_as};
pub use schema::{
    CallArgument, Column, Direction, ObjectName, Procedure, ProcedureCall, ProcedureParameter, RETURN_CODE_COLUMN,
    Table,
};
pub use target::{Server, Target};
pub use value::Value;
