//! Names that a catalog accepts, from names that it might not.

use std::collections::HashMap;

use dpf_model::{limits, name_key};

pub(super) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ").trim().to_owned()
}

/// `wanted` on one line, cut so that it fits with `suffix`.
pub(super) fn fit(wanted: &str, suffix: &str) -> String {
    let mut length = suffix.len();
    let fits = |character: &char| {
        length += character.len_utf16();
        length <= limits::NAME_CHARACTERS
    };
    let start: String = one_line(wanted).chars().take_while(fits).collect();
    format!("{}{suffix}", if start.is_empty() { "unnamed" } else { start.trim_end() })
}

/// Those in use, each with the last number given to a namesake.
#[derive(Default)]
pub(super) struct Names(HashMap<String, usize>);

impl Names {
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = fit(wanted, "");
        let key = name_key(&name);
        while self.0.contains_key(&name_key(&name)) {
            let number = self.0.entry(key.clone()).or_default();
            *number += 1;
            name = fit(wanted, &format!(" ({number})"));
        }
        self.0.insert(name_key(&name), 1);
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn namesakes_get_numbers_and_long_names_still_fit() {
        let (mut names, long) = (Names::default(), "😀".repeat(70));
        let claimed = ["Load", "load (2)", " LOAD\n", "\t", &long, &long].map(|name| names.claim(name));
        assert_eq!(claimed[..4], ["Load", "load (2)", "LOAD (3)", "unnamed"]);
        assert_eq!(claimed[4..], ["😀".repeat(64), "😀".repeat(62) + " (2)"]);
    }
}
