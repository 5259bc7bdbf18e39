//! The devices that were chosen on this computer. Nothing is sent to a serial port that is not among them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::serial::lines::Description;
use super::serial::{self, Dialect, Kind, Port};
use super::simulator::{Pretence, Stage};
use super::tablet::{self, Calibration, Found};
use super::{Error, Result, Rig, Source};
use crate::domain::{Modality, Site};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Bench {
    /// Simulators stand in for the hardware. Only the demo and `record --simulate` set it.
    #[serde(skip)]
    pub pretence: Option<Pretence>,
    pub serial: Vec<Chosen>,
    /// By USB id.
    pub tablets: BTreeMap<String, Placement>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chosen {
    pub kind: Kind,
    /// A [`Port::identity`].
    pub port: String,
    /// For a device with one sensor.
    pub site: Option<Site>,
    pub rate_hz: u32,
    pub lines: Option<Description>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Placement {
    pub ruler: Option<Calibration>,
    /// Of the template. Until it is located, the middle of the tablet.
    pub centre_mm: Option<(f64, f64)>,
}

impl Chosen {
    pub fn new(kind: Kind, port: &str) -> Self {
        Self { kind, port: Port::named(port).identity, site: None, rate_hz: 100, lines: None }
    }

    pub fn modality(&self) -> Modality {
        if self.kind == Kind::Patriot { Modality::Tracker } else { Modality::Inertial }
    }

    pub(super) fn dialect(&self) -> Result<Box<dyn Dialect>> {
        match (self.kind.dialect(self.rate_hz), &self.lines) {
            (Some(dialect), _) => Ok(dialect),
            (None, Some(description)) => Ok(Box::new(description.dialect()?)),
            (None, None) => {
                Err(Error::Unusable("a sensor that prints lines needs the file that describes them".into()))
            }
        }
    }
}

fn file(folder: &Path) -> PathBuf {
    folder.join("devices.toml")
}

impl Bench {
    pub fn load(folder: &Path) -> Result<Self> {
        let text = if file(folder).exists() { std::fs::read_to_string(file(folder))? } else { String::new() };
        toml::from_str(&text)
            .map_err(|error| Error::Unusable(format!("{} needs correcting: {error}", file(folder).display())))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        crate::os::private_folder(folder)?;
        let text = toml::to_string(self).map_err(std::io::Error::other)?;
        Ok(crate::atomic::write(&file(folder), |out| out.write_all(text.as_bytes()))?)
    }

    /// A simulated tablet, tracker and five wearables.
    pub fn demo() -> Self {
        let kinds = [Kind::Witmotion, Kind::Ximu3].into_iter().cycle();
        let wearable = |(site, kind): (&Site, Kind)| Chosen {
            site: Some(*site),
            ..Chosen::new(kind, &format!("simulated {}", *site as u8 + 1))
        };
        let serial =
            Site::VARIANTS.iter().zip(kinds).map(wearable).chain([Chosen::new(Kind::Patriot, "simulated 6")]).collect();
        Self { pretence: Some(Pretence::default()), serial, tablets: BTreeMap::new() }
    }

    /// Takes the place of what was on that port. A site has one sensor.
    pub fn choose(&mut self, chosen: Chosen) {
        self.serial.iter_mut().filter(|other| other.site == chosen.site).for_each(|other| other.site = None);
        match self.serial.iter_mut().find(|other| other.port == chosen.port) {
            Some(same) => *same = chosen,
            None => self.serial.push(chosen),
        }
    }

    /// The tablets that are plugged in, as the ruler corrected them; and those that cannot be used, with the reason.
    pub fn tablets(&self) -> (Vec<Found>, Vec<Error>) {
        let (mut found, refused) = match &self.pretence {
            Some(pretence) => (pretence.tablet().into_iter().collect(), Vec::new()),
            None => tablet::plugged_in(),
        };
        for Found { tablet, .. } in &mut found {
            tablet.calibration = self.tablets.get(&tablet.usb_id()).and_then(|placement| placement.ruler);
        }
        (found, refused)
    }

    /// A laptop's own pen sensor is rarely the one meant, so a tablet that has been set up goes first.
    pub fn first_tablet(&self) -> Result<Found> {
        let (found, refused) = self.tablets();
        let first = found.into_iter().min_by_key(|one| !self.tablets.contains_key(&one.tablet.usb_id()));
        first.ok_or_else(|| {
            refused.into_iter().next().unwrap_or(Error::Unusable("no pen tablet is plugged in; plug one in".into()))
        })
    }

    /// The chosen devices that have one sensor each, and so can be given a site.
    pub fn wearables(&self) -> Result<Vec<Chosen>> {
        let is_single = |chosen: &&Chosen| chosen.dialect().is_ok_and(|dialect| dialect.streams().len() == 1);
        let wearables: Vec<Chosen> = self.serial.iter().filter(is_single).cloned().collect();
        if wearables.is_empty() {
            Err(Error::Unusable("no wearable has been chosen; choose its port first".into()))
        } else {
            Ok(wearables)
        }
    }

    /// Everything of this kind that is fit to record: a tablet with a scale, or the sensors that have their sites.
    pub fn open(&self, modality: Modality) -> Result<Rig> {
        if modality == Modality::Pen {
            return self.open_scaled(self.first_tablet()?);
        }
        let chosen: Vec<Chosen> = self.serial.iter().filter(|chosen| chosen.modality() == modality).cloned().collect();
        if chosen.is_empty() {
            return Err(Error::Unusable(format!(
                "no {modality} device has been chosen; choose its port under Devices"
            )));
        }
        let rig = self.open_serial(&chosen)?;
        let sites: std::collections::BTreeSet<Site> = rig.sites().into_iter().collect();
        match sites.len() == rig.streams.len() || rig.streams.len() == 1 {
            true => Ok(rig),
            false => Err(Error::Unusable(
                "each sensor needs a site of its own; assign them by shaking, or forget those not in use".into(),
            )),
        }
    }

    pub fn open_scaled(&self, found: Found) -> Result<Rig> {
        match found.tablet.area_mm() {
            Some(_) => self.open_tablet(found),
            None => Err(Error::Unusable(format!(
                "the {} does not say its size; check it with a ruler under Devices",
                found.tablet.model
            ))),
        }
    }

    pub fn open_tablet(&self, found: Found) -> Result<Rig> {
        let (width_mm, height_mm) = found.tablet.working_area_mm();
        let located = self.tablets.get(&found.tablet.usb_id()).and_then(|placement| placement.centre_mm);
        let stage = self.pretence.clone().map(Stage::new);
        let driver = match &stage {
            Some(stage) => tablet::Driver::over(found.tablet, stage.tablet()),
            None => tablet::Driver::open(found)?,
        };
        let mut rig = Rig::new(vec![(Box::new(driver), Vec::new())]);
        (rig.area_mm, rig.stage) = (Some((width_mm, height_mm)), stage);
        rig.centre_mm = located.unwrap_or((width_mm / 2.0, height_mm / 2.0));
        Ok(rig)
    }

    /// Sets them all up at once, since each takes a second or two.
    pub fn open_serial(&self, chosen: &[Chosen]) -> Result<Rig> {
        let stage = self.pretence.clone().map(Stage::new);
        let open = |place: usize| -> Result<(Box<dyn Source>, Vec<Site>)> {
            let (chosen, dialect) = (&chosen[place], chosen[place].dialect()?);
            let sites = chosen.site.into_iter().filter(|_| dialect.streams().len() == 1).collect();
            let port = match &stage {
                Some(stage) => Port { path: stage.plug_in(chosen, place)?, ..Port::named(&chosen.port) },
                None => Port::named(&chosen.port),
            };
            Ok((Box::new(serial::Driver::open(port, dialect)?), sites))
        };
        let sources = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..chosen.len()).map(|place| scope.spawn(move || open(place))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect::<Result<_>>()
        })?;
        let mut rig = Rig::new(sources);
        rig.stage = stage;
        Ok(rig)
    }
}
