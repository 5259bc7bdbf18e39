//! Charts of many recordings: a patient's trend, and how a model is doing.

use chrono::{Datelike, Months, NaiveDate};

use super::{Axis, Figure, Ink, Layer, Points, Warp};
use crate::care::Level;
use crate::care::change::Point;
use crate::stats::extent;

/// One hand's results over time.
pub struct Trend {
    pub title: String,
    pub points: Vec<Point>,
    /// The visit before the latest, and the ratio within which a patient varies.
    pub band: Option<(Point, f64)>,
}

fn date_axis((first, last): (NaiveDate, NaiveDate)) -> Axis {
    let day = |date: NaiveDate| f64::from(date.num_days_from_ce());
    let margin = (0.03 * (day(last) - day(first))).max(1.0);
    let years = std::iter::successors(first.with_ordinal(1), |date| date.checked_add_months(Months::new(12)));
    let years = years.skip(1).take_while(|date| *date <= last).map(|date| (day(date), date.year().to_string()));
    let mut ticks: Vec<_> = years.collect();
    if ticks.len() < 2 {
        ticks = [last, first].map(|date| (day(date), date.to_string())).into();
    }
    Axis { low: day(first) - margin, high: day(last) + margin, warp: Warp::Linear, ticks }
}

/// Results by day on shared axes, with an upright line at each change of treatment. A detection limit is drawn as a
/// stroke from the limit down, and a visit that was too severe is marked at the top.
pub fn trends<const N: usize>(trends: [Trend; N], treatment_changes: &[NaiveDate]) -> [Figure; N] {
    let points = || trends.iter().flat_map(|trend| &trend.points);
    let sizes = || points().filter_map(|point| point.level.size());
    let (least, most) = if sizes().next().is_some() { extent(sizes()) } else { (1.0, 1.0) };
    // Day-to-day variation is twofold, so a narrower axis would make it look like change.
    let (floor, top) = (least.max(1e-3) / 2.5, most.max(1e-3) * 2.5);
    let mut y = Axis::new(floor, top, Warp::Log, &[1.0, 10.0, 0.1, 100.0, 5.0, 0.5, 2.0, 20.0, 0.2, 50.0, 0.05, 500.0]);

    y.ticks.splice(..0, points().any(|point| point.level == Level::TooSevere).then(|| (top, "severe".into())));
    let days = || points().map(|point| point.day);
    let (first, last) = (days().min().unwrap_or_default(), days().max().unwrap_or_default());
    let day = |date: NaiveDate| f64::from(date.num_days_from_ce());
    let place = |point: &Point| match point.level {
        Level::Size(size) | Level::Below(size) => (day(point.day), size),
        Level::TooSevere => (day(point.day), top),
    };
    trends.map(|Trend { title, points, band }| {
        let changes = treatment_changes.iter().filter(|date| (first..=last).contains(date));
        let mut layers: Vec<_> =
            changes.map(|date| Layer::Line(Ink::Guide, vec![(day(*date), floor), (day(*date), top)])).collect();
        if let Some((since, size, ratio)) =
            band.and_then(|(before, ratio)| Some((before.day, before.level.size()?, ratio)))
        {
            let edge = |size: f64| {
                Layer::Line(Ink::Guide, [since, last].map(|date| (day(date), size.clamp(floor, top))).into())
            };
            layers.extend([size / ratio, size * ratio].map(edge));
        }
        let severe = points.iter().filter(|point| point.level == Level::TooSevere).map(place).collect();
        let (limits, points): (Vec<Point>, Vec<Point>) =
            points.into_iter().partition(|point| matches!(point.level, Level::Below(_)));
        layers.extend(limits.iter().map(|point| Layer::Line(Ink::Second, vec![place(point), (day(point.day), floor)])));
        let points: Points = points.iter().map(place).collect();
        layers.extend([
            Layer::Line(Ink::Main, points.clone()),
            Layer::Dots(Ink::Second, points),
            Layer::Dots(Ink::Alert, severe),
        ]);
        Figure::new(title, date_axis((first, last)), y.clone(), layers)
    })
}

/// A challenge's improvement in per cent, over minutes since the dose.
pub fn time_course(name: &str, points: Points, threshold_pct: Option<f64>) -> Figure {
    let (end, (least, _)) =
        (points.last().map_or(1.0, |point| point.0.max(1.0)), extent(points.iter().map(|point| point.1)));
    let mut layers = Vec::from_iter(threshold_pct.map(|pct| Layer::Line(Ink::Guide, vec![(0.0, pct), (end, pct)])));
    layers.extend([Layer::Line(Ink::Main, points.clone()), Layer::Dots(Ink::Second, points)]);
    Figure::new(
        format!("{name}: % improvement, over minutes"),
        Axis::linear(0.0, end),
        Axis::linear(least.min(0.0), 100.0),
        layers,
    )
}

/// Each point is a held-out label and its prediction.
pub fn predicted_against_rated(points: &[(f64, f64)]) -> Figure {
    let top = extent(points.iter().flat_map(|(label, prediction)| [*label, *prediction])).1.ceil().max(1.0);
    let layers = vec![Layer::Line(Ink::Guide, vec![(0.0, 0.0), (top, top)]), Layer::Dots(Ink::Main, points.to_vec())];
    Figure::new("Predicted, over rated (held out)", Axis::linear(0.0, top), Axis::linear(0.0, top), layers)
}

pub fn error_curve(errors: &[f64], steps: u32) -> Figure {
    let points: Points = errors.iter().zip(1..).map(|(error, step)| (f64::from(step), *error)).collect();
    let (least, most) = if errors.is_empty() { (0.0, 1.0) } else { extent(errors.iter().copied()) };
    let (x, y) = (Axis::linear(0.0, f64::from(steps.max(4))), Axis::linear(0.9 * least, 1.1 * most));
    Figure::new("Held-out error, points, over steps", x, y, vec![Layer::Line(Ink::Main, points)])
}
