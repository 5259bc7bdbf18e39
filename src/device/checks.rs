//! Checks made by hand on an open device: its true rate and noise, which sensor is which, and where the pen taps.

use serde::Serialize;

use super::bench::{Bench, Placement};
use super::tablet::{Calibration, Tablet};
use super::{Error, Result};
use crate::domain::text::rounded;
use crate::domain::{Modality, Site, Task};
use crate::recording::{Log, Sample};
use crate::stats::{median, sd};

/// How far apart the ruler's marks are tapped. It fits the smallest tablet.
const RULER_MM: f64 = 70.0;

#[derive(Clone, Debug, Serialize)]
pub struct Health {
    pub model: String,
    pub site: Option<Site>,
    /// `None` where nothing came.
    pub rate_hz: Option<f64>,
    /// In millimetres; for an inertial unit, in m/s² and deg/s.
    pub noise: Vec<(f64, &'static str)>,
    pub is_frozen: bool,
}

fn samples_of(log: &Log, stream: usize) -> Vec<&Sample> {
    log.samples.iter().filter(|sample| sample.stream == stream).collect()
}

fn axis(samples: &[&Sample], triple: usize, axis: usize) -> Vec<f64> {
    samples.iter().filter_map(|sample| Some(sample.values[triple]?[axis])).collect()
}

pub fn health(log: &Log) -> Vec<Health> {
    let of = |(place, stream): (usize, &crate::recording::Stream)| {
        let samples = samples_of(log, place);
        let times_s = crate::recording::times_s(&samples);
        // Third differences leave out smooth movement. White noise has 20 times its variance in them.
        let noise = |(triple, unit): (usize, &'static str)| {
            let values = axis(&samples, triple, 0);
            let bends: Vec<f64> =
                values.array_windows().map(|[a, b, c, d]| (a - 3.0 * b + 3.0 * c - d).abs()).collect();
            (bends.len() > 10).then(|| (median(&bends) / 0.6745 / 20f64.sqrt(), unit))
        };
        let units =
            if stream.modality == Modality::Inertial { vec![(0, "m/s²"), (1, "deg/s")] } else { vec![(0, "mm")] };
        Health {
            model: stream.model.clone(),
            site: stream.site,
            rate_hz: crate::signal::clock::period_s(&times_s).filter(|_| samples.len() > 10).map(f64::recip),
            noise: units.into_iter().filter_map(noise).collect(),
            is_frozen: samples.len() > 50 && samples.windows(2).all(|pair| pair[0].values == pair[1].values),
        }
    };
    log.streams.iter().enumerate().map(of).collect()
}

impl std::fmt::Display for Health {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}: ", self.model, self.site.map(|site| format!(", {site}")).unwrap_or_default())?;
        let noise: Vec<String> = self.noise.iter().map(|(size, unit)| format!("{} {unit}", rounded(*size))).collect();
        match self.rate_hz {
            None => write!(f, "nothing came. For a tablet, rest the pen on it"),
            Some(_) if self.is_frozen => write!(f, "its values do not change. Switch it off and on"),
            Some(rate_hz) => write!(f, "{rate_hz:.1} samples a second, noise {}", noise.join(" and ")),
        }
    }
}

/// The one inertial stream that is being shaken, if the others lie nearly still.
pub fn shaken(log: &Log) -> Option<usize> {
    let vigour = |stream: usize| {
        let samples = samples_of(log, stream);
        let spread = |triple: usize| {
            (0..3)
                .map(|place| axis(&samples, triple, place))
                .filter(|values| values.len() > 10)
                .map(|values| sd(&values))
                .fold(0.0, f64::max)
        };
        (spread(0) / 5.0).max(spread(1) / 100.0)
    };
    let vigours: Vec<f64> = (0..log.streams.len()).map(vigour).collect();
    let is_alone = |own: f64| vigours.iter().filter(|other| **other > own / 3.0).count() == 1;
    vigours.iter().position(|own| *own > 1.0 && is_alone(*own))
}

