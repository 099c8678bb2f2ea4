//! Writes rows of any number to a workbook, in memory that does not grow with them.

use std::{
    collections::{HashMap, HashSet},
    io::{self, Write},
};

use dpf_db::{Row, Value};
use dpf_model::{name_key, report::SHEET_NAME_CHARACTERS};
use rust_xlsxwriter::{Color, Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};

use super::cells::{Cell, Style, cut_to_fit};

/// Below the header.
const ROWS_PER_SHEET: u32 = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
const WIDEST_COLUMN: usize = 60;
/// Room for the header's filter button.
const BUTTON_WIDTH: usize = 3;
/// Higher levels take far longer, for a file that is little smaller.
const COMPRESSION: u8 = 2;
/// Past 4 GB a zip file needs an extension that not every reader has. Escaping can make text seven times as long.
const PLAIN_ZIP_BYTES: usize = (u32::MAX / 7) as usize;
/// A seventh of the most markup around one cell.
const CELL_MARKUP: usize = 10;

/// Values that were too long for a cell.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cuts {
    pub count: u64,
    /// Where the first one is.
    pub sheet: String,
    pub column: String,
    pub row: u32,
}

/// Call `sheet`, then `rows` any number of times, and so on; then `finish`. Every call blocks.
pub struct WorkbookWriter {
    book: Workbook,
    dates_are_text: bool,
    rows_per_sheet: u32,
    formats: HashMap<Style, Format>,
    /// In lower case.
    taken_names: HashSet<String>,
    open: Option<Sheet>,
    cuts: Option<Cuts>,
    size: usize,
}

struct Sheet {
    index: usize,
    /// As it was asked for, and as it is called.
    wanted_name: String,
    name: String,
    columns: Vec<Column>,
    rows: u32,
}

#[derive(Default)]
struct Column {
    name: String,
    /// That of its first number. Cells of this style need no format of their own, which is much faster.
    style: Option<Style>,
    largest: f64,
    characters: usize,
    /// SQLite stores 12.00 as 12.
    has_fractions: bool,
}

fn format_of(style: Style) -> Format {
    match (style, style.number_format()) {
        (_, Some(pattern)) => Format::new().set_num_format(pattern),
        (Style::Text, None) => Format::new().set_align(FormatAlign::Left),
        (Style::Lines, None) => Format::new().set_text_wrap().set_align(FormatAlign::Top),
        (_, None) => Format::new().set_align(FormatAlign::Right),
    }
}

fn header_format() -> Format {
    Format::new().set_bold().set_background_color(Color::RGB(0x00E8_ECF2)).set_border_bottom(FormatBorder::Thin)
}

/// East Asian characters take two places.
fn shown_width(text: &str) -> usize {
    text.chars().take(WIDEST_COLUMN).map(|character| if character < '\u{2e80}' { 1 } else { 2 }).sum()
}

fn io_error(error: XlsxError) -> io::Error {
    match error {
        XlsxError::IoError(error) => error,
        other => io::Error::other(other.to_string()),
    }
}

impl WorkbookWriter {
    /// With `dates_are_text`, as for SQLite, text such as `2027-01-02` becomes a date.
    pub fn new(dates_are_text: bool) -> Self {
        Self {
            book: Workbook::new(),
            dates_are_text,
            rows_per_sheet: ROWS_PER_SHEET,
            formats: HashMap::new(),
            taken_names: HashSet::new(),
            open: None,
            cuts: None,
            size: 0,
        }
    }

    /// Starts a sheet. A name that is taken gets a number.
    pub fn sheet(&mut self, name: &str, columns: Vec<String>) -> io::Result<()> {
        if columns.len() > MOST_COLUMNS {
            return Err(io::Error::other(format!("a sheet can have at most {MOST_COLUMNS} columns")));
        }
        self.start_sheet(name, columns).map_err(io_error)
    }

