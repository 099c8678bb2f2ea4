use crate::{Result, Studio, tsql};

operations!(TsqlOperations {
    business_error_script(()) -> String;
});

pub async fn business_error_script(studio: &Studio, (): ()) -> Result<String> {
    tsql::message_script(&mut *studio.db().await?).await
}
