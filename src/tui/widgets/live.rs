//! A device's live trace, spectrum and signal quality.

use ratatui::prelude::*;

use super::{plot_as, prose};
use crate::device::Rig;
use crate::domain::{DrawingStyle, Modality, Task, Verdict};
use crate::figure::{Figure, live, pen};
use crate::measure::Trace;
use crate::recording::Log;
use crate::tui::theme::Look;

/// What the spectrum and the quality are taken over, and how often. They cost more than the trace.
const JUDGED_S: f64 = 5.0;
const JUDGED_EVERY_S: f64 = 0.5;

#[derive(Default)]
pub struct Live {
    trace: Option<Figure>,
    spectrum: Option<Figure>,
    /// Empty while the signal is good.
    warnings: Vec<String>,
    rate_hz: Option<f64>,
    judged_s: f64,
}

impl Live {
    /// `from_s` is when the recording began, if one is under way.
    pub fn update(&mut self, rig: &Rig, task: Task, from_s: Option<f64>) {
        let now_s = rig.now_s();
        let is_pen = rig.modality() == Modality::Pen;
        let shown_s = if is_pen && from_s.is_some() { 4.0 * JUDGED_S } else { JUDGED_S };
        self.trace = Some(live::trace(
            &rig.since((now_s - shown_s).max(from_s.filter(|_| is_pen).unwrap_or(0.0))),
            task,
            rig.centre_mm,
            now_s,
        ));
        if now_s - self.judged_s >= JUDGED_EVERY_S || self.spectrum.is_none() {
            self.judged_s = now_s;
            self.judge(rig, &rig.since(now_s - JUDGED_S), task, from_s.is_some());
        }
    }

    fn judge(&mut self, rig: &Rig, log: &Log, task: Task, is_recording: bool) {
        let recorded = log.recorded();
        let (track, now_s) = (recorded.track(), self.judged_s);
        self.spectrum = Some(pen::spectrum(&Trace::new(&track), (0.0, 2.0 * JUDGED_S)));
        self.rate_hz = track.source_hz;
        self.warnings = rig.lost().map(|reason| reason + ".").into_iter().chain(rig.notices()).collect();
        if recorded.pen().is_some() {
            let lately = || log.samples.iter().filter(|sample| sample.arrival_s > now_s - 0.5);
            let warnings = [
                (lately().next().is_none(), "The pen is not near the tablet."),
                (is_recording && lately().all(|sample| sample.touch_mm().is_none()), "The pen is off the surface."),
                (
                    is_recording && track.drawn_s() > 2.0 && track.faults.clipped_share > 0.1,
                    "The pen is still, or at the tablet's edge.",
                ),
            ];
            self.warnings.extend(warnings.into_iter().find(|(holds, _)| *holds).map(|(_, warning)| warning.into()));
        } else if now_s > JUDGED_S {
            let quality = recorded.analyse(task).quality;
            if quality.verdict != Verdict::Good {
                self.warnings.extend(quality.issues.first().map(crate::presentation::describe_issue));
            }
        }
    }

    pub fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let Some((trace, spectrum)) = self.trace.as_ref().zip(self.spectrum.as_ref()) else { return };
        let [left, right] = area.layout(&Layout::horizontal([Constraint::Fill(1); 2]).spacing(1));
        let [above, below] = right.layout(&Layout::vertical([Constraint::Fill(1), 4.into()]));
        // Encoding an image for every frame would take the processor from the recording.
        let style = look.style().min(DrawingStyle::Braille);
        plot_as(frame, left, trace, style, look);
        plot_as(frame, above, spectrum, style, look);
        let good = self
            .rate_hz
            .map_or("Waiting for a signal.".into(), |rate_hz| format!("Signal good, {rate_hz:.0} samples a second."));
        let words = if self.warnings.is_empty() {
            prose([good]).fg(look.theme.good)
        } else {
            prose(&self.warnings).fg(look.theme.warning)
        };
        frame.render_widget(words, below);
    }
}
