//! Each parser, with good input to start from.

use std::io::{Cursor, Read, Write};
use std::path::Path;

use tremorlab::clinic::{Clinic, Demo, Founding, RatingSource};
use tremorlab::device::bench::Chosen;
use tremorlab::device::serial::{Decoder, Kind, Order, lines::Description};
use tremorlab::device::simulator::firmware;
use tremorlab::device::tablet::Tablet;
use tremorlab::domain::{Material, Modality, Site, Task, dates, dosage, now, protocol, scale};
use tremorlab::exchange::files::{Archive, Files};
use tremorlab::measure::View;
use tremorlab::model::{Case, Model};
use tremorlab::recording::{Recorded, picture_file};
use tremorlab::registry::{Home, Registry, keys::Keys};
use tremorlab::synth::{Body, Drawing, Movement, Scan};

pub struct Target {
    pub corpus: Vec<Vec<u8>>,
    pub accepts: Box<Parser>,
}

/// Says whether it accepts the input.
type Parser = dyn Fn(&[u8]) -> bool;
type Make = fn(&Path) -> Target;

pub const ALL: [(&str, Make); 10] = [
    ("pen", pen),
    ("limb", limb),
    ("picture", picture),
    ("hid", hid),
    ("serial", serial),
    ("typed", typed),
    ("definitions", definitions),
    ("tables", tables),
    ("model", model),
    ("keys", keys),
];

fn target(corpus: impl IntoIterator<Item: Into<Vec<u8>>>, accepts: impl Fn(&[u8]) -> bool + 'static) -> Target {
    Target { corpus: corpus.into_iter().map(Into::into).collect(), accepts: Box::new(accepts) }
}

/// For a parser that takes a path.
fn of_files(folder: &Path, corpus: Vec<Vec<u8>>, accepts: impl Fn(&Path) -> bool + 'static) -> Target {
    let path = folder.join("input");
    target(corpus, move |bytes| std::fs::write(&path, bytes).map(|()| accepts(&path)).unwrap())
}

fn recordings(folder: &Path, corpus: Vec<Vec<u8>>, tasks: &'static [Task]) -> Target {
    of_files(folder, corpus, move |path| {
        // The length picks the task, so that a kept input fails again.
        let task = tasks[path.metadata().unwrap().len() as usize % tasks.len()];
        let parts = tremorlab::device::files::read(path, &Default::default(), task);
        parts.iter().flatten().for_each(|part| drop((part.recorded.analyse(task), View::of(&part.recorded, task))));
        parts.is_ok()
    })
}

fn plan(task: Task) -> Drawing {
    let movement = Movement::of_severity(task, 0.3, &mut tremorlab::stats::random(1, 0));
    Drawing { task, seconds: 22.0, rate_hz: 50.0, tremor_mm: 2.0, lifts: 1, movement, ..Drawing::default() }
}

fn saved(recorded: &Recorded) -> Vec<u8> {
    let mut bytes = Vec::new();
    recorded.write(&mut bytes).map(|()| bytes).unwrap()
}

fn pen(folder: &Path) -> Target {
    let [circle, spiral] = [Task::Circle, Task::Spiral].map(|task| saved(&Recorded::Pen(plan(task).draw().pen)));
    let european = String::from_utf8_lossy(&circle).replace(',', ";").replace('.', ",").into_bytes();
    let uci: String =
        (0..900).map(|at| format!("{};{};0;500;900;{};0\n", 200 + at % 37, 200 + at % 41, 9 * at)).collect();
    recordings(folder, vec![circle, spiral, european, uci.into()], &[Task::Circle, Task::Spiral])
}