    /// A full sheet continues on a further one, with the same header.
    pub fn rows(&mut self, rows: Vec<Row>) -> io::Result<()> {
        let mut rows = rows.into_iter();
        while rows.len() > 0 {
            let sheet = self.open.as_mut().ok_or_else(|| io::Error::other("rows came before their columns"))?;
            if sheet.rows == self.rows_per_sheet {
                let columns = sheet.columns.iter().map(|column| column.name.clone()).collect();
                let name = sheet.wanted_name.clone();
                self.sheet(&name, columns)?;
                continue;
            }
            if sheet.rows == 0 {
                let page = self.book.worksheet_from_index(sheet.index).map_err(io_error)?;
                sheet.suit_columns_to(rows.as_slice(), page, self.dates_are_text).map_err(io_error)?;
            }
            let room = (self.rows_per_sheet - sheet.rows) as usize;
            self.write_rows(rows.by_ref().take(room)).map_err(io_error)?;
        }
        Ok(())
    }

    pub fn finish(mut self, out: impl Write + Send) -> io::Result<Option<Cuts>> {
        self.end_sheet().map_err(io_error)?;
        self.book.set_zip_compression_level(COMPRESSION).use_zip_large_file(self.size > PLAIN_ZIP_BYTES);
        self.book.save_to_writer(out).map_err(io_error)?;
        Ok(self.cuts)
    }

    fn free_name(&mut self, wanted: &str) -> String {
        let (mut name, mut number) = (wanted.to_owned(), 1);
        while !self.taken_names.insert(name_key(&name)) {
            number += 1;
            let suffix = format!(" ({number})");
            name = wanted.to_owned();
            while name.encode_utf16().count() + suffix.len() > SHEET_NAME_CHARACTERS {
                name.pop();
            }
            name += &suffix;
        }
        name
    }

    fn start_sheet(&mut self, wanted_name: &str, names: Vec<String>) -> Result<(), XlsxError> {
        self.end_sheet()?;
        let (index, name) = (self.taken_names.len(), self.free_name(wanted_name));
        let page = self.book.add_worksheet_with_constant_memory()?;
        page.set_name(&name)?.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?.set_print_fit_to_pages(1, 0);
        let header = header_format();
        let mut columns = Vec::new();
        for (position, mut name) in (0..).zip(names) {
            cut_to_fit(&mut name);
            page.write_string_with_format(0, position, &name, &header)?;
            columns.push(Column { characters: shown_width(&name) + BUTTON_WIDTH, name, ..Column::default() });
        }
        self.size = self.size.saturating_add(columns.len() * CELL_MARKUP);
        self.open = Some(Sheet { index, wanted_name: wanted_name.to_owned(), name, columns, rows: 0 });
        Ok(())
    }

    fn write_rows(&mut self, rows: impl Iterator<Item = Row>) -> Result<(), XlsxError> {
        let Some(sheet) = &mut self.open else { return Ok(()) };
        let page = self.book.worksheet_from_index(sheet.index)?;
        for row in rows {
            sheet.rows += 1;
            self.size = self.size.saturating_add(row.len() * CELL_MARKUP);
            for ((position, column), value) in (0..).zip(&mut sheet.columns).zip(row) {
                let mut cell = Cell::of(value, self.dates_are_text);
                if let Cell::Text(text, _) = &mut cell {
                    if cut_to_fit(text) {
                        let first = || Cuts {
                            count: 0,
                            sheet: sheet.name.clone(),
                            column: column.name.clone(),
                            row: sheet.rows + 1,
                        };
                        self.cuts.get_or_insert_with(first).count += 1;
                    }
                    self.size = self.size.saturating_add(text.len());
                }
                column.write(page, (sheet.rows, position), cell, &mut self.formats)?;
            }
        }
        Ok(())
    }

    fn end_sheet(&mut self) -> Result<(), XlsxError> {
        let Some(sheet) = self.open.take() else { return Ok(()) };
        let page = self.book.worksheet_from_index(sheet.index)?;
        let (mut last, mut total) = (None, 0.0);
        for (position, column) in (0..).zip(&sheet.columns) {
            let of_numbers = column.style.map_or(0, |style| style.width(column.largest));
            // The unit is a digit's width, and many letters are wider.
            let width = (column.characters.min(WIDEST_COLUMN) as f64 * 1.1).max(of_numbers as f64) + 1.5;
            page.set_column_width(position, width)?;
            (last, total) = (Some(position), total + width);
        }
        if let Some(last) = last {
            page.autofilter(0, 0, sheet.rows, last)?;
        }
        // Wider than an upright page.
        if total > 90.0 {
            page.set_landscape();
        }
        Ok(())
    }
}

