//! Who has worsened, and who is overdue. The list fills in while keys go on working.

use ratatui::prelude::*;

use super::reports::Reporting;
use super::timeline;
use crate::clinic::{Cohort, Subject};
use crate::domain::PatientId;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{Cursor, Listing, heading};

#[derive(Default)]
pub struct CohortList {
    title: String,
    is_complete: bool,
    rows: Vec<(PatientId, Vec<String>)>,
    cursor: Cursor,
}

impl CohortList {
    fn survey(so_far: Option<Cohort>, cx: &mut Cx<Self>) {
        cx.ask_aside(
            move |clinic| clinic.survey(so_far),
            |this, cohort, cx| {
                this.show(&cohort);
                if !this.is_complete {
                    Self::survey(Some(cohort), cx);
                }
            },
        );
    }

    /// Rows arrive above a selection that has been moved, which must stay on its patient.
    fn show(&mut self, cohort: &Cohort) {
        let selected = self.rows.get(self.cursor.at).filter(|_| self.cursor.at > 0).map(|(id, _)| *id);
        self.rows = cohort.rows().into_iter().map(|(patient, cells)| (patient.id, cells)).collect();
        self.cursor.set_count(self.rows.len());
        self.cursor.at = self.rows.iter().position(|(id, _)| Some(*id) == selected).unwrap_or(0);
        (self.title, self.is_complete) = (cohort.title(), cohort.is_complete());
    }
}

impl Listing for CohortList {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for CohortList {
    fn opened(&mut self, cx: &mut Cx<Self>) {
        self.title = "Cohort".into();
        Self::survey(None, cx);
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        vec![
            bind::<Self>("Enter", "Open", |this, cx| timeline::open(this.rows[this.cursor.at].0, cx))
                .when(!self.rows.is_empty()),
            self.report_key(),
            Self::moves(),
        ]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let area = heading(frame, area, &self.title, look);
        let when_empty = match self.is_complete {
            true => "Nobody with two visits has clearly worsened, and everyone was seen within a year.",
            false => "Comparing each patient's latest visits...",
        };
        self.cursor.list(frame, area, &Cohort::HEADING, when_empty, look, |place| self.rows[place].1.clone());
    }
}

impl Reporting for CohortList {
    fn subject(&self) -> Option<Subject> {
        Some(Subject::Cohort)
    }
}
