//! How much of what a step prints is kept. The limits stop a loop of PRINT from filling the catalog or the memory.

use crate::text;

const MESSAGES: usize = 10_000;
const CHARACTERS: usize = 8_000;
const TOTAL_BYTES: usize = 8 << 20;

/// One for each attempt.
#[derive(Default)]
pub struct MessageBudget {
    count: usize,
    bytes: usize,
    is_spent: bool,
}

impl MessageBudget {
    /// The message as it is kept, and its position from 1.
    pub fn keep(&mut self, message: &str) -> Option<(usize, String)> {
        if self.is_spent {
            return None;
        }
        self.is_spent = self.count == MESSAGES || self.bytes >= TOTAL_BYTES;
        let kept = match self.is_spent {
            true => format!("Only this step's first {} messages are logged.", self.count),
            false => text::shorten(message, CHARACTERS),
        };
        self.count += 1;
        self.bytes += kept.len();
        Some((self.count, kept))
    }
}
