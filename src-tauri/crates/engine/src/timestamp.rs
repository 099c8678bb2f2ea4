use std::fmt;

use chrono::{DateTime, SecondsFormat, Utc};
use dpf_db::{FromValue, Param, Value};
use serde::{Deserialize, Serialize, Serializer};
use specta::Type;

/// A moment in UTC, written as `2027-01-02T01:15:00.000Z`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Type)]
pub struct Timestamp(#[specta(type = String)] pub DateTime<Utc>);

impl Timestamp {
    /// Zero when the clocks of two machines put `earlier` later.
    pub fn since(self, earlier: Self) -> std::time::Duration {
        (self.0 - earlier.0).to_std().unwrap_or_default()
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// For people.
impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.format("%F %T UTC").fmt(formatter)
    }
}

impl FromValue for Timestamp {
    fn from_value(value: Value) -> dpf_db::Result<Self> {
        FromValue::from_value(value).map(Self)
    }
}

impl From<Timestamp> for Param {
    fn from(time: Timestamp) -> Self {
        time.0.into()
    }
}
