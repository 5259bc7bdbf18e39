//! Any sensor that prints one delimited line for each sample, as a small file describes it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Dialect, Front, Order, line, within};
use crate::device::{Error, Result};
use crate::domain::{Modality, Site};
use crate::recording::file::{AccUnit, GyroUnit};
use crate::recording::{Quantity, Sample, column_name, column_sites};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub name: String,
    pub baud: u32,
    /// Named as in tremorlab's CSV; `time_s`, `time_ms` or `time_us` for its clock; `-` to skip a field.
    pub columns: Vec<String>,
    #[serde(default)]
    pub acc_unit: AccUnit,
    #[serde(default)]
    pub gyro_unit: GyroUnit,
    /// For a sensor that prints raw counts: how many make one unit.
    #[serde(default = "one")]
    pub acc_counts: f64,
    #[serde(default = "one")]
    pub gyro_counts: f64,
    /// Sent once, to a sensor that waits for it.
    #[serde(default)]
    pub start: String,
}

fn one() -> f64 {
    1.0
}

/// The fields of a sensor's acceleration and rate.
type Places = [Option<[usize; 3]>; 2];

pub struct Lines {
    description: Description,
    /// Its field, and its ticks in a second.
    clock: Option<(usize, f64)>,
    sensors: Vec<(Option<Site>, Places)>,
}

impl Description {
    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::table::read_bytes(path).map_err(|error| error.to_string());
        let description = text.and_then(|bytes| toml::from_slice::<Self>(&bytes).map_err(|error| error.to_string()));
        let description = description.map_err(|problem| Error::Unusable(format!("{}: {problem}", path.display())))?;
        description.dialect().map(|_| description)
    }

    pub fn dialect(&self) -> Result<Lines> {
        let place = |name: &str| self.columns.iter().position(|column| column.eq_ignore_ascii_case(name));
        let clock = [("time_s", 1.0), ("time_ms", 1e3), ("time_us", 1e6)]
            .into_iter()
            .find_map(|(name, ticks)| Some((place(name)?, ticks)));
        let triple = |site: Option<Site>, quantity: Quantity| {
            let [x, y, z] = quantity.columns().map(|column| place(&column_name(site, column)));
            Some([x?, y?, z?])
        };
        let mut sensors: Vec<_> = column_sites()
            .map(|site| (site, [Quantity::Acc, Quantity::Gyr].map(|quantity| triple(site, quantity))))
            .collect();
        sensors.retain(|(_, places)| places.iter().any(Option::is_some));
        let used = 3 * sensors.iter().flat_map(|(_, places)| places).flatten().count() + usize::from(clock.is_some());
        if sensors.is_empty()
            || used != self.columns.iter().filter(|column| *column != "-").count()
            || !(self.acc_counts > 0.0 && self.gyro_counts > 0.0)
        {
            let advice = "its columns must be whole triples such as acc_x or index_gyr_x, a time, or -; \
                and counts must be positive";
            return Err(Error::Unusable(format!("the description of {} needs correcting: {advice}", self.name)));
        }
        Ok(Lines { description: self.clone(), clock, sensors })
    }
}

impl Lines {
    fn samples(&self, bytes: &[u8]) -> Option<Vec<Sample>> {
        let Description { columns, acc_unit, gyro_unit, acc_counts, gyro_counts, .. } = &self.description;
        let fields = str::from_utf8(bytes).ok()?.split([',', ';', '\t', ' ', '\r']).filter(|field| !field.is_empty());
        let fields = Some(fields.collect::<Vec<_>>()).filter(|fields| fields.len() == columns.len())?;
        let number = |place: usize| fields[place].parse().ok().filter(|number: &f64| number.is_finite());
        let device_s = self.clock.map_or(Some(None), |(place, ticks)| Some(Some(number(place)? / ticks)))?;
        let factors = [acc_unit.in_m_s2() / acc_counts, gyro_unit.in_deg_s() / gyro_counts];
        let sample = |(stream, (_, places)): (usize, &(_, Places))| {
            let read = |triple: usize| match places[triple] {
                Some([x, y, z]) => {
                    within([number(x)?, number(y)?, number(z)?].map(|value| value * factors[triple]), 5000.0).map(Some)
                }
                None => Some(None),
            };
            Some(Sample { stream, arrival_s: 0.0, device_s, values: [read(0)?, read(1)?] })
        };
        self.sensors.iter().enumerate().map(sample).collect()
    }
}

impl Dialect for Lines {
    fn model(&self) -> String {
        self.description.name.clone()
    }

    fn streams(&self) -> Vec<(Modality, Option<Site>)> {
        self.sensors.iter().map(|(site, _)| (Modality::Inertial, *site)).collect()
    }

    fn bauds(&self) -> Vec<u32> {
        vec![self.description.baud]
    }

    fn orders(&self) -> Vec<Order> {
        vec![Order::Send(self.description.start.clone().into(), 0)]
    }

    fn decode(&mut self, bytes: &[u8], out: &mut Vec<Sample>) -> Front {
        line(bytes, |line| self.samples(line).map(|samples| out.extend(samples)))
    }
}