impl Sheet {
    /// Judges by the first rows, while the header can still be changed.
    fn suit_columns_to(&mut self, rows: &[Row], page: &mut Worksheet, dates_are_text: bool) -> Result<(), XlsxError> {
        // Indented, to clear the filter button.
        let over_numbers = header_format().set_align(FormatAlign::Right).set_indent(2);
        for (position, column) in (0..).zip(&mut self.columns) {
            let mut values = rows.iter().filter_map(|row| row.get(usize::from(position)));
            column.has_fractions = values.clone().any(|value| matches!(value, Value::Float(_)));
            let first =
                values.find(|value| **value != Value::Null).map(|value| Cell::of(value.clone(), dates_are_text));
            if matches!(first, Some(Cell::Number(..) | Cell::Text(_, Style::Digits))) {
                page.write_string_with_format(0, position, &column.name, &over_numbers)?;
            }
        }
        Ok(())
    }
}

impl Column {
    fn write(
        &mut self,
        page: &mut Worksheet,
        (row, position): (u32, u16),
        cell: Cell,
        formats: &mut HashMap<Style, Format>,
    ) -> Result<(), XlsxError> {
        match cell {
            Cell::Empty => page,
            Cell::Flag(flag) => page.write_boolean(row, position, flag)?,
            Cell::Text(text, style) => {
                if text.len() > self.characters && self.characters < WIDEST_COLUMN {
                    self.characters = self.characters.max(shown_width(&text));
                }
                match style {
                    Style::Text if self.style.is_none() => page.write_string(row, position, text)?,
                    _ => {
                        let format = formats.entry(style).or_insert_with(|| format_of(style));
                        page.write_string_with_format(row, position, text, format)?
                    }
                }
            }
            Cell::Number(number, style) => {
                let style = if style == Style::Whole && self.has_fractions { Style::Decimals(2) } else { style };
                if self.style.is_none() {
                    self.style = Some(style);
                    page.set_column_format(position, &format_of(style))?;
                }
                if self.style == Some(style) {
                    self.largest = self.largest.max(number.abs());
                    page.write_number(row, position, number)?
                } else {
                    self.characters = self.characters.max(style.width(number.abs()));
                    let format = formats.entry(style).or_insert_with(|| format_of(style));
                    page.write_number_with_format(row, position, number, format)?
                }
            }
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use calamine::{Reader, Xlsx};

    use super::*;

    #[test]
    fn x1_a_full_sheet_continues_on_the_next_with_its_header() {
        let name = "A name of thirty-one characters";
        let mut writer = WorkbookWriter { rows_per_sheet: 3, ..WorkbookWriter::new(false) };
        writer.sheet(name, vec!["n".to_owned()]).unwrap();
        for batch in [1..=2, 3..=7] {
            writer.rows(batch.map(|number| vec![Value::Int(number)]).collect()).unwrap();
        }
        writer.sheet("Just full", vec!["m".to_owned()]).unwrap();
        writer.rows(vec![vec![Value::Int(9)]; 3]).unwrap();
        let mut bytes = Vec::new();
        assert_eq!(writer.finish(&mut bytes).unwrap(), None);

        let sheets = Xlsx::new(io::Cursor::new(bytes)).unwrap().worksheets();
        let read = sheets.iter().map(|(name, cells)| {
            format!("{name}: {}", cells.rows().map(|row| row[0].to_string()).collect::<Vec<_>>().join(" "))
        });
        let expected = [
            "A name of thirty-one characters: n 1 2 3",
            "A name of thirty-one charac (2): n 4 5 6",
            "A name of thirty-one charac (3): n 7",
            "Just full: m 9 9 9",
        ];
        assert_eq!(read.collect::<Vec<_>>(), expected);
    }
}
