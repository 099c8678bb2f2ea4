//! A failure is mailed at once, its repeats once an hour, and its end when the process next succeeds.
//! All of it is read from the outbox and the run log, so it holds for T-SQL too.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use dpf_db::{from_row, params};
use dpf_model::{Event, Smtp};

use super::{
    MailId, NewMail,
    facts::Facts,
    outbox::{self, Mail, MailRecipient},
    queue,
    render::{RECOVERY, one_line},
};
use crate::{
    ProcessId, Result, RunId, Status, Timestamp,
    catalog::{Db, Table},
    text,
};

const QUIET: TimeDelta = TimeDelta::hours(1);
const LISTED_REPEATS: u32 = 10;
/// A run of storm `s` that shows the failure is over. A run without work shows nothing,
/// nor does one from T-SQL that mailed an error and carried on.
const RECOVERING_RUNS: &str = "from ProcessLog l where l.Process_ID = s.Process_ID and l.ProcessLog_ID > s.Last_Run_ID
                               and l.Outcome in ('success', 'warning') and not exists
                                   (select 1 from Process_EmailLog e where e.ProcessLog_ID = l.ProcessLog_ID and e.EMTP_CD = 'ER')";
const STORMS: Table = Table {
    name: "Mail_Storm",
    columns: &[
        "Fingerprint",
        "Process_ID",
        "Email_ID",
        "Is_Failure",
        "Started_At",
        "Quiet_Until",
        "First_Mail_ID",
        "Last_Mail_ID",
        "Last_Run_ID",
        "Occurrences",
        "Unreported",
    ],
};

from_row! {
    struct Storm {
        fingerprint: String,
        process: ProcessId,
        email: Option<i32>,
        _is_failure: bool,
        started: Timestamp,
        quiet_until: Timestamp,
        first_mail: MailId,
        last_mail: MailId,
        _last_run: RunId,
        occurrences: u32,
        unreported: u32,
    }
}

/// A query that counts the storms with something to do; its one argument is the time.
pub(super) fn count_due() -> String {
    format!(
        "select count(*) from Mail_Storm s where (s.Quiet_Until <= ? and (s.Unreported > 0 or s.Is_Failure = 0))
         or (s.Is_Failure = 1 and exists (select 1 {RECOVERING_RUNS}))"
    )
}

async fn load(db: &mut Db, condition: &str, params: &[dpf_db::Param]) -> Result<Vec<Storm>> {
    let sql = format!("select {} from Mail_Storm where {condition} order by First_Mail_ID", STORMS.columns.join(", "));
    Ok(db.all(&sql, params).await?)
}

/// One mail about an error or a warning.
pub(super) struct Occurrence {
    fingerprint: String,
    process: ProcessId,
    is_failure: bool,
}

/// Counts, times and session numbers change from one repeat to the next; `stage2` is a name, and stays.
fn without_numbers(text: &str) -> String {
    let (mut kept, mut follows_number) = (Vec::new(), false);
    for word in text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()) {
        let is_number = word.starts_with(|c: char| c.is_ascii_digit());
        if !is_number {
            // "1 row" and "2 rows".
            kept.push(if follows_number { word.trim_end_matches('s') } else { word });
        }
        follows_number = is_number;
    }
    kept.join(" ")
}

impl Occurrence {
    /// `None` for mail that is always sent.
    pub fn of(mail: &Mail, facts: &Facts, recipients: &[MailRecipient], smtp: Option<&Smtp>) -> Option<Self> {
        let event = Event::from_code(&mail.code).filter(|event| *event != Event::Success)?;
        let process = mail.process_id.filter(|_| mail.attachment.is_none() && !recipients.is_empty())?;
        let failed = facts.steps.iter().filter(|step| !step.error.is_empty());
        let same = serde_json::json!([
            [process, mail.email.unwrap_or_default()],
            [
                &facts.environment,
                &mail.code,
                &facts.status,
                &facts.step,
                &facts.error_code,
                &without_numbers(&facts.error)
            ],
            failed.map(|step| [step.name.clone(), without_numbers(&step.error)]).collect::<Vec<_>>(),
            without_numbers(&serde_json::json!(facts.parameters).to_string()),
            // Someone who has just mended the settings expects the next failure to arrive.
            smtp,
            // What a T-SQL caller wrote may be all that tells two failures apart.
            [&mail.subject_template, &mail.body_template, &mail.variables, &mail.additional_subject],
            mail.additional_message.as_ref().map(|said| if facts.error.is_empty() {
                said.clone()
            } else {
                without_numbers(said)
            }),
            recipients.iter().map(|recipient| &recipient.address).collect::<Vec<_>>(),
        ]);
        Some(Self {
            fingerprint: blake3::hash(same.to_string().as_bytes()).to_hex()[..32].to_owned(),
            process,
            is_failure: event == Event::Error && facts.status != Status::Cancelled.words(),
        })
    }
}

