//! Finds the heading row of a table, and what each column holds.

use std::collections::HashSet;

use dpf_model::{is_address, name_key};
use serde::{Deserialize, Serialize};
use specta::Type;

use super::{group_cell, pasted};
use crate::tabular::TextRow;

const ROWS_ABOVE_HEADINGS: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum ColumnRole {
    Address,
    /// Used when the row has no address.
    OtherAddress,
    Name,
    FirstName,
    MiddleName,
    LastName,
    Groups,
    Active,
    Ignored,
}

/// In lower case, with only their letters.
const HEADINGS: &[(ColumnRole, &str)] = &[
    (
        ColumnRole::Address,
        "email emails emailaddress emailaddresses emailaddr emailvalue emailid mail mailaddress emailadresse mailadresse emailadres \
         adresseemail adressedemessagerie courriel correo correoelectrónico smtp smtpaddress primarysmtpaddress primaryemail \
         workemail businessemail contactemail recipientemail windowsemailaddress",
    ),
    (ColumnRole::OtherAddress, "emaildisplayname userprincipalname secondaryemail alternateemail otheremail"),
    (
        ColumnRole::Name,
        "name names fullname displayname contact contactname recipient recipientname person employee employeename \
         anzeigename empfänger nom nomcomplet nombre naam",
    ),
    (ColumnRole::FirstName, "firstname first givenname forename vorname prénom voornaam"),
    (ColumnRole::MiddleName, "middlename additionalname weiterevornamen"),
    (
        ColumnRole::LastName,
        "lastname last familyname surname nachname familienname nomdefamille apellido apellidos achternaam",
    ),
    (
        ColumnRole::Groups,
        "group groups groupname groupnames groupmembership memberof team teams list lists distributionlist mailinglist \
         category categories label labels tag tags gruppe gruppen kategorien verteiler groupe groupes catégories grupo grupos groep",
    ),
    (ColumnRole::Active, "active isactive enabled accountenabled aktiv actif activo"),
];

pub(super) fn role_of(heading: &str) -> ColumnRole {
    // "Email (work)" and "Group(s)".
    let heading = name_key(heading.split('(').next().unwrap_or_default());
    let letters: String = heading.chars().filter(|c| c.is_alphabetic()).collect();
    let known = HEADINGS.iter().find(|(_, words)| words.split(' ').any(|word| word == letters && !word.is_empty()));
    known.map_or(ColumnRole::Ignored, |(role, _)| *role)
}

pub(super) fn cell(row: &TextRow, column: usize) -> &str {
    row.cells.get(column).map_or("", |cell| cell.trim_matches(|c: char| c.is_whitespace() || pasted::is_invisible(c)))
}

pub(super) fn has_address(row: &TextRow) -> bool {
    row.cells.iter().any(|cell| cell.contains('@'))
}

/// A lone cell is a heading only over a lone column of addresses.
fn is_title(row: &TextRow, next: Option<&TextRow>) -> bool {
    let filled = |row: &TextRow| row.cells.iter().filter(|cell| !cell.trim().is_empty()).count();
    let says_address = row.cells.iter().any(|cell| role_of(cell) == ColumnRole::Address);
    filled(row) == 1 && (!says_address || next.is_some_and(|next| filled(next) > 1))
}

/// The position of the row with the most known headings.
pub(super) fn heading_row(rows: &[TextRow]) -> Option<usize> {
    let (mut best, mut people_above) = (None, false);
    for (index, row) in rows.iter().enumerate().take(ROWS_ABOVE_HEADINGS) {
        let known = row.cells.iter().filter(|cell| role_of(cell) != ColumnRole::Ignored).count();
        // Among people, a lone "Team" is someone without an address; and headings may be repeated further down.
        let needed = 1 + best.map_or(usize::from(people_above), |(_, most)| most - usize::from(!people_above));
        if has_address(row) {
            people_above = true;
        } else if known >= needed && !is_title(row, rows.get(index + 1)) {
            best = Some((index, known));
        }
    }
    best.map(|(index, _)| index)
}

