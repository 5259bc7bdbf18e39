//! The tremor's size and its number of cycles, from the inner and outer edges of each turn.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::ops::Range;

use super::Tracing;
use super::polar::{polar, solve};
use crate::measure::MissingReason;
use crate::signal::cycles::turning_points;
use crate::signal::filter::{Butterworth, moving_mean};
use crate::simd::dot;
use crate::stats::{extent, mean, median, rms, running_median};

/// For each turn.
const RAYS: usize = 720;
/// A smaller ripple, in pixels, is the edge of the line.
const ROUGHNESS: f64 = 2.0;
/// The longest wave that counts as tremor: a ninth of a turn.
const MAX_WAVELENGTH_RAYS: usize = RAYS / 9;
/// 3 Hz, where three turns take 10 s. Paper has no clock, so the tremor band is set in cycles per turn.
const MIN_CYCLES_PER_TURN: f64 = 10.0;
/// Waves of a given size imply a spread of directions. A line with under this share of it does not have those waves.
const MIN_SPREAD_RATIO: f64 = 0.4;

#[derive(Clone, Copy)]
pub struct Waves {
    /// Peak to peak in pixels, along the tremor's own axis.
    pub amplitude: f64,
    pub cycles: Result<f64, MissingReason>,
}

#[derive(Clone, Copy)]
pub struct Oscillation {
    /// Peak to peak in pixels, whether or not the oscillation is regular.
    pub band_amplitude: f64,
    pub tremor: Result<Waves, MissingReason>,
}

/// The line's band of ink, ray by ray from the centre outward.
struct Band {
    /// Each ray's number, and the radius of the band's smoothed middle.
    path: Vec<(i64, f64)>,
    /// The offsets of the two edges from `path`.
    inner: Vec<f64>,
    outer: Vec<f64>,
    pitch: f64,
}

/// The terms of [`fit_amplitude`] for a ray, the squared peak-to-peak size there, and a weight.
type SizeRow = ([f64; 3], f64, f64);

/// The radii of the ink on one ray, in order.
struct Ray {
    radii: Vec<f64>,
    /// The sum of the radii before each place.
    sums: Vec<f64>,
}

impl Ray {
    fn new(mut radii: Vec<f64>) -> Self {
        radii.sort_by(f64::total_cmp);
        let mut sum = 0.0;
        let sums = std::iter::once(&0.0).chain(&radii).map(|radius| (sum += radius, sum).1).collect();
        Self { radii, sums }
    }

    fn within(&self, radius: f64, reach: f64) -> Range<usize> {
        let end = self.radii.partition_point(|own| own - radius < reach);
        self.radii.partition_point(|own| radius - own >= reach).min(end)..end
    }

    /// The offsets from `radius` of the ink within `reach` of it.
    fn near(&self, radius: f64, reach: f64) -> impl Iterator<Item = f64> {
        self.radii[self.within(radius, reach)].iter().map(move |own| own - radius)
    }

    /// The sum of those offsets, and their count.
    fn pull(&self, radius: f64, reach: f64) -> (f64, f64) {
        let within = self.within(radius, reach);
        (self.sums[within.end] - self.sums[within.start] - radius * within.len() as f64, within.len() as f64)
    }
}

struct Rays(Vec<Ray>);

impl Rays {
    fn of(tracing: &Tracing) -> Self {
        let mut rays = vec![Vec::new(); RAYS];
        for (radius, turns) in tracing.ink.iter().map(|point| polar(*point, tracing.centre)) {
            rays[(turns * RAYS as f64) as usize].push(radius);
        }
        Self(rays.into_iter().map(Ray::new).collect())
    }

    fn at(&self, ray: i64) -> &Ray {
        &self.0[ray.rem_euclid(RAYS as i64) as usize]
    }