fn limb(folder: &Path) -> Target {
    const TASKS: &[Task] = &[Task::FingerTap, Task::Gait, Task::RestTremor, Task::Pronation, Task::HeelToe];
    let log = |task: Task, modality| {
        let plan = Drawing { seconds: 8.0, ..plan(task) };
        Body::new(&plan).log(modality, &[Site::Thumb, task.site().unwrap_or(Site::Index)], &plan)
    };
    let mut corpus: Vec<_> = TASKS.iter().map(|task| saved(&log(*task, Modality::Inertial).recorded())).collect();
    let (tracked, path) = (log(Task::FingerTap, Modality::Tracker), folder.join("journal"));
    let mut journal = tremorlab::device::files::Journal::create(path.clone(), &tracked.streams).unwrap();
    tracked.samples.chunks(50).for_each(|samples| journal.append(samples).unwrap());
    corpus.extend([saved(&tracked.recorded()), std::fs::read(path).unwrap()]);
    recordings(folder, corpus, TASKS)
}

fn picture(folder: &Path) -> Target {
    let page = Scan { dpi: 70.0, ..Scan::default() }.of(&plan(Task::PaperSpiral));
    let (mut png, mut tiff, mut jpeg) = (Vec::new(), Cursor::new(Vec::new()), Cursor::new(Vec::new()));
    picture_file::write_png(&page, &mut png).unwrap();
    page.write_to(&mut tiff, image::ImageFormat::Tiff).unwrap();
    page.write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    recordings(folder, vec![png, tiff.into_inner(), jpeg.into_inner()], &[Task::PaperSpiral])
}

fn hid(folder: &Path) -> Target {
    // A pen with a tip switch, a range bit, 200 by 150 mm, and a pressure.
    let descriptor = "05 0d 09 02 a1 01 85 02 09 20 a1 00 09 42 09 32 15 00 25 01 75 01 95 02 81 02 95 06 81 03 \
        05 01 09 30 65 11 55 0e 35 00 46 d0 07 26 20 4e 75 10 95 01 81 02 09 31 46 dc 05 26 98 3a 81 02 \
        05 0d 09 30 26 ff 07 81 02 c0 c0";
    let report =
        |at: usize| format!("E: {:.3} 8 02 03 {:02x} 20 {:02x} 10 00 02\n", at as f64 / 100.0, at % 251, at % 97);
    let capture = format!("R: 73 {descriptor}\nN: Pen\nI: 3 1234 0001\n{}", (0..8).map(report).collect::<String>());
    let raw: Vec<u8> = descriptor.split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
    let captures = recordings(folder, Vec::new(), &[Task::Circle]).accepts;
    target([capture.into_bytes(), raw], move |bytes| {
        let described = Tablet::identify(1, 1, "", bytes).ok();
        let is_a_pen = described.is_some();
        for mut tablet in described
            .into_iter()
            .chain([0x42, 0xB1, 0xD4, 0x357].map(|id| Tablet::known(0x56A, id)).into_iter().flatten())
        {
            (0..bytes.len().min(64))
                .for_each(|from| _ = tablet.decode(&[&[2], &bytes[from..bytes.len().min(from + 9)]].concat()));
        }
        is_a_pen || captures(bytes)
    })
}

const LINES: &str = "name = 'Board'\nbaud = 115200\nacc_unit = 'g'\ncolumns = ['time_ms', 'acc_x', 'acc_y', 'acc_z']\n";

fn serial(_: &Path) -> Target {
    let chosen = [Kind::Patriot, Kind::Witmotion, Kind::Ximu3, Kind::Lines]
        .map(|kind| Chosen { lines: toml::from_str(LINES).ok(), ..Chosen::new(kind, "") });
    let dialect = |chosen: &Chosen| {
        chosen.kind.dialect(100).unwrap_or_else(|| Box::new(chosen.lines.as_ref().unwrap().dialect().unwrap()))
    };
    let stream = |chosen: &Chosen| {
        let (mut device, mut bytes) = (firmware::of(chosen, &[]), Vec::new());
        for order in dialect(chosen).orders() {
            if let Order::Send(order, _) = order {
                order.into_iter().for_each(|byte| device.hear(byte, &mut bytes));
            }
        }
        bytes.extend((0..20).flat_map(|at| device.speak(f64::from(at) / 100.0, &mut |_| [[1.0, 2.0, 9.0]; 2])));
        bytes
    };
    target(chosen.each_ref().map(stream), move |bytes| {
        let mut samples = Vec::new();
        for mut decoder in chosen.iter().map(dialect).map(Decoder::new) {
            bytes.chunks(1 + bytes.len() % 50).for_each(|part| decoder.feed(part, &mut samples));
        }
        !samples.is_empty()
    })
}

