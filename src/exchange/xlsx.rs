//! A workbook that streams. The usual crate keeps every cell in memory, or else in unencrypted temporary files.

use std::io::{Error, Result, Write};

use super::files::{Archive, Files};
use super::sheet::{Cell, Encoded, Sheet};
use crate::domain::text::inert;

/// Excel's limits.
const MOST_ROWS: usize = 1 << 20;
const MOST_COLUMNS: usize = 1 << 14;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const TYPES: &str = "application/vnd.openxmlformats";

pub struct Workbook<'a> {
    archive: Archive<'a>,
    names: Vec<String>,
    /// The open sheet's name and first row, which a sheet that continues it repeats.
    heading: (&'static str, Vec<u8>),
    rows: usize,
    row: Encoded,
}

impl<'a> Workbook<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self {
            archive: Archive::new(out),
            names: Vec::new(),
            heading: ("", Vec::new()),
            rows: 0,
            row: Encoded::default(),
        }
    }

    /// The rows that follow go on a sheet of this name.
    pub fn sheet(&mut self, name: &'static str) -> Result<&mut Self> {
        self.heading = (name, Vec::new());
        self.open_sheet(name.into()).map(|()| self)
    }

    fn close_sheet(&mut self) -> Result<()> {
        if self.names.is_empty() { Ok(()) } else { write!(self.archive, "</sheetData></worksheet>") }
    }

    fn open_sheet(&mut self, name: String) -> Result<()> {
        self.close_sheet()?;
        self.names.push(name);
        self.rows = usize::from(!self.heading.1.is_empty());
        self.archive.open(&format!("xl/worksheets/sheet{}.xml", self.names.len()))?;
        write!(
            self.archive,
            "<worksheet xmlns='{SCHEMAS}/spreadsheetml/2006/main'><sheetViews><sheetView workbookViewId='0'>\
            <pane ySplit='1' topLeftCell='A2' state='frozen'/></sheetView></sheetViews>\
            <sheetFormatPr defaultRowHeight='15' defaultColWidth='18'/><sheetData>"
        )?;
        self.archive.write_all(&self.heading.1)
    }

    pub fn finish(mut self) -> Result<()> {
        self.close_sheet()?;
        let each = |line: &dyn Fn(usize, &str) -> String| -> String {
            self.names.iter().enumerate().map(|(at, name)| line(at + 1, name)).collect()
        };
        let link = |id: usize, kind: &str, target: &str| {
            format!(
                "<Relationship Id='r{id}' Type='{SCHEMAS}/officeDocument/2006/relationships/{kind}' Target='{target}'/>"
            )
        };
        let links =
            |all: String| format!("<Relationships xmlns='{SCHEMAS}/package/2006/relationships'>{all}</Relationships>");
        let part = |name: &str, kind: &str| {
            format!(
                "<Override PartName='/xl/{name}.xml' ContentType='{TYPES}-officedocument.spreadsheetml.{kind}+xml'/>"
            )
        };
        let types = format!(
            "<Types xmlns='{SCHEMAS}/package/2006/content-types'>\
            <Default Extension='rels' ContentType='{TYPES}-package.relationships+xml'/>{}{}</Types>",
            part("workbook", "sheet.main"),
            each(&|id, _| part(&format!("worksheets/sheet{id}"), "worksheet"))
        );
        let workbook = format!(
            "<workbook xmlns='{SCHEMAS}/spreadsheetml/2006/main' xmlns:r='{SCHEMAS}/officeDocument/2006/relationships'>\
            <sheets>{}</sheets></workbook>",
            each(&|id, name| format!("<sheet name='{name}' sheetId='{id}' r:id='r{id}'/>"))
        );
        let sheets = links(each(&|id, _| link(id, "worksheet", &format!("worksheets/sheet{id}.xml"))));
        let parts = [
            ("[Content_Types].xml", types),
            ("_rels/.rels", links(link(1, "officeDocument", "xl/workbook.xml"))),
            ("xl/workbook.xml", workbook),
            ("xl/_rels/workbook.xml.rels", sheets),
        ];
        parts.iter().try_for_each(|(name, xml)| self.archive.open(name)?.write_all(xml.as_bytes()))?;
        self.archive.finish()
    }
}

impl Sheet for Workbook<'_> {
    fn row_after(&mut self, kept: usize, cells: &[Cell]) -> Result<()> {
        if kept + cells.len() > MOST_COLUMNS {
            return Err(Error::other("a sheet holds at most 16,384 columns; choose fewer tasks, or CSV"));
        }
        if self.rows == MOST_ROWS {
            self.open_sheet(format!("{} {}", self.heading.0, self.names.len() + 1))?;
        }
        self.row.rewrite(kept, cells, encode);
        let xml: [&[u8]; 3] = [b"<row>", &self.row.bytes, b"</row>"];
        if self.rows == 0 {
            self.heading.1 = xml.concat();
        }
        self.rows += 1;
        xml.iter().try_for_each(|part| self.archive.write_all(part))
    }
}

fn encode(cell: &Cell, xml: &mut Vec<u8>) {
    let mut add = |parts: [&str; 3]| parts.iter().for_each(|part| xml.extend(part.as_bytes()));
    match cell {
        Cell::Text(text) => {
            // XML has no way to write these two.
            let text = inert(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
            add(["<c t='inlineStr'><is><t>", &html_escape::encode_text(&text), "</t></is></c>"]);
        }
        Cell::Number(value) if value.is_finite() => {
            add(["<c><v>", zmij::Buffer::new().format_finite(*value), "</v></c>"])
        }
        Cell::Number(_) | Cell::Empty => xml.extend(b"<c/>"),
    }
}
