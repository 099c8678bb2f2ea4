//! Turns the rows of a table into entries.

use dpf_model::{is_address, name_key};

use super::{
    Found, SHOWN_CHARACTERS,
    columns::{ColumnRole, cell},
    group_cell::{self, GOOGLE_SEPARATOR},
    pasted::{self, Mailbox},
};
use crate::{tabular::TextRow, text};

pub(super) fn flag(text: &str) -> Option<bool> {
    match name_key(text).as_str() {
        "yes" | "y" | "true" | "1" | "x" | "active" | "enabled" | "ja" | "wahr" | "oui" | "vrai" | "sí" => Some(true),
        "no" | "n" | "false" | "0" | "inactive" | "disabled" | "nein" | "falsch" | "non" | "faux" => Some(false),
        _ => None,
    }
}

pub(super) fn line(row: &TextRow) -> u32 {
    u32::try_from(row.line).unwrap_or(u32::MAX)
}

pub(super) fn as_written(row: &TextRow) -> String {
    (0..row.cells.len()).map(|column| cell(row, column)).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ")
}

fn mailboxes(cell: &str) -> Vec<Mailbox> {
    let as_it_is = || vec![Mailbox { address: cell.to_owned(), ..Mailbox::default() }];
    if is_address(cell) {
        return as_it_is();
    }
    let found = pasted::parse(cell);
    // In a cell, "pay roll@example.com" is a slip, and not someone called Pay.
    if found.iter().any(|mailbox| mailbox.is_loose || mailbox.address.is_empty()) { as_it_is() } else { found }
}

pub(super) struct Layout<'a> {
    pub roles: &'a [ColumnRole],
    pub has_headings: bool,
    /// How many cells the headings have, when a row's cells can slip past them.
    pub width: Option<usize>,
    pub is_known_group: &'a dyn Fn(&str) -> bool,
}

impl Layout<'_> {
    /// One entry for each address in the row's address cell, and at least one.
    pub fn read(&self, row: &TextRow) -> Vec<Found> {
        let cells = |role: ColumnRole| {
            let columns = (0..row.cells.len()).filter(move |column| self.roles.get(*column) == Some(&role));
            columns.map(|column| cell(row, column)).filter(|text| !text.is_empty())
        };
        let parts = [ColumnRole::FirstName, ColumnRole::MiddleName, ColumnRole::LastName].into_iter().flat_map(cells);
        let name = cells(ColumnRole::Name).next().map_or_else(|| parts.collect::<Vec<_>>().join(" "), str::to_owned);
        let groups_in =
            |text: &str| if (self.is_known_group)(text) { vec![text.to_owned()] } else { group_cell::split(text) };
        let active = cells(ColumnRole::Active).next().map(|text| flag(text).ok_or(text));
        let overflows =
            self.width.is_some_and(|width| (width..row.cells.len()).any(|column| !cell(row, column).is_empty()));
        let fault = match (row.fault, active) {
            (Some(fault), _) => Some(fault.to_owned()),
            _ if overflows => {
                Some("The row has more cells than there are headings. Put quotes round a name with a comma".to_owned())
            }
            _ if !self.has_headings
                && is_address(&name)
                && cells(ColumnRole::Address).any(|own| name_key(own) != name_key(&name)) =>
            {
                Some("The row has a second address where the others have a name".to_owned())
            }
            (_, Some(Err(text))) => Some(format!("Active is yes or no, not `{text}`")),
            _ => None,
        };
        let mut shared = Found {
            line: line(row),
            written: text::shorten(&as_written(row), SHOWN_CHARACTERS),
            name: name.split(char::is_control).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "),
            groups: cells(ColumnRole::Groups).flat_map(groups_in).collect(),
            active: active.and_then(Result::ok),
            fault,
            ..Found::default()
        };

        let values = cells(ColumnRole::Address).chain(cells(ColumnRole::OtherAddress));
        let values = values.flat_map(|text| text.split(GOOGLE_SEPARATOR)).map(|text| mailboxes(text.trim()));
        let (usable, unusable): (Vec<_>, Vec<_>) =
            values.partition(|found| found.iter().any(|mailbox| mailbox.address.contains('@')));
        let mut usable = usable.into_iter();
        let Some(main) = usable.next() else {
            shared.address = unusable.into_iter().flatten().next().map(|mailbox| mailbox.address).unwrap_or_default();
            return vec![shared];
        };
        let mut seen: std::collections::HashSet<String> =
            main.iter().map(|mailbox| name_key(&mailbox.address)).collect();
        let others = usable.flatten().map(|mailbox| name_key(&mailbox.address));
        let others: Vec<String> = others.filter(|other| is_address(other) && seen.insert(other.clone())).collect();
        shared.note =
            (!others.is_empty()).then(|| format!("Only their first address is taken, not {}", others.join(", ")));
        let is_alone = main.len() == 1;
        let entry = |Mailbox { name, address, .. }| {
            let name =
                if name.is_empty() || (is_alone && !shared.name.is_empty()) { shared.name.clone() } else { name };
            Found { name, address, ..shared.clone() }
        };
        main.into_iter().map(entry).collect()
    }
}
