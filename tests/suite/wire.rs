//! Decoders at the byte level.

use rand::RngExt;
use tremorlab::device::bench::Chosen;
use tremorlab::device::serial::{Decoder, Dialect, Kind, Order};
use tremorlab::device::simulator::{Fault, firmware};
use tremorlab::device::tablet::{Point, Report, Tablet};
use tremorlab::recording::Sample;
use tremorlab::stats::random;

const G: f64 = 9.80665;

pub const GLOVE: &str = "name = 'Glove'\nbaud = 57600\nacc_unit = 'g'\ngyro_unit = 'rad/s'\nacc_counts = 2048\nstart = 'go'\n\
    columns = ['-', 'wrist_gyr_x', 'wrist_gyr_y', 'wrist_gyr_z', 'index_acc_x', 'index_acc_y', 'index_acc_z', \
    'index_gyr_x', 'index_gyr_y', 'index_gyr_z']";

pub fn chosen(kind: Kind) -> Chosen {
    Chosen { lines: Some(toml::from_str(GLOVE).unwrap()), ..Chosen::new(kind, "simulated") }
}

fn dialect(kind: Kind) -> Box<dyn Dialect> {
    kind.dialect(100).unwrap_or_else(|| Box::new(chosen(kind).lines.unwrap().dialect().unwrap()))
}

