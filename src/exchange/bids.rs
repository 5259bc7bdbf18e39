//! Raw recordings as a BIDS-Motion data set. Paper has no time axis, and is left out.

use std::collections::HashMap;
use std::io;

use serde_json::{Value, json};

use super::csv_file::Csv;
use super::files::Files;
use super::sheet::*;
use super::{Cohort, Event, Person, Visit};
use crate::recording::{Pen, Quantity, Recorded, Sensor};
use crate::signal::clock::period_s;

const README: &str = "Raw pen, inertial and tracker recordings, exported by tremorlab.\n\n\
    A session is one visit. The acquisition label is the side of the body, and each sensor is a tracking system of \
    its own. Sampling may be uneven: the LATENCY channel gives each sample's time from the start of the recording. \
    A pen pressure of zero is off the surface. participants.json and scans.json explain the other columns.\n";

struct Channel {
    name: &'static str,
    component: &'static str,
    kind: &'static str,
    unit: &'static str,
    values: Vec<f64>,
}

/// One sensor, or the pen.
struct System<'a> {
    point: String,
    time_s: &'a [f64],
    channels: Vec<Channel>,
}

fn of_pen(pen: &Pen) -> System<'_> {
    let channel = |name, component, kind, unit, values: &[f64], scale: f64| Channel {
        name,
        component,
        kind,
        unit,
        values: values.iter().map(|value| value * scale).collect(),
    };
    let (unit, scale) = pen.mm_per_unit.map_or(("arbitrary", 1.0), |scale| ("mm", scale));
    let mut channels =
        Vec::from([("x", &pen.x), ("y", &pen.y)].map(|(axis, all)| channel(axis, axis, "POS", unit, all, scale)));
    let others = [("pressure", &pen.pressure, pen.full_pressure), ("contact", &pen.contact, None)];
    channels.extend(others.into_iter().filter_map(|(name, values, full)| {
        Some(channel(name, "", "MISC", "arbitrary", values.as_ref()?, full.map_or(1.0, f64::recip)))
    }));
    System { point: "pen".into(), time_s: &pen.time_s, channels }
}

fn of_sensor(Sensor { site, time_s, triples }: &Sensor) -> System<'_> {
    let mut channels = Vec::new();
    for (quantity, triple) in triples {
        let (kind, unit, components) = match quantity {
            Quantity::Acc => ("ACCEL", "m/s^2", ["x", "y", "z"]),
            Quantity::Gyr => ("GYRO", "deg/s", ["x", "y", "z"]),
            Quantity::Position => ("POS", "mm", ["x", "y", "z"]),
            Quantity::Angles => ("ORNT", "deg", ["z", "y", "x"]),
        };
        let axes = quantity.columns().into_iter().zip(components).zip(triple.clone());
        channels.extend(axes.map(|((name, component), values)| Channel { name, component, kind, unit, values }));
    }
    System { point: site.map_or("sensor".into(), |site| site.to_string()), time_s, channels }
}

fn systems(event: &Event) -> Vec<System<'_>> {
    match &event.samples {
        Some(Recorded::Pen(pen)) => vec![of_pen(pen)],
        Some(Recorded::Limb(limb)) => limb.sensors.iter().map(of_sensor).collect(),
        Some(Recorded::Paper(_)) | None => Vec::new(),
    }
}

fn write_json(files: &mut dyn Files, name: &str, value: &Value) -> io::Result<()> {
    Ok(serde_json::to_writer_pretty(files.open(name)?, value)?)
}

fn write_rows<'a>(files: &mut dyn Files, name: &str, rows: impl IntoIterator<Item = Vec<Cell<'a>>>) -> io::Result<()> {
    let mut tsv = Csv::tabbed(files.open(name)?);
    rows.into_iter().try_for_each(|row| tsv.row(&row))?;
    tsv.finish()
}

