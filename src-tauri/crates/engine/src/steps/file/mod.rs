use dpf_model::steps::FileStep;

use super::{StepContext, StepError};

pub(super) async fn execute(_: &mut StepContext<'_>, _: &FileStep) -> Result<(), StepError> {
    Err(StepError::new("This kind of step is not available"))
}