    /// The distance between turns: the first peak of the ink's likeness to itself along a ray.
    fn pitch(&self, radius: f64) -> Option<f64> {
        const BINS: usize = 160;
        let mut likeness = vec![0.0; BINS];
        for sector in self.0.chunks(RAYS / 24) {
            let shares = crate::stats::histogram(
                sector.iter().flat_map(|ray| &ray.radii).map(|own| (*own, own.max(0.1 * radius).recip())),
                (0.0, 1.3 * radius),
                BINS,
            );
            likeness.iter_mut().enumerate().for_each(|(lag, sum)| *sum += dot(&shares, &shares[lag..]));
        }
        let likeness = moving_mean(&likeness, 2);
        let turns = turning_points(&likeness, |_| 0.04 * likeness[0]);
        let (trough, peak) = (*turns.get(1)?, *turns.get(2)?);
        (likeness[peak] > 1.25 * likeness[trough]).then(|| 1.3 * radius * peak as f64 / BINS as f64)
    }

    /// The middle of the band of ink, ray by ray from `start`, until it runs out. `step` is 1 or -1.
    fn follow(&self, (mut ray, mut radius): (i64, f64), step: i64, pitch: f64, least: f64) -> (Vec<(i64, f64)>, f64) {
        let (mut path, mut blank, mut corrected) = (Vec::new(), 0, 0.0);
        while blank < RAYS / 8 && radius > least && path.len() < 30 * RAYS {
            let ahead =
                |rays: i64| self.at(ray + rays).pull(radius + pitch * rays as f64 / RAYS as f64, 0.4 * pitch.abs());
            let (sum, count) =
                (-16..=16).step_by(2).map(ahead).fold((0.0, 0.0), |all, own| (all.0 + own.0, all.1 + own.1));
            let correction = 0.12 * sum / f64::max(count, 1.0);
            blank = if self.at(ray).near(radius, pitch.abs() / 2.0).next().is_some() { 0 } else { blank + 1 };
            path.push((ray, radius));
            (ray, radius, corrected) = (
                ray + step,
                radius + step as f64 * pitch / RAYS as f64 + correction,
                corrected + step as f64 * correction,
            );
        }
        path.truncate(path.len() - blank);
        (path, corrected)
    }

    /// For each place on the path, how far its band reaches inward and outward: to the widest gap before the next turn.
    fn reaches(&self, path: &[(i64, f64)], pitch: f64) -> Vec<(f64, f64)> {
        let bit = |off: f64| 1u64 << ((32.0 + 32.0 * off / pitch) as u32).min(63);
        let inked: Vec<u64> = path
            .iter()
            .map(|(ray, radius)| self.at(*ray).near(*radius, pitch).fold(0, |bits, off| bits | bit(off)))
            .collect();
        let widest_gap = |bits: u32| {
            let (steps, is_blank) = ((0..32).collect::<Vec<u32>>(), |step: &u32| bits >> step & 1 == 0);
            let gaps = steps
                .chunk_by(|a, b| is_blank(a) == is_blank(b))
                .filter(|run| is_blank(&run[0]) && run[run.len() - 1] > 4);
            gaps.max_by_key(|run| run.len())
                .map_or(0.5, |run| (f64::from(run[0]) + run.len().min(6) as f64 / 2.0) / 32.0)
                * pitch
        };
        let reach = |at: usize| {
            let bits = inked[at.saturating_sub(20)..(at + 21).min(inked.len())].iter().fold(0, |all, bits| all | bits);
            (-widest_gap((bits as u32).reverse_bits()), widest_gap((bits >> 32) as u32))
        };
        (0..path.len()).map(reach).collect()
    }

    /// From the centre outward. Of the two ways to wind, the true one needs less correcting.
    fn unwind(&self, radius: f64, pitch: f64) -> Vec<(i64, f64)> {
        let nearest = |ray: i64| self.at(ray).near(0.55 * radius, radius).min_by(|a, b| a.abs().total_cmp(&b.abs()));
        let Some(start) = (0..RAYS as i64).find_map(|ray| Some((ray, 0.55 * radius + nearest(ray)?))) else {
            return Vec::new();
        };
        let wound = |way: i64| {
            let [(mut inward, one), (outward, other)] =
                [-way, way].map(|step| self.follow(start, step, way as f64 * pitch, 0.15 * radius));
            inward.reverse();
            inward.extend(outward.into_iter().skip(1));
            ((one + other).abs() / inward.len().max(1) as f64, inward)
        };
        [1, -1].map(wound).into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, path)| path).unwrap_or_default()
    }
}

