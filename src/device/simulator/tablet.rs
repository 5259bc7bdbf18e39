//! A Wacom tablet. Its reports are packed here from the published layouts, apart from the decoder's tables.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::RngExt;

use super::{Fault, Scene};
use crate::device::tablet::{Reports, Tablet};
use crate::stats::{Random, random};

/// The rate at which a drawing is made, to be sampled at the tablet's.
pub const FINE_HZ: f64 = 1000.0;

pub struct Simulated {
    scene: Arc<Scene>,
    area_mm: (f64, f64),
    /// Layout, counts in a millimetre, top pressure and rate.
    model: (char, f64, f64, f64),
    is_switched: bool,
    has_reset: bool,
    was_near: bool,
    next: Instant,
    random: Random,
}

impl Simulated {
    pub fn new(scene: Arc<Scene>) -> Self {
        let (vendor, product) = scene.pretence.tablet_id;
        let model = match product {
            0x42 => ('2', 100.0, 1023.0, 100.0),
            0xBA => ('A', 200.0, 2047.0, 200.0),
            0x323 => ('B', 100.0, 1023.0, 133.0),
            0x3F7 => ('D', 200.0, 8191.0, 200.0),
            0x102 => ('E', 100.0, 4095.0, 133.0),
            _ => ('C', 200.0, 8191.0, 200.0),
        };
        let area_mm = Tablet::known(vendor, product).map_or((224.0, 148.0), |tablet| tablet.working_area_mm());
        Self {
            scene,
            area_mm,
            model,
            is_switched: false,
            has_reset: false,
            was_near: false,
            next: Instant::now(),
            random: random(0, 0),
        }
    }

    fn pack(&self, pen: Option<(f64, f64, f64)>, is_eraser: bool) -> Vec<u8> {
        let (layout, counts_per_mm, top, _) = self.model;
        let (x, y, pressure) = pen.unwrap_or_default();
        let counts = |mm: f64, size_mm: f64| ((mm + size_mm / 2.0).clamp(0.0, size_mm) * counts_per_mm).round() as u32;
        let [x, y, pressure] =
            pen.map_or([0; 3], |_| [counts(x, self.area_mm.0), counts(y, self.area_mm.1), (pressure * top) as u32]);
        let flags = |near: u8, eraser: u8| {
            pen.map_or(0, |_| near | u8::from(pressure > 0) | if is_eraser { eraser } else { 0 })
        };
        let (head, width, length) = match layout {
            'B' => (vec![0x02, flags(0xE0, 0x08)], 2, 10),
            'C' => (vec![0x10, flags(0x60, 0x10)], 3, 27),
            'D' => (vec![0x1E, 1, flags(0xC0, 0x20)], 3, 34),
            'E' => (vec![0x1F, 1, flags(0xC0, 0x20)], 2, 18),
            _ if pen.is_none() => return vec![0x02, 0x80, 0, 0, 0, 0, 0, 0, 0, 0],
            _ if !self.was_near => return vec![0x02, 0xC2, 0x80, 0x22, 0x38, 0x0A, 0x9A, 0x91, 0, 0],
            // The puck's packet, for a tool that is not the pen.
            _ if is_eraser => return vec![0x02, 0xF0, 1, 2, 3, 4, 0xFF, 0xFF, 0, 0],
            _ => {
                let [x, y, p] = [x, y, pressure].map(|value| value << u32::from(layout == '2'));
                let bytes = [
                    0x02,
                    0xE0 | p & 1,
                    x >> 9,
                    x >> 1,
                    y >> 9,
                    y >> 1,
                    p >> 3,
                    p >> 1 << 6 | 0x20,
                    0x40,
                    (x & 1) << 1 | y & 1,
                ];
                return bytes.map(|byte| byte as u8).into();
            }
        };
        let mut report =
            [&head[..], &x.to_le_bytes()[..width], &y.to_le_bytes()[..width], &pressure.to_le_bytes()[..2]].concat();
        report.resize(length, 0);
        report
    }
}

impl Reports for Simulated {
    fn receive(&mut self) -> Option<Vec<u8>> {
        let (scene, at) = (self.scene.clone(), self.next);
        self.next += Duration::from_secs_f64(self.model.3.recip());
        // The host polls late by up to most of a period, and a busy one by many.
        let is_stalled = scene.has(Fault::Bursts) && self.random.random_bool(0.05);
        let late_s = self.random.random::<f64>() * if is_stalled { 0.06 } else { 0.8 / self.model.3 };
        std::thread::sleep((at + Duration::from_secs_f64(late_s)).saturating_duration_since(Instant::now()));
        if scene.is_in(Fault::Unplugged, f64::MAX, at) {
            return None;
        }
        if scene.is_in(Fault::WrongMode, f64::MAX, at) && !std::mem::replace(&mut self.has_reset, true) {
            self.is_switched = false;
        }
        if !self.is_switched {
            return Some(vec![0x01, 0, 3, 0xFE, 0]);
        }
        let stretch = if scene.has(Fault::Saturation) { 2.0 } else { 1.0 };
        let pen = scene
            .pen(at)
            .filter(|_| !scene.is_in(Fault::PenLeaves, 1.5, at))
            .map(|(x, y, pressure)| (stretch * x, stretch * y, pressure));
        let pen = pen.map(|pen| if scene.has(Fault::Frozen) { (10.0, 10.0, 0.5) } else { pen });
        let is_silent = (pen.is_none() && !self.was_near) || scene.is_in(Fault::DroppedFrames, 0.4, at);
        let report = self.pack(pen, scene.is_in(Fault::WrongTool, f64::MAX, at));
        self.was_near = pen.is_some();
        Some(if is_silent { Vec::new() } else { report })
    }

    fn send_feature(&mut self, report: &[u8]) {
        self.is_switched |= report == [2, 2];
    }
}
