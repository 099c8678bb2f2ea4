//! Whether anyone would hear of a failure, and whether mail can go out.

use std::collections::{HashMap, HashSet};

use dpf_model::{Action, Email, Environment, Event, Kind, Process, name_key};

use super::{Finding, Inventory, of_kind};
use crate::{Result, catalog::Db, text};

pub(super) async fn check(db: &mut Db, inventory: &Inventory) -> Result<Vec<Finding>> {
    let mut lists = Lists::of(inventory);
    let mut findings = Vec::new();
    for process in inventory.live_processes() {
        findings.extend(lists.gaps(process).into_iter().map(|gap| Finding::warning(Kind::Process, &process.name, gap)));
    }
    let scheduled: HashSet<String> =
        inventory.live_schedules().filter_map(|own| own.report.as_deref()).map(name_key).collect();
    let mut wants_mail = inventory.live_processes().any(|process| !process.emails.is_empty());
    for report in inventory.reports() {
        let own = [&report.to, &report.cc, &report.bcc];
        let all: Vec<&Vec<String>> =
            report.emails.iter().flat_map(|email| [&email.to, &email.cc, &email.bcc]).chain(own).collect();
        let is_mailed = all.iter().any(|list| !list.is_empty());
        wants_mail |= is_mailed || !report.alert.is_empty();
        let mut warn = |message: &str| findings.push(Finding::warning(Kind::Report, &report.code, message));
        if is_mailed && !lists.reach(all) {
            warn("Its mail reaches nobody: its lists have no active recipient");
        }
        if scheduled.contains(&name_key(&report.code)) && !lists.reach(own.into_iter().chain([&report.alert])) {
            warn("Nobody is told when its scheduled run fails: its alert list has no active recipient");
        }
    }
    findings.extend(obstacle(inventory).filter(|_| wants_mail).map(|why| Finding::warning(Kind::Smtp, "smtp", why)));
    findings.extend(troubles(db).await?);
    Ok(findings)
}

fn obstacle(inventory: &Inventory) -> Option<&'static str> {
    match of_kind!(inventory, Smtp).next() {
        None => Some("No mail can go out: no mail server is set up"),
        Some(smtp) if smtp.redirect_to.is_none() && inventory.environment != Environment::Production => {
            Some("No mail can go out: outside production it goes only to `redirect_to`, which is not set")
        }
        Some(_) => None,
    }
}

/// What sending has already shown. The check itself does not contact the mail server.
async fn troubles(db: &mut Db) -> Result<Vec<Finding>> {
    let sql = "select r.Address, f.Reason from Recipient_Refusal f join Recipient r on r.Address = f.Address where r.Is_Active = 1";
    let refused: Vec<(String, String)> = db.all(sql, &[]).await?;
    let refusal = |(address, reason): &(String, String)| {
        Finding::warning(Kind::Recipient, address, format!("The mail server refused this address: {reason}"))
    };
    let mut findings: Vec<Finding> = refused.iter().map(refusal).collect();
    let sql =
        "select count(*), max(Reason) from Process_EmailLog where Status in ('waiting', 'held') and Reason is not null";
    if let (count, Some(reason)) = db.one::<(i64, Option<String>)>(sql, &[]).await? {
        let message = format!("{} could not be sent: {reason}", text::count(count, "message"));
        findings.push(Finding::warning(Kind::Smtp, "smtp", message));
    }
    Ok(findings)
}

struct Lists<'a> {
    /// The keys of active recipients, and of the groups that have one.
    reachable: HashSet<String>,
    scheduled: HashSet<String>,
    /// By a process's key: those that run it as a step, and whether that step is critical.
    parents: HashMap<String, Vec<(&'a Process, bool)>>,
    told: HashMap<String, bool>,
}

impl<'a> Lists<'a> {
    fn of(inventory: &'a Inventory) -> Self {
        let active = of_kind!(inventory, Recipient).filter(|person| person.active);
        let reachable =
            active.flat_map(|person| person.groups.iter().chain([&person.email])).map(|name| name_key(name));
        let scheduled = inventory.live_schedules().filter_map(|schedule| schedule.process.as_deref()).map(name_key);
        let mut parents: HashMap<String, Vec<_>> = HashMap::new();
        for (parent, _, step) in inventory.live_steps() {
            if let Action::Process(nested) = &step.action {
                parents.entry(name_key(&nested.process)).or_default().push((parent, step.critical));
            }
        }
        Self { reachable: reachable.collect(), scheduled: scheduled.collect(), parents, told: HashMap::new() }
    }

    fn reach<'l>(&self, lists: impl IntoIterator<Item = &'l Vec<String>>) -> bool {
        lists.into_iter().flatten().any(|entry| self.reachable.contains(&name_key(entry)))
    }

    fn reaches(&self, email: &Email) -> bool {
        self.reach([&email.to, &email.cc, &email.bcc])
    }

    fn tells(&self, process: &Process, event: Event) -> bool {
        process.emails.iter().any(|email| email.on == event && self.reaches(email))
    }

    /// By its own email, or by that of every process that runs it. A schedule's run has no parent to speak for it.
    fn is_failure_told(&mut self, process: &Process) -> bool {
        let key = name_key(&process.name);
        if let Some(known) = self.told.get(&key) {
            return *known;
        }
        let parents = self.parents.get(&key).filter(|_| !self.scheduled.contains(&key)).cloned();
        let is_told = self.tells(process, Event::Error)
            || parents.is_some_and(|parents| {
                parents.into_iter().all(|(parent, is_critical)| {
                    if is_critical { self.is_failure_told(parent) } else { self.tells(parent, Event::Warning) }
                })
            });
        self.told.insert(key, is_told);
        is_told
    }

    fn gaps(&mut self, process: &Process) -> Vec<String> {
        let is_told = self.is_failure_told(process);
        let mut gaps = Vec::new();
        for (event, word) in [(Event::Error, "error"), (Event::Warning, "warning"), (Event::Success, "success")] {
            let is_empty = process.emails.iter().any(|email| email.on == event && !self.reaches(email));
            match (event == Event::Error && !is_told, is_empty) {
                (true, true) => {
                    gaps.push("Nobody is told when it fails: its error email has no active recipient".to_owned())
                }
                (true, false) => gaps.push("Nobody is told when it fails: it has no error email".to_owned()),
                (false, true) => gaps.push(format!("Its {word} email reaches nobody: it has no active recipient")),
                (false, false) => {}
            }
        }
        gaps
    }
}