fn trace_band(tracing: &Tracing) -> Result<Band, MissingReason> {
    let (rays, radius) = (Rays::of(tracing), tracing.diameter / 2.0);
    let pitch = rays.pitch(radius).ok_or(MissingReason::Tangled)?;
    let path = Some(rays.unwind(radius, pitch)).filter(|path| path.len() > RAYS).ok_or(MissingReason::Tangled)?;
    let course = moving_mean(&path.iter().map(|(_, radius)| *radius).collect::<Vec<_>>(), RAYS / 24);
    let (path, mut last) =
        (path.iter().zip(&course).map(|((ray, _), radius)| (*ray, *radius)).collect::<Vec<_>>(), (0.0, 0.0));
    let edges = |((ray, radius), (inward, outward)): (&(i64, f64), (f64, f64))| {
        let own = rays.at(*ray).near(*radius, pitch).filter(|off| (inward..outward).contains(off));
        last = Some(extent(own)).filter(|(low, high)| low <= high).unwrap_or(last);
        last
    };
    let (inner, outer): (Vec<f64>, Vec<f64>) = path.iter().zip(rays.reaches(&path, pitch)).map(edges).unzip();
    Ok(Band { path, inner, outer, pitch })
}

fn compute_axis_terms(ray: i64) -> [f64; 3] {
    let (sin, cos) = (2.0 * TAU * ray as f64 / RAYS as f64).sin_cos();
    [1.0, cos, sin]
}

/// Only the part across the line shows. For a tremor along one axis, its square varies twice in each turn.
fn fit_amplitude(rows: &[SizeRow]) -> f64 {
    let mut fit = solve(rows);
    // Where two turns touch, a size is an outlier, and must not pull the fit.
    for _ in 0..3 {
        let errors: Vec<f64> = rows.iter().map(|(terms, square, _)| (square - dot(terms, &fit)).abs()).collect();
        let outlier_error = 6.0 * median(&errors) + 1e-9;
        let mut weighted_rows = rows.to_vec();
        for ((_, _, weight), error) in weighted_rows.iter_mut().zip(errors) {
            *weight /= 1.0 + (error / outlier_error).powi(4);
        }
        fit = solve(&weighted_rows);
    }
    let [level, cos, sin] = fit;
    (level + cos.hypot(sin).min(level)).max(0.0).sqrt()
}

/// Where a lopsided spiral's turns come close, a band takes in two of them, and its edges mimic a large tremor.
fn check_amplitude(tracing: &Tracing, band: &Band, amplitude: f64, wavelength_rays: f64) -> Result<f64, MissingReason> {
    let mean_radius = mean(&band.path.iter().map(|(_, radius)| *radius).collect::<Vec<_>>());
    let wavelength = TAU * mean_radius * wavelength_rays / RAYS as f64;
    // The RMS slope of a sine along one fixed axis, averaged over a turn.
    let expected_spread_deg = (FRAC_PI_2 * amplitude / wavelength).atan().to_degrees();
    if tracing.spread_deg() < MIN_SPREAD_RATIO * expected_spread_deg {
        return Err(MissingReason::Tangled);
    }
    Ok(amplitude)
}

/// The peak-to-peak size, as 2√2 × RMS, of the waves in the band's middle. It needs no regular crests.
fn measure_ripple(tracing: &Tracing, band: &Band) -> Result<f64, MissingReason> {
    let radii: Vec<f64> =
        (0..band.path.len()).map(|index| band.path[index].1 + band.inner[index].midpoint(band.outer[index])).collect();
    let ripple = Butterworth::high_pass(4, MIN_CYCLES_PER_TURN, RAYS as f64).apply_padded(&radii, RAYS / 4);
    // The median window leaves out a single corner or slip of the pen.
    let window_rms: Vec<f64> = ripple.windows(MAX_WAVELENGTH_RAYS).step_by(RAYS / 36).map(rms).collect();
    check_amplitude(tracing, band, 8f64.sqrt() * median(&window_rms), MAX_WAVELENGTH_RAYS as f64)
}

