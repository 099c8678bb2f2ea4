//! An operator becomes a group, and a job's notification the emails that go to it.

use std::collections::{BTreeSet, HashMap};

use dpf_model::{Definition, Email, Event, Kind, Recipient, is_address, name_key};

use super::msdb::{Job, Operator};
use crate::import::{Destination, Fidelity, draft::Draft, names::Names};

/// By id, each with its group's name.
pub(super) struct Operators(HashMap<i64, (Operator, String)>);

impl Operators {
    pub fn new(mut operators: Vec<Operator>) -> Self {
        operators.sort_by_key(|operator| operator.id);
        let mut names = Names::default();
        let named = |operator: Operator| {
            let group = names.claim(&operator.name.replace('@', " at "));
            (operator.id, (operator, group))
        };
        Self(operators.into_iter().map(named).collect())
    }

    pub fn add_emails(&self, draft: &mut Draft, destination: &Destination, job: &Job) {
        if job.notify_level_page != 0 || job.notify_level_netsend != 0 {
            draft.note(Fidelity::Changed, None, "Its pager or net send notification is left out.");
        }
        // A job in which a step failed and the rest went on has succeeded; here that is a warning.
        let events: &[Event] = match job.notify_level_email {
            0 => return,
            1 => &[Event::Warning, Event::Success],
            2 => &[Event::Error],
            _ => &[Event::Error, Event::Warning, Event::Success],
        };
        let group = match self.0.get(&job.notify_email_operator_id) {
            Some((operator, group)) if operator.enabled != 0 => fill_group(draft, destination, operator, group),
            Some((operator, _)) => Err(format!("Its operator `{}` is disabled", operator.name)),
            None => Err(format!("Its operator {} is not in sysoperators", job.notify_email_operator_id)),
        };
        match group {
            Ok(group) => {
                let email = |on: &Event| Email { on: *on, to: vec![group.clone()], ..Email::default() };
                draft.process.emails = events.iter().map(email).collect();
            }
            Err(cause) => draft.note(Fidelity::Changed, None, format!("{cause}, so the process has no emails.")),
        }
    }
}

/// Returns the group's name as the catalog spells it.
fn fill_group(
    draft: &mut Draft,
    destination: &Destination,
    operator: &Operator,
    group: &str,
) -> Result<String, String> {
    let entries = operator.email_address.split([';', ',']).map(str::trim).filter(|entry| !entry.is_empty());
    // An entry may be written as Name <address>.
    let entries = entries
        .map(|entry| name_key(entry.rsplit_once('<').map_or(entry, |(_, address)| address.trim_end_matches('>'))));
    let (addresses, others): (BTreeSet<String>, _) = entries.partition(|entry| is_address(entry));
    for other in others {
        draft.note(
            Fidelity::Changed,
            None,
            format!("`{other}`, of the operator `{}`, is not an email address.", operator.name),
        );
    }
    // Adding people to a group that is in use would send them other processes' mail.
    if let Some(existing) = destination.find(Kind::Group, group) {
        let members = destination.world.values().filter_map(|stored| match &stored.definition {
            Definition::Recipient(person) if person.is_in(group) => Some(person.email.clone()),
            _ => None,
        });
        if members.collect::<BTreeSet<_>>() != addresses {
            let message = format!(
                "Its emails go to the catalog's group `{group}`, whose members are not the operator's: {}.",
                operator.email_address
            );
            draft.note(Fidelity::Changed, None, message);
        }
        return Ok(existing.name());
    }
    if addresses.is_empty() {
        return Err(format!("Its operator `{}` has no email address", operator.name));
    }
    for email in addresses {
        let known = destination.find(Kind::Recipient, &email).and_then(|known| known.clone().try_into().ok());
        let mut person = known.unwrap_or(Recipient { email, ..Recipient::default() });
        person.join(group);
        draft.needs.push(Definition::Recipient(person));
    }
    Ok(group.to_owned())
}
