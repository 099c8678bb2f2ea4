//! Which files a table has taken. The ledger is in that table's schema, so an entry commits together with the rows.

use dpf_db::{Connection, DbError, Dialect, ErrorKind, ObjectName, Param, from_row, params};

use super::inbox::Arrival;
use crate::{Timestamp, steps::Session, text};

pub const NAME: &str = "dpf_file_ledger";

/// `delivery` stands for a file's name and time. `past_delivery` is empty while the entry's rows are in the table,
/// and otherwise repeats `delivery`: so the key admits the same bytes once in the table, however often they arrived.
const COLUMNS: &str = "table_name {key} not null, file_size bigint not null, file_hash varchar(64) not null, \
    sheet varchar(16) not null, past_delivery varchar(16) not null, delivery varchar(16) not null, \
    file_name {name} not null, rows_loaded bigint not null, loaded_at {time} not null, \
    primary key (table_name, file_size, file_hash, sheet, past_delivery)";

/// The size of the entry that an open load holds.
const IN_PROGRESS: i64 = -1;

/// What makes two files the same.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Content {
    pub size: i64,
    pub hash: String,
    /// Each sheet of a workbook counts as a file.
    pub sheet: Option<String>,
}

from_row! {
    pub(super) struct Entry {
        past_delivery: String,
        delivery: String,
        pub file_name: String,
        pub loaded: Timestamp,
    }
}

pub(super) struct Ledger {
    name: ObjectName,
    /// Its name in SQL.
    quoted: String,
    table: String,
}

/// Compares the same under every collation, and keeps the key within SQL Server's 900 bytes.
fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}

fn delivery(file: &Arrival) -> String {
    let modified = chrono::DateTime::<chrono::Utc>::from(file.stamp.modified);
    digest(&format!("{}/{}", modified.timestamp_millis(), file.name))
}

impl Ledger {
    pub fn of(table: &ObjectName, dialect: Dialect) -> Self {
        let name = ObjectName { schema: table.schema.clone(), name: NAME.to_owned() };
        let table = if dialect == Dialect::Sqlite { table.name.to_ascii_lowercase() } else { table.name.clone() };
        Self { quoted: name.quoted(dialect), name, table }
    }

    pub async fn exists(&self, db: &mut dyn Connection) -> Result<bool, DbError> {
        match db.table(&self.name.to_string()).await {
            Err(error) if error.kind == ErrorKind::MissingObject => Ok(false),
            found => found.map(|_| true),
        }
    }

    pub async fn create_if_missing(&self, session: &mut Session) -> Result<(), DbError> {
        if self.exists(session.db.as_mut()).await? {
            return Ok(());
        }
        let create = format!("create table {} ({})", self.quoted, session.dialect().expand_types(COLUMNS));
        session.begin_unit().await?;
        let Err(error) = session.db.batch(&create).await else { return session.commit_unit().await };
        session.rollback_unit().await?;
        // Another run may have been quicker.
        if self.exists(session.db.as_mut()).await? {
            return Ok(());
        }
        let message = format!("Cannot create {}, which records the loaded files: {}", self.name, error.message);
        Err(DbError { message, ..error }.with_detail(format!("A DBA can create it with: {create}")))
    }

    /// Waits until no other file is loading into the table, on any machine: they all insert the same key.
    /// The transaction must end with `record`, or be rolled back.
    pub async fn take_turn(&self, db: &mut dyn Connection, file: &Arrival, now: Timestamp) -> Result<(), DbError> {
        let sql = format!(
            "insert into {} (table_name, file_size, file_hash, sheet, past_delivery, delivery, file_name, rows_loaded, loaded_at)
             values (?, ?, '', '', '', ?, ?, 0, ?)",
            self.quoted
        );
        let name = text::shorten(&file.name, 255);
        db.execute(&sql, &params![&self.table, IN_PROGRESS, delivery(file), name, now]).await.map(drop)
    }

    /// If not, the file is new, and its load need not wait for its hash.
    pub async fn has_size(&self, db: &mut dyn Connection, size: i64) -> Result<bool, DbError> {
        let sql = format!(
            "select case when exists (select 1 from {} where table_name = ? and file_size = ?) then 1 else 0 end",
            self.quoted
        );
        db.one(&sql, &params![&self.table, size]).await
    }

    fn key(&self, content: &Content) -> [Param; 4] {
        let sheet = content.sheet.as_deref().map(|sheet| digest(&sheet.to_lowercase())).unwrap_or_default();
        params![&self.table, content.size, &content.hash, sheet]
    }

    /// The entry that makes this file a repeat, and whether it is about this very delivery.
    /// Bytes whose rows have since been replaced may come again, but only as a new delivery.
    pub async fn earlier(
        &self,
        db: &mut dyn Connection,
        content: &Content,
        file: &Arrival,
    ) -> Result<Option<(Entry, bool)>, DbError> {
        let sql = format!(
            "select past_delivery, delivery, file_name, loaded_at from {}
             where table_name = ? and file_size = ? and file_hash = ? and sheet = ? and past_delivery in ('', ?)",
            self.quoted
        );
        let own = delivery(file);
        let entries: Vec<Entry> = db.all(&sql, &[&self.key(content)[..], &params![&own]].concat()).await?;
        let is_same_delivery = entries.iter().any(|entry| entry.delivery == own);
        Ok(entries
            .into_iter()
            .min_by_key(|entry| !entry.past_delivery.is_empty())
            .map(|entry| (entry, is_same_delivery)))
    }

    /// For a load that deletes all the table's rows.
    pub async fn supersede_all(&self, db: &mut dyn Connection) -> Result<(), DbError> {
        let sql = format!(
            "update {} set past_delivery = delivery where table_name = ? and file_size >= 0 and past_delivery = ''",
            self.quoted
        );
        db.execute(&sql, &params![&self.table]).await.map(drop)
    }

    /// Turns the open load's entry into the file's. Without rows, it only remembers this delivery.
    pub async fn record(&self, db: &mut dyn Connection, content: &Content, rows: i64) -> Result<(), DbError> {
        let past = if rows == 0 { "delivery" } else { "''" };
        let sql = format!(
            "update {} set file_size = ?, file_hash = ?, sheet = ?, past_delivery = {past}, rows_loaded = ?
             where table_name = ? and file_size = ?",
            self.quoted
        );
        match db.execute(&sql, &[&self.key(content)[1..], &params![rows, &self.table, IN_PROGRESS]].concat()).await? {
            1 => Ok(()),
            _ => Err(DbError::new(
                ErrorKind::TransactionControl,
                "Something, such as a trigger, ended the file's transaction",
            )),
        }
    }

    pub async fn forget(&self, db: &mut dyn Connection, content: &Content) -> Result<(), DbError> {
        let sql = format!(
            "delete from {} where table_name = ? and file_size = ? and file_hash = ? and sheet = ?",
            self.quoted
        );
        db.execute(&sql, &self.key(content)).await.map(drop)
    }
}
