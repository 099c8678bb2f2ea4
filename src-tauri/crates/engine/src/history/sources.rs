//! The text of each procedure that a step has called, kept by its hash.

use dpf_db::params;

use crate::{Result, catalog::Db, saved_values::Statement};

const INSERT: &str = "insert into Procedure_Source (Source_Hash, Source_Text) select ?, ?
                      where not exists (select 1 from Procedure_Source where Source_Hash = ?)";

/// The text's hash, and the statement that stores it if the catalog has not seen it.
pub async fn remember(db: &mut Db, text: &str) -> Result<(String, Option<Statement>)> {
    let hash = blake3::hash(text.as_bytes()).to_hex().to_string();
    let is_known: bool = db.one("select count(*) from Procedure_Source where Source_Hash = ?", &params![&hash]).await?;
    let storing = (!is_known).then(|| (INSERT, params![&hash, text, &hash].to_vec()));
    Ok((hash, storing))
}

pub async fn find(db: &mut Db, hash: &str) -> Result<Option<String>> {
    Ok(db.first("select Source_Text from Procedure_Source where Source_Hash = ?", &params![hash]).await?)
}