/// Where the pen has tapped: the middle of each touch that stayed in one place and has ended by `now_s`.
pub fn taps(log: &Log, now_s: f64) -> Vec<(f64, f64)> {
    let touches: Vec<(f64, (f64, f64))> =
        log.samples.iter().filter_map(|sample| Some((sample.arrival_s, sample.touch_mm()?))).collect();
    let tap = |touch: &[(f64, (f64, f64))]| {
        let (x, y): (Vec<f64>, Vec<f64>) = touch.iter().map(|(_, place)| *place).unzip();
        (touch.len() >= 3 && now_s - touch[touch.len() - 1].0 > 0.15 && sd(&x).hypot(sd(&y)) < 2.0)
            .then(|| (median(&x), median(&y)))
    };
    touches.chunk_by(|a, b| b.0 - a.0 < 0.15).filter_map(tap).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub enum TapCheck {
    Ruler,
    Template,
}

impl TapCheck {
    pub fn taps(self) -> usize {
        self.instructions().len()
    }

    /// One for each tap.
    pub fn instructions(self) -> Vec<String> {
        match self {
            Self::Ruler => vec![
                "Lay a ruler on the tablet, and tap at its zero.".into(),
                format!("Tap {RULER_MM} mm to the right of that."),
                format!("Tap {RULER_MM} mm below the first tap."),
            ],
            Self::Template => {
                vec!["Tape the template to the tablet, and tap its cross A.".into(), "Tap its cross B.".into()]
            }
        }
    }

    /// Where a simulated hand taps, from the tablet's middle.
    pub fn ideal_taps_mm(self) -> Vec<(f64, f64)> {
        let half = RULER_MM / 2.0;
        if self == Self::Ruler {
            vec![(-half, -half), (half, -half), (-half, half)]
        } else {
            vec![(-65.0, 0.0), (65.0, 0.0)]
        }
    }

    /// Notes on the bench what the taps show, and says it.
    pub fn apply(self, taps: &[(f64, f64)], tablet: &Tablet, bench: &mut Bench) -> Result<String> {
        let placement = bench.tablets.entry(tablet.usb_id()).or_default();
        match (self, taps) {
            (Self::Ruler, [corner, one, other, ..]) => {
                let area_mm = true_area_mm([*corner, *one, *other], tablet.working_area_mm())?;
                // A tablet's own scale is far finer than a tap, so it stands unless the ruler clearly differs.
                let own_mm = tablet.own_area_mm();
                let ruler = (!own_mm.is_some_and(|own_mm| agrees(own_mm, area_mm))).then_some(Calibration { area_mm });
                if placement.ruler != ruler {
                    *placement = Placement { ruler, centre_mm: None };
                }
                let size = format!("By the ruler it is {:.0} by {:.0} mm", area_mm.0, area_mm.1);
                Ok(if ruler.is_some() {
                    format!("{size}, which is now used. Locate the template again.")
                } else {
                    format!("{size}, as it says itself.")
                })
            }
            (Self::Template, [a, b, ..]) => {
                let (x, y) = *placement.centre_mm.insert(template_centre_mm([*a, *b])?);
                Ok(format!("The template is at true size, centred {x:.0} mm across and {y:.0} mm down."))
            }
            _ => Err(Error::Unusable("there were too few taps; try again".into())),
        }
    }
}

/// The true area of a tablet that was taken to be `area_mm`, from taps on a corner of a square and on its two
/// neighbours. The square may lie askew.
fn true_area_mm([corner, one, other]: [(f64, f64); 3], area_mm: (f64, f64)) -> Result<(f64, f64)> {
    let [(a, b), (c, d)] = [one, other].map(|tap| ((tap.0 - corner.0).powi(2), (tap.1 - corner.1).powi(2)));
    let [across, down] = [d - b, a - c].map(|part| (RULER_MM.powi(2) * part / (a * d - b * c)).sqrt());
    let is_square_to_the_tablet = (a * d - b * c).abs() > 0.7 * (a * d + b * c);
    match is_square_to_the_tablet
        && [across * area_mm.0, down * area_mm.1].iter().all(|mm| (RULER_MM..1000.0).contains(mm))
    {
        true => Ok((across * area_mm.0, down * area_mm.1)),
        false => Err(Error::Unusable("those taps are not a corner along the tablet's edges; try again".into())),
    }
}

/// Whether the ruler agrees with a tablet as closely as a pen can tap.
fn agrees(area_mm: (f64, f64), found_mm: (f64, f64)) -> bool {
    (found_mm.0 / area_mm.0 - 1.0).abs() < 0.02 && (found_mm.1 / area_mm.1 - 1.0).abs() < 0.02
}

/// A template's centre, from taps on its two crosses. They also show whether it was printed at its true size.
fn template_centre_mm([a, b]: [(f64, f64); 2]) -> Result<(f64, f64)> {
    let apart_mm = (a.0 - b.0).hypot(a.1 - b.1);
    let sizes = [Task::Circle, Task::SmallCircle].map(|task| task.template_mm().unwrap_or(0.0));
    match sizes.iter().any(|size_mm| (apart_mm / size_mm - 1.0).abs() < 0.025) {
        true => Ok(((a.0 + b.0) / 2.0, (a.1 + b.1) / 2.0)),
        false => Err(Error::Unusable(format!(
            "the crosses are {apart_mm:.0} mm apart, not {} or {}; print at 100%, or check the tablet with a ruler",
            sizes[0], sizes[1]
        ))),
    }
}
