//! Pen tablets over USB HID: by a table of Wacom's models, or by what a tablet says of itself.

mod descriptor;
mod hid;
mod layouts;
mod models;

pub(super) use hid::{Driver, Reports};
pub use hid::{Found, plugged_in};

use serde::{Deserialize, Serialize};

use super::{Error, Result};
use crate::recording::Sample;
use layouts::{Fields, LayoutA};

/// One report's pen, in the tablet's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Point {
    pub x: i32,
    pub y: i32,
    pub pressure: i32,
    pub tilt: [i32; 2],
    pub height: i32,
    pub is_touching: bool,
    pub is_eraser: bool,
}

#[derive(Debug, PartialEq)]
pub enum Report {
    /// With the scale of the report that it came in.
    Pen(Point, Scale),
    /// The pen came, went, or is too far away to be placed.
    OutOfRange,
    /// Keys, touch, a battery, a mouse.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Scale {
    /// The greatest x and y, and the greatest pressure.
    pub extent: [i32; 2],
    pub top_pressure: i32,
    /// `None` where the tablet does not say, or says something that cannot be.
    pub mm_per_count: Option<[f64; 2]>,
}

/// What a ruler showed. It takes the place of the tablet's own scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub area_mm: (f64, f64),
}

#[derive(Clone, Debug)]
enum Layout {
    A(LayoutA),
    /// One for each report that holds a pen.
    Fields(Vec<Fields>),
}

/// A decoder for one tablet's reports.
#[derive(Clone, Debug)]
pub struct Tablet {
    pub vendor: u16,
    pub product: u16,
    pub model: String,
    pub calibration: Option<Calibration>,
    scale: Scale,
    layout: Layout,
}

impl Tablet {
    /// A tablet has several interfaces, and its descriptor tells which one this is.
    pub fn identify(vendor: u16, product: u16, name: &str, descriptor: &[u8]) -> Result<Self> {
        let refusal = |why: &str| Error::Unusable(format!("{name} ({vendor:04x}:{product:04x}) {why}"));
        let parsed =
            descriptor::parse(descriptor).ok_or_else(|| refusal("has no report descriptor that can be read"))?;
        if let Some(tablet) = models::known(vendor, product) {
            let is_the_pen =
                descriptor::report_lengths(&parsed).into_iter().any(|(id, length)| tablet.layout.fits(id, length));
            return if is_the_pen {
                Ok(tablet)
            } else {
                Err(refusal("is not the tablet's pen, but its touch or keys"))
            };
        }
        let pens = descriptor::pens(&parsed);
        let finest =
            pens.iter().map(|fields| fields.scale).max_by_key(|scale| (scale.mm_per_count.is_some(), scale.extent[0]));
        let scale = finest
            .ok_or_else(|| refusal("describes no pen and is not a known model; send in a hid-recorder capture"))?;
        Ok(Self { vendor, product, model: name.trim().into(), calibration: None, scale, layout: Layout::Fields(pens) })
    }

    /// One of the models that are known by their ids alone.
    pub fn known(vendor: u16, product: u16) -> Option<Self> {
        models::known(vendor, product)
    }

    pub fn usb_id(&self) -> String {
        format!("{:04x}:{:04x}", self.vendor, self.product)
    }

    pub fn own_area_mm(&self) -> Option<(f64, f64)> {
        self.scale.mm_per_count.map(|[x, y]| (x * f64::from(self.scale.extent[0]), y * f64::from(self.scale.extent[1])))
    }

    /// `None` until a tablet with no scale has been checked with a ruler.
    pub fn area_mm(&self) -> Option<(f64, f64)> {
        self.calibration.map(|calibration| calibration.area_mm).or(self.own_area_mm())
    }

    pub fn about(&self) -> String {
        let Some((width_mm, height_mm)) = self.area_mm() else {
            return "size unknown: it needs the ruler check".into();
        };
        let fit = if height_mm < crate::domain::Task::Circle.template_mm().unwrap_or(0.0) {
            ", small circle only"
        } else {
            ""
        };
        format!("{width_mm:.0} by {height_mm:.0} mm{}{fit}", if self.calibration.is_some() { " by ruler" } else { "" })
    }

    /// A tablet with no scale is taken to be this wide and tall, for as long as it takes to check it with a ruler.
    pub fn working_area_mm(&self) -> (f64, f64) {
        self.area_mm().unwrap_or((100.0, 100.0))
    }

    pub fn decode(&mut self, report: &[u8]) -> Report {
        match &mut self.layout {
            Layout::A(layout) => layout.decode(report, self.scale),
            Layout::Fields(pens) => pens.iter().find_map(|fields| fields.decode(report)).unwrap_or(Report::Other),
        }
    }

    /// The point in millimetres, with a pressure of zero unless it touches. `None` for the eraser.
    pub fn sample(&self, point: Point, scale: Scale) -> Option<Sample> {
        let (width_mm, height_mm) = self.working_area_mm();
        let by_area = [width_mm / f64::from(scale.extent[0]), height_mm / f64::from(scale.extent[1])];
        let [across, down] = scale.mm_per_count.filter(|_| self.calibration.is_none()).unwrap_or(by_area);
        let pressure =
            if point.is_touching { f64::from(point.pressure.max(1)) / f64::from(scale.top_pressure) } else { 0.0 };
        let place = [across * f64::from(point.x), down * f64::from(point.y), pressure];
        (!point.is_eraser)
            .then(|| Sample::new(None, place, [point.tilt[0], point.tilt[1], point.height].map(f64::from)))
    }
}

impl Layout {
    /// The touch interface uses the same id, with 64 bytes.
    fn fits(&self, id: u8, length: usize) -> bool {
        match self {
            Self::A(layout) => (id, length) == (layout.id, 10),
            Self::Fields(pens) => pens.iter().any(|fields| fields.fits(id, length)),
        }
    }
}
