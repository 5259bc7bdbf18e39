//! Looking closely at one recording: a window, zoom and playback.

use std::time::{Duration, Instant};

use ratatui::prelude::*;

use super::{plot, plot_or};
use crate::domain::Viewing;
use crate::figure::{Ink, Layer, pen, views};
use crate::measure::paper::Tracing;
use crate::measure::{Trace, View};
use crate::stats::extent;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::Cx;
use crate::tui::theme::Look;

const NARROWEST_S: f64 = 1.5;
/// How much of the path stays behind the pen in playback.
const TRAIL_S: f64 = 2.5;

#[derive(Default)]
pub struct Viewer {
    view: View,
    window_s: (f64, f64),
    zoom: u32,
    /// On paper, where the enlarged part lies: from -1 to 1 across and up.
    towards: (f64, f64),
    playing_since: Option<Instant>,
    was_played: bool,
    /// Whether a rater is looking, who must see fixed axes and none of the algorithm's findings.
    is_for_rating: bool,
}

impl Viewer {
    pub fn new(view: View) -> Self {
        Self { window_s: (0.0, view.duration_s()), view, zoom: 1, towards: (0.0, -1.0), ..Self::default() }
    }

    pub fn for_rating(view: View) -> Self {
        Self { is_for_rating: true, ..Self::new(view) }
    }

    pub fn keys<S: AsMut<Self>>(&self) -> Vec<Binding<S>> {
        let narrow = |this: &mut S, cx: &mut Cx<S>| this.as_mut().frame(0.0, if cx.key == "Up" { 0.5 } else { 2.0 });
        let pan = |this: &mut S, cx: &mut Cx<S>| this.as_mut().frame(if cx.key == "Left" { -0.5 } else { 0.5 }, 1.0);
        let slide = |this: &mut S, cx: &mut Cx<S>| {
            let (towards, (across, up)) = (&mut this.as_mut().towards, super::arrow(&cx.key));
            *towards = ((towards.0 + across / 2.0).clamp(-1.0, 1.0), (towards.1 + up / 2.0).clamp(-1.0, 1.0));
        };
        let (is_paper, is_trace) = (matches!(self.view, View::Paper(_)), matches!(self.view, View::Trace(_)));
        vec![
            bind("Up Down", "Less, more time", narrow).family("↑↓").when(!is_paper),
            bind("Left Right", "Earlier, later", pan).family("←→").when(!is_paper),
            bind("Up Down Left Right", "Move the enlarged part", slide).family("←↑↓→").when(is_paper),
            bind::<S>("z", "Zoom", |this, _| this.as_mut().zoom = (this.as_mut().zoom * 2 % 15).max(1))
                .when(is_paper || is_trace),
            bind::<S>("Space", "Play", |this, _| {
                let viewer = this.as_mut();
                (viewer.playing_since, viewer.was_played) = (viewer.playing_since.xor(Some(Instant::now())), true);
            })
            .when(is_trace),
        ]
    }

    pub fn shown(&self) -> &View {
        &self.view
    }

    /// Moves the window by a share of its width, and scales that width.
    fn frame(&mut self, shift: f64, scale: f64) {
        let ((from_s, to_s), duration_s) = (self.window_s, self.view.duration_s());
        let width_s = ((to_s - from_s) * scale).max(NARROWEST_S).min(duration_s);
        let centre_s = (from_s + to_s) / 2.0 + shift * width_s;
        let from_s = (centre_s - width_s / 2.0).clamp(0.0, duration_s - width_s);
        self.window_s = (from_s, from_s + width_s);
    }

    pub fn pace(&self) -> Option<Duration> {
        self.playing_since.map(|_| Duration::from_millis(40))
    }

    pub fn viewing(&self, look: &Look) -> Viewing {
        Viewing { window_s: self.window_s, zoom: self.zoom, was_played: self.was_played, style: look.style() }
    }

    /// The window and the zoom, in words.
    pub fn state(&self) -> String {
        let ((from_s, to_s), duration_s) = (self.window_s, self.view.duration_s());
        let window = if to_s - from_s < duration_s { format!("{from_s:.1}-{to_s:.1} of") } else { "whole".into() };
        let zoom = if self.zoom > 1 { format!(", zoom x{}", self.zoom) } else { String::new() };
        match &self.view {
            View::Paper(_) => format!("on paper{zoom}"),
            View::Trace(Trace { is_scale_assumed: true, .. }) => {
                format!("{window} {duration_s:.0} s{zoom}, scale unknown")
            }
            _ => format!("{window} {duration_s:.0} s{zoom}"),
        }
    }