fn typed(_: &Path) -> Target {
    let seeds = [
        "2024-02-29",
        "13.04.1950",
        "3 March 1961",
        "2024-05-06T07:08:09+02:00",
        "14/02/2020 9:30",
        "09:15",
        "levodopa",
        "1,5",
    ];
    target(seeds, |bytes| {
        let text = &String::from_utf8_lossy(bytes);
        let order = dates::detect_date_order([&**text]);
        dates::parse_date(text, order).is_ok()
            | dates::parse_moment(text, Some(dates::DateOrder::MonthFirst)).is_ok()
            | dates::parse_past_time(text, now().date_naive().pred_opt().unwrap(), order).is_ok()
            | dosage::drug_named(text).is_ok_and(|drug| drug == "levodopa")
            | tremorlab::domain::text::number_within(text, &(0.0..=10.0)).is_ok()
            | tremorlab::clinic::untagged(text).is_some()
    })
}

fn definitions(folder: &Path) -> Target {
    let corpus = scale::BUILT_IN.into_iter().chain(protocol::BUILT_IN).chain([LINES]).map(Into::into).collect();
    of_files(folder, corpus, |path| {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let scale = scale::Scale::parse(&text).map(|scale| scale.totals(&vec![Some(1.0); scale.fields().len()]));
        let steps = protocol::Protocol::parse(&text).map(|protocol| protocol.steps(&[Site::Wrist]));
        steps.iter().flatten().for_each(|step| drop(step.instruction()));
        scale.is_ok() | steps.is_ok() | Description::read(path).is_ok()
    })
}

const PASSWORD: &str = "a long password";

fn clinic(folder: &Path, demo: &Demo) -> (Clinic, Home) {
    let home = Home(folder.join("home"));
    let (clinic, _) = Clinic::found(&home, &Founding { clinic: "Fuzz", account: "a", password: PASSWORD }).unwrap();
    clinic.fill_with_demo(demo).map(|_| (clinic, home)).unwrap()
}

const SHEET: &str = "xl/worksheets/sheet1.xml";

