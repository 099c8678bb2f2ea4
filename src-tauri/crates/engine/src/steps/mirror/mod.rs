use dpf_model::steps::MirrorStep;

use super::{StepContext, StepError};

pub(super) async fn execute(_: &mut StepContext<'_>, _: &MirrorStep) -> Result<(), StepError> {
    Err(StepError::new("This kind of step is not available"))
}
