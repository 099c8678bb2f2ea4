use dpf_model::steps::SqlStep;

use super::{StepContext, StepError};

pub(super) async fn execute(context: &mut StepContext<'_>, settings: &SqlStep) -> Result<(), StepError> {
    let outcome = context.run_script(&settings.sql, None).await?;
    context.report.count(outcome);
    context.report.session_is_clean = outcome.only_changed_rows;
    Ok(())
}
