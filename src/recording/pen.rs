//! A pen drawing, as it came.

use std::io::{self, Write};

use super::Channel;

/// Every series has one value for each sample.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pen {
    /// From any origin. It may repeat, jump or step back.
    pub time_s: Vec<f64>,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// Zero is off the surface.
    pub pressure: Option<Vec<f64>>,
    /// Zero is off the surface. It overrules `pressure`.
    pub contact: Option<Vec<f64>>,
    /// The size of a unit of `x` and `y`, where it is known.
    pub mm_per_unit: Option<f64>,
    /// The greatest `pressure` that the device can give, where it is known.
    pub full_pressure: Option<f64>,
}

impl Pen {
    pub fn is_down(&self, sample: usize) -> bool {
        self.contact.as_ref().or(self.pressure.as_ref()).is_none_or(|values| values[sample] > 0.0)
    }

    pub fn channels(&self) -> Vec<Channel> {
        let always = [("time_s", &self.time_s), ("x", &self.x), ("y", &self.y)].map(|(name, all)| (name, Some(all)));
        let named =
            always.into_iter().chain([("pressure", self.pressure.as_ref()), ("contact", self.contact.as_ref())]);
        named.filter_map(|(name, values)| Some(Channel { name: name.into(), values: values?.clone() })).collect()
    }

    /// `None` where the channels are not a pen's.
    pub fn from_channels(
        mut channels: Vec<Channel>,
        mm_per_unit: Option<f64>,
        full_pressure: Option<f64>,
    ) -> Option<Self> {
        let length = channels.first()?.values.len();
        channels.iter().all(|channel| channel.values.len() == length).then_some(())?;
        let mut take = |name: &str| {
            let at = channels.iter().position(|channel| channel.name == name)?;
            Some(channels.swap_remove(at).values)
        };
        let (time_s, x, y) = (take("time_s")?, take("x")?, take("y")?);
        Some(Self { time_s, x, y, pressure: take("pressure"), contact: take("contact"), mm_per_unit, full_pressure })
    }

    /// Writes the product's CSV. Positions are headed `x,y` where their size is unknown.
    pub fn write_csv(&self, mut out: impl Write) -> io::Result<()> {
        let (unit, scale) = self.mm_per_unit.map_or(("", 1.0), |scale| ("_mm", scale));
        writeln!(out, "time_s,x{unit},y{unit}{}", if self.pressure.is_some() { ",pressure" } else { "" })?;
        for (sample, at_s) in self.time_s.iter().enumerate() {
            write!(out, "{at_s},{},{}", self.x[sample] * scale, self.y[sample] * scale)?;
            if let Some(pressure) = &self.pressure {
                write!(out, ",{}", pressure[sample] / self.full_pressure.unwrap_or(1.0))?;
            }
            writeln!(out)?;
        }
        out.flush()
    }
}