/// Damage to a packed workbook would only ever meet its checksum.
fn with_sheet(book: &[u8], sheet: &[u8]) -> Vec<u8> {
    let (mut old, mut new) =
        (zip::ZipArchive::new(Cursor::new(book)).unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    for at in (0..old.len()).filter(|at| old.index_for_name(SHEET) != Some(*at)).collect::<Vec<_>>() {
        new.raw_copy_file(old.by_index_raw(at).unwrap()).unwrap();
    }
    new.start_file(SHEET, zip::write::SimpleFileOptions::default()).unwrap();
    new.write_all(sheet).unwrap();
    new.finish().unwrap().into_inner()
}

fn tables(folder: &Path) -> Target {
    let (clinic, _) = clinic(folder, &Demo { patients: 2, drawings: 4, seed: 1, has_every_task: false });
    std::fs::write(folder.join("a.csv"), saved(&Recorded::Pen(plan(Task::Circle).draw().pen))).unwrap();
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write_row_matrix(1, 1, [["Id", "Name", "Born"], ["007", "Synthetic", "1950-01-31"]]).unwrap();
    let texts = [
        "id,name,born,sex,consent\n007,Synthetic,31/01/1950,f,research no-training\n008,Other,,m,\n",
        "recording;rater;score\n1;A;3\n2;B;4,0\n",
        "patient,date,rater,1\nDEMO-001,2024-01-31,A,2.5\n",
        "file,patient,task,date,side\na.csv,DEMO-001,circle,2024-01-31 10:00,left\n",
    ];
    let book = book.save_to_buffer().unwrap();
    let mut sheet = Vec::new();
    zip::ZipArchive::new(Cursor::new(&book)).unwrap().by_name(SHEET).unwrap().read_to_end(&mut sheet).unwrap();
    let corpus = texts.map(Vec::from).into_iter().chain([book.clone(), sheet]).collect();
    of_files(folder, corpus, move |path| {
        let bytes = std::fs::read(path).unwrap();
        bytes.starts_with(b"<").then(|| std::fs::write(path, with_sheet(&book, &bytes)).unwrap());
        let ratings = |scale: &str| {
            clinic.import_ratings(&RatingSource { path, target: scale.to_owned().into(), encoding: None, order: None })
        };
        clinic.preview_patients(path, None, None).is_ok()
            | ratings("tremor_score").is_ok()
            | ratings("hoehn_yahr").is_ok()
            | clinic.import_manifest(path, &Default::default(), None).is_ok()
    })
}

/// People's SSH keys, the registry's own keys, and a backup's wrapping.
fn keys(folder: &Path) -> Target {
    let (clinic, home) = clinic(folder, &Demo { patients: 1, drawings: 1, seed: 1, has_every_task: false });
    let (own, key) =
        (std::fs::read(home.0.join("keys")).unwrap(), format!("AAAAC3NzaC1lZDI1NTE5AAAAI{}", "A".repeat(43)));
    let mut backup = Vec::new();
    let mut archive = Archive::stored(&mut backup);
    ["keys", "registry.db"].iter().for_each(|name| archive.open(name).unwrap().write_all(&own).unwrap());
    archive.finish().unwrap();
    let putty = format!("---- BEGIN SSH2 PUBLIC KEY ----\nComment: \"x\"\n{key}\n---- END SSH2 PUBLIC KEY ----\n");
    of_files(folder, vec![format!("ssh-ed25519 {key} x").into(), putty.into(), own, backup], move |path| {
        let scratch = tempfile::tempdir().unwrap();
        let (other, allowed) = (Home(scratch.path().into()), scratch.path().join("allowed"));
        let is_a_backup = other.unpack(path).is_ok();
        ["keys", "registry.db"].iter().for_each(|name| _ = std::fs::copy(path, other.0.join(name)).unwrap());
        let is_keys = Keys::load(&other).map(|keys| keys.open("a", PASSWORD)).is_ok();
        is_a_backup | is_keys | clinic.add_ssh_key("a", path, Some(&allowed)).is_ok()
    })
}

/// The JSON is damaged, and then packed with a good checksum, as a faulty writer would.
fn model(folder: &Path) -> Target {
    let (clinic, home) = clinic(folder, &Demo { patients: 18, drawings: 100, seed: 1, has_every_task: true });
    let registry = Registry::open(&home, Keys::load(&home).unwrap().open("a", PASSWORD).unwrap()).unwrap();
    let stored = clinic.models().unwrap().into_iter().map(|stored| registry.read(|db| db.model(stored.id)).unwrap());
    let cases = [Task::Circle, Task::Spiral].map(|task| {
        let recorded = Recorded::Pen(Drawing { task, tremor_mm: 2.0, ..Drawing::default() }.draw().pen);
        (task, Case::new(&recorded.analyse(task), task, "", true).unwrap(), recorded)
    });
    target(stored.map(|model| serde_json::to_vec(&model).unwrap()), move |json| {
        let file = [b"tremorlab model 1\n".as_slice(), &zstd::encode_all(json, 1).unwrap()].concat();
        let Ok(model) = Model::from_bytes(&file) else { return false };
        let own = cases.iter().filter(|(task, ..)| model.recipe.task == Material::Task(*task));
        own.for_each(|(_, case, recorded)| drop(model.predict(case, &model.raw(recorded))));
        true
    })
}