    /// With `shows_more`, a spectrogram takes the deviation's place, and paper shows how it was measured.
    pub fn view(&self, frame: &mut Frame, area: Rect, shows_more: bool, look: &Look) {
        match &self.view {
            View::Trace(trace) => self.trace(frame, area, trace, shows_more, look),
            View::Cycles(found) => {
                let figure = if self.is_for_rating {
                    views::plot_movement_for_rating(found, self.window_s)
                } else {
                    views::cycles(found, self.window_s, 0.0)
                };
                plot_or(frame, area, &figure, "These sensors do not show it.", look)
            }
            View::Paper(tracing) => self.paper(frame, area, tracing, shows_more, look),
        }
    }

    /// A repeated movement beside the other side's, on one scale. The right side comes first.
    pub fn beside(&self, frame: &mut Frame, area: Rect, other: &View, is_right: bool, look: &Look) {
        let (View::Cycles(own), View::Cycles(other)) = (&self.view, other) else { return };
        let span = [own, other]
            .map(|found| extent(found.values.iter().copied()))
            .iter()
            .fold(0.0, |span, (low, high)| (high - low).max(span));
        let halves: [Rect; 2] = area.layout(&Layout::horizontal([Constraint::Fill(1); 2]).spacing(1));
        for ((name, found), half) in
            ["Right", "Left"].into_iter().zip(if is_right { [own, other] } else { [other, own] }).zip(halves)
        {
            let mut figure = views::cycles(found, self.window_s, span);
            figure.title = format!("{name}: {}", found.signal.label().to_lowercase());
            plot(frame, half, &figure, look);
        }
    }

    fn paper(&self, frame: &mut Frame, area: Rect, tracing: &Tracing, shows_workings: bool, look: &Look) {
        let side = (2 * area.height.saturating_sub(1)).min(area.width / 2 + 2);
        let [left, right] = area.layout(&Layout::horizontal([side.into(), Constraint::Fill(1)]));
        plot(frame, left, &views::drawing(tracing, 1, (0.0, 0.0), shows_workings), look);
        let detail = if shows_workings {
            views::orientations(tracing)
        } else {
            views::drawing(tracing, 2 + self.zoom, self.towards, false)
        };
        plot(frame, right, &detail, look);
    }

    /// The path, the spectrum, and the deviation or the spectrogram; all four where there is room.
    fn trace(&self, frame: &mut Frame, area: Rect, trace: &Trace, prefers_spectrogram: bool, look: &Look) {
        let (from_s, to_s) = self.window_s;
        let mut deviation = pen::deviation(trace, self.window_s);
        let mut trail_s = self.window_s;
        if let Some(since) = self.playing_since {
            let at_s = from_s + since.elapsed().as_secs_f64() % (to_s - from_s);
            trail_s = ((at_s - TRAIL_S).max(from_s), at_s);
            deviation.layers.push(Layer::Line(Ink::Second, vec![(at_s, deviation.y.low), (at_s, deviation.y.high)]));
        }
        let (path, spectrum) = (pen::trajectory(trace, trail_s, self.zoom), pen::spectrum(trace, self.window_s));
        let side = (2 * area.height.saturating_sub(1)).min(if trace.is_limb { 0 } else { area.width * 9 / 20 });
        let [left, right] = area.layout(&Layout::horizontal([side.into(), Constraint::Fill(1)]).spacing(1));
        plot_or(frame, left, &path, "Nothing was drawn.", look);
        let spectrogram = || pen::spectrogram(trace, self.window_s);
        let stacked = match (area.height >= 30, prefers_spectrogram) {
            (true, _) => vec![(5, deviation), (4, spectrum), (3, spectrogram())],
            (_, true) => vec![(1, spectrogram()), (1, spectrum)],
            _ => vec![(3, deviation), (2, spectrum)],
        };
        // An odd height puts the deviation's zero in the middle of a row.
        let shares: u16 = stacked.iter().map(|(share, _)| share).sum();
        let first = Constraint::Length((area.height * stacked[0].0 / shares).saturating_sub(1) | 1);
        let others = stacked[1..].iter().map(|(share, _)| Constraint::Fill(*share));
        let rows = Layout::vertical([first].into_iter().chain(others)).split(right);
        rows.iter()
            .zip(&stacked)
            .for_each(|(row, (_, figure))| plot_or(frame, *row, figure, "There is too little to chart.", look));
    }
}
