//! Writes a limb's sensors as the product's CSV.

use std::io::{self, Write};

use super::limb::column_name;
use super::{Limb, Quantity, Sensor};
use crate::signal::clock;
use crate::signal::resample::spline_at;
use crate::stats::extent;

/// A sensor's cells at each of these rising times; `None` outside its samples and in its gaps.
fn cells_at(sensor: &Sensor, time_s: &[f64]) -> Vec<Option<Vec<f64>>> {
    let period_s = clock::period_s(&sensor.time_s).unwrap_or(0.0);
    let (mut cells, mut first) = (vec![None; time_s.len()], 0);
    for run in sensor.time_s.chunk_by(|from, to| to > from && to - from < 1.5 * period_s) {
        let within =
            time_s.partition_point(|at_s| *at_s < run[0])..time_s.partition_point(|at_s| *at_s <= run[run.len() - 1]);
        let resampled = |(quantity, axis): (&Quantity, &Vec<f64>)| {
            let (values, wanted) = (&axis[first..][..run.len()], time_s[within.clone()].iter().copied());
            // Angles wrap, so they are held and not interpolated.
            let held = |at_s: f64| values[run.partition_point(|own_s| *own_s <= at_s) - 1];
            if *quantity == Quantity::Angles || run.len() < 2 {
                wanted.map(held).collect()
            } else {
                spline_at(run, values, wanted)
            }
        };
        let axes = sensor.triples.iter().flat_map(|(quantity, triple)| triple.iter().map(move |axis| (quantity, axis)));
        let axes: Vec<Vec<f64>> = axes.map(resampled).collect();
        within.clone().for_each(|at| cells[at] = Some(axes.iter().map(|axis| axis[at - within.start]).collect()));
        first += run.len();
    }
    cells
}

/// Writes every sensor on the times of the one with most samples, over the span that all share.
pub fn write(limb: &Limb, mut out: impl Write) -> io::Result<()> {
    let sensors = limb.repaired().0.sensors;
    let spans = sensors.iter().map(|sensor| extent(sensor.time_s.iter().copied()));
    let (from_s, to_s) =
        spans.fold((f64::MIN, f64::MAX), |(from_s, to_s), span| (from_s.max(span.0), to_s.min(span.1)));
    let mut time_s =
        sensors.iter().map(|sensor| &sensor.time_s).max_by_key(|own| own.len()).cloned().unwrap_or_default();
    time_s.retain(|at_s| (from_s..=to_s).contains(at_s));
    time_s.sort_by(f64::total_cmp);
    write!(out, "time_s")?;
    for sensor in &sensors {
        sensor
            .triples
            .keys()
            .flat_map(|quantity| quantity.columns())
            .try_for_each(|column| write!(out, ",{}", column_name(sensor.site, column)))?;
    }
    let cells: Vec<_> = sensors.iter().map(|sensor| cells_at(sensor, &time_s)).collect();
    for (row, at_s) in time_s.iter().enumerate() {
        write!(out, "\n{:.6}", at_s - time_s[0])?;
        for (sensor, cells) in sensors.iter().zip(&cells) {
            match &cells[row] {
                Some(values) => values.iter().try_for_each(|value| write!(out, ",{value:.5}"))?,
                None => write!(out, "{}", ",".repeat(3 * sensor.triples.len()))?,
            }
        }
    }
    writeln!(out)
}
