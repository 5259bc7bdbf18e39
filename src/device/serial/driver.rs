//! Runs any dialect on a port: finds its baud rate, sets it up, and notices when it stops.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use serialport::{ClearBuffer, SerialPort};

use super::{Decoder, Dialect, Order, Port};
use crate::device::{Error, Result, Source};
use crate::recording::{Sample, Stream};

/// A device that streams is never silent for this long.
const SILENCE: Duration = Duration::from_secs(1);
const SLOWEST_HZ: f64 = 40.0;

pub struct Driver {
    port: Port,
    line: Box<dyn SerialPort>,
    decoder: Decoder,
    last_sample: Instant,
    restarts: usize,
}

impl Driver {
    pub fn open(port: Port, dialect: Box<dyn Dialect>) -> Result<Self> {
        let line = port.open(dialect.bauds()[0])?;
        let mut driver = Self { port, line, decoder: Decoder::new(dialect), last_sample: Instant::now(), restarts: 0 };
        driver.set_up(usize::MAX)?;
        let (started, mut samples) = (Instant::now(), Vec::new());
        driver.listen(500, &mut samples, |_, _| false)?;
        let rate_hz = samples.len() as f64 / driver.streams().len() as f64 / started.elapsed().as_secs_f64();
        if rate_hz < SLOWEST_HZ {
            let (model, path) = (driver.decoder.dialect.model(), &driver.port.path);
            let remedy = "raise its rate with its maker's program, and switch it off and on";
            return Err(Error::Unusable(format!(
                "the {model} on {path} gives {rate_hz:.0} samples a second, too few for tremor; {remedy}"
            )));
        }
        driver.decoder.junk_bytes = 0;
        Ok(driver)
    }

    fn lost(&self) -> Error {
        Error::Lost(format!("the {} on {}", self.decoder.dialect.model(), self.port.path))
    }

    fn receive(&mut self, out: &mut Vec<Sample>) -> Result<()> {
        let (mut bytes, before) = ([0; 4096], out.len());
        match self.line.read(&mut bytes) {
            Ok(count @ 1..) => self.decoder.feed(&bytes[..count], out),
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
            _ => return Err(self.lost()),
        }
        if out.len() > before {
            self.last_sample = Instant::now();
        }
        Ok(())
    }

    /// Says whether `is_enough` came true in time.
    fn listen(&mut self, ms: u64, out: &mut Vec<Sample>, is_enough: fn(&Decoder, &[Sample]) -> bool) -> Result<bool> {
        let started = Instant::now();
        while started.elapsed() < Duration::from_millis(ms) && !is_enough(&self.decoder, out) {
            self.receive(out)?;
        }
        Ok(is_enough(&self.decoder, out))
    }

    fn set_baud(&mut self, baud: u32) -> Result<()> {
        self.decoder.reset_synchronisation();
        self.line.set_baud_rate(baud).and_then(|()| self.line.clear(ClearBuffer::Input)).map_err(|_| self.lost())
    }

    /// Says whether the device streams after its orders at this baud rate.
    fn try_at(&mut self, baud: u32) -> Result<bool> {
        self.set_baud(baud)?;
        for order in self.decoder.dialect.orders() {
            match order {
                Order::Send(bytes, ms) => {
                    self.line.write_all(&bytes).map_err(|_| self.lost())?;
                    self.listen(ms, &mut Vec::new(), |_, _| false)?;
                }
                Order::Baud(baud) => self.set_baud(baud)?,
                Order::AwaitFrames if self.listen(600, &mut Vec::new(), |decoder, _| decoder.is_synchronised)? => {}
                Order::AwaitFrames => return Ok(false),
            }
        }
        // A board that resets when its port is opened takes about this long to start.
        self.listen(2000, &mut Vec::new(), |decoder, samples| decoder.is_synchronised && samples.len() >= 3)
    }

    /// Tries up to this many of the dialect's baud rates.
    fn set_up(&mut self, most_bauds: usize) -> Result<()> {
        let bauds = self.decoder.dialect.bauds();
        for baud in bauds.iter().take(most_bauds) {
            let is_streaming = self.try_at(*baud)?;
            let was_heard = is_streaming || self.decoder.is_synchronised;
            match self.decoder.dialect.objection().filter(|_| was_heard) {
                Some(objection) => return Err(Error::Unusable(objection)),
                None if is_streaming => return Ok(()),
                None => {}
            }
        }
        let bauds = bauds.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        Err(Error::NoAnswer { port: self.port.path.clone(), kind: self.decoder.dialect.model(), bauds })
    }
}

impl Source for Driver {
    fn streams(&self) -> Vec<Stream> {
        let dialect = &self.decoder.dialect;
        let identity = dialect.serial_number().unwrap_or(self.port.identity.clone());
        let stream = |(modality, site)| Stream { modality, site, model: dialect.model(), identity: identity.clone() };
        dialect.streams().into_iter().map(stream).collect()
    }

    fn read(&mut self, out: &mut Vec<Sample>) -> Result<()> {
        self.receive(out)?;
        if self.last_sample.elapsed() > SILENCE {
            // A device that has restarted is back at its usual or its factory settings, which are the first two.
            self.set_up(2).map_err(|error| if let Error::Unusable(_) = error { error } else { self.lost() })?;
            self.restarts += 1;
        }
        Ok(())
    }

    fn notices(&self) -> Vec<String> {
        let (path, junk) = (&self.port.path, self.decoder.junk_bytes);
        let restarted = (self.restarts > 0).then(|| format!("{path} fell silent, and was set up again."));
        restarted.into_iter().chain((junk > 0).then(|| format!("{path} sent {junk} unreadable bytes."))).collect()
    }
}
