//! Background jobs, as they go.

use std::time::Duration;

use ratatui::prelude::*;

use crate::clinic::Action;
use crate::figure::charts::error_curve;
use crate::registry::{Job, JobState};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::sections::go_to;
use crate::tui::terms::{self, Terms};
use crate::tui::theme::Look;
use crate::tui::widgets::{Cursor, Listing, heading, plot, prose, sparkline};

#[derive(Default)]
pub struct Jobs {
    jobs: Vec<Job>,
    cursor: Cursor,
}

impl Jobs {
    /// The selection stays on its job as new ones arrive above it.
    fn take(&mut self, jobs: Vec<Job>, _: &mut Cx<Self>) {
        let selected = self.jobs.get(self.cursor.at).map(|job| job.id);
        (self.cursor.at, self.cursor.count) =
            (jobs.iter().position(|job| Some(job.id) == selected).unwrap_or(0), jobs.len());
        self.jobs = jobs;
    }

    fn cancel(&mut self, cx: &mut Cx<Self>) {
        let id = self.jobs[self.cursor.at].id;
        cx.change("Cancelled. Retry goes on from its last finished step.", move |clinic| clinic.cancel_job(id));
    }

    fn retry(&mut self, cx: &mut Cx<Self>) {
        let id = self.jobs[self.cursor.at].id;
        cx.change("Queued again.", move |clinic| clinic.retry_job(id));
    }
}

impl Listing for Jobs {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }
}

impl Screen for Jobs {
    const TERMS: Terms = terms::MODELS;

    fn shown(&mut self, cx: &mut Cx<Self>) {
        cx.ask(|clinic| clinic.jobs(), Self::take);
    }

    fn pace(&self) -> Option<Duration> {
        Some(Duration::from_millis(if self.jobs.iter().any(Job::is_live) { 250 } else { 2000 }))
    }

    fn tick(&mut self, cx: &mut Cx<Self>) {
        cx.ask_aside(|clinic| clinic.jobs(), Self::take);
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let holds = |test: fn(&Job) -> bool| self.jobs.get(self.cursor.at).is_some_and(test);
        vec![
            bind::<Self>("Enter", "See the models", |_, cx| go_to(cx, "Models")).when(holds(|job| job.model.is_some())),
            bind("x", "Cancel", Self::cancel).needs(Action::ManageJobs).when(holds(Job::is_live)),
            bind("r", "Retry", Self::retry)
                .needs(Action::ManageJobs)
                .when(holds(|job| matches!(job.state, JobState::Failed | JobState::Cancelled))),
            Self::moves(),
        ]
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let area = heading(frame, area, "Jobs go on after you leave", look);
        let rows = (self.jobs.len() as u16 + 1).min(area.height * 2 / 5);
        let [list, status, curve] =
            area.layout(&Layout::vertical([rows.into(), 2.into(), Constraint::Fill(1)]).spacing(1));
        self.cursor.list(
            frame,
            list,
            &Job::HEADING,
            "Training runs here. An admin starts it under 4.",
            look,
            |place| self.jobs[place].cells(),
        );
        let Some(job) = self.jobs.get(self.cursor.at) else { return };
        if let Some(reason) = &job.failed_because {
            frame.render_widget(prose([format!("Failed: {reason}.")]).fg(look.theme.error), status);
        } else if job.is_live() {
            let width = usize::from(status.width);
            let done = (width * job.steps_done as usize / job.steps.max(1) as usize).min(width);
            let bar =
                Line::from(vec!["█".repeat(done).fg(look.theme.main), "░".repeat(width - done).fg(look.theme.border)]);
            let spectrum = sparkline(&job.sparkline_in_hand, 24, look).fg(look.theme.second);
            let in_hand = Line::from_iter(
                (!spectrum.content.is_empty())
                    .then(|| ["Recording in hand, 2-14 Hz: ".into(), spectrum])
                    .into_iter()
                    .flatten(),
            );
            frame.render_widget(Text::from(vec![bar, in_hand]), status);
        }
        if job.errors.len() > 1 {
            plot(frame, curve, &error_curve(&job.errors, job.steps), look);
        }
    }
}
