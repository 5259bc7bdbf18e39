//! `devices` and `protocol`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use serde_json::json;

use super::options::word;
use super::output::{Output, say};
use super::session::sign_in;
use crate::clinic::{Action, Error, write_output};
use crate::device::bench::{Bench, Chosen};
use crate::device::files::Capture;
use crate::device::serial::lines::Description;
use crate::device::serial::{Kind, Port};
use crate::device::tablet::{Report, Tablet};
use crate::device::{Listed, Rig, UDEV_RULE, checks};
use crate::domain::{Site, Task, Word};
use crate::registry::Home;
use crate::report::{Section, row, template};

/// A device on a serial port.
#[derive(Args)]
pub struct Serial {
    /// Samples a second to ask an inertial sensor for
    #[arg(long, default_value = "100")]
    #[arg(value_parser = PossibleValuesParser::new(["100", "200"]).try_map(|text| text.parse::<u32>()))]
    rate: u32,
    /// For the kind `lines`: the file that describes them
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Serial {
    pub fn chosen(&self, kind: Kind, port: &str, site: Option<Site>) -> Result<Chosen> {
        ensure!(kind != Kind::Lines || self.config.is_some(), "a sensor that prints lines needs --config FILE");
        let lines = self.config.as_deref().filter(|_| kind == Kind::Lines).map(Description::read).transpose()?;
        Ok(Chosen { site, rate_hz: self.rate, lines, ..Chosen::new(kind, port) })
    }
}

#[derive(Args)]
pub struct Devices {
    #[command(subcommand)]
    command: Option<DeviceCommand>,
}

#[derive(Subcommand)]
enum DeviceCommand {
    /// What is plugged in, and what was chosen. Opens nothing
    List,
    /// Say what is on a serial port
    Add {
        #[arg(value_parser = word::<Kind>())]
        kind: Kind,
        port: String,
        /// Where it is worn
        #[arg(long, value_parser = word::<Site>())]
        site: Option<Site>,
        #[command(flatten)]
        serial: Serial,
    },
    /// Stop using a serial port
    Forget { port: String },
    /// The true rate and noise of each tablet and chosen device, while it lies still
    Test,
    /// Give a site to the sensor that you shake
    Shake {
        #[arg(value_parser = word::<Site>())]
        site: Site,
    },
    /// Check a tablet's scale with a ruler
    Ruler,
    /// Write the templates as a PDF
    Template {
        /// [default: all three]
        #[arg(long, value_parser = word::<Task>())]
        task: Vec<Task>,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Find the template on the tablet, by two taps
    Locate,
    /// Print the udev rule that gives access to tablets
    Udev,
    /// Decode a hid-recorder capture, or a raw report descriptor
    Inspect {
        file: PathBuf,
        /// For a raw descriptor: its vendor and product, such as 056a:0357
        #[arg(long, value_name = "ID")]
        usb_id: Option<String>,
    },
}

/// Looks at the rig ten times a second, for a minute at most.
fn watch<T>(rig: &Rig, look: impl Fn(&Rig) -> Option<T>) -> Result<T> {
    while rig.now_s() < 60.0 {
        std::thread::sleep(Duration::from_millis(100));
        rig.lost().map_or(Ok(()), |reason| Err(anyhow::Error::msg(reason)))?;
        if let Some(found) = look(rig) {
            return Ok(found);
        }
    }
    bail!("nothing happened for a minute; try again")
}

fn tap_check(folder: &Path, check: checks::TapCheck, out: Output) -> Result<()> {
    let mut bench = Bench::load(folder)?;
    let found = bench.first_tablet()?;
    let (rig, tablet) = (bench.open_tablet(found.clone())?, found.tablet);
    say(check.instructions().join("\n"));
    let taps =
        watch(&rig, |rig| Some(checks::taps(&rig.since(0.0), rig.now_s())).filter(|taps| taps.len() >= check.taps()))?;
    let message = check.apply(&taps, &tablet, &mut bench)?;
    bench.save(folder)?;
    out.done(&bench.tablets, message)
}

fn inspect(path: &Path, usb_id: Option<&str>, out: Output) -> Result<()> {
    let bytes = crate::table::read_bytes(path).map_err(|error| Error::in_file(path, error))?;
    let Capture { mut tablet, reports } = match usb_id {
        None => Capture::parse(&bytes).map_err(|error| Error::in_file(path, error))?,
        Some(id) => {
            let ids = id
                .split_once(':')
                .and_then(|(a, b)| u16::from_str_radix(a, 16).ok().zip(u16::from_str_radix(b, 16).ok()));
            let (vendor, product) = ids.context("write the USB id as 056a:0357")?;
            Capture { tablet: Tablet::identify(vendor, product, "The tablet", &bytes)?, reports: Vec::new() }
        }
    };
    let point = |(at_s, report): &(f64, Vec<u8>)| match tablet.decode(report) {
        Report::Pen(point, scale) => {
            let place_mm = tablet.sample(crate::device::tablet::Point { is_eraser: false, ..point }, scale)?.values[0]?;
            Some(json!({ "time_s": at_s, "counts": point, "x_mm": place_mm[0], "y_mm": place_mm[1] }))
        }
        _ => None,
    };
    let points: Vec<_> = reports.iter().filter_map(point).collect();
    let summary = [row![tablet.about()], row![format!("{} of {} reports place a pen.", points.len(), reports.len())]];
    out.show(json!({ "model": tablet.model, "area_mm": tablet.area_mm(), "points": points }), || {
        vec![Section::new(&tablet.model, summary)]
    })
}

impl Devices {
    pub fn run(self, out: Output) -> Result<()> {
        let folder = Home::from_environment()?.0;
        let mut bench = Bench::load(&folder)?;
        match self.command.unwrap_or(DeviceCommand::List) {
            DeviceCommand::List => {}
            DeviceCommand::Add { kind, port, site, serial } => {
                bench.choose(serial.chosen(kind, &port, site)?);
                bench.save(&folder)?;
            }
            DeviceCommand::Forget { port } => {
                let (identity, before) = (Port::named(&port).identity, bench.serial.len());
                bench.serial.retain(|chosen| chosen.port != identity);
                ensure!(bench.serial.len() < before, "{port} was not chosen; see `tremorlab devices`");
                bench.save(&folder)?;
            }
            DeviceCommand::Shake { site } => {
                let wearables = bench.wearables()?;
                let rig = bench.open_serial(&wearables)?;
                say(format_args!("Shake the sensor for the {site}, and leave the others still."));
                let place = watch(&rig, |rig| checks::shaken(&rig.since(rig.now_s() - 0.7)))?;
                bench.choose(Chosen { site: Some(site), ..wearables[place].clone() });
                bench.save(&folder)?;
            }
            DeviceCommand::Test => {
                let results: Vec<_> = bench.list().iter().filter_map(|listed| bench.test(listed)).collect();
                ensure!(!results.is_empty(), "no tablet is plugged in and no port is chosen; see `tremorlab devices`");
                results.iter().filter_map(|result| result.as_ref().err()).for_each(say);
                let healths: Vec<_> = results.iter().flatten().flatten().collect();
                out.show(&healths, || vec![Section::new("", healths.iter().map(|health| row![health]))])?;
                ensure!(results.iter().all(|result| result.is_ok()), "a device could not be tested");
                return Ok(());
            }
            DeviceCommand::Ruler => return tap_check(&folder, checks::TapCheck::Ruler, out),
            DeviceCommand::Locate => return tap_check(&folder, checks::TapCheck::Template, out),
            DeviceCommand::Template { task, output } => {
                ensure!(
                    task.iter().all(|task| task.is_drawn()),
                    "only circle, small-circle, spiral and paper-spiral have a template"
                );
                return Ok(write_output(&output, |file| Ok(file.write_all(&template::pdf(&task)?)?))?);
            }
            DeviceCommand::Udev => {
                return out.show(UDEV_RULE, || vec![Section::new("", UDEV_RULE.lines().map(|line| row![line]))]);
            }
            DeviceCommand::Inspect { file, usb_id } => return inspect(&file, usb_id.as_deref(), out),
        }
        let rows: Vec<[String; 3]> = bench.list().iter().map(Listed::cells).collect();
        if rows.is_empty() {
            say("No tablet and no serial port is plugged in.");
        }
        let objects =
            rows.iter().map(|[device, port, state]| json!({ "device": device, "port": port, "state": state }));
        out.table(objects.collect::<Vec<_>>(), &Listed::HEADING, rows.iter().map(|cells| cells.to_vec()))
    }
}

#[derive(Subcommand)]
pub enum ProtocolCommand {
    /// The protocols that the workstation can lead
    List,
    /// Add the clinic's own from a TOML file, in place of any with its id
    Add { file: PathBuf },
}

impl ProtocolCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::Devices)?;
        if let Self::Add { file } = self {
            clinic.add_protocol(&file)?;
        }
        let protocols = clinic.protocols(None)?;
        let rows = protocols.iter().map(|one| row![one.id, one.name, one.device.word(), one.tasks.len()]);
        out.table(&protocols, &["Protocol", "Name", "Device", "Tasks"], rows)
    }
}
