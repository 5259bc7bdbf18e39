//! Reads tables from wearables and trackers.

use std::collections::BTreeMap;

use super::file::{FileError, Hints, Part, TIME, seconds, stated_ticks_per_second, ticks_per_second};
use super::limb_columns::{Meaning, placed};
use super::{GRAVITY_M_S2, Limb, Quantity, Recorded, Sensor, Triple};
use crate::domain::{Site, Task};
use crate::signal::filter::moving_mean;
use crate::signal::gravity::{compute_offset, is_offset_centripetal};
use crate::stats::{correlation, median, rms};
use crate::table::{Row, Table, TableError, name_key};

/// Each quantity's three columns, each with its factor where that is known.
type Layout = BTreeMap<Quantity, [Option<(usize, Option<f64>)>; 3]>;

/// A first column that counts up, then three that hold gravity: a phone's accelerometer. Later ones could be anything.
fn is_bare_accelerometer(table: &Table) -> bool {
    let numbers = |row: Row| [0, 1, 2, 3].map(|column| row.number(column).ok().flatten().unwrap_or(f64::NAN));
    let rows: Vec<[f64; 4]> =
        table.rows().take(200).map(numbers).filter(|row| row.iter().all(|value| value.is_finite())).collect();
    let gravity = median(&rows.iter().map(|[_, x, y, z]| x.hypot(*y).hypot(*z)).collect::<Vec<_>>());
    rows.is_sorted_by(|a, b| a[0] <= b[0]) && (0.7..1.5).contains(&(gravity / GRAVITY_M_S2))
}

/// The column names, with the table moved on to its first row of data.
fn names(table: &mut Table, columns: &[String]) -> Result<Vec<String>, FileError> {
    if columns.iter().any(|column| !column.contains('=')) {
        table.start_at(|row| row.width >= columns.len() && row.is_numeric()).ok_or(TableError::Empty)?;
        return Ok(columns.to_vec());
    }
    let pairs: Vec<(&str, &str)> = columns.iter().filter_map(|pair| pair.split_once('=')).collect();
    let renamed = |name: &str| {
        pairs.iter().find(|(_, own)| name_key(own) == name_key(name)).map_or(name, |(new, _)| new).to_owned()
    };
    let top: Vec<Row> = table.rows().take(50).collect();
    let meaningful = |row: &Row| row.cells().filter(|cell| Meaning::of(&renamed(cell)).is_some()).count();
    let Some(place) = top.iter().position(|row| meaningful(row) > 1) else {
        let is_bare =
            table.start_at(|row| row.width >= 4 && row.is_numeric()).is_some() && is_bare_accelerometer(table);
        return is_bare
            .then(|| ["time", "acc_x", "acc_y", "acc_z"].map(String::from).into())
            .ok_or(FileError::NoSensor);
    };
    let (header, mut names) = (top[place].number, top[place].cells().map(renamed).collect::<Vec<_>>());
    let is_repeated =
        |name: &String| Meaning::of(name).is_some() && names.iter().filter(|other| *other == name).count() > 1;
    // Names repeat where the row above says whose they are. A merged cell names only its first column.
    if let Some(above) = place.checked_sub(1).filter(|_| names.iter().any(is_repeated)) {
        let mut sensor = "";
        for (column, name) in names.iter_mut().enumerate() {
            sensor = Some(top[above].text(column)).filter(|own| !own.is_empty()).unwrap_or(sensor);
            *name = if Meaning::of(name).is_some() { format!("{sensor} {name}") } else { std::mem::take(name) };
        }
    }
    // A second header row may hold the units.
    if let Some(below) = top.get(place + 1).filter(|row| {
        row.cells().all(|cell| !cell.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)))
    }) {
        names
            .iter_mut()
            .enumerate()
            .for_each(|(column, name)| *name = format!("{name} {}", below.text(column).replace('°', "deg")));
        let units = below.number;
        table.start_at(|row| row.number > units).ok_or(TableError::Empty)?;
    } else {
        table.start_at(|row| row.number > header).ok_or(TableError::Empty)?;
    }
    table.check_width(names.len())?;
    Ok(names)
}