/// `rows` are those below the headings. `known_groups` are in lower case.
pub(super) fn roles(headings: Option<&TextRow>, rows: &[TextRow], known_groups: &HashSet<String>) -> Vec<ColumnRole> {
    let mut values: Vec<Vec<&str>> = vec![Vec::new(); headings.map_or(0, |row| row.cells.len())];
    for row in rows {
        values.resize(values.len().max(row.cells.len()), Vec::new());
        for (column, values) in values.iter_mut().enumerate().take(row.cells.len()) {
            values.extend(Some(cell(row, column)).filter(|text| !text.is_empty()));
        }
    }
    let heading = |column| headings.map_or("", |row| cell(row, column));
    let mut roles: Vec<ColumnRole> = (0..values.len()).map(|column| role_of(heading(column))).collect();

    let addresses = |column: usize| values[column].iter().filter(|text| text.contains('@')).count();
    let with_addresses = || (0..values.len()).filter(|column| addresses(*column) > 0);
    let named = with_addresses().find(|column| roles[*column] == ColumnRole::Address);
    // A person's own address comes before their manager's, even if some are missing.
    let most = with_addresses().map(addresses).max().unwrap_or(0);
    let well_filled = || with_addresses().filter(|column| 2 * addresses(*column) >= most);
    let is_about_mail = |column: &usize| {
        let heading = name_key(heading(*column));
        heading.contains("mail") && !["manager", "supervisor", "assistant"].iter().any(|other| heading.contains(other))
    };
    let main = named.or_else(|| with_addresses().find(is_about_mail)).or_else(|| well_filled().next());
    for (column, role) in roles.iter_mut().enumerate() {
        if Some(column) == main {
            *role = ColumnRole::Address;
        } else if *role == ColumnRole::Address {
            *role = ColumnRole::OtherAddress;
        }
    }
    if headings.is_none() {
        guess(&mut roles, &values, known_groups);
    } else if !roles.iter().any(|role| matches!(role, ColumnRole::Name | ColumnRole::FirstName | ColumnRole::LastName))
    {
        // "Staff name", but not "Company name".
        let is_name = |column: &usize| {
            let heading = name_key(heading(*column));
            let is_of_another =
                ["company", "user", "manager", "department", "firm"].iter().any(|other| heading.contains(other));
            roles[*column] == ColumnRole::Ignored && heading.ends_with("name") && !is_of_another
        };
        if let Some(column) = (0..roles.len()).find(is_name) {
            roles[column] = ColumnRole::Name;
        }
    } else if roles.contains(&ColumnRole::FirstName) && !roles.contains(&ColumnRole::LastName) {
        // "Vorname" beside "Name", or "Prénom" beside "Nom".
        let is_surname = |column: &usize| {
            roles[*column] == ColumnRole::Name && values[*column].iter().all(|text| !text.contains(' '))
        };
        if let Some(column) = (0..roles.len()).find(is_surname) {
            roles[column] = ColumnRole::LastName;
        }
    }
    roles
}

/// Without headings, only content can tell. A column stays out unless it is clearly a name or groups.
fn guess(roles: &mut [ColumnRole], values: &[Vec<&str>], known_groups: &HashSet<String>) {
    let most = |column: usize, test: &dyn Fn(&str) -> bool| {
        2 * values[column].iter().filter(|text| test(text)).count() > values[column].len()
    };
    let is_words = |text: &str| text.contains(char::is_alphabetic) && !is_address(text);
    let is_one_name = |text: &str| text.starts_with(char::is_uppercase) && !text.contains([' ', ';', ',']);
    let is_known = |text: &str| group_cell::split(text).iter().any(|group| known_groups.contains(&name_key(group)));
    let repeats = |column: usize| values[column].iter().collect::<HashSet<_>>().len() < values[column].len();

    let mut free: Vec<usize> =
        (0..roles.len()).filter(|column| roles[*column] == ColumnRole::Ignored && most(*column, &is_words)).collect();
    let mut take = |role: ColumnRole, test: &dyn Fn(usize) -> bool| {
        let column = free.remove(free.iter().position(|column| test(*column))?);
        roles[column] = role;
        Some(column)
    };
    take(ColumnRole::Active, &|column| values[column].iter().all(|text| super::rows::flag(text).is_some()));
    let groups = take(ColumnRole::Groups, &|column| most(column, &is_known));
    let starts_a_pair = |column: usize| {
        column + 1 < values.len()
            && Some(column + 1) != groups
            && [column, column + 1].iter().all(|half| most(*half, &|text| is_one_name(text) && is_words(text)))
    };
    let name = match take(ColumnRole::FirstName, &starts_a_pair) {
        Some(first) => take(ColumnRole::LastName, &|column| column == first + 1),
        None => take(ColumnRole::Name, &|column| {
            !repeats(column) && most(column, &|text| text.contains(char::is_uppercase))
        })
        .or_else(|| take(ColumnRole::Name, &|column| most(column, &|text| text.contains(' '))))
        .or_else(|| take(ColumnRole::Name, &|column| !repeats(column))),
    };
    if groups.is_none() {
        take(ColumnRole::Groups, &|column| {
            repeats(column) || (name.is_some() && most(column, &|text| text == name_key(text)))
        });
    }
}
