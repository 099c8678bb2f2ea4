//! The names of a report's files.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use crate::Timestamp;

const LABEL_BYTES: usize = 80;

/// What of a value may stand in a file name on every system.
fn label(value: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || " -_&+,()'".contains(c);
    let mut label: String = value.trim().chars().take(LABEL_BYTES).map(|c| if is_safe(c) { c } else { '_' }).collect();
    label.truncate(label.floor_char_boundary(LABEL_BYTES));
    if value.is_empty() { "(blank)".to_owned() } else { label }
}

/// One name for each value, without its extension. No code holds a space, so none can be another report's.
/// A value that its label does not tell from another, in any letter case, adds a mark of its own.
pub(super) fn split_stems(code: &str, values: &[&str]) -> Vec<String> {
    let folded = |label: &str| label.to_uppercase().to_lowercase();
    let is_plain = |value: &str| value.is_empty() || label(value) == value;
    let mut uses: HashMap<String, usize> = HashMap::new();
    for value in values.iter().filter(|value| is_plain(value)) {
        *uses.entry(folded(&label(value))).or_default() += 1;
    }
    let stem = |value: &&str| match label(value) {
        label if is_plain(value) && uses[&folded(&label)] == 1 => format!("{code} - {label}"),
        label => format!("{code} - {label}~{}", &blake3::hash(value.as_bytes()).to_hex()[..12]),
    };
    values.iter().map(stem).collect()
}

/// A free name for a file that makes way: its own with the time at which it was written, in UTC.
pub(super) fn archive_path(path: &Path, written: Timestamp) -> PathBuf {
    let [stem, extension] = [path.file_stem(), path.extension()].map(|part| part.unwrap_or_default().to_string_lossy());
    let dated = format!("{stem}_{}", written.0.format("%F_%H%M%S"));
    let (mut free, mut number) = (path.with_file_name(format!("{dated}.{extension}")), 1);
    while free.symlink_metadata().is_ok() {
        number += 1;
        free = path.with_file_name(format!("{dated}_{number}.{extension}"));
    }
    free
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn values_make_safe_and_distinct_names(
            values in proptest::collection::hash_set(r#"[aA_ ./\\:*~\néÉ]{0,3}|\(blank\)|é{38,44}"#, 1..40),
        ) {
            let stems = split_stems("R", &values.iter().map(String::as_str).collect::<Vec<_>>());
            prop_assert_eq!(stems.iter().map(|stem| stem.to_lowercase()).collect::<HashSet<_>>().len(), values.len());
            for stem in stems {
                prop_assert!(stem.len() < 100 && !stem.contains(['.', '/', '\\', ':', '*', '\n']), "{}", stem);
            }
        }
    }
}
