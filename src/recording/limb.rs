//! Sensors on a limb: inertial units, or a tracker's.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::Channel;
use crate::domain::{Site, words};

words! {
    /// In m/s², deg/s, millimetres and degrees.
    pub enum Quantity { Acc, Gyr, Position, Angles }
}

pub type Triple = [Vec<f64>; 3];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limb {
    pub sensors: Vec<Sensor>,
}

/// Every series has one value for each of its own times, which are on the limb's one clock.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sensor {
    /// `None` for a lone sensor whose place was not given.
    pub site: Option<Site>,
    pub time_s: Vec<f64>,
    pub triples: BTreeMap<Quantity, Triple>,
}

impl Quantity {
    pub fn columns(self) -> [&'static str; 3] {
        match self {
            Self::Acc => ["acc_x", "acc_y", "acc_z"],
            Self::Gyr => ["gyr_x", "gyr_y", "gyr_z"],
            Self::Position => ["x_mm", "y_mm", "z_mm"],
            Self::Angles => ["azimuth_deg", "elevation_deg", "roll_deg"],
        }
    }
}

/// What a column's name can start with: nothing, or a site.
pub fn column_sites() -> impl Iterator<Item = Option<Site>> {
    [None].into_iter().chain(Site::VARIANTS.iter().copied().map(Some))
}

pub fn column_name(site: Option<Site>, column: &str) -> String {
    site.map_or(column.into(), |site| format!("{site}_{column}"))
}

impl Limb {
    pub fn channels(&self) -> Vec<Channel> {
        let of = |Sensor { site, time_s, triples }: &Sensor| {
            let axes = triples.iter().flat_map(|(quantity, triple)| quantity.columns().into_iter().zip(triple));
            let channel = |(column, values): (&str, &Vec<f64>)| Channel {
                name: column_name(*site, column),
                values: values.clone(),
            };
            [("time_s", time_s)].into_iter().chain(axes).map(channel).collect::<Vec<_>>()
        };
        self.sensors.iter().flat_map(of).collect()
    }

    /// `None` where the channels are not a limb's.
    pub fn from_channels(channels: &[Channel]) -> Option<Self> {
        let sensor = |site: Option<Site>| {
            let find = |column: &str| {
                channels.iter().find(|one| one.name == column_name(site, column)).map(|one| one.values.clone())
            };
            let triple = |quantity: &Quantity| {
                let [x, y, z] = quantity.columns().map(find);
                Some((*quantity, [x?, y?, z?]))
            };
            let triples: BTreeMap<_, _> = Quantity::VARIANTS.iter().filter_map(triple).collect();
            find("time_s").filter(|_| !triples.is_empty()).map(|time_s| Sensor { site, time_s, triples })
        };
        let sensors: Vec<Sensor> = column_sites().filter_map(sensor).collect();
        (!sensors.is_empty()).then_some(Self { sensors })
    }
}
