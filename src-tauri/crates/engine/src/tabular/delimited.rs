//! Keeps a window of decoded text in front of the splitter.

use std::io::Read;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::{
    Format, MOST_FIELDS, OnRecord, ROW_BYTES, ReadError,
    split::{Split, Splitter, line_breaks},
};

/// Small enough to stay in the processor's cache between decoding and splitting.
const READ_BYTES: usize = if cfg!(test) { 7 } else { 64 << 10 };
/// How far a sample looks for its first row.
const PEEK_BYTES: usize = ROW_BYTES;

const UNCLOSED: &str = "A quote opens here and is never closed. The file may be cut short; \
                        if it does not quote its fields, set `quote = \"\"`";

#[derive(PartialEq, Eq)]
enum Supply {
    More,
    Ended,
    /// The bytes after `text` are not in the encoding.
    Undecodable,
}

pub(super) struct Delimited<R> {
    input: R,
    format: Format,
    decoder: Decoder,
    bytes: Vec<u8>,
    text: String,
    supply: Supply,
}

impl<R: Read> Delimited<R> {
    pub fn open(input: R, format: &Format) -> Result<Self, ReadError> {
        let encoding = match &format.encoding {
            Some(label) => Encoding::for_label_no_replacement(label.as_bytes())
                .ok_or_else(|| ReadError::new(format!("`{label}` is not an `encoding` that is known")))?,
            None => UTF_8,
        };
        let (format, decoder) = (format.clone(), encoding.new_decoder());
        Ok(Self { input, format, decoder, bytes: Vec::new(), text: String::new(), supply: Supply::More })
    }

    pub fn peek(&mut self, separator: &str, on_record: OnRecord<'_>) -> Result<(), ReadError> {
        self.scan(separator, true, on_record)
    }

    pub fn read(mut self, separator: &str, on_record: OnRecord<'_>) -> Result<(), ReadError> {
        self.scan(separator, false, on_record)
    }

    fn scan(&mut self, separator: &str, keeps_text: bool, on_record: OnRecord<'_>) -> Result<(), ReadError> {
        let row_separator = self.format.row_separator.clone();
        if separator.is_empty() || row_separator.as_deref() == Some("") {
            return Err(ReadError::new("A separator cannot be empty"));
        }
        let mut splitter = Splitter::new(separator, row_separator.as_deref(), self.format.quote);
        let (mut start, mut line) = (0, 1);
        loop {
            let (rest, is_all) = (&self.text[start..], self.supply == Supply::Ended);
            if is_all && rest.is_empty() {
                return Ok(());
            }
            match splitter.split(rest, is_all) {
                Split::Row(length) => {
                    let (record, lines) = (splitter.record(&rest[..length], line), splitter.lines(&rest[..length]));
                    // A stray quote has swallowed other rows, so this is more than one bad row.
                    if let Some(fault) = record.fault.filter(|_| lines > 1) {
                        return Err(ReadError::at(line, fault));
                    }
                    if !record.is_blank() && on_record(&record).is_break() {
                        return Ok(());
                    }
                    start += length;
                    line += lines;
                }
                Split::UnclosedQuote => return Err(ReadError::at(line, UNCLOSED)),
                Split::TooManyFields => {
                    return Err(ReadError::at(line, format!("A row can have at most {MOST_FIELDS} fields")));
                }
                Split::Incomplete if self.supply == Supply::Undecodable => {
                    return Err(self.undecodable(line + line_breaks(rest)));
                }
                Split::Incomplete if rest.len() > ROW_BYTES => {
                    let advice = "Look for a quote that is never closed, and check `row_separator`";
                    return Err(ReadError::at(
                        line,
                        format!("A row can have at most {} MB. {advice}", ROW_BYTES >> 20),
                    ));
                }
                Split::Incomplete if keeps_text && start > PEEK_BYTES => return Ok(()),
                Split::Incomplete => {
                    // Reading more for a longer row keeps the splitting of it linear.
                    let wanted = READ_BYTES.max(rest.len() / 4);
                    if !keeps_text {
                        self.text.drain(..std::mem::take(&mut start));
                    }
                    self.decode_more(wanted)?;
                }
            }
        }
    }

    fn decode_more(&mut self, wanted: usize) -> Result<(), ReadError> {
        self.bytes.clear();
        self.bytes.reserve(wanted);
        let is_last = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.bytes)? < wanted;
        self.text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(self.bytes.len()).unwrap_or(0));
        self.supply = match self.decoder.decode_to_string_without_replacement(&self.bytes, &mut self.text, is_last).0 {
            DecoderResult::InputEmpty if is_last => Supply::Ended,
            DecoderResult::InputEmpty => Supply::More,
            DecoderResult::Malformed(..) | DecoderResult::OutputFull => Supply::Undecodable,
        };
        Ok(())
    }

    fn undecodable(&self, line: u64) -> ReadError {
        let name = self.decoder.encoding().name();
        let advice = "Set `encoding` to the file's own, such as \"windows-1252\", or save the file as UTF-8";
        ReadError::at(line, format!("The text is not valid {name}. {advice}"))
    }
}