/// Whether the sensor swings far more, by its accelerometer, than a gyroscope in deg/s would say.
fn looks_like_radians(acc: &Triple, gyr: &Triple, rate_hz: f64) -> bool {
    let size = |triple: Triple| {
        (0..triple[0].len())
            .map(|at| triple.iter().map(|axis| axis[at].powi(2)).sum::<f64>().sqrt())
            .collect::<Vec<_>>()
    };
    let slow = |values: &[f64]| moving_mean(values, (0.06 * rate_hz) as usize);
    let change = |axis: &Vec<f64>| {
        slow(axis).iter().zip(moving_mean(axis, rate_hz as usize)).map(|(own, usual)| own - usual).collect()
    };
    let (swing, turn) = (size(acc.each_ref().map(change)), size(gyr.clone()));
    rms(&swing) > 0.7
        && rms(&swing) > 0.5 * rms(&turn)
        && correlation(&slow(&swing), &slow(&turn)).is_some_and(|r| r > 0.3)
}

/// `None` for one with no samples.
fn sensor(
    table: &Table,
    names: &[String],
    (name, mut layout): (&str, Layout),
    hints: &Hints,
) -> Result<Option<Sensor>, FileError> {
    let time = TIME.split('|').find_map(|known| names.iter().position(|name| name_key(name) == name_key(known)));
    // An inertial unit's own idea of its attitude is not used.
    if !layout.contains_key(&Quantity::Position) {
        layout.remove(&Quantity::Angles);
    }
    let mut columns = Vec::new();
    for (quantity, axes) in &layout {
        let partial = || FileError::PartOfTriple(format!("{name} {quantity}").trim().into());
        columns.extend(axes.iter().map(|axis| axis.ok_or_else(partial)).collect::<Result<Vec<_>, _>>()?);
    }
    let (mut ticks, mut series, mut values) = (Vec::new(), vec![Vec::new(); columns.len()], Vec::new());
    for (index, row) in table.rows().enumerate() {
        values.clear();
        for (column, factor) in &columns {
            values.extend(row.number(*column)?.map(|value| value * factor.unwrap_or(1.0)));
        }
        // A sample with an empty cell is a lost frame.
        if let Some(at) =
            time.map_or(Ok(Some(index as f64)), |time| row.number(time))?.filter(|_| values.len() == columns.len())
        {
            ticks.push(at);
            series.iter_mut().zip(&values).for_each(|(series, value)| series.push(*value));
        }
    }
    if series.iter().flatten().any(|value| value.abs() > 1e9) {
        return Err(FileError::Implausible);
    }
    if layout.is_empty() || ticks.len() < 2 {
        return Ok(None);
    }
    let ticks_per_second = match time {
        Some(time) => ticks_per_second([&ticks[..]].into_iter(), stated_ticks_per_second(&names[time]))?,
        None => hints.rate_hz.ok_or(FileError::NoTime)?,
    };
    let (time_s, triples) = (
        seconds(&ticks, ticks_per_second)?,
        layout.keys().copied().zip(series.as_chunks().0.iter().cloned()).collect::<BTreeMap<_, _>>(),
    );
    let is_unstated = |quantity: Quantity| layout.get(&quantity).is_some_and(|axes| matches!(axes[0], Some((_, None))));
    if let Some(acc) = triples.get(&Quantity::Acc) {
        let rate_hz = crate::signal::clock::period_s(&time_s).map_or(100.0, f64::recip);
        if is_unstated(Quantity::Acc)
            && (0.5..1.5).contains(&compute_offset(acc))
            && !is_offset_centripetal(acc, rate_hz)
        {
            return Err(FileError::AccUnit);
        }
        if is_unstated(Quantity::Gyr) && looks_like_radians(acc, &triples[&Quantity::Gyr], rate_hz) {
            return Err(FileError::GyroUnit);
        }
    }
    Ok(Some(Sensor { site: placed(name).0, time_s, triples }))
}

