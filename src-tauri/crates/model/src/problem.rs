//! Collects everything that is wrong with a definition, each with the path of its field.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::limits;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Problem {
    /// Keys and zero-based positions joined by dots, such as `step.2.sql`.
    pub path: String,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Problems {
    prefix: String,
    found: Vec<Problem>,
}

impl Problems {
    pub fn add(&mut self, key: &str, message: impl Into<String>) {
        self.found.push(Problem { path: format!("{}{key}", self.prefix), message: message.into() });
    }

    /// Checks a part of the definition; its problems' paths start with `key`.
    pub fn within(&mut self, key: &str, check: impl FnOnce(&mut Self)) {
        let outer = self.prefix.len();
        self.prefix.push_str(key);
        self.prefix.push('.');
        check(self);
        self.prefix.truncate(outer);
    }

    pub fn each<T>(&mut self, key: &str, items: &[T], mut check: impl FnMut(&mut Self, &T)) {
        for (index, item) in items.iter().enumerate() {
            self.within(&format!("{key}.{index}"), |problems| check(problems, item));
        }
    }

    pub fn require(&mut self, key: &str, value: &str) {
        if value.trim().is_empty() {
            self.add(key, format!("`{key}` is required"));
        }
    }

    pub fn name(&mut self, key: &str, value: &str) {
        if value.trim().is_empty() {
            self.require(key, value);
        } else if value.trim() != value {
            self.add(key, "A name cannot start or end with a space");
        } else if value.encode_utf16().count() > limits::NAME_CHARACTERS {
            self.add(key, format!("A name can have at most {} characters", limits::NAME_CHARACTERS));
        } else if value.chars().any(char::is_control) {
            self.add(key, "A name cannot hold line breaks or other control characters");
        }
    }

    pub fn sql(&mut self, key: &str, value: &str) {
        self.require(key, value);
        if value.len() > limits::SQL_BYTES {
            self.add(key, format!("SQL text can have at most {} MB", limits::SQL_BYTES >> 20));
        }
    }

    pub fn duration(&mut self, key: &str, value: Option<&str>) {
        if let Some(text) = value.filter(|text| parse_duration(text).is_none()) {
            self.add(key, format!("`{text}` is not a length of time. Write it like 45s, 30m, 24h or 7d"));
        }
    }

    pub fn into_vec(self) -> Vec<Problem> {
        self.found
    }
}

/// Reads `45s`, `30m` or `1h 30m`. A capital M would mean months, which nobody intends, so it is refused.
pub fn parse_duration(text: &str) -> Option<Duration> {
    const CENTURY: Duration = Duration::from_secs(100 * 366 * 86_400);
    humantime::parse_duration(text).ok().filter(|duration| !text.contains('M') && *duration <= CENTURY)
}

/// A sentence to append to "unknown name" messages; empty when nothing is close.
pub fn did_you_mean<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let wrong = wrong.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(&wrong, &name.to_lowercase()), name))
        .filter(|(distance, name)| *distance <= 1 + name.len() / 4)
        .min()
        .map(|(_, name)| format!(". Did you mean `{name}`?"))
        .unwrap_or_default()
}
