//! The wire between a simulated device and its driver: a pseudo-terminal, with a real line's faults.

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rand::RngExt;
use serialport::{SerialPort, TTYPort};

use super::firmware::{self, Firmware};
use super::{Fault, Scene};
use crate::device::Result;
use crate::device::bench::Chosen;
use crate::domain::{Modality, Site};
use crate::stats::{Random, random};

/// A crystal is never exact.
const CLOCK_GAIN: f64 = 1.002;

struct Wire {
    scene: Arc<Scene>,
    chosen: Chosen,
    place: usize,
    master: TTYPort,
    firmware: Box<dyn Firmware>,
    powered: Instant,
    next: Instant,
    has_restarted: bool,
    random: Random,
}

pub fn start(scene: Arc<Scene>, chosen: &Chosen, place: usize) -> Result<String> {
    let (mut master, slave) = TTYPort::pair().map_err(std::io::Error::from)?;
    master.set_timeout(Duration::ZERO).map_err(std::io::Error::from)?;
    let (path, firmware, now) =
        (slave.name().unwrap_or_default(), firmware::of(chosen, &scene.pretence.faults), Instant::now());
    let random = random(scene.pretence.movement.seed, 10 + place as u64);
    let mut wire = Wire {
        scene,
        chosen: chosen.clone(),
        place,
        master,
        firmware,
        powered: now,
        next: now,
        has_restarted: false,
        random,
    };
    std::thread::spawn(move || {
        // Without its other end the master reads as broken.
        let _slave = slave;
        while !wire.scene.is_over.load(Ordering::Relaxed)
            && !wire.scene.is_in(Fault::Unplugged, f64::MAX, Instant::now())
        {
            let is_stalled = wire.scene.has(Fault::Bursts) && wire.random.random_bool(0.02);
            std::thread::sleep(Duration::from_millis(if is_stalled {
                200
            } else if wire.scene.has(Fault::Bursts) {
                16
            } else {
                5
            }));
            wire.exchange();
        }
    });
    Ok(path)
}

impl Wire {
    fn exchange(&mut self) {
        let (scene, now, mut out) = (self.scene.clone(), Instant::now(), Vec::new());
        if scene.is_in(Fault::Restart, f64::MAX, now) && !std::mem::replace(&mut self.has_restarted, true) {
            (self.firmware, self.powered, self.next) =
                (firmware::of(&self.chosen, &[]), now, now + Duration::from_millis(1200));
            out.extend(b"Ready!\r\n");
        }
        let is_understood =
            self.firmware.baud().is_none_or(|baud| self.master.baud_rate().is_ok_and(|set| set == baud));
        let mut heard = [0; 256];
        let count = self.master.read(&mut heard).unwrap_or(0);
        heard[..count].iter().filter(|_| is_understood).for_each(|byte| self.firmware.hear(*byte, &mut out));
        while self.next <= now {
            let (at, rate_hz) = (self.next, self.firmware.rate_hz());
            self.next += Duration::from_secs_f64(rate_hz.unwrap_or(100.0).recip() / CLOCK_GAIN);
            if rate_hz.is_some() && !scene.is_in(Fault::DroppedFrames, 0.4, at) {
                out.extend(self.frame(at));
            }
        }
        if !is_understood {
            out.iter_mut().for_each(|byte| *byte = self.random.random());
        }
        let piece = if scene.has(Fault::SplitFrames) { self.random.random_range(1..9) } else { usize::MAX };
        for bytes in out.chunks(piece).filter(|_| !scene.is_in(Fault::PulledCable, f64::MAX, now)) {
            // With nobody reading, bytes are lost, as on a real line.
            self.master.write_all(bytes).ok();
            std::thread::yield_now();
        }
    }

    fn frame(&mut self, at: Instant) -> Vec<u8> {
        let (scene, modality, device) = (&self.scene, self.chosen.modality(), self.place);
        let clock_s = CLOCK_GAIN * at.saturating_duration_since(self.powered).as_secs_f64();
        let mut sense = |site: Option<Site>| {
            let site = site.or(self.chosen.site).unwrap_or(Site::Index);
            let [first, second] = scene.sensed(modality, site, device, at, &mut self.random);
            match modality {
                _ if scene.has(Fault::Frozen) => [[100.0, 1.0, 2.0], [3.0; 3]],
                Modality::Tracker if scene.is_in(Fault::HemisphereFlip, 1.0, at) => [first.map(|mm| -mm), second],
                Modality::Inertial if scene.has(Fault::Saturation) => {
                    [first, second.map(|rate| (1000.0 * rate).clamp(-1999.0, 1999.0))]
                }
                _ => [first, second],
            }
        };
        let mut frame = self.firmware.speak(clock_s, &mut sense);
        if scene.has(Fault::Corruption) && self.random.random_bool(0.02) {
            let place = self.random.random_range(0..frame.len());
            frame[place] ^= 1 << self.random.random_range(0..8);
        }
        if scene.has(Fault::Junk) && self.random.random_bool(0.05) {
            frame.extend(b"\x55\x51PA\x01C\xC9 Ready!\r\n");
        }
        frame
    }
}