fn write_system(files: &mut dyn Files, stem: &str, task: &str, system: System, start_s: f64) -> io::Result<()> {
    let System { point, time_s, mut channels } = system;
    // A file's own clock may count from 1970, which would give the true date away.
    let values = time_s.iter().map(|at_s| ((at_s - start_s) * 1e6).round() / 1e6).collect();
    channels.push(Channel { name: "latency", component: "", kind: "LATENCY", unit: "s", values });
    let row = |at: usize| channels.iter().map(|channel| number(channel.values.get(at).copied())).collect();
    write_rows(files, &format!("{stem}_motion.tsv"), (0..time_s.len()).map(row))?;
    let described = channels.iter().map(|one| [one.name, one.component, one.kind, &point, one.unit]);
    let described = [["name", "component", "type", "tracked_point", "units"]].into_iter().chain(described);
    write_rows(files, &format!("{stem}_channels.tsv"), described.map(|row| row.map(text).into()))?;
    let rate_hz = period_s(time_s).map_or(0.0, |period_s| (1e3 / period_s).round() / 1e3);
    let about = json!({ "TaskName": task, "SamplingFrequency": rate_hz, "TrackingSystemName": point });
    write_json(files, &format!("{stem}_motion.json"), &about)
}

fn heading(first: &[&'static str], columns: &[Column]) -> Vec<Cell<'static>> {
    first.iter().chain(columns.iter().map(|(name, _)| name)).map(|name| text(*name)).collect()
}

fn explained(columns: &[Column]) -> Value {
    columns.iter().map(|(name, meaning)| (*name, json!({ "Description": meaning }))).collect()
}

/// Says whether the visit had any motion.
fn write_visit(files: &mut dyn Files, person: &Person, visit: &Visit) -> io::Result<bool> {
    let (subject, session) = (format!("sub-{}", person.key), visit.day.format("ses-%Y%m%d"));
    let (mut scans, mut runs) =
        (vec![heading(&["filename", "acq_time"], &[&VISIT[..], &event_columns()].concat())], HashMap::new());
    for event in &visit.events {
        let Some((task, side)) = event.task.zip(event.side) else { continue };
        let (systems, task) = (systems(event), task.to_string().replace('-', ""));
        let start_s = systems.iter().filter_map(|system| system.time_s.first().copied()).fold(f64::MAX, f64::min);
        let run: &mut u32 = runs.entry((task.clone(), side)).or_default();
        *run += 1;
        for system in systems.into_iter().filter(|system| system.time_s.len() > 1) {
            let name = format!("motion/{subject}_{session}_task-{task}_tracksys-{}_acq-{side}_run-{run}", system.point);
            write_system(files, &format!("{subject}/{session}/{name}"), &task, system, start_s)?;
            let at = event.at.map_or(visit.day.into(), |at| at.naive_local()).format("%FT%T");
            let own = [text(format!("{name}_motion.tsv")), text(at.to_string())];
            scans.push(own.into_iter().chain(visit_cells(visit)).chain(event_cells(event, visit)).collect());
        }
    }
    let name = format!("{subject}/{session}/{subject}_{session}_scans.tsv");
    if scans.len() > 1 { write_rows(files, &name, scans).map(|()| true) } else { Ok(false) }
}

pub fn write<C: Cohort>(cohort: &C, files: &mut dyn Files) -> Result<(), C::Error> {
    let (columns, mut participants, mut last) = (person_columns(cohort.is_identified()), Vec::new(), String::new());
    let mut tsv = Csv::tabbed(&mut participants);
    tsv.row(&heading(&["participant_id"], &columns))?;
    cohort.each_visit(|person, visit| {
        if write_visit(files, person, visit)? && last != person.key {
            last.clone_from(&person.key);
            tsv.row(&[vec![text(format!("sub-{last}"))], person_cells(person, cohort.is_identified())].concat())?;
        }
        Ok(())
    })?;
    tsv.finish()?;
    let mut about_participants = explained(&columns);
    // BIDS has its own list of sexes, which lacks "unknown".
    about_participants["sex"]["Levels"] =
        ["female", "male", "other", "unknown"].map(|sex| (sex, sex)).into_iter().collect();
    let about = json!({
        "Name": "tremorlab recordings", "BIDSVersion": "1.10.0", "DatasetType": "raw",
        "GeneratedBy": [{ "Name": "tremorlab", "Version": env!("CARGO_PKG_VERSION") }],
    });
    files.open("participants.tsv")?.write_all(&participants)?;
    files.open("README")?.write_all(README.as_bytes())?;
    write_json(files, "participants.json", &about_participants)?;
    write_json(files, "scans.json", &explained(&[&VISIT[..], &event_columns()].concat()))?;
    Ok(write_json(files, "dataset_description.json", &about)?)
}
