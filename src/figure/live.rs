//! What a device is sending right now.

use super::{Axis, Figure, Ink, Layer, Points, Warp};
use crate::domain::{Modality, Task};
use crate::recording::{Log, Sample};
use crate::stats::sd;

/// How much of a limb's movement is in view.
const SHOWN_S: f64 = 5.0;

/// `centre_mm` is where a tablet's template lies.
pub fn trace(log: &Log, task: Task, centre_mm: (f64, f64), now_s: f64) -> Figure {
    let recent =
        |stream: usize| log.samples.iter().filter(move |one| one.stream == stream && one.arrival_s > now_s - SHOWN_S);
    let time = Axis::linear(-SHOWN_S, 0.0);
    match log.streams.first().map(|stream| stream.modality) {
        Some(Modality::Tracker) => {
            // A hemisphere flip changes only the signs.
            let apart = |(thumb, index): (&Sample, &Sample)| {
                let (a, b) = thumb.values[0].zip(index.values[0])?;
                let distance_mm = |sign: f64| (0..3).map(|axis| (a[axis] - sign * b[axis]).powi(2)).sum::<f64>().sqrt();
                Some((index.arrival_s - now_s, distance_mm(1.0).min(distance_mm(-1.0))))
            };
            let line = Layer::Line(Ink::Main, recent(0).zip(recent(1)).filter_map(apart).collect());
            Figure::new("Finger separation, mm", time, Axis::linear(0.0, 160.0), vec![line])
        }
        Some(Modality::Inertial) => {
            let (lanes, scale) = (log.streams.len() as f64, Axis::new(-1000.0, 1000.0, Warp::Asinh(10.0), &[]));
            let lane = |stream: usize| {
                let along = |axis: usize| {
                    recent(stream)
                        .filter_map(|one| Some((one.arrival_s, one.values[1].or(one.values[0])?[axis])))
                        .collect::<Points>()
                };
                let spread = |points: &Points| sd(&points.iter().map(|(_, rate)| *rate).collect::<Vec<_>>());
                let liveliest = (0..3).map(along).max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or_default();
                let placed = |(at_s, rate): (f64, f64)| {
                    (at_s - now_s, lanes - 1.0 - stream as f64 + scale.share(rate).clamp(0.0, 1.0))
                };
                Layer::Line([Ink::Main, Ink::Second][stream % 2], liveliest.into_iter().map(placed).collect())
            };
            let names = log.streams.iter().map(|stream| stream.site.map_or("sensor".into(), |site| site.to_string()));
            let ticks = names.zip(0..).map(|(name, place)| (lanes - 0.5 - f64::from(place), name)).collect();
            let y = Axis { low: 0.0, high: lanes, warp: Warp::Linear, ticks };
            Figure::new("Each sensor, over seconds", time, y, (0..log.streams.len()).map(lane).collect())
        }
        _ => {
            let template = (0..=720).map(|step| task.template_point(f64::from(step) / 720.0)).map(|(x, y)| (x, -y));
            let placed = |one: &Sample| one.values[0].map(|[x, y, _]| (x - centre_mm.0, centre_mm.1 - y));
            let strokes = log
                .samples
                .chunk_by(|a, b| a.touch_mm().is_some() == b.touch_mm().is_some() && b.arrival_s - a.arrival_s < 0.15);
            let inked = strokes.filter(|stroke| stroke[0].touch_mm().is_some());
            let mut layers = vec![Layer::Line(Ink::Guide, template.collect())];
            layers.extend(inked.map(|stroke| Layer::Line(Ink::Main, stroke.iter().filter_map(placed).collect())));
            layers.push(Layer::Dots(Ink::Second, log.samples.last().and_then(placed).into_iter().collect()));
            let reach_mm = 0.65 * task.template_mm().unwrap_or(130.0);
            let axis = Axis::new(-reach_mm, reach_mm, Warp::Linear, &[]);
            Figure { is_square: true, ..Figure::new("Pen over the template", axis.clone(), axis, layers) }
        }
    }
}
