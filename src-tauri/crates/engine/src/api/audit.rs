use super::definitions::SaveDefinition;
use crate::{
    Result, Studio,
    audit::{self, AuditDetail, AuditEntry, AuditFilter, AuditId, MergedSave, Restore, Restored},
};

operations!(AuditOperations {
    list_audit(AuditFilter) -> Vec<AuditEntry>;
    get_audit(AuditId) -> AuditDetail;
    restore_version(Restore) -> Restored;
    merge_stale_save(SaveDefinition) -> MergedSave;
});

pub async fn list_audit(studio: &Studio, filter: AuditFilter) -> Result<Vec<AuditEntry>> {
    audit::list(&mut *studio.db().await?, &filter).await
}

pub async fn get_audit(studio: &Studio, id: AuditId) -> Result<AuditDetail> {
    audit::detail(&mut *studio.db().await?, id).await
}

pub async fn restore_version(studio: &Studio, request: Restore) -> Result<Restored> {
    audit::restore(&studio.catalog()?, request).await
}

/// For a save that was refused as stale: the other change, and what to save to keep both. It writes nothing.
pub async fn merge_stale_save(
    studio: &Studio,
    SaveDefinition { definition, replaces }: SaveDefinition,
) -> Result<MergedSave> {
    audit::merge_stale(&mut *studio.db().await?, definition, replaces).await
}
