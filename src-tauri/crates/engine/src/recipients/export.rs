//! A workbook of people that imports back unchanged.

use std::path::Path;

use rust_xlsxwriter::{Format, Workbook, XlsxError};

use super::{directory::Person, import::group_cell};
use crate::{ApiError, Result};

const COLUMNS: [(&str, u8); 4] = [("Email", 38), ("Name", 30), ("Groups", 38), ("Active", 9)];

pub fn write(people: &[Person], path: &Path) -> Result<()> {
    let bytes = workbook(people).map_err(|error| ApiError::file("write", path, &error))?;
    std::fs::write(path, bytes).map_err(|error| ApiError::file("write", path, &error))
}

fn workbook(people: &[Person]) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Recipients")?;
    // Excel's Text format: a name such as =2+3 or 007 stays as it is, also when its cell is edited.
    let text = Format::new().set_num_format("@");
    let heading = text.clone().set_bold();
    for ((name, width), column) in COLUMNS.into_iter().zip(0..) {
        sheet.set_column_width(column, width)?.set_column_format(column, &text)?;
        sheet.write_string_with_format(0, column, name, &heading)?;
    }
    let mut row = 0;
    for person in people {
        row += 1;
        let groups = group_cell::join(&person.groups);
        let cells: [&str; 4] = [&person.email, &person.name, &groups, if person.active { "yes" } else { "no" }];
        for (cell, column) in cells.into_iter().zip(0..) {
            sheet.write_string_with_format(row, column, cell, &text)?;
        }
    }
    sheet.set_freeze_panes(1, 0)?.autofilter(0, 0, row, 3)?;
    workbook.save_to_buffer()
}