fn hex(text: &str) -> Vec<u8> {
    text.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

fn decoded(kind: Kind, pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> (Vec<Sample>, usize) {
    let (mut decoder, mut samples) = (Decoder::new(dialect(kind)), Vec::new());
    pieces.into_iter().for_each(|piece| decoder.feed(piece.as_ref(), &mut samples));
    (samples, decoder.junk_bytes)
}

fn point(tablet: &mut Tablet, report: &str) -> Option<(Point, Sample)> {
    let Report::Pen(point, scale) = tablet.decode(&hex(report)) else { return None };
    Some((point, tablet.sample(point, scale)?))
}

#[test]
fn the_published_tablet_reports_decode() {
    let wacom = |product| Tablet::known(0x056A, product).unwrap();
    let (mut intuos4, entry, data) = (wacom(0xB9), "02 C2 80 22 38 0A 9A 91 00 00", "02 E0 0C 4D 11 9B 92 E7 56 2B");
    assert_eq!(intuos4.decode(&hex(entry)), Report::OutOfRange);
    let (a, sample) = point(&mut intuos4, data).unwrap();
    assert_eq!((a.x, a.y, a.pressure, a.tilt, a.height), (6299, 9015, 1174, [14, 22], 10));
    assert!(sample.touch_mm().is_some_and(|(x, y)| (x - 31.495).abs() + (y - 45.075).abs() < 1e-9));
    let (intuos2, _) = point(&mut wacom(0x42), data).unwrap();
    assert_eq!((intuos2.x, intuos2.y, intuos2.pressure, intuos2.height), (3149, 4507, 587, 5));
    // An art pen's rotation holds the pressure; a mouse is no pen; the eraser end gives no sample.
    assert_eq!(point(&mut intuos4, "02 EA 0C 4D 11 9B 00 00 00 2B").unwrap().0.pressure, 1174);
    assert_eq!(intuos4.decode(&hex("02 F0 0C 4D 11 9B 92 E7 56 2B")), Report::Other);
    intuos4.decode(&hex(&entry.replace("80 22", "80 A2")));
    assert!(point(&mut intuos4, data).is_none());

    let (b, _) = point(&mut wacom(0xD4), "02 F1 05 23 75 14 4D 03 2D 00").unwrap();
    assert_eq!((b.x, b.y, b.pressure, b.is_touching), (8965, 5237, 845, true));
    let report = "10 61 D1 59 00 D3 24 00 E1 09 21 1F 00 00 00 00 0F 9C 36 80 23 02 08 11 00 02 08";
    let (c, _) = point(&mut wacom(0x357), report).unwrap();
    assert_eq!((c.x, c.y, c.pressure, c.tilt, c.height), (22993, 9427, 2529, [33, 31], 15));
}

#[test]
fn the_published_serial_frames_decode() {
    let record = hex(
        "50 41 01 43 20 00 22 00 00 00 20 41 00 00 00 00 00 00 20 C0 00 00 B4 42 00 00 00 00 00 00 00 00 E8 03 00 00 3C 00 00 00 0D 0A",
    );
    // The first may be stale, and is dropped.
    assert_eq!(
        decoded(Kind::Patriot, [&record, &record]),
        (vec![Sample::new(Some(1.0), [100.0, 0.0, -25.0], [90.0, 0.0, 0.0])], 0)
    );
    let frames = hex("55 51 00 00 00 00 00 08 C4 09 7B 55 52 00 40 00 00 00 00 00 00 E7");
    assert_eq!(decoded(Kind::Witmotion, [&frames]).0, [Sample::new(None, [0.0, 0.0, G], [1000.0, 0.0, 0.0])]);
    assert_eq!(decoded(Kind::Witmotion, [&frames[11..]]).0, [], "half a sample is none");
    assert_eq!(
        decoded(Kind::Ximu3, ["N,hello\nI,2500000,1.0,2.0,3.0,0.0,0.0,1.0\n"]).0,
        [Sample::new(Some(2.5), [0.0, 0.0, G], [1.0, 2.0, 3.0])]
    );
    let stuffed = [hex("C9 DB DC DB DD 00 00 00 00 00 00"), vec![0; 20], hex("00 00 80 3F 0A")].concat();
    assert_eq!(
        decoded(Kind::Ximu3, [stuffed]).0,
        [Sample::new(Some(f64::from(0xDB0A) / 1e6), [0.0, 0.0, G], [0.0; 3])]
    );
}

#[test]
fn samples_are_the_same_however_the_bytes_are_cut_and_whatever_is_among_them() {
    let wires = [Kind::Patriot, Kind::Witmotion, Kind::Ximu3, Kind::Lines].map(|kind| (kind, vec![]));
    for (kind, faults) in wires.into_iter().chain([(Kind::Witmotion, vec![Fault::LeftSettings])]) {
        for seed in 0..40 {
            let (mut device, mut random, mut bytes) =
                (firmware::of(&chosen(kind), &faults), random(seed, 0), Vec::new());
            for order in dialect(kind).orders() {
                if let Order::Send(command, _) = order {
                    command.iter().for_each(|byte| device.hear(*byte, &mut bytes));
                }
            }
            for step in 0..200 {
                let values = [[0; 3]; 2].map(|triple| triple.map(|_| random.random_range(-90.0..90.0)));
                bytes.extend(device.speak(f64::from(step) / 100.0, &mut |_| values));
                let junk = if random.random_bool(0.05) { random.random_range(0..2000) } else { 0 };
                let likely = *b"\x55\x51\x61PA\x01C\x20\x00\x22\n\xC9\xDB{I,1";
                bytes.extend((0..junk).map(|_| {
                    if random.random() { random.random() } else { likely[random.random_range(0..likely.len())] }
                }));
            }
            let (whole, mut rest, mut pieces) = (decoded(kind, [&bytes]), &bytes[..], Vec::new());
            while !rest.is_empty() {
                pieces.push(rest.split_off(..random.random_range(1..60).min(rest.len())).unwrap());
            }
            assert!(whole.0.len() > 150 && whole.1 > 0, "{kind}");
            assert!(decoded(kind, pieces) == whole && decoded(kind, bytes.chunks(1)) == whole, "{kind}, seed {seed}");
        }
    }
}

/// A pen of 10 by 6 inches on the standard digitizer page: tip, in range, x, y and pressure.
const DESCRIPTOR: &str = "05 0D 09 02 A1 01 85 07 09 42 09 32 15 00 25 01 75 01 95 02 81 02 95 06 81 03 A4 05 01 65 13 55 0D \
    75 10 95 01 09 30 26 10 27 46 10 27 81 02 09 31 26 70 17 46 70 17 81 02 B4 09 30 26 FF 03 75 10 95 01 81 02 C0";

#[test]
fn any_pen_that_describes_itself_gives_millimetres_or_asks_for_a_ruler() {
    let mut tablet = Tablet::identify(1, 2, "Other", &hex(DESCRIPTOR)).unwrap();
    assert!(tablet.area_mm().is_some_and(|(x, y)| (x - 254.0).abs() + (y - 152.4).abs() < 1e-9));
    let [x, y, pressure] = point(&mut tablet, "07 03 E8 03 D0 07 FF 03").unwrap().1.values[0].unwrap();
    assert!((x - 25.4).abs() + (y - 50.8).abs() + (pressure - 1.0).abs() < 1e-9);
    assert_eq!(tablet.decode(&hex("07 00 00 00 00 00 00 00")), Report::OutOfRange);
    assert_eq!(Tablet::identify(1, 2, "Other", &hex(&DESCRIPTOR.replace("65 13", "65 00"))).unwrap().area_mm(), None);
}

#[test]
fn no_descriptor_or_report_panics() {
    let mut random = random(0, 0);
    let known = [(0x56A, 0x42), (0x56A, 0xB9), (0x56A, 0xD4), (0x56A, 0x357), (0x56A, 0x3F7), (0x531, 0x100)];
    for round in 0..30_000 {
        let mut descriptor = hex(DESCRIPTOR);
        for _ in 0..random.random_range(1..6) {
            let place = random.random_range(0..descriptor.len());
            descriptor[place] = random.random();
        }
        let (vendor, product) = known[round % known.len()];
        for mut tablet in Tablet::identify(1, 2, "", &descriptor).into_iter().chain(Tablet::known(vendor, product)) {
            let mut report: Vec<u8> = (0..[0, 1, 8, 10, 18, 27, 34][round % 7]).map(|_| random.random()).collect();
            report.iter_mut().take(1).for_each(|id| *id = [0x02, 0x07, 0x10, 0x1E, 0x1F][round % 5]);
            if let Report::Pen(point, scale) = tablet.decode(&report) {
                assert!(
                    tablet
                        .sample(point, scale)
                        .is_none_or(|sample| sample.values[0].unwrap().iter().all(|value| value.is_finite()))
                );
            }
        }
    }
}
