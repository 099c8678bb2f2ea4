//! Wording that the command, the log and mail share.

use std::time::Duration;

use dpf_db::script::RowCounts;

/// "340 ms", "4.2 s", "1 min 12 s", "3 h 5 min", "2 d 4 h".
pub fn duration(length: Duration) -> String {
    let seconds = length.as_secs();
    let pair = |large, large_unit, small, small_unit| match small {
        0 => format!("{large} {large_unit}"),
        _ => format!("{large} {large_unit} {small} {small_unit}"),
    };
    match seconds {
        0 => format!("{} ms", length.as_millis()),
        1..10 => format!("{:.1} s", length.as_secs_f64()),
        10..60 => format!("{seconds} s"),
        60..3_600 => pair(seconds / 60, "min", seconds % 60, "s"),
        3_600..172_800 => pair(seconds / 3_600, "h", seconds % 3_600 / 60, "min"),
        _ => pair(seconds / 86_400, "d", seconds % 86_400 / 3_600, "h"),
    }
}

/// "1 row", "3 rows".
pub fn count<N: std::fmt::Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// "10 read, 2 inserted"; empty when nothing was counted.
pub fn rows(counts: &RowCounts) -> String {
    let RowCounts { read, inserted, updated, deleted, rejected } = *counts;
    let all =
        [(read, "read"), (inserted, "inserted"), (updated, "updated"), (deleted, "deleted"), (rejected, "rejected")];
    let said = all
        .into_iter()
        .filter_map(|(count, verb)| count.filter(|count| *count > 0).map(|count| format!("{count} {verb}")));
    said.collect::<Vec<_>>().join(", ")
}

/// Cuts at a character boundary, and shows that it did.
pub fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// For patterns written in the source.
pub(crate) fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a constant")
}

/// A unified diff without file headers.
pub fn diff(before: &str, after: &str) -> String {
    let mut config = similar::TextDiff::configure();
    // Past this it gives a coarser difference, which is still right.
    config.timeout(Duration::from_secs(1));
    config.diff_lines(before, after).unified_diff().missing_newline_hint(false).to_string()
}
