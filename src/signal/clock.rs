//! Recovers a device's even sampling from time stamps that jitter.

use super::filter::moving_mean;
use crate::stats::{Line, extent, median};

fn steps_over(times: &[f64], stride: usize) -> impl Iterator<Item = f64> {
    times.windows(stride + 1).map(move |run| (run[stride] - run[0]) / stride as f64)
}

/// Stamps may be rounded or arrive in bursts, so each step is a mean over several samples.
pub fn mean_steps(times: &[f64]) -> impl Iterator<Item = f64> {
    steps_over(times, (times.len() / 4).clamp(1, 24))
}

/// Whether a device could have this period. A wild clock would ask for a resampling grid of any size.
pub fn is_a_devices(period_s: &f64) -> bool {
    (1e-4..=0.5).contains(period_s)
}

/// The usual time between samples; `None` where time does not advance.
pub fn period_s(time_s: &[f64]) -> Option<f64> {
    let rough_s = median(&mean_steps(time_s).collect::<Vec<_>>());
    // Where frames are often lost the long steps are too long, and the single steps have the true period.
    let single: Vec<f64> = time_s.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let usual_s = median(&single);
    let is_multiple =
        |step_s: &&f64| **step_s > 0.5 * usual_s && ((*step_s / usual_s + 0.5).fract() - 0.5).abs() < 0.05;
    let on_a_grid = usual_s > 0.75 * rough_s && single.iter().filter(is_multiple).count() * 20 >= single.len() * 19;
    Some(if on_a_grid { usual_s } else { rough_s }).filter(|period_s| *period_s > 0.0)
}

/// Where the clock is so coarse that three or more samples usually share a stamp, spreads each such group evenly over
/// one tick. Otherwise `None`.
pub fn spread_coarse_stamps(time_s: &[f64]) -> Option<Vec<f64>> {
    let groups: Vec<&[f64]> = time_s.chunk_by(|a, b| a == b).collect();
    if groups.len() < 3 || 3 * groups.len() > time_s.len() {
        return None;
    }
    let tick_s = median(&groups.array_windows().map(|[a, b]| b[0] - a[0]).collect::<Vec<_>>());
    let usual_count = median(&groups.iter().map(|group| group.len() as f64).collect::<Vec<_>>());
    let mut spread_s = Vec::with_capacity(time_s.len());
    for (index, group) in groups.iter().enumerate() {
        let step_s = tick_s / usual_count.max(group.len() as f64);
        // A group that starts the recording, or follows a gap, holds only the end of its tick.
        let is_first = index == 0 || group[0] - groups[index - 1][0] > 1.5 * tick_s;
        let start_s = if is_first { group[0] + tick_s - step_s * group.len() as f64 } else { group[0] };
        spread_s.extend((0..group.len()).map(|sample| start_s + step_s * sample as f64));
    }
    Some(spread_s)
}

/// Strictly rising times on the even grid that best explains one unbroken run, with places left for lost frames.
pub fn even_times(time_s: &[f64], period_s: f64) -> Vec<f64> {
    let ticks = ticks(time_s, period_s, 8);
    let line = Line::fit(&ticks, time_s);
    // What the line misses over seconds is clock drift, and is kept; the rest is jitter.
    let missed: Vec<f64> = time_s.iter().zip(&ticks).map(|(at_s, tick)| at_s - line.at(*tick)).collect();
    let reach = (1.0 / period_s) as usize;
    let drift = moving_mean(&moving_mean(&missed, reach), reach);
    let mut previous_s = f64::NEG_INFINITY;
    let rising = |(tick, drift): (&f64, f64)| {
        previous_s = (line.at(*tick) + drift).max(previous_s + 0.1 * period_s);
        previous_s
    };
    ticks.iter().zip(drift).map(rising).collect()
}

