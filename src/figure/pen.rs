//! The views of one drawing. Their scales are fixed, or slight and severe tremor would look alike.

use super::{Axis, Figure, Ink, Layer, Points, Warp};
use crate::measure::{Piece, RATE_HZ, Trace};
use crate::signal::spectrum::{Spectrum, Welch};

/// The 130 mm template, with room for a severe tremor.
const FIELD_MM: f64 = 170.0;
const BAND_HZ: (f64, f64) = (2.0, 14.0);
/// In mm²/Hz: from a steady hand to a 30 mm tremor.
const DENSITY: (f64, f64) = (1e-3, 3e2);

type Window = (f64, f64);

fn lines(pieces: &[Piece], window_s: Window, point: impl Fn(&Piece, usize) -> (f64, f64)) -> Vec<Layer> {
    pieces
        .iter()
        .map(|piece| Layer::Line(Ink::Main, piece.within(window_s).map(|at| point(piece, at)).collect()))
        .collect()
}

fn unit(trace: &Trace) -> &'static str {
    if trace.is_scale_assumed { "~mm" } else { "mm" }
}

/// The path in true proportions. A zoomed view follows the pen's last place in the window.
pub fn trajectory(trace: &Trace, window_s: Window, zoom: u32) -> Figure {
    let last =
        trace.path.iter().rev().find_map(|piece| piece.within(window_s).last().map(|at| (piece.x[at], piece.y[at])));
    let (x, y) = last.filter(|_| zoom > 1).unwrap_or_default();
    let across_mm = FIELD_MM / f64::from(zoom);
    let axis = |centre: f64| Axis::new(centre - across_mm / 2.0, centre + across_mm / 2.0, Warp::Linear, &[]);
    let title = if trace.is_scale_assumed { "Path".into() } else { format!("Path, {across_mm:.0} mm square") };
    let layers = lines(&trace.path, window_s, |piece, at| (piece.x[at], piece.y[at]));
    Figure { is_square: true, marks_overflow: zoom == 1, ..Figure::new(title, axis(x), axis(y), layers) }
}

/// The axis is logarithmic beyond 0.3 mm, so that each grade adds about the same height.
pub fn deviation(trace: &Trace, window_s: Window) -> Figure {
    let y = Axis::new(-15.0, 15.0, Warp::Asinh(0.3), &[0.0, 15.0, -15.0, 1.0, -1.0, 4.0, -4.0]);
    let layers = lines(&trace.deviation, window_s, |piece, at| (piece.time_s(at), piece.x[at]));
    let title =
        format!("{}, {}, over seconds", if trace.is_limb { "Shaking" } else { "Deviation from path" }, unit(trace));
    Figure::new(title, Axis::linear(window_s.0, window_s.1), y, layers)
}

fn welch(trace: &Trace, window_s: Window, seconds: f64) -> Option<Spectrum> {
    let window = (seconds * RATE_HZ) as usize;
    let stretches =
        trace.deviation.iter().map(|piece| (&piece.x[piece.within(window_s)], &piece.y[piece.within(window_s)]));
    let welch = Welch { window, step: window / 2, fft: 2 * window.next_power_of_two(), rate_hz: RATE_HZ };
    welch.of(stretches.filter(|(x, _)| x.len() >= window.min(50)))
}

fn in_band(spectrum: Option<Spectrum>) -> Points {
    spectrum.iter().flat_map(Spectrum::bins).filter(|(hz, _)| (BAND_HZ.0..=BAND_HZ.1).contains(hz)).collect()
}

fn frequency_axis(ticks: &[f64]) -> Axis {
    Axis::new(BAND_HZ.0, BAND_HZ.1, Warp::Linear, ticks)
}

fn density_axis() -> Axis {
    Axis::new(DENSITY.0, DENSITY.1, Warp::Log, &[100.0, 0.01, 1.0, 10.0, 0.1])
}

pub fn spectrum(trace: &Trace, window_s: Window) -> Figure {
    let points = in_band(welch(trace, window_s, 2.56)).into_iter().map(|(hz, density)| (hz, density.max(DENSITY.0)));
    let x = frequency_axis(&[2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0]);
    Figure::new(
        format!("Strength, {}²/Hz, by Hz", unit(trace)),
        x,
        density_axis(),
        vec![Layer::Area(Ink::Second, points.collect())],
    )
}

/// On the spectrum's scale.
pub fn spectrogram(trace: &Trace, (from_s, to_s): Window) -> Figure {
    const COLUMNS: usize = 200;
    let scale = density_axis();
    let column = |index: usize| {
        let at_s = from_s + (to_s - from_s) * (index as f64 + 0.5) / COLUMNS as f64;
        let bins = in_band(welch(trace, (at_s - 1.0, at_s + 1.0), 2.0));
        bins.into_iter().map(|(_, density)| (255.0 * scale.share(density)) as u8).collect()
    };
    let layers = vec![Layer::Heat((0..COLUMNS).map(column).collect())];
    Figure::new(
        "Strength by Hz, over seconds",
        Axis::linear(from_s, to_s),
        frequency_axis(&[2.0, 14.0, 8.0, 5.0, 11.0]),
        layers,
    )
}