/// The Patriot's own text: station, x, y, z, azimuth, elevation and roll, with no time and no unit.
fn patriot(table: &Table, hints: &Hints) -> Result<Limb, FileError> {
    let (rate_hz, mm_per_unit) = hints.rate_hz.zip(hints.mm_per_unit).ok_or(FileError::Patriot)?;
    let blank = |site| Sensor {
        site: Some(site),
        triples: [Quantity::Position, Quantity::Angles].map(|quantity| (quantity, Triple::default())).into(),
        ..Sensor::default()
    };
    let (mut sensors, mut frame, mut previous) = ([Site::Thumb, Site::Index].map(blank), 0.0, 0.0);
    for row in table.rows().filter(|row| row.width == 7) {
        let values = (0..7).map(|column| row.number(column)).collect::<Result<Option<Vec<f64>>, _>>()?;
        let Some(values) = values.filter(|values| values.iter().all(|value| value.abs() < 1e6)) else { continue };
        let sensor = sensors
            .get_mut((values[0] as usize).wrapping_sub(1))
            .ok_or_else(|| row.fault("its station is not 1 or 2"))?;
        frame += f64::from(values[0] <= std::mem::replace(&mut previous, values[0]));
        sensor.time_s.push(frame);
        let factors = [mm_per_unit; 3].into_iter().chain([1.0; 3]);
        sensor
            .triples
            .values_mut()
            .flatten()
            .zip(values[1..].iter().zip(factors))
            .for_each(|(axis, (value, factor))| axis.push(value * factor));
    }
    let timed = |sensor: Sensor| Ok(Sensor { time_s: seconds(&sensor.time_s, rate_hz)?, ..sensor });
    Ok(Limb {
        sensors: sensors
            .into_iter()
            .filter(|sensor| sensor.time_s.len() > 1)
            .map(timed)
            .collect::<Result<_, FileError>>()?,
    })
}

/// One part for each limb. Where some have a sensor at the task's site, the others are left out, unless one is named.
pub fn parts(mut table: Table, hints: &Hints, task: Task) -> Result<Vec<Part>, FileError> {
    let is_a_station = |row: &Row| row.width == 7 && matches!(row.number(0), Ok(Some(1.0 | 2.0)));
    let top: Vec<Row> = table.rows().take(40).collect();
    if hints.columns.is_empty()
        && top.iter().filter(|row| is_a_station(row)).count() * 4 > 3 * top.len()
        && table.start_at(|row| is_a_station(&row)).is_some()
    {
        return Ok(vec![Part::of(Recorded::Limb(patriot(&table, hints)?))]);
    }
    let names = names(&mut table, &hints.columns)?;
    let mut layouts = BTreeMap::<String, Layout>::new();
    for (column, name) in names.iter().enumerate() {
        let Some(meaning) = Meaning::of(name).filter(|_| table.rows().any(|row| !row.text(column).is_empty())) else {
            continue;
        };
        let axes = layouts.entry(meaning.sensor.clone()).or_default().entry(meaning.quantity).or_default();
        if axes[meaning.axis].replace((column, meaning.factor(name, hints)?)).is_some() {
            return Err(TableError::TwoColumns(name.clone()).into());
        }
    }
    let mut limbs = BTreeMap::<_, Vec<(&str, Layout)>>::new();
    for (name, layout) in &layouts {
        let (site, side, rest) = placed(name);
        limbs
            .entry((rest, side, site.is_some_and(|site| site == Site::Foot) && side.is_some()))
            .or_default()
            .push((name, layout.clone()));
    }
    let is_suited = |sensors: &[(&str, Layout)]| {
        sensors.iter().any(|(name, _)| placed(name).0.is_some_and(|site| Some(site) == task.site()))
    };
    if hints.part.is_none() && limbs.values().any(|sensors| is_suited(sensors)) {
        limbs.retain(|_, sensors| is_suited(sensors));
    }
    let mut parts = Vec::new();
    for ((rest, side, _), layouts) in limbs {
        let name = Some(if layouts.len() == 1 && !rest.is_empty() { layouts[0].0.into() } else { rest })
            .filter(|name| !name.is_empty());
        let mut sensors = layouts
            .into_iter()
            .filter_map(|one| sensor(&table, &names, one, hints).transpose())
            .collect::<Result<Vec<_>, _>>()?;
        sensors.sort_by_key(|sensor| sensor.site);
        sensors.dedup_by_key(|sensor| sensor.site);
        parts.extend((!sensors.is_empty()).then(|| Part { name, side, ..Part::of(Recorded::Limb(Limb { sensors })) }));
    }
    if parts.is_empty() { Err(FileError::NoSensor) } else { Ok(parts) }
}
