//! The programs that steps start, as this machine sees them.

use dpf_model::Action;

use super::{Finding, FindingKind, Inventory, needs::Place};
use crate::{
    Result,
    catalog::Catalog,
    steps::command::{permission::CommandRule, secrets::Secrets},
};

pub(super) fn check(catalog: &Catalog, inventory: &Inventory) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (process, index, step) in inventory.live_steps() {
        let Action::Command(settings) = &step.action else { continue };
        let place = Place::Step(process, index);
        if let Some(refusal) = CommandRule::here(catalog)?.refusal(&settings.program) {
            // It may well be meant for another machine.
            findings.push(Finding { kind: FindingKind::Warning, ..place.error(&refusal) });
            continue;
        }
        let folder = settings.folder.as_deref().unwrap_or(".");
        if which::which_in(&settings.program, std::env::var_os("PATH"), folder).is_err() {
            findings
                .push(place.error(&format!("There is no program {} that this machine can start", settings.program)));
        }
        findings.extend(Secrets::of(settings).err().map(|missing| place.error(&missing)));
    }
    Ok(findings)
}
