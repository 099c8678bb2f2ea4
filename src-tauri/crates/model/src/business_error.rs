use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Part, Problems, name_key};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    #[default]
    Error,
    Warning,
}

/// A known fault in the data, with what to do about it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BusinessError {
    pub number: i32,
    /// May hold the placeholders `%s` and `%d`, as `sp_addmessage` does.
    pub message: String,
    pub severity: Severity,
    pub group: String,
    pub applications: Vec<String>,
    pub advice: String,
}

/// SQL Server keeps lower numbers for itself.
const FIRST_NUMBER: i32 = 50_001;
/// The longest text that `sp_addmessage` takes.
const MESSAGE_CHARACTERS: usize = 255;

impl BusinessError {
    pub(crate) fn identity(&self) -> String {
        self.number.to_string()
    }

    /// The message's plain text, cut at each placeholder, and the placeholders' letters.
    pub fn pieces(&self) -> (Vec<String>, Vec<char>) {
        let (mut texts, mut letters, mut text) = (Vec::new(), Vec::new(), String::new());
        let mut characters = self.message.chars().peekable();
        while let Some(character) = characters.next() {
            match characters.next_if(|next| character == '%' && matches!(next, 's' | 'd' | '%')) {
                Some(letter @ ('s' | 'd')) => {
                    texts.push(std::mem::take(&mut text));
                    letters.push(letter);
                }
                _ => text.push(character),
            }
        }
        texts.push(text);
        (texts, letters)
    }

    /// The message with each placeholder replaced by what `value` gives for its letter.
    pub fn fill(&self, value: impl FnMut(char) -> String) -> String {
        let (texts, letters) = self.pieces();
        let mut values = letters.into_iter().map(value);
        texts.into_iter().map(|text| text + &values.next().unwrap_or_default()).collect()
    }

    /// The message for a step that raised this number with `raised` as its text.
    pub fn describe(&self, raised: &str) -> String {
        let (texts, letters) = self.pieces();
        let mut rest = Some(raised);
        for text in &texts {
            rest = rest.and_then(|rest| rest.split_once(text.as_str())).map(|(_, after)| after);
        }
        let values: Vec<&str> = raised.split('|').map(str::trim).collect();
        if rest.is_some() {
            // SQL Server has already filled in a registered message.
            raised.to_owned()
        } else if raised.is_empty() {
            self.fill(|_| "?".to_owned())
        } else if values.len() == letters.len() {
            let mut values = values.into_iter();
            self.fill(|_| values.next().unwrap_or_default().to_owned())
        } else {
            format!("{}: {raised}", self.fill(|_| "?".to_owned()))
        }
    }
}

impl Part for BusinessError {
    fn validate(&self, problems: &mut Problems) {
        if self.number < FIRST_NUMBER {
            problems.add("number", format!("Business errors are numbered from {FIRST_NUMBER}"));
        }
        problems.require("message", &self.message);
        if self.message.encode_utf16().count() > MESSAGE_CHARACTERS {
            problems.add("message", format!("Keep it to {MESSAGE_CHARACTERS} characters; put the rest in `advice`"));
        }
        if !self.group.is_empty() {
            problems.name("group", &self.group);
        }
        for (index, application) in self.applications.iter().enumerate() {
            problems.name(&format!("applications.{index}"), application);
        }
    }

    fn normalize(&mut self) {
        self.applications.sort_by_key(|name| name_key(name));
        self.applications.dedup_by_key(|name| name_key(name));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_raised_text_fills_the_placeholders_or_follows_the_message() {
        let error = BusinessError { message: "%d orders in %s lack 100%% of it".into(), ..Default::default() };
        assert_eq!(error.describe("3 | EU"), "3 orders in EU lack 100% of it");
        assert_eq!(error.describe("3 orders in EU lack 100% of it"), "3 orders in EU lack 100% of it");
        assert_eq!(error.describe("odd"), "? orders in ? lack 100% of it: odd");
    }
}
