//! Turns a sheet's cells into rows of text. Cells stream from .xlsx and .xlsb; an .xls is read whole.

use std::{
    fmt::{Display, Write},
    io::{self, BufReader, Read, Seek, SeekFrom},
    ops::ControlFlow,
};

use calamine::{Data, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx};
use zip::ZipArchive;

use super::{FieldKind, Format, MOST_FIELDS, OnRecord, ROW_BYTES, ReadError, Record, record::Span};

const UNPACKED_BYTES: u64 = 2 << 30;
/// For what is held in memory: shared text and styles, or all of an .xls.
const HELD_BYTES: u64 = 256 << 20;

pub(super) struct Workbook<R> {
    book: Sheets<BufReader<R>>,
    pub sheets: Vec<String>,
    pub sheet: String,
}

fn damaged(error: impl Display) -> ReadError {
    ReadError::new(format!("It is not a workbook that can be read: {error}"))
}

fn too_large(what: &str, limit: u64) -> ReadError {
    ReadError::new(format!("{what} can have at most {} MB. Save the sheet as CSV", limit >> 20))
}

/// Refuses by the sizes that the archive states, then makes sure that they are true.
fn check_unpacked_size(archive: &mut ZipArchive<impl Read + Seek>) -> Result<(), ReadError> {
    let (mut total, mut held) = (0_u64, 0_u64);
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        let (size, path) = (part.size(), part.mangled_name().map_err(damaged)?);
        let is_held = !["xl/worksheets", "xl/media", "xl/pivotCache"].iter().any(|folder| path.starts_with(folder));
        total = total.saturating_add(size);
        held = held.saturating_add(if is_held { size } else { 0 });
        if total > UNPACKED_BYTES {
            return Err(too_large("Unpacked, a workbook", UNPACKED_BYTES));
        }
        if held > HELD_BYTES {
            return Err(too_large("A workbook's shared text and styles", HELD_BYTES));
        }
        if io::copy(&mut part.by_ref().take(size + 1), &mut io::sink()).map_err(damaged)? > size {
            return Err(damaged("a part is larger than the file says"));
        }
    }
    Ok(())
}

impl<R: Read + Seek> Workbook<R> {
    pub fn zipped(input: R, format: &Format) -> Result<Self, ReadError> {
        let mut input = BufReader::new(input);
        let mut archive = ZipArchive::new(&mut input).map_err(damaged)?;
        if archive.index_for_name("[Content_Types].xml").is_none() {
            return Err(ReadError::new(
                "It is a zip file but no Excel workbook. Unpack it, or save it as .xlsx or CSV",
            ));
        }
        let is_binary = archive.index_for_name("xl/workbook.bin").is_some();
        check_unpacked_size(&mut archive)?;
        input.rewind()?;
        let book = match is_binary {
            true => Sheets::Xlsb(Xlsb::new(input).map_err(damaged)?),
            false => Sheets::Xlsx(Xlsx::new(input).map_err(damaged)?),
        };
        Self::choose_sheet(book, format)
    }

    pub fn old(mut input: R, format: &Format) -> Result<Self, ReadError> {
        if input.seek(SeekFrom::End(0))? > HELD_BYTES {
            return Err(too_large("An .xls workbook", HELD_BYTES));
        }
        input.rewind()?;
        let book = Xls::new(BufReader::new(input))
            .map_err(|error| damaged(format!("{error}. If it has a password, save it without one")))?;
        Self::choose_sheet(Sheets::Xls(book), format)
    }

    fn choose_sheet(book: Sheets<BufReader<R>>, format: &Format) -> Result<Self, ReadError> {
        let all = || book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let visible = all().filter(|sheet| sheet.visible == SheetVisible::Visible);
        let sheets: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
        let sheet = match &format.sheet {
            None => sheets.first().cloned().ok_or_else(|| ReadError::new("The workbook has no visible sheet"))?,
            Some(wanted) => {
                let found = all().find(|sheet| sheet.name.trim().to_lowercase() == wanted.trim().to_lowercase());
                let missing = || format!("The workbook has no `sheet` named `{wanted}`; it has {}", sheets.join(", "));
                found.ok_or_else(|| ReadError::new(missing()))?.name.clone()
            }
        };
        Ok(Self { book, sheets, sheet })
    }

