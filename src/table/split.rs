//! Splits a file into rows and cells.

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Data, Reader, Sheets, XlsxError};

use super::{MOST_BYTES, MOST_CELLS, MOST_COLUMNS, TOO_MANY_CELLS, Table, TableError};

/// In order of preference: a file with semicolons may have decimal commas too, but not the other way round.
const SEPARATORS: [u8; 5] = *b"\t;|, ";

const TOO_LARGE_UNPACKED: TableError = TableError::TooLarge("128 MB when unpacked");

pub fn is_spreadsheet(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0")
}

/// The first sheet that has cells.
pub fn spreadsheet(bytes: &[u8]) -> Result<Table, TableError> {
    if let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) {
        let sizes = (0..archive.len()).filter_map(|at| Some(archive.by_index_raw(at).ok()?.size()));
        (sizes.fold(0, u64::saturating_add) <= MOST_BYTES).then_some(()).ok_or(TOO_LARGE_UNPACKED)?;
    }
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?;
    let mut table = Table::default();
    for name in book.sheet_names() {
        let mut cells = filled_cells(&mut book, &name)?;
        cells.sort_by_key(|(place, _)| *place);
        let first_column = cells.iter().map(|((_, column), _)| *column).min().unwrap_or(0);
        for row in cells.chunk_by(|a, b| a.0.0 == b.0.0) {
            let mut texts = Vec::new();
            for ((_, column), text) in row {
                // One place past the limit is enough to be refused.
                texts.resize(((column - first_column) as usize).min(MOST_COLUMNS), "");
                texts.push(text);
            }
            table.push_row(row[0].0.0.saturating_add(1), texts.into_iter())?;
        }
        if !table.rows.is_empty() {
            break;
        }
    }
    Ok(table)
}

/// Each with its row and column.
type Cells = Vec<((u32, u32), String)>;

/// XLSX is read cell by cell, since one stray cell in a far corner would make its whole range take gigabytes.
fn filled_cells(book: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Cells, TableError> {
    let Sheets::Xlsx(book) = book else {
        let sheet = book.worksheet_range(name)?;
        let top = sheet.start().map_or(0, |(row, _)| row);
        return Ok(sheet
            .used_cells()
            .map(|(row, at, cell)| ((top + row as u32, at as u32), cell_text(cell)))
            .collect());
    };
    let (mut cells, mut bytes) = (Vec::new(), 0);
    let mut reader = match book.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(cells),
        reader => reader.map_err(calamine::Error::from)?,
    };
    while let Some(cell) = reader.next_cell().map_err(calamine::Error::from)? {
        let text = cell_text(&cell.get_value().clone().into());
        // A text that is stored once may stand in every cell.
        bytes += text.len() as u64;
        (bytes <= MOST_BYTES).then_some(()).ok_or(TOO_LARGE_UNPACKED)?;
        cells.extend((!text.is_empty()).then(|| (cell.get_position(), text)));
    }
    Ok(cells)
}

fn cell_text(cell: &Data) -> String {
    match cell {
        Data::DateTime(stamp) => stamp
            .as_datetime()
            .map_or_else(|| cell.to_string(), |stamp| stamp.to_string().trim_end_matches(" 00:00:00").to_owned()),
        _ => cell.to_string(),
    }
}

pub fn delimited(text: &str) -> Result<Table, TableError> {
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        std::borrow::Cow::from(text)
    };
    if text.split('\n').any(|row| row.len() > 1 << 20) {
        return Err(TableError::TooLarge("1 MB in one row"));
    }
    let top_end = text.match_indices('\n').nth(200).map_or(text.len(), |(at, _)| at);
    let top = &text[..text.floor_char_boundary(top_end.min(1 << 20))];
    let evenness = |separator: &u8| match split(top, *separator) {
        Err(TableError::TooLarge(_)) if *separator != b' ' => top.len(),
        table => table.map_or(0, |table| commonest_width_count(&table)),
    };
    // Of equals, `max_by_key` takes the last. Spaces also stand inside cells, so they must do far better.
    let weight = |separator: &u8| evenness(separator) * if *separator == b' ' { 1 } else { 2 };
    let separator = SEPARATORS.into_iter().rev().max_by_key(weight).unwrap_or(b',');
    // Counting takes a twentieth of the time that splitting does. Spaces come in runs, so they tell nothing.
    let count =
        |part: &[u8]| usize::from(part.iter().fold(0u8, |sum, byte| sum.wrapping_add((*byte == separator).into())));
    if separator != b' ' && text.as_bytes().chunks(128).map(count).sum::<usize>() > MOST_CELLS {
        return Err(TOO_MANY_CELLS);
    }
    split(&text, separator)
}

/// How many rows share the commonest width of two or more cells.
fn commonest_width_count(table: &Table) -> usize {
    let mut counts = HashMap::new();
    for row in table.rows().filter(|row| row.width > 1) {
        *counts.entry(row.width).or_insert(0) += 1;
    }
    counts.into_values().max().unwrap_or(0)
}

fn split(text: &str, separator: u8) -> Result<Table, TableError> {
    let mut table = Table::default();
    if separator == b' ' {
        for (line, number) in text.lines().zip(1..) {
            table.push_row(number, line.split_whitespace())?;
        }
        return Ok(table);
    }
    // A quote opens a cell only straight after the separator, and people type a space there.
    let spaced_quote = format!("{} \"", char::from(separator));
    let unspaced = text.contains(&spaced_quote).then(|| text.replace(&spaced_quote, &spaced_quote.replace(' ', "")));
    let text = unspaced.as_deref().unwrap_or(text);
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    while reader.read_record(&mut record)? {
        // The record's position lies before any empty lines that were skipped to reach it.
        let (line, byte) = record.position().map_or((0, 0), |at| (at.line() as usize, at.byte() as usize));
        let skipped = text.as_bytes()[byte..].iter().take_while(|byte| **byte == b'\n').count();
        table.push_row((line + skipped) as u32, record.iter())?;
    }
    Ok(table)
}
