//! Reads a file or pasted text, as a table or as a list of addresses.

use std::{
    collections::HashSet,
    fs::File,
    io::{Cursor, Read},
    ops::ControlFlow,
    path::Path,
};

use dpf_model::{is_address, name_key};
use serde::Serialize;
use specta::Type;

use super::{
    Found, ImportOptions,
    columns::{self, ColumnRole, cell, has_address},
    pasted,
    rows::{self, Layout},
};
use crate::{
    ApiError, Result,
    tabular::{Format, ReadError, SEPARATORS, Source, TextRow},
    text,
};

const MOST_BYTES: usize = 64 << 20;
const MOST_ENTRIES: usize = 200_000;
const MOST_CELLS: usize = 20_000_000;
const LONGEST_CELL: usize = 32 << 10;

#[derive(Debug, Serialize, Type)]
pub struct ImportColumn {
    pub heading: String,
    /// Its first value. Empty for a column without any.
    pub example: String,
    pub role: ColumnRole,
}

#[derive(Debug, Default, Serialize, Type)]
pub struct ImportLayout {
    /// None for a list of addresses.
    pub columns: Vec<ImportColumn>,
    /// The sheet that was read, and all that the workbook has.
    pub sheet: Option<String>,
    pub sheets: Vec<String>,
}

/// Stops just past the limit, which `read` then refuses.
pub fn bytes_of(input: impl Read) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn bytes_of_file(path: &Path) -> Result<Vec<u8>> {
    File::open(path).and_then(bytes_of).map_err(|error| ApiError::invalid(format!("{}: {error}", path.display())))
}

fn unreadable(error: ReadError) -> ApiError {
    ApiError::invalid(error.to_string())
}

fn too_many() -> ApiError {
    ApiError::invalid(format!("A list can have at most {MOST_ENTRIES} entries, and {MOST_CELLS} cells"))
}

/// `known_groups` are in lower case. It blocks.
pub(super) fn read(
    bytes: &[u8],
    options: &ImportOptions,
    known_groups: &HashSet<String>,
) -> Result<(Vec<Found>, ImportLayout)> {
    if bytes.len() > MOST_BYTES {
        return Err(ApiError::invalid(format!("A list can have at most {} MB", MOST_BYTES >> 20)));
    }
    let open = |sheet: Option<&String>| {
        let format = Format { sheet: sheet.cloned(), encoding: options.encoding.clone(), ..Format::default() };
        Source::open(Cursor::new(bytes), &format).map_err(unreadable)
    };
    let mut source = open(options.sheet.as_ref())?;
    let sheets = source.sheets().to_vec();
    // A cover sheet may come before the people.
    for sheet in sheets.iter().skip(1).filter(|_| options.sheet.is_none()) {
        if source.sample(",").is_ok_and(|rows| rows.iter().any(has_address)) {
            break;
        }
        source = open(Some(sheet))?;
    }
    let sheet = source.sheet().map(str::to_owned);
    let separator = if sheet.is_some() { Some(",") } else { table_separator(&mut source) };
    let (found, columns) = match separator {
        Some(separator) => read_table(&all_rows(source, separator)?, sheet.is_none(), options, known_groups),
        None => (read_list(bytes, options)?, Vec::new()),
    };
    if found.len() > MOST_ENTRIES {
        return Err(too_many());
    }
    Ok((found, ImportLayout { columns, sheet, sheets }))
}

/// `None` when the text is a list such as Outlook's, whose commas and semicolons make no columns.
fn table_separator(source: &mut Source<Cursor<&[u8]>>) -> Option<&'static str> {
    let likeliest = source.likeliest_separator();
    let mut best = None;
    for separator in [likeliest].into_iter().chain(SEPARATORS) {
        let rows = source.sample(separator).unwrap_or_default();
        let headings = columns::heading_row(&rows).map_or(0, |index| rows[index].cells.len());
        let addresses = |row: &TextRow| row.cells.iter().filter(|cell| cell.contains('@')).count();
        let has_bare_address = |row: &TextRow| (0..row.cells.len()).any(|column| is_address(cell(row, column)));
        let people: Vec<&TextRow> = rows.iter().filter(|row| has_address(row)).collect();
        let fitting =
            people.iter().filter(|row| addresses(row) == 1 && row.cells.len() > 1 && has_bare_address(row)).count();
        // "Front Office; a@example.com" is two of Outlook's entries.
        let is_one_line_of_entries = separator == ";"
            && rows.len() == 1
            && rows[0].cells.iter().any(|cell| cell.is_empty() || cell.starts_with(' '));
        let is_table = headings > 1 || (2 * fitting > people.len() && !is_one_line_of_entries);
        if is_table && best.is_none_or(|(_, score)| (headings, fitting) > score) {
            best = Some((separator, (headings, fitting)));
        }
    }
    best.map(|(separator, _)| separator)
}

