use dpf_model::steps::ReportStep;

use super::{StepContext, StepError};

pub(super) async fn execute(_: &mut StepContext<'_>, _: &ReportStep) -> Result<(), StepError> {
    Err(StepError::new("This kind of step is not available"))
}