pub fn measure_oscillation(tracing: &Tracing) -> Result<Oscillation, MissingReason> {
    let band = trace_band(tracing)?;
    let tremor = measure_waves(tracing, &band);
    let band_amplitude = match tremor {
        Ok(waves) => waves.amplitude,
        Err(MissingReason::NoTremor) => measure_ripple(tracing, &band)?,
        Err(reason) => return Err(reason),
    };
    Ok(Oscillation { band_amplitude, tremor })
}

fn measure_waves(tracing: &Tracing, band: &Band) -> Result<Waves, MissingReason> {
    let Band { path, inner, outer, pitch } = band;
    let ripple: Vec<f64> = outer.iter().zip(moving_mean(outer, RAYS / 36)).map(|(own, usual)| own - usual).collect();
    let least = (0.5 * rms(&ripple)).max(ROUGHNESS);
    let turns = turning_points(&ripple, |_| least);
    let crests: Vec<usize> =
        turns.array_windows().filter(|[before, own]| ripple[*own] > ripple[*before]).map(|[_, own]| *own).collect();
    let spacings: Vec<f64> = crests.array_windows().map(|[from, to]| (to - from) as f64).collect();
    if spacings.len() < 12 || median(&spacings) > MAX_WAVELENGTH_RAYS as f64 {
        return Err(MissingReason::NoTremor);
    }
    // The edges are those of pixels' centres, which lie within the line.
    let (usual, width) = (running_median(&spacings, 7), tracing.line_width - 0.5);
    // The centre is too crowded to count in. The first waves beyond it are the least sure, so many speak for it.
    let innermost = median(&spacings[..(spacings.len() / 3).max(8)]);
    let (mut rows, mut cycles) = (Vec::new(), (crests[0] as f64 + path[0].1 / pitch * RAYS as f64) / innermost);
    for ([from, to], usual) in crests.array_windows().zip(&usual) {
        let (count, within) = (((to - from) as f64 / usual).round().max(1.0), *from..=*to);
        let size = if count == 1.0 {
            let trough = within.min_by(|a, b| inner[*a].total_cmp(&inner[*b])).unwrap_or(*from);
            outer[*from] + (outer[*to] - outer[*from]) * (trough - from) as f64 / (to - from) as f64 - inner[trough]
        } else {
            // No crest shows where the tremor runs along the line, or where its cycles have run together.
            mean(&within.map(|at| outer[at] - inner[at]).collect::<Vec<_>>())
        };
        rows.push((compute_axis_terms(path[from.midpoint(*to)].0), (size - width).max(0.0).powi(2), count));
        // A rough edge splits one wave into two parts, which together count once.
        cycles += if count == 1.0 { (to - from) as f64 / usual } else { count };
    }
    let amplitude = fit_amplitude(&rows);
    cycles += (path.len() - crests[crests.len() - 1]) as f64 / usual[usual.len() - 1];
    // A tremor keeps time, and a rough edge does not.
    let unevenness =
        median(&spacings.iter().zip(&usual).map(|(own, usual)| (own / usual).ln().abs()).collect::<Vec<_>>());
    // Wide swings lean over each other, so that one cycle can show two crests.
    let cycles = if amplitude < 0.42 * pitch { Ok(cycles) } else { Err(MissingReason::Tangled) };
    if amplitude > 2.0 * ROUGHNESS && unevenness < 0.25 {
        Ok(Waves { amplitude: check_amplitude(tracing, band, amplitude, median(&spacings))?, cycles })
    } else {
        Err(MissingReason::NoTremor)
    }
}
