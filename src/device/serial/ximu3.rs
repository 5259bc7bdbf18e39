//! The x-io x-IMU3: lines of JSON, ASCII or stuffed binary.

use super::{Dialect, Front, Order, floats, line, within};
use crate::recording::{GRAVITY_M_S2, Sample};

pub struct Ximu3 {
    rate_hz: u32,
    serial_number: Option<String>,
    refusal: Option<String>,
}

fn unstuffed(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut plain, mut bytes) = (Vec::new(), bytes.iter());
    while let Some(byte) = bytes.next() {
        plain.push(match byte {
            0xDB => {
                [(0xDC, b'\n'), (0xDD, 0xDB)]
                    .into_iter()
                    .zip([*bytes.next()?; 2])
                    .find(|((code, _), next)| code == next)?
                    .0
                    .1
            }
            other => *other,
        });
    }
    Some(plain)
}

impl Ximu3 {
    pub fn new(rate_hz: u32) -> Self {
        Self { rate_hz, serial_number: None, refusal: None }
    }

    fn message(&mut self, bytes: &[u8], out: &mut Vec<Sample>) -> Option<()> {
        let (time_us, [p, q, r, x, y, z]) = match bytes.split_first()? {
            (b'{', _) => {
                let reply: serde_json::Map<_, _> = serde_json::from_slice(bytes).ok()?;
                let (key, value) = reply.into_iter().next()?;
                self.serial_number = value["sn"].as_str().map(String::from).or(self.serial_number.take());
                self.refusal = value
                    .get("error")
                    .map(|error| format!("the sensor refused {key} ({error}); update its firmware"))
                    .or(self.refusal.take());
                return Some(());
            }
            (b'I', rest) => {
                let fields =
                    str::from_utf8(rest.strip_prefix(b",")?).ok()?.split(',').map(|field| field.trim().parse().ok());
                let [time_us, values @ ..] = <[f64; 7]>::try_from(fields.collect::<Option<Vec<f64>>>()?).ok()?;
                (time_us, values)
            }
            (0xC9, rest) => {
                let body = unstuffed(rest).filter(|body| body.len() == 32)?;
                (u64::from_le_bytes(*body.first_chunk()?) as f64, floats(&body[8..]))
            }
            (b'A'..=b'Z', [b',', ..]) | (0xC1..=0xDA, _) => return Some(()),
            _ => return None,
        };
        let (acceleration, rate) = (within([x, y, z], 25.0)?.map(|g| g * GRAVITY_M_S2), within([p, q, r], 2100.0)?);
        (0.0..1e14).contains(&time_us).then(|| out.push(Sample::new(Some(time_us / 1e6), acceleration, rate)))
    }
}

impl Dialect for Ximu3 {
    fn model(&self) -> String {
        "x-IMU3".into()
    }

    fn serial_number(&self) -> Option<String> {
        self.serial_number.clone()
    }

    fn bauds(&self) -> Vec<u32> {
        vec![115_200]
    }

    fn orders(&self) -> Vec<Order> {
        let divisor = (400 / self.rate_hz.max(1)).max(1).to_string();
        let commands = [
            ("ping", "null"),
            ("inertial_message_rate_divisor", &divisor),
            ("binary_mode_enabled", "true"),
            ("apply", "null"),
        ];
        commands.map(|(key, value)| Order::Send(format!("{{\"{key}\":{value}}}\n").into(), 50)).into()
    }

    fn objection(&self) -> Option<String> {
        self.refusal.clone()
    }

    fn decode(&mut self, bytes: &[u8], out: &mut Vec<Sample>) -> Front {
        line(bytes, |message| self.message(message, out))
    }
}
