//! The chart of a walk, with its gait events and freezing episodes.

use std::ops::Range;

use super::{Axis, Figure, Ink, Layer};
use crate::measure::Repetition;
use crate::stats::extent;

/// The heights of the event ticks, of the freezing bar and of the space around each, as fractions of the signal's range.
const TICK_HEIGHT: f64 = 0.1;
const BAR_HEIGHT: f64 = 0.08;
const SPACING: f64 = 0.06;

/// The foot's angle over seconds. Each kind of mark has its own row, so that none depends on colour: toe-offs above the
/// trace, heel strikes below it, and freezing episodes at the bottom. `min_range` lets two sides share a scale.
pub fn plot_walk(walk: &Repetition, (start_s, end_s): (f64, f64), min_range: f64) -> Figure {
    let to_seconds = |index: usize| index as f64 / Repetition::RATE_HZ;
    let to_index = |time_s: f64| ((time_s * Repetition::RATE_HZ) as usize).min(walk.values.len());
    let window = to_index(start_s)..to_index(end_s);
    let clip = |range: Range<usize>| range.start.max(window.start)..range.end.min(window.end);
    let create_trace = |ink: Ink, range: Range<usize>| {
        Layer::Line(ink, clip(range).map(|index| (to_seconds(index), walk.values[index])).collect())
    };

    let (low, high) = if walk.values.is_empty() { (0.0, 1.0) } else { extent(walk.values.iter().copied()) };
    let range = min_range.max(high - low).max(1e-3);
    let toe_off_row = low + (1.0 + SPACING) * range;
    let heel_strike_row = low - (SPACING + TICK_HEIGHT) * range;
    let bar_top = heel_strike_row - SPACING * range;

    let mut layers = vec![create_trace(Ink::Guide, window.clone())];
    for swing in &walk.cycles {
        layers.push(create_trace(Ink::Main, swing.start..swing.end + 1));
        for (index, row) in [(swing.start, toe_off_row), (swing.end, heel_strike_row)] {
            if window.contains(&index) {
                let time_s = to_seconds(index);
                layers.push(Layer::Line(Ink::Second, vec![(time_s, row), (time_s, row + TICK_HEIGHT * range)]));
            }
        }
    }
    for freeze in walk.freezes.iter().map(|freeze| clip(freeze.clone())).filter(|freeze| !freeze.is_empty()) {
        layers.push(Layer::Area(Ink::Alert, [freeze.start, freeze.end].map(|end| (to_seconds(end), bar_top)).into()));
        layers.push(create_trace(Ink::Alert, freeze));
    }
    let title = format!("{} (toe-off above, heel strike below, bar: freeze)", walk.signal.label());
    let mut time_axis = Axis::linear(start_s, end_s);
    for (_, label) in &mut time_axis.ticks {
        label.push_str(" s");
    }
    let angle_axis = Axis::linear(bar_top - BAR_HEIGHT * range, toe_off_row + TICK_HEIGHT * range);
    Figure { marks_overflow: false, ..Figure::new(title, time_axis, angle_axis, layers) }
}

#[cfg(test)]
mod tests {
    use super::super::{Pixel, Raster, views};
    use super::*;
    use crate::domain::Task;
    use crate::measure::View;
    use crate::synth::gait::WalkPlan;

    #[test]
    fn events_and_freezes_have_their_own_rows_and_are_hidden_from_raters() {
        // The Braille dots that an 80x24 terminal leaves for the plot.
        const WIDTH: usize = 140;
        const HEIGHT: usize = 56;
        let plan = WalkPlan { freezing_episodes: 1, ..WalkPlan::default() };
        let walk = plan.simulate();
        let View::Cycles(repetition) = View::of(&walk.log.recorded(), Task::Gait) else { panic!("expected cycles") };
        let window_s = (0.0, plan.duration_s);
        let raster = Raster::new(&views::cycles(&repetition, window_s, 0.0), WIDTH, HEIGHT);
        let list_columns =
            |row: usize, ink: Ink| (0..WIDTH).filter(|x| raster.at(*x, row) == Pixel::Ink(ink)).collect::<Vec<_>>();
        assert_eq!(list_columns(0, Ink::Second).len(), walk.strides.len());
        assert_eq!(list_columns(HEIGHT * 6 / 7, Ink::Second).len(), walk.strides.len());
        let bar = list_columns(HEIGHT - 1, Ink::Alert);
        for (column, expected_s) in [(bar[0], walk.freezes_s[0].start), (bar[bar.len() - 1], walk.freezes_s[0].end)] {
            assert!((column as f64 / WIDTH as f64 * plan.duration_s - expected_s).abs() < 1.0);
        }

        let blind = views::plot_movement_for_rating(&repetition, window_s);
        assert!(matches!(blind.layers[..], [Layer::Line(Ink::Main, _)]) && !blind.title.contains("freez"));
    }
}
