//! A selection that moves through rows, and the table that shows it.

use std::cell::Cell;

use ratatui::prelude::*;
use ratatui::widgets::{Row, Table};

use super::{prose, shortened};
use crate::domain::text::inert;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;

#[derive(Default)]
pub struct Cursor {
    pub at: usize,
    pub count: usize,
    /// The first row in view and how many fit, as last drawn.
    view: Cell<(usize, usize)>,
}

/// A screen with a [`Cursor`].
pub trait Listing: Screen {
    fn cursor(&mut self) -> &mut Cursor;

    fn moved(&mut self, _: &mut Cx<Self>) {}

    fn moves() -> Binding<Self> {
        let step = |this: &mut Self, cx: &mut Cx<Self>| {
            this.cursor().step(&cx.key);
            this.moved(cx);
        };
        bind("Up Down PageUp PageDown Home End", "Move; also PageUp, PageDown, Home, End", step).family("↑↓").quiet()
    }
}

impl Cursor {
    pub fn set_count(&mut self, count: usize) {
        (self.count, self.at) = (count, self.at.min(count.saturating_sub(1)));
    }

    pub fn step(&mut self, key: &str) {
        let page = self.view.get().1.max(1);
        self.at = match key {
            "Up" => self.at.saturating_sub(1),
            "Down" => self.at + 1,
            "PageUp" => self.at.saturating_sub(page),
            "PageDown" => self.at + page,
            "Home" => 0,
            _ => self.count,
        };
        self.set_count(self.count);
    }

    /// Draws the rows in view, each from `cells`. Columns fit their text, and the widest gives way first.
    pub fn table<'a>(
        &self,
        frame: &mut Frame,
        area: Rect,
        heading: &[&str],
        look: &Look,
        cells: impl Fn(usize) -> Vec<Span<'a>>,
    ) {
        let fit = usize::from(area.height).saturating_sub(usize::from(!heading.is_empty())).max(1);
        let first =
            self.view.get().0.min(self.count.saturating_sub(fit)).clamp((self.at + 1).saturating_sub(fit), self.at);
        self.view.set((first, fit));
        let made_inert = |cell: Span| Span::styled(inert(&cell.content).into_owned(), cell.style);
        let rows =
            (first..self.count).take(fit).map(|place| cells(place).into_iter().map(made_inert).collect::<Vec<_>>());
        let rows: Vec<Vec<Span>> = rows.collect();
        let columns = rows.iter().map(Vec::len).chain([heading.len()]).max().unwrap_or(0);
        let width = |column: usize| {
            let widths = rows.iter().filter_map(|row| Some(row.get(column)?.width()));
            widths.chain(heading.get(column).map(|name| name.len())).max().unwrap_or(0).min(200) as u16
        };
        let mut widths: Vec<u16> = (0..columns).map(width).collect();
        let gaps = columns.saturating_sub(1) as u16;
        let spacing = if widths.iter().sum::<u16>() + 2 * gaps <= area.width { 2 } else { 1 };
        for _ in area.width..widths.iter().sum::<u16>() + spacing * gaps {
            widths.iter_mut().max().into_iter().for_each(|widest| *widest = widest.saturating_sub(1));
        }
        let row = |(cells, place): (Vec<Span<'static>>, usize)| {
            let cut =
                |(cell, width): (Span, &u16)| Span::styled(shortened(&cell.content, usize::from(*width)), cell.style);
            let cells = cells.into_iter().zip(&widths).map(cut);
            if place == self.at { Row::new(cells.map(|cell| cell.content)).reversed() } else { Row::new(cells) }
        };
        let table = Table::new(rows.into_iter().zip(first..).map(row), widths.clone()).column_spacing(spacing);
        let header = Row::new(heading.iter().copied()).fg(look.theme.dim);
        frame.render_widget(if heading.is_empty() { table } else { table.header(header) }, area);
        // It stands in the margin.
        let corner = Rect { x: area.right(), y: area.bottom().saturating_sub(1), width: 1, height: 1 };
        frame.render_widget(
            (first + fit < self.count).then(|| "↓".fg(look.theme.key)),
            corner.intersection(frame.area()),
        );
    }

    /// The same for plain text, or `when_empty`.
    pub fn list(
        &self,
        frame: &mut Frame,
        area: Rect,
        heading: &[&str],
        when_empty: &str,
        look: &Look,
        cells: impl Fn(usize) -> Vec<String>,
    ) {
        if self.count == 0 {
            return frame.render_widget(prose([when_empty]).fg(look.theme.dim), area);
        }
        self.table(frame, area, heading, look, |place| cells(place).into_iter().map(Span::from).collect());
    }
}
