//! Choosing who gets an email, and seeing who that comes to.

use dpf_db::{from_row, params};
use dpf_model::Field;
use serde::Serialize;
use specta::Type;

use super::outbox::field_of;
use crate::{ProcessId, Result, catalog::Db};

const SUGGESTIONS: u32 = 20;
const LISTED_PEOPLE: u32 = 50;
pub(super) const MATCHES: &str = "like ? escape '!'";

/// For `MATCHES` on a lower-cased column. SQLite lowers only ASCII, so the second keeps a first letter such as Ö.
pub(super) fn patterns(text: &str) -> [String; 2] {
    // Babelfish cannot escape a bracket, so any character stands for it.
    let lower = text.trim().to_lowercase().replace('!', "!!").replace('%', "!%").replace('_', "!_").replace('[', "_");
    let mut letters = lower.chars();
    let capital: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    [format!("%{lower}%"), format!("%{}%", capital.to_ascii_lowercase())]
}

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct GroupSuggestion {
        pub name: String,
        /// The active ones.
        pub members: u32,
    }
}

from_row! {
    #[derive(Debug, Serialize, Type)]
    pub struct PersonSuggestion {
        pub address: String,
        pub name: String,
    }
}

#[derive(Debug, Serialize, Type)]
pub struct AudienceSuggestions {
    pub groups: Vec<GroupSuggestion>,
    pub people: Vec<PersonSuggestion>,
}

pub async fn suggest(db: &mut Db, text: &str) -> Result<AudienceSuggestions> {
    let ([lower, capital], page) = (patterns(text), db.dialect().page(0, SUGGESTIONS));
    let groups = format!(
        "select g.Name, (select count(*) from Recipient_Group_Member m join Recipient r on r.Recipient_ID = m.Recipient_ID
                         where m.Group_ID = g.Group_ID and r.Is_Active = 1)
         from Recipient_Group g where g.Name_Key {MATCHES} order by g.Name_Key {page}"
    );
    let people = format!(
        "select Address, Name from Recipient where Is_Active = 1
         and (Address {MATCHES} or lower(Name) {MATCHES} or lower(Name) {MATCHES}) order by Address {page}"
    );
    Ok(AudienceSuggestions {
        groups: db.all(&groups, &params![&lower]).await?,
        people: db.all(&people, &params![&lower, &lower, capital]).await?,
    })
}

#[derive(Debug, Serialize, Type)]
pub struct ToldPerson {
    pub address: String,
    pub name: String,
    pub field: Field,
    /// The server's words, if it refused the last mail to them.
    pub refusal: Option<String>,
}

#[derive(Debug, Serialize, Type)]
pub struct EmailReach {
    pub total: u32,
    /// The first of them.
    pub people: Vec<ToldPerson>,
}

/// Who gets each of a process's emails, in the order of its definition.
pub async fn reach(db: &mut Db, process: ProcessId) -> Result<Vec<EmailReach>> {
    let mut found = Vec::new();
    let sql = format!(
        "select a.Address, a.Name, a.Field, f.Reason from Email_Audience a left join Recipient_Refusal f on f.Address = a.Address
         where a.Email_ID = ? order by case when f.Reason is null then 1 else 0 end, a.Field desc, a.Address {}",
        db.dialect().page(0, LISTED_PEOPLE)
    );
    for email in
        db.all::<i32>("select Email_ID from Email where Process_ID = ? order by Email_Num", &params![process]).await?
    {
        let total = db.one("select count(*) from Email_Audience where Email_ID = ?", &params![email]).await?;
        let person = |(address, name, field, refusal): (_, _, String, _)| ToldPerson {
            address,
            name,
            field: field_of(&field),
            refusal,
        };
        found
            .push(EmailReach { total, people: db.all(&sql, &params![email]).await?.into_iter().map(person).collect() });
    }
    Ok(found)
}
