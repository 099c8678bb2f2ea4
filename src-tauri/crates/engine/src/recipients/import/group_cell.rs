//! Several groups in one cell.

/// Google Contacts puts this between the values in a cell.
pub(super) const GOOGLE_SEPARATOR: &str = ":::";
const SEPARATORS: [char; 5] = [';', ',', '|', '\n', '\r'];

/// A name that `split` would take apart goes in quotes.
pub fn join(groups: &[String]) -> String {
    let written = groups.iter().map(|group| {
        let is_plain =
            !group.contains(SEPARATORS) && !group.contains(GOOGLE_SEPARATOR) && !group.starts_with(['"', '*']);
        if is_plain { group.clone() } else { format!("\"{}\"", group.replace('"', "\"\"")) }
    });
    written.collect::<Vec<_>>().join("; ")
}

pub(super) fn split(cell: &str) -> Vec<String> {
    // Beside a surer separator, a comma is part of a name.
    let has_surer = cell.contains([';', '\n']) || cell.contains(GOOGLE_SEPARATOR);
    let is_separator = |c: char| SEPARATORS.contains(&c) && !(has_surer && c == ',');
    let (mut groups, mut rest) = (Vec::new(), cell);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || is_separator(c));
        if rest.is_empty() {
            return groups;
        }
        if let Some((name, after)) = quoted(rest) {
            groups.push(name);
            rest = after;
            continue;
        }
        let ends = |(at, c): &(usize, char)| is_separator(*c) || rest[*at..].starts_with(GOOGLE_SEPARATOR);
        let (name, after) = rest.split_at(rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at));
        // Google marks its own labels, such as "* myContacts", with a star.
        groups.extend(Some(name.trim()).filter(|name| !name.is_empty() && !name.starts_with("* ")).map(str::to_owned));
        rest = after.strip_prefix(GOOGLE_SEPARATOR).unwrap_or(after);
    }
}

/// The text in the quotes that `text` starts with, and what follows them.
fn quoted(text: &str) -> Option<(String, &str)> {
    let (mut name, mut rest) = (String::new(), text.strip_prefix('"')?);
    loop {
        let (part, after) = rest.split_once('"')?;
        name += part;
        let Some(more) = after.strip_prefix('"') else { return Some((name, after)) };
        name.push('"');
        rest = more;
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn it_reads_the_separators_that_people_and_programs_use() {
        for cell in
            ["dba; finance", "dba,finance,", "dba|finance", "dba\r\nfinance", "dba ::: * myContacts ::: finance"]
        {
            assert_eq!(split(cell), ["dba", "finance"], "{cell}");
        }
        assert_eq!(split("Sales, North; dba"), ["Sales, North", "dba"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn what_is_joined_splits_back(groups in vec(r#"[aé"*:;,|]([a "*:;,|]{0,6}[a":;])?"#, 0..4)) {
            prop_assert_eq!(split(&join(&groups)), groups);
        }
    }
}
