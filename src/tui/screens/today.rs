//! The day's list.

use std::time::Duration;

use chrono::TimeDelta;
use ratatui::prelude::*;

use super::cohort::CohortList;
use super::visit;
use crate::clinic::Expected;
use crate::domain::now;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{Cursor, Listing, heading};

#[derive(Default)]
pub struct Today {
    days_ahead: i64,
    list: Vec<Expected>,
    cursor: Cursor,
}

impl Today {
    fn day(&self) -> chrono::NaiveDate {
        now().date_naive() + TimeDelta::days(self.days_ahead)
    }
}

impl Listing for Today {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Today {
    fn shown(&mut self, cx: &mut Cx<Self>) {
        let day = self.day();
        cx.ask(
            move |clinic| clinic.day_list(day),
            |this, list, _| {
                this.cursor.set_count(list.len());
                this.list = list;
            },
        );
    }

    /// Colleagues add to the list.
    fn pace(&self) -> Option<Duration> {
        Some(Duration::from_secs(60))
    }

    fn tick(&mut self, cx: &mut Cx<Self>) {
        self.shown(cx);
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        vec![
            bind::<Self>("Enter", "Visit", |this, cx| {
                visit::open(this.list[this.cursor.at].patient.id, this.day(), cx)
            })
            .when(!self.list.is_empty()),
            bind::<Self>("Left Right", "Day", |this, cx| {
                this.days_ahead += if cx.key == "Left" { -1 } else { 1 };
                this.shown(cx);
            })
            .family("←→"),
            bind("c", "Who is worse or overdue", |_, cx| cx.open(CohortList::default())),
            Self::moves(),
        ]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let area = heading(
            frame,
            area,
            &format!("{}{}", if self.days_ahead == 0 { "Today, " } else { "" }, self.day().format("%A %Y-%m-%d")),
            look,
        );
        let when_empty = "Nobody is on this day's list. Open a patient under 1, and press v.";
        self.cursor.list(frame, area, &Expected::HEADING, when_empty, look, |place| self.list[place].cells());
    }
}
