//! Delimited text.

use std::io::{Result, Write};

use csv_core::{Writer, WriterBuilder};

use super::sheet::{Cell, Column, Encoded, Sheet};

pub const LAST_ROW: Column = ("last_row", "true in the last row alone, so that a file without it was cut off");

pub struct Csv<'a> {
    out: &'a mut dyn Write,
    dialect: Writer,
    absent: &'static str,
    /// Whether it ends in the column [`LAST_ROW`].
    is_marked: bool,
    rows: usize,
    /// Each cell ends in the delimiter.
    row: Encoded,
}

fn encode_text(text: &str, dialect: &Writer, line: &mut Vec<u8>) {
    // A spreadsheet would run text that starts like a formula.
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        return encode_text(&format!("'{text}"), dialect, line);
    }
    match dialect.should_quote(text.as_bytes()) {
        true => line.extend(format!("\"{}\"", text.replace('"', "\"\"")).as_bytes()),
        false => line.extend(text.as_bytes()),
    }
}

impl<'a> Csv<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, dialect: Writer::new(), absent: "", is_marked: false, rows: 0, row: Encoded::default() }
    }

    /// For a table that may travel down a link that can be cut.
    pub fn marked(out: &'a mut dyn Write) -> Self {
        Self { is_marked: true, ..Self::new(out) }
    }

    /// As BIDS has it.
    pub fn tabbed(out: &'a mut dyn Write) -> Self {
        Self { dialect: WriterBuilder::new().delimiter(b'\t').build(), absent: "n/a", ..Self::new(out) }
    }

    /// A row is ended only once it is known whether another follows.
    fn end_row(&mut self, is_last: bool) -> Result<()> {
        match (self.rows, self.is_marked, is_last) {
            (0, ..) => Ok(()),
            (1, true, _) => writeln!(self.out, "{}", LAST_ROW.0),
            (_, true, true) => self.out.write_all(b"true\n"),
            _ => self.out.write_all(b"\n"),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.end_row(true)?;
        self.out.flush()
    }
}

impl Sheet for Csv<'_> {
    fn row_after(&mut self, kept: usize, cells: &[Cell]) -> Result<()> {
        self.end_row(false)?;
        self.rows += 1;
        let mut digits = zmij::Buffer::new();
        self.row.rewrite(kept, cells, |cell, line| {
            match cell {
                Cell::Text(text) => encode_text(text, &self.dialect, line),
                Cell::Number(value) if value.is_finite() => {
                    let digits = digits.format_finite(*value);
                    line.extend(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
                }
                Cell::Number(_) | Cell::Empty => line.extend(self.absent.as_bytes()),
            }
            line.push(self.dialect.get_delimiter());
        });
        let line = &self.row.bytes;
        self.out.write_all(&line[..line.len().saturating_sub(usize::from(!self.is_marked))])
    }
}
