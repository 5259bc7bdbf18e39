//! Flows a report onto pages that print on A4 and, within their margins, on Letter.

use super::document::{Block, Document};
use super::pdf::{Mark, Page};
use super::typeface::{printable, width_mm, wrapped};
use super::{Section, drawing};

const A4_MM: (f64, f64) = (210.0, 297.0);
const LEFT_MM: f64 = 15.0;
pub const WIDTH_MM: f64 = 180.0;
const BOTTOM_MM: f64 = 264.0;
const BODY_PT: f32 = 8.0;
const TITLE_PT: f32 = 10.0;
const GAP_MM: f64 = 3.5;

struct Flow<'a> {
    title: &'a str,
    pages: Vec<Vec<Mark>>,
    down_mm: f64,
}

fn leading_mm(size_pt: f32) -> f64 {
    0.48 * f64::from(size_pt)
}

/// Each column's natural width, with the widest narrowed until all fit.
fn columns(section: &Section) -> Vec<f64> {
    let mut widths: Vec<f64> = Vec::new();
    for row in section.rows.iter().filter(|row| row.len() > 1) {
        widths.resize(widths.len().max(row.len()), 0.0);
        widths
            .iter_mut()
            .zip(row)
            .for_each(|(widest, cell)| *widest = widest.max(width_mm(&printable(cell), BODY_PT) + GAP_MM));
    }
    let fits = |most: &f64| widths.iter().map(|width| width.min(*most)).sum::<f64>() <= WIDTH_MM;
    let most = (1..=WIDTH_MM as u32).rev().map(f64::from).find(fits).unwrap_or(1.0);
    widths.into_iter().map(|width| width.min(most)).collect()
}

impl Flow<'_> {
    fn put(&mut self, marks: impl IntoIterator<Item = Mark>) {
        self.pages.last_mut().into_iter().zip([marks]).for_each(|(page, marks)| page.extend(marks));
    }

    /// Says whether that took a new page.
    fn make_room(&mut self, height_mm: f64) -> bool {
        let is_full = self.down_mm + height_mm > BOTTOM_MM;
        if is_full {
            self.pages.push(Vec::new());
            self.down_mm = 12.0;
            self.lines(self.title, 13.0);
            self.rule(0.4);
        }
        is_full
    }

    fn rule(&mut self, width_mm: f64) {
        self.down_mm += 1.3;
        self.put([Mark::Line {
            points_mm: vec![(LEFT_MM, self.down_mm), (LEFT_MM + WIDTH_MM, self.down_mm)],
            width_mm,
        }]);
    }

    fn lines(&mut self, text: &str, size_pt: f32) {
        for text in wrapped(text, size_pt, WIDTH_MM) {
            self.make_room(leading_mm(size_pt));
            self.down_mm += leading_mm(size_pt);
            self.put([Mark::Text { at_mm: (LEFT_MM, self.down_mm), size_pt, text }]);
        }
    }

    /// It stays with the first `below_mm` of what follows.
    fn heading(&mut self, title: &str, below_mm: f64) {
        self.make_room(below_mm + 8.0);
        self.down_mm += 2.5;
        (!title.is_empty()).then(|| self.lines(title, TITLE_PT));
    }

    fn row(&mut self, cells: &[String], widths: &[f64], heading: Option<&Vec<String>>) {
        if let [sentence] = cells {
            return self.lines(sentence, BODY_PT);
        }
        let cells: Vec<Vec<String>> =
            cells.iter().zip(widths).map(|(cell, width)| wrapped(cell, BODY_PT, width - GAP_MM)).collect();
        let (mut left, height) = (LEFT_MM, leading_mm(BODY_PT) * cells.iter().map(Vec::len).max().unwrap_or(0) as f64);
        if let Some(heading) = Some(self.make_room(height)).filter(|is_new| *is_new).and(heading) {
            self.row(heading, widths, None);
            self.rule(0.1);
        }
        for (lines, width) in cells.into_iter().zip(widths) {
            let (top, x) = (self.down_mm, left);
            self.put(lines.into_iter().zip(1..).map(|(text, line)| Mark::Text {
                at_mm: (x, top + f64::from(line) * leading_mm(BODY_PT)),
                size_pt: BODY_PT,
                text,
            }));
            left += width;
        }
        self.down_mm += height;
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Section(section) => {
                let widths = columns(section);
                // Room for the columns' names, and a first row that wraps.
                self.heading(&section.title, 5.0 * leading_mm(BODY_PT));
                let (heading, rows) = section.rows.split_at(usize::from(section.has_heading));
                for heading in heading {
                    self.row(heading, &widths, None);
                    self.rule(0.1);
                }
                rows.iter().for_each(|row| self.row(row, &widths, heading.first()));
            }
            Block::Figures(title, figures) => {
                let width = WIDTH_MM / figures.len().max(2) as f64;
                let height = drawing::height_mm(figures, width);
                self.heading(title, height + 1.0);
                self.down_mm += 1.0;
                for (figure, place) in figures.iter().zip(0..) {
                    self.put(drawing::marks(
                        figure,
                        (LEFT_MM + width * f64::from(place), self.down_mm),
                        (width, height),
                    ));
                }
                self.down_mm += height;
            }
        }
    }
}

pub fn pages(document: &Document) -> Vec<Page> {
    let mut flow = Flow { title: &document.title, pages: Vec::new(), down_mm: BOTTOM_MM };
    flow.make_room(1.0);
    document.blocks.iter().for_each(|block| flow.block(block));
    let count = flow.pages.len();
    let footed = |(mut marks, number): (Vec<Mark>, usize)| {
        let foot = wrapped(&format!("Page {number} of {count}. {}", document.imprint), 6.5, WIDTH_MM);
        marks.extend(foot.into_iter().zip(0..).map(|(text, line)| Mark::Text {
            at_mm: (LEFT_MM, BOTTOM_MM + 6.0 + 3.0 * f64::from(line)),
            size_pt: 6.5,
            text,
        }));
        Page { size_mm: A4_MM, marks }
    };
    flow.pages.into_iter().zip(1..).map(footed).collect()
}
