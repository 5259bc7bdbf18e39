//! Results in words, the same on a screen and in a pipe. Knows nothing of the database.

pub mod agreement;
pub mod card;
pub mod document;
mod drawing;
pub mod findings;
mod html;
pub mod insights;
mod layout;
mod pdf;
pub mod template;
mod typeface;

use ratatui::text::Span;

use crate::domain::text::inert;

/// A row of several cells lines up with the others. A row of one is a sentence.
#[derive(Clone, Debug, Default)]
pub struct Section {
    pub title: String,
    pub rows: Vec<Vec<String>>,
    /// Whether the first row names the columns.
    pub has_heading: bool,
}

/// A row of a [`Section`], from anything that can be displayed.
macro_rules! row {
    ($($cell:expr),+ $(,)?) => { vec![$($cell.to_string()),+] };
}
pub(crate) use row;

/// A value, or a dash for none.
pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// A table with a heading row; `None` where it would have no other.
pub fn headed(title: &str, heading: Vec<String>, rows: Vec<Vec<String>>) -> Option<Section> {
    (!rows.is_empty()).then(|| Section { has_heading: true, ..Section::new(title, [heading].into_iter().chain(rows)) })
}

impl Section {
    pub fn new(title: impl Into<String>, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self { title: title.into(), rows: rows.into_iter().collect(), has_heading: false }
    }

    /// The rows as aligned text that a terminal will not obey.
    pub fn lines(&self) -> Vec<String> {
        let width = |cell: &str| Span::raw(inert(cell)).width();
        let mut widths = Vec::new();
        for leading in self.rows.iter().filter_map(|row| Some(row.split_last()?.1)) {
            widths.resize(widths.len().max(leading.len()), 0);
            widths.iter_mut().zip(leading).for_each(|(widest, cell)| *widest = width(cell).max(*widest));
        }
        let line = |row: &Vec<String>| {
            let gap =
                |column: usize| widths.get(column).map_or(0, |widest| (widest + 2).saturating_sub(width(&row[column])));
            let cells =
                row.iter().enumerate().map(|(column, cell)| inert(cell).into_owned() + &" ".repeat(gap(column)));
            cells.collect::<String>().trim_end().to_owned()
        };
        self.rows.iter().map(line).collect()
    }
}

impl std::fmt::Display for Section {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.title.is_empty() {
            return self.lines().iter().try_for_each(|line| writeln!(f, "{line}"));
        }
        writeln!(f, "{}", inert(&self.title))?;
        self.lines().iter().try_for_each(|line| writeln!(f, "  {line}"))
    }
}
