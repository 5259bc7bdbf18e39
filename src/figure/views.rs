//! The views of a paper spiral and of a repeated movement.

use super::{Axis, Figure, Ink, Layer, Points, Warp, gait, study};
use crate::measure::paper::Tracing;
use crate::measure::{Cycle, MovementSignal, Repetition};
use crate::stats::extent;

/// The line as it was taken, about a point that is `towards` of the way from the middle to the edge. With
/// `shows_workings`, also the centre.
pub fn drawing(tracing: &Tracing, zoom: u32, towards: (f64, f64), shows_workings: bool) -> Figure {
    let (reach, [x, y]) = (0.52 * tracing.diameter / f64::from(zoom), tracing.middle);
    let upright = |points: &[[f64; 2]]| points.iter().map(|[x, y]| (*x, -y)).collect::<Points>();
    let mut layers = vec![Layer::Specks(Ink::Main, upright(&tracing.line))];
    if shows_workings {
        let ([x, y], arm) = (tracing.centre, 0.03 * tracing.diameter);
        let cross = [[[x - arm, y], [x + arm, y]], [[x, y - arm], [x, y + arm]]];
        layers.extend(cross.map(|ends| Layer::Line(Ink::Alert, upright(&ends))));
    }
    let axis = |middle: f64, towards: f64| {
        let centre = middle + towards * (0.52 * tracing.diameter - reach);
        Axis::new(centre - reach, centre + reach, Warp::Linear, &[])
    };
    let title = tracing.mm_per_pixel.map_or("Scale unknown".into(), |mm| format!("{:.0} mm square", 2.0 * reach * mm));
    Figure {
        is_square: true,
        marks_overflow: false,
        ..Figure::new(title, axis(x, towards.0), axis(-y, towards.1), layers)
    }
}

/// In a square of 160 mm, where the scale is known and it fits.
pub fn drawing_at_one_scale(tracing: &Tracing) -> Figure {
    const FIELD_MM: f64 = 160.0;
    let figure = drawing(tracing, 1, (0.0, 0.0), false);
    let Some(reach) =
        tracing.mm_per_pixel.map(|mm| FIELD_MM / 2.0 / mm).filter(|reach| *reach > tracing.diameter / 2.0)
    else {
        return figure;
    };
    let [x, y] = [tracing.middle[0], -tracing.middle[1]]
        .map(|middle| Axis::new(middle - reach, middle + reach, Warp::Linear, &[]));
    Figure { title: format!("{FIELD_MM} mm square"), x, y, ..figure }
}

pub fn orientations(tracing: &Tracing) -> Figure {
    let figure = study::histogram("Share of the line, over degrees off course", (-90.0, 90.0), &tracing.histogram());
    Figure {
        x: Axis::new(-90.0, 90.0, Warp::Linear, &[0.0, -90.0, 90.0, -45.0, 45.0]),
        y: Axis::linear(0.0, 0.6),
        ..figure
    }
}

/// The movement alone, over seconds, on an axis that is the same for every recording of its kind.
pub fn plot_movement_for_rating(repetition: &Repetition, (from_s, to_s): (f64, f64)) -> Figure {
    let (low, high) = extent(repetition.values.iter().copied());
    let middle = (low + high) / 2.0;
    // An angle has no absolute zero, so it is centred.
    let (y, offset) = match repetition.signal {
        MovementSignal::FingerSeparation => (Axis::linear(0.0, 160.0), 0.0),
        MovementSignal::Angle | MovementSignal::FootPitch => (Axis::linear(-60.0, 60.0), middle),
        MovementSignal::ForearmRotation => (Axis::linear(-100.0, 100.0), middle),
        MovementSignal::FootHeading => (Axis::linear(-200.0, 200.0), middle),
        MovementSignal::UpwardSpeed => (Axis::linear(-1.5, 1.5), 0.0),
        MovementSignal::Acceleration => (Axis::linear(-20.0, 20.0), middle),
    };
    let samples = repetition.values.iter().enumerate();
    let points = samples
        .map(|(index, value)| (index as f64 / Repetition::RATE_HZ, value - offset))
        .filter(|(time_s, _)| (from_s..=to_s).contains(time_s));
    let title = format!("{}, over seconds", repetition.signal.label());
    Figure::new(title, Axis::linear(from_s, to_s), y, vec![Layer::Line(Ink::Main, points.collect())])
}

/// Opening and closing in two inks, each peak's number, the decrement line, and a stroke at each pause and hesitation.
/// `span` is the least range of the axis, for two sides on one scale. A walk has its own chart.
pub fn cycles(found: &Repetition, (from_s, to_s): (f64, f64), span: f64) -> Figure {
    if matches!(found.signal, MovementSignal::FootPitch | MovementSignal::FootHeading) {
        return gait::plot_walk(found, (from_s, to_s), span);
    }
    let Repetition { values, cycles, pauses, hesitations, .. } = found;
    let point = |place: usize| (place as f64 / Repetition::RATE_HZ, values[place]);
    let place = |at_s: f64| ((at_s * Repetition::RATE_HZ) as usize).min(values.len());
    let window = place(from_s)..place(to_s);
    let line = |ink: Ink, places: std::ops::Range<usize>| {
        Layer::Line(ink, (places.start.max(window.start)..places.end.min(window.end)).map(point).collect())
    };
    let (low, high) = if values.is_empty() { (0.0, 1.0) } else { extent(values.iter().copied()) };
    let span = span.max(high - low).max(1e-3);
    let (floor, top) = (low - 0.12 * span, low + 1.12 * span);
    let mut layers = vec![line(Ink::Guide, window.clone())];
    layers.extend(found.phases().flat_map(|[opening, closing]| [line(Ink::Main, opening), line(Ink::Second, closing)]));
    layers.extend(
        pauses
            .iter()
            .map(|pause| Layer::Line(Ink::Alert, [pause.start, pause.end].map(|end| (point(end).0, floor)).into())),
    );
    layers.extend(
        hesitations
            .iter()
            .map(|at| Layer::Line(Ink::Alert, vec![(point(*at).0, top), (point(*at).0, top - 0.1 * span)])),
    );
    if let [first, _, .., last] = cycles[..] {
        let tops = Repetition::trend(
            &cycles.iter().map(|Cycle { start, peak, .. }| values[*peak].max(values[*start])).collect::<Vec<_>>(),
        );
        let ends =
            [(first.peak, 0), (last.peak, cycles.len() - 1)].map(|(at, number)| (point(at).0, tops.at(number as f64)));
        layers.extend((first.peak < first.end).then(|| Layer::Line(Ink::Guide, ends.into())));
    }
    // Numbers go under the peaks that they count, the last and the fifths first.
    let mut ticks: Vec<(usize, f64)> = cycles
        .iter()
        .zip(1..)
        .filter(|(cycle, _)| window.contains(&cycle.peak))
        .map(|(cycle, number)| (number, point(cycle.peak).0))
        .collect();
    ticks.sort_by_key(|(number, _)| (*number != cycles.len(), number % 10 != 0, number % 5 != 0));
    let x = Axis {
        low: from_s,
        high: to_s,
        warp: Warp::Linear,
        ticks: ticks.into_iter().map(|(number, at_s)| (at_s, number.to_string())).collect(),
    };
    Figure {
        marks_overflow: false,
        ..Figure::new(
            format!("{}, by cycle (_ pause, ' hesitation)", found.signal.label()),
            x,
            Axis::linear(floor, top),
            layers,
        )
    }
}