fn all_rows(source: Source<Cursor<&[u8]>>, separator: &str) -> Result<Vec<TextRow>> {
    let (mut rows, mut cells, mut refusal) = (Vec::new(), 0, None);
    let reading = source.read(separator, &mut |record| {
        let row = TextRow::from(record);
        cells += row.cells.len();
        if rows.len() > MOST_ENTRIES || cells > MOST_CELLS {
            refusal = Some(too_many());
        } else if row.cells.iter().any(|cell| cell.len() > LONGEST_CELL && cell.contains('@')) {
            refusal = Some(ApiError::invalid(format!(
                "line {}: A cell is too long to be an address. Is a quote left open?",
                row.line
            )));
        }
        rows.push(row);
        if refusal.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    reading.map_err(unreadable)?;
    rows.retain(|row| (0..row.cells.len()).any(|column| !cell(row, column).is_empty()));
    refusal.map_or(Ok(rows), Err)
}

fn read_table(
    all: &[TextRow],
    is_text: bool,
    options: &ImportOptions,
    known_groups: &HashSet<String>,
) -> (Vec<Found>, Vec<ImportColumn>) {
    let position = columns::heading_row(all);
    let headings = position.map(|index| &all[index]);
    let (above, body) = all.split_at(position.map_or(0, |index| index + 1));
    let roles = options.columns.clone().unwrap_or_else(|| columns::roles(headings, body, known_groups));
    let layout = Layout {
        roles: &roles,
        has_headings: headings.is_some(),
        width: headings.filter(|_| is_text).map(|row| row.cells.len()),
        is_known_group: &|name| known_groups.contains(&name_key(name)),
    };
    let mut found: Vec<Found> = Vec::new();
    for row in above.iter().filter(|row| has_address(row)) {
        let fault = Some("It is above the headings".to_owned());
        found.push(Found { line: rows::line(row), written: rows::as_written(row), fault, ..Found::default() });
    }
    let people = body.iter().filter(|row| headings.is_none_or(|headings| headings.cells != row.cells));
    found.extend(people.flat_map(|row| layout.read(row)).take(MOST_ENTRIES + 1));

    let mut examples = vec![""; roles.len()];
    for row in body.iter().rev() {
        for (column, example) in examples.iter_mut().enumerate().take(row.cells.len()) {
            *example = Some(cell(row, column)).filter(|text| !text.is_empty()).unwrap_or(*example);
        }
    }
    let described = roles.iter().zip(examples).enumerate().map(|(column, (role, example))| ImportColumn {
        heading: text::shorten(headings.map_or("", |row| cell(row, column)), 60),
        example: text::shorten(example, 60),
        role: *role,
    });
    (found, described.collect())
}

fn read_list(bytes: &[u8], options: &ImportOptions) -> Result<Vec<Found>> {
    let encoding = options.encoding.as_ref().and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
    let (text, encoding, is_malformed) = encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err(ApiError::invalid(format!(
            "The text is not valid {}. Set `encoding` to the file's own, such as \"windows-1252\", or save the file as UTF-8",
            encoding.name()
        )));
    }
    if text.matches(['@', ';', '\n']).count() > 4 * MOST_ENTRIES {
        return Err(too_many());
    }
    let mut mailboxes = pasted::parse(&text);
    // One column of addresses, under its heading and perhaps a title.
    let mut before_people = mailboxes.iter().take_while(|mailbox| mailbox.address.is_empty());
    let heading = before_people.position(|mailbox| columns::role_of(&mailbox.text) == ColumnRole::Address);
    if let Some(heading) = heading.filter(|at| mailboxes.get(at + 1).is_none_or(|next| next.line > mailboxes[*at].line))
    {
        mailboxes.drain(..=heading);
    }
    let found = mailboxes.into_iter().map(|mailbox| {
        let last_word = mailbox.name.rsplit(' ').next().unwrap_or_default();
        let is_slip = mailbox.is_loose && (last_word.starts_with(char::is_lowercase) || last_word.ends_with('.'));
        let fault = is_slip.then(|| "The address seems to hold a space. Write it as Name <address>".to_owned());
        Found {
            line: mailbox.line,
            written: mailbox.text,
            name: mailbox.name,
            address: mailbox.address,
            fault,
            ..Found::default()
        }
    });
    Ok(found.collect())
}
