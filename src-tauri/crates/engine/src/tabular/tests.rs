use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use rust_xlsxwriter::{ExcelDateTime, Format as CellFormat};

use super::*;

type Rows = Vec<(u64, Vec<(String, FieldKind)>)>;

fn read(bytes: &[u8], separator: &str, format: &Format) -> Result<Rows, ReadError> {
    let mut rows = Vec::new();
    let mut source = Source::open(Cursor::new(bytes), format)?;
    let _ = source.sample(";");
    source.read(separator, &mut |record| {
        rows.push((record.line, record.fields().map(|field| (field.text.to_owned(), field.kind)).collect()));
        ControlFlow::Continue(())
    })?;
    Ok(rows)
}

fn cells(bytes: &[u8]) -> Vec<Vec<String>> {
    rows_of_bytes(bytes, &Format::default()).unwrap().into_iter().map(|row| row.cells).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back_with_its_lines_and_quoting(
        table in vec(vec(("[a ,;|~\"\né😀]{0,6}", any::<bool>()), 0..4), 0..6),
        separator in select(vec![",", ";", "\t", "|~|", "§"]),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        is_utf16: bool,
    ) {
        let (mut text, mut expected, mut line) = (String::from('\u{feff}'), Rows::new(), 1);
        for row in table {
            let mut fields = vec![("k".to_owned(), FieldKind::Bare)];
            text += "k";
            for (value, quote_anyway) in &row {
                let is_quoted = *quote_anyway || value.contains(|c| separator.contains(c) || "\"\n".contains(c));
                text += separator;
                text += &if is_quoted { format!("\"{}\"", value.replace('"', "\"\"")) } else { value.clone() };
                fields.push((value.clone(), if is_quoted { FieldKind::Quoted } else { FieldKind::Bare }));
            }
            text += line_end;
            expected.push((line, fields));
            line += 1 + row.iter().map(|(value, _)| value.matches('\n').count() as u64).sum::<u64>();
        }
        let bytes = if is_utf16 { text.encode_utf16().flat_map(u16::to_le_bytes).collect() } else { text.into_bytes() };
        prop_assert_eq!(read(&bytes, separator, &Format::default()).unwrap(), expected);
    }

    #[test]
    fn any_bytes_give_rows_in_order_or_an_error_with_a_line(bytes in vec(select(b"a,\" \r\n\0\xC3\xA9".to_vec()), 0..40)) {
        match read(&bytes, ",", &Format::default()) {
            Ok(rows) => prop_assert!(rows.is_sorted_by(|a, b| a.0 < b.0)),
            Err(error) => prop_assert!(error.line.is_some()),
        }
    }
}

#[test]
fn the_separator_is_worked_out_and_blank_rows_are_left_out() {
    for text in ["a,b\n\n,\n1,\"x;y\"\n", "a;b\r\n;\r\n1;\"x;y\"", "a\tb\n1\tx;y\n \n", "a|b\r1| \"x;y\" \r\x1a"] {
        assert_eq!(cells(text.as_bytes()), [["a", "b"], ["1", "x;y"]], "{text:?}");
    }
}

#[test]
fn bcp_output_has_long_separators_plain_quotes_and_a_nul_for_the_empty_string() {
    let format = Format { quote: None, row_separator: Some("|\n".to_owned()), ..Format::default() };
    let rows = read(b"\"a|x\ny|\n\0|b|\n", "|", &format).unwrap();
    let bare = |text: &str| (text.to_owned(), FieldKind::Bare);
    assert_eq!(rows, [(1, vec![bare("\"a"), bare("x\ny")]), (3, vec![(String::new(), FieldKind::Quoted), bare("b")])]);
}

#[test]
fn faults_name_their_line_and_the_setting() {
    let error = |bytes: &[u8]| read(bytes, ",", &Format::default()).unwrap_err().to_string();
    assert!(error(b"a\nb\ncaf\xE9\n").starts_with("line 3: The text is not valid UTF-8. Set `encoding`"));
    assert!(error(b"a\n\"b\nc\n").starts_with("line 2: A quote opens here"));
    assert!(error(b"a\n\"b\nc\n\"d\n").starts_with("line 2: Text follows a closing quote"));
    assert!(error(&[b','; MOST_FIELDS]).contains("at most 16384 fields"));
    assert!(error(&vec![b'a'; 2 * ROW_BYTES]).contains("at most 16 MB"));
    let format = Format { encoding: Some("windows-1252".to_owned()), ..Format::default() };
    assert_eq!(rows_of_bytes(b"caf\xE9", &format).unwrap()[0].cells, ["café"]);
}

#[test]
fn a_sheet_keeps_its_rows_columns_and_kinds() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write(0, 0, "first").unwrap();
    let sheet = book.add_worksheet().set_name("Data").unwrap();
    let day = ExcelDateTime::from_ymd(2026, 7, 6).unwrap();
    sheet.write(2, 1, "007").unwrap().write(2, 2, 1480.5).unwrap();
    sheet.write_with_format(2, 3, &day, &CellFormat::new().set_num_format("dd/mm/yyyy")).unwrap();
    let bytes = book.save_to_buffer().unwrap();
    assert_eq!(cells(&bytes), [["first"]]);

    let named = |name: &str| Format { sheet: Some(name.to_owned()), ..Format::default() };
    let expected = [
        ("", FieldKind::Bare),
        ("007", FieldKind::Bare),
        ("1480.5", FieldKind::Number),
        ("2026-07-06", FieldKind::Moment),
    ];
    let expected = expected.map(|(text, kind)| (text.to_owned(), kind)).to_vec();
    assert_eq!(read(&bytes, ",", &named("data")).unwrap(), [(3, expected)]);
    assert!(read(&bytes, ",", &named("Other")).unwrap_err().message.contains("it has Sheet1, Data"));
    assert!(read(&bytes[..bytes.len() / 2], ",", &named("data")).unwrap_err().message.contains("not a workbook"));
}

#[test]
fn a_workbook_that_unpacks_to_too_much_is_refused_unread() {
    let mut bytes = rust_xlsxwriter::Workbook::new().save_to_buffer().unwrap();
    // The unpacked size is at this offset of an entry in the archive's directory.
    let size = memchr::memmem::find(&bytes, b"PK\x01\x02").unwrap() + 24;
    bytes[size..size + 4].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    assert!(read(&bytes, ",", &Format::default()).unwrap_err().message.contains("at most 2048 MB"));
}