/// Within `outbox::begin`. If the mail is a repeat, holds it back for the summary and says so.
pub(super) async fn note(db: &mut Db, mail: &Mail, occurrence: &Occurrence) -> Result<Option<String>> {
    let Occurrence { fingerprint, process, is_failure } = occurrence;
    let run = match mail.run {
        Some(run) => run,
        None => {
            let sql = "select coalesce(max(ProcessLog_ID), 0) from ProcessLog where Process_ID = ? and Started_At <= ?";
            db.one(sql, &params![*process, mail.created]).await?
        }
    };
    announce_recoveries(db, run, Some(*process)).await?;
    let sql = "update Mail_Storm set Last_Run_ID = ? where Process_ID = ? and Last_Run_ID < ? and Is_Failure = ?";
    db.execute(sql, &params![run, *process, run, *is_failure]).await?;
    db.execute("update Process_EmailLog set Fingerprint = ? where EmailLog_ID = ?", &params![fingerprint, mail.id])
        .await?;

    let quiet_until = Timestamp(mail.created.0 + QUIET);
    let Some(storm) = load(db, "Fingerprint = ?", &params![fingerprint]).await?.pop() else {
        let row = params![
            fingerprint,
            *process,
            mail.email,
            *is_failure,
            mail.created,
            quiet_until,
            mail.id,
            mail.id,
            run,
            1,
            0
        ];
        db.insert_all(&STORMS, &row).await?;
        return Ok(None);
    };
    let sql = "update Mail_Storm set Occurrences = Occurrences + 1, Unreported = ?, Last_Mail_ID = ?, Quiet_Until = ? where Fingerprint = ?";
    if mail.created >= storm.quiet_until && storm.unreported == 0 {
        db.execute(sql, &params![0, mail.id, quiet_until, fingerprint]).await?;
        return Ok(None);
    }
    db.execute(sql, &params![storm.unreported + 1, mail.id, storm.quiet_until, fingerprint]).await?;
    let reason =
        format!("A repeat of mail {}; it goes into the summary due at {}", storm.first_mail, storm.quiet_until);
    let sql = "update Process_EmailLog set Status = 'repeat', Reason = ? where EmailLog_ID = ?";
    db.execute(sql, &params![&reason, mail.id]).await?;
    Ok((mail.created < storm.quiet_until).then_some(reason))
}

/// Queues the summaries and recoveries that are due.
pub(super) async fn settle(db: &mut Db, now: Timestamp) -> Result<()> {
    if !db.one::<bool>(&count_due(), &params![now]).await? {
        return Ok(());
    }
    outbox::begin(db).await?;
    announce_recoveries(db, RunId::MAX, None).await?;
    db.execute("delete from Mail_Storm where Quiet_Until <= ? and Unreported = 0 and Is_Failure = 0", &params![now])
        .await?;
    for storm in load(db, "Quiet_Until <= ? and Unreported > 0", &params![now]).await? {
        summarise(db, &storm).await?;
        let sql = "update Mail_Storm set Unreported = 0, Quiet_Until = ? where Fingerprint = ?";
        db.execute(sql, &params![Timestamp(now.0 + QUIET), &storm.fingerprint]).await?;
    }
    Ok(db.commit().await?)
}

/// Marks a storm's unreported repeats as told by `mail`, and lists the latest of them.
async fn cover_repeats(db: &mut Db, storm: &Storm, mail: MailId) -> Result<String> {
    let unreported =
        "Status = 'repeat' and Is_Parked = 0 and EmailLog_ID > ? and Fingerprint = ? and Covered_By is null";
    let which = params![storm.first_mail, &storm.fingerprint];
    let sql = format!(
        "select m.Created_At, m.ProcessLog_ID, (select l.Error_Message from ProcessLog l where l.ProcessLog_ID = m.ProcessLog_ID)
         from Process_EmailLog m where {unreported} order by m.EmailLog_ID desc {}",
        db.dialect().page(0, LISTED_REPEATS)
    );
    let latest: Vec<(Timestamp, Option<RunId>, Option<String>)> = db.all(&sql, &which).await?;
    let sql = format!("update Process_EmailLog set Covered_By = ?, Reason = ? where {unreported}");
    let reason = format!("A repeat of mail {}, reported in mail {mail}", storm.first_mail);
    db.execute(&sql, &[params![mail, reason], which].concat()).await?;
    let line = |(time, run, error): &(Timestamp, Option<RunId>, Option<String>)| {
        let run = run.map(|run| format!(", run {run}")).unwrap_or_default();
        let error =
            error.as_ref().map(|error| format!(": {}", text::shorten(&one_line(error), 120))).unwrap_or_default();
        format!("\n{time}{run}{error}")
    };
    let earlier = storm.unreported.saturating_sub(LISTED_REPEATS);
    let earlier = if earlier > 0 { format!("\nand {earlier} earlier") } else { String::new() };
    Ok(latest.iter().map(line).collect::<String>() + &earlier)
}

