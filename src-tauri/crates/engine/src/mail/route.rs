//! Where mail may go: to its recipients only in production, otherwise to `redirect_to`, otherwise nowhere yet.

use chrono::TimeDelta;
use dpf_db::params;
use dpf_model::{Environment, Smtp};

use super::{outbox, pass::Pass};
use crate::{Result, Timestamp, text};

/// Held mail that is older would be stale news, and perhaps a flood of it.
const RELEASED_WITHIN: TimeDelta = TimeDelta::hours(24);

pub(super) const NO_SERVER: &str = "No mail server is set up. Add one in Settings, or as [smtp] in a definition file";

/// The one address that gets mail written in `origin`, or `None` for its real recipients. An error says why it is held.
pub(super) fn redirection<'a>(smtp: &'a Smtp, catalog: Environment, origin: &str) -> Result<Option<&'a str>, String> {
    match (&smtp.redirect_to, catalog == Environment::Production) {
        (_, true) if origin == catalog.code() => Ok(None),
        (Some(address), _) => Ok(Some(address)),
        (None, true) => Err("It was written before this catalog became production. Resend it or discard it".to_owned()),
        (None, false) => Err(format!(
            "Outside production mail goes only to the mail server's redirect_to address, and this {catalog} catalog has none"
        )),
    }
}

/// Why no mail at all can go.
pub(super) fn hold_reason(smtp: Option<&Smtp>, environment: Environment) -> Option<String> {
    smtp.map_or(Some(NO_SERVER.to_owned()), |smtp| redirection(smtp, environment, environment.code()).err())
}

impl Pass<'_> {
    /// Holds what cannot go, and releases what now can. Returns whether any mail may be sent.
    pub(super) async fn route(&mut self, has_held: bool) -> Result<bool> {
        let hold = "update Process_EmailLog set Status = 'held', Next_Attempt_At = null, Is_Parked = ?, Reason = ? where Is_Parked = 0 and";
        let ready = "Status = 'waiting' and Subject is not null";
        if let Some(reason) = hold_reason(self.smtp.as_ref(), self.environment) {
            self.hold(&format!("{hold} {ready}"), false, &reason, None).await?;
            if has_held {
                let sql =
                    "update Process_EmailLog set Reason = ? where Status = 'held' and Is_Parked = 0 and Reason <> ?";
                outbox::change(&mut self.db, sql, &params![&reason, &reason]).await?;
            }
            return Ok(false);
        }
        if has_held {
            let reason = "It was held for more than a day, so it is not sent by itself. Resend it or discard it";
            let oldest = Timestamp(self.catalog.now().0 - RELEASED_WITHIN);
            self.hold(&format!("{hold} Status = 'held' and Created_At < ?"), true, reason, Some(oldest)).await?;
            let sql =
                "update Process_EmailLog set Status = 'waiting', Reason = null where Status = 'held' and Is_Parked = 0";
            outbox::change(&mut self.db, sql, &[]).await?;
        }
        let foreign = self.smtp.as_ref().and_then(|smtp| redirection(smtp, self.environment, "").err());
        if let Some(reason) = foreign {
            self.hold(&format!("{hold} {ready} and Environment <> 'production'"), true, &reason, None).await?;
        }
        Ok(true)
    }

    async fn hold(&mut self, sql: &str, is_parked: bool, reason: &str, before: Option<Timestamp>) -> Result<()> {
        let params: Vec<_> = params![is_parked, reason].into_iter().chain(before.map(Into::into)).collect();
        let held = outbox::change(&mut self.db, sql, &params).await?;
        if held > 0 {
            self.delivery.notices.push(format!("{} held. {reason}", text::count(held, "message")));
        }
        Ok(())
    }
}
