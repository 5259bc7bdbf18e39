//! Finding tablets, and reading one through hidraw.

use std::ffi::CString;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

use hidapi::{HidApi, HidDevice};

use super::{Report, Tablet};
use crate::device::{Error, Result, Source};
use crate::domain::Modality;
use crate::recording::{Sample, Stream};

const WACOM: [u16; 2] = [0x056A, 0x0531];
const FULL_MODE: [u8; 2] = [2, 2];

/// A tablet's side of the wire.
pub trait Reports: Send {
    /// Waits briefly for one whole report; empty for none, and `None` once unplugged.
    fn receive(&mut self) -> Option<Vec<u8>>;

    /// A tablet that needs no switch may refuse one.
    fn send_feature(&mut self, report: &[u8]);
}

struct Hidraw {
    device: HidDevice,
    /// Held, so that the pen moves and clicks nothing on the desktop.
    _grabbed: Vec<evdev::Device>,
}

impl Reports for Hidraw {
    fn receive(&mut self) -> Option<Vec<u8>> {
        let mut report = [0; 512];
        self.device.read_timeout(&mut report, 20).ok().map(|length| report[..length].to_vec())
    }

    fn send_feature(&mut self, report: &[u8]) {
        self.device.send_feature_report(report).ok();
    }
}

/// The pen interface of a tablet that is plugged in.
#[derive(Clone)]
pub struct Found {
    pub tablet: Tablet,
    pub path: String,
}

/// Needs no permission, since the kernel shows every descriptor to everyone. Also gives what was turned down among
/// the tablet makers' devices.
pub fn plugged_in() -> (Vec<Found>, Vec<Error>) {
    let (mut found, mut refused) = (Vec::<Found>::new(), Vec::new());
    for info in HidApi::new().iter().flat_map(HidApi::device_list) {
        let path = info.path().to_string_lossy().into_owned();
        let descriptor = std::fs::read(path.replace("/dev/", "/sys/class/hidraw/") + "/device/report_descriptor");
        let (vendor, product) = (info.vendor_id(), info.product_id());
        match Tablet::identify(
            vendor,
            product,
            info.product_string().unwrap_or("Tablet"),
            &descriptor.unwrap_or_default(),
        ) {
            Ok(tablet) => found.push(Found { tablet, path }),
            Err(error) if [WACOM[0], WACOM[1], 0x256C, 0x28BD].contains(&vendor) => {
                refused.push((vendor, product, error))
            }
            Err(_) => {}
        }
    }
    // Of one tablet's interfaces, that with a scale is the real one.
    found.sort_by_key(|one| (one.tablet.usb_id(), one.tablet.area_mm().is_none()));
    found.dedup_by_key(|one| one.tablet.usb_id());
    refused.retain(|(vendor, product, _)| {
        !found.iter().any(|one| (one.tablet.vendor, one.tablet.product) == (*vendor, *product))
    });
    refused.dedup_by_key(|(vendor, product, _)| (*vendor, *product));
    (found, refused.into_iter().map(|(.., error)| error).collect())
}

pub struct Driver {
    tablet: Tablet,
    reports: Box<dyn Reports>,
    is_grabbed: bool,
    switched: Instant,
    /// Reports since the pen's tip was last seen, which came from something else.
    strays: usize,
}

impl Driver {
    pub fn open(Found { tablet, path }: Found) -> Result<Self> {
        let name = format!("the {} at {path}", tablet.model);
        // hidapi gives a failure only as text.
        std::fs::File::options().read(true).write(true).open(&path).map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied => Error::Permission(name.clone()),
            _ => Error::Absent(name.clone()),
        })?;
        let device = HidApi::new().and_then(|api| api.open_path(&CString::new(path).unwrap_or_default()));
        let device = device.map_err(|_| Error::Busy(name))?;
        let is_its_own = |node: &evdev::Device| {
            (node.input_id().vendor(), node.input_id().product()) == (tablet.vendor, tablet.product)
        };
        let mut grabbed: Vec<evdev::Device> = evdev::enumerate().map(|(_, node)| node).filter(is_its_own).collect();
        grabbed.retain_mut(|node| node.grab().is_ok());
        let is_grabbed = !grabbed.is_empty();
        Ok(Self { is_grabbed, ..Self::over(tablet, Box::new(Hidraw { device, _grabbed: grabbed })) })
    }

    pub fn over(tablet: Tablet, reports: Box<dyn Reports>) -> Self {
        let mut driver = Self { tablet, reports, is_grabbed: true, switched: Instant::now(), strays: 0 };
        driver.switch_mode();
        driver
    }

    fn switch_mode(&mut self) {
        self.switched = Instant::now();
        if WACOM.contains(&self.tablet.vendor) {
            self.reports.send_feature(&FULL_MODE);
        }
    }
}

impl Source for Driver {
    fn streams(&self) -> Vec<Stream> {
        vec![Stream {
            modality: Modality::Pen,
            site: None,
            model: self.tablet.model.clone(),
            identity: self.tablet.usb_id(),
        }]
    }

    /// Silence only means that the pen is away.
    fn read(&mut self, out: &mut Vec<Sample>) -> Result<()> {
        let report = self.reports.receive().ok_or_else(|| Error::Lost(format!("the {}", self.tablet.model)))?;
        match self.tablet.decode(&report) {
            Report::Pen(point, scale) => {
                out.extend(self.tablet.sample(point, scale));
                self.strays = if point.is_eraser { self.strays + 1 } else { 0 };
            }
            // An old tablet acts as a mouse until it is switched, and again after a reset.
            Report::Other if report.first() == Some(&1) => {
                self.strays += 1;
                if self.switched.elapsed() > Duration::from_millis(300) {
                    self.switch_mode();
                }
            }
            Report::Other | Report::OutOfRange => {}
        }
        Ok(())
    }

    fn notices(&self) -> Vec<String> {
        let notices = [
            (self.strays > 100, "No pen tip is seen: turn the pen round, or take the mouse off the tablet."),
            (!self.is_grabbed, "The pen may click on the desktop: install the rule from `tremorlab devices udev`."),
        ];
        notices.into_iter().filter(|(holds, _)| *holds).map(|(_, notice)| notice.into()).collect()
    }
}