/// The latest repeat goes out, and speaks for the others.
async fn summarise(db: &mut Db, storm: &Storm) -> Result<()> {
    let listed = cover_repeats(db, storm, storm.last_mail).await?;
    let sql = "select Subject, Notes from Process_EmailLog where EmailLog_ID = ?";
    let found = db.first::<(String, Option<String>)>(sql, &params![storm.last_mail]).await?;
    let Some((subject, notes)) = found else { return Ok(()) };
    let repeats = text::count(storm.unreported, "time");
    let note = format!(
        "Summary: this happened again {repeats} since the last mail, {} in all since {}.{listed}",
        storm.occurrences, storm.started
    );
    let notes = [note].into_iter().chain(notes).collect::<Vec<_>>().join("\n\n");
    let sql = "update Process_EmailLog set Status = 'waiting', Reason = null, Covered_By = null, Subject = ?, Notes = ? where EmailLog_ID = ?";
    db.execute(sql, &params![format!("{subject} (repeated {repeats})"), notes, storm.last_mail]).await?;
    Ok(())
}

/// One mail for each email whose failures a run below `before` has ended.
async fn announce_recoveries(db: &mut Db, before: RunId, only: Option<ProcessId>) -> Result<()> {
    let mut ended: BTreeMap<(RunId, Option<i32>), Vec<Storm>> = BTreeMap::new();
    let sql = format!(
        "select (select min(l.ProcessLog_ID) {RECOVERING_RUNS}), {} from Mail_Storm s
         where s.Is_Failure = 1 and s.Process_ID = coalesce(?, s.Process_ID) order by s.First_Mail_ID",
        STORMS.columns.join(", ")
    );
    for (run, storm) in db.all::<(Option<RunId>, Storm)>(&sql, &params![only]).await? {
        if let Some(run) = run.filter(|run| *run < before) {
            ended.entry((run, storm.email)).or_default().push(storm);
        }
    }
    for ((run, _), storms) in ended {
        announce_recovery(db, run, &storms).await?;
    }
    Ok(())
}

async fn announce_recovery(db: &mut Db, run: RunId, storms: &[Storm]) -> Result<()> {
    let [first, ..] = storms else { return Ok(()) };
    // Today's list, if the email is still there: someone may have left since.
    let sql = "select Email_ID from Email where Email_ID = ? and Process_ID = ? and EMTP_CD = 'ER'";
    let email: Option<i32> = db.first(sql, &params![first.email, first.process]).await?;
    let told = if email.is_some() { Vec::new() } else { outbox::recipients(db, first.last_mail).await? };
    let recipients: Vec<_> = told.into_iter().map(|told| (told.address, told.name, told.field)).collect();
    let sql = "select coalesce(Ended_At, Started_At) from ProcessLog where ProcessLog_ID = ?";
    let ended: Timestamp = db.one(sql, &params![run]).await?;
    let (process, run) = (Some(first.process), Some(run));
    let id = queue(
        db,
        NewMail { process, run, code: RECOVERY, email, recipients: &recipients, ..NewMail::default() },
        ended,
    )
    .await?;

    let mut listed = String::new();
    for storm in storms {
        listed += &cover_repeats(db, storm, id).await?;
        db.execute("delete from Mail_Storm where Fingerprint = ?", &params![&storm.fingerprint]).await?;
    }
    let failures = text::count(storms.iter().map(|storm| storm.occurrences).sum::<u32>(), "time");
    let listed = if listed.is_empty() { listed } else { format!(" Since the last mail:{listed}") };
    let note = format!("It had failed {failures}, first at {}.{listed}", first.started);
    // Like the failure, it never reaches real recipients if that was in another environment.
    let sql = "select Environment from Process_EmailLog where EmailLog_ID = ? and Environment <> 'production'";
    let environment: Option<String> = db.first(sql, &params![storms[storms.len() - 1].last_mail]).await?;
    let sql = "update Process_EmailLog set Notes = ?, Environment = coalesce(?, Environment) where EmailLog_ID = ?";
    db.execute(sql, &params![note, environment, id]).await?;
    Ok(())
}
