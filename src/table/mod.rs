//! The one table reader: delimited text and spreadsheets, as people really save them.

mod number;
mod split;

use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;

use crate::domain::dates::{DateError, DateOrder, detect_date_order};
use crate::domain::text::folded;

/// Two hours of pen samples at 200 Hz take half of this.
pub const MOST_BYTES: u64 = 128 << 20;
pub const MOST_COLUMNS: usize = 2_000;
const MOST_CELLS: usize = 25_000_000;
const TOO_MANY_CELLS: TableError = TableError::TooLarge("25 million cells");
/// How far down a header is looked for, past titles and notes.
const HEADER_ROWS: usize = 50;

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("is larger than the limit of {0}; split it into smaller files")]
    TooLarge(&'static str),
    #[error("is not {0} text; save it as UTF-8, or name its encoding (such as --encoding windows-1252)")]
    Encoding(&'static str),
    #[error("is not a spreadsheet that can be opened ({0}); save it again, or as CSV")]
    Spreadsheet(#[from] calamine::Error),
    #[error("cannot be split into cells: {0}")]
    Delimited(#[from] csv::Error),
    #[error("has no rows of data")]
    Empty,
    #[error("has no column named {missing}; name its columns in a header row (the nearest has: {found})")]
    NoColumn { missing: String, found: String },
    #[error("has more than one {0} column; remove or rename the others")]
    TwoColumns(String),
    #[error("row {row}: {problem}")]
    Row { row: u32, problem: String },
}

/// The non-empty rows of a file, with every cell trimmed.
#[derive(Default)]
pub struct Table {
    text: String,
    /// Where each cell ends in `text`.
    cell_ends: Vec<u32>,
    /// Each row's number in the file, and where it ends in `cell_ends`.
    rows: Vec<(u32, u32)>,
    /// The rows before this are titles and the header.
    first_data_row: usize,
    decimal_mark: std::sync::OnceLock<Option<char>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    first_cell: usize,
    pub width: usize,
    /// As a spreadsheet or an editor counts.
    pub number: u32,
}

/// Where a header puts the columns that were asked for.
pub struct Header<const NEEDED: usize, const OPTIONAL: usize> {
    pub needed: [usize; NEEDED],
    pub optional: [Option<usize>; OPTIONAL],
    pub names: Vec<String>,
}

impl<const NEEDED: usize, const OPTIONAL: usize> Header<NEEDED, OPTIONAL> {
    /// The columns that were not asked for, each with its name.
    pub fn unread(&self) -> impl Iterator<Item = (usize, &String)> + Clone {
        self.names.iter().enumerate().filter(|(at, _)| !self.needed.contains(at) && !self.optional.contains(&Some(*at)))
    }
}

/// The form in which column names are compared: `Time (ms)` and `time_ms` both give `timems`.
pub fn name_key(name: &str) -> String {
    folded(name).chars().filter(char::is_ascii_alphanumeric).collect()
}

/// Reads a file, or standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, TableError> {
    crate::remote::admit(path)?;
    let too_large = || TableError::TooLarge("128 MB");
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        std::io::stdin().take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    } else if path.metadata()?.len() > MOST_BYTES {
        return Err(too_large());
    } else {
        std::fs::File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > MOST_BYTES { Err(too_large()) } else { Ok(bytes) }
}

pub fn encoding_named(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label(label.as_bytes()).ok_or("name an encoding such as utf-16le, windows-1252 or shift_jis")
}

impl Table {
    pub fn open(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self, TableError> {
        Self::from_bytes(&read_bytes(path)?, encoding)
    }

    pub fn from_bytes(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<Self, TableError> {
        let table = if split::is_spreadsheet(bytes) {
            split::spreadsheet(bytes)?
        } else {
            let (text, encoding, malformed) = encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes);
            if malformed || text.contains('\0') {
                return Err(TableError::Encoding(encoding.name()));
            }
            split::delimited(&text)?
        };
        if table.rows.is_empty() { Err(TableError::Empty) } else { Ok(table) }
    }

    fn push_row<'a>(&mut self, number: u32, cells: impl Iterator<Item = &'a str>) -> Result<(), TableError> {
        let first_cell = self.cell_ends.len();
        let mut filled = first_cell;
        for cell in cells.map(str::trim) {
            self.text.push_str(cell);
            self.cell_ends.push(self.text.len() as u32);
            if !cell.is_empty() {
                filled = self.cell_ends.len();
            }
            if filled - first_cell > MOST_COLUMNS {
                return Err(TableError::TooLarge("2,000 columns"));
            }
        }
        self.cell_ends.truncate(filled);
        if filled > first_cell {
            self.rows.push((number, filled as u32));
        }
        if filled > MOST_CELLS { Err(TOO_MANY_CELLS) } else { Ok(()) }
    }

    fn row(&self, index: usize) -> Row<'_> {
        let first_cell = index.checked_sub(1).map_or(0, |previous| self.rows[previous].1 as usize);
        let (number, end) = self.rows[index];
        Row { table: self, first_cell, width: end as usize - first_cell, number }
    }

    /// The rows below the header.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (self.first_data_row..self.rows.len()).map(|index| self.row(index))
    }

    /// Takes the first of the top rows that `is_data` as the first row of a table with no header.
    pub fn start_at(&mut self, is_data: impl Fn(Row) -> bool) -> Option<Row<'_>> {
        let first = self.rows().take(HEADER_ROWS).position(is_data)?;
        self.first_data_row += first;
        Some(self.row(self.first_data_row))
    }

    /// Finds the header. Each column is given as its accepted names, in order of preference, with `|` between them.
    pub fn header<const NEEDED: usize, const OPTIONAL: usize>(
        &mut self,
        needed: [&str; NEEDED],
        optional: [&str; OPTIONAL],
    ) -> Result<Header<NEEDED, OPTIONAL>, TableError> {
        let matches = |row: Row, column: &str| -> Vec<usize> {
            let keys: Vec<String> = row.cells().map(name_key).collect();
            let places = |name: String| (0..keys.len()).filter(|at| keys[*at] == name).collect::<Vec<_>>();
            column.split('|').map(name_key).map(places).find(|places| !places.is_empty()).unwrap_or_default()
        };
        let absent = |row: Row| needed.iter().filter(|column| matches(row, column).is_empty()).count();
        let top = self.rows().take(HEADER_ROWS).enumerate();
        let (index, row) = top.min_by_key(|(_, row)| (absent(*row), row.width < 2)).ok_or(TableError::Empty)?;
        let first_name = |column: &str| column.split('|').next().unwrap_or_default().to_owned();
        let find = |column: &str| match matches(row, column)[..] {
            [] => Ok(None),
            [place] => Ok(Some(place)),
            _ => Err(TableError::TwoColumns(first_name(column))),
        };
        let mut header = Header { needed: [0; NEEDED], optional: [None; OPTIONAL], names: Vec::new() };
        header.names.extend(row.cells().map(String::from));
        for (place, column) in header.needed.iter_mut().zip(needed) {
            let found = || header.names.join(", ").chars().take(120).collect();
            *place =
                find(column)?.ok_or_else(|| TableError::NoColumn { missing: first_name(column), found: found() })?;
        }
        for (place, column) in header.optional.iter_mut().zip(optional) {
            *place = find(column)?;
        }
        self.first_data_row += index + 1;
        self.check_width(header.names.len())?;
        if self.rows().len() == 0 { Err(TableError::Empty) } else { Ok(header) }
    }

    /// A row longer than the header means that a separator inside a cell has shifted the cells after it.
    pub fn check_width(&self, columns: usize) -> Result<(), TableError> {
        let fault = |row: Row| {
            row.fault(format!("it has {} cells under {columns} column names; name or remove the rest", row.width))
        };
        self.rows().find(|row| row.width > columns).map_or(Ok(()), |row| Err(fault(row)))
    }

    /// The order of day and month in a column: as `stated`, or else as its own dates reveal.
    pub fn date_order(&self, column: Option<usize>, stated: Option<DateOrder>) -> Option<DateOrder> {
        stated.or_else(|| detect_date_order(self.rows().map(|row| row.text(column))))
    }
}

