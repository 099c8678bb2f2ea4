use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specta::Type;

/// A parameter's value. Dates, and numbers too long for a double, are text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, JsonSchema)]
#[serde(untagged, expecting = "expected text, a number, a date, true or false")]
pub enum Scalar {
    Bool(bool),
    Number(#[specta(type = i32)] serde_json::Number),
    Text(String),
}

impl Scalar {
    /// Reads what a user typed as the same type as `self`.
    pub fn parse_alike(&self, text: &str) -> Result<Self, String> {
        match self {
            Self::Text(_) => Ok(Self::Text(text.to_owned())),
            Self::Bool(_) => match text.trim().to_lowercase().as_str() {
                "true" | "1" => Ok(Self::Bool(true)),
                "false" | "0" => Ok(Self::Bool(false)),
                _ => Err(format!("`{text}` is not true or false")),
            },
            Self::Number(_) => match text.trim().parse::<serde_json::Number>() {
                Ok(number) if number.is_i64() || text.bytes().filter(u8::is_ascii_digit).count() <= 15 => {
                    Ok(Self::Number(number))
                }
                Ok(_) => Ok(Self::Text(text.trim().to_owned())),
                Err(_) => Err(format!("`{text}` is not a number")),
            },
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(formatter),
            Self::Number(value) => value.fmt(formatter),
            Self::Text(value) => value.fmt(formatter),
        }
    }
}