    pub fn read(&mut self, on_record: OnRecord<'_>) -> Result<(), ReadError> {
        let mut rows = Rows { row: 0, text: String::new(), spans: Vec::new(), on_record, is_stopped: false };
        match &mut self.book {
            Sheets::Xlsx(book) => {
                let mut cells = book.worksheet_cells_reader(&self.sheet).map_err(damaged)?;
                while !rows.is_stopped
                    && let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)?
                {
                    match (&cell.value, &cell.formula) {
                        (DataRef::Empty, Some(_)) => {
                            rows.add(cell.pos, FieldKind::Error, "a formula that was never calculated")?
                        }
                        (value, _) => rows.add_cell(cell.pos, value)?,
                    }
                }
            }
            Sheets::Xlsb(book) => {
                let mut cells = book.worksheet_cells_reader(&self.sheet).map_err(damaged)?;
                while !rows.is_stopped
                    && let Some(cell) = cells.next_cell().map_err(damaged)?
                {
                    rows.add_cell(cell.get_position(), cell.get_value())?;
                }
            }
            book => {
                let range = book.worksheet_range(&self.sheet).map_err(damaged)?;
                let (top, left) = range.start().unwrap_or_default();
                for (cells, row) in range.rows().zip(top..) {
                    cells.iter().zip(left..).try_for_each(|(data, at)| rows.add_cell((row, at), &borrowed(data)))?;
                }
            }
        }
        rows.end_row();
        Ok(())
    }
}

fn borrowed(data: &Data) -> DataRef<'_> {
    match data {
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
        Data::Bool(flag) => DataRef::Bool(*flag),
        Data::DateTime(moment) => DataRef::DateTime(*moment),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}

/// Gathers cells, which arrive in reading order, into rows.
struct Rows<'a> {
    row: u32,
    text: String,
    spans: Vec<Span>,
    on_record: OnRecord<'a>,
    is_stopped: bool,
}

impl Rows<'_> {
    fn add_cell(&mut self, place: (u32, u32), value: &DataRef<'_>) -> Result<(), ReadError> {
        match value {
            DataRef::Empty => Ok(()),
            DataRef::Int(number) => self.add(place, FieldKind::Number, number),
            DataRef::Float(number) => self.add(place, FieldKind::Number, dpf_db::Value::Float(*number)),
            DataRef::String(text) | DataRef::DurationIso(text) => self.add(place, FieldKind::Bare, text),
            DataRef::SharedString(text) => self.add(place, FieldKind::Bare, text),
            DataRef::Bool(flag) => self.add(place, FieldKind::Bare, if *flag { "TRUE" } else { "FALSE" }),
            DataRef::DateTimeIso(text) => self.add(place, FieldKind::Moment, text),
            DataRef::DateTime(moment) => match iso(moment) {
                Some(text) => self.add(place, FieldKind::Moment, text),
                None => self.add(place, FieldKind::Number, moment.as_f64()),
            },
            DataRef::Error(error) => self.add(place, FieldKind::Error, error),
        }
    }

    fn add(&mut self, (row, column): (u32, u32), kind: FieldKind, value: impl Display) -> Result<(), ReadError> {
        let (line, column) = (u64::from(row) + 1, column as usize);
        if row > self.row {
            self.end_row();
            self.row = row;
        }
        if row < self.row || column >= MOST_FIELDS {
            return Err(ReadError { line: Some(line), ..damaged("a cell is out of place") });
        }
        let start = self.text.len();
        let _ = write!(self.text, "{value}");
        if self.text.len() > ROW_BYTES {
            return Err(ReadError::at(line, format!("A row can have at most {} MB", ROW_BYTES >> 20)));
        }
        self.spans.resize(self.spans.len().max(column + 1), Span::EMPTY);
        self.spans[column] = Span { start, end: self.text.len(), kind, is_rewritten: false };
        Ok(())
    }

    fn end_row(&mut self) {
        let line = u64::from(self.row) + 1;
        let record = Record { line, fault: None, raw: &self.text, rewritten: "", spans: &self.spans };
        if !self.is_stopped && !record.is_blank() {
            self.is_stopped = (self.on_record)(&record) == ControlFlow::Break(());
        }
        self.text.clear();
        self.spans.clear();
    }
}

/// A date, a time or both, to the millisecond as Excel keeps them. `None` outside Excel's calendar.
fn iso(moment: &ExcelDateTime) -> Option<String> {
    const YEAR_10000: f64 = 2_958_466.0;
    if !(0.0..YEAR_10000).contains(&moment.as_f64()) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let fraction = if milli == 0 { String::new() } else { format!(".{milli:03}") };
    let date = format!("{year:04}-{month:02}-{day:02}");
    Some(if moment.is_duration() || moment.as_f64() < 1.0 {
        format!("{:02}:{minute:02}:{second:02}{fraction}", moment.as_duration()?.num_hours())
    } else if (hour, minute, second, milli) == (0, 0, 0, 0) {
        date
    } else {
        format!("{date} {hour:02}:{minute:02}:{second:02}{fraction}")
    })
}
