use async_trait::async_trait;

use super::{Store, Write};
use crate::{Result, catalog::Db, definitions::Stored};

pub struct Reports;

#[async_trait]
impl Store for Reports {
    async fn load(&self, _: &mut Db, _: Option<&str>) -> Result<Vec<Stored>> {
        Ok(Vec::new())
    }

    async fn write(&self, _: &mut Db, _: &[Write<'_>]) -> Result<()> {
        Ok(())
    }

    async fn delete(&self, _: &mut Db, _: &str) -> Result<()> {
        Ok(())
    }
}
