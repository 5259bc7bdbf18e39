//! What the name of a wearable's or a tracker's column says that it holds.

use strum::VariantArray;

use super::file::{FileError, Hints};
use super::{GRAVITY_M_S2, Quantity};
use crate::domain::{Side, Site, Word};
use crate::table::name_key;

pub struct Meaning {
    /// The words before the quantity, which name the sensor.
    pub sensor: String,
    pub quantity: Quantity,
    pub axis: usize,
    /// What is left of the name.
    unit: String,
}

const SPELLINGS: [(Quantity, &[&str], [&str; 3]); 4] = [
    // `azimuth` must not be read as `az`, so the angles go first.
    (Quantity::Angles, &[""], ["azimuth", "elevation", "roll"]),
    (Quantity::Gyr, &["gyr", "gyro", "gyroscope", "angularvelocity", "rotationrate", "g", "w"], ["x", "y", "z"]),
    (Quantity::Acc, &["acc", "accel", "acceleration", "accelerometer", "linearacceleration", "a"], ["x", "y", "z"]),
    (Quantity::Position, &[""], ["x", "y", "z"]),
];

/// The quantity may come before or after its axis.
fn spelt(key: &str) -> Option<(Quantity, usize, &str)> {
    SPELLINGS.into_iter().find_map(|(quantity, names, axes)| {
        let pairs = names.iter().rev().flat_map(|name| (0..3).map(move |axis| (*name, axis)));
        let unit = |(name, axis): (&str, usize)| {
            let after = |first: &str, second: &str| key.strip_prefix(first)?.strip_prefix(second);
            Some((quantity, axis, after(name, axes[axis]).or(after(axes[axis], name).filter(|_| name.len() > 1))?))
        };
        let found = pairs.filter_map(unit).min_by_key(|(.., unit)| unit.len())?;
        (quantity != Quantity::Position || ["mm", "cm", "in"].contains(&found.2)).then_some(found)
    })
}

fn words(name: &str) -> Vec<String> {
    name.split(|letter: char| !letter.is_alphanumeric()).map(name_key).filter(|word| !word.is_empty()).collect()
}

impl Meaning {
    /// `index_gyr_x`, `Accelerometer X (g)`, `imu_foot_l_ax` and `thumb_x_mm` all have one.
    pub fn of(name: &str) -> Option<Self> {
        let mut words = words(name);
        // A site may run into the next word, as in `IndexGyrX`.
        if let Some(site) = Site::words()
            .into_iter()
            .find(|site| words.first().is_some_and(|word| word.len() > site.len() && word.starts_with(site)))
        {
            words.splice(..1, [site.into(), words[0][site.len()..].into()]);
        }
        (0..words.len().min(8)).find_map(|start| {
            let key = words[start..].concat();
            let (quantity, axis, unit) = spelt(&key)?;
            let meaning = Self { sensor: words[..start].join("_"), quantity, axis, unit: unit.into() };
            // Any other remainder is a word that happens to start alike, such as `axis`.
            let is_a_unit = ["", "g", "mg", "ms2", "degs", "dps", "rads"].contains(&unit)
                || (key.len() - unit.len() > 2 && unit.len() <= 4);
            (is_a_unit || quantity == Quantity::Position).then_some(meaning)
        })
    }

    /// What one of the column's units is in the quantity's own; `None` where neither the name nor a hint says.
    pub fn factor(&self, name: &str, hints: &Hints) -> Result<Option<f64>, FileError> {
        Ok(match (self.quantity, self.unit.as_str()) {
            (Quantity::Acc, "") => hints.acc_unit.map(|unit| unit.in_m_s2()),
            (Quantity::Gyr, "") => hints.gyro_unit.map(|unit| unit.in_deg_s()),
            (Quantity::Acc, "g") => Some(GRAVITY_M_S2),
            (Quantity::Acc, "mg") => Some(GRAVITY_M_S2 / 1000.0),
            (Quantity::Gyr, "rads") | (Quantity::Angles, "rad") => Some(1f64.to_degrees()),
            (Quantity::Position, "cm") => Some(10.0),
            (Quantity::Position, "in") => Some(25.4),
            (Quantity::Acc, "ms2")
            | (Quantity::Gyr, "degs" | "dps")
            | (Quantity::Position, _)
            | (Quantity::Angles, "" | "deg") => Some(1.0),
            _ => return Err(FileError::Unit(name.into())),
        })
    }
}

/// Where a sensor's name puts it, and the rest of the name, which the sensors of one limb share.
pub fn placed(sensor: &str) -> (Option<Site>, Option<Side>, String) {
    let mut words = words(sensor);
    let site = Site::VARIANTS.iter().copied().find(|site| words.iter().any(|word| word == site.word()));
    words.retain(|word| site.is_none_or(|site| word != site.word()));
    (site, words.iter().find_map(|word| word.parse().ok()), words.join("_"))
}