/// The host's time as a line in a device's own, through the promptest arrivals, since a delay is never negative.
pub fn along_earliest(device: &[f64], arrival_s: &[f64]) -> Line {
    let block = (device.len() / 8).clamp(1, 200);
    (0..3).fold(Line::fit(device, arrival_s), |line, _| {
        let delay_s = |at: &usize| arrival_s[*at] - line.at(device[*at]);
        let earliest = |first: usize| (first..first + block).min_by(|a, b| delay_s(a).total_cmp(&delay_s(b)));
        let mut prompt: Vec<usize> = (0..device.len() / block).filter_map(|index| earliest(index * block)).collect();
        // A stall can outlast a block.
        prompt.sort_by(|a, b| delay_s(a).total_cmp(&delay_s(b)));
        prompt.truncate((prompt.len() * 4 / 5).max(2));
        let (x, y): (Vec<f64>, Vec<f64>) = prompt.iter().map(|at| (device[*at], arrival_s[*at])).unzip();
        Line::fit(&x, &y)
    })
}

/// When a device with no clock took each sample, from when they arrived: late, in bursts, and with some lost.
pub fn from_arrivals(arrival_s: &[f64]) -> Vec<f64> {
    let stride = (arrival_s.len() / 8).clamp(1, 100);
    let rough_s = median(&steps_over(arrival_s, stride).collect::<Vec<_>>());
    if arrival_s.len() < 16 || rough_s <= 0.0 {
        return arrival_s.to_vec();
    }
    // A loss or a stall spoils the pieces that it falls in, and the median passes over those.
    let counts: Vec<f64> = (0..2 * stride).map(|count| count as f64).collect();
    let slopes: Vec<f64> =
        arrival_s.chunks_exact(counts.len()).map(|piece| along_earliest(&counts, piece).slope).collect();
    let mut line = Line { offset: 0.0, slope: median(&slopes).clamp(0.5 * rough_s, 2.0 * rough_s) };
    let mut places = Vec::new();
    // The longer the reach, the longer the stall that it sees past, and the truer the period must be.
    for reach_s in [0.4, 1.5] {
        places = ticks(arrival_s, line.slope, ((reach_s / line.slope) as usize).clamp(8, 1000));
        line = along_earliest(&places, arrival_s);
    }
    places.iter().map(|place| line.at(*place)).collect()
}

/// Each sample's place on the grid. A late stamp means lost frames only if the `neighbours` after it stay late.
fn ticks(time_s: &[f64], period_s: f64, neighbours: usize) -> Vec<f64> {
    let mut ticks = vec![0.0];
    for index in 1..time_s.len() {
        let mut tick = ticks[index - 1] + 1.0;
        if time_s[index] - time_s[index - 1] > 1.5 * period_s {
            let lateness = |sample: usize, tick: f64| (time_s[sample] - time_s[index]) / period_s - tick;
            let before = (index.saturating_sub(neighbours)..index).map(|sample| lateness(sample, ticks[sample]));
            let after = (index..time_s.len()).take(neighbours);
            let after = after.map(|sample| lateness(sample, tick + (sample - index) as f64));
            // The least late stamps are the truest, since a delay is never negative.
            let lost = extent(after).0 - extent(before).0;
            // Near either end there are too few samples to tell a small loss from a late burst.
            let least = if index.min(time_s.len() - index) < neighbours / 4 { 0.06 / period_s } else { 0.7 };
            tick += if lost > least { lost.round() } else { 0.0 };
        }
        ticks.push(tick);
    }
    ticks
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn jitter_goes_and_lost_frames_keep_their_place() {
        let mut random = crate::stats::random(1, 0);
        let true_s: Vec<f64> =
            (0..3000).filter(|tick| !(1000..1004).contains(tick)).map(|tick| f64::from(tick) * 0.005).collect();
        let stamps: Vec<f64> = true_s.iter().map(|at_s| at_s + random.random_range(-0.002..0.002)).collect();
        let even = even_times(&stamps, period_s(&stamps).unwrap());
        assert!(even.iter().zip(&true_s).all(|(even, truth)| (even - truth).abs() < 3e-4));
    }

    #[test]
    fn bursts_with_one_stamp_are_spread_out() {
        let stamps: Vec<f64> = (0..900).map(|tick| f64::from(tick / 3) * 0.015).collect();
        let even = even_times(&stamps, period_s(&stamps).unwrap());
        assert!(even.windows(2).all(|pair| (pair[1] - pair[0] - 0.005).abs() < 5e-5));
    }
}
