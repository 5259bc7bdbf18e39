//! The audit log, and searching it.

use crossterm::event::KeyEvent;
use ratatui::prelude::*;
use tui_input::Input;

use crate::domain::text::counted;
use crate::registry::AuditRow;
use crate::report::{or_dash, row};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{self, Cursor, Listing, heading, prose};

const MOST_ROWS: u32 = 500;

#[derive(Default)]
pub struct Audit {
    rows: Vec<AuditRow>,
    query: Input,
    cursor: Cursor,
}

impl Listing for Audit {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Audit {
    fn shown(&mut self, cx: &mut Cx<Self>) {
        let query = self.query.value().to_owned();
        cx.ask(
            move |clinic| clinic.audit_log(&query, MOST_ROWS),
            |this, rows, _| {
                (this.cursor.at, this.cursor.count, this.rows) = (0, rows.len(), rows);
            },
        );
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        vec![bind("Enter", "Search", Self::shown), Self::moves()]
    }

    fn takes_text(&self) -> bool {
        true
    }

    fn typed(&mut self, key: KeyEvent, _: &mut Cx<Self>) {
        widgets::edit(&mut self.query, key);
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let area =
            heading(frame, area, &format!("Audit log: {}, the latest first", counted(self.rows.len(), "row")), look);
        let [query, list, about] = area.layout(&Layout::vertical([1.into(), Constraint::Fill(1), 7.into()]));
        widgets::query(frame, query, &self.query, "type a record number, an account, an action or a date", look);
        let cells = |place: usize| {
            let own = &self.rows[place];
            row![own.at.format("%Y-%m-%d %H:%M"), own.account, own.action, or_dash(own.patient.as_ref()), own.what()]
        };
        self.cursor.list(frame, list, &AuditRow::HEADING[1..], "No row holds all of that.", look, cells);
        if let Some(own) = self.rows.get(self.cursor.at) {
            let about = heading(frame, about, &format!("Row {}", own.sequence), look);
            frame.render_widget(prose([own.what()]), about);
        }
    }
}
