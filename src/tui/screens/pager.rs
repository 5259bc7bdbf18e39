//! Text to read, with perhaps a chart.

use std::cell::Cell;

use ratatui::prelude::*;

use crate::figure::Figure;
use crate::report::Section;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::Screen;
use crate::tui::theme::Look;
use crate::tui::widgets::{self, WIDE, heading, plot};

pub struct Pager {
    title: String,
    sections: Vec<Section>,
    figures: Vec<Figure>,
    /// From 1; 0 is the text.
    shown_figure: usize,
    scrolled: usize,
    /// How far it can scroll and the height of a page, as last drawn.
    reach: Cell<(usize, usize)>,
}

impl Pager {
    pub fn new(title: impl Into<String>, sections: Vec<Section>) -> Self {
        Self {
            title: title.into(),
            sections,
            figures: Vec::new(),
            shown_figure: 0,
            scrolled: 0,
            reach: Cell::default(),
        }
    }

    pub fn with_figures(self, figures: Vec<Figure>) -> Self {
        Self { figures, ..self }
    }

    /// For any screen that is built around a pager.
    pub fn bindings<S: AsMut<Self>>(&self) -> Vec<Binding<S>> {
        let label = if self.shown_figure < self.figures.len() { "Next chart" } else { "Text" };
        vec![
            bind::<S>("Tab", label, |this, _| {
                let pager = this.as_mut();
                pager.shown_figure = (pager.shown_figure + 1) % (pager.figures.len() + 1);
            })
            .when(!self.figures.is_empty()),
            bind::<S>("Up Down PageUp PageDown Home End Space", "Scroll", |this, cx| this.as_mut().scroll(&cx.key))
                .family("↑↓ Space"),
        ]
    }

    fn scroll(&mut self, key: &str) {
        let (end, page) = self.reach.get();
        let to = match key {
            "Up" => self.scrolled.saturating_sub(1),
            "PageUp" => self.scrolled.saturating_sub(page),
            "Home" => 0,
            "Down" => self.scrolled + 1,
            "End" => end,
            _ => self.scrolled + page,
        };
        self.scrolled = to.min(end);
    }
}

impl AsMut<Self> for Pager {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl Screen for Pager {
    fn keys(&self) -> Vec<Binding<Self>> {
        self.bindings()
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let mut text = heading(frame, area, &self.title, look);
        match self.figures.get(self.shown_figure.saturating_sub(1)) {
            Some(figure) if self.shown_figure > 0 => return plot(frame, text, figure, look),
            Some(figure) if area.width >= WIDE => {
                let [left, right] = text.layout(&Layout::horizontal([80.into(), Constraint::Max(2 * text.height)]));
                plot(frame, right, figure, look);
                text = left;
            }
            _ => {}
        }
        let (paragraph, page) = (widgets::sections(&self.sections, look), usize::from(text.height));
        let end = paragraph.line_count(text.width).saturating_sub(page + 1);
        self.reach.set((end, page));
        frame.render_widget(paragraph.scroll((self.scrolled.min(end) as u16, 0)), text);
        if self.scrolled < end {
            frame.render_widget(Line::from(" more below ").fg(look.theme.key).right_aligned(), area);
        }
    }
}