impl<'a> Row<'a> {
    /// Empty where the column is absent, or the row ends before it.
    pub fn text(self, column: impl Into<Option<usize>>) -> &'a str {
        let Some(cell) = column.into().filter(|column| *column < self.width).map(|at| self.first_cell + at) else {
            return "";
        };
        let start = cell.checked_sub(1).map_or(0, |previous| self.table.cell_ends[previous]);
        &self.table.text[start as usize..self.table.cell_ends[cell] as usize]
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        (0..self.width).map(move |column| self.text(column))
    }

    pub fn required(self, column: usize, name: &str) -> Result<&'a str, TableError> {
        Some(self.text(column)).filter(|text| !text.is_empty()).ok_or_else(|| self.fault(format!("fill in the {name}")))
    }

    /// `None` for an empty cell, or one that says `NA` or the like.
    pub fn number(self, column: usize) -> Result<Option<f64>, TableError> {
        let mark =
            || *self.table.decimal_mark.get_or_init(|| number::decimal_mark(self.table.rows().flat_map(Row::cells)));
        number::parse(self.text(column), mark).map_err(|problem| self.fault(problem))
    }

    pub fn is_numeric(self) -> bool {
        self.cells().all(|cell| number::parse(cell, || number::decimal_mark([cell]).or(Some('.'))).is_ok())
    }

    /// One of a closed set of words; `None` for an empty cell.
    pub fn word<W: crate::domain::Word>(self, column: impl Into<Option<usize>>) -> Result<Option<W>, TableError> {
        let text = self.text(column);
        let unknown = |_| self.fault(format!("\"{text}\" is not one of {}", W::words().join(", ")));
        (!text.is_empty()).then(|| text.replace([' ', '_'], "-").parse().map_err(unknown)).transpose()
    }

    /// A date or a time, read by `parse`; `None` for an empty cell.
    pub fn dated<T>(
        self,
        column: Option<usize>,
        parse: impl Fn(&str) -> Result<T, DateError>,
    ) -> Result<Option<T>, TableError> {
        let text = self.text(column);
        (!text.is_empty()).then(|| parse(text).map_err(|error| self.fault(error))).transpose()
    }

    pub fn fault(self, problem: impl ToString) -> TableError {
        TableError::Row { row: self.number, problem: problem.to_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<(String, Option<f64>)>, TableError> {
        let mut table = Table::from_bytes(bytes, None)?;
        let [id, size] = table.header(["id", "size_mm|size"], [])?.needed;
        table.rows().map(|row| Ok((row.text(id).to_owned(), row.number(size)?))).collect()
    }

    #[test]
    fn forms_that_people_save_give_the_clean_result() {
        let clean = "id,size_mm\n007,1234.5\n008,-0.25\n009,\n";
        let utf16: Vec<u8> = "\u{FEFF}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        let forms: [&[u8]; 9] = [
            clean.as_bytes(),
            &utf16,
            b"\xEF\xBB\xBFID;Size (mm)\r\n007;1.234,5\r\n;\r\n008;-0,25\r\n009;NA\r\n",
            b"Clinic export, March\n\nSIZE\tId\t\n1234.5\t007\t\n-0.25\t008\t\n\t009\t\n",
            b"id , size\r007 , \"1,234.5\"\r008 , -2.5e-1\r009 , n/a",
            b"sep=;\nid;size\n007;1234.5\n008;\xE2\x88\x920.25\n009\n",
            b"id  size\n007 1234.5\n008  -0.25\n009 NaN\n",
            b"id|size\n007|1 234,5\n008|-0,25\n009|\n",
            b"Sizes\nid,size\n007,\"1234,5\"\n008,\"-0,25\"\n009,\n",
        ];
        let expected = [("007".to_owned(), Some(1234.5)), ("008".to_owned(), Some(-0.25)), ("009".to_owned(), None)];
        for form in forms {
            assert_eq!(read(form).unwrap(), expected, "{}", String::from_utf8_lossy(form));
        }
    }

    #[test]
    fn a_spreadsheet_reads_as_its_cells() {
        let mut book = rust_xlsxwriter::Workbook::new();
        let sheet = book.add_worksheet();
        sheet.write_row(2, 1, ["Id", "Size"]).unwrap().write(3, 1, "007").unwrap().write(3, 2, 1.125).unwrap();
        assert_eq!(read(&book.save_to_buffer().unwrap()).unwrap(), [("007".to_owned(), Some(1.125))]);
    }

    #[test]
    fn what_cannot_be_settled_is_named_with_its_row() {
        let message = |bytes: &[u8]| read(bytes).unwrap_err().to_string();
        assert!(message(b"id;size\n\na;1,234\n").starts_with("row 3: \"1,234\" could"));
        assert!(message(b"id,size\na,1\nb,2\nc,1,5\n").starts_with("row 4: it has 3 cells"));
        assert!(message(b"id,size\na,tall\n").starts_with("row 2: \"tall\" is not a number"));
        assert!(message(b"id,size\nM\xFCller,1\n").contains("--encoding"));
        assert!(message(b"id,size,Size\na,1,2\n").contains("more than one size_mm"));
        assert!(message(b"id,height\na,1\n").contains("no column named size_mm"));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded_cases(500))]
        #[test]
        fn any_cells_give_finite_numbers_or_an_error(body in "[0-9,;.e\"\t \n\r−infa-]{0,60}") {
            let rows = read(format!("id;size\n{body}").as_bytes()).unwrap_or_default();
            assert!(rows.iter().filter_map(|row| row.1).all(f64::is_finite));
        }
    }
}
