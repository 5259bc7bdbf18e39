//! `record`: from a device to a file, with no screen and no registry.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use strum::VariantArray;

use super::devices::Serial;
use super::options::{within, word};
use super::output::{Output, say};
use crate::clinic::write_output;
use crate::device::bench::Bench;
use crate::device::files::{self, Journal};
use crate::device::serial::Kind;
use crate::device::simulator::{Fault, Pretence};
use crate::device::{Ending, Plan, Rig};
use crate::domain::{Modality, Site, Task, words};
use crate::recording::Log;
use crate::registry::Home;
use crate::report::findings;

words! {
    /// `wearables` and `tracker` are those chosen with `devices add`.
    pub enum Device {
        #[strum(to_string = "tablet", serialize = "wacom", serialize = "pen")]
        Tablet,
        Patriot, Witmotion, Ximu3, Lines, Wearables, Tracker,
    }
}

#[derive(Args)]
pub struct Record {
    /// `wearables` and `tracker` are the devices chosen with `devices add`
    #[arg(long, value_parser = word::<Device>())]
    device: Device,
    /// A serial port, or a tablet's hidraw node. Give it once for each of several sensors
    #[arg(long, value_name = "PATH")]
    port: Vec<String>,
    /// Where each port's sensor is worn
    #[arg(long, value_parser = word::<Site>(), value_delimiter = ',')]
    site: Vec<Site>,
    #[command(flatten)]
    serial: Serial,
    #[arg(long, value_parser = word::<Task>())]
    task: Task,
    #[arg(long, value_parser = within(1.0..=1800.0))]
    seconds: f64,
    /// Record a simulated device with 2 mm of tremor
    #[arg(long)]
    simulate: bool,
    /// What goes wrong with the simulated device. One that does not apply to its kind does nothing
    #[arg(long, requires = "simulate", value_parser = word::<Fault>(), value_delimiter = ',')]
    fault: Vec<Fault>,
    /// It must not exist yet
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Record {
    fn open(&self) -> Result<Rig> {
        let mut bench = if self.simulate { Bench::demo() } else { Bench::load(&Home::from_environment()?.0)? };
        bench.pretence = self.simulate.then(|| Pretence { faults: self.fault.clone(), ..Pretence::default() });
        let kind: Kind = match (self.device, self.port.first()) {
            (Device::Tablet, Some(path)) => {
                let found = bench.tablets().0.into_iter().find(|found| found.path == *path);
                return Ok(bench.open_scaled(
                    found.with_context(|| format!("{path} is not a tablet's pen; see `tremorlab devices`"))?,
                )?);
            }
            (Device::Tablet, None) => return Ok(bench.open(Modality::Pen)?),
            (Device::Wearables, _) => return Ok(bench.open(Modality::Inertial)?),
            (Device::Tracker, _) => return Ok(bench.open(Modality::Tracker)?),
            (serial, _) => serial.to_string().parse()?,
        };
        let simulated = (0..self.site.len().max(1)).filter(|_| self.simulate).map(|place| format!("simulated {place}"));
        let ports: Vec<String> = if self.port.is_empty() { simulated.collect() } else { self.port.clone() };
        ensure!(!ports.is_empty(), "give the device's port with --port; `tremorlab devices` lists them");
        let sites = Site::VARIANTS.iter().filter(|site| self.site.contains(site)).count();
        ensure!(
            sites == ports.len() || (ports.len(), self.site.len()) == (1, 0),
            "give each --port a --site of its own"
        );
        let chosen =
            ports.iter().enumerate().map(|(place, port)| self.serial.chosen(kind, port, self.site.get(place).copied()));
        Ok(bench.open_serial(&chosen.collect::<Result<Vec<_>>>()?)?)
    }

    pub fn run(self, out: Output) -> Result<()> {
        let (task, is_piped) =
            (self.task, self.output == Path::new("-") || self.output.metadata().is_ok_and(|found| !found.is_file()));
        ensure!(
            (self.device == Device::Tablet) == task.template_mm().is_some() && task != Task::PaperSpiral,
            "a {} cannot record a {task}; check both",
            self.device
        );
        let partial = self.output.with_added_extension("partial");
        ensure!(
            !partial.exists(),
            "{} holds a recording that was cut off; `import` takes it, or else delete it",
            partial.display()
        );
        ensure!(is_piped || !self.output.exists(), "{} exists; choose another name", self.output.display());
        let rig = self.open()?;
        rig.check_fit(task)?;
        let journal = (!is_piped).then(|| Journal::create(partial, &rig.streams)).transpose();
        let mut journal =
            journal.with_context(|| format!("{} cannot be written; check its folder", self.output.display()))?;
        let (is_interrupted, mut log) = (Default::default(), Log { streams: rig.streams.clone(), samples: Vec::new() });
        crate::os::on_interrupt(&is_interrupted)?;
        say(format_args!("Recording for {} s.", self.seconds));
        let ending = rig.take(
            Plan { task, seconds: self.seconds },
            || is_interrupted.load(Ordering::Relaxed),
            |samples| {
                log.samples.extend(samples);
                journal.as_mut().map_or(Ok(()), |journal| journal.append(samples))
            },
        )?;
        rig.notices().iter().for_each(say);
        let cut_off = match ending {
            Ending::CutOff(reason) => Some(reason),
            Ending::Complete => is_interrupted.load(Ordering::Relaxed).then(|| "it was interrupted".into()),
        };
        let recorded = log.recorded();
        if !log.samples.is_empty() {
            write_output(&self.output, |file| Ok(files::write(&recorded, cut_off.is_some(), file)?))?;
        }
        journal.map(|journal| std::fs::remove_file(journal.path)).transpose()?;
        ensure!(!log.samples.is_empty(), crate::device::Error::NothingCame);
        if let Some(reason) = cut_off {
            bail!("{reason}. What came is in {}, marked incomplete", self.output.display());
        }
        let analysis = recorded.analyse(task);
        findings::sentences(&analysis).iter().for_each(say);
        if is_piped { Ok(()) } else { out.show(findings::json(&analysis), Vec::new) }
    }
}
