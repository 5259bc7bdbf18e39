//! Reads any file that holds a recording: a table, a picture, a hid-recorder capture, or the journal of a live capture.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::tablet::{Report, Tablet};
use crate::domain::Task;
use crate::measure::paper::{self, Found};
use crate::recording::file::{FileError, Hints, LONGEST_S, Part};
use crate::recording::{Log, Recorded, Sample, Stream, limb_file, pen_file, picture_file};
use crate::table::{Table, read_bytes};

const INCOMPLETE: &str = "incomplete";
const JOURNAL: &str = "tremorlab capture 1 ";

pub fn read(path: &Path, hints: &Hints, task: Task) -> Result<Vec<Part>, FileError> {
    let bytes = read_bytes(path)?;
    if task == Task::PaperSpiral {
        return spirals(&bytes, hints);
    }
    let (recorded, is_incomplete) = match bytes.strip_prefix(JOURNAL.as_bytes()) {
        Some(rest) => (journal(rest)?.recorded(), true),
        None if Capture::is_one(&bytes) => (Capture::parse(&bytes)?.log()?.recorded(), false),
        None => {
            let table = Table::from_bytes(&bytes, hints.encoding)?;
            let is_incomplete =
                table.rows().take(50).any(|row| row.cells().any(|cell| cell.eq_ignore_ascii_case(INCOMPLETE)));
            let parts =
                if task.is_drawn() { pen_file::parts(table, hints) } else { limb_file::parts(table, hints, task) };
            return Ok(parts?.into_iter().map(|part| Part { is_incomplete, ..part }).collect());
        }
    };
    match recorded.pen().is_some() == task.is_drawn() {
        true => Ok(vec![Part { is_incomplete, ..Part::of(recorded) }]),
        false => Err(FileError::OtherTask(task)),
    }
}

/// Named by their side on the product's sheet, and otherwise numbered in reading order where there are several.
fn spirals(bytes: &[u8], hints: &Hints) -> Result<Vec<Part>, FileError> {
    let pages = picture_file::pages(bytes, |page| paper::find(page, hints))?;
    let (has_pages, found) = (pages.len() > 1, pages.into_iter().flatten().collect::<Vec<_>>());
    let count = found.len();
    let part = |(Found { paper, side }, number): (Found, usize)| Part {
        name: side.filter(|_| !has_pages).map(|side| side.to_string()).or((count > 1).then(|| number.to_string())),
        side,
        ..Part::of(Recorded::Paper(paper))
    };
    if count == 0 { Err(FileError::NoSpiral) } else { Ok(found.into_iter().zip(1..).map(part).collect()) }
}

/// The product's CSV, with one more column if the recording was cut off.
pub fn write(recorded: &Recorded, is_incomplete: bool, out: &mut dyn Write) -> io::Result<()> {
    if !is_incomplete {
        return recorded.write(out);
    }
    let mut plain = Vec::new();
    recorded.write(&mut plain)?;
    let marks = [INCOMPLETE].into_iter().chain(std::iter::repeat("1"));
    String::from_utf8_lossy(&plain).lines().zip(marks).try_for_each(|(line, mark)| writeln!(out, "{line},{mark}"))
}

fn checked(log: Log) -> Result<Log, FileError> {
    let is_modest = |sample: &Sample| sample.flat().iter().all(|value| value.is_nan() || value.abs() < 1e12);
    match (log.samples.first(), log.samples.last()) {
        _ if !log.samples.iter().all(is_modest) => Err(FileError::Implausible),
        _ if !log.samples.is_sorted_by(|a, b| a.arrival_s <= b.arrival_s) => Err(FileError::NotInOrder),
        (Some(first), Some(last)) if last.arrival_s - first.arrival_s > LONGEST_S => Err(FileError::TooLong),
        _ => Ok(log),
    }
}

/// What `record` has captured so far, beside the file that it will become. Each line is whole or is left out.
pub struct Journal {
    pub path: PathBuf,
    file: std::fs::File,
}

