use crate::{Result, Studio, access};

operations!(AccessOperations {
    roles_advice(()) -> Option<String>;
    roles_script(()) -> String;
});

/// What a DBA must still do before the roles can be used.
pub async fn roles_advice(studio: &Studio, (): ()) -> Result<Option<String>> {
    access::advice(&mut *studio.db().await?).await
}

pub async fn roles_script(studio: &Studio, (): ()) -> Result<String> {
    access::script(studio.catalog()?.dialect())
}