impl Journal {
    /// Fails if one is there already, since that is an earlier capture that was cut off.
    pub fn create(path: PathBuf, streams: &[Stream]) -> io::Result<Self> {
        let mut file = crate::os::private_file(&path)?;
        writeln!(file, "{JOURNAL}{}", serde_json::to_string(streams)?)?;
        Ok(Self { path, file })
    }

    pub fn append(&mut self, samples: &[Sample]) -> io::Result<()> {
        self.file.write_all((serde_json::to_string(samples)? + "\n").as_bytes())?;
        self.file.sync_data()
    }
}

fn journal(bytes: &[u8]) -> Result<Log, FileError> {
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let streams: Option<Vec<Stream>> = lines.next().and_then(|line| serde_json::from_slice(line).ok());
    let streams = streams.filter(|streams| (1..=16).contains(&streams.len()));
    let streams = streams.ok_or(FileError::Capture("is a capture that was cut off before it held anything".into()))?;
    checked(Log {
        streams,
        samples: lines.map_while(|line| serde_json::from_slice::<Vec<Sample>>(line).ok()).flatten().collect(),
    })
}

/// What hid-recorder wrote: a tablet's ids and descriptor, and each report with its arrival time.
pub struct Capture {
    pub tablet: Tablet,
    pub reports: Vec<(f64, Vec<u8>)>,
}

impl Capture {
    pub fn is_one(bytes: &[u8]) -> bool {
        let mut lines = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"));
        first.is_some_and(|line| matches!(line, [b'D' | b'R', b':', b' ', b'0'..=b'9', ..]))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, FileError> {
        let (mut descriptor, mut name, mut ids, mut reports) = (None, "The tablet", None, Vec::new());
        let text = String::from_utf8_lossy(bytes);
        for (line, number) in text.lines().zip(1..) {
            let mut words = line.split_whitespace();
            let hex = |words: std::str::SplitWhitespace| {
                words.skip(1).map(|word| u8::from_str_radix(word, 16).ok()).collect::<Option<Vec<u8>>>()
            };
            let understood = match words.next() {
                Some("R:") if descriptor.is_some() => {
                    return Err(FileError::Capture("holds several devices; record only the pen's".into()));
                }
                Some("R:") => hex(words).map(|bytes| descriptor = Some(bytes)),
                Some("N:") => line.split_once(':').map(|(_, rest)| name = rest.trim()),
                Some("I:") => {
                    let mut id = words.skip(1).map(|word| u16::from_str_radix(word, 16).ok());
                    id.next().flatten().zip(id.next().flatten()).map(|pair| ids = Some(pair))
                }
                Some("E:") => {
                    words.next().and_then(|at_s| at_s.parse().ok()).zip(hex(words)).map(|report| reports.push(report))
                }
                _ => Some(()),
            };
            understood.ok_or_else(|| {
                FileError::Capture(format!("line {number} is not as hid-recorder writes it; record it again"))
            })?;
        }
        let (vendor, product) = ids.unwrap_or_default();
        let tablet = Tablet::identify(vendor, product, name, &descriptor.unwrap_or_default());
        Ok(Self { tablet: tablet.map_err(|error| FileError::Capture(error.to_string()))?, reports })
    }

    fn log(mut self) -> Result<Log, FileError> {
        if self.tablet.area_mm().is_none() {
            return Err(FileError::Capture(
                "is from a tablet that does not say its size; record with it after a ruler check".into(),
            ));
        }
        let sample = |(arrival_s, report): &(f64, Vec<u8>)| match self.tablet.decode(report) {
            Report::Pen(point, scale) => Some(Sample { arrival_s: *arrival_s, ..self.tablet.sample(point, scale)? }),
            _ => None,
        };
        let samples: Vec<Sample> = self.reports.iter().filter_map(sample).collect();
        match samples.is_empty() {
            true => Err(FileError::Capture(
                "holds no report from the pen's tip, only the eraser, keys or battery; record again".into(),
            )),
            false => checked(Log { streams: Vec::new(), samples }),
        }
    }
}
